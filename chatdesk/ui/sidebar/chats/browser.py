"""The list together with what decides its rows: the filter, the order and the notebooks that are unfolded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QDate, QDateTime, Qt, QTimer
from PySide6.QtWidgets import QWidget

from chatdesk.engine import notebooks
from chatdesk.session.card import Card
from chatdesk.translation import tr
from chatdesk.ui.shared.organiser import Organiser
from chatdesk.ui.sidebar.chats.chat_list import ChatList
from chatdesk.ui.sidebar.chats.rows import (
    AWAY,
    CHATS,
    ORDERS,
    TRASH,
    ChatFilter,
    Heading,
    NotebookRow,
    arrange,
    new_place,
)
from chatdesk.ui.state.settings import Setting
from chatdesk.ui.widgets.labels import Label
from chatdesk.ui.widgets.layout import column

if TYPE_CHECKING:
    from chatdesk.ui.sidebar.chats.bars import FilterBar
    from chatdesk.ui.state.workspace import Workspace

ORDER = Setting("sidebar/order", "activity")
_UNFOLDED = "unfolded_notebooks"
_LONGEST_WAIT_MS = 3_600_000  # A timer stands still while the computer sleeps, so midnight is not left to one.


class Browser(QWidget):
    def __init__(self, workspace: Workspace, organiser: Organiser, parent: QWidget) -> None:
        super().__init__(parent)
        self._engine, self._open_chat, self._settings = workspace.engine, workspace.open_chat, workspace.settings
        self._trash_expiry = workspace.vault.trash_expiry
        self._organiser, self._catalogue = organiser, organiser.catalogue
        self.chat_filter = CHATS
        self._unfolded: set[str] = set()
        self._following: tuple[str, str] | None = None  # The open chat and its notebook, as last brought into view.
        self.list = ChatList(workspace.theme, workspace.vault.marks, workspace.open_chat.preview)
        self.bar: FilterBar | None = None
        self.empty = Label("", "muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.empty.setContentsMargins(18, 32, 18, 0)
        self._column = column(self.empty, self.list, spacing=0, on=self)
        self._column.setStretch(1, 1)
        self._midnight = QTimer(self, singleShot=True)
        self._midnight.timeout.connect(self.arrange)

        self._catalogue.changed.connect(self._follow_change)
        self._open_chat.opened.connect(self._on_opened)
        self.list.toggled.connect(self.toggle)
        self.list.renamed.connect(organiser.rename)
        self.list.delete_requested.connect(self._delete)
        self.list.dragging.dropped.connect(self._drop)
        stored = self._engine.local.get(_UNFOLDED, set[str], set[str]())
        workspace.bridge.watch(stored, self._on_unfolded_loaded, owner=self)
        self.arrange()

    @property
    def order(self) -> str:
        order = self._settings.get(ORDER)
        return order if order in ORDERS else ORDER.default

    def sort_by(self, order: str) -> None:
        self._settings.set(ORDER, order)
        self.arrange()
        self.list.scrollToTop()

    def show_filter(self, chat_filter: ChatFilter) -> None:
        if chat_filter != self.chat_filter:
            self.chat_filter, self.bar = chat_filter, self.bar or self._add_bar()
            if chat_filter == TRASH:
                self._trash_expiry.check()
            self.list.show_rows([])
            self.list.previewing.end()
            self.arrange()
            self.list.go_to(self._open_chat.chat_id)

    def toggle(self, notebook_id: str) -> None:
        self._set_unfolded(self._unfolded ^ {notebook_id})
        self.arrange()

    def neighbour(self, step: int) -> Card | None:
        """The chat above or below the open one, going round at the ends."""
        cards = list({row.id: row for row in self.list.rows if isinstance(row, Card) and not row.trashed_at}.values())
        here = next((place for place, card in enumerate(cards) if card.id == self._open_chat.chat_id), None)
        if not cards:
            return None
        return cards[min(step, 0) if here is None else (here + step) % len(cards)]

    def arrange(self) -> None:
        needs_all = self.chat_filter != CHATS or self.order != "activity"
        if needs_all:
            self._catalogue.complete()
        if not (self._catalogue.is_complete if needs_all else self._catalogue.has_top):
            return
        self._engine.right_of_way.claim()
        card = self._catalogue.cards.get(self._open_chat.chat_id)
        following = (card.id, card.notebook) if card else None
        has_moved, self._following = following != self._following, following
        books = notebooks.by_name(self._engine.library.snapshot)
        undated = {book.id for book in books if book.undated} if self.chat_filter == CHATS else set()
        if card and has_moved and card.notebook in undated and not (card.pinned or card.put_away):
            self._set_unfolded(self._unfolded | {card.notebook})
        today = QDate.currentDate()
        rows = arrange(self._catalogue.cards.values(), self.chat_filter, self.order, books, self._unfolded, today)
        self.list.open_id = self._open_chat.chat_id
        self.list.knows_counts = self._catalogue.is_complete
        self.list.show_rows(rows)
        if card and has_moved and not self.list.has_many_selected:
            self.list.go_to(card.id)
        if self.bar:
            self.bar.describe(self.chat_filter, bool(rows))
        self.empty.setText(self._empty_text())
        self.empty.setVisible(not rows)
        until_midnight = QDateTime.currentDateTime().msecsTo(today.addDays(1).startOfDay()) + 1000
        self._midnight.start(min(until_midnight, _LONGEST_WAIT_MS))

    def _add_bar(self) -> FilterBar:
        from chatdesk.ui.sidebar.chats.bars import FilterBar

        bar = FilterBar(self.list.theme, lambda: self.show_filter(CHATS), self._organiser.empty_trash)
        self._column.insertWidget(0, bar)
        return bar

    def _follow_change(self) -> None:
        """A saved message moves one row, which must not cost more the more chats there are."""
        card = self._catalogue.only_change
        if card and self.chat_filter == CHATS:
            place = self.list.place_of(card.id)
            if (target := new_place(self.list.rows, place, card, self.order, QDate.currentDate())) is not None:
                self.list.move_card(card, place, target)
                if card.id == self._open_chat.chat_id and self._following != (card.id, card.notebook):
                    self._following = (card.id, card.notebook)
                    if not self.list.has_many_selected:
                        self.list.go_to(card.id)
                return
        self.arrange()

    def _empty_text(self) -> str:
        texts = {
            CHATS: tr("Your chats will appear here."),
            TRASH: tr("The trash is empty."),
            AWAY: tr("No chat is hidden."),
        }
        return texts.get(self.chat_filter, tr("No chat has this tag."))

    def _on_opened(self, chat_id: str) -> None:
        self.list.open_id = chat_id
        card = self._catalogue.cards.get(chat_id)
        if self.list.go_to(chat_id) and card:
            self._following = (card.id, card.notebook)
            return
        if card is None or not card.put_away:
            self.show_filter(CHATS)
        self.arrange()

    def _on_unfolded_loaded(self, unfolded: set[str]) -> None:
        if unfolded - self._unfolded:
            self._unfolded |= unfolded
            self._catalogue.hasten(unfolded)
            self.arrange()

    def _set_unfolded(self, unfolded: set[str]) -> None:
        if unfolded != self._unfolded:
            self._unfolded = unfolded
            self._engine.local.put(_UNFOLDED, sorted(unfolded))

    def _delete(self, cards: Sequence[Card]) -> None:
        (self._organiser.delete_forever if self.chat_filter == TRASH else self._organiser.trash)(cards)

    def _drop(self, cards: Sequence[Card], target: NotebookRow | Heading) -> None:
        if isinstance(target, NotebookRow):
            self._organiser.move(cards, target.notebook)
        elif target.kind == "pinned":
            self._organiser.pin(cards, True)
        else:
            self._organiser.move([card for card in cards if not card.pinned], None)
            self._organiser.pin([card for card in cards if card.pinned], False)
