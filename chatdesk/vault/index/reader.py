"""Asking the index."""

import apsw
import msgspec

from chatdesk.session.card import Card, Glance
from chatdesk.session.events import Message, decode_event
from chatdesk.vault.index.database import Link


class Ends(msgspec.Struct):
    """A `Glance` with ids in place of its messages."""

    first: list[str]
    latest: list[str]
    summary: str
    archived_count: int


decode_card = msgspec.json.Decoder(Card).decode


class Index:
    def __init__(self, link: Link) -> None:
        self._link = link

    @property
    def db(self) -> apsw.Connection:
        return self._link.db

    def cards(self) -> list[Card]:
        """Every chat, trashed ones too, with the latest activity first."""
        cards = [decode_card(card) for (card,) in self.db.execute("SELECT card FROM sessions")]
        return sorted(cards, key=lambda card: (card.updated_at, card.id), reverse=True)

    def newest(self) -> Card | None:
        """The chat with the latest activity, the trash aside."""
        card = self.db.execute("SELECT card FROM sessions WHERE active NOTNULL ORDER BY active DESC LIMIT 1").get
        return decode_card(card) if card else None

    def card(self, session_id: str) -> Card | None:
        card = self.db.execute("SELECT card FROM sessions WHERE id = ?", (session_id,)).get
        return decode_card(card) if card else None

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
