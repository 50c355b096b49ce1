"""Lock, Settings > Security, and the offer of a recovery code."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from chatdesk.ui.kit.dialogs import confirm
from chatdesk.ui.registries import Action, SettingsSection
from chatdesk.ui.security import RECOVERY_BANNER
from chatdesk.ui.security.idle import IdleWatch
from chatdesk.ui.workspace import Workspace
from chatdesk.vault.store import Store
from chatdesk.vault.ways_in import Ways

_DECLINED = "recovery_code_declined"


def install(workspace: Workspace) -> None:
    Security(workspace)


class Security(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        keys = ("Ctrl+Shift+L",)
        workspace.actions.add(
            Action("app.lock", self.tr("Lock"), self._lock, menu="file", keys=keys, icon="lock", order=850),
            Action("app.security", self.tr("Passphrase and recovery code…"), self._open_settings, icon="key"),
        )
        workspace.settings_sections.add(SettingsSection("ways_in", "security", self.tr("Ways in"), self._build))
        self.idle = IdleWatch(workspace.settings, self)
        self.idle.expired.connect(lambda: self._lock(explain=False))
        workspace.navigator.changed.connect(self._await_first_chat)

    def _await_first_chat(self) -> None:
        """Until there is something to lose, the offer would only crowd the first-launch page."""
        workspace = self._workspace
        if workspace.navigator.card:
            workspace.navigator.changed.disconnect(self._await_first_chat)
            workspace.bridge.watch(workspace.vault.submit(_wants_offer), self._offer_code, owner=self)

    def _lock(self, *, explain: bool = True) -> None:
        workspace = self._workspace

        def decide(ways: Ways) -> None:
            if ways.can_lock:
                workspace.lock()
            elif explain:
                text = self.tr(
                    "The keyring would open your chats again at once. Have chatdesk ask for a passphrase first."
                )
                title, verb = self.tr("Lock needs a passphrase"), self.tr("Open Settings")
                confirm(workspace.window, title, text, verb, self._open_settings)

        workspace.bridge.watch(workspace.vault.submit(lambda store: store.ways_in.ways()), decide, owner=self)

    def _open_settings(self) -> None:
        self._workspace.open_settings("security")

    def _build(self) -> QWidget:
        from chatdesk.ui.security.ways_section import WaysSection
        from chatdesk.vault.keychain import SystemKeychain

        space = self._workspace
        section = WaysSection(space.theme, space.bridge, space.vault, SystemKeychain(), space.settings, self._lock)
        section.changed.connect(self._on_ways)
        return section

    def _on_ways(self, ways: Ways) -> None:
        if ways.recovery_code is not None:
            self._end_offer()

    def _offer_code(self, wanted: bool) -> None:
        if wanted:
            choices = [(self.tr("Save a code…"), self._make_code), (self.tr("No thanks"), self._decline)]
            text = self.tr("A recovery code is your spare key.")
            self._workspace.notices.banner(RECOVERY_BANNER, text, choices=choices, closable=False)

    def _make_code(self) -> None:
        from chatdesk.ui.security.recovery_dialog import RecoveryCodeDialog

        space = self._workspace

        def show(ways: Ways) -> None:
            replacing = ways.recovery_code is not None  # A command or another computer may have made one since.
            dialog = RecoveryCodeDialog(space.window, space.theme, space.bridge, space.vault, replacing=replacing)
            dialog.activated.connect(self._end_offer)
            dialog.open()

        space.bridge.watch(space.vault.submit(lambda store: store.ways_in.ways()), show, owner=self)

    def _decline(self) -> None:
        workspace = self._workspace
        self._end_offer()
        workspace.bridge.watch(workspace.vault.submit(lambda store: store.local.put(_DECLINED, True)))
        workspace.notices.toast(self.tr("You can make one at any time, in Settings > Security."))

    def _end_offer(self) -> None:
        self._workspace.notices.dismiss(RECOVERY_BANNER)


def _wants_offer(store: Store) -> bool:
    if not store.medium.folders.vault_is_present() or store.local.get(_DECLINED, bool, False):
        return False
    return store.ways_in.ways().recovery_code is None
