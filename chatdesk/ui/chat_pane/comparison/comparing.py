"""When the open chat shows a comparison, and what picking from it does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer, Signal

from chatdesk.engine.turns import LiveReply, ReplyChanged, TurnEnded
from chatdesk.errors import ChatdeskError
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT
from chatdesk.translation import tr
from chatdesk.ui.chat_pane.comparison.versions import Version, Versions
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.transcript.view import TranscriptView

if TYPE_CHECKING:
    from chatdesk.ui.chat_pane.comparison.page import ComparisonPage

_SOON_MS = 20  # Replies start together, and one frame is too short both to make their page and to show it.


class Comparing(QObject):
    """A chat keeps its comparison until one version is picked, it is closed, or the chat goes on."""

    changed = Signal()
    typed = Signal(QEvent)

    def __init__(self, workspace: Workspace, transcript: TranscriptView) -> None:
        super().__init__(workspace)
        self._workspace, self._open_chat, self._turns = workspace, workspace.open_chat, workspace.engine.turns
        self._transcript = transcript
        self._open: dict[str, Versions] = {}
        self._seen: dict[str, set[str]] = {}  # The replies of each running turn, so that a closed one stays closed.
        self._reveal = ""
        self.page: ComparisonPage | None = None
        self._soon = QTimer(self, singleShot=True, interval=_SOON_MS)
        self._soon.timeout.connect(self.changed)
        workspace.turn_notice.connect(self._on_turn_notice)
        self._open_chat.versions_requested.connect(self._show_versions)
        self._open_chat.compared_changed.connect(self._prepare)
        self._open_chat.reveal_requested.connect(self.close)
        transcript.needed.connect(self.close)

    def present(self) -> ComparisonPage | None:
        """The page, brought up to date, if the open chat has a comparison."""
        session, versions = self._open_chat.session, self._open.get(self._open_chat.chat_id)
        if session is None or versions is None:
            if self.page:
                self.page.forget()
            return None
        page = self.page = self.page or self._build_page()
        page.present(session, versions, self._reveal)
        self._reveal = ""
        return page

    def close(self) -> None:
        if self._open.pop(self._open_chat.chat_id, None):
            self.changed.emit()

    def _prepare(self) -> None:
        """As the models are chosen, since the frame in which their replies begin has enough to do."""
        if self._open_chat.compared:
            self.page = self.page or self._build_page()

    def _build_page(self) -> ComparisonPage:
        from chatdesk.ui.chat_pane.comparison.page import ComparisonPage

        open_chat, page = self._open_chat, ComparisonPage(self._workspace)
        page.setParent(self._transcript.parentWidget())  # So that it goes with the window, shown or not.
        page.hide()
        page.dismissed.connect(self._leave)
        for column in page.columns:
            column.picked.connect(self._pick)
            column.retried.connect(self._retry)
            column.words.passage_opened.connect(open_chat.show_source)
            column.words.dismissed.connect(self._escape)
            column.words.typed.connect(self.typed)
            column.words.made_opened.connect(open_chat.show_made)
            column.words.save_requested.connect(self._transcript.save_requested)
            column.words.attachment_opened.connect(self._transcript.attachment_opened)
        return page

    def _escape(self) -> None:
        """While replies arrive, Esc only goes to the message box, where it stops them."""
        if self._turns.live(self._open_chat.chat_id):
            self._open_chat.compose()
        else:
            self._leave()

    def _leave(self) -> None:
        self.close()
        self._open_chat.compose()

    def _show_versions(self, message_id: str) -> None:
        session, live = self._open_chat.session, self._turns.live(self._open_chat.chat_id)
        if session is None:
            return
        message = session.tree.by_id.get(message_id)
        arriving = next((reply for reply in live if reply.id == message_id and reply.parent), None)
        if message is None and arriving is None:
            return
        versions = Versions(session.tree.parent_of(message) if message else live[0].parent)
        for reply in live:
            if reply.parent and reply.parent == versions.parent:
                versions.take(reply)
        self._open[session.id], self._reveal = versions, message_id
        self.changed.emit()
        if self.page:
            self.page.setFocus()

    def _on_turn_notice(self, notice: object) -> None:
        if isinstance(notice, ReplyChanged) and notice.reply.parent:
            self._take(notice.reply)
        elif isinstance(notice, TurnEnded):
            self._seen.pop(notice.session_id, None)
            if versions := self._open.get(notice.session_id):
                versions.end(notice)
                self._announce(notice.session_id)

    def _take(self, reply: LiveReply) -> None:
        chat_id, seen = reply.session_id, self._seen.setdefault(reply.session_id, set())
        versions = before = self._open.get(chat_id)
        if not seen and (versions is None or versions.parent != reply.parent):
            versions = Versions(reply.parent) if reply.among > 1 else None
            self._open.pop(chat_id, None)
        is_ours = versions is not None and versions.parent == reply.parent
        is_new = False
        if versions and is_ours:
            self._open[chat_id] = versions
            is_new = versions.take(reply)
        seen.add(reply.id)
        if is_new and chat_id == self._open_chat.chat_id:
            self._reveal = self._reveal if reply.place else reply.id
            self.page = self.page or self._build_page()
            self._soon.start()
        elif versions is not before or (is_ours and reply.ended):
            self._announce(chat_id)

    def _announce(self, chat_id: str) -> None:
        if chat_id == self._open_chat.chat_id:
            self.changed.emit()

    def _pick(self, version: Version) -> None:
        session, models, model = self._open_chat.session, self._workspace.engine.models, version.model
        if session is None or version.saved is None:
            return
        edits = [fields.LEAF.to(version.id)]
        if (failure := session.get(fields.FAILURE)) and failure.after == version.saved.parent:
            edits.append(fields.FAILURE.to(None))  # It was another column's.
        is_usable = model and version.saved.role == ASSISTANT and model.connection and not models.why_gone(model)
        if model and is_usable and model != session.get(fields.MODEL):
            edits.append(fields.MODEL.to(model))
            self._workspace.notices.toast(tr("This chat goes on with {model}.", model=models.label(model)))
        self._open_chat.change(*edits)
        self._leave()
        if session.tree.children(version.id):
            self._transcript.land_on(version.id)
        else:
            self._transcript.scroll_to_end()

    def _retry(self, version: Version) -> None:
        workspace, chat_id = self._workspace, self._open_chat.chat_id
        self._open_chat.compose()
        asked = version.live.asked if version.live else version.model
        models = [asked] if asked else []
        try:
            turn = self._turns.retry(chat_id, self._open[chat_id].parent, models=models, listener=workspace.hear_turn)
        except ChatdeskError as error:
            workspace.notices.error(error)
        else:
            workspace.bridge.watch(turn.saved, owner=self)
