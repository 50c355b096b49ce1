"""Arranging cards into the list's rows. A chat's row is its `Card` itself, which keeps this quick at any size."""

import time
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Literal, TypeAlias

from msgspec import Struct
from PySide6.QtCore import QDate, QLocale

from chatdesk.engine.chats import fold
from chatdesk.session.card import Card
from chatdesk.session.library import Notebook
from chatdesk.translation import tr, tr_as
from chatdesk.ui.widgets.figures import LATEST_TIME

_TIMES = {"activity": attrgetter("updated_at"), "created": attrgetter("created_at")}
_KEYS = _TIMES | {"title": attrgetter("title"), "size": attrgetter("size")}
ORDERS = tuple(_KEYS)
_SECOND_DAY = 86_400  # Of 1970. Windows has no local times before that year.
_section = attrgetter("pinned", "notebook", "put_away", "trashed_at")


class Heading(Struct, frozen=True):
    text: str
    kind: Literal["pinned", "notebooks", "chats"] = "chats"


class NotebookRow(Struct, frozen=True):
    notebook: Notebook
    chat_ids: set[str]
    is_open: bool


Row: TypeAlias = Card | Heading | NotebookRow


class ChatFilter(Struct, frozen=True):
    """Which chats the list shows."""

    kind: Literal["chats", "away", "tag", "trash"] = "chats"
    tag: str = ""


CHATS, AWAY, TRASH = ChatFilter(), ChatFilter("away"), ChatFilter("trash")


def key_of(row: object) -> str | None:
    """What a row stands for, whatever its place. A chat's id is printable, so it cannot pass for a notebook's key."""
    if isinstance(row, NotebookRow):
        return "\0" + row.notebook.id
    return row.id if isinstance(row, Card) else None


def arrange(
    cards: Iterable[Card],
    chat_filter: ChatFilter,
    order: str,
    notebooks: Sequence[Notebook],
    opened: Collection[str],
    today: QDate,
) -> list[Row]:
    """A chat is among the pinned, or else under its date and in its notebook."""
    if chat_filter.kind == "trash":
        trashed = [card for card in cards if card.trashed_at is not None]
        return [*sorted(trashed, key=attrgetter("trashed_at", "updated_at"), reverse=True)]
    if chat_filter.kind == "tag":
        shown = [card for card in cards if chat_filter.tag in card.tags and card.trashed_at is None]
    else:
        away = chat_filter.kind == "away"
        shown = [card for card in cards if card.put_away is away and card.trashed_at is None]
    _sort(shown, order)
    if chat_filter.kind != "chats":
        return _grouped(shown, order, today)
    pinned: list[Card] = []
    loose: list[Card] = []
    held: dict[str, list[Card]] = {notebook.id: [] for notebook in notebooks}
    undated = {notebook.id for notebook in notebooks if notebook.undated}
    for card in shown:
        if card.pinned:
            pinned.append(card)
            continue
        if card.notebook in held:
            held[card.notebook].append(card)
        if card.notebook not in undated:
            loose.append(card)
    rows: list[Row] = [Heading(tr_as("chats", "Pinned"), "pinned"), *pinned] if pinned else []
    if notebooks:
        rows.append(Heading(tr("Notebooks"), "notebooks"))
    for notebook in notebooks:
        rows.append(NotebookRow(notebook, {card.id for card in held[notebook.id]}, notebook.id in opened))
        if notebook.id in opened:
            rows += held[notebook.id]
    return rows + _grouped(loose, order, today)


def nested_places(rows: Sequence[Row]) -> range:
    """From the heading of the notebooks to the next one."""
    headings = (place for place, row in enumerate(rows) if isinstance(row, Heading) and row.kind != "pinned")
    start = next(headings, len(rows))
    has_notebooks = start + 1 < len(rows) and isinstance(rows[start + 1], NotebookRow)
    return range(start, next(headings, len(rows)) if has_notebooks else start)


def new_place(rows: Sequence[Row], place: int, card: Card, order: str, today: QDate) -> int | None:
    """Where `arrange` would put one chat that has changed, without going through them all.

    `place` is its present row, or -1. None unless it has one row, which stays put or rises to the top.
    """
    old = rows[place] if place >= 0 else card
    if not isinstance(old, Card) or (old.notebook and any(key_of(rows[at]) == old.id for at in nested_places(rows))):
        return None
    if place >= 0 and _KEYS[order](old) == _KEYS[order](card) and _section(old) == _section(card):
        return place
    if order != "activity" or not _is_loose(old) or not _is_loose(card):
        return None
    top = 1 + next((at for at, row in enumerate(rows) if isinstance(row, Heading) and row.kind == "chats"), len(rows))
    newest = rows[top] if top < len(rows) else None
    if not isinstance(newest, Card) or not next(_recent_periods(today))[1] <= newest.updated_at < card.updated_at:
        return None
    has_company = any(isinstance(row, Card) for row in (rows[place - 1], *rows[place + 1 : place + 2]))
    return top if place in (-1, top) or has_company else None


def _is_loose(card: Card) -> bool:
    return not any(_section(card))


def _sort(cards: list[Card], order: str) -> None:
    if order == "title":
        cards.sort(key=lambda card: fold(card.shown_title))
    else:
        cards.sort(key=_KEYS[order], reverse=True)


def _grouped(cards: list[Card], order: str, today: QDate) -> list[Row]:
    if order not in _TIMES:
        text = tr("By title") if order == "title" else tr("Largest first")
        return [Heading(text), *cards] if cards else []
    time_of: Callable[[Card], float] = _TIMES[order]
    rows: list[Row] = []
    start, recent = 0, _recent_periods(today)
    while start < len(cards):
        period = next(recent, None)
        text, since = period or _month_of(time_of(cards[start]), today)
        end = bisect_right(cards, -since, lo=start, key=lambda card: -time_of(card))
        if period is None and end == start:  # Before 1970, or not a time at all.
            text, end = tr("Older"), len(cards)
        if end > start:
            rows += [Heading(text), *cards[start:end]]
        start = end
    return rows


def _recent_periods(today: QDate) -> Iterator[tuple[str, float]]:
    for text, days in (
        (tr("Today"), 0),
        (tr("Yesterday"), 1),
        (tr("Previous 7 days"), 7),
        (tr("Previous 30 days"), 30),
    ):
        yield text, today.addDays(-days).startOfDay().toSecsSinceEpoch()


def _month_of(at: float, today: QDate) -> tuple[str, float]:
    """Qt's `startOfDay` would be half of all the arranging."""
    year, month = time.localtime(min(max(_SECOND_DAY, at), LATEST_TIME))[:2]
    name = QLocale().standaloneMonthName(month)
    if year != today.year():
        name = QLocale().toString(QDate(year, month, 1), tr("MMMM yyyy"))
    since = datetime(year, month, 1).timestamp() if (year, month) > (1970, 1) else 1
    return name[:1].upper() + name[1:], since
