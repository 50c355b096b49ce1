"""Writing a file at a path that the user named. It may be readable, so no part of it may outlive a kill unseen."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from chatdesk.exchange.errors import ExportError
from chatdesk.translation import tr
from chatdesk.vault.disk import Disk
from chatdesk.vault.errors import explain_os_error
from chatdesk.vault.folders import Folders

_UNFINISHED = ".chatdesk-unfinished"
_NAME_BYTES = 200  # Leaves room for the ending.


def refuse_own_folders(folders: Folders, path: Path) -> None:
    """Folders are compared as files too, since letter case and mounts give one folder several names."""
    real = Path(os.path.realpath(path))
    for own in (folders.vault, folders.state, folders.cache):
        for place in (real, *real.parents):
            with contextlib.suppress(OSError):
                if place == own or place.samefile(own):
                    raise ExportError(
                        tr("{folder} holds chatdesk's own files, and nothing else. Choose another folder.", folder=own)
                    )


def save_file(folders: Folders, path: Path, chunks: Iterable[bytes]) -> None:
    """Puts the whole file in place, or leaves things as they were. The caller has asked about replacing."""
    refuse_own_folders(folders, path)
    target, disk = Path(os.path.realpath(path)), Disk()
    # In plain sight, and the same each time, so that the next attempt removes what a kill left.
    unfinished = target.with_name(os.fsencode(target.name)[:_NAME_BYTES].decode(errors="ignore") + _UNFINISHED)
    try:
        with _nameless_file(target.parent) as file:
            file.writelines(chunks)
            file.flush()
            disk.flush(file.fileno())
            disk.remove(unfinished)
            try:
                _give_name(file, unfinished, disk)
                disk.rename(unfinished, target)
            finally:
                disk.remove(unfinished)
        disk.flush_folder(target.parent)
    except OSError as error:
        raise ExportError(tr("Couldn't save {path}: {cause}", path=path, cause=explain_os_error(error))) from error


def _nameless_file(folder: Path) -> IO[bytes]:
    """The system frees it when the process ends, however that happens."""
    if sys.platform == "linux" and hasattr(os, "O_TMPFILE"):  # Some of conda's Pythons are built without it.
        with contextlib.suppress(OSError):  # FAT and most network drives have no such files.
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "w+b")
    return tempfile.TemporaryFile(dir=folder)


def _give_name(file: IO[bytes], path: Path, disk: Disk) -> None:
    """Only a file from O_TMPFILE can be linked. Any other is copied."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            # Python follows the link in /proc only if it is given a descriptor, which an absolute path then ignores.
            os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
            return
    file.seek(0)
    disk.append(path, iter(lambda: file.read(1 << 20), b""), create=True)
