"""Notebooks in the menus and in the chat's header."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from chatdesk.engine import notebooks
from chatdesk.session.card import Card
from chatdesk.translation import tr
from chatdesk.ui.features.notebooks.chip import NotebookChip
from chatdesk.ui.features.notebooks.commands import NotebookCommands
from chatdesk.ui.shared.choices import popup_choices
from chatdesk.ui.shared.organiser import Organiser
from chatdesk.ui.state.registries import Accessory, Action, ChatAction, MenuItem
from chatdesk.ui.state.workspace import Workspace


def install(workspace: Workspace, organiser: Organiser) -> NotebookCommands:
    commands = NotebookCommands(workspace)

    def destinations(cards: Sequence[Card]) -> list[MenuItem | None]:
        books, now_in = notebooks.by_name(workspace.engine.library.snapshot), {card.notebook for card in cards}
        items: list[MenuItem | None] = [
            MenuItem(book.name, partial(organiser.move, cards, book), now_in == {book.id}) for book in books
        ]
        if any(book.id in now_in for book in books):
            items.append(MenuItem(tr("No notebook"), partial(organiser.move, cards, None)))
        create = partial(commands.create, partial(organiser.move, cards))
        return [*items, None, MenuItem(tr("New notebook…"), create)]

    def chip() -> QWidget:
        button = NotebookChip(workspace.theme, commands)
        workspace.open_chat.changed.connect(button.refresh)
        organiser.catalogue.changed.connect(button.refresh)
        return button

    workspace.header_accessories.add(Accessory("notebook", chip, order=50))
    workspace.actions.add(
        Action(
            "notebook.new",
            tr("New notebook…"),
            commands.create,
            menu="file",
            icon="notebook",
            order=150,
        ),
        Action(
            "notebook.edit",
            tr("Edit notebook…"),
            commands.edit_open,
            visible=lambda: commands.of_open_chat() is not None,
        ),
        Action(
            "notebook.files",
            tr("Notebook files for this chat…"),
            commands.choose_files,
            menu="chat",
            visible=lambda: commands.of_open_chat() is not None,
            order=290,
        ),
    )
    workspace.chat_actions.add(
        ChatAction(
            "chat.move",
            tr("Move to notebook"),
            lambda cards: popup_choices(workspace.window, destinations(cards)),
            icon="notebook",
            many=True,
            submenu=destinations,
            order=120,
        )
    )
    return commands
