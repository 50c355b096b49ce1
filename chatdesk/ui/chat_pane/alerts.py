"""The banners and toasts that follow from the state of the vault and the open chat."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from chatdesk.engine.notices import PresenceChanged, SavingChanged
from chatdesk.engine.turns import Remark, ReplyChanged, TurnEnded
from chatdesk.translation import tr
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.bridge import error_text
from chatdesk.ui.widgets.notices import announce, is_heard


class Alerts(QObject):
    def __init__(self, workspace: Workspace, can_open: Callable[[str], bool] = lambda _: True) -> None:
        super().__init__(workspace)
        self._can_open = can_open
        self._workspace, self._notices, self._open_chat = workspace, workspace.notices, workspace.open_chat
        self._folder_is_missing = False
        self._told: set[tuple[str, str]] = set()
        self._replying: set[str] = set()
        workspace.turn_notice.connect(self._speak)
        workspace.vault_notice.connect(self._on_vault_notice)
        workspace.turn_notice.connect(self._on_turn_notice)
        workspace.vault.drafts.saving_changed.connect(self._show_saving)
        workspace.open_chat.changed.connect(self._show_trashed)
        workspace.open_chat.changed.connect(self._show_temporary)
        self._show_saving()

    def _on_vault_notice(self, notice: object) -> None:
        if isinstance(notice, PresenceChanged):
            self._folder_is_missing = not notice.present
        if isinstance(notice, PresenceChanged | SavingChanged):
            self._show_saving()

    def _show_saving(self) -> None:
        if self._folder_is_missing:
            text = tr(
                "The folder that holds your chats, {folder}, is missing. Reconnect its drive, or restart chatdesk if "
                "it was moved. What you write meanwhile is kept until it is back.",
                folder=self._workspace.engine.folders.vault,
            )
            self._notices.banner("saving", text, kind="danger", closable=False)
        elif error := self._workspace.engine.save_error or self._workspace.vault.drafts.error:
            retry = (tr("Try now"), self._retry)
            self._notices.banner("saving", error_text(error), kind="danger", choices=[retry], closable=False)
        elif "saving" in self._notices.banners:
            self._notices.dismiss("saving")
            self._notices.toast(tr("Everything is saved again"))

    def _retry(self) -> None:
        self._workspace.vault.drafts.flush()
        self._workspace.bridge.watch(self._workspace.engine.save_all())

    def _on_turn_notice(self, notice: object) -> None:
        if isinstance(notice, Remark) and notice.memory:
            bridge, notes = self._workspace.bridge, self._workspace.engine.notes
            self._notices.toast(notice.text, undo=lambda: bridge.watch(notes.delete_memories(notice.memory)))
        elif isinstance(notice, Remark):
            remark = notice.session_id, notice.text
            if not (notice.standing and remark in self._told):
                self._notices.toast(notice.text)
            self._told.add(remark)
        elif isinstance(notice, TurnEnded) and notice.error and notice.session_id != self._open_chat.chat_id:
            show = (tr("Show"), partial(self._open_chat.open, notice.session_id))
            if self._can_open(notice.session_id):
                self._notices.toast(tr("A reply in another chat failed"), choice=show)

    def _speak(self, notice: object) -> None:
        if isinstance(notice, TurnEnded):
            self._replying.discard(notice.session_id)
        elif isinstance(notice, ReplyChanged) and notice.session_id not in self._replying:
            self._replying.add(notice.session_id)
        else:
            return
        if notice.session_id == self._open_chat.chat_id and is_heard():
            from chatdesk.ui.chat_pane import turn_speech

            words = turn_speech.end(notice) if isinstance(notice, TurnEnded) else turn_speech.start(notice.reply)
            announce(self._notices, words)

    def _show_trashed(self) -> None:
        card = self._open_chat.card
        if not (card and card.trashed_at):
            self._notices.dismiss("trashed")
        elif "trashed" not in self._notices.banners:
            text = tr("This chat is in the trash. Restore it to carry on.")
            self._notices.banner("trashed", text, choices=[(tr("Restore"), self._restore)], closable=False)

    def _restore(self) -> None:
        chat_id = self._open_chat.chat_id
        self._workspace.bridge.watch(self._workspace.engine.trash.restore(chat_id))

    def _show_temporary(self) -> None:
        """A temporary chat is in no list, so this is the way back to it."""
        open_chat = self._open_chat
        if not open_chat.temporary_id or open_chat.is_temporary:
            self._notices.dismiss("temporary")
        elif "temporary" not in self._notices.banners:
            choices = [
                (tr("Go back"), open_chat.open_temporary),
                (tr("Discard"), open_chat.discard_temporary),
            ]
            self._notices.banner("temporary", tr("Your temporary chat is still open."), choices=choices, closable=False)
