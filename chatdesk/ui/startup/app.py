"""Starting the window: paint first, import later."""

import importlib
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from PySide6.QtCore import QEvent, QSocketNotifier, Qt, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from chatdesk.engine.home import Folders
from chatdesk.threads import owning
from chatdesk.ui.startup.collector import Collector
from chatdesk.ui.startup.instance import Instance
from chatdesk.ui.startup.language import use_language
from chatdesk.ui.startup.window import MainWindow
from chatdesk.ui.state.settings import LANGUAGE, THEME, ZOOM, WindowSettings
from chatdesk.ui.widgets.icons import app_icon
from chatdesk.ui.widgets.theme import QT_ARGUMENTS, Theme

_SWITCH_SECONDS = 0.0005  # At the usual 5 ms, every Qt callback waits that long for a busy worker.
_UNSEEN_START_MS = 500  # A window that opens minimised or covered is never painted, and must start all the same.
_LISTEN_MS = 1500  # Qt's network module can wait until the first chat is shown. A second launch retries.
_AFTER_LOCK_MS = 200  # By then the main view has been deleted.
# The worker that unlocks would import these itself, but two threads that import at once slow each other down.
_UNLOCKING = ("chatdesk.engine.opening", *(["chatdesk.vault.keys.secret_service"] if sys.platform == "linux" else []))


class Application(QApplication):
    file_opened = Signal(object)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):  # How macOS passes on a double-clicked file.
            self.file_opened.emit([Path(event.file())])
            return True
        return super().event(event)


def run_window(paths: list[Path], quick: bool = False) -> int:
    app = Application(["chatdesk", *QT_ARGUMENTS])
    app.setApplicationName("chatdesk")
    app.setDesktopFileName("chatdesk")
    collector = Collector(app)
    folders = Folders.find()
    instance = Instance(folders.state)
    if instance.hand_over(paths, quick):
        return 0
    settings = WindowSettings(folders.state / "window.json")
    use_language(app, settings.get(LANGUAGE))
    theme = Theme(settings.get(THEME), settings.get(ZOOM))
    theme.apply()
    app.setWindowIcon(app_icon())
    window = MainWindow(folders, theme, settings)
    window.open_files(paths)

    def start() -> None:
        window.backdrop.painted.disconnect()
        for module in _UNLOCKING:
            importlib.import_module(module)
        if sys.platform == "linux":
            from chatdesk.ui.startup.fcitx.choosing import use_fcitx_if_chosen

            use_fcitx_if_chosen(app)
        window.show_unlock_page()
        QTimer.singleShot(_LISTEN_MS, instance, instance.listen)
        importlib.import_module("chatdesk.ui.shell.main_view")  # While a worker waits for the keyring.
        collector.set_aside()

    starter = QTimer(window, singleShot=True)
    starter.timeout.connect(start)
    starter.start(0 if quick else _UNSEEN_START_MS)
    window.backdrop.painted.connect(lambda: starter.start(0))
    window.main_view_shown.connect(collector.set_aside)
    window.main_view_shown.connect(lambda: sys.setswitchinterval(_SWITCH_SECONDS))
    window.locked.connect(lambda: QTimer.singleShot(_AFTER_LOCK_MS, collector, collector.collect_everything))
    instance.called.connect(window.come_forward)
    instance.quick_called.connect(window.ask_quickly)
    window.ended.connect(app.quit, Qt.ConnectionType.QueuedConnection)  # Qt does so only for a window that was shown.
    app.file_opened.connect(window.open_files)
    app.commitDataRequest.connect(window.save_drafts)
    if quick:
        window.ask_quickly()
    else:
        window.show()
    with ExitStack() as ending:
        for step in (instance.close, settings.flush, window.shut_vault):
            ending.callback(step)
        return _run_until_signalled(app, window.quit_without_asking)


def _run_until_signalled(app: QApplication, quit_tidily: Callable[[], None]) -> int:
    """Ctrl+C and a polite kill save as quitting does. Python sees a signal only when woken, hence the socket."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: reader.recv(64))
        signal.set_wakeup_fd(writer.fileno())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: QTimer.singleShot(0, quit_tidily))
        try:
            with owning("the window"):
                return app.exec()
        finally:
            signal.set_wakeup_fd(-1)
            notifier.setEnabled(False)
