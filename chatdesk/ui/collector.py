"""Collecting garbage on the GUI thread only. A worker that happens to free a QObject with a live timer crashes."""

import gc

from PySide6.QtCore import QObject, Qt, QTimer

_INTERVAL_MS = 1000


class Collector(QObject):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        gc.disable()
        self._timer = QTimer(self, interval=_INTERVAL_MS, timerType=Qt.TimerType.VeryCoarseTimer)
        self._timer.timeout.connect(self.collect_if_due)
        self._timer.start()

    def collect_if_due(self) -> None:
        """The interpreter's own rule: each generation in its turn, and none while nothing is being made."""
        due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if due[0]:
            gc.collect(2 if due[1] and due[2] else 1 if due[1] else 0)

    def set_aside(self) -> None:
        """Leave all that exists now out of later collections, which keeps those within a frame."""
        gc.freeze()

    def collect_everything(self) -> None:
        """After Lock, so that no chat lingers in a cycle."""
        gc.unfreeze()
        gc.collect()
