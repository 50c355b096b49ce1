"""A thread that runs jobs one at a time, long ones in slices."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from chatdesk.errors import CancelledByUserError
from chatdesk.session.progress import Progress, Steps
from chatdesk.vault.errors import VaultClosedError

T = TypeVar("T")
_REPORT_SECONDS = 0.05


class Job(Generic[T]):
    def __init__(
        self,
        begin: Callable[[], Steps[T]],
        on_progress: Callable[[Progress], None] | None,
        give_way: Callable[[], None],
    ) -> None:
        self.future: Future[T] = Future()
        self._begin, self._on_progress, self._give_way = begin, on_progress, give_way
        self._steps: Steps[T] | None = None
        self._cancelled = False
        self._reported = 0.0

    def cancel(self) -> None:
        """The job ends after its present slice, and its future then raises `CancelledByUserError`."""
        self._cancelled = True

    def advance(self, settle: Callable[[], None]) -> bool:
        """Run one slice. Returns whether there are more."""
        try:
            try:
                progress = self._next()
            finally:
                settle()
            now = time.monotonic()
            if self._on_progress and (now - self._reported >= _REPORT_SECONDS or 0 < progress.total == progress.done):
                self._reported = now
                self._on_progress(progress)
        except StopIteration as stop:
            self.future.set_result(stop.value)
        except Exception as error:
            self.future.set_exception(error)
        return not self.future.done()

    def _next(self) -> Progress:
        if self._cancelled:
            if self._steps:
                self._steps.close()
            raise CancelledByUserError("Cancelled.")
        self._give_way()
        self._steps = self._steps or self._begin()
        return next(self._steps)


class Worker:
    """Short jobs run in the order given, and all of them before the next slice of a long one."""

    def __init__(self, name: str, settle: Callable[[], None] = lambda: None) -> None:
        """`settle` runs after each job or slice, before its result is known to anyone."""
        self._settle = settle
        self._queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | Job[Any] | None] = SimpleQueue()
        self._long: deque[Job[Any]] = deque()
        self._admission = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    @property
    def is_awaited(self) -> bool:
        return not self._queue.empty()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._admit((work, future), future)
        return future

    def start(self, job: Job[T]) -> Job[T]:
        job.future.set_running_or_notify_cancel()
        self._admit(job, job.future)
        return job

    def close(self) -> None:
        """Finish the short jobs that are queued, and cancel the long ones."""
        with self._admission:
            self._closed = True
            self._queue.put(None)
        self._thread.join()

    def _admit(self, item: tuple[Callable[[], Any], Future[Any]] | Job[Any], future: Future[Any]) -> None:
        with self._admission:
            if not self._closed:
                self._queue.put(item)
                return
        future.set_exception(VaultClosedError())

    def _run(self) -> None:
        while self._take_turn():
            pass
        for job in self._long:
            job.cancel()
            job.advance(self._settle)

    def _take_turn(self) -> bool:
        try:
            item = self._queue.get(block=not self._long)
        except Empty:
            if (job := self._long.popleft()).advance(self._settle):
                self._long.append(job)
            return True
        if isinstance(item, Job):
            self._long.append(item)
        elif item:
            self._perform(*item)
        return item is not None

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
