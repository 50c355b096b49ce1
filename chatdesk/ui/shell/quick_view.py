"""What the quick window shows while the vault is open: one chat, without the panels."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from chatdesk.engine.turns import Asked, Form, ToolPermission, TurnEnded
from chatdesk.session.events import Citation, Part
from chatdesk.translation import tr
from chatdesk.ui.chat_pane.alerts import Alerts
from chatdesk.ui.chat_pane.chat_pane import ChatPane
from chatdesk.ui.shell.commands import Commands
from chatdesk.ui.shell.features import Features
from chatdesk.ui.shell.tab_order import TabOrder
from chatdesk.ui.state.open_chat import NewChat
from chatdesk.ui.state.registries import Accessory, Action
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.buttons import IconButton
from chatdesk.ui.widgets.composing import finish_composing
from chatdesk.ui.widgets.layout import column

_UNSENT = "quick_chat"


class QuickView(QWidget):
    """Its chats are ordinary ones. Whatever needs more room takes the chat to the `main` window."""

    main_needed = Signal()
    needed = Signal()  # There is something to answer.
    turn_ended = Signal()

    def __init__(self, main: Workspace, features: Features, parent: QWidget) -> None:
        super().__init__(parent)
        self._main, self._drafts = main, main.vault.drafts
        self._stored: NewChat | None = None
        self.workspace = workspace = Workspace(main.vault, main.theme, main.settings, self)
        self._open_chat = open_chat = workspace.open_chat
        self.pane = pane = ChatPane(workspace)
        column(pane, on=self)
        self.setFocusProxy(pane)
        self._tab_order = TabOrder(self, pane.regions, [pane.header, pane.composer.tools])
        pane.header.sidebar_button.hide()
        pane.header.panel_button.hide()
        pane.header.new_button.show()
        hand_over = tr("Open in the main window")
        button = IconButton(main.theme, "external", hand_over, self.hand_over, size=18)
        workspace.header_accessories.add(Accessory("quick.hand_over", lambda: button, order=900))
        Commands(self, workspace.actions, workspace.chat_actions, lambda: open_chat.card)
        workspace.actions.add(
            Action("quick.hand_over", hand_over, self.hand_over, keys=("Ctrl+O",)),
            Action("quick.close", tr("Close"), parent.close, keys=("Ctrl+W",)),
            Action("chat.new", tr("New chat"), open_chat.new_chat, keys=("Ctrl+N",)),
            Action("chat.attach", tr("Attach files…"), pane.sending.choose_files, keys=("Ctrl+U",)),
        )
        Alerts(workspace, can_open=lambda chat_id: chat_id != main.open_chat.temporary_id)  # It would look saved.
        features.install_for_chatting(workspace)
        features.later.install_for_chatting(workspace, pane.transcript, pane.composer)
        workspace.asked.connect(self._answer)
        workspace.turn_notice.connect(self._on_turn_notice)
        workspace.settings_requested.connect(self._open_settings)
        open_chat.attachment_requested.connect(self._show_attachment)
        open_chat.made_requested.connect(self._show_made)
        workspace.bridge.watch(main.engine.local.get(_UNSENT, NewChat, None), self._check_unsent)

    def start_afresh(self) -> None:
        """For when the window is put away. Unsent words, or a reply that is still coming, are there next time."""
        finish_composing()
        self._drafts.flush()
        open_chat = self._open_chat
        is_in_use = self._drafts.has(open_chat.chat_id) or self._main.engine.turns.live(open_chat.chat_id)
        if open_chat.chat_id and not open_chat.is_new and not is_in_use:
            open_chat.new_chat()

    def hand_over(self) -> None:
        finish_composing()
        here, there, chat_id = self._open_chat, self._main.open_chat, self._open_chat.chat_id
        unsent = here.unsent

        def leave(open_there: bool) -> None:
            if open_there:
                there.open(chat_id)
            if unsent and unsent.id == chat_id:
                here.unsent = None
            here.new_chat()

        self.main_needed.emit()
        if not chat_id:
            return
        if unsent is None or unsent.id != chat_id:
            leave(True)
        elif not self._drafts.has(chat_id):
            return
        elif there.unsent and self._drafts.has(there.unsent.id):  # A window has room for one chat that is not saved.
            self._main.bridge.watch(self._main.engine.chats.create(chat_id, *unsent.edits), lambda _: leave(True))
        else:
            there.unsent = unsent
            there.new_chat()
            leave(False)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return self._tab_order.step(forward) or super().focusNextPrevChild(forward)

    def _check_unsent(self, stored: NewChat | None) -> None:
        self._stored = stored
        if stored is None:
            self._begin(None)
        else:
            was_sent = self._main.engine.chats.exists(stored.id)
            self.workspace.bridge.watch(was_sent, lambda exists: self._begin(None if exists else stored))

    def _begin(self, unsent: NewChat | None) -> None:
        self._open_chat.unsent = unsent
        self._open_chat.new_chat(edits=unsent.edits if unsent else ())
        self._open_chat.changed.connect(self._note_unsent)
        self._note_unsent()
        self.workspace.settled.emit()

    def _note_unsent(self) -> None:
        """A new chat is in no list, so its draft is found again only by this."""
        if (unsent := self._open_chat.unsent) and unsent != self._stored:
            self._stored = unsent
            self.workspace.bridge.watch(self._main.engine.local.put(_UNSENT, unsent))

    def _answer(self, asked: Asked) -> None:
        from chatdesk.ui.shared.consent import answer

        is_card = isinstance(asked.question, ToolPermission | Form)
        if is_card:  # It belongs to its chat, which may be handed over before it is answered.
            self._main.asked.emit(asked)
        if not is_card or asked.session_id == self._open_chat.chat_id or not self._main.window.isVisible():
            self.needed.emit()
        answer(self, self.workspace.bridge, self._main.engine.models, asked)

    def _on_turn_notice(self, notice: object) -> None:
        if isinstance(notice, TurnEnded):
            self.turn_ended.emit()

    def _open_settings(self, page: str) -> None:
        self.hand_over()
        self._main.settings_requested.emit(page)

    def _show_attachment(self, owner: str, part: Part, passage: Citation | None) -> None:
        self.hand_over()
        self._main.open_chat.show_attachment(owner, part, passage)

    def _show_made(self, made: object) -> None:
        self.hand_over()
        self._main.open_chat.show_made(made)
