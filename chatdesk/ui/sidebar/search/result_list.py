"""Showing what a search found: each chat's title, and under it the snippets."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QKeyEvent,
    QPainter,
    QResizeEvent,
    QTextCharFormat,
    QTextLayout,
    QTextOption,
)

from chatdesk.engine.search import SUMMARY, Found, Hit, Snippet
from chatdesk.session import events
from chatdesk.session.titles import shorten
from chatdesk.translation import tr
from chatdesk.ui.shared import wording
from chatdesk.ui.shared.lists.hovering import Previewing
from chatdesk.ui.shared.lists.rows_view import RowDelegate, RowsView
from chatdesk.ui.widgets.theme import Theme

_HIT_HEIGHT, _TITLE_HEIGHT, _SHORT_HEIGHT, _LINE_HEIGHT, _PADDING = 44, 32, 27, 17, 10
_AROUND_SNIPPET = 64  # Margins, icon and scroll bar.
_WRAP = QTextOption.WrapMode
_ICONS = {events.ATTACHMENT: "attach", events.REASONING: "bulb", SUMMARY: "compress"}


class Result(NamedTuple):
    """A chat's title, one of its hits, or with `is_more` the offer to show its other hits.

    With `is_heading` it is the line above the first chat that has only looser hits.
    """

    chat: Found
    hit: Hit | None = None
    is_more: bool = False
    is_heading: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        place = self.hit and (self.hit.message_id, self.hit.kind, self.hit.passage)
        return self.chat.card.id, place, self.is_more, self.is_heading

    @property
    def chat_id(self) -> str:
        """Empty for the heading, and for a notebook's file."""
        return "" if self.is_heading or self.chat.is_file else self.chat.card.id


