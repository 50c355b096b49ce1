"""Changing the index's rows. The caller opens the transactions."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import apsw
import msgspec

from chatdesk.session.card import Card, Glance
from chatdesk.session.events import Message, Summary
from chatdesk.vault.index.database import Link
from chatdesk.vault.index.filing import Filing
from chatdesk.vault.index.pieces import Pieces, is_long
from chatdesk.vault.index.reader import Ends, decode_card
from chatdesk.vault.index.words import IN_PIECES, of_event, of_title
from chatdesk.vault.logs.logfile import Entry

_TITLE_EVENT = ""
_FORGET_WORDS = "words"
_ROWS_AT_ONCE = 2000  # SQLite limits the values in a statement.


class Row(NamedTuple):
    number: int
    listed: str
    indexed: str
    missing: int
    card: Card


class State(msgspec.Struct, array_like=True, gc=False):
    """How far the index has come with a session's folder."""

    name: str
    listed: str = ""
    has_text: bool = False
    written_ns: int = 0
    is_finished: bool = False
    number: int = 0


def kind_of(entry: Entry) -> str | None:
    """None for an event that the index does not hold."""
    if isinstance(entry.event, Message):
        return "erased" if entry.event.erased else "message"
    return "summary" if isinstance(entry.event, Summary) and not entry.event.erased else None


