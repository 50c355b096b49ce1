"""The transcript, as the rest of the window sees it."""

from collections.abc import Callable, Sequence
from functools import partial

import msgspec
from PySide6.QtCore import QEvent, QPoint, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from chatdesk.engine.turns import LiveReply
from chatdesk.markup.made import Made
from chatdesk.right_of_way import RightOfWay
from chatdesk.session.card import Glance
from chatdesk.session.events import ASSISTANT, REASONING, USER, Message, text_parts
from chatdesk.session.session import Session
from chatdesk.ui.transcript.content.controls import Verb
from chatdesk.ui.transcript.content.conversation import Conversation
from chatdesk.ui.transcript.content.place import Place
from chatdesk.ui.transcript.drawing.look import BlobReader
from chatdesk.ui.transcript.find.finding import FindController
from chatdesk.ui.transcript.input import copying, message_menu
from chatdesk.ui.transcript.input.editor_host import EditorHost
from chatdesk.ui.transcript.input.keys import Keys
from chatdesk.ui.transcript.input.pointer import Pointer
from chatdesk.ui.transcript.surface.button import ControlButton
from chatdesk.ui.transcript.surface.canvas import Canvas
from chatdesk.ui.transcript.surface.scroll_bar import PAGE_SHARE
from chatdesk.ui.transcript.surface.selection import END
from chatdesk.ui.widgets.theme import Theme

_STREAM_MS = 50
_ABOVE_REPLY = 24


