from concurrent.futures import Future
from functools import partial
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from chatdesk.engine.chats import Chats
from chatdesk.session import fields
from chatdesk.session.card import Card
from chatdesk.session.events import USER, Message, text_parts
from chatdesk.session.library import Notebook
from chatdesk.ui.sidebar.chats.rows import NotebookRow, key_of
from chatdesk.ui.state.catalogue import Catalogue, Expectation
from chatdesk.vault.index import reader
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.index.reader import Batch
from chatdesk.vault.notices import SessionsChanged


def card(chat_id, title=""):
    return Card.of(chat_id, title, 1, 1, 1)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(reader, "_NEWEST", 2)
    monkeypatch.setattr(reader, "_BATCH", 3)


def fill(vault):
    for number in range(8):
        said = Message(id=f"m{number}", at=number + 1, role=USER, parts=text_parts("words"))
        vault.call(lambda store, number=number, said=said: store.sessions.absorb(f"chat-{number}", [said]))
    vault.call(lambda store: store.sessions.commit("chat-0", [fields.PINNED.to(True)]))
    vault.call(lambda store: store.sessions.commit("chat-1", [fields.NOTEBOOK.to("n")]))


def test_the_top_of_the_list_is_read_alone(service, small_batches):
    fill(service)
    everything = service.query(lambda index: index.cards(), Freshness.TEXT).result()
    top = service.query(lambda index: index.first_cards()).result()
    assert len(everything) == 8
    assert {each.id for each in top.cards} == {"chat-0", "chat-6", "chat-7"}


def test_an_unfolded_notebook_s_chats_come_with_the_top_and_its_count_with_the_rest(launch, small_batches, monkeypatch):
    def prepare(vault):
        fill(vault)
        vault.call(lambda store: store.library.put(Notebook("n", "Larder")))
        vault.call(lambda store: store.local.put("unfolded_notebooks", ["n"]))

    rest = Future()
    monkeypatch.setattr(Chats, "cards_after", lambda *_: rest)
    desk = launch(prepare)
    chats = desk.sidebar.list
    desk.wait(lambda: "chat-1" in map(key_of, chats.rows))
    (notebook,) = [row for row in chats.rows if isinstance(row, NotebookRow)]
    assert chats.description_of(notebook) == "Expanded notebook"
    rest.set_result(Batch(desk.vault.query(lambda index: index.cards()).result(), None))
    desk.wait(lambda: chats.description_of(notebook) == "Expanded notebook, 1 chat")


def test_the_rest_follows_unasked(launch, small_batches):
    desk = launch(fill)
    desk.wait(lambda: sum(isinstance(row, Card) for row in desk.sidebar.list.rows) == 8)


def test_what_happens_during_the_reading_is_not_undone_by_it(qapp):
    asked = []
    chats = SimpleNamespace(first_cards=Future, cards_after=lambda _: Future())
    catalogue = Catalogue(chats, SimpleNamespace(watch=lambda _, on_done, owner: asked.append(on_done)))
    catalogue.complete()
    asked.pop()(Batch([card("top")], 0))
    catalogue.take_notice(SessionsChanged((card("renamed", "new"),), ("purged",), False))
    pinning = Expectation({"top", "late"}, partial(replace, pinned=True))
    catalogue.expect(pinning)
    asked.pop()(Batch([card("top"), card("renamed", "old"), card("purged"), card("late")], None))
    assert catalogue.is_complete and not asked
    shown = {each.id: (each.title, each.pinned) for each in catalogue.cards.values()}
    assert shown == {"top": ("", True), "late": ("", True), "renamed": ("new", False)}
    catalogue.settle(pinning)  # With no notice: the write failed.
    assert [each.pinned for each in catalogue.cards.values()] == [False] * 3
