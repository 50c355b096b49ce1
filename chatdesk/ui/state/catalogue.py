"""Every chat's card, as the window should show it."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from msgspec import Struct
from PySide6.QtCore import QObject, QTimer, Signal

from chatdesk.engine.chats import CardBatch, Chats
from chatdesk.engine.notices import LibraryChanged, Notice, SessionsChanged
from chatdesk.session.card import Card
from chatdesk.ui.widgets.bridge import Bridge

# The least time between two arrangements of the list. It grows while changes keep coming, as during an import.
_CALM_SECONDS, _LONGEST_CALM_SECONDS = 0.15, 2.0


class Expectation(Struct, frozen=True, eq=False):
    """What a change that is still being written will make of some cards. `outcome` gives None for one that goes."""

    ids: Collection[str]
    outcome: Callable[[Card], Card | None]


class Catalogue(QObject):
    """`cards` already shows the changes that are on their way to the disk, so that a thousand look instant.

    The top of the list is read first, so that a launch takes no longer for more chats. The rest waits for `complete`.
    """

    changed = Signal()

    def __init__(self, chats: Chats, bridge: Bridge, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._chats, self._bridge = chats, bridge
        self.cards: dict[str, Card] = {}
        self.has_top = self.is_complete = self._wants_rest = False
        self.only_change: Card | None = None  # During `changed`, if nothing else has changed.
        self._touched: set[str] | None = None  # None for anything at all.
        self._stored: dict[str, Card | None] = {}  # What the disk has, of the chats that an expectation covers.
        self._noticed: set[str] = set()  # Until the end of loading, which may bring older news of them.
        self._expectations: list[Expectation] = []
        self._announced_at, self._calm = 0.0, _CALM_SECONDS
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._announce)
        bridge.watch(chats.first_cards(), self._take_top, owner=self)

    def complete(self) -> None:
        if not self._wants_rest and self.has_top and not self.is_complete:
            self._read_from(0)
        self._wants_rest = True

    def hasten(self, notebook_ids: Collection[str]) -> None:
        """Read these notebooks' chats ahead of the rest."""
        if not self.is_complete:
            self._bridge.watch(self._chats.cards_in(notebook_ids), self._take_hastened, owner=self)

    def title_of(self, chat_id: str) -> str:
        card = self.cards.get(chat_id)
        return card.shown_title if card else ""

    def tags(self) -> list[str]:
        """The most used first."""
        counts = Counter(tag for card in self.cards.values() if card.trashed_at is None for tag in card.tags)
        return sorted(counts, key=lambda tag: (-counts[tag], tag.casefold()))

    def trashed(self) -> list[Card]:
        return [card for card in self.cards.values() if card.trashed_at is not None]

    def expect(self, expectation: Expectation) -> None:
        self._expectations.append(expectation)
        self._show(expectation.ids)
        self._announce()

    def settle(self, expectation: Expectation) -> None:
        """The change has been written or has failed, and the vault's notices have told which."""
        self._expectations.remove(expectation)
        self._show(expectation.ids)
        self._announce_soon()

    def take_notice(self, notice: Notice) -> None:
        if isinstance(notice, SessionsChanged):
            news = {card.id: card for card in notice.cards} | dict.fromkeys(notice.gone)
            if not self.is_complete:
                self._noticed.update(news)
            self._stored |= news
            self._show(news)
        elif isinstance(notice, LibraryChanged):
            self._touched = None
        if isinstance(notice, SessionsChanged | LibraryChanged):
            self._announce_soon()

    def _read_from(self, start: int) -> None:
        self._bridge.watch(self._chats.cards_after(start), self._take_more, owner=self)

    def _take_top(self, batch: CardBatch) -> None:
        self._take(batch)
        self.has_top = True
        self._announce()
        if self._wants_rest and not self.is_complete:
            self._read_from(0)

    def _take_hastened(self, cards: list[Card]) -> None:
        if not self.is_complete:
            self._take(CardBatch(cards, 0))
            self._announce()

    def _take_more(self, batch: CardBatch) -> None:
        self._take(batch)
        if batch.rest is None:
            self._announce()
        else:
            self._read_from(batch.rest)

    def _take(self, batch: CardBatch) -> None:
        read = {card.id: card for card in batch.cards if card.id not in self._noticed}
        expected = read.keys() & self._stored.keys()
        self.cards |= read
        self._stored |= {chat_id: read[chat_id] for chat_id in expected}
        self._show(expected)
        self._touched = None
        if batch.rest is None:
            self.is_complete, self._noticed = True, set()

    def _show(self, chat_ids: Iterable[str]) -> None:
        for chat_id in chat_ids:
            if self._touched is not None:
                self._touched.add(chat_id)
            card = self._stored.pop(chat_id, self.cards.get(chat_id))
            for expectation in self._expectations:
                if chat_id in expectation.ids:
                    self._stored.setdefault(chat_id, card)
                    card = card and expectation.outcome(card)
            if card:
                self.cards[chat_id] = card
            else:
                self.cards.pop(chat_id, None)

    def _announce_soon(self) -> None:
        if not self._timer.isActive():
            since = time.monotonic() - self._announced_at
            self._calm = min(4 * self._calm, _LONGEST_CALM_SECONDS) if since < _CALM_SECONDS else _CALM_SECONDS
            self._timer.start(round(1000 * max(0, self._calm - since)))

    def _announce(self) -> None:
        self._timer.stop()
        touched, self._touched = self._touched, set()
        self.only_change = self.cards.get(touched.pop()) if touched and len(touched) == 1 else None
        self.changed.emit()
        self._announced_at = time.monotonic()
