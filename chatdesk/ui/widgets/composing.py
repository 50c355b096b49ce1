"""Text that has been typed and is not yet in its box: an input method is composing it, or the box is still to come."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QWindow
from PySide6.QtWidgets import QApplication, QWidget

FINISH = QEvent.Type(QEvent.registerEventType())  # For an input method that Qt does not know of.
_ENDING = frozenset({QEvent.Type.MouseButtonPress, QEvent.Type.TouchBegin, QEvent.Type.Close})


def finish_composing() -> None:
    """Call before reading, saving or leaving a box. Qt does it only when the focus moves."""
    QGuiApplication.inputMethod().commit()
    if (box := QGuiApplication.focusObject()) is not None:
        QGuiApplication.sendEvent(box, QEvent(FINISH))


class ComposingWatch(QObject):
    """Finishes the text on any click, before a widget hears of it: the button may be enabled only by that text."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.focusWindowChanged.connect(self._watch)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _ENDING:
            finish_composing()
        return False

    def _watch(self, window: QWindow | None) -> None:
        # Not the application itself: Python would then see every event of every widget.
        if window is not None:
            window.installEventFilter(self)


class EarlyKeys(QObject):
    """What is typed while the vault opens. Enter only ends a line, since nobody has seen which chat it would go to."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._typed = ""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._forget_passphrase)
        app.applicationStateChanged.connect(self._forget_keyring_password)

    def add(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Backspace:
            self._typed = self._typed[:-1]
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._typed += "\n"
        elif event.text().isprintable() and event.modifiers() != Qt.KeyboardModifier.ControlModifier:
            self._typed += event.text()

    def take(self) -> str:
        typed, self._typed = self._typed, ""
        return typed.lstrip("\n")

    def _forget_passphrase(self, before: QWidget | None, now: QWidget | None) -> None:
        """Where one is asked for, early keys may have been its first letters."""
        if any(box and box.inputMethodHints() & Qt.InputMethodHint.ImhSensitiveData for box in (before, now)):
            self._typed = ""

    def _forget_keyring_password(self, state: Qt.ApplicationState) -> None:
        """The keyring asks for it in a window of its own, which may be what has taken the keyboard."""
        if state != Qt.ApplicationState.ApplicationActive:
            self._typed = ""
