"""Long jobs: how they are written, and the one handle that their callers get."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar
from weakref import WeakSet

from chatdesk.errors import CancelledByUserError
from chatdesk.threads import GuardedFuture, about_to_wait, never_interrupt_others
from chatdesk.translation import tr

T = TypeVar("T")
_TIDYING_SECONDS = 5


class Progress(NamedTuple):
    done: int
    total: int  # 0 while it is unknown.
    label: str = ""


OnProgress: TypeAlias = Callable[[Progress], object]

# A job in slices. It yields between them, is cancelled by being closed there, and returns its result.
# It yields a future to be set aside until that is done.
Steps: TypeAlias = Generator[Progress | Future[Any], None, T]


class Job(GuardedFuture[T]):
    """Progress, cancel and result, whichever thread does the work. Listeners are called on any thread."""

    def __init__(self) -> None:
        super().__init__()
        self.progress: Progress | None = None
        self.is_cancelling = False
        self._lock = threading.RLock()
        self._listeners: list[OnProgress] = []
        self._interrupt: Callable[[], object] | None = None
        self.set_running_or_notify_cancel()
        super(GuardedFuture, self).add_done_callback(_let_go)  # Not ours, which would count as a caller's chaining.

    def on_progress(self, listener: OnProgress) -> Self:
        """It hears of the latest at once."""
        with self._lock:
            self._listeners.append(listener)
            if self.progress:
                listener(self.progress)
        return self

    def cancel(self) -> bool:
        """Asks it to stop. It is done, with `CancelledByUserError`, only once it has tidied up."""
        with self._lock:
            was_asked, self.is_cancelling = self.is_cancelling, True
            if self._interrupt and not was_asked:
                self._interrupt()
        return not self.done()

    def wait(self) -> T:
        """The result, for a script. Ctrl+C cancels the job, and lets it tidy up."""
        try:
            return self.result()
        except KeyboardInterrupt:
            self.cancel()
            wait([self], _TIDYING_SECONDS)
            raise

    def on_cancel(self, interrupt: Callable[[], object]) -> None:
        """For whoever runs the work, where that does not look for itself."""
        with self._lock:
            self._interrupt = interrupt
            if self.is_cancelling:
                interrupt()

    def report(self, progress: Progress) -> None:
        """For the work. It raises after `cancel`."""
        if self.is_cancelling:
            raise CancelledByUserError(tr("Cancelled."))
        with self._lock:
            self.progress = progress
            for listener in self._listeners:
                listener(progress)


def in_thread(work: Callable[[OnProgress], T]) -> Job[T]:
    """For work that blocks. The thread is a daemon, since a keyring or a drive that hangs must not hold up the exit."""
    job: Job[T] = Job()

    def run() -> None:
        never_interrupt_others()
        try:
            result = work(job.report)
        except BaseException as error:
            job.set_exception(error)
        else:
            job.set_result(result)

    threading.Thread(target=run, name="job", daemon=True).start()
    return job


class ThreadJobs:
    """Jobs `in_thread` that need the vault in order to tidy up, and so must end before it closes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: WeakSet[Job[Any]] = WeakSet()  # Each one's thread holds it while it runs.

    def start(self, work: Callable[[OnProgress], T]) -> Job[T]:
        with self._lock:
            job = in_thread(work)
            self._jobs.add(job)
        return job

    def running(self) -> list[Job[Any]]:
        with self._lock:
            return [job for job in self._jobs if not job.done()]

    def close(self) -> None:
        """Blocks, but not for ever: a drive may hang."""
        about_to_wait()
        jobs = self.running()
        for job in jobs:
            job.cancel()
        wait(jobs, _TIDYING_SECONDS)


def awaited(future: Future[T]) -> Steps[T]:
    """`yield from` this for another thread's answer. The job's own thread does other work meanwhile."""
    yield future
    return future.result()


def finish(steps: Steps[T]) -> T:
    """Run every step here and now."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            result: T = stop.value
            return result


def _let_go(job: Future[Any]) -> None:
    """A cycle through its runner would keep a result in memory until the next collection."""
    assert isinstance(job, Job)
    with job._lock:
        job._interrupt, job._listeners = None, []
