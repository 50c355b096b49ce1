"""Where the user has put a chat. Many chats are filed alike, so a filter need only judge each way once."""

from typing import Self

import msgspec

from chatdesk.session.card import Card
from chatdesk.session.events import Value


class Filing(Value, frozen=True):
    notebook: str = ""
    tags: tuple[str, ...] = ()
    pinned: bool = False
    put_away: bool = False
    trashed: bool = False

    @classmethod
    def of(cls, card: Card) -> Self:
        return cls(card.notebook, card.tags, card.pinned, card.put_away, card.trashed_at is not None)

    def stored(self) -> str | None:
        return None if self == Filing() else msgspec.json.encode(self).decode()
