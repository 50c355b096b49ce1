"""The one thread on which all network traffic runs."""

import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet

from chatdesk.errors import CancelledByUserError, ChatdeskError
from chatdesk.jobs import Job, OnProgress
from chatdesk.threads import about_to_wait, owning, wait_interruptibly

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")
_SECONDS_TO_WIND_DOWN = 5


class NetworkLoop:
    """An asyncio loop on its own thread. Nothing is imported or started before the first job, to keep launch quick."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread: threading.Thread | None = None
        self._closed = False
        self._submitted: WeakSet[object] = WeakSet()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Cancelling the future cancels the work, even while it waits for a server."""
        import asyncio

        self._submitted.add(work)
        try:
            return asyncio.run_coroutine_threadsafe(work, self._running_loop())
        except ChatdeskError:
            work.close()
            raise

    def start(self, begin: Callable[[OnProgress], Coroutine[Any, Any, T]]) -> Job[T]:
        """`begin` is called on the loop, with the function to report progress to."""
        import asyncio

        job: Job[T] = Job()

        async def run() -> T:
            task = asyncio.current_task()
            assert task
            job.on_cancel(lambda: task.get_loop().call_soon_threadsafe(task.cancel))
            if job.is_cancelling:
                raise CancelledByUserError("Cancelled.")
            return await begin(job.report)

        def end(ran: Future[T]) -> None:
            if error := CancelledByUserError("Cancelled.") if ran.cancelled() else ran.exception():
                job.set_exception(error)
            else:
                job.set_result(ran.result())

        try:
            self.submit(run()).add_done_callback(end)
        except ChatdeskError as error:
            job.set_exception(error)
        return job

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Wait for the result. Ctrl+C cancels the work."""
        about_to_wait()
        future = self.submit(work)
        try:
            wait_interruptibly(future)
            return future.result()
        finally:
            future.cancel()

    @property
    def started(self) -> bool:
        return self._loop is not None and not self._closed

    def close(self) -> None:
        """Cancel whatever still runs, and give it a moment to clean up."""
        with self._lock:
            was_open, self._closed = not self._closed, True
        if was_open and self._loop and self._thread:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join(3 * _SECONDS_TO_WIND_DOWN)

    def _running_loop(self) -> "asyncio.AbstractEventLoop":
        with self._lock:
            if self._closed:
                raise ChatdeskError("chatdesk is closing. Open it again to carry on.")
            if self._loop is None:
                made: Future[asyncio.AbstractEventLoop] = Future()
                self._thread = threading.Thread(target=self._serve, args=(made,), name="network", daemon=True)
                self._thread.start()
                self._loop = made.result()
            return self._loop

    def _serve(self, made: "Future[asyncio.AbstractEventLoop]") -> None:
        """It makes its own loop: on Windows, one made on the main thread takes that thread's signals for good."""
        import asyncio

        try:
            made.set_result(loop := asyncio.new_event_loop())
        except Exception as error:
            made.set_exception(error)
            return
        asyncio.set_event_loop(loop)
        with owning("the network"):
            loop.run_forever()
        # The jobs go first, since cleaning up after one may need the tasks that it started.
        for jobs_only in (True, False):
            tasks = [task for task in asyncio.all_tasks(loop) if not jobs_only or task.get_coro() in self._submitted]
            for task in tasks:
                if not task.cancelling():
                    task.cancel()
            if tasks:
                loop.run_until_complete(asyncio.wait(tasks, timeout=_SECONDS_TO_WIND_DOWN))
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
