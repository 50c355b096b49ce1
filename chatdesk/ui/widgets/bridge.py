"""Bringing other threads' results and notices to the GUI thread."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from chatdesk.errors import CancelledByUserError, ChatdeskError
from chatdesk.threads import never_interrupt_others
from chatdesk.translation import tr

T = TypeVar("T")
P = ParamSpec("P")
_log = logging.getLogger(__name__)


def error_text(error: BaseException) -> str:
    """What to tell the user about any failure."""
    if isinstance(error, ChatdeskError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        template = tr("{cause}. Check the file or folder, then try again.")
        return template.format(cause=error.strerror)
    template = tr("Something went wrong ({kind}). Please try again.")
    return template.format(kind=type(error).__name__)


class Bridge(QObject):
    """Callbacks run on the GUI thread, always later and in order; never once `owner` is deleted or after `close`.

    A failure with no `on_error` goes to `failed`, which the window shows. A cancelled job is not a failure.
    """

    failed = Signal(object)
    closed = Signal()
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._closed = False
        self._workers = ThreadPoolExecutor(4, "chatdesk-window", never_interrupt_others)
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def watch(
        self,
        future: Future[T],
        on_done: Callable[[T], object] | None = None,
        on_error: Callable[[BaseException], object] | None = None,
        *,
        owner: QObject | None = None,
    ) -> Future[T]:
        def report(done: Future[T]) -> None:  # Naming `future` here would make a cycle that keeps its result.
            error = CancelledByUserError() if done.cancelled() else done.exception()
            if error is None:
                if on_done:
                    on_done(done.result())
                return
            if not isinstance(error, ChatdeskError):
                _log.error("A background job failed", exc_info=error)
            if on_error:
                on_error(error)
            elif not isinstance(error, CancelledByUserError):
                self.failed.emit(error)

        future.add_done_callback(self.listener(report, owner=owner))
        return future

    def run(
        self,
        work: Callable[[], T],
        on_done: Callable[[T], object] | None = None,
        on_error: Callable[[BaseException], object] | None = None,
        *,
        owner: QObject | None = None,
    ) -> Future[T]:
        """Do blocking work that is not the vault's, such as reading a file, on a worker. It must touch no widget."""
        if self._closed:  # A timer may still fire between Lock and its widget's deletion.
            never: Future[T] = Future()
            never.cancel()
            return never
        return self.watch(self._workers.submit(work), on_done, on_error, owner=owner)

    def listener(self, callback: Callable[P, object], *, owner: QObject | None = None) -> Callable[P, None]:
        """A function that any thread may call: `vault.subscribe(bridge.listener(self._on_notice, owner=self))`."""

        def post(*args: P.args, **kwargs: P.kwargs) -> None:
            if not self._closed and isValid(self):
                self._posted.emit((lambda: callback(*args, **kwargs), owner))

        return post

    def close(self) -> None:
        self._closed = True
        self._workers.shutdown(wait=False, cancel_futures=True)
        self.closed.emit()

    def _deliver(self, posted: tuple[Callable[[], object], QObject | None]) -> None:
        call, owner = posted
        if not self._closed and (owner is None or isValid(owner)):
            call()
