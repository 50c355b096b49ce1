"""The features that the first chat is shown with, and what each is given. `later_features.py` has the rest."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from chatdesk.ui.features.models import feature as models
from chatdesk.ui.features.models.downloads import Downloads
from chatdesk.ui.features.notebooks import feature as notebooks
from chatdesk.ui.shared.organiser import Organiser
from chatdesk.ui.sidebar.sidebar import NotebookMenus
from chatdesk.ui.state.open_vault import OpenVault
from chatdesk.ui.state.settings import WindowSettings
from chatdesk.ui.state.workspace import Workspace

if TYPE_CHECKING:
    from chatdesk.ui.shell.later_features import LaterFeatures


class Features(QObject):
    """Made once for a vault, with the features' parts that belong to it. `install` is called for each window."""

    def __init__(self, vault: OpenVault, settings: WindowSettings) -> None:
        super().__init__(vault)
        self._vault, self._settings = vault, settings
        self._downloads = Downloads(vault.models)

    @cached_property
    def later(self) -> LaterFeatures:
        from chatdesk.ui.shell.later_features import LaterFeatures

        return LaterFeatures(self._vault, self._settings)

    def install(self, workspace: Workspace, organiser: Organiser) -> NotebookMenus:
        self.install_for_chatting(workspace)
        return notebooks.install(workspace, organiser)

    def install_for_chatting(self, workspace: Workspace) -> None:
        """The quick window gets only these."""
        models.install(workspace, self._downloads)
