"""The private folder through which the server hands over a chat's state, which it can only write in the clear."""

import os
import shutil
import tempfile
from pathlib import Path

import psutil

_PREFIX = "chatdesk-state-"


def memory_folder() -> Path | None:
    """A folder whose files live in memory, the roomiest if there are several. Only Linux has one as standard."""
    in_memory = {part.mountpoint for part in psutil.disk_partitions(all=True) if part.fstype in ("tmpfs", "ramfs")}
    places = (os.environ.get("XDG_RUNTIME_DIR", ""), "/dev/shm")
    usable = [Path(place) for place in places if place in in_memory and os.access(place, os.W_OK | os.X_OK)]
    return max(usable, key=lambda place: shutil.disk_usage(place).free, default=None)


def make_private_folder(parent: Path) -> Path:
    """It also clears those of processes that died together with their server."""
    parent.mkdir(0o700, parents=True, exist_ok=True)
    for old in parent.glob(f"{_PREFIX}*"):
        owner = old.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(old, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-", dir=parent))
