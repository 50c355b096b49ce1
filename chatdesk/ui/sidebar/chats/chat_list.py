"""The list of chats: selecting, clicking and keys. What follows from them is the sidebar's business."""

import sys
from collections.abc import Callable, Collection, Sequence

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFontMetrics, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QWidget
from shiboken6 import isValid

from chatdesk.session.card import Card
from chatdesk.translation import tr
from chatdesk.ui.shared.lists.hovering import Previewing
from chatdesk.ui.shared.lists.rows_view import RowsView
from chatdesk.ui.sidebar.chats.delegate import ChatDelegate
from chatdesk.ui.sidebar.chats.dragging import Dragging
from chatdesk.ui.sidebar.chats.rows import Heading, NotebookRow, Row, key_of, nested_places
from chatdesk.ui.sidebar.chats.title_editor import TitleEditor
from chatdesk.ui.state.marks import Marks
from chatdesk.ui.widgets import figures
from chatdesk.ui.widgets.labels import size_text
from chatdesk.ui.widgets.theme import ROW_HEIGHT, Theme

_Select = QItemSelectionModel.SelectionFlag
_ARROW_WIDTH = 32
_DELETE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) if sys.platform == "darwin" else (Qt.Key.Key_Delete,)


class ChatList(RowsView[Row]):
    chosen = Signal(object)  # A Card or a NotebookRow to open.
    toggled = Signal(str)  # The id of a notebook to fold or unfold.
    add_requested = Signal(object)  # The NotebookRow that wants a new chat, or None for a new notebook.
    menu_requested = Signal(object, QPoint)  # The selected cards, a NotebookRow, or None for the list itself.
    renamed = Signal(object, str)
    delete_requested = Signal(object)
    selection_changed = Signal(int)  # How many chats are selected.

    def __init__(self, theme: Theme, marks: Marks, preview: Callable[[str], object]) -> None:
        super().__init__(theme, tr("Chats"), ROW_HEIGHT)
        self.open_id = ""
        self.menu_key: str | None = None
        self.editor: TitleEditor | None = None
        self.has_many_selected = False
        self.knows_counts = True  # Of the notebooks' chats. Not while those are still being read.
        self._marks = marks
        self._keys: list[str | None] = []
        self._nested = range(0)
        self._pressed: str | None = None
        self._delegate = ChatDelegate(self, self, theme, marks)
        self.dragging = Dragging(self, self.selected_cards, lambda: self.is_nested(self.currentIndex().row()))
        self.previewing = Previewing(self, self._chat_to_preview, preview)
        self.setItemDelegate(self._delegate)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.selectionModel().selectionChanged.connect(self._on_selection)
        marks.changed.connect(self.viewport().update)

    def show_rows(self, rows: Sequence[Row]) -> None:
        """Selection, cursor and scrolling stay with their chats."""
        self._show(rows, [row.id if type(row) is Card else key_of(row) for row in rows])

    def move_card(self, card: Card, old_place: int, new_place: int) -> None:
        """`old_place` is -1 for a chat that has no row yet."""
        rows, keys = list(self.rows), list(self._keys)
        if old_place >= 0:
            del rows[old_place], keys[old_place]
        rows.insert(new_place, card)
        keys.insert(new_place, card.id)
        self._show(rows, keys)

    def _show(self, rows: Sequence[Row], keys: list[str | None]) -> None:
        if keys == self._keys:
            self.list.rows = rows
            self.viewport().update()
            return
        selected = {card.id for card in self.selected_cards()}
        current, top = self.currentIndex().row(), max(0, self.rowAt(0))
        scrolled = self.verticalScrollBar().value()
        old_keys, self._keys, self._nested = self._keys, keys, nested_places(rows)
        self.list.set_rows(rows)
        self.updateGeometries()
        if scrolled:
            self.verticalScrollBar().setValue(scrolled + self._shift(old_keys, top) * self.rowHeight(0))
        if current >= 0:
            self._set_cursor(self._successor(old_keys[current], current))
        self._select(selected)
        self._place_editor()

    def place_of(self, key: str | None, near: int | None = None) -> int:
        """A chat in an unfolded notebook has two rows. This is the one nearer to `near`, or to the cursor."""
        if key is None or key not in self._keys:
            return -1
        place = self._keys.index(key)
        if place in self._nested and key in self._keys[place + 1 :]:
            origin = self.currentIndex().row() if near is None else near
            return min(place, self._keys.index(key, place + 1), key=lambda one: abs(one - origin))
        return place

    def is_nested(self, place: int) -> bool:
        return place in self._nested

    def selected_cards(self) -> list[Card]:
        spans = sorted((span.top(), span.bottom() + 1) for span in self.selectionModel().selection())  # type: ignore[attr-defined]
        rows = (row for start, end in spans for row in self.rows[start:end])
        return list({row.id: row for row in rows if isinstance(row, Card)}.values())

    def go_to(self, chat_id: str) -> bool:
        """Select one chat and scroll to it. False if it has no row."""
        place = self.place_of(chat_id)
        self._select({chat_id})
        if place >= 0:
            self._set_cursor(place)
            if place and isinstance(self.rows[place - 1], Heading):
                self.scrollTo(self.list.index(place - 1))
            self.scrollTo(self.list.index(place))
        return place >= 0

    def clear_selection(self) -> None:
        self._select(())

    def end_menu(self) -> None:
        self.menu_key = None
        self.viewport().update()

    def start_renaming(self, chat_id: str) -> bool:
        if self.editor:
            self.editor.finish(keep=True)
        card = self.row_at(self.place_of(chat_id))
        if not self.isVisible() or self.visibleRegion().isEmpty() or not isinstance(card, Card):
            return False
        came_from = self.window().focusWidget()
        self.go_to(chat_id)
        self.editor = TitleEditor(card, self.viewport(), lambda text: self._end_renaming(card, text, came_from))
        self._place_editor()
        self.editor.show()
        self.editor.setFocus()
        return True

    def text_of(self, row: Row) -> str:
        if isinstance(row, Card):
            return row.shown_title
        return row.text if isinstance(row, Heading) else row.notebook.name

    def description_of(self, row: Row) -> str:
        if isinstance(row, NotebookRow):
            state = tr("Expanded notebook") if row.is_open else tr("Collapsed notebook")
            return f"{state}, {figures.chats(len(row.chat_ids))}" if self.knows_counts else state
        return ", ".join(self._facts(row)) if isinstance(row, Card) else ""

    def is_label(self, row: Row) -> bool:
        return isinstance(row, Heading)

    def tooltip(self, place: int) -> str:
        row, pointer = self.rows[place], self.viewport().mapFromGlobal(self.cursor().pos())
        button = self._button_at(pointer)
        if isinstance(row, Heading):
            return tr("New notebook") if button is not None else ""
        if button is not None:
            return tr("New chat in this notebook") if button else tr("More actions")
        if isinstance(row, NotebookRow):
            return row.notebook.name
        facts = self._facts(row)
        width = QFontMetrics(self.font()).horizontalAdvance(row.shown_title)
        is_cut = width > self.box_of(place).width() - self.theme.px(66)
        return "\n".join([row.shown_title] * is_cut + facts[2:])

    def activate(self, row: Row) -> None:
        if isinstance(row, NotebookRow) and not row.is_open:
            self.toggled.emit(row.notebook.id)
        if not isinstance(row, Heading):
            self.chosen.emit(row)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and self._takes(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before, key = self.currentIndex().row(), event.key()
        row = self.row_at(before)
        if key == Qt.Key.Key_Escape and self._takes(event):
            self.dragging.cancel()
            self.clear_selection()
        elif key == Qt.Key.Key_F2 and isinstance(row, Card) and row.trashed_at is None:
            self.start_renaming(row.id)
        elif key in _DELETE_KEYS and (cards := self.selected_cards() or ([row] if isinstance(row, Card) else [])):
            self.delete_requested.emit(cards)
        elif isinstance(row, NotebookRow) and key == (Qt.Key.Key_Left if row.is_open else Qt.Key.Key_Right):
            self.toggled.emit(row.notebook.id)
        else:
            super().keyPressEvent(event)
            if self.currentIndex().row() != before:
                self.previewing.show_current()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        place = self.rowAt(point.y())
        row, self._pressed = self.row_at(place), None
        if event.button() == Qt.MouseButton.LeftButton and (button := self._button_at(point)) is not None:
            if isinstance(row, Heading) or button:
                self.add_requested.emit(row if button else None)
            else:
                self._request_menu(place, self._delegate.button_of(self.box_of(place)).bottomLeft())
            return
        is_on_arrow = point.x() < self.box_of(place).left() + self.theme.px(_ARROW_WIDTH)
        if event.button() == Qt.MouseButton.LeftButton and isinstance(row, NotebookRow) and is_on_arrow:
            self.toggled.emit(row.notebook.id)
            return
        if not isinstance(row, Heading):
            super().mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers():
            self._pressed = key_of(row)
            if isinstance(row, Card) and row.trashed_at is None:
                self.dragging.press(point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.dragging.move(event.position().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        was_drag = self.dragging.release()
        row = self.row_at(self.rowAt(round(event.position().y())))
        if pressed is not None and not was_drag and row is not None and key_of(row) == pressed:
            self._select({pressed})
            self.activate(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        row = self.row_at(self.rowAt(round(event.position().y())))
        is_plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if is_plain and isinstance(row, Card) and row.id == self.open_id:
            self.start_renaming(row.id)
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Keyboard and self.currentIndex().isValid():
            self._request_menu(self.currentIndex().row(), self.box_of(self.currentIndex().row()).center())
        else:
            self._request_menu(self.rowAt(event.y()), event.pos())

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._place_editor()

    def _facts(self, card: Card) -> list[str]:
        marks = [
            (card.id in self._marks.replying, tr("Reply in progress")),
            (card.id in self._marks.unread, tr("Unread reply")),
            (self._marks.has_draft(card.id), tr("Draft")),
            (card.incomplete, tr("Part of this chat is missing or damaged")),
        ]
        return [figures.messages(card.message_count), size_text(card.size), *(text for is_on, text in marks if is_on)]

    def _takes(self, event: QKeyEvent) -> bool:
        """Whether a key is the list's rather than the window's, where it would act on the open chat."""
        if event.key() == Qt.Key.Key_Escape:
            return self.has_many_selected or self.dragging.is_active
        return event.key() in (Qt.Key.Key_F2, *_DELETE_KEYS)

    def _button_at(self, point: QPoint) -> int | None:
        """Counting from the right."""
        place = self.rowAt(point.y())
        row = self.row_at(place)
        has_one = isinstance(row, Card) or (isinstance(row, Heading) and row.kind == "notebooks")
        buttons = range(2 if isinstance(row, NotebookRow) else int(has_one))
        return next((one for one in buttons if self._delegate.button_of(self.box_of(place), one).contains(point)), None)

    def _request_menu(self, place: int, point: QPoint) -> None:
        row = self.row_at(place)
        subject: object = row if isinstance(row, NotebookRow) else None
        if isinstance(row, Card):
            selected = self.selected_cards()
            subject = selected if row in selected else [row]
        self.menu_key = key_of(row)
        self.menu_requested.emit(subject, self.viewport().mapToGlobal(point))

    def _chat_to_preview(self, place: int) -> str:
        row = self.row_at(place)
        return row.id if isinstance(row, Card) and not self.editor else ""

    def _shift(self, old_keys: Sequence[str | None], top: int) -> int:
        """How many rows those in view have moved. The middle of three, as one of them may have gone to the top."""
        in_view = enumerate(old_keys[top : top + 3], top)
        shifts = [now - old for old, key in in_view if (now := self.place_of(key, old)) >= 0]
        return sorted(shifts)[len(shifts) // 2] if shifts else 0

    def _successor(self, key: str | None, old_place: int) -> int:
        if (place := self.place_of(key, old_place)) >= 0:
            return place
        start = min(old_place, len(self.rows) - 1)
        return next((place for place in (start, start + 1) if key_of(self.row_at(place))), -1)

    def _set_cursor(self, place: int) -> None:
        self.setAutoScroll(False)
        self.selectionModel().setCurrentIndex(self.list.index(place), _Select.NoUpdate)
        self.setAutoScroll(True)

    def _select(self, wanted: Collection[str]) -> None:
        spans: list[list[int]] = []
        for place in [place for place, key in enumerate(self._keys) if key in wanted] if wanted else []:
            if spans and spans[-1][1] == place - 1:
                spans[-1][1] = place
            else:
                spans.append([place, place])
        selection = QItemSelection()
        for first, last in spans:
            selection.select(self.list.index(first), self.list.index(last))
        self.selectionModel().select(selection, _Select.ClearAndSelect)
        self._on_selection()

    def _on_selection(self) -> None:
        count = len(self.selected_cards())
        self.has_many_selected = count > 1
        self.viewport().update()
        self.selection_changed.emit(count)

    def _place_editor(self) -> None:
        if self.editor and (place := self.place_of(self.editor.card.id)) >= 0:
            self.editor.setGeometry(self.box_of(place))
        elif self.editor:
            self.editor.finish(keep=True)

    def _end_renaming(self, card: Card, text: str | None, came_from: QWidget | None) -> None:
        editor, self.editor = self.editor, None
        if editor and self.window().focusWidget() is editor:
            (came_from if came_from and isValid(came_from) and came_from.isVisible() else self).setFocus()
        if text is not None:
            self.renamed.emit(card, text)
