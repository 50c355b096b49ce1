"""Collecting garbage on the GUI thread only. A worker that happens to free a QObject with a live timer crashes."""

import gc
import sys
import time

from PySide6.QtCore import QObject, Qt, QTimer

_INTERVAL_MS, _BUSY_INTERVAL_MS = 1000, 100
_BUSY_SECONDS = 0.05  # Of the GUI thread's time between two turns.
_LULL_TURNS = 5
_USUAL_COLLECTIONS, _MOST_COLLECTIONS = 10, 600  # Of what is new, between two of everything.


class Collector(QObject):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        gc.disable()
        self._worked, self._quiet_turns, self._collections = time.thread_time(), 0, 0
        self._timer = QTimer(self, interval=_INTERVAL_MS, timerType=Qt.TimerType.VeryCoarseTimer)
        self._timer.timeout.connect(self.collect_if_due)
        self._timer.timeout.connect(self._trim_after_work)
        self._timer.start()
        self._between_turns = QTimer(self, singleShot=True, interval=_BUSY_INTERVAL_MS)
        self._between_turns.timeout.connect(self._collect_new)
        self._all_worked = time.process_time()

    def collect_if_due(self) -> None:
        """New objects at every turn, so that they never pile up. The old ones take frames, and await a lull."""
        is_busy = time.thread_time() - self._worked > _BUSY_SECONDS
        self._quiet_turns = 0 if is_busy else self._quiet_turns + 1
        if self._collections >= (_USUAL_COLLECTIONS if self._quiet_turns >= _LULL_TURNS else _MOST_COLLECTIONS):
            self._collections = 0
            gc.collect()
        elif self._collect_new() or self._between_turns.isActive():
            self._collections += 1
        self._worked = time.thread_time()

    def _collect_new(self) -> bool:
        """Again soon while they keep coming, since a second's worth would take most of a frame."""
        if is_due := gc.get_count()[0] > gc.get_threshold()[0]:
            gc.collect(1)
            self._between_turns.start()
        return is_due

    def _trim_after_work(self) -> None:
        """glibc keeps what each thread has freed, such as the index's cache, unless it is asked to give it back."""
        is_busy = time.process_time() - self._all_worked > _BUSY_SECONDS
        if sys.platform == "linux" and is_busy:
            import ctypes  # Late: the first paint does not need it.

            ctypes.CDLL(None).malloc_trim(0)  # About 0.3 ms.
        self._all_worked = time.process_time()

    def set_aside(self) -> None:
        """Leave all that exists now out of later collections, which keeps those within a frame."""
        gc.freeze()

    def collect_everything(self) -> None:
        """After Lock, so that no chat lingers in a cycle."""
        gc.unfreeze()
        gc.collect()
