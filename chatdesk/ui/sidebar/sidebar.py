"""The sidebar: New chat, search, the list of chats, Trash and Settings."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedLayout, QWidget

from chatdesk.engine.notices import Indexing, MeaningChanged, SessionsChanged
from chatdesk.session.card import Card
from chatdesk.session.library import Notebook
from chatdesk.translation import tr
from chatdesk.ui.shared import menus
from chatdesk.ui.shared.organiser import Organiser
from chatdesk.ui.sidebar.chats.browser import Browser
from chatdesk.ui.sidebar.chats.rows import AWAY, CHATS, TRASH, ChatFilter, NotebookRow
from chatdesk.ui.sidebar.search.field import SearchField
from chatdesk.ui.state.registries import Action, MenuItem
from chatdesk.ui.widgets.buttons import IconButton
from chatdesk.ui.widgets.labels import Surface, divider
from chatdesk.ui.widgets.layout import column, row

if TYPE_CHECKING:
    from chatdesk.engine.search import Hit
    from chatdesk.ui.sidebar.search.page import SearchPage
    from chatdesk.ui.state.workspace import Workspace

_MOST_TAGS_IN_MENU = 40
_CONTROL = "Meta" if sys.platform == "darwin" else "Ctrl"  # On macOS the system owns Cmd+Tab.


class NotebookMenus(Protocol):
    def create(self) -> None: ...

    def menu_items(self, notebook: Notebook) -> list[MenuItem | None]: ...


class Sidebar(Surface):
    searching = Signal(bool)

    def __init__(self, workspace: Workspace, organiser: Organiser, notebooks: NotebookMenus, parent: QWidget) -> None:
        super().__init__("sidebar", parent)
        self._workspace, self._open_chat, theme = workspace, workspace.open_chat, workspace.theme
        self._organiser, self._notebooks = organiser, notebooks
        self.setAccessibleName(tr("Sidebar"))
        new_chat, settings = self._open_chat.new_chat, workspace.open_settings
        self.new_button = IconButton(theme, "new-chat", tr("New chat"), new_chat, show_label=True)
        self.new_button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.view_button = IconButton(theme, "sort", tr("Sort and filter"), self._open_view_menu)
        self.search_field = SearchField(theme)
        self.browser = Browser(
            workspace, self._organiser, self
        )  # With no parent, the layout would show it as a window.
        self.list = self.browser.list
        self.search_page: SearchPage | None = None
        self._bars = column(spacing=0)
        self.trash_button = IconButton(theme, "trash", tr("Trash"), self._toggle_trash, show_label=True)
        self.settings_button = IconButton(theme, "settings", tr("Settings"), settings, show_label=True)
        self._pages = QStackedLayout()
        self._pages.addWidget(self.browser)
        top = column(row(self.new_button, self.view_button, spacing=2), self.search_field, margins=(8, 10, 8, 4))
        foot = row(self.trash_button, None, self.settings_button, margins=(10, 6, 10, 6))
        pieces = (top, self._pages, self._bars, divider(), foot)
        column(*pieces, spacing=0, on=self).setStretch(1, 1)
        self.setFocusProxy(self.list)
        self._connect()
        self._add_actions()

    def start_search(self) -> None:
        self._open_chat.show_sidebar()
        self.search_field.setFocus(Qt.FocusReason.ShortcutFocusReason)
        self.search_field.selectAll()

    def show_filter(self, chat_filter: ChatFilter) -> None:
        self._open_chat.show_sidebar()
        self.search_field.clear()
        self.browser.show_filter(chat_filter)

    def _connect(self) -> None:
        self._organiser.rename_in_place = self.list.start_renaming
        self._workspace.vault_notice.connect(self._on_notice)
        self.list.chosen.connect(self._choose)
        self.list.add_requested.connect(self._add)
        self.list.menu_requested.connect(self._open_menu)
        self._workspace.features_needed.connect(self._add_bars, Qt.ConnectionType.SingleShotConnection)
        self.search_field.entered.connect(self._prepare_search, Qt.ConnectionType.QueuedConnection)
        self.search_field.textChanged.connect(self._search)
        self.search_field.stepped.connect(self._step)
        self.search_field.returnPressed.connect(self._choose_result)
        self.search_field.dismissed.connect(self._open_chat.compose)

    def _add_bars(self) -> None:
        from chatdesk.ui.sidebar.chats.bars import IndexingBar, SelectionBar

        selection = SelectionBar(self._workspace.theme, self._open_selection_menu, self.list.clear_selection)
        indexing = IndexingBar()
        self._bars.addWidget(selection)
        self._bars.addWidget(indexing)
        self.list.selection_changed.connect(selection.set_count)
        self._workspace.vault_notice.connect(indexing.take_notice)

    def _add_actions(self) -> None:
        following, preceding = partial(self._open_neighbour, 1), partial(self._open_neighbour, -1)
        onward, back = (f"{_CONTROL}+Tab", "Ctrl+PgDown"), (f"{_CONTROL}+Shift+Tab", "Ctrl+PgUp")
        away, trash = partial(self.show_filter, AWAY), partial(self.show_filter, TRASH)
        search = tr("Search all chats")
        self._workspace.actions.add(
            Action("chats.search", search, self.start_search, menu="edit", keys=("Ctrl+K",), icon="search", order=400),
            Action("chats.next", tr("Next chat"), following, keys=onward, order=1000),
            Action("chats.previous", tr("Previous chat"), preceding, keys=back, order=1010),
            Action("view.put_away", tr("Hidden chats"), away, icon="eye-off", order=160),
            Action("view.trash", tr("Trash"), trash, menu="view", icon="trash", folded=True, order=170),
        )

    def _open_neighbour(self, step: int) -> None:
        if card := self.browser.neighbour(step):
            self._open_chat.open(card.id)

    def _toggle_trash(self) -> None:
        self.show_filter(CHATS if self.browser.chat_filter == TRASH and self.browser.isVisible() else TRASH)

    def _choose(self, row: Card | NotebookRow, hit: Hit | None = None) -> None:
        if isinstance(row, NotebookRow):
            self._open_chat.new_chat(notebook=row.notebook.id)  # Its page is where its chats begin.
        elif hit and hit.passage and hit.passage.file:
            self._open_chat.preview("")
            self._open_chat.show_passage(hit.passage)
        elif row.trashed_at is not None:
            self._open_chat.show_panel()
            self._open_chat.preview(row.id)
        else:
            self._open_chat.preview("")
            self._open_chat.open(row.id, hit.message_id if hit else None, hit.snippet.matches if hit else ())
            if hit and hit.passage:
                self._open_chat.show_passage(hit.passage)

    def _add(self, row: NotebookRow | None) -> None:
        if row:
            self._open_chat.new_chat(notebook=row.notebook.id)
        else:
            self._notebooks.create()

    def _prepare_search(self) -> SearchPage:
        if self.search_page is None:
            from chatdesk.ui.sidebar.search.page import SearchPage

            workspace = self._workspace
            self.search_page = SearchPage(
                workspace.engine.recall, workspace.bridge, workspace.theme, self._open_chat.preview
            )
            self.search_page.chosen.connect(self._choose)
            self.search_page.trash_wanted.connect(self._search_trash)
            self.search_page.meaning_wanted.connect(lambda: workspace.actions["search.meaning"].run())
            self.search_page.list.menu_requested.connect(self._open_menu)
            self._pages.addWidget(self.search_page)
        return self.search_page

    def _search(self, typed: str) -> None:
        page, typed = self._prepare_search(), typed.strip()
        if self.list.has_many_selected:
            self.list.clear_selection()
        page.search(typed)
        self.searching.emit(bool(typed))
        self._pages.setCurrentWidget(page if typed else self.browser)
        self._open_chat.preview("")

    def _search_trash(self) -> None:
        self.search_field.setText(f"{self.search_field.text().strip()} in:trash")
        self.search_field.setFocus()

    def _step(self, by: int) -> None:
        if self.search_page and self.search_page.isVisible():
            self.search_page.list.step(by)
        elif by > 0:
            self.list.setFocus(Qt.FocusReason.TabFocusReason)

    def _choose_result(self) -> None:
        if self.search_page and self.search_page.isVisible():
            self.search_page.choose_current()

    def _on_notice(self, notice: object) -> None:
        if self.search_page and isinstance(notice, SessionsChanged | Indexing | MeaningChanged):
            self.search_page.refresh()

    def _open_menu(self, subject: Sequence[Card] | NotebookRow | None, point: QPoint) -> None:
        if subject is None:
            menu = self._view_menu()
        elif isinstance(subject, NotebookRow):
            menu = menus.add_items(menus.new_menu(self), self._notebooks.menu_items(subject.notebook))
        else:
            menu = menus.chat_menu(self._workspace.chat_actions, subject, self._workspace.theme, self)
        menu.aboutToHide.connect(self.list.end_menu)
        menu.popup(point)

    def _open_selection_menu(self, point: QPoint) -> None:
        self._open_menu(self.list.selected_cards(), point)

    def _open_view_menu(self) -> None:
        self._open_menu(None, self.view_button.mapToGlobal(self.view_button.rect().bottomLeft()))

    def _view_menu(self) -> QMenu:
        def showing(label: str, chat_filter: ChatFilter) -> MenuItem:
            return MenuItem(label, partial(self.show_filter, chat_filter), chat_filter == self.browser.chat_filter)

        orders = {
            "activity": tr("Sort by last activity"),
            "created": tr("Sort by date created"),
            "title": tr("Sort by title"),
            "size": tr("Sort by size"),
        }
        sorting = [
            MenuItem(label, partial(self.browser.sort_by, order), order == self.browser.order)
            for order, label in orders.items()
        ]
        shelves = [showing(tr("All chats"), CHATS), showing(tr("Hidden chats"), AWAY)]
        menu = menus.add_items(menus.new_menu(self), [*sorting, None, *shelves])
        if tags := sorted(self._organiser.catalogue.tags()[:_MOST_TAGS_IN_MENU], key=str.casefold):
            menus.add_items(menu.addMenu(tr("Tagged")), [showing(tag, ChatFilter("tag", tag)) for tag in tags])
        return menus.add_items(menu, [None, MenuItem(tr("New notebook…"), self._notebooks.create)])
