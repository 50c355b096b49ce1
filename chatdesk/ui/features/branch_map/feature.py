"""A fold in the Overview, for a chat that has branches."""

from PySide6.QtWidgets import QWidget

from chatdesk.translation import tr
from chatdesk.ui.state.registries import Accessory
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.fold import Fold


class _Branches(Fold):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.theme, "", self._panel)
        self._workspace = workspace
        self.button.set_label(tr("Branches"))
        workspace.open_chat.changed.connect(self._follow)
        if not self._has_branches():  # Shown before it has a parent, it would be a window.
            self.hide()

    def _follow(self) -> None:
        self.setVisible(self._has_branches())

    def _has_branches(self) -> bool:
        session = self._workspace.open_chat.session
        return session is not None and len(session.tree.by_id) > len(session.messages)

    def _panel(self) -> QWidget:
        from chatdesk.ui.features.branch_map.panel import BranchPanel

        return BranchPanel(self._workspace)


def install(workspace: Workspace) -> None:
    workspace.overview_parts.add(Accessory("branches", lambda: _Branches(workspace)))
