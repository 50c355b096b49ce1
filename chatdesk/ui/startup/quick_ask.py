"""When the quick window shows, what it holds, and when a program that has only that window ends."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QMenu, QWidget

from chatdesk.ui.startup.quick_window import QuickWindow
from chatdesk.ui.widgets.theme import Theme

if TYPE_CHECKING:
    from chatdesk.ui.shell.features import Features
    from chatdesk.ui.shell.quick_view import QuickView
    from chatdesk.ui.state.workspace import Workspace


class QuickAsk(QObject):
    """The `main` window owns the vault even while it is not shown."""

    main_needed = Signal()
    dismissed = Signal()

    def __init__(self, main: QWidget, theme: Theme) -> None:
        super().__init__(main)
        self._main = main
        self.window = QuickWindow(theme)
        self.view: QuickView | None = None
        self.window.dismissed.connect(self._on_dismissed)
        main.destroyed.connect(self.window.deleteLater)

    def show_chat(self, main: Workspace, features: Features) -> None:
        from chatdesk.ui.shell.quick_view import QuickView

        if self.view is None:
            self.view = QuickView(main, features, self.window)
            self.view.main_needed.connect(self._give_way)
            self.view.needed.connect(self.window.come_forward)
            self.view.turn_ended.connect(self._end_if_unused)
            self.view.workspace.settled.connect(self._type_early_words)
            self.window.show_page(self.view)
        self.view.setFocus()

    def drop_chat(self) -> None:
        """For Lock and for quitting: no text may stay on screen."""
        view, self.view = self.view, None
        self.window.hide()
        self.window.early_keys.take()
        if view:
            for popup in (*view.findChildren(QDialog), *view.findChildren(QMenu)):
                popup.hide()
            self.window.removeWidget(view)
            view.workspace.vault.destroyed.connect(view.deleteLater)  # A paste may still be on its way to the disk.

    def _type_early_words(self) -> None:
        if self.view:
            self.view.workspace.open_chat.compose(self.window.early_keys.take())

    def _give_way(self) -> None:
        self.main_needed.emit()
        self.window.hide()

    def _on_dismissed(self) -> None:
        if self.view:
            self.view.start_afresh()
        self.dismissed.emit()
        self._end_if_unused()

    def _end_if_unused(self) -> None:
        is_replying = self.view is not None and bool(self.view.workspace.engine.turns.busy())
        if not (self._main.isVisible() or self.window.isVisible() or is_replying):
            self._main.close()
