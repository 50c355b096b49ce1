"""What a list needs to know about a session, without its messages."""

import struct
from collections.abc import Sequence
from typing import Any, Self

from msgspec.structs import replace

from chatdesk.session import fields
from chatdesk.session.events import Message, Value
from chatdesk.session.ids import is_agents, is_followed_notebook
from chatdesk.session.session import Session, shown_title

GLANCE_MESSAGES = 40
_CLOCK_SLACK_SECONDS = 2
_NUMBERS = struct.Struct("<dqi")  # When it was created, its size and its number of messages.


class Card(Value, frozen=True):
    """The window holds one for every chat. What no list is filtered by is packed, which saves a quarter of that."""

    id: str
    updated_at: float
    packed: bytes  # `_NUMBERS`, and then the title.
    model: str = ""
    notebook: str = ""
    tags: tuple[str, ...] = ()
    pinned: bool = False
    put_away: bool = False
    trashed_at: float | None = None
    incomplete: bool = False  # Something that was once stored is damaged or missing.

    @classmethod
    def of(
        cls, id: str, title: str, created_at: float, updated_at: float, message_count: int, size: int = 0, **rest: Any
    ) -> Self:
        packed = _NUMBERS.pack(created_at, size, message_count) + title.encode(errors="replace")
        return cls(id, updated_at, packed, **rest)

    def retitled(self, title: str) -> Self:
        return replace(self, packed=self.packed[: _NUMBERS.size] + title.encode(errors="replace"))

    @property
    def title(self) -> str:
        return self.packed[_NUMBERS.size :].decode()

    @property
    def created_at(self) -> float:
        return float(_NUMBERS.unpack_from(self.packed)[0])

    @property
    def size(self) -> int:
        return int(_NUMBERS.unpack_from(self.packed)[1])

    @property
    def message_count(self) -> int:
        return int(_NUMBERS.unpack_from(self.packed)[2])

    @property
    def shown_title(self) -> str:
        return shown_title(self.title)

    @property
    def is_another_programs(self) -> bool:
        """An agent's, or a followed folder's. That it is the newest does not mean that the user was last in it."""
        return is_agents(self.id) or is_followed_notebook(self.notebook)


class Glance(Value, frozen=True):
    """The two ends of a session's current path: enough to preview it, or to paint it before the rest is read."""

    card: Card
    first: tuple[Message, ...]
    latest: tuple[Message, ...]
    summary: str = ""
    archived_count: int = 0  # How many messages at the start of the path the summary stands for.


def card_of(session: Session) -> Card:
    model, path = session.get(fields.MODEL), session.messages
    return Card.of(
        id=session.id,
        title=session.title,
        created_at=session.created_at,
        updated_at=session.updated_at,
        message_count=len(path),
        size=session.size,
        model=model.name if model else next((message.model for message in path[:-5:-1] if message.model), ""),
        notebook=session.get(fields.NOTEBOOK),
        tags=session.tags,
        pinned=session.get(fields.PINNED),
        put_away=session.get(fields.PUT_AWAY),
        trashed_at=session.trashed_at,
        incomplete=bool(session.lost_records or (session.tree.bridges and session.gaps())),
    )


def glance_of(session: Session) -> Glance:
    path = session.messages
    summaries = session.path_summaries
    count, text = (summaries[-1][0], summaries[-1][1].text) if summaries else (0, "")
    return Glance(card_of(session), tuple(path[:GLANCE_MESSAGES]), tuple(path[-GLANCE_MESSAGES:]), text, count)


def last_written(cards: Sequence[Card], now: float) -> Card | None:
    """The chat to go on with, never another program's. A date in the future says nothing of when, so it comes last."""
    cards = [card for card in cards if not card.is_another_programs]
    dated = [card for card in cards if card.updated_at <= now + _CLOCK_SLACK_SECONDS]
    return max(dated or cards, key=lambda card: card.updated_at, default=None)
