"""The scrolling surface: it gives each message in view a widget from a pool, and knows what is marked in them."""

import time
from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from chatdesk.right_of_way import RightOfWay
from chatdesk.translation import tr
from chatdesk.ui.transcript.content.conversation import Conversation
from chatdesk.ui.transcript.content.matching import occurrences
from chatdesk.ui.transcript.content.place import Spot
from chatdesk.ui.transcript.drawing.background import Background
from chatdesk.ui.transcript.drawing.code import CodePanel, LinesPiece, ListingPiece
from chatdesk.ui.transcript.drawing.look import BlobReader, Look
from chatdesk.ui.transcript.drawing.text_box import Mark
from chatdesk.ui.transcript.surface.fade import Fade
from chatdesk.ui.transcript.surface.message_widget import Decoration, MessageWidget
from chatdesk.ui.transcript.surface.row import Rows
from chatdesk.ui.transcript.surface.scroll_bar import TranscriptScrollBar
from chatdesk.ui.transcript.surface.scroller import Placed, Scroller
from chatdesk.ui.transcript.surface.selection import Point, Selection
from chatdesk.ui.widgets.theme import COLUMN_WIDTH, GUTTER, Theme

_SLICE = 0.003  # Seconds of colouring or laying out ahead that may go into one frame.
_FIRST_SLICE = 0.001  # Enough for a short listing, which then never shows plain.
_FRAME_MS = 20
_BAR_WIDTH = 12
_KEPT_DIAGRAMS = 24  # More than fit on a screen. Each is a megabyte or so.


class Highlights(NamedTuple):
    """Folded words to mark: in one entry, or in all if that is empty. `chosen` begins the one that stands out."""

    needles: tuple[str, ...] = ()
    entry: str = ""
    chosen: Point | None = None


