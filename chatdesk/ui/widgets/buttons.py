"""Buttons. `on_click` takes no arguments. A click leaves the keyboard where it was; Tab still reaches them."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QPushButton, QToolButton, QWidget

from chatdesk.translation import tr
from chatdesk.ui.widgets.composing import finish_composing
from chatdesk.ui.widgets.labels import plain_tooltip
from chatdesk.ui.widgets.theme import Theme


def _prepare(button: QAbstractButton, kind: str, on_click: Callable[[], object] | None) -> None:
    button.setProperty("kind", kind)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    button.pressed.connect(finish_composing)  # Also for a shortcut or a screen reader.
    if on_click:
        button.clicked.connect(lambda: on_click())


def _is_meant(button: QAbstractButton, press: QMouseEvent) -> bool:
    """The second half of a double click on Send is not meant for the Stop that it has become."""
    before, words = button.property("pressed_as"), button.text() + button.accessibleName()
    button.setProperty("pressed_as", words)
    return press.type() != QMouseEvent.Type.MouseButtonDblClick or words == before


def add_clear_button(line: QLineEdit) -> None:
    """Qt's own has no name for a screen reader."""
    others = line.findChildren(QToolButton)
    line.setClearButtonEnabled(True)
    for button in line.findChildren(QToolButton):
        if button not in others:
            button.setAccessibleName(tr("Clear"))


class Button(QPushButton):
    """`kind` is "" (outlined, for forms and cards), "primary" (one a page), "danger", "link" (among text and in
    notices) or "quiet" (for one that shows a value). What acts on content, as Copy does, is an `IconButton`.
    """

    def __init__(
        self, text: str, on_click: Callable[[], object] | None = None, kind: str = "", parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.set_text(text)
        self.setAutoDefault(False)
        _prepare(self, kind, on_click)

    def set_text(self, text: str) -> None:
        self.setText(text.replace("&", "&&"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if _is_meant(self, event):
            super().mousePressEvent(event)


class IconButton(QToolButton):
    """`label` is the tooltip and the accessible name; `show_label` also writes it beside the icon."""

    def __init__(
        self,
        theme: Theme,
        icon: str,
        label: str,
        on_click: Callable[[], object] | None = None,
        *,
        show_label: bool = False,
        kind: str = "",
        size: int = 16,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self._theme, self._size, self._show_label = theme, size, show_label
        _prepare(self, kind, on_click)
        if show_label:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.set_label(label)
        self.set_icon(icon, "on_accent" if kind == "primary" else "muted")
        theme.changed.connect(self._redraw)

    def set_label(self, label: str) -> None:
        self.setAccessibleName(label)
        if self._show_label:
            self.setText(" " + label.replace("&", "&&"))  # Qt leaves no gap after the icon.
        else:
            self.setToolTip(plain_tooltip(label))

    def set_icon(self, icon: str, colour: str = "muted") -> None:
        self._icon, self._colour = icon, colour
        self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if _is_meant(self, event):
            super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if QApplication.activePopupWidget():
            # If its menu leads on to a dialog, Qt never says that the pointer has left, and the button stays lit.
            self.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
            self.update()

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def _redraw(self) -> None:
        if self.isVisible() or self._show_label:  # Many never show. A label's place depends on having an icon.
            self.setIcon(self._theme.icon(self._icon, self._colour, self._size))
        self.setIconSize(QSize(self._theme.px(self._size), self._theme.px(self._size)))
