"""Letting a window draw undisturbed. Python runs one thread at a time, so any busy worker would halve its speed."""

import threading
import time
from collections.abc import Callable

from chatdesk.errors import CancelledByUserError

_LONGEST_CLAIM_SECONDS = 0.04
_TAIL_SECONDS = 0.0015  # A frame still has its timers to run when it has been painted.
_BUSY_SECONDS = 0.5


class RightOfWay:
    """The window claims it as it begins a frame. Long jobs call `give_way` between their steps."""

    def __init__(self) -> None:
        self._free = threading.Event()
        self._lapses_at = self._busy_until = 0.0

    @property
    def is_busy(self) -> bool:
        """Work that can wait, and that takes a whole core, should."""
        return time.monotonic() < self._busy_until

    def note_busy(self) -> None:
        """A chat is moving on the screen, or many are being added."""
        self._busy_until = time.monotonic() + _BUSY_SECONDS

    def claim(self) -> None:
        """It lapses by itself, so that no worker can be held for long."""
        self._free.clear()
        self._lapses_at = time.monotonic() + _LONGEST_CLAIM_SECONDS

    def release(self) -> None:
        self._lapses_at = 0.0
        self._free.set()

    def give_way(self) -> None:
        if self._lapses_at and (left := self._lapses_at - time.monotonic()) > 0:
            self._free.wait(left)
            time.sleep(_TAIL_SECONDS)


class Pacer:
    """For work on what the window shows. It gives way at each `step`, and ends at the first one after `stop`."""

    def __init__(self, give_way: Callable[[], object]) -> None:
        self._give_way, self._is_stopped = give_way, False

    def step(self) -> None:
        self._give_way()
        if self._is_stopped:
            raise CancelledByUserError

    def stop(self) -> None:
        self._is_stopped = True
