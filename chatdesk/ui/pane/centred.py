"""The reading column."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from chatdesk.ui.kit.layout import column
from chatdesk.ui.kit.theme import COLUMN_WIDTH, GUTTER, Theme


class Centred(QWidget):
    """Keeps `content` in the middle, no wider than `width`, with a gutter on either side."""

    def __init__(self, theme: Theme, content: QWidget, width: int = COLUMN_WIDTH, bottom: int = 0) -> None:
        super().__init__()
        self._theme, self._width, self._bottom = theme, width, bottom
        self._column = column(content, on=self)
        theme.changed.connect(self._centre)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())  # Or wide margins would stop the window from shrinking.

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._centre()

    def _centre(self) -> None:
        side = max(self._theme.px(GUTTER), (self.width() - self._theme.px(self._width)) // 2)
        self._column.setContentsMargins(side, 0, side, self._bottom)
