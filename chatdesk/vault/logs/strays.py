"""Finding logs and attachments that are not in their usual folders, as when a sync service made `NAME (1)`."""

import contextlib
import os
import threading
import time
from collections import defaultdict
from pathlib import Path

from chatdesk.vault import file_names
from chatdesk.vault.disk import CLOCK_STEP_NS, names_in
from chatdesk.vault.folders import Folders
from chatdesk.vault.logs.framing import HEADER_BYTES, stream_name_in
from chatdesk.vault.logs.logfile import read_log
from chatdesk.vault.sealing import MasterKey

BY_CHAT = ("sessions", "archive", "blobs")
_SHARED = ("library", "tombstones")
_SHARED_STREAMS = [f"\0{name}" for name in _SHARED]
_NAME_LENGTH = 32
_ENTRIES_PER_USE = 20


class _Survey:
    """What lay out of place at one moment. Each path is a file, or a folder that belongs to one chat."""

    def __init__(self, key: MasterKey) -> None:
        self._key = key
        self.logs: dict[str, list[str]] = defaultdict(list)  # By the stream's name.
        self.blobs: dict[str, list[str]] = defaultdict(list)  # Folders by the owner's name, and files by their own.
        self._folders: list[str] = []
        self._stamps: list[int | None] = []
        self._entries = self._uses = 0

    def is_outdated(self) -> bool:
        """A large survey is questioned less often, so that making it again adds the same little to each use."""
        self._uses += 1
        if self._uses * _ENTRIES_PER_USE < self._entries:
            return False
        self._uses = 0
        return self._stamps != list(map(_stamp, self._folders))

    def take_usual(self, folder: Path) -> None:
        """One of the folders that hold a folder for each chat. Only its names are read, unless one is odd."""
        self._note(str(folder))
        with contextlib.suppress(OSError):
            self._entries += len(names := names_in(folder))
            if set(map(len, names)) <= {_NAME_LENGTH} and "".join(names).encode(errors="replace").isalnum():
                return  # As nearly always, and much sooner than name by name.
            odd = {name for name in names if len(name) != _NAME_LENGTH or not name.isalnum()}
            for entry in file_names.entries_in(folder) if not all(map(file_names.is_ignored, odd)) else ():
                if entry.name in odd:
                    self._take_entry(entry, folder.name)

    def take(self, folder: str, top: str = "", but: tuple[str, ...] = ()) -> None:
        self._note(folder)
        with contextlib.suppress(OSError):
            for entry in file_names.entries_in(folder):
                self._entries += 1
                if entry.name not in but:
                    self._take_entry(entry, top)

    def _take_entry(self, entry: os.DirEntry[str], top: str) -> None:
        if file_names.is_folder(entry):
            if top in BY_CHAT and (owner := file_names.hashed_name_in(entry.name)):
                (self.blobs if top == "blobs" else self.logs)[owner].append(entry.path)
            else:
                self.take(entry.path, top or file_names.top_folder_of(entry.name))
        elif blob := file_names.blob_name_of(entry.name):
            self.blobs[blob].append(entry.path)
        elif file_names.is_log(entry) and (stream := self._stream_of(entry.path)):
            self.logs[stream].append(entry.path)

    def _stream_of(self, path: str) -> str:
        """Empty for a log of another vault, or of a stream that this release does not know."""
        name = stream_name_in(file_names.first_bytes(path, HEADER_BYTES), self._key)
        try:
            stream = read_log(self._key, Path(path), name).stream if name else ""
        except FileNotFoundError:
            return ""
        return name if stream.isprintable() or stream in _SHARED_STREAMS else ""

    def _note(self, folder: str) -> None:
        stamp = _stamp(folder)
        self._folders.append(folder)
        # A folder that has only just changed may change again and keep its time.
        self._stamps.append(None if abs(time.time_ns() - stamp) < CLOCK_STEP_NS else stamp)


class Strays:
    """May be used from any thread."""

    def __init__(self, folders: Folders, key: MasterKey) -> None:
        self._folders, self._key = folders, key
        self._shared = set(map(key.name_for, _SHARED_STREAMS))
        self._lock = threading.Lock()
        self._outer: _Survey | None = None
        self._among_chats: _Survey | None = None

    def look_again(self) -> None:
        with self._lock:
            self._outer = self._among_chats = None

    def logs_of(self, name: str) -> list[str]:
        # A launch reads the shared streams, and must not wait for a list of every chat's folder.
        paths: list[str] = []
        for survey in self._surveys(list_chats=name not in self._shared):
            if name in survey.logs:
                paths += survey.logs[name]
        return paths

    def blobs_of(self, name: str) -> list[str]:
        return [path for survey in self._surveys() for path in survey.blobs.get(name, ())]

    def session_names(self) -> set[str]:
        return {name for survey in self._surveys() for name in survey.logs} - self._shared

    def blob_names(self) -> set[str]:
        return {name for survey in self._surveys() for name in survey.blobs}

    def log_paths(self) -> set[str]:
        return {path for survey in self._surveys() for paths in survey.logs.values() for path in paths}

    def _surveys(self, *, list_chats: bool = True) -> list[_Survey]:
        with self._lock:
            if self._outer is None or self._outer.is_outdated():
                self._outer = _Survey(self._key)
                self._outer.take(str(self._folders.vault), but=BY_CHAT + _SHARED)
            if list_chats and (self._among_chats is None or self._among_chats.is_outdated()):
                self._among_chats = _Survey(self._key)
                for name in BY_CHAT:
                    self._among_chats.take_usual(self._folders.vault / name)
            return [self._outer, self._among_chats] if self._among_chats else [self._outer]


def _stamp(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns  # noqa: PTH116 - a Path costs more than the call
    except OSError:
        return 0
