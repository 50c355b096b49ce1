"""A dialog in which people write at length."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QPlainTextEdit

from chatdesk.translation import tr
from chatdesk.ui.widgets.buttons import Button
from chatdesk.ui.widgets.composing import finish_composing
from chatdesk.ui.widgets.dialogs import Dialog


class WritingDialog(Dialog):
    """Esc and the window's close button ask before they throw text away. Cancel means it, and Lock cannot wait."""

    def add_button(self, text: str, on_click: Callable[[], object] | None = None, kind: str = "") -> Button:
        """Enter starts a new line here, so Ctrl+Enter presses the "primary" one."""
        button = super().add_button(text, on_click, kind)
        if kind == "primary":
            QShortcut(QKeySequence("Ctrl+Return"), button, button.click)
        return button

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._has_new_text():
            self._ask_to_discard()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self._has_new_text():
            event.ignore()
            self._ask_to_discard()
        else:
            super().closeEvent(event)

    def _has_new_text(self) -> bool:
        finish_composing()
        boxes = self.findChildren(QPlainTextEdit)
        return any(box.isVisible() and box.document().isModified() and box.toPlainText().strip() for box in boxes)

    def _ask_to_discard(self) -> None:
        question = Dialog(self, tr("Discard what you wrote?"), tr("It has not been saved."), width=360)
        keep = question.add_cancel(tr("Keep writing"))
        question.add_button(tr("Discard"), kind="danger")
        keep.setFocus()
        question.accepted.connect(self.reject)
        question.open()
