"""The whole window, offscreen, on a throw-away vault.

def test_something(desk):
    desk.send("Hello")                       # types, presses Enter and waits for the reply: "You said: Hello"
    desk.workspace.actions["chat.new"].run()
    desk.wait(lambda: desk.open_chat.is_new)
    desk.relaunch()                          # quits as a user would, and opens a new window on the same home

`desk` has `scripted_server` as its default model. `launch()` opens a first-launch window, or one on a vault that
the test has filled and closed; it passes its keywords to `open_vault`.
"""

import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel, QLineEdit

from chatdesk.engine.engine import Engine
from chatdesk.ui.state.settings import THEME, ZOOM, WindowSettings
from chatdesk.ui.widgets.icons import app_icon
from chatdesk.ui.widgets.theme import Theme
from chatdesk.vault.folders import Folders
from tests.support import vaults

PATIENCE_MS = 30_000


def pick_in(chooser, path):
    """Types the path and accepts. `selectFile` does nothing once the dialog has become active."""
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.accept()


class DeskDriver:
    def __init__(self, qtbot, home, prepare=None, **options):
        self.qtbot, self.home, self._options = qtbot, home, options
        self.open_window(prepare)

    workspace = property(lambda self: self.window.main_view.workspace)
    vault = property(lambda self: self.workspace.engine._service)
    open_chat = property(lambda self: self.workspace.open_chat)
    notices = property(lambda self: self.workspace.notices)
    panels = property(lambda self: self.window.main_view.panels)
    sidebar = property(lambda self: self.panels.sidebar.content)
    preview = property(lambda self: self.panels.preview.content)
    pane = property(lambda self: self.window.main_view.pane)
    transcript = property(lambda self: self.pane.transcript)
    composer = property(lambda self: self.pane.composer)
    editor = property(lambda self: self.composer.editor)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Let all that the vault was asked so far be answered and drawn."""
        for ask in (self.vault.submit, self.vault.query, self.vault.submit):
            answered = []
            self.workspace.bridge.watch(ask(lambda _: None), answered.append)
            self.wait(answered.__len__)

    def focused(self):
        return QApplication.focusWidget() or self.window.focusWidget()

    def type(self, text):
        QTest.keyClicks(self.focused(), text)

    def press(self, keys):
        """Such as "Ctrl+N" or "Return", wherever the keyboard is."""
        if not QApplication.activeWindow():
            self.activate()
        QTest.keySequence(self.focused(), QKeySequence(keys))

    def click(self, name, within=None):
        """The one visible button with this text or accessible name."""

        def matches():
            buttons = (within or self.window).findChildren(QAbstractButton)
            return [each for each in buttons if each.isVisible() and name in (each.text(), each.accessibleName())]

        if not matches():
            self.wait(matches)
        (button,) = matches()
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)

    def send(self, text, wait=True):
        count = len(self.texts())
        self.open_chat.compose(text)
        QTest.keyClick(self.editor, Qt.Key.Key_Return)
        if wait:
            self.wait(lambda: len(self.texts()) > count and not self.workspace.engine.turns.busy())
            self.settle()
        return self.open_chat.chat_id

    def open(self, chat_id):
        self.open_chat.open(chat_id)
        self.wait(lambda: self.open_chat.session and self.pane.reading.is_current)

    def texts(self):
        """The open chat's messages."""
        return [message.text for message in self.open_chat.session.messages] if self.open_chat.session else []

    def labels(self, within=None):
        return [label.text() for label in (within or self.window).findChildren(QLabel) if label.isVisible()]

    def dialog(self):
        """Waits for one, and gives the newest."""
        self.wait(self.dialogs)
        return self.dialogs()[-1]

    def dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    def second_view(self):
        """Another main view of the same open vault."""
        from chatdesk.ui.shell.features import Features
        from chatdesk.ui.shell.main_view import MainView

        vault = self.workspace.vault
        view = MainView(vault, vault.findChild(Features), self.theme, self.settings, [], self.window)
        view.show()
        self.wait(lambda: view.is_settled)
        return view

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def quit(self):
        self.window.quit_without_asking()
        self.wait(lambda: not self.window.isVisible())
        self.dispose()

    def relaunch(self):
        self.quit()
        self.open_window()

    def dispose(self):
        if self.window is not None:
            self.window.shut_vault()
            self.settings.flush()
            self.window.deleteLater()
            self.theme.deleteLater()
            self.window = None
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def open_window(self, prepare=None):
        from chatdesk.ui.startup.window import MainWindow

        folders = Folders.find(self.home)
        vault = vaults.open_test_vault(self.home, **{"hold_failed_writes": True} | self._options)
        self.prepared = prepare(vault) if prepare else None
        self.settings = WindowSettings(folders.state / "window.json")
        self.theme = Theme(self.settings.get(THEME), self.settings.get(ZOOM))
        self.theme.apply()
        QApplication.setWindowIcon(app_icon())  # A notice in the tray shows it.
        self.window = MainWindow(folders, self.theme, self.settings)
        if not (folders.state / "window.json").exists():
            self.window.resize(1280, 800)
        self.window.show()
        self.window.show_main_view(Engine(vault))
        self.activate()
        self.wait(lambda: self.window.main_view.is_settled and self.open_chat.session)


@pytest.fixture
def launch(qtbot, vault_home):
    """`launch(prepare)` calls `prepare(vault)` before the window sees the vault."""
    drivers = []

    def open_window(prepare=None, **options):
        drivers.append(DeskDriver(qtbot, vault_home, prepare, **options))
        return drivers[-1]

    gc.disable()  # As in the real window: a worker must never be the one to free a QObject.
    yield open_window
    for driver in drivers:
        driver.dispose()
    gc.collect()
    gc.enable()


@pytest.fixture
def desk(scripted_server, launch):
    """`desk.prepared` is the default model."""
    return launch(scripted_server.install)


@pytest.fixture
def theme(qapp):
    applied = Theme("light")
    applied.apply()
    return applied
