"""Text that an input method is still composing. It is on screen, but not yet in the text of its box."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QGuiApplication, QWindow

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
