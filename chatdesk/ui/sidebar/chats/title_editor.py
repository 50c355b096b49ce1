"""Renaming a chat where its row is."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from chatdesk.session.card import Card
from chatdesk.session.titles import MAX_TITLE_LENGTH
from chatdesk.translation import tr
from chatdesk.ui.widgets.composing import finish_composing

_ENDING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)


class TitleEditor(QLineEdit):
    """Not the view's own editor, which would close whenever a reply moved a row. `on_end` gets None for Esc."""

    def __init__(self, card: Card, parent: QWidget, on_end: Callable[[str | None], object]) -> None:
        super().__init__(card.shown_title, parent)
        self.card = card
        self._on_end: Callable[[str | None], object] | None = on_end
        self.setAccessibleName(tr("Chat title"))
        self.setMaxLength(MAX_TITLE_LENGTH)
        self.setSelection(len(self.text().encode("utf-16-le")) // 2, -MAX_TITLE_LENGTH)

    def finish(self, *, keep: bool) -> None:
        on_end, self._on_end = self._on_end, None
        if on_end:
            finish_composing()
            on_end(self.text() if keep else None)
            self.hide()
            self.deleteLater()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.key() in _ENDING_KEYS)
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENDING_KEYS:
            self.finish(keep=event.key() != Qt.Key.Key_Escape)
        else:
            super().keyPressEvent(event)
        event.accept()  # Or the list underneath would act on it.

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.finish(keep=True)
