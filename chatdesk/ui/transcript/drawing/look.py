"""The fonts, colours and pictures that every piece draws with."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from PySide6.QtCore import QByteArray, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QGuiApplication, QImage, QPainter, QTextCharFormat
from PySide6.QtSvg import QSvgRenderer

from chatdesk.markup import latex
from chatdesk.markup.blocks import Style
from chatdesk.markup.colouring import SYNTAX_COLOURS, find_lexer
from chatdesk.markup.made import Kind
from chatdesk.translation import tr
from chatdesk.ui.shared.pictures import square_thumbnail
from chatdesk.ui.transcript.drawing.background import PENDING, Background
from chatdesk.ui.widgets.theme import COLUMN_WIDTH, Theme

if TYPE_CHECKING:
    from pygments.lexer import Lexer

    from chatdesk.ui.transcript.drawing.diagrams import Diagram, Sketch

BlobReader = Callable[[str, str], bytes]  # It blocks.

OWN_COLOURS = SYNTAX_COLOURS | {
    "found": ("#ffb55e", "#96560a"),  # Behind the match that Find is on.
}
_LINE_HEIGHTS = {
    "body": 24,
    "h3": 24,
    "heading3": 26,
    "heading2": 28,
    "heading1": 32,
    "code": 20,
    "control": 20,
    "caption": 18,
    "strong": 20,
}
_ON_ONE_LINE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_FORMULA_SCALE = 1.12  # The maths font has small letters for its size.
DIAGRAM_PADDING, TALLEST_DIAGRAM = 14, 560
_THUMBNAIL_SIDE = 360  # Device pixels, which is enough at 200% and for most zooms.


class Picture(Struct):
    """A formula at the size of the text around it."""

    drawing: latex.Drawing
    scale: float
    _image: QImage | None = None
    _made_for: tuple[int, float] = (0, 0.0)

    @property
    def width(self) -> float:
        return self.drawing.width * self.scale

    @property
    def ascent(self) -> float:
        return self.drawing.ascent * self.scale

    @property
    def descent(self) -> float:
        return self.drawing.descent * self.scale

    def paint(self, painter: QPainter, x: float, baseline: float, colour: QColor, shrink: float = 1.0) -> None:
        ratio = painter.device().devicePixelRatioF()
        if self._image is None or self._made_for != (colour.rgb(), ratio * shrink):
            self._image, self._made_for = self._render(colour, ratio * shrink), (colour.rgb(), ratio * shrink)
            self._image.setDevicePixelRatio(ratio)
        painter.drawImage(QPointF(round(x), round(baseline - self.ascent * shrink)), self._image)

    def _render(self, colour: QColor, ratio: float) -> QImage:
        area = QRectF(0, 0, self.width * ratio, (self.ascent + self.descent) * ratio)
        image = QImage(int(area.width()) + 1, int(area.height()) + 1, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(0)
        painter = QPainter(image)
        QSvgRenderer(QByteArray(self.drawing.svg)).render(painter, area)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(image.rect(), colour)
        painter.end()
        return image


class Look:
    """Made anew when the theme or the zoom changes, along with everything that was laid out with it."""

    def __init__(
        self, theme: Theme, background: Background, diagrams: Background, read_blob: BlobReader | None, session_id: str
    ) -> None:
        self.theme = theme
        self.px = cache(theme.px)
        self._background, self._diagrams = background, diagrams
        self._read_blob = read_blob
        self._session_id = session_id
        self._fonts = {role: theme.font(role) for role in _LINE_HEIGHTS}
        self._metrics = {role: QFontMetricsF(font) for role, font in self._fonts.items()}
        self._colours: dict[str, QColor] = {}
        self._formats: dict[tuple[Any, ...], QTextCharFormat] = {}
        self._widths: dict[tuple[str, str], int] = {}
        self._blank_sketches: dict[float, Sketch] = {}  # By the screens' pixel ratio.

    def font(self, role: str) -> QFont:
        return self._fonts[role]

    def metrics(self, role: str) -> QFontMetricsF:
        return self._metrics[role]

    def line_height(self, role: str) -> int:
        return self.px(_LINE_HEIGHTS[role])

    def colour(self, role: str) -> QColor:
        if role not in self._colours:
            self._colours[role] = (
                QColor(OWN_COLOURS[role][self.theme.is_dark]) if role in OWN_COLOURS else self.theme.colour(role)
            )
        return self._colours[role]

    def format(self, style: int, colour: str = "", role: str = "body") -> QTextCharFormat:
        key = (style, colour, role)
        if key not in self._formats:
            made = self._formats[key] = QTextCharFormat()
            if style & Style.CODE:
                font = self.theme.font("code")
                font.setPixelSize(round(self._fonts[role].pixelSize() * 0.88))
                made.setFont(font, QTextCharFormat.FontPropertiesInheritanceBehavior.FontPropertiesSpecifiedOnly)
            if style & Style.STRONG:
                made.setFontWeight(QFont.Weight.DemiBold)
            if style & (Style.ABOVE | Style.BELOW):
                shift = QTextCharFormat.VerticalAlignment
                made.setVerticalAlignment(shift.AlignSuperScript if style & Style.ABOVE else shift.AlignSubScript)
            made.setFontItalic(bool(style & Style.EMPHASIS))
            made.setFontStrikeOut(bool(style & Style.STRUCK))
            made.setFontUnderline(colour == "accent" or bool(style & Style.UNDERLINED))
            if colour:
                made.setForeground(self.colour(colour))
        return self._formats[key]

    def formula(self, source: str, role: str) -> tuple[Picture | None, bool]:
        """Its picture, if it has one yet, and whether one may still come."""
        drawing = self._background.get(
            ("formula", source), partial(latex.typeset, source, self._background.right_of_way.give_way)
        )
        if drawing is None or drawing is PENDING:
            return None, drawing is PENDING
        return Picture(drawing, self._fonts[role].pixelSize() * _FORMULA_SCALE / latex.EM), False

    def lexer(self, language: str) -> Lexer | None:
        found = self._background.get(("lexer", language), partial(find_lexer, language)) if language else None
        return None if found is PENDING else found

    def thumbnail(self, blob: str) -> QImage | None:
        if self._read_blob is None:
            return None
        work = partial(_thumbnail, self._read_blob, self._session_id, blob)
        found = self._background.get(("thumbnail", self._session_id, blob), work)
        return None if found is PENDING else found

    def diagram(self, kind: Kind, source: str) -> Diagram | None:
        """None while it is being drawn."""
        from chatdesk.ui.transcript.drawing.diagrams import Diagram, Sketch

        px, ratio = self.px, max(screen.devicePixelRatio() for screen in QGuiApplication.screens())
        if ratio not in self._blank_sketches:
            room = QSize(px(COLUMN_WIDTH - 2 * DIAGRAM_PADDING), px(TALLEST_DIAGRAM)) * ratio
            self._blank_sketches[ratio] = Sketch.of(kind, "", self.theme, "code", ratio * px(1000) / 1000, room)
        sketch = self._blank_sketches[ratio]._replace(kind=kind, source=source)
        key = ("diagram", kind.name, source, f"{self.theme.is_dark} {sketch.scale}")
        found = self._diagrams.get(key, partial(sketch.draw, self._diagrams.gone.is_set))
        if found is None:
            return Diagram.failed(tr("This diagram can't be drawn."))
        return None if found is PENDING else found

    def fill(self, painter: QPainter, area: QRectF, colour: str, radius: float = 0) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.colour(colour))
        painter.drawRoundedRect(area, radius, radius)

    def icon(self, painter: QPainter, name: str, colour: str, x: float, middle: float, size: int = 16) -> None:
        pixmap = self.theme.pixmap(name, colour, size, painter.device().devicePixelRatioF())
        painter.drawPixmap(round(x), math.ceil(middle - self.px(size) / 2), pixmap)

    def label(self, painter: QPainter, area: QRectF, text: str, role: str = "caption", colour: str = "muted") -> None:
        """One line of plain text, shortened to fit."""
        painter.setFont(self._fonts[role])
        painter.setPen(self.colour(colour))
        if self.width_of(text, role) > area.width():
            text = self._metrics[role].elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, _ON_ONE_LINE, text)

    def width_of(self, text: str, role: str = "caption") -> int:
        if (text, role) not in self._widths:
            self._widths[text, role] = int(self._metrics[role].horizontalAdvance(text)) + 2
        return self._widths[text, role]


def _thumbnail(read_blob: BlobReader, session_id: str, blob: str) -> QImage:
    return square_thumbnail(read_blob(session_id, blob), _THUMBNAIL_SIDE)
