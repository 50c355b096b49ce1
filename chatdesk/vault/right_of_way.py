"""Letting a window draw undisturbed. Python runs one thread at a time, so any busy worker would halve its speed."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_CLAIM_SECONDS = 0.04
_LIVELY_SECONDS = 0.1  # Frames this recent are likely to be followed by more.


class RightOfWay:
    """The window claims it as it begins a frame. Long jobs call `give_way` every millisecond or two."""

    def __init__(self) -> None:
        self._free = threading.Event()
        self._lapses_at = self._released_at = 0.0

    def claim(self) -> None:
        """It lapses by itself, so that no worker can be held for long."""
        self._free.clear()
        self._lapses_at = time.monotonic() + _LONGEST_CLAIM_SECONDS

    def release(self) -> None:
        self._lapses_at, self._released_at = 0.0, time.monotonic()
        self._free.set()

    def give_way(self, *_: object) -> None:
        if self._lapses_at and (left := self._lapses_at - time.monotonic()) > 0:
            self._free.wait(left)

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """At every call, for a step that may be long. That slows it, so it is done only while the window is lively."""
        earlier = sys.gettrace()
        if earlier is None and time.monotonic() - self._released_at < _LIVELY_SECONDS:
            sys.settrace(self.give_way)
        try:
            yield
        finally:
            sys.settrace(earlier)
