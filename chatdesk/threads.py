"""The rule that rules out deadlocks: a thread that owns something never waits for another. It chains futures."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")
_thread = threading.local()
_WAKE_SECONDS = 0.1


class OwnerWaitedError(RuntimeError):
    """A fault in chatdesk."""


@contextmanager
def owning(what: str) -> Iterator[None]:
    """Marks the calling thread as the one that others depend on for `what`."""
    _thread.owns = what
    try:
        yield
    finally:
        _thread.owns = ""


def never_interrupt_others() -> None:
    """The calling thread keeps its share of the cores, but when it wakes, it waits for the window to end its frame."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def about_to_wait() -> None:
    if what := getattr(_thread, "owns", ""):
        raise OwnerWaitedError(f"The thread that owns {what} must not wait for another.")


def wait_interruptibly(future: Future[Any]) -> None:
    """On Windows, Ctrl+C does not end a wait for a lock. It is noticed only when the main thread wakes."""
    wakes = sys.platform == "win32" and threading.current_thread() is threading.main_thread()
    while wakes and not future.done():
        wait([future], _WAKE_SECONDS)


class GuardedFuture(Future[T]):
    """An owner may read it only after a callback has said that it is done.

    Being done is not enough, or a wait would go unnoticed whenever it won the race.
    """

    _chained = False

    def add_done_callback(self, fn: Callable[[Future[T]], object]) -> None:
        self._chained = True
        super().add_done_callback(fn)

    def result(self, timeout: float | None = None) -> T:
        self._before_waiting(timeout)
        return super().result(timeout)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._before_waiting(timeout)
        return super().exception(timeout)

    def _before_waiting(self, timeout: float | None) -> None:
        if not (self._chained and self.done()):
            about_to_wait()
            if timeout is None:
                wait_interruptibly(self)
