"""Every change to a file goes through `Disk`, so that tests can fail it or cut the power at any step."""

import contextlib
import errno
import itertools
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

CLOCK_STEP_NS = 2_000_000_000  # The coarsest that a file system keeps times.
_TEMPORARY = re.compile(r"\.[0-9a-f]{16}\.tmp")
_BINARY = getattr(os, "O_BINARY", 0)
_BUSY_RETRIES = 20 if sys.platform == "win32" else 0  # Windows refuses to replace or delete a file that is open.

if sys.platform == "win32":
    # Flushing takes write access, and 0x2000 is the C runtime's _O_OBTAIN_DIR, for which Python has no name.
    _OPEN_FOLDER = os.O_WRONLY | 0x2000
    # A network drive refuses the flush, which the runtime reports as EBADF. A folder's own rights may be withheld.
    _FOLDER_CANNOT_BE_FLUSHED = (errno.EINVAL, errno.EBADF, errno.EACCES)
else:
    _OPEN_FOLDER = os.O_RDONLY
    _FOLDER_CANNOT_BE_FLUSHED = (errno.EINVAL, errno.ENOTSUP)  # As on some file systems.


class Disk:
    """The first group of methods are single file operations. The second are built from them alone."""

    def create_folder(self, path: Path) -> None:
        path.mkdir(mode=0o700, exist_ok=True)

    def open_for_append(self, path: Path, *, create: bool) -> int:
        return os.open(path, os.O_WRONLY | os.O_APPEND | _BINARY | (os.O_CREAT | os.O_EXCL if create else 0), 0o600)

    def write(self, descriptor: int, data: bytes) -> None:
        remaining = memoryview(data)
        while remaining:
            remaining = remaining[os.write(descriptor, remaining) :]

    def flush(self, descriptor: int) -> None:
        _flush(descriptor)

    def flush_folder(self, path: Path) -> None:
        try:
            descriptor = os.open(path, _OPEN_FOLDER)
            try:
                _flush(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno not in _FOLDER_CANNOT_BE_FLUSHED:
                raise

    def rename(self, source: Path, target: Path) -> None:
        _retry_while_busy(lambda: source.replace(target))

    def remove(self, path: Path) -> None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            _retry_while_busy(path.unlink)

    def remove_empty_folder(self, path: Path) -> None:
        with contextlib.suppress(OSError):
            path.rmdir()

    def ensure_folder(self, path: Path) -> None:
        if not path.is_dir():
            self.ensure_folder(path.parent)
            self.create_folder(path)
        # Even if it was there: whoever made it may have been killed before this flush.
        with contextlib.suppress(PermissionError):
            self.flush_folder(path.parent)

    def append(
        self, path: Path, chunks: Iterable[bytes], *, create: bool = False, flush: bool = True
    ) -> os.stat_result:
        descriptor = self.open_for_append(path, create=create)
        try:
            for chunk in chunks:
                self.write(descriptor, chunk)
            if flush:
                self.flush(descriptor)
            return os.fstat(descriptor)
        finally:
            os.close(descriptor)

    def publish(self, path: Path, chunks: Iterable[bytes], check: Callable[[Path], None] | None = None) -> None:
        """Put a whole file in place or leave things as they were. `check` reads it back first, and may raise."""
        self.ensure_folder(path.parent)
        temporary = temporary_beside(path)
        try:
            self.append(temporary, chunks, create=True)
            if check:
                check(temporary)
            self.rename(temporary, path)
        except BaseException:
            with contextlib.suppress(OSError):
                self.remove(temporary)
            raise
        self.flush_folder(path.parent)

    def withdraw(self, path: Path) -> None:
        """Remove a file so that a power cut cannot bring it back."""
        if path.exists():
            self.remove(path)
            self.flush_folder(path.parent)

    def set_aside(self, path: Path, name: str = "") -> Path:
        """Get a file or folder out of the way without destroying it."""
        stem = f"{name or path.name}-set-aside-{time.strftime('%Y-%m-%d')}"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        aside = path.with_name(next(name for name in names if name not in names_in(path.parent)))
        self.rename(path, aside)
        self.flush_folder(path.parent)
        return aside

    def remove_folder(self, path: Path) -> None:
        """Remove a folder's files, and the folder too unless another program has put one inside it."""
        for name in names_in(path):
            if not (path / name).is_dir():
                self.remove(path / name)
        self.remove_empty_folder(path)


def temporary_beside(path: Path) -> Path:
    return path.with_name(f".{os.urandom(8).hex()}.tmp")


def is_temporary(name: str) -> bool:
    return _TEMPORARY.fullmatch(name) is not None


def names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - a Path for each of 10,000 entries costs more than the listing
    except (FileNotFoundError, NotADirectoryError):
        return []


def _flush(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # Plain fsync stops at the drive's cache here. Network volumes lack the full flush.
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _retry_while_busy(operation: Callable[[], object]) -> None:
    for _ in range(_BUSY_RETRIES):
        try:
            operation()
        except PermissionError:
            time.sleep(0.05)
        else:
            return
    operation()
