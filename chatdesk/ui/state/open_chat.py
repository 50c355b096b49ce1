"""Which chat is open, and the latest snapshot of it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from chatdesk.engine.chats import starting_edits, with_edits
from chatdesk.engine.engine import Engine
from chatdesk.engine.notices import LibraryChanged, SessionsChanged, TemporaryChanged
from chatdesk.errors import NotFoundError
from chatdesk.session import fields
from chatdesk.session.card import Card, Glance, card_of
from chatdesk.session.events import Citation, Part, Value
from chatdesk.session.ids import new_id
from chatdesk.session.library import NotebookFile
from chatdesk.session.registers import Edit
from chatdesk.session.session import Session, shown_title
from chatdesk.session.values import ModelRef
from chatdesk.translation import tr
from chatdesk.ui.state.drafts import Drafts
from chatdesk.ui.widgets.bridge import Bridge
from chatdesk.ui.widgets.composing import finish_composing


class NewChat(Value, frozen=True):
    id: str
    edits: tuple[Edit, ...] = ()


class OpenChat(QObject):
    """`chat_id` is set even for a new chat that has no message yet, and it keeps that id once it is saved.

    `session` is None while a chat is being read, and `glance` may come first. For a new chat it is an empty Session
    with the defaults and the pending edits. `card` is None for a chat that is not in the list: new or temporary.
    When the open chat is trashed or deleted, a new one opens by itself.
    """

    opened = Signal(str)  # Another chat. `changed` follows.
    changed = Signal()  # `session`, `glance`, `card` or `error` was replaced.
    reveal_requested = Signal(str, object)  # A message's id, and the words to highlight.
    preview_requested = Signal(str)  # A chat's id, or "" for the open one.
    attachment_requested = Signal(str, object, object)  # The blob's owner, the Part, and a Citation or None.
    made_requested = Signal(object)  # A code block of the open chat, as the transcript gives it.
    tab_requested = Signal(str)  # A preview tab's id, or "" for any. The panel has been shown.
    panel_needed = Signal()
    reading_changed = Signal(bool)  # Whether a file is open in the panel, which then needs more room.
    sidebar_needed = Signal()
    composer_needed = Signal(str)
    send_needed = Signal()
    compared_changed = Signal()
    versions_requested = Signal(str)  # A message's id.

    def __init__(self, engine: Engine, bridge: Bridge, drafts: Drafts, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._engine, self._chats, self._bridge, self._drafts = engine, engine.chats, bridge, drafts
        self.chat_id = ""
        self.session: Session | None = None
        self.glance: Glance | None = None
        self.card: Card | None = None
        self.error: BaseException | None = None
        self.is_new = False
        self.pending_edits: list[Edit] = []
        self.compared: tuple[ModelRef, ...] = ()  # They answer the next message, in place of the chat's own model.
        self.temporary_id = ""  # The one temporary chat, open or not.
        self.unsent: NewChat | None = None  # The one new chat, open or not, so that its draft is found again.
        self._being_saved = False
        self._wanted: tuple[str, tuple[str, ...]] | None = None
        self._version = 0  # Rises when whatever is being read goes out of date.
        self._reading = False
        self._read_again = False

    @property
    def is_temporary(self) -> bool:
        return bool(self.temporary_id) and self.chat_id == self.temporary_id

    @property
    def has_temporary_words(self) -> bool:
        untouched = self.is_temporary and self.is_new and not self._being_saved and not self._drafts.has(self.chat_id)
        return bool(self.temporary_id) and not untouched

    @property
    def title(self) -> str:
        """Empty until it is known."""
        if self.is_temporary:
            return tr("Temporary chat")
        if self.is_new and not (self.session and self.session.get(fields.TITLE)):
            return tr("New chat")
        return shown_title(self.session.title) if self.session else self.card.shown_title if self.card else ""

    def open(self, chat_id: str, message_id: str | None = None, words: Sequence[str] = ()) -> None:
        """With `message_id`, switch to that message's branch if need be, scroll to it and highlight `words`."""
        if chat_id != self.chat_id or self.error:
            self._enter(chat_id)
            self.changed.emit()
            glance = self._chats.glance(chat_id)
            self._bridge.watch(glance, partial(self._on_glance, self._version), lambda _: self.reload())
        self._wanted = (message_id, tuple(words)) if message_id else None
        self._reveal()
        self.compose()

    def new_chat(self, *, notebook: str = "", edits: Sequence[Edit] = (), temporary: bool = False) -> None:
        """Nothing is stored until the first message is sent; `edits` are saved with it."""
        chosen = [*([fields.NOTEBOOK.to(notebook)] if notebook else []), *edits]
        if temporary:
            self._forget_temporary()
            chat_id = self.temporary_id = new_id()
            self._bridge.watch(self._chats.start_temporary(chat_id))
        else:
            chat_id = self.unsent.id if self.unsent else new_id()
            if self.unsent and not chosen and self._drafts.has(chat_id):
                chosen = list(self.unsent.edits)
        self._enter(chat_id, new_with=chosen)
        self.changed.emit()
        self.compose()

    def open_temporary(self) -> None:
        chat_id = self.temporary_id

        def go_back(has_messages: bool) -> None:
            if has_messages:
                self.open(chat_id)
            else:
                self._enter(chat_id, new_with=[])
                self.changed.emit()
                self.compose()

        self._bridge.watch(self._chats.exists(chat_id), go_back)

    def discard_temporary(self) -> None:
        was_open = self.is_temporary
        self._forget_temporary()
        if was_open:
            self.new_chat()
        else:
            self.changed.emit()

    def change(self, *edits: Edit) -> None:
        """Edit the open chat's fields, saved or not: `change(fields.MODEL.to(ref))`. `session` shows it at once."""
        if self.is_new and not self._being_saved:
            self._draft_session([*self.pending_edits, *edits])
        else:
            self._bridge.watch(self._chats.change(self.chat_id, *edits))
            self._version += 1
            self.session = self.session and with_edits(self.session, edits)
            self.reload()
        self.changed.emit()

    def begin_saving(self) -> list[Edit]:
        """Call just before sending. Gives the edits that have to go with a new chat's first message."""
        edits = self.pending_edits if self.is_new and not self._being_saved else []
        self._being_saved = self.is_new
        if self.unsent and self.unsent.id == self.chat_id:
            self.unsent = None
        return edits

    def saving_failed(self, chat_id: str) -> None:
        if chat_id == self.chat_id and self.is_new:
            self._being_saved = False
            self._draft_session(self.pending_edits)

    def reload(self) -> None:
        """Read the open chat again. The vault's notices do this by themselves."""
        if self._reading:
            self._read_again = True
        elif self.chat_id:
            self._reading, chat_id, version = True, self.chat_id, self._version
            loaded = self._chats.load(chat_id)
            self._bridge.watch(loaded, partial(self._on_read, version), partial(self._on_read, version))

    def follow(self, notice: object) -> None:
        if isinstance(notice, SessionsChanged):
            changed = {card.id for card in notice.cards}
            if self.unsent and self.unsent.id in changed:
                self.unsent = None
            if self.chat_id in notice.gone:
                self.new_chat()
            elif self.chat_id in changed:
                self.reload()
        elif isinstance(notice, TemporaryChanged) and notice.session_id == self.chat_id:
            self.reload()
        elif isinstance(notice, LibraryChanged) and self.is_new:
            self._draft_session(self.pending_edits)
            self.changed.emit()

    def preview(self, chat_id: str) -> None:
        """Ask the preview panel to describe a chat without opening it, or the open one again if the id is empty."""
        self.preview_requested.emit(chat_id)

    def show_attachment(self, owner: str, part: Part, passage: Citation | None = None) -> None:
        self.panel_needed.emit()
        self.attachment_requested.emit(owner, part, passage)

    def show_made(self, made: object) -> None:
        self.panel_needed.emit()
        self.made_requested.emit(made)

    def show_passage(self, passage: Citation) -> None:
        """Open a notebook's `file`, or a message's `part`, in the panel: at `page`, with `start` to `end` marked.

        The message may be in any chat. To open that chat as well, do so first.
        """
        owner, open_id = passage.chat or self.chat_id, self.chat_id
        gone = NotFoundError(tr("That file is no longer there. It was removed or erased."))

        def show(session: Session) -> None:
            message = session.tree.by_id.get(passage.message)
            parts = dict(enumerate(message.parts)) if message else {}
            if passage.part is None or passage.part not in parts:
                self._bridge.failed.emit(gone)
            elif self.chat_id == open_id:
                self.show_attachment(owner, parts[passage.part], passage)

        if not passage.file:
            self._bridge.watch(self._chats.load(owner), show)
        elif file := self._engine.library.snapshot.find(NotebookFile, passage.file):
            self.show_attachment(file.notebook, file.part, passage)
        else:
            self._bridge.failed.emit(gone)

    def show_source(self, passage: Citation) -> None:
        """Open a passage that was fetched for the open chat: a file's in the panel, or else its message."""
        open_id = self.chat_id

        def gone(_: object = None) -> None:
            self._bridge.failed.emit(NotFoundError(tr("That message is no longer there. It was erased or deleted.")))

        def show(session: Session) -> None:
            message = session.tree.by_id.get(passage.message)
            if message is None or message.erased:
                gone()
            elif self.chat_id == open_id:  # Its opening words lead to the place in a long message.
                opening = message.text[passage.start : passage.end].split()[:5]
                self.open(session.id, message.id, [" ".join(opening)] if passage.start and opening else [])

        if passage.file or passage.part is not None:
            self.show_passage(passage)
        else:
            self._bridge.watch(self._chats.load(passage.chat or open_id), show, gone)

    def show_panel(self, tab_id: str = "") -> None:
        """Bring out the preview panel at any window width."""
        self.panel_needed.emit()
        self.tab_requested.emit(tab_id)

    def show_sidebar(self) -> None:
        self.sidebar_needed.emit()

    def compose(self, text: str = "") -> None:
        """Put the cursor in the composer, and type `text` there."""
        self.composer_needed.emit(text)

    def compare(self, models: tuple[ModelRef, ...]) -> None:
        self.compared = models
        self.compared_changed.emit()

    def _enter(self, chat_id: str, new_with: list[Edit] | None = None) -> None:
        finish_composing()  # A half-composed word belongs to the chat that it was typed in.
        self._drafts.flush()
        if self.is_temporary and not self.has_temporary_words and chat_id != self.chat_id:
            self._forget_temporary()
        self._version += 1
        self.chat_id, self.is_new, self._being_saved = chat_id, new_with is not None, False
        self.session = self.glance = self.card = self.error = self._wanted = None
        self.pending_edits = []
        if new_with is not None:
            self._draft_session(new_with)
        self.compare(())
        self._drafts.load(chat_id)
        self.opened.emit(chat_id)

    def _draft_session(self, edits: list[Edit]) -> None:
        self.pending_edits = edits
        self.session = with_edits(
            Session(self.chat_id), starting_edits(Session(self.chat_id), self._engine.library.snapshot, edits)
        )
        if not self.is_temporary and not self._being_saved:
            self.unsent = NewChat(self.chat_id, tuple(edits))

    def _forget_temporary(self) -> None:
        if chat_id := self.temporary_id:
            self.temporary_id = ""
            self._engine.turns.stop(chat_id)
            self._drafts.forget(chat_id)
            self._bridge.watch(self._chats.discard_temporary(chat_id))

    def _on_glance(self, version: int, glance: Glance | None) -> None:
        if version == self._version and glance and self.session is None:
            self.glance, self.card = glance, glance.card
            self.changed.emit()
        if self.session is None:
            self.reload()  # Only now, or reading a long chat would keep its glance from being painted.

    def _on_read(self, version: int, outcome: Session | BaseException) -> None:
        again, self._reading, self._read_again = self._read_again, False, False
        if again:
            self.reload()
        if version != self._version:
            return
        if isinstance(outcome, Session):
            self._show(outcome)
        elif not self.is_new and (self.session is None or not isinstance(outcome, NotFoundError)):
            self.error = outcome
            self.changed.emit()

    def _show(self, session: Session) -> None:
        if session.trashed_at and self.session and not self.session.trashed_at:
            self.new_chat()
            return
        self.session, self.card = session, None if self.is_temporary else card_of(session)
        self.is_new, self._being_saved, self.pending_edits, self.error = False, False, [], None
        self.changed.emit()
        self._reveal()

    def _reveal(self) -> None:
        if self._wanted is None or self.session is None:
            return
        (message_id, words), self._wanted = self._wanted, None
        known = message_id in self.session.tree.by_id
        if known and all(message.id != message_id for message in self.session.messages):
            self.change(fields.LEAF.to(message_id))
        self.reveal_requested.emit(message_id, words)
