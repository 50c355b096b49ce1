"""The composer's text box."""

import math
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QFocusEvent, QImage, QInputMethodEvent, QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QTextEdit

from chatdesk.translation import tr
from chatdesk.ui.state.settings import ENTER_SENDS, WindowSettings
from chatdesk.ui.widgets.theme import Theme

HUGE_PASTE = 16_000  # Characters. Longer text is easier to handle as an attachment, and slow to lay out.
LONGEST_INLINE_PASTE = 100_000  # More than this would stall the text box.
_NO_MODIFIER = Qt.KeyboardModifier.NoModifier


def local_files(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


class Editor(QTextEdit):
    """It grows with its text, and hands on whatever is pasted or dropped that is not ordinary text."""

    submitted = Signal()
    edit_last_requested = Signal()
    page_requested = Signal(int)
    undo_exhausted = Signal()
    focus_changed = Signal(bool)
    files_given = Signal(object)
    image_given = Signal(object)
    huge_text_given = Signal(object)
    link_pasted = Signal(str)

    def __init__(self, theme: Theme, settings: WindowSettings, most_lines: int = 8) -> None:
        super().__init__()
        self._theme, self._settings, self._most_lines = theme, settings, most_lines
        self.is_composing = self._was_composed_elsewhere = False
        self.setProperty("bare", True)
        self.setAccessibleName(tr("Message"))
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        theme.changed.connect(self._restyle)
        self._restyle()

    def text(self) -> str:
        """Exactly as typed: `toPlainText` would turn no-break spaces into ordinary ones."""
        return self.document().toRawText().replace("\u2029", "\n")

    def set_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = event.key(), event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if self.isReadOnly():
            event.ignore()  # The window keeps them until there is a chat.
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._enter(modifiers)
        elif self.is_composing:
            super().keyPressEvent(event)
        elif key == Qt.Key.Key_Up and modifiers == _NO_MODIFIER and self.document().isEmpty():
            self.edit_last_requested.emit()
        elif key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown) and not self.verticalScrollBar().maximum():
            self.page_requested.emit(-1 if key == Qt.Key.Key_PageUp else 1)
        elif event.matches(QKeySequence.StandardKey.Undo) and not self.document().isUndoAvailable():
            if not event.isAutoRepeat():
                self.undo_exhausted.emit()
        else:
            super().keyPressEvent(event)

    def take_over(self, event: QEvent) -> None:
        """What was typed elsewhere. Under an input method the focus stays there until a key such as Enter, since moving
        it would drop the keys that are still on their way.
        """
        if self.isVisible():
            if isinstance(event, QKeyEvent):
                is_writing = event.key() == Qt.Key.Key_Backspace or (event.text() and event.text().isprintable())
                if not (self._was_composed_elsewhere and is_writing):
                    self.setFocus()
                self.keyPressEvent(event)
            elif isinstance(event, QInputMethodEvent):
                self._was_composed_elsewhere = True
                self.inputMethodEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.is_composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._was_composed_elsewhere = False
        self.focus_changed.emit(True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.is_composing = False
        self.focus_changed.emit(False)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() or source.hasImage() or source.hasUrls()

    def insertFromMimeData(self, source: QMimeData) -> None:
        text = source.text()
        # A spreadsheet offers a picture of its cells beside their text; a browser offers a picture's address.
        only_an_address = text.startswith(("http://", "https://", "data:")) and len(text.split(maxsplit=1)) == 1
        if files := local_files(source):
            self.files_given.emit(files)
        elif source.hasImage() and (not text.strip() or only_an_address):
            image = source.imageData()
            self.image_given.emit(image if isinstance(image, QImage) else image.toImage())
        elif len(text) > HUGE_PASTE:
            self.huge_text_given.emit(text)
        else:
            self.insertPlainText(text)
            self.ensureCursorVisible()
            if only_an_address and text.startswith("http"):
                self.link_pasted.emit(text.strip())

    def _enter(self, modifiers: Qt.KeyboardModifier) -> None:
        if self.is_composing:
            return
        sending = _NO_MODIFIER if self._settings.get(ENTER_SENDS) else Qt.KeyboardModifier.ShiftModifier
        if modifiers in (sending, Qt.KeyboardModifier.ControlModifier):
            self.submitted.emit()
        else:
            self.insertPlainText("\n")
            self.ensureCursorVisible()

    def _restyle(self) -> None:
        self.setFont(self._theme.font("body"))
        # The placeholder is drawn in the viewport's font. `give_viewport` says why that is not asked for here.
        self.setStyleSheet(f"#qt_scrollarea_viewport {{ font-size: {self.font().pixelSize()}px; }}")
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self._fit()

    def _fit(self) -> None:
        line, margins = self.fontMetrics().lineSpacing(), 2 * self.document().documentMargin()
        wanted, most = math.ceil(self.document().size().height()), math.ceil(self._most_lines * (line + 1) + margins)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAsNeeded if wanted > most else policy.ScrollBarAlwaysOff)
        self.setFixedHeight(max(min(wanted, most), math.ceil(line + margins)))
