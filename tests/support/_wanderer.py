"""A seeded user who clicks and types through the whole window, and the fence that keeps it at home."""

import random
import re
import socket
import sys
from collections import Counter, deque
from importlib.util import find_spec

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QDesktopServices, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QTabBar,
    QTextEdit,
    QWidget,
)

# These download, print, take an address, or reach the keyring and other folders.
_FENCED = (
    *("startup.unlock_page", "shared.security", "features.security", "features.backups", "features.sync"),
    *("features.about", "features.models.connection_dialog", "features.models.manager"),
    *("features.models.sections", "features.models.welcome"),
)
FENCED_MODULES = tuple(find_spec(f"chatdesk.ui.{name}").name for name in _FENCED)  # Fails if one has moved.
FENCED_LABELS = re.compile(
    r"(?i)\b(quit|close window|lock|print|download|back ?up|sync|recovery|about|full screen)|^test$"
)
KEYS = (
    *("Esc", "Tab", "Shift+Tab", "Up", "Down", "Left", "Right", "PgUp", "PgDown", "Home", "End", "Delete", "F2", "F6"),
    *("Ctrl+N", "Ctrl+K", "Ctrl+F", "Ctrl+R", "Ctrl+B", "Ctrl+I", "Ctrl+A", "Ctrl+Tab", "Ctrl+Shift+Tab", "Ctrl+,"),
    *("Ctrl++", "Ctrl+-", "Ctrl+0", "Ctrl+Shift+M", "Ctrl+Shift+C"),
)
WORDS = ("tram", "Re", "a", "1", "700", "<b>x</b>", "R&D", '"', "{0} %s", "tag:", "from:me", "C++", " ", "long " * 30)
NUMBERED = re.compile(r"\bw\d+w\b")
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def fence_in(monkeypatch, folder, port):
    """Gives the list of addresses that were refused, which should stay empty."""
    refused, connect, look_up = [], socket.socket.connect, socket.getaddrinfo

    def check(address):
        if tuple(address[:2]) != ("127.0.0.1", port):
            if not str(address).endswith("/no-bus"):  # The tests' stand-in for a desktop, which notices are sent to.
                refused.append(address)
            raise OSError("Only the scripted server may be reached")

    def connect_if_allowed(self, address):
        if "socketpair" not in sys._getframe(1).f_code.co_name:  # On Windows, a pair is made over loopback.
            check(address)
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", connect_if_allowed)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **options: check(args) or look_up(*args, **options))
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    monkeypatch.setenv("CHATDESK_LOCAL_SERVERS", "")
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(folder))
    return refused


def name_of(widget):
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return text or widget.accessibleName() or type(widget).__name__


def is_fenced(widget):
    if isinstance(widget, QAbstractButton) and FENCED_LABELS.search(name_of(widget)):
        return True
    while widget is not None:
        if type(widget).__module__.startswith(FENCED_MODULES):
            return True
        widget = widget.parentWidget()
    return False


