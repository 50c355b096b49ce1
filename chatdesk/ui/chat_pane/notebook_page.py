"""A notebook's instructions, files and chats, above the message box that starts a new chat in it."""

from functools import partial
from operator import attrgetter

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from chatdesk.engine import notebooks
from chatdesk.session.card import Card
from chatdesk.session.library import Notebook, NotebookFile
from chatdesk.session.titles import shorten
from chatdesk.translation import tr
from chatdesk.ui.chat_pane.centred import Centred
from chatdesk.ui.shared import wording
from chatdesk.ui.shared.sections import Section, paragraph, row_button
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.buttons import Button
from chatdesk.ui.widgets.labels import ElidedLabel, IconLabel, size_text
from chatdesk.ui.widgets.layout import column, row, scrolling

_LONGEST_INSTRUCTIONS = 600


class NotebookPage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._theme, self._id = workspace, workspace.theme, ""
        edit = Button(tr("Edit notebook…"), workspace.actions["notebook.edit"].run)
        self.name = ElidedLabel("", "title")
        self.instructions = Section(tr("Instructions"), empty=tr("None. Every chat here would get them."))
        self.files = Section(tr("Files"), empty=tr("None. Every chat here could draw on them."), spacing=0)
        self.chats = Section(tr("Chats"), empty=tr("None yet. Write below to start one."), spacing=0)
        head = row(IconLabel(self._theme, "notebook", "accent", 22), self.name, edit, spacing=10)
        head.setStretch(1, 1)
        content = QWidget()
        column(head, self.instructions, self.files, self.chats, None, spacing=24, margins=(0, 32, 0, 16), on=content)
        column(scrolling(Centred(self._theme, content)), on=self)
        workspace.vault.catalogue.changed.connect(self._follow)  # It also tells of changes to notebooks.

    def present(self, notebook: Notebook) -> None:
        self._id, workspace = notebook.id, self._workspace
        cards = workspace.vault.catalogue.cards.values()
        own = [card for card in cards if card.notebook == notebook.id and not (card.trashed_at or card.put_away)]
        self.name.setText(notebook.name)
        words = [shorten(notebook.instructions, _LONGEST_INSTRUCTIONS)] if notebook.instructions else []
        self.instructions.show_items(words, paragraph)
        self.files.show_items(notebooks.files_of(workspace.engine.library.snapshot, notebook.id), self._file_row)
        self.chats.show_items(sorted(own, key=attrgetter("updated_at"), reverse=True), self._chat_row)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        if self.isVisible() and (notebook := self._workspace.engine.library.snapshot.find(Notebook, self._id)):
            self.present(notebook)

    def _file_row(self, file: NotebookFile) -> QWidget:
        show = partial(self._workspace.open_chat.show_attachment, file.notebook, file.part)
        return row_button(self._theme, "file-text", file.part.name, size_text(file.part.size), show)

    def _chat_row(self, card: Card) -> QWidget:
        show = partial(self._workspace.open_chat.open, card.id)
        return row_button(self._theme, "chat", card.shown_title, wording.day(card.updated_at), show)
