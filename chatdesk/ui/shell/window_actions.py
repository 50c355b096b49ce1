"""The actions that work whether or not the vault is open."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QTextEdit, QWidget

from chatdesk.translation import tr
from chatdesk.ui.state.registries import Action
from chatdesk.ui.widgets.clipboard import Selectable
from chatdesk.ui.widgets.theme import ZOOMS, Theme


def focused_text() -> QLineEdit | QTextEdit | QPlainTextEdit | None:
    window = QApplication.activeWindow()
    widget = window.focusWidget() if window else None
    return widget if isinstance(widget, QLineEdit | QTextEdit | QPlainTextEdit) else None


def window_actions(window: QWidget, theme: Theme) -> list[Action]:

    def toggle_full_screen() -> None:
        window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def show_manual() -> None:
        from chatdesk.ui.features.about.manual import Manual

        manual = window.findChild(Manual) or Manual(window, theme)
        manual.show()
        manual.raise_()
        manual.activateWindow()

    return [
        Action("app.quit", tr("Quit"), window.close, menu="file", keys=("Ctrl+Q", "Ctrl+W"), order=900),
        _clipboard_action("cut", tr("Cut"), "Ctrl+X", 200, lambda: _is_editable() and _has_selection()),
        _clipboard_action("copy", tr("Copy"), "Ctrl+C", 201, _has_selection),
        _clipboard_action("paste", tr("Paste"), "Ctrl+V", 202, _is_editable),
        Action(
            "view.zoom_in",
            tr("Zoom in"),
            lambda: theme.step_zoom(1),
            menu="view",
            keys=("Ctrl++", "Ctrl+="),
            enabled=lambda: theme.zoom < ZOOMS[-1],
            order=200,
        ),
        Action(
            "view.zoom_out",
            tr("Zoom out"),
            lambda: theme.step_zoom(-1),
            menu="view",
            keys=("Ctrl+-",),
            enabled=lambda: theme.zoom > ZOOMS[0],
            order=201,
        ),
        Action(
            "view.zoom_reset",
            tr("Actual size"),
            lambda: theme.set_zoom(1.0),
            menu="view",
            keys=("Ctrl+0",),
            order=202,
        ),
        Action(
            "view.dark",
            tr("Dark theme"),
            lambda: theme.set_mode("light" if theme.is_dark else "dark"),
            menu="view",
            checked=lambda: theme.is_dark,
            order=300,
        ),
        Action(
            "view.full_screen",
            tr("Full screen"),
            toggle_full_screen,
            menu="view",
            keys=("F11",),
            checked=window.isFullScreen,
            folded=True,
            order=301,
        ),
        Action("help.manual", tr("Manual"), show_manual, menu="help", keys=("F1",), order=100),
    ]


def _clipboard_action(method: str, label: str, keys: str, order: int, enabled: Callable[[], bool]) -> Action:
    def run() -> None:
        getattr(focused_text() or _selectable_around_focus(), method)()

    return Action(f"edit.{method}", label, run, menu="edit", keys=(keys,), enabled=enabled, order=order, builtin=True)


def _selectable_around_focus() -> Selectable | None:
    window = QApplication.activeWindow()
    widget = window.focusWidget() if window else None
    while widget is not None and not isinstance(widget, Selectable):
        widget = widget.parentWidget()
    return widget


def _is_editable() -> bool:
    widget = focused_text()
    return widget is not None and not widget.isReadOnly()


def _has_selection() -> bool:
    widget = focused_text()
    if isinstance(widget, QLineEdit):
        return widget.hasSelectedText()
    if widget is not None:
        return widget.textCursor().hasSelection()
    selectable = _selectable_around_focus()
    return selectable is not None and selectable.has_selection()
