"""`chatdesk --quick`."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from chatdesk.engine.turns import ONCE
from chatdesk.session import fields
from chatdesk.ui.chat_pane.system_notices import SystemNotices
from chatdesk.ui.startup.unlock_page import UnlockPage
from tests.support.desktop import wait_until
from tests.support.mcp_servers import Tools, sample_server
from tests.support.scripted_server import Reply
from tests.support.vaults import PASSPHRASE, load, open_test_vault

TITLE = "Quick ask — chatdesk"


def ask_quickly(desk):
    desk.window.ask_quickly()
    quick = desk.window.quick
    desk.wait(lambda: quick.view and quick.view.workspace.open_chat.session and quick.window.isActiveWindow())
    desk.settle()
    return quick.view


def test_it_offers_no_way_into_the_temporary_chat_which_would_look_saved_there(desk, scripted_server):
    desk.open_chat.new_chat(temporary=True)
    failing = scripted_server.queue(Reply("One two", pause_after=1, error={"message": "No luck"}))
    desk.send("Secret", wait=False)
    desk.wait(failing.paused.is_set)
    desk.open_chat.new_chat()
    view = ask_quickly(desk)
    failing.resume.set()
    desk.wait(desk.notices.toast_widget.isVisible)
    assert not view.workspace.notices.toast_widget.isVisible()


def test_a_question_is_answered_kept_and_handed_to_the_main_window(desk):
    before = desk.send("Before")
    view = ask_quickly(desk)
    chat = view.workspace.open_chat
    desk.type("Quick one")
    desk.press("Return")
    desk.wait(lambda: len(chat.session.messages) == 2 and not desk.workspace.engine.turns.busy())
    assert desk.open_chat.chat_id == before
    desk.type("And then")
    desk.click("Open in the main window", view)
    desk.wait(lambda: desk.texts() == ["Quick one", "You said: Quick one"] and desk.editor.text() == "And then")
    assert not view.isVisible() and chat.is_new
    assert not view.findChild(SystemNotices)  # Or each notice would come twice.


def test_unsent_words_outlast_closing_and_quitting_and_both_drafts_survive_a_handover(desk):
    desk.type("In the main window")
    ask_quickly(desk)
    desk.type("In the quick one")
    desk.press("Escape")
    assert not desk.window.quick.window.isVisible() and desk.window.isVisible()
    desk.relaunch()
    view = ask_quickly(desk)
    assert view.pane.composer.editor.text() == "In the quick one"
    view.hand_over()
    desk.wait(lambda: desk.editor.text() == "In the quick one")
    desk.open_chat.new_chat()
    assert desk.editor.text() == "In the main window"
    desk.relaunch()
    assert ask_quickly(desk).pane.composer.editor.text() == ""


def test_an_unsent_chat_that_was_handed_over_is_the_main_windows_alone(desk):
    view = ask_quickly(desk)
    desk.type("Moved")
    view.hand_over()
    assert desk.editor.text() == "Moved"
    desk.relaunch()
    desk.wait(lambda: desk.editor.text() == "Moved")
    assert ask_quickly(desk).pane.composer.editor.text() == ""


def test_words_typed_before_the_chat_is_ready_arrive_in_it(desk):
    desk.window.ask_quickly()
    editor = desk.window.quick.view.pane.composer.editor
    assert editor.isReadOnly()
    QTest.keyClicks(editor, "Early")
    desk.wait(lambda: editor.text() == "Early")


def test_a_question_about_a_tool_goes_with_its_chat(desk, scripted_server):
    Tools(desk.workspace.engine).add(sample_server())
    view = ask_quickly(desk)
    view.workspace.open_chat.change(fields.TOOL_SERVER.of("sample").to(True))
    scripted_server.call("sample/echo", text="Hi")
    desk.type("Use it")
    desk.press("Return")
    desk.wait(lambda: view.pane.waiting_calls.card)
    view.hand_over()
    desk.wait(lambda: desk.pane.waiting_calls.card)


def test_a_question_about_a_tool_shows_in_a_chat_that_the_main_window_began(desk, scripted_server):
    Tools(desk.workspace.engine).add(sample_server())
    desk.open_chat.change(fields.TOOL_SERVER.of("sample").to(True))
    scripted_server.queue(Reply(calls=[("sample/echo", {"text": "First"}), ("sample/echo", {"text": "Second"})]))
    chat = desk.send("Use it", wait=False)
    desk.wait(lambda: desk.pane.waiting_calls.card)
    view = ask_quickly(desk)
    calls = view.pane.waiting_calls
    assert calls.card is None and not view.workspace.notices.banners
    view.workspace.open_chat.open(chat)
    for text in ("First", "Second"):
        desk.wait(lambda text=text: calls.card and text in calls.card.arguments.toPlainText())
        calls.card.asked.reply(ONCE)
    desk.wait(lambda: calls.card is None and desk.pane.waiting_calls.card is None)


def test_lock_hides_it_and_it_unlocks_by_itself_with_the_words_still_there(desk):
    ask_quickly(desk)
    desk.type("Half a thought")
    desk.workspace.lock()
    window = desk.window.quick.window
    assert not window.isVisible()
    desk.wait(lambda: (page := desk.window.findChild(UnlockPage)) and page.page)
    desk.activate()
    desk.window.ask_quickly()
    desk.wait(window.isActiveWindow)
    window.close()
    desk.activate()
    assert desk.window.findChild(UnlockPage).isVisible()
    desk.window.ask_quickly()
    page = window.findChild(UnlockPage)
    desk.wait(lambda: page.page and page.page.isEnabled())
    desk.wait(window.isActiveWindow)
    QTest.keyClicks(window, "cor")  # Too early for the field.
    desk.type(PASSPHRASE)
    QTest.keyClick(desk.focused(), Qt.Key.Key_Return)
    desk.wait(lambda: (view := desk.window.quick.view) and view.pane.composer.editor.text() == "Half a thought")
    assert desk.focused() is desk.window.quick.view.pane.composer.editor


def test_alone_it_shows_no_other_window_and_ends_once_its_reply_is_saved(
    chatdesk, x_server, user_home, scripted_server
):
    chatdesk.env["CHATDESK_PASSPHRASE"] = PASSPHRASE
    with open_test_vault(user_home / "chatdesk") as vault:
        scripted_server.install(vault)
    first = chatdesk.start("--quick", env=x_server.env)
    wait_until(lambda: x_server.title() == TITLE, "the quick window")
    chatdesk("--quick", env=x_server.env)  # It is answered only once the first has started.
    x_server.type("Which tram")
    wait_until(lambda: scripted_server.requests, "the chat, which asks about its model once there are words")
    assert len(x_server.xdotool("search", "--onlyvisible", "--name", "chatdesk").split()) == 1
    x_server.xdotool("key", "Return", "Escape")
    assert first.wait(60) == 0
    with open_test_vault(user_home / "chatdesk") as vault:
        (card,) = vault.query(lambda index: index.cards()).result()
        assert [each.text for each in load(vault, card.id).messages] == ["Which tram", "You said: Which tram"]
