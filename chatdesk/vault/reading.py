"""Reading all the files of a stream: a session, the library or the tombstones. Needs no lock and changes nothing."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from msgspec import Struct

from chatdesk.vault.folders import Folders
from chatdesk.vault.logfile import ARCHIVE_SUFFIX, LOG_SUFFIX, Entry, LogFile, read_log
from chatdesk.vault.sealing import MasterKey

Listing = dict[str, tuple[int, int]]  # Each file's size and modification time, by path.
Entries = dict[str, Entry]  # By event id.
_ATTEMPTS = 20
_NAME_LENGTH = 32


class Place(Struct, frozen=True):
    """Where a stream's files are. `name` is the keyed hash of its id."""

    name: str
    live: Path
    archive: Path | None = None

    @classmethod
    def of_session(cls, folders: Folders, name: str) -> Self:
        return cls(name, folders.sessions / name, folders.archive / name)

    def listing(self) -> Listing:
        return list_logs(self.live) | list_logs(self.archive) if self.archive else list_logs(self.live)


def is_session_folder_name(name: str) -> bool:
    return len(name) == _NAME_LENGTH and name.isascii()


def session_folder_names(folders: Folders) -> set[str]:
    return set(each_session_folder_name(folders))


def each_session_folder_name(folders: Folders) -> Iterator[str]:
    """One that has an archive comes twice."""
    for folder in (folders.sessions, folders.archive):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as found:
            yield from (entry.name for entry in found if is_session_folder_name(entry.name))


def list_logs(folder: str | Path) -> Listing:
    """Conflict copies count. Hidden files do not: they are ours or a sync program's, and half written."""
    listing = {}
    try:
        with os.scandir(folder) as found:
            for file in found:
                if not file.name.startswith((".", "~")) and file.name.lower().endswith((LOG_SUFFIX, ARCHIVE_SUFFIX)):
                    try:
                        status = file.stat()
                    except FileNotFoundError:
                        continue
                    listing[file.path] = (status.st_size, status.st_mtime_ns)
    except (FileNotFoundError, NotADirectoryError):
        pass
    return listing


def signature_of(listing: Listing, tombstones: int) -> str:
    """Changes whenever reading the stream could give another result. Moving the vault does not change it."""
    files = sorted((path.rpartition(os.sep)[2], stamp) for path, stamp in listing.items())
    return hashlib.blake2b(repr((files, tombstones)).encode(), digest_size=12).hexdigest()


class Reading(Struct, eq=False):
    listing: Listing
    files: list[LogFile]
    entries: Entries

    @property
    def stream(self) -> str:
        return next((file.stream for file in self.files if file.stream), "")

    def lost_from(self, file: LogFile, deleted: frozenset[str] = frozenset()) -> int:
        """How many of a file's unreadable records exist nowhere else."""
        if not file.unreadable:
            return 0
        copies = [other for other in self.files if other.file_id == file.file_id]
        if closing := next((copy.closing for copy in copies if copy.closing is not None), None):
            return len(set(closing) - self.entries.keys() - deleted)
        return len(file.unreadable.difference(*(copy.sequence for copy in copies)))

    def lost(self, deleted: frozenset[str] = frozenset()) -> int:
        return sum({file.file_id: self.lost_from(file, deleted) for file in self.files}.values())


def read_place(key: MasterKey, place: Place) -> Reading:
    """Tries again if files come or go meanwhile, since a rewrite by another process could hide records."""
    listing = place.listing()
    files: list[LogFile] = []
    for _ in range(_ATTEMPTS):
        files = []
        for path in sorted(listing, key=lambda path: (not path.endswith(ARCHIVE_SUFFIX), listing[path][1])):
            try:
                files.append(read_log(key, Path(path), place.name))
            except FileNotFoundError:
                continue
        now = place.listing()
        if now.keys() == listing.keys():
            break
        listing = now
    return Reading(listing, files, union(entry for file in files for entry in file.entries))


def union(entries: Iterable[Entry]) -> Entries:
    """Two versions of one event are settled the same way everywhere: an erased one wins, else the greater JSON."""
    merged: Entries = {}
    for entry in entries:
        known = merged.setdefault(entry.event.id, entry)
        if known is not entry and _precedence(entry) > _precedence(known):
            merged[entry.event.id] = entry
    return merged


def _precedence(entry: Entry) -> tuple[bool, bytes]:
    return (entry.event.erased, bytes(entry.encoded))
