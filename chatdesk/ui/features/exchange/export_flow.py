"""From chosen chats to files: ask for the form, then for the place, then write."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from chatdesk.engine.exchange import FORMATS, Exported, Scope, safe_name
from chatdesk.session.card import Card
from chatdesk.session.library import Notebook
from chatdesk.translation import plural, tr
from chatdesk.ui.features.exchange.export_dialog import ExportChoice, ExportDialog, NamedScope
from chatdesk.ui.shared.progress import run_with_progress
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets import figures
from chatdesk.ui.widgets.dialogs import tell
from chatdesk.ui.widgets.file_dialogs import choose_folder, choose_save_path

_PROBLEMS_SHOWN = 8


class ExportFlow(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._window, self._engine = workspace, workspace.window, workspace.engine

    def choose(self, cards: Sequence[Card], notebook_id: str = "") -> None:
        """Offers these chats or this notebook first, and every other scope after them."""
        everything = NamedScope(tr("All chats"), tr("All chats"), Scope(everything=True))
        notebooks = {book.id: self._of_notebook(book) for book in self._engine.library.snapshot.items(Notebook)}
        first = [self._of_chats(cards)] if cards else [notebooks.pop(notebook_id)] if notebook_id in notebooks else []
        scopes = [*first, everything, *notebooks.values()]
        ExportDialog(self._window, self._workspace.theme, scopes, self._choose_place).open()

    def _of_chats(self, cards: Sequence[Card]) -> NamedScope:
        scope, count = Scope([card.id for card in cards]), len(cards)
        if len(cards) == 1:
            return NamedScope(tr("This chat: {title}", title=cards[0].shown_title), cards[0].shown_title, scope)
        return NamedScope(
            plural("The selected {count} chat", "The selected {count} chats", count), figures.chats(count), scope
        )

    def _of_notebook(self, notebook: Notebook) -> NamedScope:
        scope = Scope(notebook=notebook.id)
        return NamedScope(tr("Notebook: {name}", name=notebook.name), notebook.name, scope)

    def _choose_place(self, choice: ExportChoice) -> None:
        kind, write = FORMATS[choice.format_name], partial(self._write, choice)
        if kind.lossless or len(choice.what.scope.chats) == 1:
            name = safe_name(choice.what.file_name) + kind.suffix
            kinds = tr("Exported chats (*{suffix})", suffix=kind.suffix)
            choose_save_path(self._window, tr("Export"), name, write, kinds=kinds)
        else:
            choose_folder(self._window, tr("Choose a folder: each chat becomes a file"), write)

    def _write(self, choice: ExportChoice, path: Path) -> None:
        # Forced, since the chooser has asked.
        job = self._engine.exchange.export(
            choice.what.scope, path, choice.format_name, passphrase=choice.passphrase, force=True
        )
        run_with_progress(self._window, self._workspace.bridge, tr("Exporting"), job, partial(self._written, path))

    def _written(self, path: Path, exported: Exported) -> None:
        count = exported.chat_count
        done = plural("Exported {count} chat to {name}", "Exported {count} chats to {name}", count, name=path.name)
        if not exported.problems and exported.pictures_left_out:
            without = tr("Exported to {name} without the pictures. A web page or a PDF keeps them.")
            self._workspace.notices.toast(without.format(name=path.name))
            return
        if not exported.problems:
            self._workspace.notices.toast(done)
            return
        lines = exported.problems[:_PROBLEMS_SHOWN]
        if more := len(exported.problems) - len(lines):
            lines.append(plural("and {count} more", "and {count} more", more))
        tell(self._window, tr("The export is incomplete"), "\n\n".join([done, *lines]))
