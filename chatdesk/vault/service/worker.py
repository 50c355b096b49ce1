"""A thread that runs jobs one at a time, long ones in slices."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from chatdesk.errors import CancelledByUserError
from chatdesk.jobs import Job, Progress, Steps
from chatdesk.threads import GuardedFuture, about_to_wait, never_interrupt_others, owning
from chatdesk.vault.errors import VaultClosedError

T = TypeVar("T")
_REPORT_SECONDS = 0.05


class _Sliced:
    def __init__(self, job: Job[Any], begin: Callable[[], Steps[Any]]) -> None:
        self.job, self._begin = job, begin
        self._steps: Steps[Any] | None = None
        self._reported = 0.0

    def advance(self, settle: Callable[[], None]) -> Future[Any] | None:
        """Run one slice. Returns the future that the next one needs, if any."""
        try:
            try:
                progress = self._next()
            finally:
                settle()
            if isinstance(progress, Future):
                return progress
            self._report(progress)
        except StopIteration as stop:
            self.job.set_result(stop.value)
        except Exception as error:
            if self._steps:
                self._steps.close()
            self.job.set_exception(error)
        return None

    def _next(self) -> Progress | Future[Any]:
        if self.job.is_cancelling:
            if self._steps:
                self._steps.close()
            raise CancelledByUserError("Cancelled.")
        self._steps = self._steps or self._begin()
        return next(self._steps)

    def _report(self, progress: Progress) -> None:
        now = time.monotonic()
        if now - self._reported >= _REPORT_SECONDS or 0 < progress.total == progress.done:
            self._reported = now
            self.job.report(progress)


class Worker:
    """Short jobs run in the order given, and all of them before the next slice of a long one."""

    def __init__(
        self, owns: str, settle: Callable[[], None] = lambda: None, before_slice: Callable[[], None] = lambda: None
    ) -> None:
        """`settle` runs after each job or slice, before its result is known to anyone."""
        self._owns, self._settle, self._before_slice = owns, settle, before_slice
        self._queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | _Sliced | None] = SimpleQueue()
        self._long: deque[_Sliced] = deque()
        self._set_aside: set[_Sliced] = set()  # New, or in need of a future. The queue brings each back.
        self._admission = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name=owns, daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = GuardedFuture()
        self._admit((work, future), future)
        return future

    def start(self, begin: Callable[[], Steps[T]]) -> Job[T]:
        job: Job[T] = Job()
        sliced = _Sliced(job, begin)
        job.on_cancel(lambda: self._queue.put(sliced))
        self._admit(sliced, job)
        return job

    def close(self) -> None:
        """Finish the short jobs that are queued, and cancel the long ones."""
        about_to_wait()
        with self._admission:
            self._closed = True
            self._queue.put(None)
        self._thread.join()

    def _admit(self, item: tuple[Callable[[], Any], Future[Any]] | _Sliced, future: Future[Any]) -> None:
        with self._admission:
            if not self._closed:
                if isinstance(item, _Sliced):
                    self._set_aside.add(item)
                self._queue.put(item)
                return
        future.set_exception(VaultClosedError())

    def _run(self) -> None:
        never_interrupt_others()
        with owning(self._owns):
            while self._take_turn():
                pass
            for sliced in (*self._long, *self._set_aside):
                sliced.job.cancel()
                sliced.advance(self._settle)

    def _take_turn(self) -> bool:
        try:
            item = self._queue.get(block=not self._long)
        except Empty:
            self._before_slice()
            if self._queue.empty():  # What has come meanwhile goes first.
                self._advance(self._long.popleft())
            return True
        if isinstance(item, tuple):
            self._perform(*item)
        elif item in self._set_aside:
            self._set_aside.remove(item)
            self._long.append(item)
        return item is not None

    def _advance(self, sliced: _Sliced) -> None:
        needed = sliced.advance(self._settle)
        if needed and not sliced.job.is_cancelling:
            self._set_aside.add(sliced)
            needed.add_done_callback(lambda _: self._queue.put(sliced))
        elif not sliced.job.done():
            self._long.append(sliced)

    def _perform(self, work: Callable[[], T], future: Future[T]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                try:
                    result = work()
                finally:
                    self._settle()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(result)
