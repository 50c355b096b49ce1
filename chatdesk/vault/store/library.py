"""Storing the library."""

import contextlib
import time
from collections.abc import Sequence

from chatdesk.session.events import Assignment
from chatdesk.session.ids import new_id
from chatdesk.session.library import Item, Library
from chatdesk.session.registers import Edit, Registers
from chatdesk.vault.errors import SaveError
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.logfile import Entry
from chatdesk.vault.logs.reading import Entries, Place, union
from chatdesk.vault.logs.stream import Stream
from chatdesk.vault.store.outbox import Outbox

LIBRARY_STREAM = "\0library"


class LibraryStore:
    def __init__(self, access: Access, outbox: Outbox) -> None:
        self._lock, self._outbox = access.lock, outbox
        place = Place(access.key.name_for(LIBRARY_STREAM), access.strays, access.folders.library)
        self.stream = Stream(access, LIBRARY_STREAM, place, _without_superseded)
        self.snapshot = Library()  # As last read or written. For any thread.
        self._entries: Entries = {}
        self._owes_scrub = False

    @property
    def current(self) -> Library:
        if self.stream.has_changed():
            with self._lock.held():
                reading, entries = self.stream.read()
                self._take(entries)
                self._owes_scrub |= self._holds_removed(reading.entries)
        return self.snapshot

    def put(self, *items: Item) -> None:
        with self._lock.held():
            library = self.current
            self.set(*(edit for item in items for edit in library.edits_to_put(item)))

    def remove(self, kind: type[Item], *item_ids: str) -> None:
        """Their words, or a connection's key, leave the disk at once."""
        with self._lock.held():
            library, self._owes_scrub = self.current, True
            self.set(*(edit for item_id in item_ids for edit in library.edits_to_remove(kind, item_id)))
            try:
                self.finish_removals()
            except OSError as error:
                raise SaveError(error) from error

    def finish_removals(self) -> None:
        """For one that a full disk held up, or whose words came late. Does nothing while it is itself unsaved."""
        if self._owes_scrub and not self.stream.unsaved:
            with self._lock.held():
                self.stream.scrub()
                self._take(self.stream.read()[1])
            self._owes_scrub = False

    def set(self, *edits: Edit) -> None:
        with self._lock.held():
            now = round(time.time(), 3)
            self.absorb(
                [
                    Entry.of(Assignment(id=new_id(), at=now, clock=clock, key=edit.key, value=edit.value))
                    for clock, edit in enumerate(edits, self.current.clock + 1)
                ]
            )

    def entries(self) -> list[Entry]:
        with self._lock.held():
            self._take(self.stream.read()[1])
            return list(self._entries.values())

    def absorb(self, entries: Sequence[Entry]) -> None:
        """Add events that are stamped already, as from a backup."""
        with self._lock.held():
            library = self.current
            unknown = [entry for event_id, entry in union(entries).items() if event_id not in self._entries]
            grown = library.extended(entry.event for entry in unknown)
            new = [
                entry
                for entry in unknown
                if not isinstance(entry.event, Assignment) or grown.winner(entry.event.key) is entry.event
            ]
            if not new:
                return
            try:
                self.stream.append(new)
            except OSError as error:
                if self._outbox.holding:
                    self.stream.unsaved += new
                    self._add(new, grown)
                raise self._outbox.failed(error) from error
            self._add(new, grown)

    def merge_if_crowded(self) -> None:
        if self.stream.is_crowded():
            with self._lock.held(), contextlib.suppress(OSError):
                self.stream.merge()
                self._take(self.stream.read()[1])

    def _holds_removed(self, stored: Entries) -> bool:
        """The remover could not rewrite a file that had not reached it."""
        superseded = (stored[event_id].event for event_id in stored.keys() - self._entries.keys())
        return any(
            isinstance(event, Assignment)
            and event.value is not None
            and self.snapshot.is_removed(event.key.rpartition("/")[0])
            for event in superseded
        )

    def _add(self, new: Sequence[Entry], grown: Library) -> None:
        for entry in new:
            if isinstance(entry.event, Assignment) and (beaten := self.snapshot.winner(entry.event.key)):
                self._entries.pop(beaten.id, None)
            self._entries[entry.event.id] = entry
        self.snapshot = grown

    def _take(self, entries: Entries) -> None:
        if entries.keys() != self._entries.keys():
            self._entries, self.snapshot = entries, Library(entry.event for entry in entries.values())


def _without_superseded(entries: Entries) -> Entries:
    registers = Registers()
    for entry in entries.values():
        if isinstance(entry.event, Assignment):
            registers.assign(entry.event)
    winners = {winner.id for winner in registers.winners.values()}
    return {
        event_id: entry
        for event_id, entry in entries.items()
        if event_id in winners or not isinstance(entry.event, Assignment)
    }
