"""Nothing is built, or read from a server, before the first slash."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from chatdesk.session.events import USER
from chatdesk.translation import tr
from chatdesk.ui.composer.composer import Composer
from chatdesk.ui.state.registries import Action, MessageAction
from chatdesk.ui.state.workspace import Workspace

if TYPE_CHECKING:
    from chatdesk.engine.tool_servers import Offer


class _Prompts(QObject):
    def __init__(self, workspace: Workspace, composer: Composer, use_offer: Callable[[str, Offer], object]) -> None:
        super().__init__(workspace)
        self._workspace, self._composer, self._use_offer = workspace, composer, use_offer
        composer.editor.textChanged.connect(self._await_slash)
        workspace.actions.add(Action("prompts.new", tr("New saved prompt…"), lambda: self._save(""), icon="plus"))
        workspace.message_actions.add(
            MessageAction(
                "prompts.save",
                tr("Save as a prompt…"),
                lambda on: self._save(on.message.text),
                icon="star",
                applies=lambda on: on.message.role == USER and bool(on.message.text),
                folded=True,
                order=390,
            )
        )
        self._await_slash()

    def _await_slash(self) -> None:
        if self._composer.editor.document().characterAt(0) == "/":
            from chatdesk.ui.features.prompts.choices import Choices
            from chatdesk.ui.features.prompts.slash_list import SlashList

            workspace, composer = self._workspace, self._composer
            composer.editor.textChanged.disconnect(self._await_slash)
            SlashList(workspace.theme, composer, Choices(workspace, composer.editor, self._use_offer), workspace.window)

    def _save(self, text: str) -> None:
        from chatdesk.session.library import SavedPrompt
        from chatdesk.ui.features.prompts.dialog import PromptDialog

        PromptDialog(self._workspace, SavedPrompt("", text=text)).open()


def install(workspace: Workspace, composer: Composer, use_offer: Callable[[str, Offer], object]) -> None:
    _Prompts(workspace, composer, use_offer)
