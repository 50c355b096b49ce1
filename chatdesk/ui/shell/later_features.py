"""The features that show nothing in the first frame, and so wait for it, and what each is given."""

from chatdesk.ui.composer.composer import Composer
from chatdesk.ui.features.about import feature as about
from chatdesk.ui.features.agents import feature as agents
from chatdesk.ui.features.backups import feature as backups
from chatdesk.ui.features.backups.automatic import AutomaticBackups
from chatdesk.ui.features.branch_map import feature as branch_map
from chatdesk.ui.features.branches import feature as branches
from chatdesk.ui.features.chats import feature as chats
from chatdesk.ui.features.compare import feature as compare
from chatdesk.ui.features.context import feature as context
from chatdesk.ui.features.exchange import feature as exchange
from chatdesk.ui.features.exchange.following import FollowedFolders
from chatdesk.ui.features.meaning import feature as meaning
from chatdesk.ui.features.meaning.work import MeaningWork
from chatdesk.ui.features.notes import feature as notes
from chatdesk.ui.features.permissions import feature as permissions
from chatdesk.ui.features.prompts import feature as prompts
from chatdesk.ui.features.quoting import feature as quoting
from chatdesk.ui.features.reading import feature as reading
from chatdesk.ui.features.security import feature as security
from chatdesk.ui.features.security.idle import IdleLock
from chatdesk.ui.features.spelling.feature import SpellCheck
from chatdesk.ui.features.statistics import feature as statistics
from chatdesk.ui.features.sync import feature as sync
from chatdesk.ui.features.tools import feature as tools
from chatdesk.ui.shared.organiser import Organiser
from chatdesk.ui.state.open_vault import OpenVault
from chatdesk.ui.state.settings import WindowSettings
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.transcript.view import TranscriptView


class LaterFeatures:
    """Made once for a vault, before it settles. A chat may be open by then, so each feature looks at that itself."""

    def __init__(self, vault: OpenVault, settings: WindowSettings) -> None:
        chats.ModelTitles(vault)
        SpellCheck(vault, settings)
        self._idle_lock = IdleLock(vault, settings)
        self._automatic_backups = AutomaticBackups(vault)
        self._meaning_work = MeaningWork(vault)
        self._followed_folders = FollowedFolders(vault)

    def install(
        self, workspace: Workspace, transcript: TranscriptView, composer: Composer, organiser: Organiser
    ) -> None:
        self.install_for_chatting(workspace, transcript, composer)
        about.install(workspace)
        agents.install(workspace)
        backups.install(workspace, self._automatic_backups)
        branch_map.install(workspace)
        chats.install(workspace, organiser)
        compare.install(workspace)
        context.install(workspace, notes=notes.install(workspace))
        exchange.install(workspace, self._followed_folders)
        meaning.install(workspace, self._meaning_work)
        permissions.install(workspace)
        security.install(workspace, self._idle_lock)
        statistics.install(workspace)
        sync.install(workspace)

    def install_for_chatting(self, workspace: Workspace, transcript: TranscriptView, composer: Composer) -> None:
        """The quick window gets only these."""
        branches.install(workspace, transcript)
        prompts.install(workspace, composer, use_offer=tools.install(workspace))
        quoting.install(workspace, transcript, composer.editor)
        reading.install(workspace, transcript)
