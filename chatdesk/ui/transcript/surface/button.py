"""The buttons inside messages. They paint themselves, since a style sheet is too slow for widgets that are recycled."""

from PySide6.QtCore import QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QWidget

from chatdesk.session.events import Part
from chatdesk.translation import tr
from chatdesk.ui.transcript.drawing.look import Look
from chatdesk.ui.transcript.drawing.piece import Control
from chatdesk.ui.widgets.labels import plain_tooltip, size_text

_CONFIRMATION_MS = 1500
_SMOOTHLY = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


class ControlButton(QAbstractButton):
    def __init__(self, look: Look, control: Control, parent: QWidget) -> None:
        super().__init__(parent)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The canvas hands the focus round in reading order.
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.revealed = False
        self._confirming = False
        self.control = control
        self._label_self()
        self.assign(look, control)

    def assign(self, look: Look, control: Control) -> None:
        before, self._look, self.control = self.control.offer, look, control
        if before[1:] != control.offer[1:]:
            self._confirming = False
            self._label_self()

    def confirm(self) -> None:
        """Show a tick for a moment."""
        self._set_confirming(True)
        QTimer.singleShot(_CONFIRMATION_MS, self, lambda: self._set_confirming(False))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        elif event.key() == Qt.Key.Key_Space:
            super().keyPressEvent(event)
        else:
            event.ignore()

    def changeEvent(self, event: QEvent) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.control.on_hover and not self.revealed:
            return
        with QPainter(self) as painter:
            painter.setRenderHints(_SMOOTHLY)
            area = QRectF(self.rect())
            if self.control.part:
                self._paint_file(painter, area, self.control.part)
            elif self.control.kind != "clear":
                self._paint_button(painter, area)
            if self.hasFocus():
                self._outline(painter, area, "accent", 2)

    def _label_self(self) -> None:
        offer = self.control.offer
        self.setAccessibleName(offer.name or offer.label)
        self.setToolTip(plain_tooltip(offer.name))
        self.setEnabled(offer.enabled)

    def _set_confirming(self, confirming: bool) -> None:
        self._confirming = confirming
        self.update()

    def _paint_button(self, painter: QPainter, area: QRectF) -> None:
        look, offer, kind = self._look, self.control.offer, self.control.kind
        hovered = self.isEnabled() and (self.underMouse() or self.isDown())
        if hovered or kind == "outlined":
            look.fill(painter, area, "pressed" if hovered else "popup", look.px(6))
        if kind == "outlined":
            self._outline(painter, area, "border", 1)
        colour = {"link": "accent", "outlined": "text"}.get(kind, "text" if hovered else "muted")
        colour = colour if self.isEnabled() else "disabled"
        x = look.px(8 if offer.label else 6)
        if offer.icon:
            icon, tint = ("check", "success") if self._confirming else (offer.icon, colour)
            look.icon(painter, icon, tint, x, area.center().y(), 15 if offer.label else 16)
            x += look.px(20)
        if offer.label:
            look.label(painter, area.adjusted(x, 0, 0, 0), offer.label, "control", colour)

    def _paint_file(self, painter: QPainter, area: QRectF, part: Part) -> None:
        look, px = self._look, self._look.px
        look.fill(painter, area, "raised" if self.underMouse() and self.isEnabled() else "popup", px(8))
        if part.is_image and part.blob:
            if image := look.thumbnail(part.blob):
                shape = QPainterPath()
                shape.addRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), px(8), px(8))
                painter.setClipPath(shape)
                size = (area.size() * self.devicePixelRatioF()).toSize()
                painter.drawImage(area, image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation))
                painter.setClipping(False)
            else:
                look.icon(painter, "image", "muted", area.center().x() - px(12), area.center().y(), 24)
        else:
            missing = tr("File not included")
            detail = size_text(part.size or len(part.text)) if part.blob or part.text else missing
            look.icon(painter, "image" if part.is_image else "file-text", "muted", px(12), area.center().y(), 20)
            line = QRectF(px(42), px(6), area.width() - px(50), px(19))
            look.label(painter, line, self.control.offer.label, "control", "text")
            look.label(painter, line.translated(0, px(17)), detail)
        self._outline(painter, area, "border", 1)

    def _outline(self, painter: QPainter, area: QRectF, colour: str, width: int) -> None:
        radius, inset = self._look.px(8 if self.control.part else 6), width / 2
        painter.setPen(QPen(self._look.colour(colour), width))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area.adjusted(inset, inset, -inset, -inset), radius, radius)
