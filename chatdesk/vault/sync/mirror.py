"""Copying a vault's sealed files into another folder under the same key, without replacing anything there."""

import errno
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from chatdesk.session.progress import Progress, Steps
from chatdesk.vault.disk import Disk
from chatdesk.vault.folders import Folders
from chatdesk.vault.logfile import ARCHIVE_SUFFIX, LOG_SUFFIX


class Mirror:
    """Each pass copies only what the last did not, and an interrupted copy is resumed by making it again."""

    def __init__(self, disk: Disk, source: Folders, target: Folders) -> None:
        self._disk, self._source, self._target = disk, source, target
        self._copied: dict[str, tuple[int, int]] = {}
        self.is_complete = True  # False if an attachment differs there, and nothing tells which of the two is whole.

    def copy(self) -> Steps[None]:
        """Everything but the key files."""
        files = []
        for path in self._files():
            files.append(path)
            yield Progress(0, 0)
        for done, path in enumerate(files, 1):
            self._copy_file(path)
            yield Progress(done, len(files))

    def _files(self) -> Iterator[Path]:
        source = self._source
        for top in (source.tombstones, source.library, source.blobs, source.archive, source.sessions):
            for folder, _, names in os.walk(top, onerror=_raise_unless_gone):
                yield from (Path(folder, name) for name in names if not name.startswith("."))

    def _copy_file(self, path: Path) -> None:
        try:
            status = path.stat()
            if self._copied.get(str(path)) == (status.st_size, status.st_mtime_ns):
                return
            data = path.read_bytes()
        except FileNotFoundError:  # Merged meanwhile. The next pass finds the file that replaced it.
            return
        if target := self._place_for(data, self._target.vault / path.relative_to(self._source.vault)):
            self._target.require_vault()
            self._disk.publish(target, [data], lambda written: _check(written, data))
            # The same time, or the index would take every chat for changed.
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        self._copied[str(path)] = (status.st_size, status.st_mtime_ns)

    def _place_for(self, data: bytes, target: Path) -> Path | None:
        """None if the target has it all. Where the two differ, one is damaged, and a log is kept in both versions."""
        try:
            there = target.read_bytes()
        except FileNotFoundError:
            return target
        if there.startswith(data):
            return None
        if data.startswith(there):
            return target
        if target.suffix not in (LOG_SUFFIX, ARCHIVE_SUFFIX):
            self.is_complete = False
            return None
        return target.with_suffix(f".copy-{hashlib.sha256(data).hexdigest()[:8]}{target.suffix}")


def _check(written: Path, data: bytes) -> None:
    if written.read_bytes() != data:
        raise OSError(errno.EIO, "a copied file did not read back")


def _raise_unless_gone(error: OSError) -> None:
    """A folder that cannot be listed must stop the move, since the original is removed afterwards."""
    if not isinstance(error, FileNotFoundError):
        raise error
