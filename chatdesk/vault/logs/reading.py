"""Reading all the files of a stream: a session, the library or the tombstones. Needs no lock and changes nothing."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self

from msgspec import Struct

from chatdesk.vault import file_names
from chatdesk.vault.disk import names_in
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.logfile import ARCHIVE_SUFFIX, Entry, LogFile, read_log
from chatdesk.vault.logs.strays import Strays
from chatdesk.vault.sealing import MasterKey

Listing = dict[str, tuple[int, int]]  # Each file's size and modification time, by path.
Entries = dict[str, Entry]  # By event id.
_ATTEMPTS = 20


class Place(Struct, frozen=True):
    """Where a stream's files are written, and where else they may lie. `name` is the keyed hash of its id."""

    name: str
    strays: Strays
    live: Path
    archive: Path | None = None

    @classmethod
    def of_session(cls, access: Access, name: str) -> Self:
        return cls(name, access.strays, access.folders.sessions / name, access.folders.archive / name)

    def listing(self) -> Listing:
        listing = _list_logs(self.live) | _list_logs(self.archive) if self.archive else _list_logs(self.live)
        for path in self.strays.logs_of(self.name):
            # Where letter case does not count, a stray may be the usual folder under another spelling.
            with contextlib.suppress(OSError):
                if not Path(path).is_dir():
                    status = Path(path).stat()
                    listing[path] = (status.st_size, status.st_mtime_ns)
                elif not any(usual and usual.exists() and usual.samefile(path) for usual in (self.live, self.archive)):
                    listing |= _list_logs(path)
        return listing


def session_folder_names(access: Access) -> set[str]:
    return set(each_session_folder_name(access))


def each_session_folder_name(access: Access) -> Iterator[str]:
    """One that has files in several folders comes several times."""
    for folder in (access.folders.sessions, access.folders.archive):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as found:
            yield from (entry.name for entry in found if file_names.HASHED_NAME.fullmatch(entry.name))
    yield from access.strays.session_names()


def session_listings(access: Access) -> Callable[[str], Listing]:
    """For a pass over every session. What lies out of its usual folder is looked for once, and not for each."""
    elsewhere = access.strays.session_names().union(names_in(access.folders.archive))
    usual = f"{access.folders.sessions}{os.sep}"
    return lambda name: Place.of_session(access, name).listing() if name in elsewhere else _list_logs(usual + name)


def _list_logs(folder: str | Path) -> Listing:
    """Conflict copies count, and so do placeholders for logs that are not downloaded."""
    listing: Listing = {}
    for entry in file_names.entries_in(folder):
        try:
            if entry.is_dir(follow_symlinks=False):
                with contextlib.suppress(PermissionError):
                    listing |= _list_logs(entry.path)
            elif file_names.is_log(entry) or (
                file_names.is_awaited(entry.path) and file_names.hashed_name_in(entry.name)
            ):
                status = entry.stat()
                listing[entry.path] = (status.st_size, status.st_mtime_ns)
        except FileNotFoundError:
            continue
    return listing


def _is_placeholder(path: str) -> bool:
    return bool(file_names.stands_for(path.rpartition(os.sep)[2]))


def signature_of(listing: Listing, tombstones: int) -> str:
    """Changes whenever reading the stream could give another result. Moving the vault does not change it."""
    files = sorted([(path.rpartition(os.sep)[2], stamp) for path, stamp in listing.items()])
    return hashlib.blake2b(repr((files, tombstones)).encode(), digest_size=12).hexdigest()


class StreamReading(Struct, eq=False):
    listing: Listing
    files: list[LogFile]
    entries: Entries

    @property
    def stream(self) -> str:
        return next((file.stream for file in self.files if file.stream), "")

    @property
    def not_downloaded(self) -> int:
        return sum(map(_is_placeholder, self.listing))

    @property
    def unfinished(self) -> set[str]:
        """The paths of the files that may yet hold more."""
        return self.listing.keys() - {str(file.path) for file in self.files if file.is_final}

    def lost_from(self, file: LogFile, deleted: frozenset[str] = frozenset()) -> int:
        """How many of a file's unreadable records exist nowhere else."""
        if not file.unreadable:
            return 0
        copies = [other for other in self.files if other.file_id == file.file_id]
        if closing := next((copy.closing for copy in copies if copy.closing is not None), None):
            return len(set(closing) - self.entries.keys() - deleted)
        return len(file.unreadable.difference(*(copy.sequence for copy in copies)))

    def lost(self, deleted: frozenset[str] = frozenset()) -> int:
        """A file that is not downloaded counts as one record."""
        by_file = {file.file_id: self.lost_from(file, deleted) for file in self.files}
        return sum(by_file.values()) + self.not_downloaded


def read_place(key: MasterKey, place: Place) -> StreamReading:
    """Tries again if files come or go meanwhile, since a rewrite by another process could hide records."""
    listing = place.listing()
    files: list[LogFile] = []
    for _ in range(_ATTEMPTS):
        files = []
        for path in sorted(listing, key=lambda path: (not path.endswith(ARCHIVE_SUFFIX), listing[path][1])):
            if not _is_placeholder(path):
                with contextlib.suppress(FileNotFoundError):
                    files.append(read_log(key, Path(path), place.name))
        now = place.listing()
        if now.keys() == listing.keys():
            break
        listing = now
    return StreamReading(listing, files, union(entry for file in files for entry in file.entries))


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
