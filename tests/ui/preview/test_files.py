from chatdesk.session.events import ATTACHMENT, Citation, Part
from chatdesk.session.library import Notebook, NotebookFile
from tests.support.vaults import message

RENT = "The rent is 1450 EUR."


def marked(desk):
    view = desk.preview.attachment
    return [mark.cursor.selectedText() for mark in view.text.editor.extraSelections()] if view else []


def test_a_passage_deep_in_another_chats_file_is_marked_and_in_sight(side):
    desk = side().desk
    before = "A line 😀\r\n" * 60_000 + "x" * 9000 + "\n"
    part = Part(ATTACHMENT, before + RENT + "\nAfter" * 40_000 + "\nThe end", "lease.txt")
    said = desk.vault.call(lambda store: store.sessions.append("bread", message("", parts=(part,))))
    place = {"start": len(before), "end": len(before + RENT)}
    desk.open_chat.show_passage(Citation(chat="bread", message=said.id, part=0, **place))
    desk.wait(lambda: marked(desk) == [RENT])
    text = desk.preview.attachment.text
    assert text.editor.viewport().rect().contains(text.editor.cursorRect())
    while text.later.isEnabled():
        text.later.click()
    assert text.editor.toPlainText().endswith("The end")
    assert marked(desk) == []


def test_a_notebooks_file_opens_at_a_passage_and_one_that_is_gone_says_so(side):
    desk, failures = side().desk, []
    file = NotebookFile("lease", notebook="home", part=Part(ATTACHMENT, f"Terms. {RENT}", "lease.txt"))
    desk.vault.call(lambda store: [store.library.put(item) for item in (Notebook("home", "Home"), file)])
    desk.open_chat.show_passage(Citation(file="lease", start=7, end=10_000))
    assert marked(desk) == [RENT]
    desk.workspace.bridge.failed.connect(failures.append)
    desk.open_chat.show_passage(Citation(file="other"))
    desk.open_chat.show_passage(Citation(message="none", part=3))
    desk.wait(lambda: ["no longer there" in str(failure) for failure in failures] == [True, True])


def test_a_file_goes_from_the_panel_with_its_notebook_or_its_message_in_another_chat(side):
    desk, part = side().desk, Part(ATTACHMENT, RENT, "lease.txt")
    items = Notebook("home", "Home"), NotebookFile("lease", notebook="home", part=part)
    desk.vault.call(lambda store: [store.library.put(item) for item in items])
    desk.open_chat.show_passage(Citation(file="lease"))
    assert desk.preview.attachment.isVisible()
    desk.vault.call(lambda store: store.library.remove(NotebookFile, "lease"))
    desk.wait(desk.preview.tabs.isVisible)
    said = desk.vault.call(lambda store: store.sessions.append("bread", message("", parts=(part,))))
    desk.open_chat.show_passage(Citation(chat="bread", message=said.id, part=0))
    desk.wait(desk.preview.attachment.isVisible)
    desk.vault.call(lambda store: store.sessions.erase("bread", [said.id]))
    desk.wait(desk.preview.tabs.isVisible)


def test_the_overview_follows_a_notebook_s_new_name(desk):
    desk.vault.call(lambda store: store.library.put(Notebook("home", "Home")))
    desk.open_chat.new_chat(notebook="home")
    desk.send("Hello")
    desk.wait(lambda: "Home" in desk.labels(desk.preview))
    desk.settle()
    desk.vault.call(lambda store: store.library.put(Notebook("home", "The flat")))
    desk.wait(lambda: "The flat" in desk.labels(desk.preview))
