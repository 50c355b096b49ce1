"""The sessions that this process has in hand: each one's stream and its state in memory, in step with the files."""

import contextlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence

from chatdesk.session.card import glance_of
from chatdesk.session.deletions import Deletions
from chatdesk.session.session import Session
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.assembly import assemble, attachment_bytes, size_of
from chatdesk.vault.logs.changes import Change
from chatdesk.vault.logs.logfile import Entry
from chatdesk.vault.logs.reading import Entries, Listing, Place, signature_of
from chatdesk.vault.logs.stream import Stream, writing_order
from chatdesk.vault.logs.tombstones import Tombstones, sieve

_MAX_JOURNALS = 8
_ALWAYS_LOADED = 2
_MAX_WEIGHT = 4 << 20


class Journal:
    """The caller holds the home lock. Writes raise `OSError`."""

    def __init__(self, access: Access, tombstones: Tombstones, session_id: str) -> None:
        self.id, self.name = session_id, access.key.name_for(session_id)
        self._folders, self._tombstones = access.folders, tombstones
        place = Place.of_session(access, self.name)
        # The sieve must not refer to this journal: in a cycle, a dropped chat would stay in memory.
        self.stream = Stream(access, session_id, place, lambda entries: sieve(entries, tombstones.of(place.name)))
        self._session: Session | None = None
        self._read_with: Deletions | None = None
        self._signed: tuple[Listing, int] | None = None
        self._signature = ""
        self.is_passing = False  # It came in bulk, and must not push out the chats that someone is using.

    @property
    def deletions(self) -> Deletions:
        return self._tombstones.of(self.name)

    @property
    def signature(self) -> str:
        """Remembered, since each save begins where the last one ended."""
        listing, count = self.stream.listing, self.deletions.count
        if (listing, count) != self._signed:
            self._signed, self._signature = (listing.copy(), count), signature_of(listing, count)
        return self._signature

    @property
    def weight(self) -> int:
        """Roughly how much memory its state takes, in bytes of log."""
        return size_of(self.stream.listing) if self._session else 0

    def current(self) -> Session | None:
        """The live state, not a copy."""
        if self._read_with is not self.deletions or self.stream.has_changed():
            self.reread()
        return self._session

    def reread(self) -> Entries:
        reading, entries = self.stream.read()
        self._session = assemble(self.id, reading, entries, self.deletions).session
        # What was read while the vault was away must not be trusted once it is back.
        self._read_with = self.deletions if self._folders.vault_is_present() else None
        return entries

    def entries(self) -> Entries:
        """As the files have them now. A place that is still blank needs no second reading."""
        is_known = self.is_blank and self._read_with is self.deletions and not self.stream.has_changed()
        return {} if is_known else self.reread()

    def forget(self) -> None:
        self._session = self._read_with = None

    def append(self, entries: Sequence[Entry]) -> Change:
        """`current` must have been called under the same hold of the lock."""
        before, size, self.is_passing = self.signature, size_of(self.stream.listing), False
        added = (*self.stream.unsaved, *entries)
        self.stream.append(entries)
        session = self._apply(entries)
        session.size += size_of(self.stream.listing) - size
        return Change(self.id, self.name, glance_of(session), added, before, self.signature)

    @property
    def is_blank(self) -> bool:
        """Whether nothing was ever written, held or deleted under this id, as of the last reading."""
        return not (self.stream.listing or self.stream.unsaved or self.deletions.count)

    def begin_with(self, entries: Iterable[Entry]) -> Change:
        """Write a whole chat where it `is_blank`. Neither this nor the index then has to read it."""
        before, added = self.signature, tuple(sorted(entries, key=writing_order))
        session = Session(self.id, [entry.event for entry in added])
        paths = self.stream.add_file(added, session.archived_ids())
        self.stream.listing = {str(path): ((status := path.stat()).st_size, status.st_mtime_ns) for path in paths}
        session.size = size_of(self.stream.listing) + attachment_bytes(entry.event for entry in added)
        self._session, self.is_passing = session, True
        return Change(self.id, self.name, glance_of(session), added, before, self.signature, finished=True, bulk=True)

    def hold(self, entries: Sequence[Entry]) -> None:
        self.stream.unsaved += entries
        self._apply(entries)

    def close(self) -> Change | None:
        """End the log. The change tells the index that only the file's size is new."""
        if self.stream.has_changed():
            self.forget()
        before = self.signature if self._read_with else None
        self.stream.close()
        if self._session is None or before == self.signature:
            return None
        finished = not self.stream.unfinished
        return Change(self.id, self.name, glance_of(self._session), (), before, self.signature, finished)

    def merge(self) -> None:
        session = self.current()
        self.forget()
        self.stream.merge(session.archived_ids() if session else (), self.deletions.dropped)

    def scrub(self, *, unreadable_too: bool = False) -> None:
        session = self.current()
        self.forget()
        if session is None and unreadable_too:
            self.stream.scrub(everything=True)
        else:
            self.stream.scrub(session.archived_ids() if session else ())

    def change(self, *, bulk: bool = False) -> Change:
        session = self.current()
        return Change(self.id, self.name, glance_of(session) if session else None, after=self.signature, bulk=bulk)

    def _apply(self, entries: Sequence[Entry]) -> Session:
        events = [entry.event for entry in entries]
        if self._session is None:
            self._session = Session(self.id, (), self.deletions.dropped)
        self._session.apply(events)
        self._session.size += attachment_bytes(events)
        return self._session


class Journals:
    """The recent ones, within a budget of memory."""

    def __init__(self, access: Access, tombstones: Tombstones) -> None:
        self._access, self._tombstones = access, tombstones
        self._recent: OrderedDict[str, Journal] = OrderedDict()
        self.changes: list[Change] = []  # Since the service last collected them.

    @contextlib.contextmanager
    def locked(self, session_id: str) -> Iterator[Journal]:
        with self._access.lock.held():
            self._tombstones.catch_up()
            latest = next(reversed(self._recent.values()), None)
            was_latest = latest is not None and latest.id == session_id
            if latest and latest.is_passing and not was_latest and not latest.stream.unsaved:
                del self._recent[latest.id]
            journal = self._recent.get(session_id) or Journal(self._access, self._tombstones, session_id)
            self._recent[session_id] = journal
            self._recent.move_to_end(session_id)
            yield journal
            if not was_latest:
                self._trim()

    def streams(self) -> list[Stream]:
        return [journal.stream for journal in self._recent.values()]

    def unsaved(self) -> list[str]:
        return [session_id for session_id, journal in self._recent.items() if journal.stream.unsaved]

    def in_hand(self, names: set[str] | None = None) -> list[str]:
        return [journal.id for journal in self._recent.values() if names is None or journal.name in names]

    def close(self) -> None:
        with self._access.lock.held():
            for journal in self._recent.values():
                self._close(journal)

    def _trim(self) -> None:
        weight = 0
        for age, journal in enumerate(list(reversed(self._recent.values()))):
            weight += journal.weight
            if journal.stream.unsaved or age < _ALWAYS_LOADED:
                continue
            if age >= _MAX_JOURNALS or (weight > _MAX_WEIGHT and journal.weight):
                weight -= journal.weight
                self._close(journal)
                if not journal.stream.unsaved:
                    del self._recent[journal.id]

    def _close(self, journal: Journal) -> None:
        if change := journal.close():
            self.changes.append(change)
