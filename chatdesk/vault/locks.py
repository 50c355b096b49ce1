"""Sharing one home between processes: a lock for each operation, and a way to tell that a writer has died."""

import contextlib
import os
import platform
from collections.abc import Iterator
from pathlib import Path

import filelock

from chatdesk.vault.disk import Disk, names_in
from chatdesk.vault.errors import VaultError
from chatdesk.vault.sealing import MasterKey

_PATIENCE_SECONDS = 60


class HomeLock:
    """Re-entrant. Where the lock file cannot be made the work goes on without it, so a read-only home still opens."""

    def __init__(self, state: Path) -> None:
        self._lock = _lock_at(state / "lock")

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        try:
            self._lock.acquire(timeout=_PATIENCE_SECONDS, poll_interval=0.002)
        except filelock.Timeout:
            raise VaultError("Another chatdesk process is holding your chats. Close it, then try again.") from None
        except OSError:
            acquired = False
        else:
            acquired = True
        try:
            yield
        finally:
            if acquired:
                self._lock.release()


class Writers:
    """A writer is named `<computer>-<process>`, and holds a lock of that name for as long as it lives."""

    def __init__(self, disk: Disk, key: MasterKey, state: Path) -> None:
        self._disk, self._folder = disk, state / "writers"
        # Not a stored id: a home that is cloned to another computer or path must not pass for the original.
        self._computer = key.name_for(f"computer:{platform.node()}:{_machine_id()}:{state}")[:8]
        self._own = f"{self._computer}-{os.urandom(4).hex()}"
        self._lock = _lock_at(self._folder / self._own)

    def own(self) -> str:
        if not self._lock.is_locked:
            with contextlib.suppress(OSError):
                self._disk.ensure_folder(self._folder)
                self._lock.acquire()
        return self._own

    def is_own(self, writer: str) -> bool:
        return writer == self._own

    def is_running_here(self, writer: str) -> bool:
        if writer == self._own:
            return True
        if writer not in names_in(self._folder):
            return False
        try:
            with _lock_at(self._folder / writer).acquire(timeout=0):
                pass
            self._disk.remove(self._folder / writer)
        except (filelock.Timeout, OSError):
            return True
        return False

    def others_are_running(self) -> bool:
        return any(name != self._own and self.is_running_here(name) for name in names_in(self._folder))

    def has_died_here(self, writer: str) -> bool:
        return writer.startswith(f"{self._computer}-") and not self.is_running_here(writer)

    def close(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            with contextlib.suppress(OSError):
                self._disk.remove(self._folder / self._own)


def _lock_at(path: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(path, mode=0o600, thread_local=False)


def _machine_id() -> str:
    try:
        return Path("/etc/machine-id").read_text("ascii").strip()
    except (OSError, ValueError):
        return ""
