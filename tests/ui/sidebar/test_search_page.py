import threading

from chatdesk.session.events import ASSISTANT, ATTACHMENT, Part
from chatdesk.session.library import Notebook, NotebookFile
from chatdesk.ui.sidebar.search import page
from chatdesk.vault.notices import Indexing
from tests.support.sidebar import add_chat
from tests.support.vaults import add_turns, message


def test_a_result_opens_on_its_branch_with_the_words_marked(side):
    def prepare(vault):
        prompt, _ = add_chat(vault, "Trip", "Where?", "Try the Café Brasileira", days=1)
        vault.call(lambda store: store.sessions.commit("trip", [message("Stay home", ASSISTANT, parent=prompt.id)]))

    bar = side(prepare)
    desk, revealed = bar.desk, []
    desk.open_chat.reveal_requested.connect(lambda *where: revealed.append(where))
    bar.search("cafe")
    assert bar.texts() == ["Trip", "Try the Café Brasileira"]
    desk.press("Down")
    desk.wait(lambda: "Stay home" in desk.labels(desk.preview))
    assert desk.open_chat.chat_id == "apples"
    desk.press("Down")
    desk.press("Return")
    desk.wait(lambda: revealed and desk.texts() == ["Where?", "Try the Café Brasileira"])
    assert revealed == [(desk.open_chat.session.leaf, ("Café",))]
    desk.press("Ctrl+K")
    desk.press("Esc")
    assert (bar.texts()[0], desk.focused()) == ("Today", desk.editor)


def test_clearing_the_search_clears_its_marks_in_the_chat(side):
    bar = side()
    desk, canvas = bar.desk, bar.desk.transcript.canvas
    for _ in range(2):
        bar.search("tasty")
        desk.press("Return")
        desk.wait(lambda: canvas.highlights.needles == ("tasty",))
        desk.sidebar.search_field.clear()
        assert canvas.highlights.needles == ()


def test_a_hit_that_loads_after_its_search_was_cleared_is_not_marked(side):
    bar = side(lambda vault: add_chat(vault, "Trip", "Where?", "Lisbon", days=1))
    desk, disk_is_free = bar.desk, threading.Event()
    bar.search("lisbon")
    desk.vault.submit(lambda _: disk_is_free.wait(30))
    desk.press("Return")
    desk.sidebar.search_field.clear()
    disk_is_free.set()
    desk.wait(
        lambda: desk.texts() == ["Where?", "Lisbon"] and desk.transcript.canvas.current == desk.open_chat.session.leaf
    )
    assert desk.transcript.canvas.highlights.needles == ()


def test_typing_never_waits_and_enter_follows_the_last_word(side):
    bar = side()
    index_is_free = threading.Event()
    bar.desk.vault.query(lambda _: index_is_free.wait(30))
    bar.desk.press("Ctrl+K")
    bar.desk.type("about chee\r")
    assert (bar.desk.sidebar.search_field.text(), bar.texts()) == ("about chee", [])
    index_is_free.set()
    bar.desk.wait(lambda: bar.desk.open_chat.chat_id == "cheese")


def test_results_follow_the_vault_and_grow_on_request(side, monkeypatch):
    monkeypatch.setattr(page, "PAGE_CHATS", 2)
    bar = side()
    bar.search("otter")
    assert any(label.startswith("Nothing found") for label in bar.desk.labels())
    add_turns(bar.desk.vault, "bread", *(f"otter {number}" for number in range(5)))
    bar.shows("Bread", "otter 2", "otter 3", "otter 4", "More in this chat")
    bar.click("More in this chat")
    bar.shows("Bread", *(f"otter {number}" for number in range(5)))
    bar.command("Bread", "Delete")
    bar.shows()
    bar.desk.click("Undo")
    bar.stored("bread")
    bar.search("tasty")
    assert "More than 2 chats" in bar.desk.labels()
    bar.desk.wait(lambda: (bar.view.end_reached.emit(), "3 chats" in bar.desk.labels())[1])
    assert len(bar.texts()) == 6


def test_indexing_says_that_results_are_partial(side):
    desk = side().desk
    desk.settle()
    desk.workspace.vault_notice.emit(Indexing(5, 2000))
    desk.wait(lambda: any("5 of 2,000" in label and "partial" in label for label in desk.labels()))
    desk.workspace.vault_notice.emit(Indexing(0, 0))
    assert not any("partial" in label for label in desk.labels())


def test_a_notebooks_file_is_found_and_opens_in_the_panel(side):
    file = NotebookFile("rules", "home", Part(ATTACHMENT, "Bins go out on Monday.", "rules.txt"))
    bar = side(lambda vault: vault.call(lambda store: store.library.put(Notebook("home", "Home"), file)))
    desk = bar.desk
    bar.search("bins")
    desk.wait(lambda: bar.texts() == ["rules.txt", "Bins go out on Monday."])
    desk.press("Return")
    desk.wait(lambda: "rules.txt" in desk.labels(desk.preview))
    assert desk.open_chat.chat_id == "apples"