class TranscriptView(QWidget):
    """Shows one chat. It changes nothing itself: whatever would is a signal."""

    place_changed = Signal()
    away_changed = Signal()
    needed = Signal()  # A command is about to act on it, so it must be in view.
    attachment_opened = Signal(object)
    passage_opened = Signal(object)  # A Citation.
    dismissed = Signal()  # The reader is done here, and the composer should have the keyboard again.
    typed = Signal(QEvent)  # A key, or an input method's text, that was meant for the composer.
    edit_requested = Signal(str)  # These six carry a message's id.
    retry_requested = Signal(str)
    other_model_requested = Signal(str)
    continue_requested = Signal(str)
    branch_chosen = Signal(str)
    divergence_dismissed = Signal(str)
    made_opened = Signal(object)
    save_requested = Signal(str, str)  # Some code and its language.

    def __init__(
        self,
        theme: Theme,
        menu_filler: message_menu.MenuFiller | None = None,
        read_blob: BlobReader | None = None,
        right_of_way: RightOfWay | None = None,
        parent: QWidget | None = None,
        chat_title: Callable[[str], str] = lambda _: "",
    ) -> None:
        super().__init__(parent)
        self._theme, self._menu_filler, self._chat_title = theme, menu_filler, chat_title
        self.canvas = canvas = Canvas(theme, read_blob, right_of_way or RightOfWay(), self)
        self.setFocusProxy(canvas)
        self.editors = EditorHost(canvas)
        self.finding = FindController(theme, canvas, self)
        self.is_away = False  # From the end of the chat.
        self._awaited_place: Place | None = None
        self._reported_place: Place | None = None
        self._switching: tuple[str, str, int | None] | None = None
        self._stream = QTimer(self, singleShot=True, interval=_STREAM_MS)
        self._stream.timeout.connect(self.draw_live)
        self._undrawn: LiveReply | None = None
        self._held = ""  # The reply whose start has been held once. From then on the reader decides.
        self._to_hold: LiveReply | None = None
        pointer, keys = Pointer(canvas), Keys(canvas)
        pointer.menu_requested.connect(self._open_menu)
        pointer.passage_clicked.connect(self._open_passage)
        keys.menu_requested.connect(self._open_current_menu)
        keys.reading_requested.connect(self.read_by_line)
        keys.copy_requested.connect(self.copy)
        keys.sibling_requested.connect(self._step_to_sibling)
        keys.dismissed.connect(self.dismissed)
        keys.typed.connect(self.typed)
        self.finding.closed.connect(self.dismissed)
        canvas.triggered.connect(self._obey)
        canvas.laid_out.connect(self._after_layout)
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._follow_focus)

    @property
    def conversation(self) -> Conversation:
        return self.canvas.rows.conversation

    @property
    def is_empty(self) -> bool:
        return not self.conversation.entries and self._awaited_place is None

    def show_glance(self, glance: Glance, place: Place | None = None) -> None:
        """Paint the end of a chat at once. A place further up is left blank until the session comes, not jumped to."""
        if glance.card.id != self.conversation.id:
            self._start(glance.card.id, place)
        if self.conversation.session is not None:
            return
        if self._awaited_place and all(message.id != self._awaited_place.entry for message in glance.latest[1:]):
            return
        self.conversation.take_glance(glance)
        self._show_changes()

    def show_session(self, session: Session, place: Place | None = None) -> None:
        """For the chat that is already shown, `place` is ignored and nothing moves."""
        if session.id != self.conversation.id:
            self._start(session.id, place)
        conversation, reading = self.conversation, self.canvas.scroller.place
        self.draw_live()
        conversation.take_session(session)
        if reading and conversation.is_hidden(reading.entry):  # It was compressed under the reader's eyes.
            conversation.show_archive(True)
        self._finish_switch()
        self._show_changes()
        self.finding.refresh()

    def show_document(self, markdown: str) -> None:
        """A text by itself, from its top."""
        self.clear()
        self.show_alone("", Message(id="document", role=ASSISTANT, parts=text_parts(markdown)))

    def show_alone(self, chat_id: str, message: Message, live: LiveReply | None = None) -> None:
        """One message without its notes and buttons. Call it again as that grows, and nothing moves."""
        if self.conversation.message(message.id) is None:
            self._start(chat_id, Place(message.id))
        elif (placed := self.canvas.scroller.placed) and placed[0].y > 0:  # Its start is in view, and stays there.
            self.canvas.scroller.hold_placed(placed[0])
        self.conversation.take_document(message, live)
        self._show_changes()

    def clear(self) -> None:
        self._start("", None)
        self.canvas.lay_out()

    def set_live(self, live: LiveReply | None) -> None:
        """Call as often as words arrive."""
        if live is None:
            self.draw_live()
            if self.conversation.live:
                self.conversation.take_live(None)
                self._show_changes()
        elif live.session_id == self.conversation.id and not live.is_behind(self._undrawn or self.conversation.live):
            self._undrawn = live
            if not self._stream.isActive():
                self.draw_live()

    def land_on(self, message_id: str, words: Sequence[str] = ()) -> None:
        """Scroll to a message and highlight it, now or as soon as it is on the path that is shown."""
        self.finding.land_on(message_id, words)

    def place(self) -> Place | None:
        """None at the end."""
        place = self._awaited_place or self.canvas.scroller.place
        return place and msgspec.structs.replace(place, archive_shown=self.conversation.archive_shown)

    def scroll_to_end(self) -> None:
        self._awaited_place = None
        self.canvas.scroller.restore(None)
        self.canvas.lay_out()

    def scroll_pages(self, pages: int) -> None:
        self.canvas.scroll_by(round(pages * self.height() * PAGE_SHARE))

    def open_find(self) -> None:
        self.needed.emit()
        self.finding.open(self.selected_text())

    def find_next(self) -> None:
        self.finding.step(1)

    def find_previous(self) -> None:
        self.finding.step(-1)

    def edit_last_prompt(self) -> None:
        prompts = (message for message in reversed(self.conversation.path) if message.role == USER)
        if (prompt := next(prompts, None)) and not prompt.erased:
            self.needed.emit()
            self.edit_requested.emit(prompt.id)

    def focus_messages(self) -> None:
        self.needed.emit()
        for widget in self.canvas.widgets()[-1:]:
            self.canvas.make_current(widget.entry_id, by_keyboard=True)

    def read_by_line(self) -> None:
        """The message that has the keyboard, or else the one with Find's match, or else the last."""
        match, entries = self.finding.finder.current, self.conversation.entries
        current = self.canvas.current if self.canvas.has_focus_within() else match and match.message
        if entries:
            self._read(current or entries[-1].id)

    def anchor_for(self, message_id: str) -> QWidget:
        """Something in view for a popup about a message to hang from."""
        widget = next((widget for widget in self.canvas.widgets() if widget.entry_id == message_id), None)
        widgets = [widget] if widget else self.canvas.widgets()[-1:]
        return next((widget.buttons[-1] for widget in widgets if widget.buttons), self.canvas)

    def selected_text(self) -> str:
        return self.canvas.selection.text()

    def has_selection(self) -> bool:
        return not self.canvas.selection.is_empty

    def copy(self) -> None:
        copying.copy_selection(self.canvas)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.canvas.setGeometry(self.rect())

    def _start(self, session_id: str, place: Place | None) -> None:
        conversation = Conversation(session_id, self._chat_title)
        conversation.archive_shown = bool(place and place.archive_shown)
        self._awaited_place = self._reported_place = place
        self._undrawn = self._switching = None
        self._held, self._to_hold = "", None
        self.finding.reset()
        self.canvas.start(conversation)
        self.editors.make_room()

    def _show_changes(self) -> None:
        conversation = self.conversation
        if self._awaited_place and conversation.entries:
            is_there = conversation.index_of(self._awaited_place.entry) is not None
            self.canvas.scroller.restore(self._awaited_place if is_there else None)
        if conversation.entries or conversation.session:
            self._awaited_place = None
        was_following = self.canvas.scroller.following
        self.canvas.rows.outdate()
        self.canvas.lay_out()
        if self._to_hold:
            self._hold_start(self._to_hold, was_following)

    def draw_live(self) -> None:
        """Draw the words that are waiting for the timer."""
        live, self._undrawn = self._undrawn, None
        if live:
            self.conversation.take_live(live)
            self._to_hold = live if live.id != self._held and live.text else None
            self._show_changes()
            self._stream.start()

    def _hold_start(self, live: LiveReply, was_following: bool) -> None:
        """Follow a reply only until its start reaches the top, since people read more slowly than models write."""
        scroller, top = self.canvas.scroller, self._theme.px(_ABOVE_REPLY) + self.canvas.scroller.headroom
        first = next((placed for placed in scroller.placed if placed.row.entry.id == live.id), None)
        if first or not was_following:  # Otherwise it has overtaken its prompt, and is shown with that.
            self._to_hold = None
        if not was_following:
            self._held = live.id
        elif first and first.y < top and live.said.parts[-1].kind != REASONING:
            self._held = live.id
            scroller.hold(live.id, 0, 0, top)
            self.canvas.lay_out()

    def _after_layout(self) -> None:
        scroller = self.canvas.scroller
        if (is_away := bool(scroller.placed) and not scroller.following and not scroller.paused) != self.is_away:
            self.is_away = is_away
            self.away_changed.emit()
        if (place := self.place()) != self._reported_place:
            self._reported_place = place
            self.place_changed.emit()

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        if old is not None and self.canvas.isAncestorOf(old) and not self.canvas.has_focus_within():
            self.canvas.present()

    def _obey(self, entry_id: str, button: ControlButton) -> None:
        (verb, argument, language), message = button.control.offer.command, self.conversation.message(entry_id)
        requests = {
            Verb.RETRY: self.retry_requested,
            Verb.RETRY_WITH: self.other_model_requested,
            Verb.CONTINUE: self.continue_requested,
        }
        if verb in requests:
            requests[verb].emit(argument)
        elif verb is Verb.COPY and message:
            copying.copy_message(message)
            button.confirm()
        elif verb in (Verb.COPY, Verb.COPY_CODE):
            copying.copy_text(argument)
            button.confirm()
        elif verb is Verb.SAVE_CODE:
            self.save_requested.emit(argument, language)
        elif verb is Verb.OPEN_CODE:
            self.made_opened.emit(Made(entry_id, language, argument))
        elif verb is Verb.TURN_OVER:
            self.canvas.turn_over(button.mapTo(self.canvas, button.rect().center()).y())
        elif verb is Verb.EDIT:
            self.edit_requested.emit(argument or entry_id)
        elif verb is Verb.DISMISS_DIVERGENCE:
            self.divergence_dismissed.emit(entry_id)
        elif verb is Verb.MENU:
            self._open_menu(entry_id, button.mapToGlobal(button.rect().bottomLeft()), "")
        elif verb is Verb.SWITCH:
            self._switch(entry_id, argument)
        elif verb is Verb.OPEN_ATTACHMENT:
            self.attachment_opened.emit(button.control.part)
        else:
            self._unfold(entry_id, argument if verb is Verb.FOLD else None)

    def _open_passage(self, entry_id: str, place: int) -> None:
        if (message := self.conversation.message(entry_id)) and place < len(message.citations):
            self.passage_opened.emit(message.citations[place])

    def _unfold(self, entry_id: str, fold: str | None) -> None:
        """Open or close a fold, or with None the archive, keeping its button where it is."""
        canvas, conversation = self.canvas, self.conversation
        head = next(placed for placed in canvas.scroller.placed if placed.row.entry.id == entry_id)
        if fold is not None:
            canvas.rows.set_fold(entry_id, fold)
        else:
            conversation.show_archive(not conversation.archive_shown)
            if conversation.archive_shown:  # What appears is above the marker, so it needs some room there.
                head = head._replace(y=max(head.y, self.height() * 2 // 3))
        canvas.scroller.hold_placed(head)
        self._show_changes()

    def _step_to_sibling(self, step: int) -> None:
        row = self.canvas.rows.find(self.canvas.current)
        if row and len(row.facts.siblings) > 1 and not row.facts.busy:
            place = row.facts.siblings.index(row.entry.id) + step
            if 0 <= place < len(row.facts.siblings):
                self._switch(row.entry.id, row.facts.siblings[place])

    def _switch(self, entry_id: str, to: str) -> None:
        row = self.canvas.rows.find(entry_id)
        if row and to in row.facts.siblings:
            last = [placed for placed in self.canvas.scroller.placed if placed.row is row][-1:]
            self._switching = (
                entry_id,
                to,
                last[0].y if last and last[0].cursor.section == len(row.sections) - 1 else None,
            )
        else:
            self.land_on(to)
        self.branch_chosen.emit(to)

    def _finish_switch(self) -> None:
        """The new sibling's switcher takes the old one's place, under the pointer for another click."""
        if self._switching and self.conversation.index_of(self._switching[1]) is not None:
            (before, after, y), self._switching = self._switching, None
            self.canvas.hand_over(before, after)
            if y is not None:
                self.canvas.scroller.hold(after, END.section, 0, y)

    def _open_current_menu(self) -> None:
        if (widget := self.canvas.current_widget()) and widget.placed:
            corner = QPoint(self.canvas.column_x + self._theme.px(24), max(widget.y(), 0) + self._theme.px(36))
            self._open_menu(widget.entry_id, self.canvas.mapToGlobal(corner), "")

    def _open_menu(self, entry_id: str, position: QPoint, link: str) -> None:
        if row := self.canvas.rows.find(entry_id):
            filler, read = self._menu_filler, partial(self._read, entry_id)
            message_menu.build_menu(self.canvas, row, link, filler, self.passage_opened.emit, read).popup(position)

    def _read(self, entry_id: str) -> None:
        from chatdesk.ui.transcript.reader.dialog import ReaderDialog

        if row := self.canvas.rows.find(entry_id):
            dialog = ReaderDialog(self, self._theme, row)
            dialog.passage_opened.connect(self.passage_opened)
            dialog.attachment_opened.connect(self.attachment_opened)
            dialog.save_requested.connect(self.save_requested)
            dialog.open()
