import shutil
import threading
import time

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from chatdesk.session import fields
from chatdesk.session.library import Notebook
from chatdesk.session.values import Trashing
from tests.support.scripted_server import Reply
from tests.support.sidebar import LEFT, PLAIN, add_chat
from tests.support.trash import spend_days_in_trash
from tests.support.vaults import add_turns, load

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def with_notebook(vault):
    vault.call(lambda store: store.library.put(Notebook("book", "Larder")))


def test_a_click_resumes_and_only_a_message_reorders(side):
    bar = side()
    bar.click("Cheese")
    bar.desk.wait(lambda: bar.desk.texts() == ["About cheese", "**Tasty**"])
    assert bar.desk.focused() is bar.desk.editor
    assert bar.texts() == ["Today", "Apples", "Bread", "Cheese"]
    bar.desk.send("More")
    bar.shows("Today", "Cheese", "Apples", "Bread")
    for keys, expected in [("Ctrl+PgDown", "apples"), ("Ctrl+PgUp", "cheese"), ("Ctrl+PgUp", "bread")]:
        bar.desk.press(keys)
        assert bar.desk.open_chat.chat_id == expected


def test_renaming_in_place_survives_rows_moving(side):
    bar = side()
    bar.desk.press("F2")
    bar.desk.type("<b>R&D</b>")
    add_turns(bar.desk.vault, "cheese", "News")
    bar.shows("Today", "Cheese", "Apples", "Bread")
    assert bar.view.editor.geometry().contains(bar.point("Apples"))
    bar.desk.press("Return")
    assert bar.texts() == ["Today", "Cheese", "<b>R&D</b>", "Bread"]
    assert bar.stored("apples").title == "<b>R&D</b>"
    assert bar.desk.focused() is bar.desk.editor
    for keys in (["X", "Esc"], ["Backspace", "Return"]):
        bar.command("Bread", "Rename")
        for key in keys:
            bar.desk.press(key)
        assert (bar.view.editor, bar.stored("bread").title) == (None, "Bread")


def test_with_the_sidebar_hidden_renaming_asks(side):
    bar = side()
    bar.desk.workspace.actions["view.sidebar"].run()
    bar.desk.press("F2")
    dialog = bar.desk.dialog()
    dialog.focusWidget().setText("Pears")
    bar.desk.click("Rename", dialog)
    assert bar.stored("apples").title == "Pears"


def test_the_keyboard_acts_on_its_own_row(side):
    bar = side()
    bar.view.setFocus()
    bar.desk.press("Down")
    bar.desk.press("F2")
    bar.desk.type("Buns\r")
    bar.desk.press("Del")
    assert bar.texts() == ["Today", "Apples", "Cheese"]
    assert (bar.stored("bread").title, bar.desk.open_chat.chat_id) == ("Buns", "apples")
    bar.desk.press("Home")
    bar.desk.press("End")
    bar.desk.press("Return")
    assert bar.desk.open_chat.chat_id == "cheese"


def test_the_row_menu(side):
    bar = side()
    box = bar.view.box_of(bar.texts().index("Cheese"))
    QTest.mouseClick(bar.view.viewport(), LEFT, PLAIN, QPoint(box.right() - 12, box.center().y()))
    bar.choose("More", "Copy ID")
    assert (QGuiApplication.clipboard().text(), bar.desk.open_chat.chat_id) == ("cheese", "apples")
    bar.command("Cheese", "Pin")
    bar.command("Bread", "Hide from the list")
    assert bar.texts() == ["Pinned", "Cheese", "Today", "Apples"]
    assert (bar.stored("cheese").pinned, bar.stored("bread").put_away) == (True, True)
    bar.desk.click("Sort and filter")
    bar.choose("Hidden chats")
    bar.command("Bread", "Show in the list")
    bar.desk.click("Back to all chats")
    bar.command("Apples", "More", "Duplicate")
    bar.desk.wait(lambda: bar.desk.open_chat.title == "Apples (copy)" and "Apples (copy)" in bar.texts())
    assert "Bread" in bar.texts()