class Wanderer:
    """`typed_in` has the chat in which each numbered word was typed. File dialogs stay beside `files`."""

    def __init__(self, desk, seed, files):
        self._desk, self._chance, self._files = desk, random.Random(seed), files
        self._tried = Counter()
        self.steps = 0
        self.typed_in = {}
        self.moves = Counter()
        self.trail = deque(maxlen=25)

    def step(self):
        """A move that finds nothing to act on does not count."""
        self.steps += 1
        assert any(self._try_a_move() for _ in range(200)), "There is nothing left to click"

    def _try_a_move(self):
        if NUMBERED.search(QApplication.clipboard().text()):  # Pasted elsewhere, it would look like a stray.
            QApplication.clipboard().setText("copied")
        top = self._top()
        if isinstance(top, QFileDialog):
            moves = {self._choose_file: 1}
        elif is_fenced(top):
            moves = {self._escape: 1}
        elif isinstance(top, QMenu):
            moves = {self._choose_item: 12, self._escape: 1}
        elif top is self._desk.window:
            moves = {self._write: 5, self._click_button: 6, self._click_row: 4, self._open_menu: 2, self._press: 3}
            moves |= {self._right_click: 5, self._click_transcript: 2, self._type: 1, self._resize: 0.3}
        else:
            moves = {self._click_button: 6, self._type: 4, self._click_row: 2, self._escape: 1}
        (move,) = self._chance.choices(list(moves), list(moves.values()))
        if done := move(top):
            self.moves[move.__name__.strip("_")] += 1
            self.trail.append(f"{self.steps} {type(top).__name__}{move.__name__}: {done}")
        self._desk.qtbot.wait(self._chance.choice((1, 1, 5, 30)))
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return done

    def _top(self):
        if popup := QApplication.activePopupWidget():
            return popup
        top = QApplication.activeModalWidget() or (self._desk.dialogs() or [self._desk.window])[-1]
        if not top.isActiveWindow():  # There is no window manager to do it.
            top.activateWindow()
            QApplication.processEvents()
            return self._top() if QApplication.activePopupWidget() else top
        return top

    def _usable(self, top, *kinds):
        found = [widget for kind in kinds for widget in top.findChildren(kind) if widget.isVisible()]
        return [each for each in found if each.window() is top and each.isEnabled() and not is_fenced(each)]

    def _pick(self, options, name):
        """Favours what has been tried least, so that a short walk still gets around."""
        if not options:
            return None
        (chosen,) = self._chance.choices(options, [1 / (1 + self._tried[name(option)]) for option in options])
        self._tried[name(chosen)] += 1
        return chosen

    def _somewhere_in(self, widget):
        return QPoint(self._chance.randrange(max(1, widget.width())), self._chance.randrange(max(1, widget.height())))

    def _click(self, widget, point, modifiers=PLAIN, twice=False):
        """Through the window, so that whatever lies on top gets the click."""
        window = widget.window()
        place = widget.mapTo(window, point)
        if not window.rect().contains(place):
            return False
        handle = window.windowHandle()
        QTest.mouseMove(handle, place)  # This handles events, after which something else may lie there.
        if is_fenced(window.childAt(place)):
            return False
        (QTest.mouseDClick if twice else QTest.mouseClick)(handle, LEFT, modifiers, place)
        return True

    def _click_button(self, top):
        widget = self._pick(self._usable(top, QAbstractButton, QTabBar, QComboBox), name_of)
        if widget is None:
            return None
        name = name_of(widget)
        for area in top.findChildren(QWidget):
            if hasattr(area, "ensureWidgetVisible") and area.isAncestorOf(widget):
                area.ensureWidgetVisible(widget)
        point = self._somewhere_in(widget) if isinstance(widget, QTabBar) else QPoint(8, widget.height() // 2)
        return self._click(widget, point) and name

    def _row(self, top):
        view = self._pick(self._usable(top, QAbstractItemView), name_of)
        for _ in range(8 if view else 0):
            point = self._somewhere_in(view.viewport())
            if (index := view.indexAt(point)).isValid() and not FENCED_LABELS.search(str(index.data())):
                return view.viewport(), point, str(index.data())[:40]
        return None, None, None

    def _click_row(self, top):
        viewport, point, text = self._row(top)
        held = self._chance.choice(
            [PLAIN] * 6 + [Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier]
        )
        twice = top is self._desk.window and self._chance.random() < 0.1
        return viewport and self._click(viewport, point, held, twice) and f"{text} {held.name} {twice=}"

    def _in_transcript(self):
        transcript = self._desk.transcript
        point = self._somewhere_in(transcript)
        widget = transcript.childAt(point) if transcript.isVisible() else None
        return widget, widget and widget.mapFrom(transcript, point), "transcript"

    def _click_transcript(self, _):
        widget, point, _ = self._in_transcript()
        return widget and self._click(widget, point, twice=self._chance.random() < 0.2) and str(point)

    def _right_click(self, top):
        widget, point, text = self._row(top) if self._chance.random() < 0.4 else self._in_transcript()
        if widget:
            reason = QContextMenuEvent.Reason.Mouse
            QApplication.sendEvent(widget, QContextMenuEvent(reason, point, widget.mapToGlobal(point)))
        return widget and text

    def _open_menu(self, top):
        for bar in self._usable(top, QMenuBar):
            action = self._chance.choice(bar.actions())
            return self._click(bar, bar.actionGeometry(action).center()) and action.text()
        return None

    def _choose_item(self, menu):
        items = [item for item in menu.actions() if item.isEnabled() and item.isVisible() and not item.isSeparator()]
        item = self._pick([i for i in items if not FENCED_LABELS.search(i.text().replace("&", ""))], lambda i: i.text())
        if item is None:
            return self._escape(menu)
        text = item.text()
        menu.setActiveAction(item)
        if not item.menu():
            QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(item).center())
        return text

    def _write(self, _):
        editor = self._desk.editor
        if not (editor.isVisible() and self._click(editor, editor.rect().center()) and editor.hasFocus()):
            return None
        word = f"w{self.steps}w"
        self.typed_in[word] = self._desk.open_chat.chat_id
        QTest.keySequence(editor, QKeySequence("Ctrl+End"))
        QTest.keyClicks(editor, f" tram {word} ")
        if self._chance.random() < 0.85:
            QTest.keySequence(editor, QKeySequence(self._chance.choice(["Return", "Ctrl+Return"])))  # It is a setting.
        return word

    def _type(self, top):
        boxes = [box for box in self._usable(top, QLineEdit, QPlainTextEdit, QTextEdit) if not box.isReadOnly()]
        box, text = self._pick(boxes, name_of), self._chance.choice(WORDS)
        if box is None:
            return None
        name = name_of(box)
        box.setFocus()
        if self._chance.random() < 0.5:
            QTest.keySequence(box, QKeySequence("Ctrl+A"))
        QTest.keyClicks(box, text)
        could_run_anything = name == "Command"
        if top is self._desk.window and not could_run_anything and self._chance.random() < 0.5:
            QTest.keyClick(box, Qt.Key.Key_Return)
        return f"{text[:20]!r} in {name}"

    def _press(self, top):
        keys = self._chance.choice(KEYS)
        QTest.keySequence(top.windowHandle(), QKeySequence(keys))
        return keys

    def _escape(self, top):
        QTest.keyClick(top, Qt.Key.Key_Escape)
        return "Esc"

    def _resize(self, top):
        top.resize(*self._chance.choice([(520, 480), (900, 600), (1280, 800), (1280, 800), (1500, 900)]))
        return str(top.size())

    def _choose_file(self, dialog):
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            return self._escape(dialog)
        saving = dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave
        path = self._files[0].with_name(f"saved-{self.steps}") if saving else self._chance.choice(self._files)
        box = dialog.findChild(QLineEdit, "fileNameEdit")
        box.setText(str(path))
        QTest.keyClick(box, Qt.Key.Key_Return)
        return path.name
