"""Rows of cells as a table. Only those in view are ever asked for."""

import csv
import io
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import QFontMetrics, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTableView

from chatdesk.ui.shared.lists.rows_view import Index
from chatdesk.ui.widgets.clipboard import LONGEST_FORMATTED, new_content
from chatdesk.ui.widgets.labels import plain_tooltip
from chatdesk.ui.widgets.theme import Theme

_ROOT = QModelIndex()
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FIGURE = re.compile(r"[-+−$€£¥ ]*[0-9][0-9., ]*[%€]?")
_SAMPLED_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 30, 500, 300
_ROW_HEIGHT, _NARROWEST, _WIDEST, _PADDING = 30, 48, 280, 22
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag


class Delimited:
    """The rows of CSV or the like, kept as places in their text. Making one blocks, and may raise `csv.Error`."""

    def __init__(self, text: str, give_way: Callable[[], object]) -> None:
        self._text, self._delimiter = text, _delimiter_of(text[:10_000])
        self._starts, self.columns = array("q"), 0
        self.cells = lru_cache(200)(self._cells)
        start = read = 0

        def lines() -> Iterator[str]:
            nonlocal read
            for line in _LINE.finditer(text):
                read = line.end()
                yield line[0]

        for cells in self._reader(lines()):
            if cells:
                self._starts.append(start)
                self.columns = max(self.columns, len(cells))
            start = read
            give_way()
        if self.columns > _MOST_COLUMNS:
            raise csv.Error("too wide")

    def __len__(self) -> int:
        return len(self._starts)

    def row_at(self, offset: int) -> int:
        return max(bisect_right(self._starts, offset) - 1, 0)

    def _cells(self, row: int) -> list[str]:
        lines = (line[0] for line in _LINE.finditer(self._text, self._starts[row]))
        cells = next(self._reader(lines))
        return cells + [""] * (self.columns - len(cells))

    def _reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=self._delimiter != "\t")


class Listed:
    """Rows that are cells already, all of one length."""

    def __init__(self, rows: list[list[str]]) -> None:
        self._rows, self.columns = rows, len(rows[0]) if rows else 0

    def __len__(self) -> int:
        return len(self._rows)

    def cells(self, row: int) -> list[str]:
        return self._rows[row]


Rows: TypeAlias = Delimited | Listed


def _delimiter_of(start: str) -> str:
    """The one that splits the most lines alike, and then into the most cells."""

    def fitness(delimiter: str) -> tuple[int, int]:
        with suppress(csv.Error):
            widths = [len(cells) for cells in csv.reader(_LINE.findall(start), delimiter=delimiter)]
            return max(((widths.count(width), width) for width in set(widths) if width > 1), default=(0, 0))
        return 0, 0

    return max(",;\t|", key=fitness)


class _Model(QAbstractTableModel):
    """The first row is the head."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self.rows: Rows | None = None

    def set_rows(self, rows: Rows | None) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows) - 1 if self.rows and not parent.isValid() else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return self.rows.columns if self.rows and not parent.isValid() else 0

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if not self.rows or role not in (_Role.DisplayRole, _Role.ToolTipRole, _Role.TextAlignmentRole):
            return None
        cell = self.rows.cells(index.row() + 1)[index.column()]
        if role == _Role.TextAlignmentRole:
            return _alignment(cell)
        return plain_tooltip(cell) if role == _Role.ToolTipRole else _shown(cell)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if self.rows and orientation == Qt.Orientation.Horizontal:
            if role == _Role.DisplayRole:
                return _shown(self.rows.cells(0)[section])
            if role == _Role.TextAlignmentRole:
                return _alignment(self.rows.cells(min(1, len(self.rows) - 1))[section])
        return None


def _shown(cell: str) -> str:
    return " ".join(cell[:_LONGEST_CELL].split())


def _alignment(cell: str) -> Qt.AlignmentFlag:
    return _Align.AlignVCenter | (_Align.AlignRight if _FIGURE.fullmatch(cell[:_LONGEST_CELL]) else _Align.AlignLeft)


class Table(QTableView):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme, self._model = theme, _Model(self)
        self.setModel(self._model)
        self.setProperty("bare", True)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionsClickable(False)
        self.verticalHeader().hide()
        theme.changed.connect(self._fit)

    def show_rows(self, rows: Rows | None, marked: range = range(0)) -> None:
        """`marked` counts the head as row 0."""
        self._model.set_rows(rows)
        self._fit()
        if rows and marked:
            first, last = (max(min(row, len(rows) - 1) - 1, 0) for row in (marked[0], marked[-1]))
            corners = self._model.index(first, 0), self._model.index(last, rows.columns - 1)
            self.selectionModel().select(QItemSelection(*corners), QItemSelectionModel.SelectionFlag.Select)
            self.doItemsLayout()
            self.scrollTo(self._model.index(max(first - 2, 0), 0), QTableView.ScrollHint.PositionAtTop)

    def has_selection(self) -> bool:
        return self.selectionModel().hasSelection()

    def copy(self) -> None:
        from chatdesk.markup.html import cells_as_html

        rows, chosen = self._model.rows, self.selectionModel().selection()
        if not rows or chosen.isEmpty():
            return
        area, copied = chosen.last(), io.StringIO()
        lines = [rows.cells(row + 1)[area.left() : area.right() + 1] for row in range(area.top(), area.bottom() + 1)]
        csv.writer(copied, "excel-tab", lineterminator="\n").writerows(lines)
        content = new_content(text := copied.getvalue().removesuffix("\n"))
        if len(text) <= LONGEST_FORMATTED:
            content.setHtml(f'<meta charset="utf-8">{cells_as_html(lines)}')
        QGuiApplication.clipboard().setMimeData(content)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        px, rows, metrics = self._theme.px, self._model.rows, QFontMetrics(self._theme.font("strong"))
        self.verticalHeader().setDefaultSectionSize(px(_ROW_HEIGHT))
        sample = [rows.cells(row) for row in range(min(len(rows), _SAMPLED_ROWS))] if rows else []
        for column, cells in enumerate(zip(*sample, strict=True)):
            width = metrics.horizontalAdvance(_shown(max(cells, key=len))) + px(_PADDING)
            self.setColumnWidth(column, min(max(width, px(_NARROWEST)), px(_WIDEST)))
