"""Every chat's card, as the window should show it."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from PySide6.QtCore import QObject, QTimer, Signal

from chatdesk.session.card import Card
from chatdesk.ui.kit.bridge import Bridge
from chatdesk.vault.notices import LibraryChanged, Notice, SessionsChanged

if TYPE_CHECKING:
    from chatdesk.vault.service import VaultService

# The least time between two arrangements of the list. It grows while changes keep coming, as during an import.
_CALM_SECONDS, _LONGEST_CALM_SECONDS = 0.15, 1.0


class Expectation(Struct, frozen=True, eq=False):
    """What a change that is still being written will make of some cards. `outcome` gives None for one that goes."""

    ids: Collection[str]
    outcome: Callable[[Card], Card | None]


class Catalogue(QObject):
    """`cards` already shows the changes that are on their way to the disk, so that a thousand look instant."""

    changed = Signal()

    def __init__(self, vault: VaultService, bridge: Bridge, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.cards: dict[str, Card] = {}
        self.is_loaded = False
        self.only_change: Card | None = None  # During `changed`, if nothing else has changed.
        self._touched: set[str] | None = None  # None for anything at all.
        self._stored: dict[str, Card] = {}
        self._gone_while_loading: set[str] = set()
        self._expectations: list[Expectation] = []
        self._announced_at, self._calm = 0.0, _CALM_SECONDS
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._announce)
        bridge.watch(vault.query(lambda index: {card.id: card for card in index.cards()}), self._load, owner=self)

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
            self._stored.update((card.id, card) for card in notice.cards)
            for chat_id in notice.gone:
                self._stored.pop(chat_id, None)
            if not self.is_loaded:
                self._gone_while_loading.update(notice.gone)
            self._show([*(card.id for card in notice.cards), *notice.gone])
        elif isinstance(notice, LibraryChanged):
            self._touched = None
        if isinstance(notice, SessionsChanged | LibraryChanged):
            self._announce_soon()

    def _load(self, cards: dict[str, Card]) -> None:
        for chat_id in self._gone_while_loading:
            cards.pop(chat_id, None)
        self._stored = cards | self._stored
        self.cards, self.is_loaded = cards | self.cards, True
        self._touched = None
        for expectation in self._expectations:
            self._show(expectation.ids)
        self._announce()

    def _show(self, chat_ids: Iterable[str]) -> None:
        for chat_id in chat_ids:
            if self._touched is not None:
                self._touched.add(chat_id)
            card = self._stored.get(chat_id)
            for expectation in self._expectations:
                if card and chat_id in expectation.ids:
                    card = expectation.outcome(card)
            if card:
                self.cards[chat_id] = card
            else:
                self.cards.pop(chat_id, None)

    def _announce_soon(self) -> None:
        if not self._timer.isActive():
            since = time.monotonic() - self._announced_at
            self._calm = min(1.5 * self._calm, _LONGEST_CALM_SECONDS) if since < _CALM_SECONDS else _CALM_SECONDS
            self._timer.start(round(1000 * max(0, self._calm - since)))

    def _announce(self) -> None:
        self._timer.stop()
        touched, self._touched = self._touched, set()
        self.only_change = self.cards.get(touched.pop()) if touched and len(touched) == 1 else None
        self.changed.emit()
        self._announced_at = time.monotonic()
