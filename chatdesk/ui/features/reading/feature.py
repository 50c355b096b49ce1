"""Finding in the open chat, copying from it, and saving its code."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject

from chatdesk.markup.colouring import extension_for
from chatdesk.session.card import Card
from chatdesk.session.events import ASSISTANT, Message
from chatdesk.session.session import Session, shown_title
from chatdesk.translation import tr
from chatdesk.ui.state.registries import Action, ChatAction
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.transcript.input.copying import copy_message, copy_text
from chatdesk.ui.transcript.view import TranscriptView


class _ReadingActions(QObject):
    def __init__(self, workspace: Workspace, transcript: TranscriptView) -> None:
        super().__init__(workspace)
        self._workspace, self._view = workspace, transcript

    def register(self) -> None:
        view, has_messages = self._view, self._has_messages
        view.save_requested.connect(self._save_code)
        self._workspace.actions.add(
            Action(
                "edit.copy_reply",
                tr("Copy last reply"),
                self._copy_last_reply,
                menu="edit",
                keys=("Ctrl+Shift+C",),
                icon="copy",
                enabled=lambda: self._last_reply() is not None,
                order=300,
            ),
            Action(
                "edit.find",
                tr("Find in this chat"),
                view.open_find,
                menu="edit",
                keys=("Ctrl+F",),
                icon="search",
                enabled=has_messages,
                order=410,
            ),
            Action(
                "edit.find_next",
                tr("Find next"),
                view.find_next,
                keys=("F3", "Ctrl+G"),
                enabled=has_messages,
                order=420,
            ),
            Action(
                "edit.find_previous",
                tr("Find previous"),
                view.find_previous,
                keys=("Shift+F3", "Ctrl+Shift+G"),
                enabled=has_messages,
                order=430,
            ),
            Action(
                "view.messages",
                tr("Go to the messages"),
                view.focus_messages,
                keys=("Alt+Up",),
                enabled=has_messages,
                order=150,
            ),
            Action(
                "view.read",
                tr("Read line by line"),
                view.read_by_line,
                menu="view",
                keys=("F7",),
                enabled=has_messages,
                folded=True,
                order=152,
            ),
            Action(
                "view.latest",
                tr("Jump to latest"),
                view.scroll_to_end,
                keys=("Alt+Down",),
                enabled=has_messages,
                order=151,
            ),
        )
        self._workspace.chat_actions.add(
            ChatAction(
                "chat.copy_markdown", tr("Copy as Markdown"), self._copy_chat, icon="copy", folded=True, order=310
            )
        )

    def _has_messages(self) -> bool:
        return not self._view.is_empty

    def _last_reply(self) -> Message | None:
        path = reversed(self._view.conversation.path)
        return next((message for message in path if message.role == ASSISTANT and message.text), None)

    def _copy_last_reply(self) -> None:
        if reply := self._last_reply():
            copy_message(reply)
            self._workspace.notices.toast(tr("Copied"))

    def _copy_chat(self, cards: Sequence[Card]) -> None:
        bridge = self._workspace.bridge
        loading = self._workspace.engine.chats.load(cards[0].id)
        bridge.watch(loading, lambda session: bridge.run(lambda: _as_markdown(session), self._copy), owner=self)

    def _copy(self, text: str) -> None:
        copy_text(text)
        self._workspace.notices.toast(tr("Copied"))

    def _save_code(self, code: str, language: str) -> None:
        workspace = self._workspace

        def save(path: Path) -> None:
            from chatdesk.engine.exchange import save_file

            saved = tr("Saved {name}", name=path.name)
            workspace.bridge.run(
                lambda: save_file(workspace.engine.folders, path, [f"{code}\n".encode()]),
                lambda _: workspace.notices.toast(saved),
            )

        def ask(extension: str) -> None:
            from chatdesk.ui.widgets.file_dialogs import choose_save_path

            choose_save_path(workspace.window, tr("Save code"), f"code.{extension}", save)

        workspace.bridge.run(lambda: extension_for(language), ask, owner=self)


def _as_markdown(session: Session) -> str:
    from chatdesk.engine.exchange import literal, messages_as_markdown

    return f"# {literal(shown_title(session.title))}\n\n{messages_as_markdown(session.messages)}"


def install(workspace: Workspace, transcript: TranscriptView) -> None:
    _ReadingActions(workspace, transcript).register()
