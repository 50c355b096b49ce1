"""Asking the index."""

import sys
import time
from collections.abc import Callable
from operator import attrgetter

import apsw
import msgspec

from chatdesk.session.card import Card, Glance
from chatdesk.session.events import Message, decode_event
from chatdesk.vault.index.database import Link
from chatdesk.vault.index.filing import Filing


class Ends(msgspec.Struct):
    """A `Glance` with ids in place of its messages."""

    first: list[str]
    latest: list[str]
    summary: str
    archived_count: int


class Batch(msgspec.Struct):
    """Some of the cards. The others follow from `Index.cards_after(rest)`, unless `rest` is None."""

    cards: list[Card]
    rest: int | None


decode_card = msgspec.json.Decoder(Card).decode
_NEWEST, _BATCH = 100, 2000
_CLOCK_SLACK_SECONDS = 2
_NUMBERED = "number > ? AND number <= ?"
_FILED_AS = "filing NOTNULL AND filing IN (SELECT value FROM json_each(?))"


class Index:
    def __init__(self, link: Link) -> None:
        self._link = link

    @property
    def db(self) -> apsw.Connection:
        return self._link.db

    def cards(self) -> list[Card]:
        """Every chat, trashed ones too, with the latest activity first."""
        starts = range(0, self._last_number(), _BATCH)
        cards = [card for start in starts for card in self._cards(_NUMBERED, start, start + _BATCH)]
        return sorted(cards, key=attrgetter("updated_at", "created_at", "id"), reverse=True)

    def first_cards(self) -> Batch:
        """What the top of the sidebar needs: the pinned chats and the latest."""
        if self._last_number() <= _NEWEST:
            return self.cards_after(0)
        newest = self._cards("active NOTNULL ORDER BY active DESC LIMIT ?", _NEWEST)
        return Batch(newest + self.cards_filed(lambda filing: filing.pinned), 0)

    def cards_filed(self, wanted: Callable[[Filing], bool]) -> list[Card]:
        return self._cards(_FILED_AS, self._filings(wanted))

    def cards_after(self, start: int) -> Batch:
        end = start + _BATCH
        cards = self._cards(_NUMBERED, start, end)
        for card in cards:  # The window holds every card, and these repeat from one to the next.
            msgspec.structs.force_setattr(card, "model", sys.intern(card.model))
            msgspec.structs.force_setattr(card, "notebook", sys.intern(card.notebook))
            msgspec.structs.force_setattr(card, "tags", tuple(map(sys.intern, card.tags)))
        return Batch(cards, end if end < self._last_number() else None)

    def filed(self, wanted: Callable[[Filing], bool]) -> list[int]:
        """The rows of the chats that are filed in a wanted way, the latest activity first. Never an unfiled chat."""
        activity = "coalesce(active, CAST(card AS TEXT) ->> 'updated_at')"
        query = f"SELECT json_group_array(number ORDER BY {activity} DESC) FROM sessions WHERE {_FILED_AS}"
        return msgspec.json.decode(self.db.execute(query, (self._filings(wanted),)).get, type=list[int])

    def newest(self) -> Card | None:
        """The chat with the latest activity, the trash aside. A date in the future says nothing of when."""
        query = "SELECT card FROM sessions WHERE active <= ? ORDER BY active DESC LIMIT 1"
        card = self.db.execute(query, (time.time() + _CLOCK_SLACK_SECONDS,)).get
        return decode_card(card) if card else None

    def card(self, session_id: str) -> Card | None:
        card = self.db.execute("SELECT card FROM sessions WHERE id = ?", (session_id,)).get
        return decode_card(card) if card else None

    def has_text_of(self, session_id: str) -> bool:
        return bool(self.db.execute("SELECT listed = indexed FROM sessions WHERE id = ?", (session_id,)).get)

    def glance(self, session_id: str) -> Glance | None:
        """None also while the session's text is not indexed yet. Load it instead."""
        query = (
            "SELECT number, card, ends FROM sessions JOIN ends ON session = number WHERE id = ? AND listed = indexed"
        )
        row = self.db.execute(query, (session_id,)).get
        if row is None:
            return None
        ends = msgspec.json.decode(row[2], type=Ends)
        wanted = {*ends.first, *ends.latest}
        query = "SELECT body FROM entries WHERE session = ? AND event IN (SELECT value FROM json_each(?))"
        events = [
            decode_event(body) for (body,) in self.db.execute(query, (row[0], msgspec.json.encode(wanted).decode()))
        ]
        by_id = {event.id: event for event in events if isinstance(event, Message)}
        if by_id.keys() != wanted:
            return None
        first, latest = (tuple(by_id[event_id] for event_id in ids) for ids in (ends.first, ends.latest))
        return Glance(decode_card(row[1]), first, latest, ends.summary, ends.archived_count)

    def missing(self, session_id: str) -> int:
        """How many of its messages were indexed once, were not deleted, and are in no file now."""
        return int(self.db.execute("SELECT missing FROM sessions WHERE id = ?", (session_id,)).get or 0)

    def event_ids(self, session_id: str) -> list[str]:
        """Its messages and summaries, the missing ones too."""
        query = "SELECT event FROM entries JOIN sessions ON session = sessions.number WHERE id = ? AND event != ''"
        return [event_id for (event_id,) in self.db.execute(query, (session_id,))]

    def attachment_ids(self, session_id: str) -> list[str]:
        """The blobs that its messages name, the missing messages too."""
        query = "SELECT body FROM entries JOIN sessions ON session = sessions.number WHERE id = ? AND kind = 'message'"
        events = (decode_event(body) for (body,) in self.db.execute(query, (session_id,)))
        return [part.blob for event in events if isinstance(event, Message) for part in event.parts if part.blob]

    def _last_number(self) -> int:
        return int(self.db.execute("SELECT max(number) FROM sessions").get or 0)

    def _filings(self, wanted: Callable[[Filing], bool]) -> str:
        query = "SELECT json_group_array(filing) FROM (SELECT DISTINCT filing FROM sessions WHERE filing NOTNULL)"
        known = msgspec.json.decode(self.db.execute(query).get, type=list[str])
        return msgspec.json.encode([each for each in known if wanted(msgspec.json.decode(each, type=Filing))]).decode()

    def _cards(self, condition: str, *values: int | str) -> list[Card]:
        """As one value, since each row that SQLite hands over has to wait for the interpreter's lock."""
        query = f"SELECT CAST(group_concat(card) AS BLOB) FROM (SELECT card FROM sessions WHERE {condition})"
        return msgspec.json.decode(b"[%b]" % (self.db.execute(query, values).get or b""), type=list[Card])
