"""A vault's content as a sequence of items, which a backup file or another vault takes in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from chatdesk.errors import NotFoundError
from chatdesk.jobs import Progress
from chatdesk.session.events import Assignment
from chatdesk.session.library import Library
from chatdesk.vault.errors import DamagedError
from chatdesk.vault.integrity.healing import Witness, witnesses_of
from chatdesk.vault.integrity.verify import notebook_blobs, require_vault
from chatdesk.vault.logs.assembly import assemble, blob_sizes
from chatdesk.vault.logs.logfile import Entry
from chatdesk.vault.logs.reading import Place, read_place, session_folder_names
from chatdesk.vault.logs.tombstones import TOMBSTONES_STREAM, sieve
from chatdesk.vault.store.library import LIBRARY_STREAM
from chatdesk.vault.store.local import blobs_in
from chatdesk.vault.store.other_files import Inventory, Piece, pieces_of
from chatdesk.vault.store.sessions import MAX_ID_LENGTH
from chatdesk.vault.store.store import Store


@dataclass
class Events:
    """All of one stream: the tombstones, the library or a session."""

    stream: str
    entries: list[Entry]
    witnesses: tuple[Witness, ...] = ()


@dataclass
class Attachment:
    owner: str
    blob: str
    data: bytes = field(repr=False)


# Tombstones come first, then the library, the sessions and the files of other kinds.
# Attachments follow the events that name them.
Item = Events | Attachment | Piece | Progress


def blobs_named_by(entries: Iterable[Entry]) -> set[str]:
    """In any member called `blob`, so also by events and parts of kinds that this release does not know."""
    texts = (bytes(entry.encoded) for entry in entries)
    return {blob for text in texts if b'"blob"' in text for blob in blobs_in(_decoded(text))}


def possible_blobs(library: Iterable[Entry]) -> list[tuple[str, str]]:
    """Each blob that an item of any kind names, after each id in that item, since any of them may be its owner."""
    items: dict[str, dict[str, object]] = {}
    for entry in library:
        event = entry.event
        if isinstance(event, Assignment):
            path, _, attribute = event.key.rpartition("/")
            items.setdefault(path, {})[attribute] = event.value
        else:
            items[event.id] = _decoded(bytes(entry.encoded))
    return [
        (owner, blob)
        for path, item in items.items()
        for blob in sorted(set(blobs_in(item)))
        for owner in sorted({LIBRARY_STREAM, *path.split("/"), *_ids_in(item)})
    ]


def _ids_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _ids_in(inner)
    elif isinstance(value, str) and len(value) <= MAX_ID_LENGTH:
        yield value


class Contents:
    """Holds one chat or attachment in memory at a time. The counts are final once it has been gone through."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.inventory = Inventory(store.access)
        self.chats = 0
        self.flaws = 0  # Chats and attachments that are damaged in the vault, and so not all here.

    def __iter__(self) -> Iterator[Item]:
        store = self._store
        require_vault(store.access.folders)
        yield from self.inventory.take()
        yield from self._shared()
        held = {store.access.key.name_for(session_id): session_id for session_id in store.unsaved_sessions()}
        names = sorted(session_folder_names(store.access) | held.keys())
        for done, name in enumerate(names):
            progress = Progress(done, len(names))
            yield progress
            if events := self._session(name, held.get(name)):
                self.chats += 1
                yield events
                blobs = blob_sizes(entry.event for entry in events.entries)
                yield from self._attachments([(events.stream, blob) for blob in blobs], progress)
                unknown = sorted(blobs_named_by(events.entries) - blobs.keys())
                present = [(events.stream, blob) for blob in unknown if store.blobs.has(events.stream, blob)]
                yield from self._attachments(present, progress)
        yield from self._other_files(Progress(len(names), len(names)))
        require_vault(store.access.folders)

    def _other_files(self, progress: Progress) -> Iterator[Item]:
        self.flaws += len(self.inventory.unreadable)
        self.flaws = self.flaws or len(self.inventory.not_downloaded)  # Most have been counted with their chats.
        for path in self.inventory.others:
            try:
                for piece in pieces_of(self._store.access.folders, path):
                    yield piece
                    yield progress
            except OSError:
                self.flaws += 1

    def _shared(self) -> Iterator[Item]:
        store, key = self._store, self._store.access.key
        tombstones, library = (read_place(key, kept.stream.place) for kept in (store.tombstones, store.library))
        self.flaws += bool(tombstones.lost()) + bool(library.lost())
        entries = store.library.entries()
        yield Events(TOMBSTONES_STREAM, list(tombstones.entries.values()), witnesses_of(tombstones))
        yield Events(LIBRARY_STREAM, entries, witnesses_of(library))
        known = notebook_blobs(Library(entry.event for entry in entries))
        placed = {blob for _, blob in known}
        others = [pair for pair in possible_blobs(entries) if pair[1] not in placed and store.blobs.has(*pair)]
        yield from self._attachments([*known, *others], Progress(0, 0))

    def _session(self, name: str, held_id: str | None) -> Events | None:
        store = self._store
        if held_id:
            try:
                return Events(held_id, store.sessions.entries(held_id))
            except NotFoundError:
                return None
        with store.access.lock.held():
            store.tombstones.catch_up()
        reading = read_place(store.access.key, Place.of_session(store.access, name))
        deletions = store.tombstones.of(name)
        entries = sieve(reading.entries, deletions)
        session = assemble(reading.stream, reading, entries, deletions).session
        if session is None:
            self.flaws += bool(reading.lost()) and not deletions.whole_chat
            return None
        self.flaws += bool(session.lost_records or session.gaps())
        return Events(session.id, list(entries.values()), witnesses_of(reading))

    def _attachments(self, blobs: Iterable[tuple[str, str]], progress: Progress) -> Iterator[Item]:
        for owner, blob in blobs:
            try:
                yield Attachment(owner, blob, self._store.blobs.get(owner, blob))
            except DamagedError:
                self.flaws += blob not in self._store.tombstones.of(self._store.access.key.name_for(owner)).blobs
            yield progress


def _decoded(encoded: bytes) -> Any:
    """Nothing has checked the bytes of a field that this release does not know."""
    return msgspec.json.decode(encoded.decode(errors="replace"))
