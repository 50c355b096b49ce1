"""Telling from the time of a chat's folders alone that its files are unchanged, which spares a command listing them.

That holds for a folder of finished logs, since those never grow, and any other file that comes or goes sets the
folder's ctime, which no program can put back. Windows has no such time, and network and cloud drives may not keep it.
"""

import marshal
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from functools import cache
from typing import TypeAlias

from chatdesk.vault.disk import CLOCK_STEP_NS
from chatdesk.vault.file_names import entries_in
from chatdesk.vault.folders import Folders

Stamps: TypeAlias = dict[str, int]  # The sum of the ctimes of a chat's folders, by their name.
ReadStamps: TypeAlias = Callable[[Folders], Stamps | None]  # None has every chat's files listed.


def no_stamps(_: Folders) -> None:
    """For a check that must also find damage within a finished log."""


def read_stamps(folders: Folders) -> Stamps | None:
    stamps: Stamps = {}
    try:
        for top in filter(os.path.exists, (folders.sessions, folders.archive)):
            if not _keeps_ctime(folders, top.stat()):
                return None
            with ExitStack() as stack:
                stack.callback(os.close, opened := os.open(top, os.O_RDONLY))  # So that no path is walked again.
                for entry in stack.enter_context(os.scandir(opened)):
                    stamps[entry.name] = stamps.get(entry.name, 0) + entry.stat().st_ctime_ns
    except OSError:  # As when a folder goes meanwhile.
        return None
    return stamps


def read_stamps_ahead(folders: Folders) -> ReadStamps:
    """On another core, while a command imports and unlocks. A thread would hold that up, and a new Python be late."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return read_stamps
    reader, writer = map(os.fdopen, os.pipe(), ("rb", "wb"))
    with writer, ExitStack() as forking:
        # Python would drop a Ctrl+C that comes during its hooks for a fork.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        forking.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        try:
            child = os.fork()
        except OSError:
            reader.close()
            return read_stamps
        if child == 0:
            try:
                reader.close()
                writer.write(marshal.dumps(read_stamps(folders)))
                writer.flush()
            finally:
                os._exit(0)

    @cache
    def sent() -> Stamps | None:
        with reader, suppress(ChildProcessError):
            encoded = reader.read()
            os.waitpid(child, 0)
        with suppress(EOFError, ValueError):  # The child was killed.
            stamps: Stamps | None = marshal.loads(encoded)
            return stamps
        return None

    return lambda opened: sent() if opened == folders else None


def can_be_stamped(folders: Folders, name: str, paths: Collection[str]) -> bool:
    """Whether a chat's folders hold these files and no others, and are too old to change and keep their time."""
    held: set[str] = set()
    for folder in (folders.sessions / name, folders.archive / name):
        with suppress(FileNotFoundError, NotADirectoryError):
            status = folder.stat()
            if not _keeps_ctime(folders, status) or time.time_ns() - status.st_ctime_ns < CLOCK_STEP_NS:
                return False
            held.update(entry.path for entry in entries_in(folder))
    return held == set(paths)


def _keeps_ctime(folders: Folders, status: os.stat_result) -> bool:
    """Only the disk that has this computer's own files is trusted to."""
    return sys.platform != "win32" and status.st_dev == folders.state.stat().st_dev
