"""The calls that wait for the user's permission or answer: the open chat's as a card, and any other's as a banner."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from chatdesk.engine.turns import Asked, Form, ToolPermission
from chatdesk.translation import tr
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.layout import clear, column
from chatdesk.ui.widgets.notices import announce

if TYPE_CHECKING:
    from chatdesk.ui.chat_pane.form_card import FormCard
    from chatdesk.ui.chat_pane.permission_card import PermissionCard

_BANNER = "waiting call"


class WaitingCalls(QWidget):
    def __init__(self, workspace: Workspace, return_focus: Callable[[], object]) -> None:
        super().__init__()
        self._workspace, self._return_focus = workspace, return_focus
        self._waiting: list[Asked] = []  # Only those that this window was asked get a banner.
        self._column = column(on=self)
        self.card: PermissionCard | FormCard | None = None
        workspace.asked.connect(self._add)
        workspace.vault.calls_changed.connect(self._refresh)
        workspace.open_chat.opened.connect(self._refresh)

    def _add(self, asked: Asked) -> None:
        if isinstance(asked.question, ToolPermission | Form):
            self._waiting.append(asked)
            self._workspace.vault.add_waiting_call(asked)

    def _refresh(self) -> None:
        open_chat, notices = self._workspace.open_chat, self._workspace.notices
        self._waiting = [asked for asked in self._waiting if not asked.answer.done()]
        anywhere = (asked for asked in self._workspace.vault.waiting_calls if not asked.answer.done())
        self._show(next((asked for asked in anywhere if asked.session_id == open_chat.chat_id), None))
        notices.dismiss(_BANNER)
        if other := next((asked.session_id for asked in self._waiting if asked.session_id != open_chat.chat_id), ""):
            go = open_chat.open_temporary if other == open_chat.temporary_id else partial(open_chat.open, other)
            text = tr("A tool in another chat is waiting for your answer.")
            notices.banner(_BANNER, text, choices=[(tr("Show"), go)], closable=False)

    def _show(self, asked: Asked | None) -> None:
        if asked is (self.card.asked if self.card else None):
            return
        if (focused := self.window().focusWidget()) and self.isAncestorOf(focused):
            self._return_focus()
        clear(self._column)
        self.card = None
        self._column.setContentsMargins(0, 0, 0, 8 if asked else 0)
        if asked and isinstance(asked.question, ToolPermission):
            from chatdesk.ui.chat_pane.permission_card import PermissionCard

            self.card = PermissionCard(asked, asked.question, self._workspace.engine.models.label(asked.question.model))
        elif asked and isinstance(asked.question, Form):
            from chatdesk.ui.chat_pane.form_card import FormCard

            self.card = FormCard(asked, asked.question)
        if self.card:
            self._column.addWidget(self.card)
            announce(self, tr("{question} Shift+Tab goes back to the request.", question=self.card.title))
