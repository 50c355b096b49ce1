"""Joining the composer to the open chat's draft and turns."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from chatdesk.engine.chats import model_for
from chatdesk.engine.errors import SaveError
from chatdesk.engine.turns import QueueChanged, ReplyChanged, TurnEnded
from chatdesk.engine.unsent import AttachmentError, Draft, check_images
from chatdesk.session.events import Part
from chatdesk.session.pages import left_out_note
from chatdesk.session.values import ModelRef
from chatdesk.translation import tr
from chatdesk.ui.composer.attaching import Attaching
from chatdesk.ui.composer.chips import Chip
from chatdesk.ui.composer.composer import Composer
from chatdesk.ui.composer.editor import LONGEST_INLINE_PASTE
from chatdesk.ui.state.registries import Outgoing
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.bridge import error_text


class Sending(QObject):
    """`Drafts` holds the truth. The composer shows the open chat's draft, and each keystroke goes back to it."""

    sent = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._open_chat, self._drafts, self._turns = workspace.open_chat, workspace.vault.drafts, workspace.engine.turns
        self._attaching = Attaching(
            workspace.engine, workspace.bridge, self._drafts, self._drafts.get, self._drafts.set, self
        )
        self._send_when_ready = False
        self._replying = False
        self._draft_problem = ""
        self._file_problems: list[str] = []
        self.composer = composer = Composer(workspace.theme, workspace.settings, self._load_thumbnail)
        composer.editor.setReadOnly(True)  # Until there is a chat for the words to belong to.

        composer.send_requested.connect(self.send)
        composer.stop_requested.connect(lambda: self._turns.stop(self._chat))
        composer.attach_button.clicked.connect(self.choose_files)
        composer.editor.textChanged.connect(self._on_typed)
        composer.editor.files_given.connect(self.attach_files)
        composer.page_chosen.connect(self._attach_page)
        composer.editor.image_given.connect(self._attach_image)
        composer.editor.huge_text_given.connect(self._attach_text)
        composer.chips.opened.connect(lambda part: self._open_chat.show_attachment(self._chat, part))
        composer.chips.removed.connect(self._remove)
        composer.chips.abandoned.connect(self._abandon)
        composer.queue.taken_back.connect(self._take_back)
        self._attaching.changed.connect(self._refresh)
        self._attaching.progressed.connect(self._show_progress)
        self._attaching.refused.connect(self._on_refused)
        self._drafts.changed.connect(self._refresh)
        self._open_chat.opened.connect(self._on_opened)
        self._open_chat.changed.connect(self._refresh)
        self._open_chat.compared_changed.connect(self._refresh)
        self._open_chat.send_needed.connect(self.send)
        workspace.turn_notice.connect(self._on_turn_notice)

    def send(self) -> None:
        """Enter is remembered while the chat or a file is still being read."""
        chat_id, session = self._chat, self._open_chat.session
        self._suit_pictures()
        self._send_when_ready = not self._is_ready()
        draft = self._drafts.get(chat_id)
        if self._send_when_ready or session is None or not draft:
            return
        if problem := self._problem_with_images():
            self.composer.show_problem(problem)
            return
        outgoing = Outgoing(session, draft.text, draft.attachments, next(iter(self._open_chat.compared), None))
        self._workspace.check_send(outgoing, partial(self._dispatch, chat_id, draft))

    def choose_files(self) -> None:
        from chatdesk.ui.widgets.file_dialogs import choose_files

        choose_files(self._workspace.window, tr("Attach files"), self.attach_files)

    def choose_folder(self) -> None:
        from chatdesk.ui.widgets.file_dialogs import choose_folder

        choose_folder(self._workspace.window, tr("Attach a folder"), lambda path: self.attach_files([path]))

    def attach_files(self, paths: list[Path]) -> None:
        self._clear_problems()
        self._attaching.add_files(self._chat, paths)
        self.composer.setFocus()

    @property
    def _chat(self) -> str:
        return self._open_chat.chat_id

    def _is_ready(self) -> bool:
        return self._open_chat.session is not None and not self._attaching.being_read(self._chat)

    def _dispatch(self, chat_id: str, draft: Draft) -> None:
        if chat_id != self._chat or draft != self._drafts.get(chat_id):
            return  # The user moved on while a check was asking. The words stay a draft.
        if problem := self._problem_with_images():  # A check may have chosen another model.
            self.composer.show_problem(problem)
            return
        was_new, edits = self._open_chat.is_new, self._open_chat.begin_saving()
        text, models = draft.text.strip("\n").rstrip(), self._open_chat.compared
        turn = self._turns.send(
            chat_id, text, draft.attachments, edits, models=models, listener=self._workspace.hear_turn
        )
        self._workspace.bridge.watch(
            turn.saved, lambda _: self._open_chat.reload(), partial(self._on_not_saved, chat_id, was_new, draft)
        )
        self._drafts.set(chat_id, Draft())
        self._clear_problems()
        self._open_chat.compare(())
        self.sent.emit()

    def _on_not_saved(self, chat_id: str, was_new: bool, draft: Draft, error: BaseException) -> None:
        if isinstance(error, SaveError) and error.held:
            return  # It is in the chat already, and the banner says that it is not on disk yet.
        self._open_chat.saving_failed(chat_id)
        if was_new and chat_id != self._chat:  # There is no such chat to go back to.
            chat_id, draft = self._chat, Draft(draft.text)
        self._drafts.add(chat_id, draft, before=True)
        problem = tr("Your message was not sent, and is kept as a draft. {cause}", cause=error_text(error))
        (self.composer.show_problem if chat_id == self._chat else self._workspace.notices.error)(problem)

    def _on_opened(self) -> None:
        self._send_when_ready = False
        self._clear_problems()
        self.composer.editor.setReadOnly(False)
        self.composer.editor.set_text(self._drafts.get(self._chat).text)  # Also forgets the last chat's undo steps.
        self.composer.queue.show_prompts(self._turns.queued(self._chat))
        if not self._open_chat.is_new:
            self._reclaim(self._chat)

    def _on_typed(self) -> None:
        self._drafts.set(self._chat, Draft(self.composer.editor.text(), self._drafts.get(self._chat).attachments))

    def _on_turn_notice(self, notice: object) -> None:
        if isinstance(notice, ReplyChanged) and notice.session_id == self._chat and not self._replying:
            self._refresh()
        elif isinstance(notice, QueueChanged) and notice.session_id == self._chat:
            self.composer.queue.show_prompts(notice.queued)
        elif isinstance(notice, TurnEnded):
            self._reclaim(notice.session_id)
            self._refresh()

    def _refresh(self) -> None:
        self._suit_pictures()
        draft, being_read = self._drafts.get(self._chat), self._attaching.being_read(self._chat)
        if draft.text != self.composer.editor.text():
            self.composer.editor.set_text(draft.text)
        self._replying = bool(self._turns.live(self._chat))
        self.composer.chips.show_parts(self._attaching.ready(self._chat), being_read)
        self.composer.show_state(replying=self._replying, has_draft=bool(draft or being_read))
        left_out = [left_out_note(part) for part in draft.attachments if part.left_out]
        if (problem := "\n".join(filter(None, [self._problem_with_images(), *left_out]))) != self._draft_problem:
            self._draft_problem = problem
            self._show_problems()
        if self._send_when_ready and self._is_ready():
            self.send()
            if left_out and not self._drafts.get(self._chat):  # It went before the user could read this.
                self._file_problems = left_out
                self._show_problems()

    def _show_progress(self) -> None:
        self.composer.chips.show_progress(self._attaching.progress(self._chat))

    def _show_problems(self) -> None:
        self.composer.show_problem("\n".join(filter(None, [*self._file_problems, self._draft_problem])))

    def _models_asked(self) -> list[ModelRef]:
        session = self._open_chat.session
        own = model_for(session, self._workspace.engine.library.snapshot) if session else None
        return list(self._open_chat.compared or filter(None, [own]))

    def _suit_pictures(self) -> None:
        asked = self._models_asked() if self._drafts.get(self._chat).attachments else ()
        if any(self._workspace.engine.models.known(model).sees_images is False for model in asked):
            self._attaching.read_pictures(self._chat)

    def _problem_with_images(self) -> str:
        models, attachments = self._workspace.engine.models, self._attaching.ready(self._chat)
        for model in self._models_asked() if attachments else ():
            try:
                check_images(attachments, models.label(model), models.known(model).sees_images)
            except AttachmentError as error:
                return str(error)
        return ""

    def _on_refused(self, problem: str) -> None:
        self._send_when_ready = False
        self._file_problems.append(problem)
        self._show_problems()

    def _clear_problems(self) -> None:
        self._file_problems, self._draft_problem = [], ""
        self.composer.show_problem("")

    def _attach_page(self, address: str) -> None:
        self._clear_problems()
        self._attaching.add_page(self._chat, address)

    def _attach_image(self, image: QImage) -> None:
        self._clear_problems()
        self._attaching.add_image(self._chat, image)

    def _attach_text(self, text: str) -> None:
        chat_id = self._chat

        def put_inline(part: Part) -> None:
            if part in self._drafts.get(chat_id).attachments:
                self._attaching.remove(chat_id, part)
                self._drafts.add(chat_id, Draft(part.text))

        def explain(part: Part) -> None:
            choice = (tr("Paste as text"), partial(put_inline, part))
            fits = len(text) <= LONGEST_INLINE_PASTE
            self._workspace.notices.toast(tr("Long text was attached as a file"), choice=choice if fits else None)

        self._clear_problems()
        self._attaching.add_text(chat_id, text, explain)

    def _remove(self, part: Part) -> None:
        self.composer.setFocus()
        self._attaching.remove(self._chat, part)

    def _abandon(self, place: int) -> None:
        self._send_when_ready = False
        self.composer.setFocus()
        self._attaching.abandon(self._chat, place)

    def _load_thumbnail(self, part: Part, chip: Chip) -> None:
        self._attaching.load_thumbnail(self._chat, part, chip)

    def _take_back(self, prompt_id: str) -> None:
        self.composer.setFocus()
        if prompt := self._turns.unqueue(self._chat, prompt_id):
            self._drafts.take_back(self._chat, [prompt])

    def _reclaim(self, chat_id: str) -> None:
        self._workspace.bridge.watch(self._turns.reclaim(chat_id), partial(self._drafts.take_back, chat_id))
