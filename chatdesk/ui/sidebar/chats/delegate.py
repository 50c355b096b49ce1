"""Painting the rows of the list of chats."""

from typing import Protocol

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from chatdesk.session.card import Card
from chatdesk.translation import number, plural
from chatdesk.ui.shared.lists.rows_view import RowDelegate, RowsView
from chatdesk.ui.sidebar.chats.dragging import Dragging
from chatdesk.ui.sidebar.chats.rows import Heading, NotebookRow, Row
from chatdesk.ui.state.marks import Marks
from chatdesk.ui.widgets.labels import size_text
from chatdesk.ui.widgets.theme import Theme

_LARGE = 5_000_000  # Bytes from which a row gives the chat's size.
_PADDING, _INDENT, _BUTTON = 10, 24, 26


def size_mark(size: int) -> str:
    return size_text(size) if size >= _LARGE else ""


class ListState(Protocol):
    """What a row's look depends on, besides the row."""

    open_id: str
    menu_key: str | None
    has_many_selected: bool
    knows_counts: bool
    dragging: Dragging

    def is_nested(self, place: int) -> bool: ...


class ChatDelegate(RowDelegate[Row]):
    def __init__(self, view: RowsView[Row], state: ListState, theme: Theme, marks: Marks) -> None:
        super().__init__(view, theme, "sidebar")
        self._state, self._marks = state, marks

    def button_of(self, box: QRect, place_from_right: int = 0) -> QRect:
        side = self.theme.px(_BUTTON)
        left = box.right() - self.theme.px(2) - side * (place_from_right + 1)
        return QRect(left, box.top() + (box.height() - side) // 2, side, side)

    def paint_row(self, painter: QPainter, box: QRect, place: int, selected: bool) -> None:
        row, state = self.view.rows[place], self._state
        room = box.adjusted(self.theme.px(_PADDING), 0, -self.theme.px(_PADDING), 0)
        hovered = place == self.view.hovered and not state.dragging.is_active
        if isinstance(row, Heading):
            self._paint_heading(painter, box, room, row)
        elif isinstance(row, NotebookRow):
            self._paint_notebook(painter, box, room, row, hovered)
        else:
            if selected if state.has_many_selected else row.id == state.open_id:
                self.fill(painter, box, "selection")
            elif hovered or row.id in (state.menu_key, state.open_id):
                self.fill(painter, box, "raised")
            if state.is_nested(place):
                room.setLeft(room.left() + self.theme.px(_INDENT))
            self._paint_chat(painter, box, room, row, hovered)
        if place == state.dragging.target_place:
            self.outline(painter, box)

    def _paint_heading(self, painter: QPainter, box: QRect, room: QRect, row: Heading) -> None:
        drop = self.theme.px(4)  # Nearer to its own rows than to those above.
        self.write(painter, room.adjusted(0, 2 * drop, 0, 0), row.text, "caption", "muted")
        if row.kind == "notebooks":
            self.draw_icon(painter, self.button_of(box).translated(0, drop), "plus", size=14)

    def _paint_notebook(self, painter: QPainter, box: QRect, room: QRect, row: NotebookRow, hovered: bool) -> None:
        icon = QRect(room.left(), room.top(), self.theme.px(16), room.height())
        room.setLeft(room.left() + self.theme.px(_INDENT))
        if hovered:
            self.fill(painter, box, "raised")
            self.draw_icon(painter, icon, "chevron-down" if row.is_open else "chevron-right")
            self.draw_icon(painter, self.button_of(box), "more", "text")
            self.draw_icon(painter, self.button_of(box, 1), "new-chat", "text")
            room.setRight(self.button_of(box, 1).left())
        else:
            self.draw_icon(painter, icon, "notebook")
            self.write_last(painter, room, number(len(row.chat_ids)) if self._state.knows_counts else "")
        if not row.is_open and (self._marks.replying or self._marks.unread):
            self._paint_activity(painter, room, row.chat_ids)
        self.write(painter, room, row.notebook.name)

    def _paint_chat(self, painter: QPainter, box: QRect, room: QRect, card: Card, hovered: bool) -> None:
        theme = self.theme
        if card.trashed_at is not None and self._marks.countdown and not hovered:
            days = self._marks.countdown.days_left(card)
            self.write_last(painter, room, plural("{count} day left", "{count} days left", days))
        elif hovered:
            self.draw_icon(painter, self.button_of(box), "more", "text")
            self.take_last(room, theme.px(14))
        elif mark := size_mark(card.size):
            self.write_last(painter, room, mark)
        self._paint_activity(painter, room, {card.id})
        if self._marks.has_draft(card.id) and card.id != self._state.open_id:
            self.draw_icon(painter, self.take_last(room, theme.px(13)), "edit", size=13)
        if card.incomplete:
            self.draw_icon(painter, self.take_last(room, theme.px(13)), "warning", "warning", 13)
        self.write(painter, room, card.shown_title, "strong" if card.id in self._marks.unread else "control")

    def _paint_activity(self, painter: QPainter, room: QRect, chat_ids: set[str]) -> None:
        """Three dots for a reply in progress, and one larger dot for an unread one."""
        unit = self.theme.px(100) / 100
        if not chat_ids.isdisjoint(self._marks.replying):
            offsets, radius = [-5, 0, 5], 1.6
        elif not chat_ids.isdisjoint(self._marks.unread):
            offsets, radius = [0], 3.5
        else:
            return
        centre = QRectF(self.take_last(room, self.theme.px(14))).center()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.theme.colour("accent"))
        for offset in offsets:
            painter.drawEllipse(centre + QPointF(offset * unit, 0), radius * unit, radius * unit)
