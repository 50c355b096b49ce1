"""The permanent record of deletions. Only a tombstone deletes; a missing file never does."""

from collections.abc import Sequence

from chatdesk.session.deletions import NO_DELETIONS, Deletions, is_written, with_dependents
from chatdesk.session.events import Tombstone, blank_event
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.logfile import Entry
from chatdesk.vault.logs.reading import Entries, Place
from chatdesk.vault.logs.stream import Stream

TOMBSTONES_STREAM = "\0tombstones"  # No session id may hold a control character, so none can collide with this.


class Tombstones:
    """`of` and `counts` may be called from any thread."""

    def __init__(self, access: Access) -> None:
        self._key = access.key
        place = Place(access.key.name_for(TOMBSTONES_STREAM), access.strays, access.folders.tombstones)
        self.stream = Stream(access, TOMBSTONES_STREAM, place, lambda entries: entries)
        self._seen: set[str] = set()
        self._by_name: dict[str, Deletions] = {}
        self.session_ids: dict[str, str] = {}  # By folder name.
        self.erasures = 0  # How many tombstones are for single messages.
        self.fresh: set[str] = set()  # Sessions with tombstones from elsewhere that nobody has acted on yet.

    @property
    def count(self) -> int:
        return len(self._seen)

    def of(self, folder_name: str) -> Deletions:
        return self._by_name.get(folder_name, NO_DELETIONS)

    def counts(self) -> dict[str, int]:
        """By folder name, for the sessions that have any."""
        return {name: deletions.count for name, deletions in self._by_name.copy().items()}

    def catch_up(self) -> None:
        if self.stream.has_changed():
            self.fresh |= self._learn(list(self.stream.read()[1].values()))

    def add(self, entries: Sequence[Entry]) -> None:
        self.catch_up()
        if new := [entry for entry in entries if entry.event.id not in self._seen]:
            self.stream.append(new)
            self._learn(new)

    def _learn(self, entries: Sequence[Entry]) -> set[str]:
        sessions = set()
        for event in (entry.event for entry in entries):
            if isinstance(event, Tombstone) and event.id not in self._seen:
                name = self._key.name_for(event.session)
                self._seen.add(event.id)
                self.erasures += not event.whole_chat
                self._by_name[name] = self.of(name).adding(event)
                self.session_ids[name] = event.session
                sessions.add(event.session)
        return sessions


def sieve(entries: Entries, deletions: Deletions) -> Entries:
    """Apply a session's tombstones. An event that is already blank takes its dependents along as well."""
    events = [entry.event for entry in entries.values()]
    blank = [event.id for event in events if event.erased]
    if not deletions.count and not blank:
        return entries
    erased = with_dependents([*deletions.erased, *blank], events)
    if deletions.dropped:  # Deleting a chat spares what someone wrote about it meanwhile.
        erased |= with_dependents(deletions.dropped, (event for event in events if not is_written(event)))
    return {
        event_id: Entry.from_json(blank_event(entry.encoded)) if event_id in erased else entry
        for event_id, entry in entries.items()
        if event_id not in deletions.dropped
    }
