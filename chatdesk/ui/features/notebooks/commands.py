"""What can be done to a notebook."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from chatdesk.engine import notebooks
from chatdesk.session import fields
from chatdesk.session.ids import new_id
from chatdesk.session.library import Notebook
from chatdesk.session.titles import shorten
from chatdesk.translation import tr
from chatdesk.ui.state.registries import MenuItem
from chatdesk.ui.widgets.dialogs import confirm

if TYPE_CHECKING:
    from chatdesk.ui.state.workspace import Workspace


class NotebookCommands:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def of_open_chat(self) -> Notebook | None:
        session = self._workspace.open_chat.session
        return self._workspace.engine.library.snapshot.find(Notebook, session.get(fields.NOTEBOOK)) if session else None

    def menu_items(self, notebook: Notebook) -> list[MenuItem | None]:
        new_chat = partial(self._workspace.open_chat.new_chat, notebook=notebook.id)
        return [
            MenuItem(tr("New chat in this notebook"), new_chat),
            MenuItem(tr("Edit notebook…"), partial(self.edit, notebook)),
            MenuItem(tr("Export notebook…"), partial(self._workspace.notebook_export_requested.emit, notebook.id)),
            None,
            MenuItem(tr("Delete notebook…"), partial(self.delete, notebook)),
        ]

    def create(self, then: Callable[[Notebook], object] | None = None) -> None:
        """It opens on its page, unless there is something else to do with it."""
        self.edit(Notebook(new_id()), then or (lambda made: self._workspace.open_chat.new_chat(notebook=made.id)))

    def edit(self, notebook: Notebook, then: Callable[[Notebook], object] | None = None) -> None:
        from chatdesk.ui.features.notebooks.dialog import NotebookDialog

        workspace = self._workspace
        directory = workspace.vault.models
        dialog = NotebookDialog(workspace.window, workspace.engine, workspace.bridge, directory, notebook)
        if then:
            dialog.saved.connect(then)
        dialog.open()

    def edit_open(self) -> None:
        if notebook := self.of_open_chat():
            self.edit(notebook)

    def delete(self, notebook: Notebook) -> None:
        workspace = self._workspace
        confirm(
            workspace.window,
            tr("Delete the notebook “{name}”?", name=shorten(notebook.name, 40)),
            tr("Its chats are kept. Its instructions and files are deleted forever."),
            tr("Delete notebook"),
            lambda: workspace.bridge.watch(workspace.engine.notebooks.delete(notebook.id)),
            danger=True,
        )

    def choose_files(self) -> None:
        """For the open chat."""
        from chatdesk.ui.features.notebooks.files import FileChoiceDialog

        workspace, notebook = self._workspace, self.of_open_chat()
        if notebook:
            files = notebooks.files_of(workspace.engine.library.snapshot, notebook.id)
            edit = partial(self.edit, notebook)
            FileChoiceDialog(workspace.window, workspace.open_chat, workspace.bridge, notebook, files, edit).open()
