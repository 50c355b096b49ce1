"""Letting a window draw undisturbed. Python runs one thread at a time, so any busy worker would halve its speed."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LONGEST_CLAIM_SECONDS = 0.04
_LIVELY_SECONDS = 0.1  # Frames this recent are likely to be followed by more.
_TRACES_ONE_THREAD = sys.version_info < (3, 12)  # Later, tracing any thread slows the window's as well.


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

    def give_way(self) -> None:
        if self._lapses_at and (left := self._lapses_at - time.monotonic()) > 0:
            self._free.wait(left)

    @contextmanager
    def giving_way(self, unless: Callable[[], bool] = lambda: False) -> Iterator[None]:
        """At every call, for a step that may be long. That slows it, so it is done only while the window is lively."""

        def at_each_call(*_: object) -> None:
            if self._lapses_at and not unless():
                self.give_way()

        at_each_call()
        earlier = sys.gettrace()
        if _TRACES_ONE_THREAD and earlier is None and time.monotonic() - self._released_at < _LIVELY_SECONDS:
            sys.settrace(at_each_call)
        try:
            yield
        finally:
            sys.settrace(earlier)