class ResultList(RowsView[Result]):
    chosen = Signal(object)
    menu_requested = Signal(object, QPoint)
    end_reached = Signal()

    def __init__(self, theme: Theme, preview: Callable[[str], object]) -> None:
        super().__init__(theme, tr("Search results"), _HIT_HEIGHT)
        self.previewing = Previewing(self, lambda place: row.chat_id if (row := self.row_at(place)) else "", preview)
        self.setItemDelegate(_ResultDelegate(self, theme, "sidebar"))
        self.verticalScrollBar().valueChanged.connect(self._on_scroll)
        theme.changed.connect(self._size_rows)

    def show_chats(self, chats: Sequence[Found], *, keep_place: bool) -> None:
        current = self.row_at(self.currentIndex().row()) if keep_place else None
        scrolled = self.verticalScrollBar().value() if keep_place else 0
        # Those that were on show keep their order, so that nothing moves under the pointer.
        places = {row.chat.card.id: place for place, row in enumerate(self.rows)} if keep_place else {}
        rows: list[Result] = []
        for chat in sorted(chats, key=lambda chat: (not chat.is_exact, places.get(chat.card.id, len(self.rows)))):
            if not chat.is_exact and (not rows or rows[-1].chat.is_exact):
                rows.append(Result(chat, is_heading=True))
            rows += [Result(chat), *(Result(chat, hit) for hit in chat.hits)]
            if chat.has_more:
                rows.append(Result(chat, is_more=True))
        self.list.set_rows(rows)
        self._size_rows()
        if current:
            same_chat = [place for place, row in enumerate(rows) if row.chat.card.id == current.chat.card.id]
            if nearest := [place for place in same_chat if rows[place].key == current.key] or same_chat:
                self.setCurrentIndex(self.list.index(nearest[0]))
        self.verticalScrollBar().setValue(scrolled)

    def step(self, by: int) -> None:
        """Move the cursor while the keyboard stays in the search field."""
        if self.rows:
            place = min(max(self.currentIndex().row() + by, 0), len(self.rows) - 1)
            if self.rows[place].is_heading:
                place += -1 if by < 0 and place else 1
            self.setCurrentIndex(self.list.index(place))
            self.previewing.show_current()

    def current_or_first(self) -> Result | None:
        return next((row for row in self.rows[max(0, self.currentIndex().row()) :] if not row.is_heading), None)

    def text_of(self, row: Result) -> str:
        if row.is_heading:
            return tr("Looser matches")
        if row.is_more:
            return tr("More in this file") if row.chat.is_file else tr("More in this chat")
        return row.hit.snippet.text if row.hit else row.chat.card.shown_title

    def description_of(self, row: Result) -> str:
        if row.is_heading:
            return ""
        if row.hit is None:
            return tr("Notebook file") if row.chat.is_file else wording.day(row.chat.card.updated_at)
        sources = {
            events.ATTACHMENT: tr("Attachment"),
            events.REASONING: tr("Reasoning"),
            SUMMARY: tr("Summary"),
        }
        facts = [sources.get(row.hit.kind) or wording.speaker(row.hit.role), wording.moment(row.hit.at)]
        if row.hit.passage and row.hit.passage.page:
            facts.insert(1, tr("Page {number}", number=row.hit.passage.page))
        return " · ".join(facts if row.hit.is_exact else [tr("Looser match"), *facts])

    def tooltip(self, place: int) -> str:
        row = self.rows[place]
        return self.description_of(row) if row.hit else ""

    def activate(self, row: Result) -> None:
        self.chosen.emit(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if self.currentIndex().row() != before:
            self.previewing.show_current()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        if (row := self.row_at(self.currentIndex().row() if by_key else self.rowAt(event.y()))) and row.chat_id:
            self.menu_requested.emit([row.chat.card], event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._size_rows()

    def _size_rows(self) -> None:
        metrics = QFontMetrics(self.theme.font("caption"))
        room = self.width() - self.theme.px(_AROUND_SNIPPET)
        for place, row in enumerate(self.rows):
            is_long = row.hit is not None and metrics.horizontalAdvance(row.hit.snippet.text[:80]) > room
            height = _HIT_HEIGHT if is_long else _SHORT_HEIGHT if row.hit or row.is_more else _TITLE_HEIGHT
            self.setRowHeight(place, self.theme.px(height))
        self.updateGeometries()

    def _on_scroll(self, value: int) -> None:
        if value and value > self.verticalScrollBar().maximum() - self.height() // 2:
            self.end_reached.emit()


class _ResultDelegate(RowDelegate[Result]):
    def paint_row(self, painter: QPainter, box: QRect, place: int, selected: bool) -> None:
        row, theme = self.view.rows[place], self.theme
        if selected or (place == self.view.hovered and not row.is_heading):
            self.fill(painter, box, "selection" if selected else "raised")
        room = box.adjusted(theme.px(_PADDING), 0, -theme.px(_PADDING), 0)
        if row.is_heading:
            self.write(painter, room, self.view.text_of(row), "caption", "muted")
            return
        if row.hit is None and not row.is_more:
            self.write_last(painter, room, self.view.description_of(row))
            if row.chat.card.put_away or row.chat.card.trashed_at is not None:
                icon = "eye-off" if row.chat.card.trashed_at is None else "trash"
                self.draw_icon(painter, self.take_last(room, theme.px(13)), icon, size=13)
            card = row.chat.card
            title = row.chat.title if card.shown_title == card.title else Snippet(card.shown_title)
            self._write_marked(painter, room, title, theme.font("strong"), "text", 1)
            return
        gutter = QRect(room.left(), room.top() + theme.px(4), theme.px(13), theme.px(_LINE_HEIGHT))
        room.setLeft(gutter.right() + theme.px(7))
        if row.hit is None:
            self.write(painter, room, self.view.text_of(row), "caption", "accent")
        else:
            speaker = "user" if row.hit.role == events.USER else "sparkle"
            self.draw_icon(painter, gutter, _ICONS.get(row.hit.kind, speaker), size=12)
            if row.chat.is_exact and not row.hit.is_exact:
                self.write_last(painter, room, "≈")
            if row.hit.passage and row.hit.passage.page:
                self.write_last(painter, room, tr("p. {number}", number=row.hit.passage.page))
            self._write_marked(
                painter, room, row.hit.snippet, theme.font("caption"), "muted", room.height() // theme.px(_LINE_HEIGHT)
            )

    def _write_marked(
        self, painter: QPainter, room: QRect, snippet: Snippet, font: QFont, colour: str, lines: int
    ) -> None:
        painter.setFont(font)
        # More than this cannot fit, and shaping it is most of the cost of a row.
        start = shorten(snippet.text, max(2, lines * room.width() // self.theme.px(4)))
        draft = self._laid_out(start if lines > 1 else "", font, room.width(), lines)
        encoded, split = start.encode("utf-16-le"), 2 * draft.lineAt(draft.lineCount() - 1).textStart()
        head, tail = (piece.decode("utf-16-le", "ignore") for piece in (encoded[:split], encoded[split:]))
        text = head + painter.fontMetrics().elidedText(tail, Qt.TextElideMode.ElideRight, room.width() - 1)
        look = QTextCharFormat()
        look.setBackground(self.theme.colour("highlight"))
        look.setForeground(self.theme.colour("text"))
        marks = []
        for begin, end in snippet.marks:
            mark = QTextLayout.FormatRange()
            mark.start, mark.length, mark.format = _units(text[:begin]), _units(text[begin:end]), look
            marks.append(mark)
        painter.setPen(self.theme.colour(colour))
        top = room.top() + (room.height() - lines * self.theme.px(_LINE_HEIGHT)) // 2 + 1
        self._laid_out(text, font, room.width(), lines).draw(painter, QPointF(room.left(), top), marks)

    def _laid_out(self, text: str, font: QFont, width: int, lines: int) -> QTextLayout:
        layout, option = QTextLayout(text or " ", font), QTextOption()
        layout.beginLayout()
        for number in range(lines):
            is_last = number == lines - 1
            option.setWrapMode(_WRAP.WrapAnywhere if is_last else _WRAP.WrapAtWordBoundaryOrAnywhere)
            layout.setTextOption(option)
            line = layout.createLine()
            if not line.isValid():
                break
            line.setLineWidth(width)
            line.setPosition(QPointF(0, number * self.theme.px(_LINE_HEIGHT)))
        layout.endLayout()
        return layout


def _units(text: str) -> int:
    """Qt counts in UTF-16."""
    return len(text.encode("utf-16-le")) // 2
