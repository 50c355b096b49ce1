"""The index's file and schema."""

import contextlib
import errno
import logging
import os
import threading
import time
from pathlib import Path

import apsw

from chatdesk.translation import tr
from chatdesk.vault.disk import names_in
from chatdesk.vault.errors import KeyReplacedError, VaultError
from chatdesk.vault.index.words import TOKENIZER
from chatdesk.vault.keys.manifest import is_replaced
from chatdesk.vault.logs.access import Access

SCHEMA_VERSION = 4  # Raise it whenever the schema or words.py changes: the index is then built anew.
_MAKING_SECONDS = 0.2
_BULK_CACHE_KIB = 8000  # A batch's pages stay in memory until its commit, and are encrypted once.
_PREFIX = "index-"
_log = logging.getLogger(__name__)

# `listed` and `indexed` are the signatures of the files that the card and the entries were made from.
# `active` is the time of the last activity, and null in the trash. `filing` is a `Filing`, and null for most chats.
# `written` is when the card was, in nanoseconds. `stamp` is null unless all its logs are finished and indexed, and
# then 0 until a sweep has taken it (stamps.py).
# An entry's kind is message, erased, summary or title, and its body the event's JSON or the title's UTF-8.
# `pieces` and `files` are described in pieces.py. A chore is the name of a full-text table that has words to forget.
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS sessions (
    number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, id TEXT NOT NULL UNIQUE,
    listed TEXT NOT NULL, indexed TEXT NOT NULL DEFAULT '', missing INTEGER NOT NULL DEFAULT 0,
    active REAL, filing TEXT, written INTEGER NOT NULL, stamp INTEGER, card BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS sessions_by_activity ON sessions (active);
CREATE INDEX IF NOT EXISTS sessions_by_filing ON sessions (filing, active) WHERE filing NOTNULL;
CREATE INDEX IF NOT EXISTS sessions_stamps ON sessions (number, name, stamp);
CREATE TABLE IF NOT EXISTS ends (session INTEGER PRIMARY KEY, ends BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS entries (
    number INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, event TEXT NOT NULL, kind TEXT NOT NULL,
    role TEXT NOT NULL, model TEXT NOT NULL, at REAL NOT NULL, body BLOB NOT NULL, UNIQUE (session, event)
);
CREATE INDEX IF NOT EXISTS entries_chats ON entries (number, session);
CREATE TABLE IF NOT EXISTS pieces (
    number INTEGER PRIMARY KEY AUTOINCREMENT, owner NOT NULL, part INTEGER NOT NULL, start INTEGER NOT NULL,
    body BLOB NOT NULL, UNIQUE (owner, part, start)
);
CREATE TABLE IF NOT EXISTS files (id TEXT PRIMARY KEY, mark TEXT NOT NULL, done INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS chores (name TEXT PRIMARY KEY);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content='', contentless_delete=1, tokenize="{TOKENIZER}");
CREATE VIRTUAL TABLE IF NOT EXISTS piece_words
    USING fts5(text, content='', contentless_delete=1, tokenize="{TOKENIZER}");
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5vocab(words, row);
CREATE VIRTUAL TABLE IF NOT EXISTS piece_terms USING fts5vocab(piece_words, row);
PRAGMA user_version = {SCHEMA_VERSION};
"""

# What a file that is cut, altered or not ours raises.
BROKEN = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, apsw.SchemaChangeError, apsw.ConstraintError)


class Database:
    """Hands out connections, one for each thread. `generation` rises when the file is thrown away."""

    def __init__(self, access: Access) -> None:
        self._disk, self._key = access.disk, access.key.derive("index").hex()
        self._stem = f"{_PREFIX}{SCHEMA_VERSION}-{access.key.id.hex()}"
        self._path = access.folders.cache / f"{self._stem}.db"
        self._access, self._memory_name = access, ""
        self._lock = threading.RLock()
        self.generation = 0

    def connect(self) -> apsw.Connection:
        with self._lock:
            if not self._memory_name:
                try:
                    try:
                        return self._open_file()
                    except apsw.BusyError:  # Two processes making it at once: SQLite does not wait in that step.
                        time.sleep(_MAKING_SECONDS)
                        return self._open_file()
                    except BROKEN:
                        self.discard(self.generation)
                        return self._open_file()
                except (OSError, apsw.Error) as error:  # A full or read-only disk must not hide the chats.
                    _log.warning("The index is kept in memory: %s", type(error).__name__)
                    self.move_to_memory()
            flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE | apsw.SQLITE_OPEN_URI
            return _prepared(apsw.Connection(f"file:/{self._memory_name}?vfs=memdb", flags))

    def move_to_memory(self) -> None:
        with self._lock:
            self._memory_name = os.urandom(8).hex()
            self.generation += 1

    def discard(self, generation: int) -> None:
        """Throw away the index, unless another thread has already done so since `generation`."""
        with self._lock:
            if generation == self.generation:
                _log.warning("The index is unusable and will be rebuilt")
                self.generation += 1
                self._memory_name = self._memory_name and os.urandom(8).hex()
                self._remove_files()
                # Windows keeps a file that any thread or process has open, so a later name takes its place.
                with contextlib.suppress(OSError):
                    if self._path.exists():
                        self._path_of(_edition(self._path.name) + 1).touch(0o600)

    def remove_discarded(self) -> None:
        """Whoever closes a discarded file last is the one who succeeds."""
        with self._lock, contextlib.suppress(OSError):
            for name in sorted(self._names(), reverse=True):  # Journals first.
                if _edition(name) < _edition(self._path.name):
                    (self._path.parent / name).unlink()

    def _names(self) -> list[str]:
        return [name for name in names_in(self._path.parent) if name.startswith(_PREFIX)]

    def _path_of(self, edition: int) -> Path:
        return self._path.with_name(f"{self._stem}.{edition}.db" if edition else f"{self._stem}.db")

    def _open_file(self) -> apsw.Connection:
        # Of any key's file, since the one to take over from must be of the same edition.
        self._path = self._path_of(max(map(_edition, self._names()), default=0))
        take_over(self._access, self._path, "index")
        if not self._path.exists():
            if is_replaced(self._access.folders, self._access.key):
                raise KeyReplacedError
            self._remove_files()
            self._disk.ensure_folder(self._path.parent)
            self._path.touch(0o600)  # SQLite gives its journals the same mode.
        connection = apsw.Connection(str(self._path))
        try:
            seal(connection, self._key)
            return _prepared(connection)
        except BaseException:
            connection.close()
            raise

    def _remove_files(self) -> None:
        for name in self._names():
            if not is_replaced(self._access.folders, self._access.key):
                with contextlib.suppress(OSError):
                    self._disk.remove(self._path.parent / name)


class Link:
    """One thread's connection, opened late and again after the index is thrown away."""

    def __init__(self, database: Database, cache_kib: int = 2000) -> None:
        self.database, self._cache_kib = database, cache_kib
        self.generation, self._is_enlarged = -1, False
        self._connection: apsw.Connection | None = None

    @property
    def db(self) -> apsw.Connection:
        if self._connection is None or (self.generation != self.database.generation and not self._is_busy()):
            self.close()
            self._connection = self.database.connect()
            self._connection.pragma("cache_size", -self._cache_kib)
            self.generation = self.database.generation
        return self._connection

    def enlarge_cache(self) -> None:
        """Until `release_memory`."""
        self.db.pragma("cache_size", -_BULK_CACHE_KIB)
        self._is_enlarged = True

    def release_memory(self) -> None:
        if self._connection:
            if self._is_enlarged:
                self._is_enlarged = False
                self._connection.pragma("cache_size", -self._cache_kib)
            self._connection.release_memory()

    def close(self) -> None:
        if self._connection:
            with contextlib.suppress(apsw.Error):
                self._connection.close(True)
            self.database.remove_discarded()
        self._connection = None

    def _is_busy(self) -> bool:
        return bool(self._connection and self._connection.in_transaction)


def seal(connection: apsw.Connection, key: str) -> None:
    """For a connection that was just opened. `key` is in hex."""
    connection.set_busy_timeout(10_000)
    # A raw key skips the cipher's own 78 ms derivation. Ours is random already.
    if connection.execute(f"PRAGMA key = 'raw:{key}'").get != "ok" or not connection.pragma("cipher"):
        raise VaultError(tr("This SQLite cannot encrypt. Install apsw-sqlite3mc in place of apsw."))
    connection.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL").fetchall()


def take_over(access: Access, path: Path, purpose: str) -> None:
    """Make a database that is missing from the one that an earlier key had, if that can be read."""
    key, disk = access.key, access.disk
    for old in key.earlier:
        source = path.with_name(path.name.replace(key.id.hex(), old.id.hex()))
        if path.exists() or not source.exists():
            continue
        import filelock  # Late: a launch does without it.

        copy = path.with_name(f".{path.name}.{os.urandom(4).hex()}")  # The next replacement knows it by this name.
        try:
            copy.touch(0o600)
            with (
                contextlib.closing(apsw.Connection(str(source), apsw.SQLITE_OPEN_READWRITE)) as before,
                contextlib.closing(apsw.Connection(str(copy))) as after,
            ):
                seal(before, old.derive(purpose).hex())
                seal(after, key.derive(purpose).hex())
                with after.backup("main", before, "main") as backup:
                    backup.step()
            with filelock.FileLock(access.folders.state / "cache.lock", mode=0o600):
                if not path.exists():
                    disk.rename(copy, path)
        except BROKEN:
            _log.warning("A database of the earlier key's could not be read")
        except apsw.Error as error:
            raise OSError(errno.EIO, "a database could not be copied") from error
        finally:
            disk.remove(copy)


def _edition(name: str) -> int:
    """The number in `index-….2.db`."""
    number = name.partition(".")[2].partition(".")[0]
    return int(number) if number.isdecimal() else 0


def _prepared(connection: apsw.Connection) -> apsw.Connection:
    connection.set_busy_timeout(10_000)
    connection.transaction_mode = "IMMEDIATE"
    connection.execute("PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON").fetchall()
    if connection.pragma("user_version") != SCHEMA_VERSION:
        with connection:
            connection.execute(_SCHEMA)
    return connection
