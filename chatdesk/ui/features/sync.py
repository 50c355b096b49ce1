"""Settings > Sync, joining from the first-launch page, and the banner for a folder that has gone."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from chatdesk.ui.registries import SettingsSection, WelcomeLink
from chatdesk.ui.workspace import Workspace
from chatdesk.vault.notices import PresenceChanged

if TYPE_CHECKING:
    from chatdesk.ui.sync.flow import SyncFlow

_BANNER = "vault missing"


class Sync(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        workspace.settings_sections.add(SettingsSection("sync", "sync", self.tr("Synced folder"), self._section))
        if not workspace.folders.is_relocated:
            join = WelcomeLink(
                "sync", self.tr("Join synced chats"), lambda: self.flow.join(workspace.window), order=700
            )
            workspace.welcome_links.add(join)
        workspace.vault_notice.connect(self._on_notice)

    @cached_property
    def flow(self) -> SyncFlow:
        from chatdesk.ui.sync.flow import SyncFlow

        return SyncFlow(self._workspace)

    def _section(self) -> QWidget:
        from chatdesk.ui.sync.section import SyncSection

        return SyncSection(self._workspace.theme, self._workspace.folders, self.flow)

    def _on_notice(self, notice: object) -> None:
        if not isinstance(notice, PresenceChanged):
            return
        notices = self._workspace.notices
        if notice.present:
            notices.dismiss(_BANNER)
            notices.toast(self.tr("Your chats' folder is back"))
        else:
            text = self.tr(
                "The folder that holds your chats, {folder}, is missing. Reconnect its drive, or restart chatdesk if "
                "it was moved. What you write meanwhile is kept until it is back."
            )
            notices.banner(_BANNER, text.format(folder=self._workspace.folders.vault), kind="danger", closable=False)


def install(workspace: Workspace) -> None:
    Sync(workspace)
