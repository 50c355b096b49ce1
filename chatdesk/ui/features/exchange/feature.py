"""Import and export, in the File menu, the chats' menus and the first-launch page, and for dropped files."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from chatdesk.session.card import Card
from chatdesk.translation import plural, tr
from chatdesk.ui.features.exchange.following import FollowedFolders
from chatdesk.ui.state.registries import Action, ChatAction, FileHandler, QuitWarning, WelcomeLink
from chatdesk.ui.state.workspace import Workspace

if TYPE_CHECKING:
    from chatdesk.ui.features.exchange.export_flow import ExportFlow
    from chatdesk.ui.features.exchange.import_flow import ImportFlow


class _ExchangeFeature(QObject):
    """Makes each flow when it is first needed, to keep the launch quick."""

    def __init__(self, workspace: Workspace, folders: FollowedFolders) -> None:
        super().__init__(workspace)
        self._workspace, self._folders = workspace, folders

    @cached_property
    def importing(self) -> ImportFlow:
        from chatdesk.ui.features.exchange.import_flow import ImportFlow

        return ImportFlow(self._workspace, self._folders)

    @cached_property
    def exporting(self) -> ExportFlow:
        from chatdesk.ui.features.exchange.export_flow import ExportFlow

        return ExportFlow(self._workspace)

    def register(self) -> None:
        workspace, undo = self._workspace, tr("Undo last import…")
        workspace.settled.connect(self._look_for_receipt)
        workspace.notebook_export_requested.connect(self._export_notebook)
        workspace.quit_warnings.add(QuitWarning("exchange", self._reason_to_stay))
        workspace.actions.add(
            Action("file.import", tr("Import…"), self._import, menu="file", icon="download", order=200),
            Action("file.followed", tr("Followed folders…"), self._show_folders, menu="file", folded=True, order=205),
            Action("file.undo_import", undo, self._undo, menu="file", visible=self._can_undo, order=210),
            Action("file.export", tr("Export…"), self._export, menu="file", icon="upload", order=220),
        )
        workspace.chat_actions.add(
            ChatAction("chat.export", self._export_label, self._export_chats, icon="upload", many=True, order=350)
        )
        workspace.welcome_links.add(WelcomeLink("import", tr("Import your history"), self._import))
        workspace.file_handlers.add(FileHandler("import", _is_history, lambda paths: self.importing.start(paths)))

    def _look_for_receipt(self) -> None:
        bridge, engine = self._workspace.bridge, self._workspace.engine
        bridge.watch(engine.local.has_imported(), lambda has: has and bridge.watch(engine.exchange.last_import()))

    def _can_undo(self) -> bool:
        return self._workspace.engine.exchange.can_undo

    def _reason_to_stay(self) -> str:
        return tr("An import or export is still running.") if self._workspace.engine.exchange.is_busy else ""

    def _import(self) -> None:
        self.importing.choose()

    def _show_folders(self) -> None:
        self.importing.show_folders()

    def _undo(self) -> None:
        self.importing.offer_undo()

    def _export(self) -> None:
        card = self._workspace.open_chat.card
        self.exporting.choose([card] if card else [])

    def _export_chats(self, cards: Sequence[Card]) -> None:
        self.exporting.choose(cards)

    def _export_notebook(self, notebook_id: str) -> None:
        self.exporting.choose([], notebook_id)

    def _export_label(self, cards: Sequence[Card]) -> str:
        if len(cards) > 1:
            return plural("Export {count} chat…", "Export {count} chats…", len(cards))
        return tr("Export chat…")


def install(workspace: Workspace, folders: FollowedFolders) -> None:
    _ExchangeFeature(workspace, folders).register()


def _is_history(path: Path) -> bool:
    from chatdesk.engine.exchange import looks_importable

    return looks_importable(path)
