"""What is typed while the vault opens. It goes to the first chat, unless it may be a secret."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget


class EarlyKeys(QObject):
    """Enter only ends a line, since nobody has seen which chat it would go to."""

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