class Canvas(QWidget):
    triggered = Signal(str, object)
    laid_out = Signal()

    def __init__(self, theme: Theme, read_blob: BlobReader | None, right_of_way: RightOfWay, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName(tr("Messages"))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)  # What is typed here is for the composer.
        self.setMouseTracking(True)
        self._theme, self._read_blob = theme, read_blob
        self._right_of_way = right_of_way
        self._frame_ended = QTimer(self, singleShot=True)
        self._frame_ended.timeout.connect(right_of_way.release)
        self.background = Background(right_of_way, self)
        self.diagrams = Background(right_of_way, self, _KEPT_DIAGRAMS)  # Apart, so that colours never wait for one.
        self.column_x = 0
        self.by_keyboard = False  # Whether the focus came by a key, and so is drawn.
        self._widgets: dict[str, MessageWidget] = {}
        self._spare: list[MessageWidget] = []
        self._stacking: list[str] = []
        self._begin(Conversation())
        self._top_fade, self._foot_fade = Fade(theme, self, at_top=True), Fade(theme, self, at_top=False)
        self.bar = TranscriptScrollBar(self.scroller, self)
        self.bar.hide()
        self.bar.moved.connect(self.lay_out)
        self._colourer = QTimer(self, singleShot=True)
        self._colourer.timeout.connect(self._colour)
        self._looking_ahead = QTimer(self, singleShot=True, interval=80)
        self._looking_ahead.timeout.connect(self._look_ahead)
        self.background.arrived.connect(self._take_arrivals)
        self.diagrams.arrived.connect(self._take_arrivals)
        theme.changed.connect(self._restyle)

    @property
    def is_settled(self) -> bool:
        """Whether everything in view has its final look."""
        return self.background.is_idle and self.diagrams.is_idle and not self._colourer.isActive()

    def start(self, conversation: Conversation) -> None:
        """Begin on another chat, keeping nothing of this one."""
        if self.has_focus_within():
            self.setFocus()
        self.background.forget("thumbnail")
        self._begin(conversation)
        self.bar.reset(self.scroller)
        self._release([*self._widgets])

    def lay_out(self) -> None:
        self._right_of_way.claim()
        self._right_of_way.note_busy()
        self._frame_ended.start(0)
        px, scroller = self._theme.px, self.scroller
        width = max(px(120), min(px(COLUMN_WIDTH), self.width() - 2 * px(GUTTER)))
        if width != scroller.width:
            scroller.reflow()
        self.column_x, scroller.width, scroller.height = (self.width() - width) // 2, width, self.height()
        scroller.lay_out()
        placed, size = scroller.placed, (self.width(), self.height())
        self._top_fade.fit(*size, has_more=bool(placed) and placed[0].y <= 0)
        self._foot_fade.fit(*size, has_more=bool(placed) and placed[-1].bottom >= self.height())
        self.present()
        self.bar.follow()
        if self.bar.isSliderDown():  # What flies past need not be coloured.
            self._colourer.start(4 * _FRAME_MS)
        else:
            self._colour(_FIRST_SLICE, _FRAME_MS)
        self._looking_ahead.start()
        self.laid_out.emit()

    def present(self) -> None:
        """Bring the widgets up to date. Enough by itself when only marks or the focus have changed."""
        shown = {key: list(group) for key, group in groupby(self.scroller.placed, lambda placed: placed.row.entry.id)}
        self._release([key for key in self._widgets if key not in shown and key != self.current])
        if self.current in self._widgets and self.current not in shown:
            self._widgets[self.current].park()
        run, focused = self.selection.run(), self.has_focus_within()
        for key, placed in shown.items():
            is_current = focused and key == self.current
            decoration = Decoration(
                placed[0].cursor.entry in run or key == self.flashed, is_current, is_current and self.by_keyboard
            )
            self._widget_for(key).present(placed, self.column_x, decoration)
        if list(shown) != self._stacking:  # Assistive tools read children in their stacking order.
            self._stacking = list(shown)
            for key in reversed(self._stacking):
                self._widgets[key].lower()

    def widgets(self) -> list[MessageWidget]:
        """Those in view, from the top."""
        return [self._widgets[key] for key in self._stacking]

    def current_widget(self) -> MessageWidget | None:
        return self._widgets.get(self.current)

    def make_current(self, entry_id: str, by_keyboard: bool) -> None:
        self.current, self.by_keyboard = entry_id, by_keyboard
        widget = self._widgets.get(entry_id)
        (widget or self).setFocus(Qt.FocusReason.OtherFocusReason)
        self.present()

    def hand_over(self, entry_id: str, to: str) -> None:
        """Let a sibling take over an entry's widget, and with it the focus."""
        if entry_id in self._widgets and to not in self._widgets:
            self._widgets[to] = self._widgets.pop(entry_id)
        if self.current == entry_id:
            self.current = to

    def has_focus_within(self) -> bool:
        focus = QApplication.focusWidget()
        return focus is not None and (focus is self or self.isAncestorOf(focus))

    def scroll_by(self, distance: int) -> None:
        self.scroller.scroll_by(distance)
        self.lay_out()

    def placed_at(self, y: float) -> Placed | None:
        """The piece at a height, or the nearest."""
        placed = self.scroller.placed
        return next((one for one in placed if y < one.bottom), placed[-1] if placed else None)

    def point_at(self, position: QPointF) -> Point | None:
        placed = self.placed_at(position.y())
        if placed is None:
            return None
        offset = placed.piece.offset_at(position.x() - self.column_x, position.y() - placed.y)
        return Point(placed.row.entry.id, placed.spot(offset))

    def link_at(self, position: QPointF) -> str:
        placed = self.placed_at(position.y())
        return placed.piece.link_at(position.x() - self.column_x, position.y() - placed.y) if placed else ""

    def reveal(self, entry_id: str, spot: Spot, length: int) -> None:
        """Scroll some text into view, sideways too, unless it is comfortably there."""
        row = self.rows.find(entry_id)
        pieces = row.pieces(spot.section) if row and spot.section < len(row.sections) else []
        if spot.piece >= len(pieces) or not self.scroller.width:
            self.scroller.hold(entry_id, 0, 0, self._theme.px(GUTTER))
            self.lay_out()
            return
        piece = pieces[spot.piece]
        if length and isinstance(piece, LinesPiece):
            piece.sideways.wants_source = True
        piece.refresh()
        piece.arrange(self.scroller.width)
        area, margin = piece.area_of(spot.offset, spot.offset + length), self._theme.px(64)
        if piece.sideways and not piece.left <= area.left() - piece.sideways.offset <= piece.right - area.width():
            piece.sideways.scroll_to(area.left() - piece.left - piece.room / 3)
        y = next((placed.y for placed in self.scroller.placed if placed.piece is piece), None)
        if y is None or not margin <= y + area.top() <= self.height() - margin:
            y = round(self.height() / 3 - area.top())
        self.scroller.hold(entry_id, spot.section, spot.piece, y)
        self.lay_out()

    def turn_over(self, button_y: int) -> None:
        """Swap the diagram whose head is at this height for its source, or back, keeping the head where it is."""
        head = self.placed_at(button_y)
        if head and isinstance(head.piece, ListingPiece):
            head.piece.panel.wants_source = not head.piece.panel.wants_source
            self.scroller.hold_placed(head)
            self.lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.bar.setGeometry(self.width() - _BAR_WIDTH, 0, _BAR_WIDTH, self.height())
        self.lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), self.rows.look.colour("page"))

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason) and self._stacking:
            self.make_current(self.current if self.current in self._stacking else self._stacking[-1], by_keyboard=True)

    def focusNextPrevChild(self, next: bool) -> bool:
        """Tab visits the current message and its buttons, then leaves. The arrow keys move between messages."""
        widget, focus = self.current_widget(), QApplication.focusWidget()
        stops: list[QWidget] = []
        if widget and widget.placed:
            stops = [widget, *(button for button in widget.buttons if button.isEnabled())]
        place = stops.index(focus) + (1 if next else -1) if focus in stops else -1
        is_at_edge = focus in stops and (place == len(stops) or (place == 0 and not next))
        if widget and is_at_edge and self._tab_out_of_view(widget, next):
            return True
        if 0 <= place < len(stops):
            self.by_keyboard = place == 0
            stops[place].setFocus(Qt.FocusReason.OtherFocusReason)
            self.present()
            return True
        if isinstance(focus, MessageWidget) or focus in stops:
            self.setFocus(Qt.FocusReason.OtherFocusReason)
        return super().focusNextPrevChild(next)

    def _tab_out_of_view(self, widget: MessageWidget, forward: bool) -> bool:
        """Only what is in view has buttons, so scroll to the message's next ones."""
        edge = widget.placed[-1 if forward else 0]
        spot = edge.row.controls_beyond(edge.cursor.section, edge.cursor.piece, forward)
        if spot is None:
            return False
        self.scroller.hold(widget.entry_id, *spot, self.height() // 3)
        self.lay_out()
        buttons = [button for one in widget.placed if one.cursor[1:] == spot for button in widget.buttons_of(one)]
        if buttons:
            self.by_keyboard = False
            buttons[0 if forward else -1].setFocus(Qt.FocusReason.OtherFocusReason)
            self.present()
        return bool(buttons)

    def _begin(self, conversation: Conversation) -> None:
        self.rows = Rows(conversation, self._look_for(conversation))
        self.scroller, self.selection = Scroller(self.rows), Selection(self.rows)
        self.highlights = Highlights()
        self.current = self.flashed = ""
        self._stacking = []

    def _look_for(self, conversation: Conversation) -> Look:
        return Look(self._theme, self.background, self.diagrams, self._read_blob, conversation.id)

    def _widget_for(self, entry_id: str) -> MessageWidget:
        if entry_id not in self._widgets:
            if not self._spare:
                self._spare.append(MessageWidget(self._marks_of, self))
                self._spare[0].triggered.connect(self.triggered)
            self._widgets[entry_id] = self._spare.pop()
        return self._widgets[entry_id]

    def _release(self, entry_ids: list[str]) -> None:
        for entry_id in entry_ids:
            widget, focus = self._widgets.pop(entry_id), QApplication.focusWidget()
            if focus is not None and (focus is widget or widget.isAncestorOf(focus)):
                self.setFocus(Qt.FocusReason.OtherFocusReason)
            widget.release()
            self._spare.append(widget)

    def _marks_of(self, placed: Placed) -> list[Mark]:
        entry_id, (needles, only, chosen) = placed.row.entry.id, self.highlights
        marks = []
        if needles and only in ("", entry_id) and placed.row.sections[placed.cursor.section].source:
            for start, end in (found for needle in needles for found in occurrences(needle, placed.piece.block.text)):
                marks.append(Mark(start, end, "found" if (entry_id, placed.spot(start)) == chosen else "highlight"))
        if selected := self.selection.range_in(entry_id, placed.cursor.section, placed.cursor.piece):
            marks.append(Mark(*selected, "selection"))
        return marks

    def _restyle(self) -> None:
        self.rows.restyle(self._look_for(self.rows.conversation))
        self.scroller.reflow()
        self.lay_out()
        self.update()

    def _take_arrivals(self) -> None:
        placed = self.scroller.placed
        steady = next((one for one in placed if one.y >= 0), None)
        if any(one.piece.refresh() for one in placed):
            if steady and not self.scroller.following:
                self.scroller.hold_placed(steady)
            self.lay_out()
        else:
            self._colour()
            self.update()

    def _colour(self, seconds: float = _SLICE, pause_ms: int = 4) -> None:
        for placed in self.scroller.placed:
            panel = placed.piece.sideways
            if isinstance(panel, CodePanel) and placed.piece.height and panel.colour(self.rows.look, seconds):
                self._widgets[placed.row.entry.id].update()
                self._colourer.start(pause_ms)
                return

    def _look_ahead(self) -> None:
        deadline = time.perf_counter() + 2 * _SLICE
        for _ in self.scroller.around():
            if time.perf_counter() > deadline:
                return
