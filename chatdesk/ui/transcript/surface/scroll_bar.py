"""The scroll bar. It works from guessed heights, which give way to measured ones as messages come into view."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollBar, QWidget

from chatdesk.session.events import TEXT, Message
from chatdesk.translation import tr
from chatdesk.ui.transcript.content.conversation import TranscriptItem
from chatdesk.ui.transcript.surface.row import guessed_height
from chatdesk.ui.transcript.surface.scroller import Scroller

LINE_STEP = 48
PAGE_SHARE = 0.88
_AROUND_THE_WORDS = 70


class TranscriptScrollBar(QScrollBar):
    moved = Signal()

    def __init__(self, scroller: Scroller, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self.setAccessibleName(tr("Position in the chat"))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.reset(scroller)
        self.valueChanged.connect(self._go_to)
        self.sliderReleased.connect(self.moved)

    def reset(self, scroller: Scroller) -> None:
        self._scroller = scroller
        self._entries: Sequence[TranscriptItem] = ()
        self._heights: list[float] = []  # At 100% zoom.
        self._known: dict[str, float] = {}
        self._shown_value = 0

    def follow(self) -> None:
        """Show where the scroller is. While the handle is held its scale stays put, or it would slip away."""
        scroller = self._scroller
        self._take_entries()
        if self.isSliderDown() or not scroller.placed:
            self.setVisible(bool(scroller.placed))
            return
        scale, top = self._scale(), scroller.placed[0]
        rows = {placed.cursor.entry: placed.row for placed in scroller.placed}
        sections = {index: row.section_heights() for index, row in rows.items()}
        for index, row in rows.items():
            self._heights[index] = self._known[row.entry.id] = sum(sections[index]) / scale
        within = sum(sections[top.cursor.entry][: top.cursor.section])
        within += sum([piece.height for piece in top.row.pieces(top.cursor.section)[: top.cursor.piece]])
        above = max(0, round(sum(self._heights[: top.cursor.entry]) * scale + within - top.y))
        reach = above if scroller.following else max(above + 1, round(sum(self._heights) * scale) - scroller.height)
        self.blockSignals(True)
        self.setRange(0, reach)
        self.setPageStep(round(scroller.height * PAGE_SHARE))
        self.setSingleStep(LINE_STEP // 3)
        self.setValue(above)
        self.blockSignals(False)
        self._shown_value = above
        self.setVisible(reach > 0)

    def _take_entries(self) -> None:
        """A chat changes at its end, and all before a message that has kept its place is taken to be as it was."""
        before, entries, known = self._entries, self._scroller.rows.conversation.entries, self._known
        if entries is not before:
            kept = min(len(before), len(entries))
            while kept and not (isinstance(last := entries[kept - 1], Message) and last.id == before[kept - 1].id):
                kept -= 1
            self._entries = entries
            self._heights[kept:] = [known.get(e.id) or known.setdefault(e.id, _guess(e)) for e in entries[kept:]]

    def _scale(self) -> float:
        return self._scroller.rows.look.px(1000) / 1000

    def _go_to(self, value: int) -> None:
        scroller = self._scroller
        self._take_entries()
        if value >= self.maximum() or not self._heights:
            scroller.restore(None)
        elif value == 0:
            scroller.hold(self._entries[0].id, 0, 0, scroller.height)
        elif abs(value - self._shown_value) <= scroller.height and not self.isSliderDown():
            scroller.scroll_by(value - self._shown_value)
        else:
            index, share = _locate(self._heights, value / self._scale())
            row = scroller.rows.at(index)
            heights = row.section_heights()
            section, share = _locate(heights, share * sum(heights))
            heights = [piece.height for piece in row.pieces(section)] or [0]
            piece, share = _locate(heights, share * sum(heights))
            scroller.hold(row.entry.id, section, piece, -round(share * heights[piece]))
        self.moved.emit()


def _locate(heights: Sequence[float], position: float) -> tuple[int, float]:
    """Which of a stack holds a position, and how far down it that is."""
    tops = list(accumulate(heights, initial=0.0))
    index = min(bisect_right(tops, position), len(heights)) - 1
    return index, min(1.0, (position - tops[index]) / heights[index]) if heights[index] else 0.0


def _guess(entry: TranscriptItem) -> float:
    characters = 0
    for part in entry.parts if isinstance(entry, Message) else ():
        characters += len(part.text) if part.kind == TEXT else 80
    return _AROUND_THE_WORDS + guessed_height(characters)
