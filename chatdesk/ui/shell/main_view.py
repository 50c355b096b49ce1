"""Everything that the window shows while the vault is open."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from chatdesk.engine.turns import Asked
from chatdesk.translation import tr
from chatdesk.ui.chat_pane.alerts import Alerts
from chatdesk.ui.chat_pane.chat_pane import ChatPane
from chatdesk.ui.chat_pane.system_notices import SystemNotices
from chatdesk.ui.composer.editor import local_files
from chatdesk.ui.shared.organiser import Organiser
from chatdesk.ui.shell.commands import Commands
from chatdesk.ui.shell.features import Features
from chatdesk.ui.shell.last_chat import LastChat
from chatdesk.ui.shell.main_actions import general_sections, main_actions
from chatdesk.ui.shell.panels import Panels
from chatdesk.ui.shell.tab_order import TabOrder
from chatdesk.ui.sidebar.sidebar import Sidebar
from chatdesk.ui.state.open_vault import OpenVault
from chatdesk.ui.state.registries import Action, FileHandler
from chatdesk.ui.state.settings import WindowSettings
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.dialogs import confirm
from chatdesk.ui.widgets.layout import column
from chatdesk.ui.widgets.theme import Theme

if TYPE_CHECKING:
    from chatdesk.ui.shell.settings_dialog import SettingsDialog

_UNSEEN_SETTLE_MS = 300  # A window that is minimised or covered is never painted.


class MainView(QWidget):
    """The sidebar and the last chat come first. Most features, the preview and watching the vault wait for them."""

    def __init__(
        self,
        vault: OpenVault,
        features: Features,
        theme: Theme,
        settings: WindowSettings,
        window_actions: Iterable[Action],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._features = features
        self.is_settled = self._has_all_features = False
        self._settling = QTimer(self, singleShot=True, interval=_UNSEEN_SETTLE_MS)
        self._settling.timeout.connect(self._settle)
        self._settings_dialog: SettingsDialog | None = None
        self._files_to_open: list[Path] = []
        self.workspace = workspace = Workspace(vault, theme, settings, self)
        open_chat = workspace.open_chat
        last_chat = LastChat(vault.engine, workspace.bridge, vault.drafts, open_chat)
        self.pane = ChatPane(workspace)
        self.organiser = Organiser(workspace)
        self.panels = Panels(theme, settings, self._build_sidebar, self.pane, self._build_preview, self)
        column(self.panels, on=self)
        regions = [self.panels.sidebar, *self.pane.regions, self.panels.preview]
        self._tab_order = TabOrder(self, regions, [self.panels.sidebar, self.pane.header, self.pane.composer.tools])
        self.commands = Commands(self, workspace.actions, workspace.chat_actions, lambda: open_chat.card)
        workspace.actions.add(*window_actions, *main_actions(self))
        workspace.settings_sections.add(*general_sections(workspace))
        Alerts(workspace)
        SystemNotices(workspace)  # It speaks for the quick window too.
        self._connect()
        workspace.closing.connect(last_chat.note_closing)
        self._notebooks = features.install(workspace, self.organiser)
        self.panels.sidebar.fill()
        self.setAcceptDrops(True)
        self.setFocusProxy(self.pane)
        last_chat.reopen()

    def open_files(self, paths: list[Path]) -> None:
        """Give each file to the first feature that wants it, and attach the rest."""
        if not self.is_settled:
            self._files_to_open += paths
        elif paths:
            handlers = list(self.workspace.file_handlers)
            self.workspace.bridge.run(partial(_sort_files, paths, handlers), self._hand_out)

    def note_frame(self) -> None:
        """The window has been painted. What waits for the first chat goes on once that is in such a frame."""
        if self._settling.isActive() and self._settling.interval() and self.workspace.vault.catalogue.has_top:
            self._settling.start(0)

    def start_temporary_chat(self) -> None:
        open_chat = self.workspace.open_chat
        start = partial(open_chat.new_chat, temporary=True)
        if open_chat.has_temporary_words:
            text = tr("There is room for one at a time, and the one that you have now is not saved anywhere.")
            confirm(self, tr("Replace the temporary chat?"), text, tr("Replace"), start, danger=True)
        else:
            start()

    def focus_next_pane(self) -> None:
        panels, pane = self.panels, self.pane
        self._tab_order.jump([panels.sidebar.fill(), pane.transcript, pane.composer, panels.preview.fill()])

    def show_palette(self) -> None:
        from chatdesk.ui.shell.palette import Palette

        Palette(self, self.workspace.theme, self.commands, self.workspace).show()

    def show_shortcuts(self) -> None:
        from chatdesk.ui.shell.shortcuts import ShortcutSheet

        workspace = self.workspace
        ShortcutSheet(self, workspace.actions, workspace.chat_actions, workspace.settings).open()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return self._tab_order.step(forward) or super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.commands.press_escape()
            self.pane.take_focus()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_files(event.mimeData()) or event.mimeData().hasImage():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := local_files(event.mimeData()):
            self.open_files(paths)
        elif self.pane.composer.isVisible():
            self.pane.composer.editor.insertFromMimeData(event.mimeData())

    def _connect(self) -> None:
        panels, header, open_chat = self.panels, self.pane.header, self.workspace.open_chat
        header.sidebar_button.clicked.connect(lambda: panels.toggle(panels.sidebar))
        header.panel_button.clicked.connect(lambda: panels.toggle(panels.preview))
        panels.arranged.connect(lambda: header.new_button.setVisible(not panels.is_shown(panels.sidebar)))
        open_chat.panel_needed.connect(lambda: panels.set_shown(panels.preview, True))
        open_chat.reading_changed.connect(panels.set_reading)
        open_chat.sidebar_needed.connect(lambda: panels.set_shown(panels.sidebar, True))
        open_chat.opened.connect(panels.fold_called_sidebar)
        self.pane.room_wanted.connect(partial(panels.set_idle, panels.preview))
        self.workspace.asked.connect(self._answer)
        self.workspace.settings_requested.connect(self._show_settings)
        self.workspace.features_needed.connect(self._install_the_rest)
        self.pane.reading.drawn.connect(self._settling.start, Qt.ConnectionType.SingleShotConnection)

    def _answer(self, asked: Asked) -> None:
        from chatdesk.ui.shared.consent import answer

        answer(self, self.workspace.bridge, self.workspace.engine.models, asked)

    def _install_the_rest(self) -> None:
        if self.isEnabled() and not self._has_all_features:
            self._has_all_features = True
            self._features.later.install(self.workspace, self.pane.transcript, self.pane.composer, self.organiser)

    def _settle(self) -> None:
        if self.isEnabled():
            self.workspace.features_needed.emit()
            self.panels.fill_preview()
            self.workspace.vault.settle()
            self.is_settled = True
            self.open_files(self._files_to_open)
            self.workspace.settled.emit()
        else:  # It is closing, which the user may yet call off.
            self._settling.start(_UNSEEN_SETTLE_MS)

    def _hand_out(self, sorted_files: list[tuple[FileHandler | None, list[Path]]]) -> None:
        for handler, paths in sorted_files:
            if handler:
                handler.open(paths)
                continue
            if not self.pane.composer.isVisible():
                self.workspace.finish_welcome()
                self.workspace.open_chat.new_chat()
            self.pane.sending.attach_files(paths)

    def _show_settings(self, page: str) -> None:
        from chatdesk.ui.shell.settings_dialog import SettingsDialog

        if self._settings_dialog is None:
            self._settings_dialog = SettingsDialog(self, self.workspace.theme, self.workspace.settings_sections)
            self._settings_dialog.finished.connect(self._forget_settings)
        self._settings_dialog.present(page)

    def _forget_settings(self) -> None:
        self._settings_dialog = None

    def _build_sidebar(self, parent: QWidget) -> QWidget:
        sidebar = Sidebar(self.workspace, self.organiser, self._notebooks, parent)
        sidebar.searching.connect(self.pane.transcript.finding.set_search_open)
        return sidebar

    def _build_preview(self, _: QWidget) -> QWidget:
        from chatdesk.ui.preview.panel import PreviewPanel

        return PreviewPanel(self.workspace, self.organiser)


def _sort_files(paths: list[Path], handlers: list[FileHandler]) -> list[tuple[FileHandler | None, list[Path]]]:
    by_handler: dict[FileHandler | None, list[Path]] = {}
    for path in paths:
        by_handler.setdefault(next((handler for handler in handlers if handler.accepts(path)), None), []).append(path)
    return list(by_handler.items())
