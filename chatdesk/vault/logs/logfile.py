"""One log or archive file as a list of commits."""

import errno
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import msgspec

from chatdesk.session.events import Event, decode_event, encode_event
from chatdesk.vault.disk import Disk, names_in
from chatdesk.vault.logs.framing import HEADER_BYTES, Framer, scan
from chatdesk.vault.sealing import MasterKey

LOG_SUFFIX = ".log"
ARCHIVE_SUFFIX = ".arc"
_WRITE_BYTES = 1 << 20
_CLOSINGS = 2


class Entry(msgspec.Struct, frozen=True, gc=False):
    """An event with the JSON that it was stored as, which may hold more than this release understands."""

    event: Event
    encoded: msgspec.Raw

    @classmethod
    def of(cls, event: Event) -> Self:
        # Decoded again, so that memory holds exactly what the disk does: text mended, tuples as JSON has them.
        return cls.from_json(encode_event(event))

    @classmethod
    def from_json(cls, encoded: bytes) -> Self:
        return cls(decode_event(encoded), msgspec.Raw(encoded))


class Commit(msgspec.Struct, omit_defaults=True, gc=False):
    """`stream` is in every commit so that no single record is needed to tell whose the others are.

    `closing` lists every event in the file, which tells a reader exactly what a damaged file has lost. It is
    written twice, or damage to it alone would look like the loss of something unknown.
    """

    seq: int
    stream: str
    events: list[msgspec.Raw] = []
    writer: str = ""
    closing: list[str] | None = None


_decode_commit = msgspec.json.Decoder(Commit).decode


class LogFile(msgspec.Struct, eq=False):
    path: Path
    file_id: bytes
    stream: str = ""
    writer: str = ""
    entries: list[Entry] = []
    sequence: set[int] = set()
    closing: list[str] | None = None
    header_damaged: bool = False
    torn_tail: bool = False
    unreadable: set[int] = set()  # Sequence numbers.
    awaits_user: bool = False  # Some of it was written under a replaced key, and is neither read nor removed.

    @property
    def damaged(self) -> bool:
        return self.header_damaged or bool(self.unreadable)

    @property
    def is_final(self) -> bool:
        """Whether it is finished and was read whole, so that no later reading could find more."""
        return self.closing is not None and not (self.damaged or self.torn_tail or self.awaits_user)


def read_log(key: MasterKey, path: Path, stream_name: str) -> LogFile:
    """`stream_name` is the hashed name that the file's folder stands for. Another stream's commits do not count."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise
    except OSError:  # A bad sector or a file that may not be read: the rest of the chat still opens.
        return LogFile(path, path.name.encode(), header_damaged=True, unreadable={0})
    if not (trusted := key.trusted_part(data)):
        return LogFile(path, path.name.encode(), awaits_user=True)
    log = parse_log(*trusted, path, stream_name)
    log.awaits_user = len(trusted[1]) < len(data)
    return log


def parse_log(key: MasterKey, data: bytes, path: Path, stream_name: str) -> LogFile:
    found = scan(key, data, path.name)
    log = LogFile(path, found.file_id, torn_tail=found.torn_tail)
    for record in found.records:
        try:
            commit = _decode_commit(record if record.startswith(b"{") else zlib.decompress(record))
            entries = [Entry(decode_event(encoded), encoded) for encoded in commit.events]
        except (msgspec.DecodeError, zlib.error, UnicodeDecodeError, RecursionError):
            continue
        if not 0 <= commit.seq <= len(data):  # No file holds more records than bytes.
            continue
        if commit.stream != log.stream and key.name_for(commit.stream) != stream_name:
            continue
        log.stream, log.writer = commit.stream, commit.writer or log.writer
        log.entries += entries
        log.sequence.add(commit.seq)
        if commit.closing is not None:
            log.closing = commit.closing
    never_written = not found.records and (len(data) < HEADER_BYTES or not any(data[HEADER_BYTES - 1 :]))
    log.header_damaged = not found.header_intact and not never_written
    lost_last = found.spoiled_tail or len(found.records) > len(log.sequence) == 0
    log.unreadable = set(range(max(log.sequence, default=-1) + 1 + lost_last)) - log.sequence
    if log.header_damaged and not log.sequence:
        log.unreadable = {0}
    return log


class LogWriter:
    """Appends to a file that it made itself. After any failure it must be dropped: the file's end is then unknown."""

    def __init__(self, disk: Disk, key: MasterKey, folder: Path, stream: str, writer: str) -> None:
        self._disk, self._stream, self._writer = disk, stream, writer
        self._framer = Framer.for_new_file(key)
        self._header = self._framer.header(key.name_for(stream))
        self._sequence = 0
        self.path = folder / (self._framer.file_id.hex() + LOG_SUFFIX)
        self.entries: list[Entry] = []
        self.stamp = (0, 0)  # Size and modification time, as this writer left them.

    def append(self, entries: Sequence[Entry]) -> None:
        self._write([Commit(self._sequence, self._stream, [entry.encoded for entry in entries], self._writer)])
        self.entries += entries

    def close(self) -> None:
        # Not flushed: a closing record that is lost only postpones a merge.
        self._write(_closings(self._sequence, self._stream, self.entries), flush=False)

    def _write(self, commits: list[Commit], *, flush: bool = True) -> None:
        record = b"".join([self._framer.record(msgspec.json.encode(commit)) for commit in commits])
        new = self._sequence == 0
        if new and not names_in(self.path.parent):  # A folder is flushed before its first file is made.
            self._disk.ensure_folder(self.path.parent)
        status = self._disk.append(self.path, [self._header + record if new else record], create=new, flush=flush)
        if new:
            self._disk.flush_folder(self.path.parent)
        self._sequence += len(commits)
        self.stamp = (status.st_size, status.st_mtime_ns)


def write_whole_log(
    disk: Disk, key: MasterKey, folder: Path, stream: str, entries: Sequence[Entry], suffix: str
) -> Path:
    """A finished file, read back before it gets its name. One event a record, so that damage costs the least."""
    framer, stream_name = Framer.for_new_file(key), key.name_for(stream)

    def records() -> Iterator[bytes]:
        yield framer.header(stream_name)
        commits = [Commit(seq, stream, [entry.encoded]) for seq, entry in enumerate(entries)]
        for commit in (*commits, *_closings(len(entries), stream, entries)):
            plain = msgspec.json.encode(commit)
            yield framer.record(zlib.compress(plain) if suffix == ARCHIVE_SUFFIX else plain)

    def check(written: Path) -> None:
        found = scan(key, written.read_bytes(), "")
        if not found.header_intact or len(found.records) != len(entries) + _CLOSINGS:
            raise OSError(errno.EIO, "a new file did not read back")

    path = folder / (framer.file_id.hex() + suffix)
    disk.publish(path, _batched(records()), check)
    return path


def _closings(seq: int, stream: str, entries: Sequence[Entry]) -> list[Commit]:
    ids = [entry.event.id for entry in entries]
    return [Commit(seq + copy, stream, closing=ids) for copy in range(_CLOSINGS)]


def _batched(pieces: Iterable[bytes]) -> Iterator[bytes]:
    batch = bytearray()
    for piece in pieces:
        batch += piece
        if len(batch) >= _WRITE_BYTES:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)
