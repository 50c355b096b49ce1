"""Settings > Tools, and the composer's button while a chat has tools. Nothing is read before one is opened."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from chatdesk.session import fields
from chatdesk.translation import tr
from chatdesk.ui.state.registries import Accessory, Action, SettingsSection
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.buttons import IconButton

if TYPE_CHECKING:
    from chatdesk.engine.tool_servers import Offer


class ToolsFeature(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._count = 0
        self._button = IconButton(workspace.theme, "plug", tr("Tools"), self._choose)
        self._button.set_icon("plug", "accent")
        self._button.hide()
        workspace.composer_accessories.add(Accessory("tools", lambda: self._button, order=100))
        workspace.actions.add(Action("tools.choose", tr("Tools for this chat…"), self._choose, "chat", order=280))
        workspace.settings_sections.add(
            SettingsSection("tools.builtin", "tools", tr("Built-in tools"), self._builtin_section)
        )
        workspace.settings_sections.add(SettingsSection("tools.servers", "tools", tr("MCP servers"), self._section))
        workspace.open_chat.changed.connect(self._refresh)
        self._refresh()

    def use_offer(self, server: str, offer: Offer) -> None:
        from chatdesk.ui.features.tools.offers_dialog import OffersDialog

        OffersDialog(self._workspace, server, offer).open()

    def _chosen(self) -> list[str]:
        session = self._workspace.open_chat.session
        return list(session.members(fields.TOOL_SERVER)) if session else []

    def _refresh(self) -> None:
        if (count := len(self._chosen())) != self._count:
            self._count = count
            self._button.set_label(tr("Tools ({count} on)", count=count))
            self._button.setVisible(bool(count))

    def _choose(self) -> None:
        from chatdesk.ui.features.tools.menu import ToolsMenu

        workspace = self._workspace
        place = self._button.parentWidget() or workspace.window
        workspace.bridge.watch(
            workspace.engine.tool_servers.choices(),
            lambda choices: ToolsMenu(workspace, choices, self._chosen()).show_by(place),
        )

    def _builtin_section(self) -> QWidget:
        from chatdesk.ui.features.tools.builtin import BuiltinSection

        return BuiltinSection(self._workspace.engine.web, self._workspace.bridge, self._workspace.theme)

    def _section(self) -> QWidget:
        from chatdesk.ui.features.tools.section import ServersSection

        return ServersSection(self._workspace.engine.tool_servers, self._workspace.bridge, self._workspace.theme)


def install(workspace: Workspace) -> Callable[[str, Offer], None]:
    """Gives the way to put a server's prompt into the message box."""
    return ToolsFeature(workspace).use_offer
