"""Which chat is open, and the latest snapshot of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from chatdesk.session.card import Card, Glance
from chatdesk.session.events import Part
from chatdesk.session.registers import Edit
from chatdesk.session.session import Session
from chatdesk.ui.drafts import Drafts
from chatdesk.ui.kit.bridge import Bridge

if TYPE_CHECKING:
    from chatdesk.vault.service import VaultService


class Navigator(QObject):
    """`chat_id` is set even for a new chat that has no message yet, and it keeps that id once it is saved.

    `session` is None while a chat is being read, and `glance` may come first. For a new chat it is an empty Session
    with the defaults and the pending edits. `card` is None for a chat that is not in the list: new or temporary.
    When the open chat is trashed or deleted, a new one opens by itself.
    """

    opened = Signal(str)  # Another chat. `changed` follows.
    changed = Signal()  # `session`, `glance`, `card` or `error` was replaced.
    reveal_requested = Signal(str, object)  # A message's id, and the words to highlight.
    preview_requested = Signal(str)  # A chat's id, or "" for the open one.
    attachment_requested = Signal(str, object)  # The blob's owner and the Part. The panel has been shown.
    tab_requested = Signal(str)  # A preview tab's id, or "" for any. The panel has been shown.
    panel_needed = Signal()
    composer_needed = Signal(str)

    def __init__(self, vault: VaultService, bridge: Bridge, drafts: Drafts, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._vault, self._bridge, self._drafts = vault, bridge, drafts
        self.chat_id = ""
        self.session: Session | None = None
        self.glance: Glance | None = None
        self.card: Card | None = None
        self.error: BaseException | None = None
        self.is_new = False
        self.pending_edits: list[Edit] = []

    @property
    def is_temporary(self) -> bool:
        return False

    def open_chat(self, chat_id: str, message_id: str | None = None, words: Sequence[str] = ()) -> None:
        """With `message_id`, switch to that message's branch if need be, scroll to it and highlight `words`."""

    def new_chat(self, *, notebook: str = "", edits: Sequence[Edit] = (), temporary: bool = False) -> None:
        """Nothing is stored until the first message is sent; `edits` are saved with it."""

    def change(self, *edits: Edit) -> None:
        """Edit the open chat's fields, saved or not: `change(fields.MODEL.to(ref))`. `session` shows it at once."""

    def preview(self, chat_id: str) -> None:
        """Ask the preview panel to describe a chat without opening it, or the open one again if the id is empty."""
        self.preview_requested.emit(chat_id)

    def show_attachment(self, owner: str, part: Part) -> None:
        self.panel_needed.emit()
        self.attachment_requested.emit(owner, part)

    def show_panel(self, tab_id: str = "") -> None:
        """Bring out the preview panel at any window width."""
        self.panel_needed.emit()
        self.tab_requested.emit(tab_id)

    def compose(self, text: str = "") -> None:
        """Put the cursor in the composer, and type `text` there."""
        self.composer_needed.emit(text)
