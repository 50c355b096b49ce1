"""What has been typed or attached in each chat and not sent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from chatdesk.session.events import Part, Value
from chatdesk.ui.kit.bridge import Bridge

if TYPE_CHECKING:
    from chatdesk.vault.service import VaultService


class Draft(Value, frozen=True):
    """The attachments' blobs are already stored, with the chat as their owner."""

    text: str = ""
    attachments: tuple[Part, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.attachments)


class Drafts(QObject):
    changed = Signal(str)  # A chat's id, on every keystroke.
    marks_changed = Signal(str)  # A chat's id, when `has` changes for it.

    def __init__(self, vault: VaultService, bridge: Bridge, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._known: dict[str, Draft] = {}
        self._marked: set[str] = set()

    def has(self, chat_id: str) -> bool:
        """For any chat, without I/O."""
        return chat_id in self._marked

    def get(self, chat_id: str) -> Draft:
        """For the open chat, and those opened before it."""
        return self._known.get(chat_id, Draft())
