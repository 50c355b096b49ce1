"""Moving the keyboard through the window in reading order, whatever order its widgets were made in."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QScrollArea, QWidget


class TabOrder:
    """A widget belongs to the last of `regions` that holds it. Those in `by_place` are read as lines of text are."""

    def __init__(self, page: QWidget, regions: Sequence[QWidget], by_place: Sequence[QWidget]) -> None:
        self._page, self._regions, self._by_place = page, regions, by_place

    def step(self, forward: bool) -> bool:
        focused = self._page.window().focusWidget()
        stops = self._stops(focused)
        if focused is None or focused not in stops:
            return False
        reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
        _go_to(stops[(stops.index(focused) + (1 if forward else -1)) % len(stops)], reason)
        return True

    def jump(self, panes: Sequence[QWidget]) -> None:
        """To the main control of the next of these that is shown."""
        focused = self._page.window().focusWidget() or self._page
        here = next((place for place, pane in enumerate(panes) if pane.isAncestorOf(focused)), -1)
        stops = self._stops(None)
        for pane in [*panes[here + 1 :], *panes[: here + 1]]:
            main = pane.focusProxy()
            inside = [main] if main and main.isVisible() else [stop for stop in stops if pane.isAncestorOf(stop)]
            if inside:
                _go_to(inside[0], Qt.FocusReason.TabFocusReason)
                return

    def _stops(self, focused: QWidget | None) -> list[QWidget]:
        stops = [
            widget
            for widget in self._chain()
            if self._page.isAncestorOf(widget) and (widget is focused or _takes_tab(widget))
        ]
        return sorted(stops, key=lambda stop: self._position(stop, stops))

    def _chain(self) -> Iterator[QWidget]:
        widget = self._page.nextInFocusChain()
        while widget is not None and widget is not self._page:
            yield widget
            widget = widget.nextInFocusChain()

    def _position(self, widget: QWidget, stops: Sequence[QWidget]) -> tuple[int, ...]:
        holders = [place for place, region in enumerate(self._regions) if region.isAncestorOf(widget)]
        if not holders:
            return (len(self._regions),)
        if (region := self._regions[holders[-1]]) not in self._by_place:
            return (holders[-1],)
        corner = widget.mapTo(region, QPoint())
        bottoms = (stop.mapTo(region, QPoint(0, stop.height())).y() for stop in stops if region.isAncestorOf(stop))
        above = sum(bottom <= corner.y() for bottom in bottoms)  # The same for all on one line.
        return (holders[-1], above, -corner.x() if widget.isRightToLeft() else corner.x())


def _go_to(widget: QWidget, reason: Qt.FocusReason) -> None:
    """A scroll area follows the keyboard by itself only from within, so coming from outside could land out of sight."""
    widget.setFocus(reason)
    holder = widget.parentWidget()
    while holder is not None:
        if isinstance(holder, QScrollArea):
            holder.ensureWidgetVisible(widget)
        holder = holder.parentWidget()


def _takes_tab(widget: QWidget) -> bool:
    takes_tab = bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
    return takes_tab and widget.isVisible() and widget.isEnabled() and widget.focusProxy() is None
