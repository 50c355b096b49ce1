"""Labels in which outside text stays text. Qt otherwise guesses at HTML, and loads the files that it names."""

import re

from PySide6.QtCore import QEvent, QLocale, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QGraphicsDropShadowEffect, QLabel, QSizePolicy, QToolTip, QWidget

from chatdesk.session.titles import shorten
from chatdesk.ui.widgets.theme import Theme

_LONGEST_TOOLTIP = 1000
_TOOLTIP_LINE = re.compile(r".{0,70}\n|.{1,70}(?: +|$)|.{70}")
_LONGEST_MENU_ITEM = 60
_SHADOW = QColor(0, 0, 0, 70)


def plain_tooltip(text: str) -> str:
    """For `setToolTip` and `ToolTipRole`. It is not HTML, whose tags a screen reader would spell out.

    Qt takes text for HTML by its first tag or `&lt;`, so an invisible joiner spoils those. Nor does it wrap plain text.
    """
    lines = _TOOLTIP_LINE.findall(shorten(text, _LONGEST_TOOLTIP))
    return "\n".join(line.rstrip(" \n") for line in lines).replace("<", "<\u2060").replace("&lt;", "&\u2060lt;")


def menu_text(text: str) -> str:
    """For the text of a menu item, button, tab or check box, where `&` and a tab have meanings."""
    return shorten(" ".join(text.split()), _LONGEST_MENU_ITEM).replace("&", "&&")


def size_text(size: int) -> str:
    """Such as "12 kB", "1.4 MB", "145 MB" or "2.1 GB"."""
    decimals = int(10**6 <= size < 10**8 or size >= 10**9)
    return QLocale().formattedDataSize(size, decimals, QLocale.DataSizeFormat.DataSizeSIFormat)


class Label(QLabel):
    """`role` is one of those at the top of resources/style/app.qss. Change it with `style.restyle`."""

    def __init__(
        self,
        text: str = "",
        role: str = "",
        *,
        wrap: bool = False,
        selectable: bool = False,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setText(text)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)


class ElidedLabel(Label):
    """One line that ends in "…" where it does not fit, and then shows in full as a tooltip."""

    def __init__(self, text: str = "", role: str = "", *, parent: QWidget | None = None) -> None:
        super().__init__(text, role, parent=parent)
        self.elide = Qt.TextElideMode.ElideRight
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        self.ensurePolished()  # Its role may make the font wider.
        return QSize(self.fontMetrics().horizontalAdvance(self._line()) + 2, self.minimumSizeHint().height())

    def minimumSizeHint(self) -> QSize:
        self.ensurePolished()
        return QSize(self.fontMetrics().horizontalAdvance("…"), self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        place = self.alignment() | Qt.AlignmentFlag.AlignAbsolute  # Or Hebrew would go to the other side.
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(self.foregroundRole()))
            painter.drawText(self.contentsRect(), place.value, self._shown())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and not self.toolTip() and self._shown() != self._line():
            QToolTip.showText(self.cursor().pos(), plain_tooltip(self.text()), self)
            return True
        return super().event(event)

    def _line(self) -> str:
        return " ".join(self.text()[:_LONGEST_TOOLTIP].split())

    def _shown(self) -> str:
        return self.fontMetrics().elidedText(self._line(), self.elide, self.contentsRect().width())


class IconLabel(QLabel):
    """A picture from resources/icons that follows the theme."""

    def __init__(self, theme: Theme, name: str, colour: str = "muted", size: int = 16) -> None:
        super().__init__()
        self._theme, self._size = theme, size
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.set_icon(name, colour)
        theme.changed.connect(self._redraw)

    def set_icon(self, name: str, colour: str = "muted") -> None:
        self._name, self._colour = name, colour
        self._redraw()

    def _redraw(self) -> None:
        self.setPixmap(self._theme.pixmap(self._name, self._colour, self._size, self.devicePixelRatioF()))


class Surface(QFrame):
    """A themed background: page, sidebar, raised, card, popup, info, warning or danger."""

    def __init__(self, surface: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setProperty("surface", surface)

    def cast_shadow(self) -> None:
        """For what floats over the page."""
        self.setGraphicsEffect(QGraphicsDropShadowEffect(self, blurRadius=28, xOffset=0, yOffset=6, color=_SHADOW))


def divider() -> QFrame:
    line = Surface("divider")
    line.setFixedHeight(1)
    return line
