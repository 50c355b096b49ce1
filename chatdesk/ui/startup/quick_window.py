"""The small window of `chatdesk --quick`."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QCursor, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from chatdesk.translation import tr
from chatdesk.ui.startup.early_keys import EarlyKeys
from chatdesk.ui.widgets.theme import Theme

_USUAL_SIZE, _SMALLEST_SIZE = QSize(620, 480), QSize(440, 320)


class QuickWindow(QStackedWidget):
    """It holds a chat, or while the vault is locked the main window's unlock page. Closing only hides it."""

    dismissed = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setWindowTitle(tr("Quick ask — chatdesk"))
        self.setMinimumSize(_SMALLEST_SIZE)
        screen = (QGuiApplication.screenAt(QCursor.pos()) or self.screen()).availableGeometry()
        self.resize((_USUAL_SIZE * theme.zoom).boundedTo(screen.size()))
        self.move(screen.center() - self.rect().center())
        self.early_keys = EarlyKeys(self)

    def show_page(self, page: QWidget) -> None:
        self.setCurrentIndex(self.addWidget(page))
        page.setFocus()

    def come_forward(self) -> None:
        self.showNormal()
        self.raise_()
        self.activateWindow()

    def dismiss(self) -> None:
        self.early_keys.take()
        self.hide()
        self.dismissed.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.isVisible():
            event.ignore()  # Qt would quit with the last window, before a reply has ended.
            self.dismiss()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        else:
            self.early_keys.add(event)
