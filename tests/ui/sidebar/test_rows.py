import os
import random
import time
from datetime import datetime
from unittest import mock

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QDate

from chatdesk.session.card import Card
from chatdesk.session.library import Notebook
from chatdesk.ui.sidebar.chats.delegate import size_mark
from chatdesk.ui.sidebar.chats.rows import AWAY, CHATS, ORDERS, TRASH, ChatFilter, Heading, arrange, key_of, new_place
from chatdesk.ui.widgets.labels import size_text


def card(title, when="2026-03-15 09:00", created="2020-01-01", **facts):
    at = datetime.fromisoformat(when).timestamp() if isinstance(when, str) else when
    return Card.of(title, title, datetime.fromisoformat(created).timestamp(), at, 2, **facts)


def shown(cards, chat_filter=CHATS, order="activity", opened=()):
    notebooks = [Notebook("book", "Book")] if any(each.notebook for each in cards) else []
    rows = arrange(cards, chat_filter, order, notebooks, opened, QDate(2026, 3, 15))
    return " ".join(
        row.id if isinstance(row, Card) else f"[{row.text}]" if isinstance(row, Heading) else f"({len(row.chat_ids)})"
        for row in rows
    )


def test_dates_group_by_the_local_day():
    times = [
        1e18,
        "2026-03-15 00:00",
        "2026-03-14 23:59",
        "2026-03-08",
        "2026-03-07",
        "2026-02-01",
        "2025-12-31",
        0,
        -9,
    ]
    assert shown([card(str(place), when) for place, when in enumerate(times)][::-1]) == (
        "[Today] 0 1 [Yesterday] 2 [Previous 7 days] 3 [Previous 30 days] 4 [February] 5 [December 2025] 6 [Older] 7 8"
    )


def test_where_each_chat_is_listed():
    cards = [
        card("pinned", pinned=True, notebook="book"),
        card("filed", notebook="book", tags=("x",)),
        card("orphan", notebook="deleted"),
        card("away", put_away=True, pinned=True, tags=("x",)),
        card("trashed", trashed_at=1.0, put_away=True, tags=("x",)),
    ]
    assert shown(cards) == "[Pinned] pinned [Notebooks] (1) [Today] filed orphan"
    assert shown(cards, opened={"book"}) == "[Pinned] pinned [Notebooks] (1) filed [Today] filed orphan"
    assert shown(cards, AWAY) == "[Today] away"
    assert shown(cards, TRASH) == "trashed"
    assert shown(cards, ChatFilter("tag", "x")) == "[Today] filed away"


def test_a_notebook_can_keep_its_chats_out_of_the_dates():
    cards, books = [card("filed", notebook="book")], [Notebook("book", "Agents", undated=True)]
    rows = arrange(cards, CHATS, "activity", books, {"book"}, QDate.currentDate())
    assert rows[2:] == cards


def test_orders():
    cards = [card("zebra", size=5), card("Éclair", created="2026-03-14", size=1), card("apple", size=9)]
    assert shown(cards, order="title") == "[By title] apple Éclair zebra"
    assert shown(cards, order="size") == "[Largest first] apple zebra Éclair"
    assert shown(cards, order="created") == "[Yesterday] Éclair [January 2020] zebra apple"


def test_only_a_really_large_chat_is_marked():
    assert [size_mark(size) for size in (0, 4_000_000, 12_000_000)] == ["", "", size_text(12_000_000)]


@pytest.mark.parametrize("order", ORDERS)
def test_moving_one_row_gives_what_arranging_them_all_would(order):
    chance, today, now, shortcuts = random.Random(1), QDate.currentDate(), time.time(), 0

    def random_card(chat_id, ages):
        at = now - chance.choice(ages) + chance.random()
        kind = chance.choice([{}] * 6 + [{"pinned": True}, {"notebook": "n"}, {"put_away": True}, {"trashed_at": at}])
        return Card.of(chat_id, chance.choice("ab"), at, at, 1, size=chance.randrange(2), **kind)

    def rows_of(cards):
        return arrange(cards.values(), CHATS, order, [Notebook("n", "Notes")], {"n"}, today)

    for _ in range(1000):
        cards = {str(n): random_card(str(n), [2, 2, 90_000, 9e6]) for n in range(chance.randrange(6))}
        changed = random_card(str(chance.randrange(6)), [0, 0, 0, 9e6])
        if changed.id in cards and chance.random() < 0.3:
            changed = replace(cards[changed.id], model="another")
        rows = rows_of(cards)
        place = next((at for at, row in enumerate(rows) if key_of(row) == changed.id), -1)
        if (target := new_place(rows, place, changed, order, today)) is not None:
            rows = [row for at, row in enumerate(rows) if at != place]
            rows.insert(target, changed)
            assert rows == rows_of(cards | {changed.id: changed})
            shortcuts += 1
    assert shortcuts


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="Windows cannot change a process's time zone")
@pytest.mark.parametrize("zone", ["<-04>4<-03>,M10.1.0/0,M3.4.0/0", "<+14>-14", "<-12>12"])
def test_a_month_begins_with_its_first_local_moment(zone):
    """In the first zone, October 2023 has no midnight."""
    try:
        with mock.patch.dict(os.environ, TZ=zone):
            time.tzset()
            first = datetime(2023, 10, 1, 1).timestamp() - (0 if "," in zone else 3600)
            cards = [card("a", first), card("b", first - 1), card("c", 5), card("d", 0)]
            assert shown(cards) == "[October 2023] a [September 2023] b [January 1970] c [Older] d"
    finally:
        time.tzset()
