"""Colours, fonts, sizes and icons, which follow the user's scheme and zoom."""

from typing import Final

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QGuiApplication, QIcon, QPixmap
from PySide6.QtWidgets import QApplication

from chatdesk.ui.widgets.colours import DARK, LIGHT, Colours
from chatdesk.ui.widgets.icons import recoloured, render_icon
from chatdesk.ui.widgets.style import make_palette, make_style_sheet

# For the application's constructor. Any use of QStyle would cost a launch the making of its 570 constants.
QT_ARGUMENTS: Final = ("-style", "Fusion")
MODES: Final = ("system", "light", "dark")
ZOOMS: Final = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)

# Logical pixels at 100%. Pass them through `Theme.px`.
COLUMN_WIDTH: Final = 760
GUTTER: Final = 24
ROW_HEIGHT: Final = 34

_REGULAR, _STRONG = QFont.Weight.Normal, QFont.Weight.DemiBold
_FONTS: Final = {
    "caption": (12, _REGULAR),
    "control": (13, _REGULAR),
    "strong": (13, _STRONG),
    "code": (13, _REGULAR),
    "body": (15, _REGULAR),
    "h3": (15, _STRONG),
    "heading3": (18, _STRONG),  # A reply's own headings, which stand among bold text.
    "heading2": (20, _STRONG),
    "heading1": (24, _STRONG),
    "h2": (17, _STRONG),
    "h1": (20, _STRONG),
    "display": (26, _STRONG),
}
_LARGEST_USUAL_SYSTEM_FONT = 15  # Pixels. Anything larger is the user asking for large text.


class Theme(QObject):
    """One for the application. Standard widgets are styled for you; a widget that paints itself listens to `changed`.

    `theme.colours.muted` is a string and `theme.colour("muted")` a QColor; colours.py lists the roles.
    resources/style/app.qss lists the properties (`role`, `kind`, `surface`) that choose a widget's look.
    """

    changed = Signal()

    def __init__(self, mode: str = "system", zoom: float = 1.0, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.mode = mode if mode in MODES else "system"
        self.zoom = zoom if zoom in ZOOMS else 1.0
        self._family = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
        self._system_scale = max(1.0, QFontInfo(self._family).pixelSize() / _LARGEST_USUAL_SYSTEM_FONT)
        self._pixmaps: dict[tuple[str, str, int, float], QPixmap] = {}
        self._icons: dict[tuple[str, str, int], QIcon] = {}
        self.colours: Colours = self._wanted_colours()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    @property
    def is_dark(self) -> bool:
        return self.colours is DARK

    def colour(self, role: str) -> QColor:
        return QColor(getattr(self.colours, role))

    def px(self, size: float) -> int:
        """A size that grows with zoom and with the system's large-text setting."""
        return round(size * self.zoom * self._system_scale)

    def font(self, role: str = "control") -> QFont:
        """caption 12, control 13, strong 13, code 13, body 15, h3 15, h2 17, h1 20 or display 26."""
        size, weight = _FONTS[role]
        if role == "code":
            font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
            font.setStyleHint(QFont.StyleHint.Monospace)
        else:
            font = QFont(self._family)
        font.setPixelSize(self.px(size))
        font.setWeight(weight)
        return font

    def pixmap(self, name: str, colour: str = "muted", size: int = 16, ratio: float = 2.0) -> QPixmap:
        """resources/icons/NAME.svg in a role's colour. Pass the painter's `devicePixelRatioF()` as `ratio`."""
        key = (name, colour, size, ratio)
        if key not in self._pixmaps:
            self._pixmaps[key] = render_icon(name, getattr(self.colours, colour), self.px(size), ratio)
        return self._pixmaps[key]

    def icon(self, name: str, colour: str = "muted", size: int = 16) -> QIcon:
        """In today's colours: ask again after `changed`."""
        key = (name, colour, size)
        if key not in self._icons:
            icon = self._icons[key] = QIcon()
            for ratio in {screen.devicePixelRatio() for screen in QGuiApplication.screens()} or {1.0}:
                pixmap = self.pixmap(name, colour, size, ratio)
                icon.addPixmap(pixmap)
                icon.addPixmap(recoloured(pixmap, self.colour("disabled")), QIcon.Mode.Disabled)
                icon.addPixmap(pixmap, QIcon.Mode.Selected)
        return self._icons[key]

    def set_mode(self, mode: str) -> None:
        if mode in MODES and mode != self.mode:
            self.mode = mode
            self.apply()

    def set_zoom(self, zoom: float) -> None:
        zoom = min(ZOOMS, key=lambda step: abs(step - zoom))
        if zoom != self.zoom:
            self.zoom = zoom
            self.apply()

    def step_zoom(self, steps: int) -> None:
        self.set_zoom(ZOOMS[min(max(ZOOMS.index(self.zoom) + steps, 0), len(ZOOMS) - 1)])

    def apply(self) -> None:
        """Dress the whole application."""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        # Also colours the title bar on Windows and macOS, and has to come before asking for the system's scheme.
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        hints = QGuiApplication.styleHints()
        hints.colorSchemeChanged.disconnect(self._follow_system)
        hints.setColorScheme(schemes.get(self.mode, Qt.ColorScheme.Unknown))
        hints.colorSchemeChanged.connect(self._follow_system)
        self.colours = self._wanted_colours()
        self._pixmaps.clear()
        self._icons.clear()
        sheet = make_style_sheet(self.colours, self.px)
        if sheet != app.styleSheet():
            app.setPalette(make_palette(self.colours))
            app.setFont(self.font())
            app.setStyleSheet(sheet)
        self.changed.emit()

    def _wanted_colours(self) -> Colours:
        if self.mode == "system":
            return DARK if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else LIGHT
        return DARK if self.mode == "dark" else LIGHT

    def _follow_system(self) -> None:
        if self._wanted_colours() is not self.colours:
            self.apply()
