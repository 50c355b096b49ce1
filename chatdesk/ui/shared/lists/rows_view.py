"""A quiet list of painted rows, which costs the same for ten rows as for a hundred thousand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, TypeAlias, TypeVar

from PySide6.QtCore import QAbstractListModel, QEvent, QModelIndex, QPersistentModelIndex, QPoint, QRect, Qt
from PySide6.QtGui import (
    QFocusEvent,
    QFont,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QShowEvent,
)
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QToolTip,
)

from chatdesk.ui.shared.lists.still import Still
from chatdesk.ui.widgets.labels import plain_tooltip
from chatdesk.ui.widgets.layout import give_viewport
from chatdesk.ui.widgets.theme import Theme

R = TypeVar("R")
Index: TypeAlias = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_SELECTABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_KEYBOARD_REASONS = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
_MARGIN = 8
_REMEMBERED_LINES = 500
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignAbsolute


class RowsModel(QAbstractListModel, Generic[R]):
    """The delegate reads `rows` itself. `data` serves screen readers."""

    def __init__(self, view: RowsView[R]) -> None:
        super().__init__(view)
        self.rows: Sequence[R] = ()
        self._view = view

    def set_rows(self, rows: Sequence[R]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and index.isValid():
            return self._view.text_of(self.rows[index.row()])
        if role == Qt.ItemDataRole.AccessibleDescriptionRole and index.isValid():
            return self._view.description_of(self.rows[index.row()])
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        usable = index.isValid() and not self._view.is_label(self.rows[index.row()])
        return _SELECTABLE if usable else Qt.ItemFlag.NoItemFlags


class RowDelegate(QStyledItemDelegate, Generic[R]):
    """Subclasses paint one row, with the help of the methods here."""

    def __init__(self, view: RowsView[R], theme: Theme, surface: str) -> None:
        super().__init__(view)
        self.view, self.theme, self._surface = view, theme, surface
        self._fonts: dict[str, QFont] = {}
        self._elided: dict[tuple[str, str, int], str] = {}
        theme.changed.connect(self._forget_fonts)

    def paint_row(self, painter: QPainter, box: QRect, place: int, selected: bool) -> None:
        raise NotImplementedError

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        place = index.row()
        painter.save()
        painter.fillRect(option.rect, self.theme.colour(self._surface))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        box = self.view.box_of(place)
        self.paint_row(painter, box, place, self.view.selectionModel().isSelected(index))
        if self.view.shows_focus and place == self.view.currentIndex().row():
            self.outline(painter, box)
        painter.restore()

    def fill(self, painter: QPainter, box: QRect, colour: str) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.theme.colour(colour))
        painter.drawRoundedRect(box, 6, 6)

    def outline(self, painter: QPainter, box: QRect) -> None:
        painter.setPen(QPen(self.theme.colour("accent"), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(box.adjusted(1, 1, -1, -1), 5, 5)

    def write(self, painter: QPainter, box: QRect, text: str, font: str = "control", colour: str = "text") -> None:
        """One line, cut with "…" where it does not fit."""
        self._use_font(painter, font)
        painter.setPen(self.theme.colour(colour))
        key = (text, font, box.width())
        if key not in self._elided:
            if len(self._elided) > _REMEMBERED_LINES:
                self._elided.clear()
            self._elided[key] = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
        painter.drawText(box, _LEFT, self._elided[key])

    def write_last(self, painter: QPainter, room: QRect, text: str) -> None:
        """A caption at the right end of `room`, which shrinks by as much."""
        self._use_font(painter, "caption")
        width = painter.fontMetrics().horizontalAdvance(text) + 1
        self.write(painter, self.take_last(room, width), text, "caption", "muted")

    def take_last(self, room: QRect, width: int) -> QRect:
        taken = QRect(room.right() + 1 - width, room.top(), width, room.height())
        room.setRight(taken.left() - self.theme.px(7))
        return taken

    def draw_icon(self, painter: QPainter, box: QRect, name: str, colour: str = "muted", size: int = 16) -> None:
        side = self.theme.px(size)
        corner = QPoint(box.left() + (box.width() - side) // 2, box.top() + (box.height() - side) // 2)
        painter.drawPixmap(corner, self.theme.pixmap(name, colour, size, self.view.devicePixelRatioF()))

    def _use_font(self, painter: QPainter, role: str) -> None:
        if role not in self._fonts:
            self._fonts[role] = self.theme.font(role)
        painter.setFont(self._fonts[role])

    def _forget_fonts(self) -> None:
        self._fonts, self._elided = {}, {}


class RowsView(QTableView, Generic[R]):
    """A table of one column, because a QListView asks Python about every row each time that it lays them out."""

    def __init__(self, theme: Theme, name: str, row_height: int) -> None:
        super().__init__()
        self.theme, self._row_height = theme, row_height
        self.hovered = -1
        self._by_keyboard = False
        give_viewport(self)
        self.list = RowsModel(self)
        self.setModel(self.list)
        self.setAccessibleName(name)
        self.setProperty("bare", True)
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self._still = Still(self.viewport())
        self._fit_zoom()
        theme.changed.connect(self._fit_zoom)

    @property
    def rows(self) -> Sequence[R]:
        return self.list.rows

    @property
    def shows_focus(self) -> bool:
        return self._by_keyboard and self.hasFocus()

    def text_of(self, row: R) -> str:
        raise NotImplementedError

    def description_of(self, row: R) -> str:
        return ""

    def activate(self, row: R) -> None:
        """A click, or Enter."""
        raise NotImplementedError

    def is_label(self, row: R) -> bool:
        """Whether the keyboard passes over it."""
        return False

    def tooltip(self, place: int) -> str:
        return ""

    def row_at(self, place: int) -> R | None:
        return self.rows[place] if 0 <= place < len(self.rows) else None

    def box_of(self, place: int) -> QRect:
        """A row's rounded box. A scroll bar stands in for the right margin."""
        right = 1 if self.verticalScrollBar().isVisible() else _MARGIN
        width = self.viewport().width() - _MARGIN - right
        return QRect(_MARGIN, self.rowViewportPosition(place) + 1, width, self.rowHeight(place) - 2)

    def set_hovered(self, place: int) -> None:
        if place != self.hovered:
            self.hovered = place
            self.viewport().update()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._still.follow_window()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (rest := self._still.paint(event)).region().isEmpty():
            super().paintEvent(rest)

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would ask Python for every row's text."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._by_keyboard = True
        row = self.row_at(self.currentIndex().row())
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and row is not None:
            self.activate(row)
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            # A table would go to the ends of the row.
            held = event.modifiers() | Qt.KeyboardModifier.ControlModifier
            action = self.CursorAction.MoveHome if event.key() == Qt.Key.Key_Home else self.CursorAction.MoveEnd
            self.setCurrentIndex(self.moveCursor(action, held))
        else:
            super().keyPressEvent(event)
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.set_hovered(self.rowAt(round(event.position().y())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        place = self.rowAt(round(event.position().y()))
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if plain and place >= 0 and place == self.currentIndex().row():
            self.activate(self.rows[place])

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if self.hovered >= 0:
            self.set_hovered(self.rowAt(self.viewport().mapFromGlobal(self.cursor().pos()).y()))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._by_keyboard = event.reason() in _KEYBOARD_REASONS or self._by_keyboard
        # Qt would scroll to the cursor as a click began, and the click would land on another row.
        self.setAutoScroll(False)
        super().focusInEvent(event)
        self.setAutoScroll(True)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.set_hovered(-1)
        elif event.type() == QEvent.Type.MouseButtonPress:
            self._by_keyboard = False
        elif isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            place = self.rowAt(event.y())
            text = self.tooltip(place) if place >= 0 else ""
            QToolTip.showText(event.globalPos(), plain_tooltip(text), self.viewport(), self.box_of(place))
            return True
        return super().viewportEvent(event)

    def _fit_zoom(self) -> None:
        self.verticalHeader().setDefaultSectionSize(self.theme.px(self._row_height))
        self.verticalScrollBar().setSingleStep(self.theme.px(self._row_height) * 2 // 3)