def test_many_chats_are_tagged_moved_and_filtered(side):
    bar = side(with_notebook)
    bar.click("Bread", SHIFT)
    assert "2 selected" in bar.desk.labels()
    bar.command("Bread", "Tags", "New tag…")
    dialog = bar.desk.dialog()
    dialog.focusWidget().setText("#food")
    bar.desk.click("Add", dialog)
    bar.click("Apples", CONTROL)
    bar.click("Cheese", CONTROL)
    bar.desk.click("Actions…")
    bar.choose("Move to notebook", "Larder")
    assert bar.texts() == ["Notebooks", "Larder", "Today", "Apples", "Bread", "Cheese"]
    assert (bar.stored("bread").tags, bar.stored("cheese").notebook) == (("food",), "book")
    bar.desk.click("Sort and filter")
    bar.choose("Tagged", "food")
    assert bar.texts() == ["Today", "Apples", "Bread"]


def test_dragging_into_and_out_of_a_notebook(side):
    bar = side(with_notebook)
    bar.drag("Cheese", "Larder")
    assert (bar.stored("cheese").notebook, bar.desk.open_chat.chat_id) == ("book", "apples")
    bar.click("Larder")
    bar.drag("Bread", "Cheese")
    bar.drag("Cheese", "Apples")
    assert bar.texts() == ["Notebooks", "Larder", "Bread", "Today", "Apples", "Bread", "Cheese"]
    bar.desk.click("Undo")
    assert bar.stored("cheese").notebook == "book"
    bar.desk.relaunch()
    bar.shows("Notebooks", "Larder", "Bread", "Cheese", "Today", "Apples", "Bread", "Cheese")


def test_a_chat_with_two_rows_is_still_one_chat(side):
    bar = side(with_notebook)
    bar.drag("Cheese", "Larder")
    dated = bar.point("Cheese")
    bar.drag("Cheese", "Apples")  # A slip among the dates does not take it out.
    assert bar.stored("cheese").notebook == "book"
    bar.desk.sidebar.browser.toggle("book")
    dated.setY(dated.y() + bar.view.rowHeight(0))
    QTest.mouseClick(bar.view.viewport(), LEFT, PLAIN, dated)
    bar.desk.wait(lambda: bar.desk.open_chat.chat_id == "cheese")
    assert (bar.view.currentIndex().row(), len(bar.view.selected_cards())) == (6, 1)


def test_deleting_and_undoing_show_before_the_disk_has_caught_up(side):
    bar = side()
    bar.view.setFocus()
    disk_is_free = threading.Event()
    bar.desk.vault.submit(lambda _: disk_is_free.wait(30))
    bar.desk.press("Ctrl+A")
    bar.desk.press("Del")
    assert bar.texts() == []
    bar.desk.click("Undo")
    assert bar.texts() == ["Today", "Apples", "Bread", "Cheese"]
    disk_is_free.set()
    assert [bar.stored(chat).trashed_at for chat in ("apples", "bread", "cheese")] == [None] * 3
    assert all(fields.TRASH.key in load(bar.desk.vault, chat).registers.winners for chat in ("apples", "cheese"))


def test_undo_reopens_the_chat_that_was_open(side):
    bar = side()
    bar.command("Apples", "Delete")
    bar.desk.wait(lambda: bar.desk.open_chat.is_new)
    bar.desk.click("Undo")
    bar.desk.wait(lambda: bar.desk.texts() == ["About apples", "**Tasty**"])


def test_quitting_finishes_the_changes_that_are_waiting(side):
    bar = side()
    disk_is_free = threading.Event()
    bar.desk.vault.submit(lambda _: disk_is_free.wait(30))
    bar.desk.workspace.closing.connect(disk_is_free.set)
    bar.command("Bread", "Delete")
    bar.command("Cheese", "Pin")
    bar.desk.dispose()
    bar.desk.open_window()
    bar.shows("Pinned", "Cheese", "Today", "Apples")


def test_a_change_that_cannot_be_made_is_taken_back(side):
    bar = side()
    bar.organiser.rename(bar.stored("bread"), "x" * 2000)
    bar.desk.wait(lambda: "error" in bar.desk.notices.banners)
    bar.shows("Today", "Apples", "Bread", "Cheese")


def test_a_chat_deleted_in_mid_reply_stays_deleted(side, scripted_server):
    bar = side()
    scripted_server.queue(Reply("one two three", pause_after=1))
    bar.desk.send("Go", wait=False)
    bar.desk.wait(lambda: any(reply.text for reply in bar.desk.workspace.engine.turns.live("apples")))
    bar.command("Apples", "Delete")
    card = bar.stored("apples")
    assert (card.trashed_at is not None, card.message_count) == (True, 4)


