"""Writing to a stream: appending to this process's own log, and the one way in which files are rewritten."""

import contextlib
import logging
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from chatdesk.vault.disk import is_temporary, names_in
from chatdesk.vault.keys.manifest import require_current, require_writable
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.logfile import ARCHIVE_SUFFIX, LOG_SUFFIX, Entry, LogFile, LogWriter, write_whole_log
from chatdesk.vault.logs.reading import Entries, Listing, Place, StreamReading, read_place, union

MAX_LIVE_FILES = 8
_MAX_OPEN_LOG_BYTES = 2 << 20  # A writer remembers what it wrote, in case its file vanishes. This bounds that memory.
_log = logging.getLogger(__name__)

Sieve = Callable[[Entries], Entries]  # Drops or blanks the events that are no longer wanted.


class Stream:
    """The caller holds the home lock. Writes raise `OSError`."""

    def __init__(self, access: Access, stream_id: str, place: Place, sieve: Sieve) -> None:
        self.id, self.place = stream_id, place
        self.listing: Listing = {}
        self.unfinished: set[str] = set()  # Of the listing.
        self.unsaved: list[Entry] = []
        self._access, self._sieve = access, sieve
        self._writer: LogWriter | None = None

    def has_changed(self) -> bool:
        """An absent vault is no change: what is in memory stays usable until it is back."""
        return self.place.listing() != self.listing and self._access.folders.vault_is_present()

    def read(self) -> tuple[StreamReading, Entries]:
        """The files as they are, and the events that count: sieved, and with those not yet saved."""
        reading = read_place(self._access.key, self.place)
        self.listing, self.unfinished = dict(reading.listing), reading.unfinished
        writer = self._writer
        if writer and reading.listing.get(str(writer.path)) != writer.stamp:
            self._writer, self.unsaved = None, writer.entries + self.unsaved
        if not self.unsaved:
            return reading, self._sieve(reading.entries)
        entries = self._sieve(union([*reading.entries.values(), *self.unsaved]))
        # Even what now reads back is written again after a failed flush, which may have left it only in the cache.
        self.unsaved = [entries[event_id] for event_id in union(self.unsaved) if event_id in entries]
        with contextlib.suppress(OSError):  # It stays in `unsaved`, and the store tries again.
            self.save_unsaved()
        return reading, entries

    def append(self, entries: Sequence[Entry]) -> None:
        """One commit, flushed, along with anything that is still unsaved."""
        access, writer = self._access, self._writer
        require_current(access.folders, access.key)
        if writer is None:
            access.folders.require_vault()
            writer = LogWriter(access.disk, access.key, self.place.live, self.id, access.writers.own())
        self._writer = None
        try:
            writer.append([*self.unsaved, *entries])
        except OSError:
            self._give_up_on(writer)
            raise
        self.unsaved, self._writer = [], writer
        self.listing[str(writer.path)] = writer.stamp
        self.unfinished.add(str(writer.path))
        if writer.stamp[0] > _MAX_OPEN_LOG_BYTES:
            self.close()

    def save_unsaved(self) -> None:
        if self.unsaved:
            self.append([])

    def add_file(self, entries: Collection[Entry], archived: Collection[str] = ()) -> list[Path]:
        """Write many events at once, into finished files, which are returned."""
        access, archive = self._access, self.place.archive
        require_writable(access.folders, access.key)
        ordered, paths = sorted(entries, key=writing_order), []
        if archive and (old := [entry for entry in ordered if entry.event.id in archived]):
            paths.append(write_whole_log(access.disk, access.key, archive, self.id, old, ARCHIVE_SUFFIX))
        if live := [entry for entry in ordered if entry.event.id not in archived]:
            paths.append(write_whole_log(access.disk, access.key, self.place.live, self.id, live, LOG_SUFFIX))
        return paths

    def is_crowded(self) -> bool:
        return sum(not path.endswith(ARCHIVE_SUFFIX) for path in self.listing) > MAX_LIVE_FILES

    def merge(self, archived: Collection[str] = (), deleted: frozenset[str] = frozenset()) -> None:
        """Gather the finished logs into one, and put each event in the kind of file that `archived` says.

        Left alone: a file that may still be written to, and a damaged one whose records do not all exist elsewhere.
        """
        self.close()
        reading, entries = self.read()
        movable = [file for file in reading.files if self._is_finished(file) and not reading.lost_from(file, deleted)]
        misplaced = [file for file in movable if file.damaged or _holds_misplaced(file, archived)]
        logs = [file for file in movable if file.path.suffix != ARCHIVE_SUFFIX and file not in misplaced]
        if misplaced or len(logs) > 1:
            self._replace(misplaced + logs, reading, entries, archived)

    def retire(self, is_healed: Callable[[StreamReading, LogFile], bool]) -> int:
        """Replace the damaged files that are known to have lost nothing, finished or not, and count them."""
        self.close()
        reading, entries = self.read()
        if healed := [file for file in reading.files if file.damaged and is_healed(reading, file)]:
            self._replace(healed, reading, entries, ())
        return len(healed)

    def scrub(self, archived: Collection[str] = (), *, everything: bool = False) -> None:
        """Replace every file that holds something the sieve removes, even one that another process is writing."""
        self.close()
        reading, entries = self.read()
        if everything:
            self.unsaved = []
            self._replace(reading.files, reading, {}, ())
        elif tainted := [file for file in reading.files if holds_removed(file, entries)]:
            self._replace(tainted, reading, entries, archived)

    def close(self) -> None:
        """End this process's log. Another is begun if there is more to write."""
        if self._writer and self.has_changed():
            self.read()
        writer, self._writer = self._writer, None
        if writer:
            try:
                require_current(self._access.folders, self._access.key)
                writer.close()
                self.listing[str(writer.path)] = writer.stamp
                self.unfinished.discard(str(writer.path))
            except OSError as error:
                _log.warning("A log could not be closed: %s", error.strerror)

    def _give_up_on(self, writer: LogWriter) -> None:
        with contextlib.suppress(OSError):
            if not writer.entries:  # Or each retry on a full disk would leave an empty file.
                self._access.disk.remove(writer.path)
            elif not writer.path.exists():
                self.unsaved = writer.entries + self.unsaved

    def _is_finished(self, file: LogFile) -> bool:
        writers = self._access.writers
        if file.awaits_user or (self._writer and file.path == self._writer.path):
            return False
        return file.closing is not None or writers.is_own(file.writer) or writers.has_died_here(file.writer)

    def _replace(self, old: list[LogFile], reading: StreamReading, entries: Entries, archived: Collection[str]) -> None:
        """The new files are whole and flushed before any old one goes, so a crash leaves duplicates, never a hole."""
        disk, old = self._access.disk, [file for file in old if not file.awaits_user]
        # Everything is carried over, even what another file also holds: another computer may be removing that one.
        carried = {entry.event.id for file in old for entry in file.entries}
        carried.update(event_id for file in old for event_id in file.closing or ())
        self.add_file([entries[event_id] for event_id in carried if event_id in entries], archived)
        now = self.place.listing()
        for file in old:
            if now.get(str(file.path)) == reading.listing[str(file.path)]:  # Or it has grown since it was read.
                disk.remove(file.path)
        for folder in {file.path.parent for file in old}:
            self._sweep(folder)

    def _sweep(self, folder: Path) -> None:
        """A crash in mid-rewrite leaves a temporary file, which could outlive an erased message."""
        disk = self._access.disk
        for name in names_in(folder):
            if is_temporary(name):
                disk.remove(folder / name)
        disk.flush_folder(folder)
        if self.place.archive:
            disk.remove_empty_folder(folder)


def holds_removed(file: LogFile, wanted: Entries) -> bool:
    return not file.awaits_user and any(
        (kept := wanted.get(entry.event.id)) is None or kept.event.erased != entry.event.erased
        for entry in file.entries
    )


def _holds_misplaced(file: LogFile, archived: Collection[str]) -> bool:
    in_archive = file.path.suffix == ARCHIVE_SUFFIX
    return any((entry.event.id in archived) != in_archive for entry in file.entries)


def writing_order(entry: Entry) -> tuple[int, int, float, str]:
    """Parents before children, which spares a reader the search for lost parents."""
    event = entry.event
    return (event.clock, getattr(event, "depth", 0), event.at, event.id)
