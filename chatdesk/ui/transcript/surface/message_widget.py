"""The part of one message that is in view. A handful of these serve a chat of any length."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QEnterEvent, QInputMethodEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from chatdesk.translation import tr
from chatdesk.ui.transcript.content.controls import Footer
from chatdesk.ui.transcript.drawing.look import Look
from chatdesk.ui.transcript.drawing.piece import Control
from chatdesk.ui.transcript.drawing.text_box import Mark
from chatdesk.ui.transcript.surface import fade
from chatdesk.ui.transcript.surface.button import ControlButton
from chatdesk.ui.transcript.surface.row import Row
from chatdesk.ui.transcript.surface.scroller import Placed
from chatdesk.ui.widgets.notices import is_heard

if TYPE_CHECKING:
    from chatdesk.ui.transcript.surface.sideways_bar import SidewaysBar

_BAR_HEIGHT = 12
_HALF_A_HEAD = 16
_ARCHIVED_OPACITY = 0.7  # Body text keeps a contrast above 4.5 to 1.
_HALO = 12  # How far a message's tint and focus ring reach beyond the column.


class Decoration(NamedTuple):
    tinted: bool = False
    focused: bool = False
    ringed: bool = False


class MessageWidget(QLabel):
    """A label only so that assistive tools take its accessible name for text. It paints its pieces instead."""

    triggered = Signal(str, object)  # The entry's id and the ControlButton.

    def __init__(self, marks_of: Callable[[Placed], Sequence[Mark]], parent: QWidget) -> None:
        super().__init__(parent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self.setMouseTracking(True)
        self.entry_id = ""
        self.placed: Sequence[Placed] = ()
        self._marks_of = marks_of
        self._column_x = 0
        self._decoration = Decoration()
        self._spoken, self._is_read = "", False
        self.setAccessibleDescription(tr("F7 reads it line by line."))
        self._buttons: dict[Hashable, ControlButton] = {}
        self._spare: list[ControlButton] = []
        self._bars: list[SidewaysBar] = []

    @property
    def buttons(self) -> list[ControlButton]:
        """In reading order."""
        return list(self._buttons.values())

    def buttons_of(self, placed: Placed) -> list[ControlButton]:
        """Those of one piece that can be pressed."""
        own = (self._buttons[key] for key, _, y in self._controls() if y == placed.y and key != "floating")
        return [button for button in own if button.isEnabled()]

    def present(self, placed: Sequence[Placed], column_x: int, decoration: Decoration) -> None:
        canvas, row = self.parentWidget(), placed[0].row
        assert canvas is not None
        self.entry_id, self.placed, self._column_x, self._decoration = row.entry.id, placed, column_x, decoration
        self.setGeometry(0, placed[0].y, canvas.width(), placed[-1].bottom - placed[0].y)
        self._name(row, is_read=decoration.focused and is_heard())
        self._place_buttons(placed[0].piece.look)
        self._place_bars(canvas.height() - placed[0].piece.look.px(fade.FOOT_DEPTH) // 2)
        self._reveal_buttons()
        self.show()

    def park(self) -> None:
        """Out of sight but not hidden, so that it keeps the keyboard and a drag that began on it."""
        self.placed = ()
        self.move(0, -self.height() - 1)

    def release(self) -> None:
        self.hide()
        self.entry_id, self.placed, self._spoken = "", (), ""
        self._is_read = False
        self.setAccessibleName("")

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        """Qt hands keys up to the canvas, but not these."""
        QApplication.sendEvent(self.parent() or self.window(), event)

    def enterEvent(self, event: QEnterEvent) -> None:
        self._reveal_buttons()

    def leaveEvent(self, event: QEvent) -> None:
        self._reveal_buttons()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.placed:
            return
        top, dirty, active = self.placed[0].y, event.rect(), self._is_active()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_decoration(painter)
            for placed in self.placed:
                if placed.y - top <= dirty.bottom() and placed.bottom - top > dirty.top():
                    is_faded = placed.row.facts.archived and not (active or isinstance(placed.piece.block, Footer))
                    painter.setOpacity(_ARCHIVED_OPACITY if is_faded else 1)
                    painter.translate(self._column_x, placed.y - top)
                    placed.piece.paint(painter, self._marks_of(placed), active)
                    painter.resetTransform()

    def _name(self, row: Row, is_read: bool) -> None:
        if is_read and row.facts.live and self._is_read:
            return  # A screen reader would start over with every word that arrives.
        # It stays so, or the keyboard would come back from a dialog to the plainer name.
        self._is_read = is_read or (self._is_read and not row.facts.live)
        if (spoken := row.described() if self._is_read else row.spoken()) is not self._spoken:
            self._spoken = spoken
            self.setAccessibleName(spoken)

    def _is_active(self) -> bool:
        return self._decoration.focused or self.underMouse()

    def _reveal_buttons(self) -> None:
        active = self._is_active()
        for button in self._buttons.values():
            button.revealed = active
        self.update()

    def _paint_decoration(self, painter: QPainter) -> None:
        if not (self._decoration.tinted or self._decoration.ringed):
            return
        piece = self.placed[0].piece
        look, halo = piece.look, piece.look.px(_HALO)
        # Where the message goes on out of view, so does its outline.
        above = 4 * halo if self.placed[0].y < 0 and self.placed[0].cursor[1:] > (1, 0) else 0
        below = 0 if self.placed[-1].cursor.section == len(self.placed[0].row.sections) - 1 else 4 * halo
        area = QRectF(self._column_x - halo, 1 - above, piece.width + 2 * halo, self.height() - 2 + above + below)
        painter.setBrush(look.colour("accent_soft") if self._decoration.tinted else Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(look.colour("accent"), 2) if self._decoration.ringed else Qt.PenStyle.NoPen)
        painter.drawRoundedRect(area, look.px(10), look.px(10))

    def _place_buttons(self, look: Look) -> None:
        before, self._buttons = self._buttons, {}
        for key, control, y in self._controls():
            button = self._buttons[key] = before.pop(key) if key in before else self._new_button(look, control)
            if button.hasFocus() and not control.offer.enabled:
                self.setFocus()
            button.assign(look, control)
            button.setGeometry(control.area.translated(self._column_x, y - self.placed[0].y))
            button.show()
        for button in before.values():
            if button.hasFocus():
                self.setFocus()
            button.hide()
            self._spare.append(button)

    def _controls(self) -> Iterator[tuple[Hashable, Control, int]]:
        """Each with its key, and the place on the canvas from which its area counts."""
        # A listing's own Copy is of no use once half of it has left the view.
        top = next((placed for placed in self.placed if placed.bottom > placed.piece.look.px(_HALF_A_HEAD)), None)
        if top and top.y <= top.piece.look.px(_HALF_A_HEAD) and (floating := top.piece.floating_control()):
            end = max(placed.bottom for placed in self.placed if placed.piece.sideways is top.piece.sideways)
            yield "floating", floating, min(0, end - floating.area.bottom() - floating.area.top())
        for placed in self.placed:
            for number, control in enumerate(placed.piece.controls()):
                # A footer's buttons are the same ones in every branch, so the focus stays on the switcher.
                is_footer = isinstance(placed.piece.block, Footer)
                yield control.offer.name if is_footer else (*placed.cursor[1:], number), control, placed.y

    def _new_button(self, look: Look, control: Control) -> ControlButton:
        if self._spare:
            return self._spare.pop()
        button = ControlButton(look, control, self)
        button.clicked.connect(self._pass_on_click)
        return button

    def _pass_on_click(self) -> None:
        self.triggered.emit(self.entry_id, self.sender())

    def _place_bars(self, visible_height: int) -> None:
        """Each sits at the foot of as much of its block as is in view, so a long listing's is always in reach."""
        lowest = {placed.piece.sideways: placed for placed in self.placed if placed.piece.sideways}
        wide = [(sideways, placed) for sideways, placed in lowest.items() if sideways.reach]
        look = self.placed[0].piece.look
        while len(self._bars) < len(wide):
            from chatdesk.ui.transcript.surface.sideways_bar import SidewaysBar

            self._bars.append(SidewaysBar(look, self))
        for bar, (sideways, placed) in zip(self._bars, wide, strict=False):
            y = min(placed.bottom, visible_height) - self.placed[0].y - _BAR_HEIGHT
            bar.assign(
                look, sideways, QRect(self._column_x + placed.piece.left + 4, y, placed.piece.room - 8, _BAR_HEIGHT)
            )
        for bar in self._bars[len(wide) :]:
            bar.hide()
