"""A look at a chat that is not open: its facts, and its first or latest exchanges."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from chatdesk.jobs import Job
from chatdesk.session.card import GLANCE_MESSAGES, Card, Glance
from chatdesk.session.titles import shorten
from chatdesk.translation import plural, tr
from chatdesk.ui.preview.excerpts import Excerpts, Exchange, excerpts_of
from chatdesk.ui.preview.facts import Facts, Paragraph
from chatdesk.ui.shared import menus
from chatdesk.ui.shared.organiser import Organiser
from chatdesk.ui.state.registries import MenuItem
from chatdesk.ui.state.settings import Setting
from chatdesk.ui.widgets.bridge import error_text
from chatdesk.ui.widgets.buttons import Button, IconButton
from chatdesk.ui.widgets.labels import Label, Surface, divider
from chatdesk.ui.widgets.layout import column, row, scrolling
from chatdesk.ui.widgets.tabs import TabBar

if TYPE_CHECKING:
    from chatdesk.ui.state.workspace import Workspace

EXCHANGES = Setting("preview/exchanges", 5)
LATEST = Setting("preview/latest", True)
_COUNTS = (1, 3, 5, 10, GLANCE_MESSAGES // 2)
_SHORT_CHAT_BYTES = 300_000  # Until it is indexed, only a chat this small is read just to preview it.
_LONGEST_TITLE = 140


class ExchangeView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.prompt, self.reply, self._bubble = Paragraph(), Paragraph("muted"), Surface("raised")
        self.reply.setContentsMargins(10, 0, 4, 0)
        column(self.prompt, margins=(10, 7, 10, 7), on=self._bubble)
        column(self._bubble, self.reply, spacing=6, on=self)

    def show_exchange(self, exchange: Exchange) -> None:
        self.prompt.show_text(exchange.prompt)
        self._bubble.setVisible(bool(exchange.prompt))
        self.reply.show_text(exchange.reply)


class OtherChat(QWidget):
    dismissed = Signal()
    loaded = Signal()

    def __init__(self, workspace: Workspace, organiser: Organiser) -> None:
        super().__init__()
        self._engine, self._bridge, self._settings = workspace.engine, workspace.bridge, workspace.settings
        self._open_chat, self._organiser, theme = workspace.open_chat, organiser, workspace.theme
        self.card: Card | None = None
        self.awaits_index = False
        self._request = 0
        self._glancing: Job[Glance | None] | None = None
        self.exchanges: list[ExchangeView] = []

        self.kind = Label("", "section")
        close = IconButton(theme, "close", tr("Back to the open chat"), self.dismissed.emit, size=14)
        self.title, self.facts = Paragraph("heading"), Facts()
        self.summary_heading, self.summary = Label(tr("Summary"), "section"), Paragraph()
        self.ends = TabBar(tr("Which exchanges"))
        self.ends.addTab(tr("First"))
        self.ends.addTab(tr("Latest"))
        self.ends.setCurrentIndex(int(self._settings.get(LATEST)))
        self.ends.currentChanged.connect(lambda tab: self._choose(latest=bool(tab)))
        self.count_button = Button(str(self._count), self._open_counts, "quiet")
        self.note = Paragraph("caption")
        self._list = column(spacing=14)
        content = QWidget()
        chooser = column(row(self.ends, None, self.count_button, spacing=0), divider(), spacing=0)
        summary = column(self.summary_heading, self.summary, spacing=4)
        pieces = (self.title, self.facts, summary, chooser, self.note, self._list, None)
        column(*pieces, spacing=12, margins=(16, 0, 16, 16), on=content)
        self._area = scrolling(content)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

        self.resume = Button(tr("Resume"), self._resume, "primary")
        self.rename = Button(tr("Rename"), self._rename)
        self.delete = Button(tr("Delete"), self._delete)
        top = row(self.kind, None, close, margins=(16, 10, 8, 4))
        foot = row(self.resume, None, self.rename, self.delete, spacing=6, margins=(16, 10, 12, 10))
        column(top, self._area, divider(), foot, spacing=0, on=self).setStretch(1, 1)

    @property
    def _count(self) -> int:
        return min(max(self._settings.get(EXCHANGES), 1), _COUNTS[-1])

    def show_card(self, card: Card) -> None:
        """The facts and the exchanges appear together, and `loaded` follows."""
        self._end_request()
        self.card, self._glancing = card, self._engine.chats.glance(card.id)
        self._await(self._glancing)

    def forget(self) -> None:
        self._end_request()
        self.card, self.awaits_index = None, False

    def _end_request(self) -> None:
        """The index then skips a chat that the arrow keys have already left."""
        self._request += 1
        if self._glancing:
            self._glancing.cancel()
        self._glancing = None

    def _await(self, glance: Future[Any]) -> None:
        show, fail = partial(self._on_glance, self._request), partial(self._on_error, self._request)
        self._bridge.watch(glance, show, fail, owner=self)

    def _on_glance(self, request: int, glance: Glance | None) -> None:
        card = self.card
        if request != self._request or card is None:
            return
        self.awaits_index = glance is None and card.size > _SHORT_CHAT_BYTES and not card.incomplete
        if glance:
            cut = partial(excerpts_of, glance, self._count, latest=self._settings.get(LATEST))
            self._bridge.run(cut, partial(self._on_cut, request), partial(self._on_error, request), owner=self)
        elif self.awaits_index:
            self._show(card, Excerpts(), tr("The messages will show here once this chat is indexed."))
        else:
            self._await(self._engine.chats.glance_from_files(card.id))

    def _on_cut(self, request: int, excerpts: Excerpts) -> None:
        if request == self._request and self.card:
            self._show(self.card, excerpts, "" if excerpts.exchanges else tr("No messages yet."))

    def _on_error(self, request: int, error: BaseException) -> None:
        if request == self._request and self.card:
            self._show(self.card, Excerpts(), error_text(error))

    def _show(self, card: Card, excerpts: Excerpts, note: str) -> None:
        is_trashed = card.trashed_at is not None
        place = tr("Hidden from the list") if card.put_away else tr("Preview")
        self.kind.setText(tr("In the trash") if is_trashed else place)
        self.title.show_text(shorten(card.shown_title, _LONGEST_TITLE))
        self.facts.show_card(card, self._engine.library.snapshot)
        self.summary.show_text(excerpts.summary)
        self.summary_heading.setVisible(bool(excerpts.summary))
        self.note.show_text(note)
        self.count_button.set_text(tr("Show {count}", count=self._count))
        self.count_button.setAccessibleName(self._count_text(self._count))
        self.resume.set_text(tr("Restore") if is_trashed else tr("Resume"))
        self.delete.set_text(tr("Delete forever…") if is_trashed else tr("Delete"))
        self.rename.setVisible(not is_trashed)
        while len(self.exchanges) < len(excerpts.exchanges):
            self.exchanges.append(ExchangeView())
            self._list.addWidget(self.exchanges[-1])
        for number, view in enumerate(self.exchanges):
            is_used = number < len(excerpts.exchanges)
            view.show_exchange(excerpts.exchanges[number] if is_used else Exchange("", ""))
            view.setVisible(is_used)
        self._area.verticalScrollBar().setValue(0)
        self.loaded.emit()

    def _count_text(self, count: int) -> str:
        return plural("{count} exchange", "{count} exchanges", count)

    def _open_counts(self) -> None:
        items = [MenuItem(self._count_text(n), partial(self._choose, count=n), n == self._count) for n in _COUNTS]
        corner = self.count_button.mapToGlobal(self.count_button.rect().bottomLeft())
        menus.add_items(menus.new_menu(self), items).popup(corner)

    def _choose(self, *, count: int | None = None, latest: bool | None = None) -> None:
        if count is not None:
            self._settings.set(EXCHANGES, count)
        if latest is not None:
            self._settings.set(LATEST, latest)
        if self.card:
            self.show_card(self.card)

    def _resume(self) -> None:
        if self.card and self.card.trashed_at is not None:
            self._organiser.restore([self.card])
        elif self.card:
            self._open_chat.open(self.card.id)

    def _rename(self) -> None:
        if self.card:
            self._organiser.ask_for_title(self.card)

    def _delete(self) -> None:
        if card := self.card:
            (self._organiser.trash if card.trashed_at is None else self._organiser.delete_forever)([card])
