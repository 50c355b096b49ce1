from chatdesk.chat.attachments.files import attachment_from_text
from chatdesk.chat.edits import notebooks
from chatdesk.session import fields
from chatdesk.session.library import Notebook
from tests.support.sidebar import add_chat


def with_files(vault):
    files = [attachment_from_text("rye.txt", "rye " * 350), attachment_from_text("oven.txt", "oven " * 700)]
    vault.call(lambda store: notebooks.save(store, Notebook("book", "Larder", "Use grams."), files))


def test_a_notebook_is_made_edited_and_deleted(side, tmp_path):
    bar = side()
    desk, notes = bar.desk, tmp_path / "notes.txt"
    notes.write_text("Keep it cool.", encoding="utf-16")
    bar.command("Bread", "Move to notebook", "New notebook…")
    dialog = desk.dialog()
    assert not dialog.save_button.isEnabled()
    dialog.name.setText("Larder")
    dialog.add_files([notes, tmp_path / "absent.txt"])
    desk.wait(dialog.save_button.isEnabled)
    assert "absent.txt" in dialog.error.text()
    desk.click("Create", dialog)
    bar.shows("Notebooks", "Larder", "Today", "Apples", "Bread", "Cheese")
    key = bar.stored("bread").notebook
    assert [file.part.text for file in notebooks.files_of(desk.vault.library, key)] == ["Keep it cool."]

    bar.command("Larder", "Edit notebook…")
    dialog = desk.dialog()
    dialog.name.setText("Pantry")
    desk.click("Remove notes.txt", dialog)
    desk.click("Save", dialog)
    bar.command("Pantry", "Delete notebook…")
    assert notebooks.files_of(desk.vault.library, key) == []
    desk.click("Delete notebook", desk.dialog())
    bar.shows("Today", "Apples", "Bread", "Cheese")


def test_a_new_notebook_is_made_from_the_keyboard_and_takes_the_next_message(desk):
    earlier = desk.send("Hello")
    desk.workspace.actions["notebook.new"].run()
    desk.wait(desk.dialog().isActiveWindow)
    desk.type("Larder")
    desk.press("Tab")
    desk.type("Use grams.")
    desk.press("Ctrl+Return")
    desk.wait(lambda: not desk.dialogs())
    desk.wait(lambda: "Use grams." in desk.labels(desk.pane))
    assert desk.send("How much rye?") != earlier
    assert desk.open_chat.session.get(fields.NOTEBOOK) == notebooks.by_name(desk.vault.library)[0].id


def test_a_notebook_has_a_page(side):
    def prepare(vault):
        vault.call(lambda store: store.library.put(Notebook("book", "Larder", "Weigh in grams.")))
        add_chat(vault, "Rye", edits=[fields.NOTEBOOK.to("book")])

    bar = side(prepare)
    desk = bar.desk
    bar.click("Larder")
    desk.wait(lambda: {"Larder", "Weigh in grams.", "Rye"} <= set(desk.labels(desk.pane)))
    desk.click("Edit notebook…", desk.pane)
    desk.dialog().instructions.setPlainText("Weigh in ounces.")
    desk.click("Save", desk.dialog())
    desk.wait(lambda: "Weigh in ounces." in desk.labels(desk.pane))
    desk.click("Rye", desk.pane)
    assert desk.open_chat.chat_id == "rye"


def test_a_new_chat_chooses_among_the_files_and_sees_their_cost(side, scripted_server):
    bar = side(with_files)
    desk = bar.desk
    bar.command("Larder", "New chat in this notebook")
    desk.click(" Larder")
    dialog = desk.dialog()
    rye, oven = (notebooks.token_cost(file.part) for file in notebooks.files_of(desk.vault.library, "book"))
    desk.wait(lambda: dialog.total.text() == f"about {rye + oven:,} tokens")
    list(dialog.boxes.values())[1].click()
    assert dialog.total.text() == f"about {rye} tokens"
    desk.click("Done", dialog)
    desk.send("How much flour?")
    sent = str(scripted_server.chats[-1]["messages"])
    assert ("Use grams." in sent, "rye rye" in sent, "oven oven" in sent) == (True, True, False)
    bar.shows("Notebooks", "Larder", "Today", "How much flour?", "Apples", "Bread", "Cheese")