class Rows:
    """Many rows go in one statement: after each, a thread has to wait for the interpreter if another is busy."""

    def __init__(self, link: Link, give_way: Callable[[], None]) -> None:
        self._link, self._give_way = link, give_way
        self.pieces = Pieces(link, give_way)
        self._unwritten_words: dict[int, str] = {}  # By entry. Each statement would make a segment, to be merged.

    @property
    def db(self) -> apsw.Connection:
        return self._link.db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """apsw's own `with` keeps the interpreter's lock while it commits, which can stall a window for 100 ms."""
        db = self.db
        db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._insert_all("INSERT INTO words (rowid, text)", list(self._unwritten_words.items()))
            db.execute("COMMIT")
        finally:
            self._unwritten_words = {}
            if db.in_transaction:
                db.execute("ROLLBACK")

    def find(self, name: str) -> Row | None:
        row = self.db.execute("SELECT number, listed, indexed, missing, card FROM sessions WHERE name = ?", (name,)).get
        return Row(row[0], row[1], row[2], row[3], decode_card(row[4])) if row else None

    def states(self, after: int, count: int) -> list[State]:
        """In the order of their rows, so that each page of the table is decrypted once."""
        return self._states("number > ? ORDER BY number LIMIT ?", after, count)

    def states_of(self, names: list[str]) -> list[State]:
        return self._states("name IN (SELECT value FROM json_each(?))", msgspec.json.encode(names).decode())

    def stamps(self) -> dict[str, int | None]:
        """Of every row, by name and in the order of the rows."""
        query = "SELECT json_group_object(name, stamp) FROM sessions INDEXED BY sessions_stamps"
        return msgspec.json.decode(self.db.execute(query).get, type=dict[str, int | None])

    def put_stamp(self, name: str, signature: str, stamp: int) -> None:
        """Unless another process has indexed another state since."""
        query = "UPDATE sessions SET stamp = ? WHERE name = ? AND listed = ? AND stamp NOTNULL"
        self.db.execute(query, (stamp, name, signature))

    def unknown(self, names: list[str]) -> list[str]:
        """Those of the folder names that have no row."""
        query = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE name = value)"
        return [name for (name,) in self.db.execute(query, (msgspec.json.encode(names).decode(),))]

    def put_card(self, name: str, card: Card, signature: str, missing: int) -> tuple[int, Card]:
        card = msgspec.structs.replace(card, incomplete=True) if missing else card
        active, filing = None if card.trashed_at else card.updated_at, Filing.of(card).stored()
        number: int = self.db.execute(
            """INSERT INTO sessions (name, id, listed, missing, card, active, filing, written)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (name) DO UPDATE
               SET listed = ?3, missing = ?4, card = ?5, active = ?6, filing = ?7, written = ?8, stamp = NULL
               RETURNING number""",
            (name, card.id, signature, missing, msgspec.json.encode(card), active, filing, time.time_ns()),
        ).get
        self._put_title(number, card)
        return number, card

    def mark_indexed(self, number: int, signature: str, glance: Glance | None, *, finished: bool = False) -> None:
        query = "UPDATE sessions SET indexed = ?1, stamp = iif(?2 AND listed = ?1, 0, NULL) WHERE number = ?3"
        self.db.execute(query, (signature, finished, number))
        if glance:
            first, latest = ([message.id for message in end] for end in (glance.first, glance.latest))
            ends = Ends(first, latest, glance.summary, glance.archived_count)
            self.db.execute("REPLACE INTO ends VALUES (?, ?)", (number, msgspec.json.encode(ends)))

    def kinds(self, number: int) -> dict[str, str]:
        """The kind of each of a session's indexed events, by id."""
        return dict(self.db.execute("SELECT event, kind FROM entries WHERE session = ? AND event != ''", (number,)))

    def add(self, number: int, entries: Iterable[Entry]) -> None:
        events, values = {}, []
        for entry in entries:
            event = entry.event
            if isinstance(event, (Message, Summary)) and (kind := kind_of(entry)):
                events[event.id], role = event, event.role if isinstance(event, Message) else ""
                values.append((number, event.id, kind, role, event.model, event.at, bytes(entry.encoded)))
        for event_id, added in self._insert_entries(values).items():
            self._give_way()
            event = events[event_id]
            self._unwritten_words[added] = of_event(event)
            if is_long(event):
                self._unwritten_words[added] += f" {IN_PIECES}"
                self.pieces.add(added, event)

    def remove(self, number: int, event_ids: Iterable[str], *, for_good: bool) -> None:
        for event_id in event_ids:
            query = "DELETE FROM entries WHERE session = ? AND event = ? RETURNING number"
            if (entry := self.db.execute(query, (number, event_id)).get) is not None:
                if self._unwritten_words.pop(entry, None) is None:
                    self.db.execute("DELETE FROM words WHERE rowid = ?", (entry,))
                self.pieces.remove(entry, for_good=for_good)
                if for_good:
                    self.db.execute("REPLACE INTO chores VALUES (?)", (_FORGET_WORDS,))

    def remove_session(self, number: int) -> None:
        self.remove(number, [_TITLE_EVENT, *self.kinds(number)], for_good=True)
        self.db.execute("DELETE FROM ends WHERE session = ?; DELETE FROM sessions WHERE number = ?", (number, number))

    def has_words_to_forget(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM chores LIMIT 1").get)

    def forget_some_words(self, *, first: bool) -> bool:
        """Deleted rows' words stay in the full-text table until it is merged whole. Returns whether that is done."""
        tables = [table for (table,) in self.db.execute("SELECT name FROM chores")]
        before = self.db.total_changes()
        for table in tables:
            self.db.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", (-200 if first else 200,))
        if self.db.total_changes() - before > len(tables):
            return False
        with self.transaction():
            for (table,) in self.db.execute("DELETE FROM chores RETURNING name").fetchall():
                self.db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        return True

    def _states(self, condition: str, *values: int | str) -> list[State]:
        state = "json_array(name, listed, listed = indexed, written, stamp NOTNULL, number)"
        query = f"SELECT json_group_array({state} ORDER BY number) FROM (SELECT * FROM sessions WHERE {condition})"
        return msgspec.json.decode(self.db.execute(query, values).get, type=list[State], strict=False)

    def _put_title(self, number: int, card: Card) -> None:
        title = card.title.encode()
        known = self.db.execute("SELECT body FROM entries WHERE session = ? AND event = ''", (number,)).get
        if known != title:
            self.remove(number, [] if known is None else [_TITLE_EVENT], for_good=False)
            added = self._insert_entries([(number, _TITLE_EVENT, "title", "", "", card.updated_at, title)])
            self._unwritten_words[added[_TITLE_EVENT]] = of_title(card.title)

    def _insert_entries(self, values: Sequence[tuple[int, str, str, str, str, float, bytes]]) -> dict[str, int]:
        """Gives the numbers of those that were not there already, by event id and in order."""
        count = self._insert_all("INSERT OR IGNORE INTO entries (session, event, kind, role, model, at, body)", values)
        query = """SELECT json_group_object(hex(event), number ORDER BY number)
                   FROM (SELECT event, number FROM entries ORDER BY number DESC LIMIT ?)"""
        numbers = msgspec.json.decode(self.db.execute(query, (count,)).get, type=dict[str, int])
        return {bytes.fromhex(key).decode(): number for key, number in numbers.items()}  # A NUL would cut a key.

    def _insert_all(self, statement: str, rows: Sequence[tuple[int | float | str | bytes, ...]]) -> int:
        db, count = self.db, 0
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            places = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            db.execute(f"{statement} VALUES {places}", tuple(chain.from_iterable(some)), can_cache=len(some) == 1)
            count += db.changes()
        return count
