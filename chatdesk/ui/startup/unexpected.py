"""Catches every exception that nothing else did, on any thread: it is logged and shown, and the window lives on."""

import sys
import threading
import time
import traceback
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog
from shiboken6 import isValid

from chatdesk.diagnostics import crashes
from chatdesk.tracebacks import describe

# An error in painting recurs as soon as its dialog closes, and must not keep the user from their chats.
_QUIET_SECONDS = 60


class ErrorReporter(QObject):
    _raised = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._last_seen: dict[str, float] = {}
        self._dialog: QDialog | None = None
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def report(self, error: BaseException | None) -> None:
        """From any thread."""
        if error is None or isinstance(error, SystemExit):
            return
        if isinstance(error, KeyboardInterrupt):
            QApplication.quit()
            return
        details, now = describe(error), time.monotonic()
        if now - self._last_seen.get(details, -_QUIET_SECONDS) >= _QUIET_SECONDS:
            self._last_seen[details] = now
            _record(error)
            self._raised.emit(details)

    def _show(self, details: str) -> None:
        from chatdesk.ui.startup.error_dialog import ErrorDialog

        if self._dialog is None or not isValid(self._dialog):
            self._dialog = ErrorDialog(QApplication.activeModalWidget() or QApplication.activeWindow(), details)
            self._dialog.open()


def guarded(run_window: Callable[[], int]) -> int:
    reporter = ErrorReporter()
    sys.excepthook = lambda _type, error, _traceback: reporter.report(error)

    def on_a_thread(raised: threading.ExceptHookArgs) -> None:
        if raised.exc_value and _is_a_lost_watch(raised):
            crashes.log_unexpected(raised.exc_value)
        else:
            reporter.report(raised.exc_value)

    threading.excepthook = on_a_thread
    # Python's own hook would print the exception's text, and a desktop keeps standard error in its journal.
    sys.unraisablehook = lambda raised: crashes.log_unexpected(raised.exc_value or raised.exc_type())
    try:
        return run_window()
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        _record(error)
        _show_before_leaving(describe(error))
        return 1


def _record(error: BaseException) -> None:
    crashes.log_unexpected(error)
    print(f"chatdesk: Unexpected {describe(error)}", file=sys.stderr)


def _show_before_leaving(details: str) -> None:
    from chatdesk.ui.startup.error_dialog import ErrorDialog

    if QApplication.instance() is None:
        QApplication(["chatdesk"])
    dialog = ErrorDialog(None, details, fatal=True)
    dialog.finished.connect(lambda: QApplication.exit())
    dialog.show()
    QApplication.exec()


def _is_a_lost_watch(raised: threading.ExceptHookArgs) -> bool:
    """On Windows a thread of watchdog's fails if the folder goes as the watch begins. The watcher deals with that."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(raised.exc_traceback)]
    return isinstance(raised.exc_value, FileNotFoundError) and modules[-1].startswith("watchdog.")
