"""Editing, retrying, switching, forking and erasing: everything that changes a chat from its transcript."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from chatdesk.errors import ChatdeskError
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, FINISHED, USER, Message, Part
from chatdesk.session.values import ModelRef
from chatdesk.translation import tr
from chatdesk.ui.state.registries import Action, MessageAction, MessageTarget, Outgoing
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.transcript.view import TranscriptView
from chatdesk.ui.widgets.bridge import error_text
from chatdesk.ui.widgets.dialogs import confirm

if TYPE_CHECKING:
    from chatdesk.engine.turns import Turn
    from chatdesk.ui.features.branches.editing import Editing

_LONGEST_EDITED = 100_000  # Characters. A text box takes seconds over much more.


class Branches(QObject):
    def __init__(self, workspace: Workspace, transcript: TranscriptView) -> None:
        super().__init__(workspace)
        self._workspace, self._open_chat, self._view = workspace, workspace.open_chat, transcript
        self._edits: dict[tuple[str, str], Editing] = {}  # By chat and message.

    def register(self) -> None:
        view = self._view
        view.edit_requested.connect(self.edit)
        view.retry_requested.connect(self.retry)
        view.other_model_requested.connect(self._choose_model_for_prompt)
        view.continue_requested.connect(self.continue_reply)
        view.branch_chosen.connect(self.switch)
        view.divergence_dismissed.connect(self._dismiss_divergence)
        self._open_chat.changed.connect(self._reopen_edits)
        self._workspace.actions.add(
            Action(
                "chat.retry",
                tr("Retry last reply"),
                self._retry_last,
                menu="chat",
                keys=("Ctrl+R",),
                icon="retry",
                enabled=self._can_ask,
                order=20,
            ),
            Action(
                "chat.edit_last",
                tr("Edit last message"),
                view.edit_last_prompt,
                menu="edit",
                icon="edit",
                enabled=self._can_ask,
                order=310,
            ),
        )
        self._workspace.message_actions.add(
            MessageAction(
                "message.edit",
                tr("Edit"),
                lambda on: self.edit(on.message.id),
                icon="edit",
                applies=self._can_edit,
                order=200,
            ),
            MessageAction(
                "message.retry",
                tr("Retry"),
                lambda on: self.retry(on.message.id),
                icon="retry",
                applies=lambda on: (
                    self._can_retry(on) and not (on.message.role == USER and view.conversation.is_too_long)
                ),
                order=210,
            ),
            MessageAction(
                "message.retry_with",
                tr("Retry with another model…"),
                self._choose_model,
                icon="sparkle",
                applies=self._can_retry,
                order=220,
            ),
            MessageAction(
                "message.continue",
                tr("Continue"),
                lambda on: self.continue_reply(on.message.id),
                icon="play",
                applies=self._can_continue,
                order=230,
            ),
            MessageAction(
                "message.fork",
                tr("Fork a new chat from here"),
                self._fork,
                icon="branch",
                applies=lambda _: not self._open_chat.is_temporary,
                folded=True,
                order=240,
            ),
            MessageAction(
                "message.erase",
                tr("Erase forever…"),
                self._confirm_erasing,
                icon="trash",
                applies=lambda on: not on.message.erased,
                folded=True,
                order=800,
            ),
        )
        self._reopen_edits()

    def edit(self, message_id: str) -> None:
        workspace, editors, message = self._workspace, self._view.editors, self._view.conversation.message(message_id)
        if message is None or not self._can_ask():
            return
        if editor := editors.editor_for(message_id):
            editors.reveal(message_id, editor)
        elif len(message.text) > _LONGEST_EDITED:
            workspace.notices.toast(tr("This message is too long to edit here. Copy it into a new message."))
        else:
            editors.reveal(message_id, self._open_editor(message))

    def retry(self, message_id: str | None, model: ModelRef | None = None) -> None:
        self._ask(
            partial(self._workspace.engine.turns.retry, message_id=message_id, models=[model] if model else []),
            model=model,
        )

    def continue_reply(self, message_id: str) -> None:
        self._ask(partial(self._workspace.engine.turns.continue_reply, message_id=message_id))

    def switch(self, message_id: str) -> None:
        session = self._open_chat.session
        if session and message_id in session.tree.by_id:
            self._open_chat.change(fields.LEAF.to(message_id))
        else:
            self._workspace.notices.toast(tr("That branch is not part of this chat."))

    def _retry_last(self) -> None:
        if self._view.conversation.is_too_long:
            self._workspace.notices.toast(tr("That is too long for this model. Edit it, or try another model."))
        else:
            self.retry(None)

    def _can_ask(self) -> bool:
        session = self._open_chat.session
        return session is not None and bool(session.messages) and not self._workspace.engine.turns.live(session.id)

    def _can_edit(self, target: MessageTarget) -> bool:
        message = target.message
        has_words = message.role == USER or (message.role == ASSISTANT and bool(message.text))
        return has_words and not message.erased and self._can_ask()

    def _can_retry(self, target: MessageTarget) -> bool:
        message = target.message
        return (message.role == ASSISTANT or message.id == target.session.leaf) and self._can_ask()

    def _can_continue(self, target: MessageTarget) -> bool:
        message = target.message
        has_begun = bool(message.text or message.reasoning)
        return message.role == ASSISTANT and message.ending != FINISHED and has_begun and self._can_ask()

    def _ask(
        self,
        begin: partial[Turn],
        text: str = "",
        files: tuple[Part, ...] = (),
        model: ModelRef | None = None,
        on_saved: Callable[[], object] | None = None,
    ) -> None:
        workspace, session = self._workspace, self._open_chat.session
        if session is None:
            return

        def send() -> None:
            try:
                turn = begin(session.id, listener=workspace.hear_turn)
            except ChatdeskError as error:
                workspace.notices.error(error)
                return
            workspace.bridge.watch(turn.saved, lambda _: on_saved and on_saved(), owner=self)
            if self._open_chat.chat_id == session.id:
                self._view.scroll_to_end()

        workspace.check_send(Outgoing(session, text, files, model), send)

    def _open_editor(self, message: Message) -> QWidget:
        from chatdesk.ui.features.branches.editing import Editing

        key = self._view.conversation.id, message.id
        self._edits[key] = editing = Editing(self._workspace, key[0], message)
        editing.submitted.connect(partial(self._submit_edit, *key))
        editing.editor.cancelled.connect(partial(self._finish_edit, *key))
        self._view.editors.open(message.id, editing.editor)
        return editing.editor

    def _reopen_edits(self) -> None:
        """Those that a lock, a quit or a crash interrupted. An erased message takes its edit with it."""
        session = self._open_chat.session
        if session is None or self._view.conversation.id != session.id:
            return
        for message_id in self._workspace.vault.drafts.edits(session.id):
            message = session.tree.by_id.get(message_id)
            if message and not self._view.editors.editor_for(message_id):
                self._open_editor(message)
            if message and message.erased:
                self._drop_edit(session.id, message_id)

    def _drop_edit(self, chat_id: str, message_id: str) -> None:
        if editing := self._edits.pop((chat_id, message_id), None):
            editing.end()
            self._view.editors.close(editing.editor)

    def _finish_edit(self, chat_id: str, message_id: str) -> None:
        self._open_chat.compose()
        self._drop_edit(chat_id, message_id)

    def _submit_edit(self, chat_id: str, message_id: str) -> None:
        """The editor stays, with its words, until they are on disk."""
        editing, engine = self._edits[chat_id, message_id], self._workspace.engine
        text, files = editing.draft.text, editing.draft.attachments
        finish = partial(self._finish_edit, chat_id, message_id)

        def refuse(error: BaseException) -> None:
            editing.editor.setEnabled(True)
            editing.editor.show_problem(error_text(error))

        if editing.message.role == USER:
            begin = partial(engine.turns.edit, message_id=message_id, text=text, attachments=files)
            self._ask(begin, text, files, on_saved=finish)
        elif text == editing.message.text:
            finish()
        elif engine.turns.live(chat_id):
            editing.editor.show_problem(tr("A reply is being written. Wait for it or stop it, then save."))
        else:
            self._open_chat.compose()
            editing.editor.setEnabled(False)
            saving = engine.chats.reword_reply(chat_id, message_id, text)
            self._workspace.bridge.watch(saving, lambda _: finish(), refuse, owner=editing)

    def _choose_model_for_prompt(self, prompt_id: str) -> None:
        if session := self._open_chat.session:
            self._choose_model(MessageTarget(session, session.message(prompt_id)))

    def _choose_model(self, target: MessageTarget) -> None:
        from chatdesk.ui.shared.models.picker import ModelPicker

        directory, anchor = (
            self._workspace.vault.models,
            self._view.anchor_for(target.message.id if target.message.role != USER else ""),
        )
        current = target.session.get(fields.MODEL)
        ModelPicker(directory, anchor, current, lambda model: self.retry(target.message.id, model)).popup()

    def _dismiss_divergence(self, message_id: str) -> None:
        if session := self._open_chat.session:
            siblings = session.tree.siblings(session.message(message_id))
            self._open_chat.change(*(fields.DIVERGENCE_SEEN.of(sibling.id).to(True) for sibling in siblings))

    def _fork(self, target: MessageTarget) -> None:
        workspace, suffix = self._workspace, tr("(fork)")

        def open_fork(chat_id: str) -> None:
            self._open_chat.open(chat_id)
            workspace.notices.toast(tr("Forked. The original chat is unchanged."))

        job = workspace.engine.notes.fork(target.session.id, target.message.id, suffix)
        workspace.bridge.watch(job, open_fork, owner=self)

    def _confirm_erasing(self, target: MessageTarget) -> None:
        from chatdesk.ui.features.branches.erasure import what_goes

        workspace = self._workspace
        text = what_goes(
            target.session,
            target.message,
            workspace.engine.library.snapshot,
            workspace.vault.drafts.get(target.session.id).attachments,
        )
        title = tr("Erase this message forever?")
        confirm(workspace.window, title, text, tr("Erase"), lambda: self._erase(target), danger=True)

    def _erase(self, target: MessageTarget) -> None:
        workspace = self._workspace
        self._drop_edit(target.session.id, target.message.id)
        workspace.vault.drafts.flush()  # A file that the draft shares is spared only if that is stored.
        erasing = workspace.engine.notes.erase(target.session.id, target.message.id)
        workspace.bridge.watch(erasing, lambda _: workspace.notices.toast(tr("Message erased")), owner=self)


def install(workspace: Workspace, transcript: TranscriptView) -> None:
    Branches(workspace, transcript).register()
