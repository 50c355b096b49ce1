"""Keys that are typed before there is a message box."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from chatdesk.ui.shell.last_chat import LastChat
from chatdesk.ui.startup.unlock_page import UnlockPage
from tests.support.desktop import wait_until
from tests.support.vaults import PASSPHRASE, add_turns, open_test_vault


def type_blindly(desk, text):
    QTest.keyClicks(QApplication.focusWidget() or desk.window, text)


def test_those_after_the_passphrase_are_kept_unsent_and_those_before_it_are_not(desk, monkeypatch):
    desk.send("Before")
    desk.workspace.lock()
    type_blindly(desk, PASSPHRASE[:3])
    desk.wait(lambda: (page := desk.window.findChild(UnlockPage)) and page.page)
    type_blindly(desk, PASSPHRASE)
    reopen = LastChat.reopen
    monkeypatch.setattr(LastChat, "reopen", lambda _: None)
    desk.press("Return")
    type_blindly(desk, "While it opens, ")
    desk.wait(lambda: desk.window.main_view)
    type_blindly(desk, "and theb\bn\rsome more")
    reopen(desk.window.findChild(LastChat))
    desk.wait(lambda: desk.open_chat.session)
    desk.type(" words")
    desk.settle()
    assert desk.editor.text() == "While it opens, and then\nsome more words" and len(desk.texts()) == 2


def test_a_passphrase_that_misses_its_box_is_not_kept(desk):
    desk.workspace.lock()
    desk.wait(lambda: (page := desk.window.findChild(UnlockPage)) and page.page)
    page = desk.window.findChild(UnlockPage).page
    type_blindly(desk, PASSPHRASE)
    page.buttons["Unlock"].setFocus()
    type_blindly(desk, PASSPHRASE.replace(" ", ""))
    page.buttons["Unlock"].click()
    desk.wait(lambda: desk.window.main_view and desk.open_chat.session)
    assert desk.editor.text() == ""


def test_those_before_another_program_takes_the_keyboard_are_not_kept_since_it_may_be_the_keyring(desk, qapp):
    desk.workspace.lock()
    desk.wait(lambda: (page := desk.window.findChild(UnlockPage)) and page.page)
    type_blindly(desk, PASSPHRASE)
    desk.press("Return")
    type_blindly(desk, "the keyring's password")
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationInactive)
    desk.wait(lambda: desk.window.main_view and desk.open_chat.session)
    assert desk.editor.text() == ""


def test_those_from_the_moment_of_launch_are_kept(chatdesk, x_server, user_home):
    chatdesk.env["CHATDESK_PASSPHRASE"] = PASSPHRASE
    with open_test_vault(user_home / "chatdesk") as vault:
        add_turns(vault, "trip", "Which tram?", "The 28.")
    window = chatdesk.start(env=x_server.env)
    x_server.wait_for_window(window)
    x_server.type(words := "And what does a ticket cost? " * 4)
    wait_until(lambda: x_server.title() == "Which tram? — chatdesk", "the last chat")
    x_server.xdotool("key", "ctrl+q")
    assert window.wait(60) == 0
    with open_test_vault(user_home / "chatdesk") as vault:
        assert vault.call(lambda store: store.local.get("draft", dict, {}, session="trip")) == {"text": words}
