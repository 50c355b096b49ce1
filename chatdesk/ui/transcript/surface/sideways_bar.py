"""The scroll bar under a block that is wider than the column."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollBar, QStyleOptionSlider, QWidget

from chatdesk.translation import tr
from chatdesk.ui.transcript.drawing.look import Look
from chatdesk.ui.transcript.drawing.piece import Sideways

_TRACK_HEIGHT = 5


class SidewaysBar(QScrollBar):
    def __init__(self, look: Look, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._look = look
        self.setAccessibleName(tr("Scroll sideways"))
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setSingleStep(20)
        self._sideways = Sideways()
        self.valueChanged.connect(self._scroll)

    def assign(self, look: Look, sideways: Sideways, area: QRect) -> None:
        self._look, self._sideways = look, sideways
        self.blockSignals(True)
        self.setRange(0, sideways.reach)
        self.setPageStep(round(sideways.room))
        self.setValue(sideways.offset)
        self.blockSignals(False)
        self.setGeometry(area)
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        """On a track as wide as its block, which shows what it belongs to and how much is hidden."""
        option, style = QStyleOptionSlider(), self.style()
        self.initStyleOption(option)
        handle = style.subControlRect(
            style.ComplexControl.CC_ScrollBar, option, style.SubControl.SC_ScrollBarSlider, self
        )
        track = QRectF(0, self.height() - _TRACK_HEIGHT, self.width(), _TRACK_HEIGHT)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._look.fill(painter, track, "divider", _TRACK_HEIGHT / 2)
            track.setLeft(handle.left())
            track.setWidth(handle.width())
            self._look.fill(painter, track, "muted" if self.underMouse() else "outline", _TRACK_HEIGHT / 2)

    def _scroll(self, value: int) -> None:
        self._sideways.scroll_to(value)
        if parent := self.parentWidget():
            parent.update()
