"""Turning colours into Qt's palette and style sheet."""

import re
from collections.abc import Callable
from string import Template

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QWidget

from chatdesk.resources import resource_path
from chatdesk.ui.widgets.colours import DARK, Colours

_ZOOMED_SIZE = re.compile(r"\b(\d+)dp\b")


def make_style_sheet(colours: Colours, px: Callable[[float], int]) -> str:
    path = resource_path("style/app.qss")
    sheet = _ZOOMED_SIZE.sub(lambda size: f"{px(int(size[1]))}px", path.read_text(encoding="utf-8"))
    scheme = "dark" if colours is DARK else "light"
    return Template(sheet).substitute(colours._asdict(), images=path.parent.as_posix(), scheme=scheme)


def make_palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.raised), QColor(colours.page))
    for colour, roles in (
        (colours.page, (role.Window, role.Base)),
        (colours.sidebar, (role.AlternateBase,)),
        (colours.raised, (role.Button, role.Light, role.Midlight)),
        (colours.border, (role.Mid, role.Dark, role.Shadow)),
        (colours.popup, (role.ToolTipBase,)),
        (colours.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (colours.muted, (role.PlaceholderText,)),
        (colours.selection, (role.Highlight,)),
        (colours.accent, (role.Link, role.LinkVisited, role.Accent)),
        (colours.danger, (role.BrightText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.disabled))
    return palette


def restyle(widget: QWidget, **properties: str | bool) -> None:
    """Set properties that the style sheet selects on, and have it look again."""
    if all(widget.property(name) == value for name, value in properties.items()):
        return
    for name, value in properties.items():
        widget.setProperty(name, value)
    QCoreApplication.sendEvent(widget, QEvent(QEvent.Type.Polish))
    widget.update()