def test_the_trash(side):
    def prepare(vault):
        (said,) = add_chat(vault, "Ancient", days=40)
        trashed = fields.TRASH.to(Trashing(time.time() - 31 * 86_400, (said.id,)))
        vault.call(lambda store: store.sessions.commit("ancient", [trashed]))
        spend_days_in_trash(vault, "ancient", 31)

    bar = side(prepare)
    for title in ("Cheese", "Bread", "Apples"):
        bar.command(title, "Delete")
    bar.desk.wait(lambda: bar.desk.open_chat.is_new and bar.organiser.queue.is_idle)
    bar.desk.click(" Trash")
    bar.shows("Apples", "Bread", "Cheese")  # The purge comes by itself, a few seconds after the launch.
    bar.command("Bread", "Restore")
    bar.command("Cheese", "Delete forever…")
    bar.desk.click("Cancel", bar.desk.dialog())
    assert bar.texts() == ["Apples", "Cheese"]
    bar.desk.click("Empty the trash")
    bar.desk.click("Delete forever", bar.desk.dialog())
    assert "The trash is empty." in bar.desk.labels()
    assert [bar.stored(chat) for chat in ("ancient", "apples", "cheese")] == [None] * 3
    assert bar.stored("bread").trashed_at is None


def test_marks(side, scripted_server):
    bar = side()
    reply = scripted_server.queue(Reply("one two", pause_after=1))
    bar.desk.send("Go", wait=False)
    bar.desk.wait(lambda: "Reply in progress" in bar.description("Apples"))
    bar.click("Bread")
    bar.desk.type("Unsent")
    reply.resume.set()
    bar.desk.wait(lambda: bar.description("Apples").endswith("B, Unread reply"))
    bar.click("Cheese")
    bar.desk.relaunch()
    bar.desk.wait(lambda: "Bread" in bar.texts() and "Draft" in bar.description("Bread"))
    bar.desk.wait(lambda: "Unread" in bar.description("Apples"))
    bar.click("Apples")
    assert "Unread" not in bar.description("Apples")


def test_a_chat_whose_files_are_gone_is_marked_and_can_be_deleted(side):
    bar = side()
    name = bar.desk.vault.call(lambda store: store.access.key.name_for("cheese"))
    folder = bar.desk.vault.folders.sessions / name
    bar.desk.quit()
    shutil.rmtree(folder)
    bar.desk.open_window()
    bar.desk.wait(lambda: "Cheese" in bar.texts() and "missing" in bar.description("Cheese"))
    bar.command("Cheese", "Delete")
    bar.desk.click("Delete forever", bar.desk.dialog())
    assert bar.stored("cheese") is None


def test_the_rows_in_view_stay_put_when_others_move(side):
    bar = side(lambda vault: [add_chat(vault, f"Old {number}", days=2) for number in range(40)])
    bar.view.verticalScrollBar().setValue(400)
    before = bar.point("Old 25")
    add_turns(bar.desk.vault, "old 0", "News")
    bar.desk.wait(lambda: bar.texts()[1] == "Old 0")
    assert bar.point("Old 25") == before


def test_the_model_names_a_chat_only_once_that_is_turned_on(side, scripted_server):
    bar = side()
    bar.desk.open_chat.new_chat()
    bar.desk.send("first")
    section = bar.desk.workspace.settings_sections["titles"].build()
    section.layout().itemAt(0).widget().click()
    section.deleteLater()
    bar.desk.settle()
    scripted_server.say("An answer", '"A better name"')
    bar.desk.open_chat.new_chat()
    bar.desk.send("second")
    bar.shows("Today", "A better name", "first", "Apples", "Bread", "Cheese")


def test_tab_reaches_the_bars_where_they_stand(side):
    bar = side(with_notebook)
    desk = bar.desk
    desk.sidebar._organiser.trash(list(desk.workspace.vault.catalogue.cards.values()))
    desk.click("Trash", desk.sidebar)
    desk.sidebar.list.selectAll()
    desk.sidebar.search_field.setFocus()
    names = []
    for _ in range(6):
        desk.press("Tab")
        names.append(desk.focused().accessibleName() or desk.focused().text())
    assert names == ["Back to all chats", "Empty the trash", "Chats", "Actions…", "Clear the selection", "Trash"]
