"""What arrives after the first paint: formulas, syntax colours, thumbnails and diagrams."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any, Final

from PySide6.QtCore import QObject, QTimer, Signal

from chatdesk.right_of_way import RightOfWay
from chatdesk.threads import never_interrupt_others

Key = tuple[str, ...]
PENDING: Final = object()
_KEPT_RESULTS = 1000
_LONGEST_QUEUE = 300
_POLL_MS = 15  # Only while there is work. Polling spares the worker from touching an object that may be gone.
_log = logging.getLogger(__name__)


class Background(QObject):
    """Runs slow pure functions on one worker, the latest request first, and remembers their results."""

    arrived = Signal()

    def __init__(self, right_of_way: RightOfWay, parent: QObject, kept: int = _KEPT_RESULTS) -> None:
        super().__init__(parent)
        self.right_of_way = right_of_way
        self.gone = gone = threading.Event()  # For work that is long enough to be worth giving up.
        self._kept = kept
        self._results: OrderedDict[Key, Any] = OrderedDict()
        self._waiting: OrderedDict[Key, Callable[[], Any]] = OrderedDict()
        self._started: set[Key] = set()
        self._finished: SimpleQueue[tuple[Key, Future[Any]]] = SimpleQueue()
        self._worker = worker = ThreadPoolExecutor(1, "chatdesk-drawing", never_interrupt_others)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._collect)
        self.destroyed.connect(lambda: gone.set())
        self.destroyed.connect(lambda: worker.shutdown(wait=False, cancel_futures=True))

    @property
    def is_idle(self) -> bool:
        return not self._waiting and not self._started

    def get(self, key: Key, work: Callable[[], Any]) -> Any:
        """The result, None if the work failed, or PENDING."""
        if key in self._results:
            self._results.move_to_end(key)
            return self._results[key]
        if key not in self._started:
            self._waiting[key] = work
            self._waiting.move_to_end(key)
            if len(self._waiting) > _LONGEST_QUEUE:
                self._waiting.popitem(last=False)
            if not self._timer.isActive():
                self._timer.start()
        return PENDING

    def forget(self, kind: str) -> None:
        """Drop the results whose keys begin with `kind`."""
        for key in [key for key in self._results if key[0] == kind]:
            del self._results[key]

    def _collect(self) -> None:
        count = 0
        while True:
            try:
                key, future = self._finished.get_nowait()
            except Empty:
                break
            if error := future.exception():
                _log.warning("Something could not be drawn: %s", type(error).__name__)
            self._results[key] = None if error else future.result()
            self._started.discard(key)
            count += 1
        while len(self._results) > self._kept:
            self._results.popitem(last=False)
        while self._waiting and len(self._started) < 4:
            self._start(*self._waiting.popitem())
        if self.is_idle:
            self._timer.stop()
        if count:
            self.arrived.emit()

    def _start(self, key: Key, work: Callable[[], Any]) -> None:
        finished = self._finished
        self._started.add(key)
        self._worker.submit(work).add_done_callback(lambda future: finished.put((key, future)))
