"""An exclusive lock on a file, which the system lets go of when its process dies.

The filelock package costs 22 ms to import and 0.3 ms a use, which is more than the rest of a save. So it is used only
on Windows, where locking has more corners than one system call.
"""

import os
import sys
from pathlib import Path

if sys.platform == "win32":
    import filelock

    class FileLock:
        def __init__(self, path: Path) -> None:
            self._lock = filelock.FileLock(path, thread_local=False)

        def try_acquire(self) -> bool:
            try:
                self._lock.acquire(blocking=False)
            except filelock.Timeout:
                return False
            return True

        def release(self) -> None:
            self._lock.release()

else:
    import fcntl

    class FileLock:
        def __init__(self, path: Path) -> None:
            self._path = path
            self._descriptor = -1

        def try_acquire(self) -> bool:
            """False if another holds it. Raises `OSError` if the file cannot be made or locked."""
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                os.close(descriptor)
                if isinstance(error, BlockingIOError):
                    return False
                raise
            self._descriptor = descriptor
            return True

        def release(self) -> None:
            os.close(self._descriptor)
