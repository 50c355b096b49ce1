"""What belongs to one window, which it hands to its features."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from chatdesk.engine.engine import Engine
from chatdesk.engine.turns import Asked
from chatdesk.ui.state import registries as entries
from chatdesk.ui.state.open_chat import OpenChat
from chatdesk.ui.state.open_vault import OpenVault
from chatdesk.ui.state.registries import Outgoing, Registry
from chatdesk.ui.state.settings import WindowSettings
from chatdesk.ui.widgets.bridge import Bridge
from chatdesk.ui.widgets.notices import Notices
from chatdesk.ui.widgets.theme import Theme


class Workspace(QObject):
    """Features only register things (see registries.py) and connect signals; they import their dialogs inside handlers,
    and hand their widgets the few collaborators that those use. All are installed by the time it has `settled`.

    Lock deletes the workspace, `window` and all their children. So parent every dialog to `window`, and every timer
    or other QObject to the workspace. `vault`, `theme` and `settings` can outlive it: connect their signals to a
    QObject's methods, never to a lambda.
    """

    vault_notice = Signal(object)  # These three repeat the vault's, and end with the window.
    turn_notice = Signal(object)
    closing = Signal()
    settled = Signal()  # This window's first chat is on screen.
    asked = Signal(object)  # An `Asked`, from a turn that this window began.
    lock_requested = Signal()
    reopen_requested = Signal(object)
    quit_requested = Signal()
    settings_requested = Signal(str)
    notebook_export_requested = Signal(str)
    features_needed = Signal()  # All of them, now: their entries are about to be shown.
    welcome_finished = Signal()

    def __init__(self, vault: OpenVault, theme: Theme, settings: WindowSettings, window: QWidget) -> None:
        super().__init__(window)
        self.vault, self.engine, self.theme, self.settings = vault, vault.engine, theme, settings
        self.window = window  # All that shows while unlocked, and the parent for dialogs.
        self.bridge = Bridge(self)
        self._post_question = self.bridge.listener(self.asked.emit)
        self.notices = Notices(theme, window)
        self.open_chat = OpenChat(vault.engine, self.bridge, vault.drafts, self)

        self.actions: Registry[entries.Action] = Registry()
        self.chat_actions: Registry[entries.ChatAction] = Registry()
        self.message_actions: Registry[entries.MessageAction] = Registry()
        self.settings_sections: Registry[entries.SettingsSection] = Registry()
        self.preview_tabs: Registry[entries.PreviewTab] = Registry()
        self.overview_parts: Registry[entries.Accessory] = Registry()
        self.welcome_choices: Registry[entries.WelcomeChoice] = Registry()
        self.welcome_links: Registry[entries.WelcomeLink] = Registry()
        self.header_accessories: Registry[entries.Accessory] = Registry()
        self.composer_accessories: Registry[entries.Accessory] = Registry()
        self.send_checks: Registry[entries.SendCheck] = Registry()
        self.file_handlers: Registry[entries.FileHandler] = Registry()
        self.quit_warnings: Registry[entries.QuitWarning] = Registry()

        for bridge in (self.bridge, vault.bridge):
            bridge.failed.connect(self.notices.error)
        vault.marks.follow(self.open_chat)
        vault.notice.connect(self.vault_notice)
        vault.turn_notice.connect(self.turn_notice)
        vault.closing.connect(self.closing)
        vault.bridge.closed.connect(self.bridge.close)
        self.vault_notice.connect(self.open_chat.follow)

    def check_send(self, outgoing: Outgoing, send: Callable[[], object]) -> None:
        """Call `send` once every check has let it through. Use it before any send, edit, retry or continuation."""
        waiting = list(self.send_checks)

        def proceed() -> None:
            if not waiting:
                send()
                return
            latest = self.open_chat.session
            is_open = latest is not None and latest.id == outgoing.session.id
            waiting.pop(0).check(outgoing._replace(session=latest) if latest and is_open else outgoing, proceed)

        proceed()

    def hear_turn(self, notice: object) -> None:
        """The `listener` of every turn that this window begins. It is called on any thread."""
        if isinstance(notice, Asked):
            self._post_question(notice)

    def open_settings(self, page: entries.SettingsPage = "general") -> None:
        self.settings_requested.emit(page)

    def finish_welcome(self) -> None:
        """Leave the first-launch page for good."""
        self.welcome_finished.emit()

    def lock(self) -> None:
        """Stop and save every reply, take all text out of the window, and close the vault."""
        self.lock_requested.emit()

    def reopen(self, open_again: Callable[[], Engine]) -> None:
        """Close as for Lock, then call `open_again` on a worker and show the engine that it gives."""
        self.reopen_requested.emit(open_again)

    def quit(self) -> None:
        self.quit_requested.emit()
