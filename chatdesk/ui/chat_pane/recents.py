"""The latest chats and notebooks, below the composer of an empty chat."""

from functools import partial
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from chatdesk.engine.notebooks import by_name
from chatdesk.session.library import Notebook
from chatdesk.translation import tr
from chatdesk.ui.shared import wording
from chatdesk.ui.shared.sections import Section, row_button
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.layout import column, row

_MOST_ROWS = 5
_CHATS_THAT_RANK = 200  # A notebook with none of these comes by its name, after those that have one.
_ROW, _AROUND_ROWS = 32, 48
_LEAST_SIDE_BY_SIDE = 560


class _Link(NamedTuple):
    id: str
    name: str
    day: str = ""


class Recents(QWidget):
    """It shows as many rows as there is room for, and never asks for more."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._chats: list[_Link] = []
        self._notebooks: list[_Link] = []
        self.chats, self.notebooks = Section(tr("Recent"), spacing=2), Section(tr("Notebooks"), spacing=2)
        self._lists = row(spacing=16)
        for section, share in ((self.chats, 3), (self.notebooks, 2)):
            section.heading.setContentsMargins(8, 0, 0, 2)
            section.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
            self._lists.addWidget(section, share, Qt.AlignmentFlag.AlignTop)
        column(self._lists, None, margins=(8, 12, 8, 0), on=self).setSizeConstraint(
            QBoxLayout.SizeConstraint.SetNoConstraint
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        workspace.vault.catalogue.changed.connect(self._gather)  # It also tells of changes to notebooks.

    def showEvent(self, event: QShowEvent) -> None:
        self._gather()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill()

    def _gather(self) -> None:
        if not self.isVisible():
            return
        workspace = self._workspace
        cards = workspace.vault.catalogue.cards.values()
        undated = {one.id for one in workspace.engine.library.snapshot.items(Notebook) if one.undated}
        listed = (card for card in cards if card.trashed_at is None and not (card.put_away or card.notebook in undated))
        latest = nlargest(_CHATS_THAT_RANK, listed, key=attrgetter("updated_at"))
        used = {card.notebook: card.updated_at for card in reversed(latest)}
        notebooks = sorted(by_name(workspace.engine.library.snapshot), key=lambda one: -used.get(one.id, 0))
        self._chats = [_Link(card.id, card.shown_title, wording.day(card.updated_at)) for card in latest[:_MOST_ROWS]]
        self._notebooks = [_Link(one.id, one.name) for one in notebooks[:_MOST_ROWS]]
        self._fill()

    def _fill(self) -> None:
        px = self._workspace.theme.px
        is_wide = self.width() >= px(_LEAST_SIDE_BY_SIDE)
        self._lists.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)
        height = self.height() if is_wide or not self._notebooks else self.height() // 2
        count = max((height - px(_AROUND_ROWS)) // px(_ROW), 0)
        self.chats.show_items(self._chats[:count], self._chat_row)
        self.notebooks.show_items(self._notebooks[:count], self._notebook_row)

    def _chat_row(self, chat: _Link) -> QWidget:
        show = partial(self._workspace.open_chat.open, chat.id)
        return row_button(self._workspace.theme, "chat", chat.name, chat.day, show)

    def _notebook_row(self, notebook: _Link) -> QWidget:
        show = partial(self._workspace.open_chat.new_chat, notebook=notebook.id)
        return row_button(self._workspace.theme, "notebook", notebook.name, "", show)
