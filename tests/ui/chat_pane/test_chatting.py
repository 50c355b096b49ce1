"""Sending, streaming, stopping and moving between chats, through the whole window."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from chatdesk.session import fields
from chatdesk.session.events import STOPPED
from chatdesk.session.library import DEFAULT_MODEL, Notebook
from tests.support.scripted_server import Reply, refusal
from tests.support.vaults import FailingDisk, add_turns, load, message, texts


def shown(desk):
    return [said.text for said in desk.transcript.conversation.path]


def start_held_reply(desk, server, prompt="Count"):
    held = server.queue(Reply("One two three", pause_after=1))
    chat = desk.send(prompt, wait=False)
    desk.wait(lambda: any(reply.text for reply in desk.workspace.engine.turns.live(chat)))
    desk.settle()
    return chat, held


def test_typing_and_enter_sends_and_titles_the_chat(desk):
    desk.type("Which tram?")
    desk.press("Return")
    desk.wait(lambda: shown(desk) == ["Which tram?", "You said: Which tram?"])
    assert desk.editor.text() == ""
    assert desk.pane.header.title.text() == "Which tram?"
    assert desk.window.windowTitle() == "Which tram? — chatdesk"
    assert desk.transcript.isVisible()
    assert desk.focused() is desk.editor


def test_send_turns_into_stop_which_keeps_the_words_so_far(desk, scripted_server):
    start_held_reply(desk, scripted_server)
    desk.click("Stop")
    desk.wait(lambda: len(desk.texts()) == 2 and desk.composer.send_button.accessibleName() == "Send")
    reply = desk.open_chat.session.messages[-1]
    assert (reply.text.strip(), reply.ending) == ("One", STOPPED)


def test_escape_closes_a_popup_first_and_then_stops_the_reply(desk, scripted_server):
    chat, held = start_held_reply(desk, scripted_server)
    desk.press("Ctrl+Shift+P")
    desk.press("Esc")
    desk.settle()
    assert desk.workspace.engine.turns.live(chat)
    desk.press("Esc")
    desk.wait(held.hung_up.is_set)


def test_a_reply_goes_on_into_its_own_chat_while_another_is_used(desk, scripted_server):
    first, held = start_held_reply(desk, scripted_server)
    desk.press("Ctrl+N")
    assert desk.composer.send_button.accessibleName() == "Send"
    desk.send("Other", wait=False)
    desk.wait(lambda: len(shown(desk)) == 2)
    second = desk.open_chat.chat_id
    desk.open(first)
    assert desk.transcript.conversation.live.text.strip() == "One"
    assert desk.composer.send_button.accessibleName() == "Stop"
    desk.open(second)
    held.resume.set()
    desk.wait(lambda: not desk.workspace.engine.turns.busy())
    desk.settle()
    assert texts(desk.vault, first) == ["Count", "One two three"]
    assert shown(desk) == ["Other", "You said: Other"]


def test_enter_during_a_reply_queues_the_message(desk, scripted_server):
    _, held = start_held_reply(desk, scripted_server)
    desk.send("Next one", wait=False)
    desk.wait(lambda: "Next one" in desk.labels(desk.composer.queue))
    assert len(scripted_server.chats) == 1
    held.resume.set()
    desk.wait(lambda: shown(desk) == ["Count", "One two three", "Next one", "You said: Next one"])
    assert not desk.composer.queue.isVisible()


def test_a_queued_message_returns_to_the_composer_when_taken_back_or_stopped(desk, scripted_server):
    start_held_reply(desk, scripted_server)
    desk.send("Next one", wait=False)
    desk.wait(lambda: "Next one" in desk.labels(desk.composer.queue))
    desk.click("Take back to edit")
    assert desk.editor.text() == "Next one"
    desk.press("Return")
    desk.type("typed since")
    desk.press("Esc")
    desk.wait(lambda: desk.editor.text() == "Next one\n\ntyped since")
    assert len(scripted_server.chats) == 1


def test_a_queued_message_outlives_a_draft_that_could_not_be_saved(launch, scripted_server):
    disk = FailingDisk()
    desk = launch(scripted_server.install, disk=disk)
    start_held_reply(desk, scripted_server)
    desk.send("Next one", wait=False)
    desk.workspace.vault.drafts.flush()
    desk.settle()
    disk.fill()
    desk.click("Take back to edit")
    desk.wait(lambda: desk.workspace.vault.drafts.error)
    desk.dispose()
    disk.fault = None
    for _ in range(2):
        desk.open_window()
        desk.settle()
        desk.wait(lambda: desk.editor.text())
        assert desk.editor.text() == "Next one"
        desk.quit()


def test_a_failure_in_another_chat_offers_the_way_there(desk, scripted_server):
    failing = scripted_server.queue(refusal(401, "Wrong key"))
    failing.pause_after = 0
    first = desk.send("Hello", wait=False)
    desk.wait(lambda: desk.open_chat.card)
    desk.press("Ctrl+N")
    failing.resume.set()
    desk.wait(desk.notices.toast_widget.isVisible)
    desk.click("Show", desk.notices.toast_widget)
    assert desk.open_chat.chat_id == first


@pytest.mark.parametrize("moves_on", [False, True])
def test_a_message_that_the_vault_refuses_returns_to_the_composer(desk, scripted_server, monkeypatch, moves_on):
    monkeypatch.setattr("chatdesk.vault.store.sessions.MAX_EVENT_BYTES", 10)
    desk.send("Too much", wait=False)
    if moves_on:
        desk.open_chat.new_chat()
    desk.wait(lambda: desk.editor.text() == "Too much")
    assert "was not sent" in desk.composer.problem
    monkeypatch.undo()
    desk.wait(lambda: not desk.workspace.engine.turns.busy())
    desk.send("")
    assert shown(desk) == ["Too much", "You said: Too much"]


def test_a_chat_is_painted_from_the_index_before_it_is_read(desk, monkeypatch):
    add_turns(desk.vault, "old", "Question", "Answer")
    desk.wait(lambda: desk.vault.query(lambda index: index.glance("old")).result())
    sessions, may_read = desk.vault.call(lambda store: store.sessions), threading.Event()
    read = sessions.load
    monkeypatch.setattr(sessions, "load", lambda chat: may_read.wait(30) and read(chat))
    try:
        desk.open_chat.open("old")
        desk.wait(lambda: shown(desk) == ["Question", "Answer"])
        assert desk.open_chat.session is None
        desk.type("Typed early")
        desk.press("Return")
    finally:
        may_read.set()
    desk.wait(lambda: shown(desk)[2:] == ["Typed early", "You said: Typed early"])


def test_the_last_of_many_quick_switches_wins(desk):
    for name in "abc":
        add_turns(desk.vault, name, name)
    for name in "abcab":
        desk.open_chat.open(name)
    desk.wait(lambda: desk.open_chat.session)
    desk.settle()
    assert (desk.open_chat.session.id, shown(desk)) == ("b", ["b"])


def test_opening_a_message_switches_to_its_branch(desk):
    prompt, first = add_turns(desk.vault, "forked", "Question", "First")
    second = message("Second", "assistant", parent=prompt.id)
    desk.vault.call(lambda store: store.sessions.commit("forked", [second]))
    desk.open_chat.open("forked", first.id)
    desk.wait(lambda: shown(desk) == ["Question", "First"])
    assert texts(desk.vault, "forked") == ["Question", "First"]


def test_a_chat_keeps_its_place_across_a_relaunch(desk):
    add_turns(desk.vault, "long", *[f"Message {number}" for number in range(60)])
    desk.open("long")
    for _ in range(3):
        desk.press("PgUp")
    desk.wait(desk.transcript.place)
    entry = desk.transcript.place().entry
    desk.relaunch()
    desk.wait(lambda: (place := desk.transcript.place()) and place.entry == entry)


def test_an_unknown_chat_explains_itself(desk):
    desk.open_chat.open("nowhere")
    desk.wait(lambda: "This chat cannot be opened" in desk.labels())
    assert not desk.composer.isVisible()
    desk.press("Ctrl+N")
    assert desk.focused() is desk.editor


def test_a_trashed_chat_gives_way_and_is_read_only_until_restored(desk):
    chat = desk.send("Hello")
    desk.vault.submit(lambda store: store.sessions.trash(chat))
    desk.wait(lambda: desk.open_chat.is_new)
    desk.open(chat)
    assert not desk.composer.isVisible()
    desk.click("Restore", desk.notices)
    desk.wait(desk.composer.isVisible)
    assert "trashed" not in desk.notices.banners


def test_a_new_chats_settings_wait_for_its_first_message(desk, scripted_server):
    desk.vault.call(lambda store: store.library.put(Notebook("trips", "Trips")))
    desk.open_chat.new_chat(notebook="trips")
    desk.open_chat.change(fields.SYSTEM.to("Be brief"))
    assert {"Trips", "Instructions"} <= set(desk.labels(desk.pane))
    assert not desk.vault.call(lambda store: store.sessions.exists(desk.open_chat.chat_id))
    chat = desk.send("Hello")
    assert load(desk.vault, chat).get(fields.NOTEBOOK) == "trips"
    assert scripted_server.chats[-1]["messages"][0] == {"role": "system", "content": "Be brief"}


def test_a_title_stays_text_in_the_header_and_the_title_bar(desk):
    chat = desk.send("Hello")
    desk.vault.submit(lambda store: store.sessions.rename(chat, "<b>R&D</b> [*]"))
    desk.wait(lambda: desk.pane.header.title.text() == "<b>R&D</b> [*]")
    assert desk.window.windowHandle().title() == "<b>R&D</b> [*] — chatdesk"


def test_skipping_the_first_launch_page_is_remembered(launch):
    desk = launch()
    assert "Welcome to chatdesk" in desk.labels()
    assert not desk.panels.preview.isVisible()
    desk.click("Skip for now")
    assert desk.focused() is desk.editor
    desk.relaunch()
    assert desk.composer.isVisible()


def test_the_first_launch_page_goes_once_there_is_a_model(scripted_server, launch):
    desk = launch()
    model = scripted_server.install(desk.vault)
    desk.wait(desk.composer.isVisible)
    assert desk.vault.library.get(DEFAULT_MODEL) == model == desk.open_chat.session.get(fields.MODEL)
    assert desk.focused() is desk.editor


def test_a_double_click_on_send_does_not_stop_and_one_on_stop_does_not_send(desk, scripted_server):
    def double_click(becomes):
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        desk.wait(lambda: button.accessibleName() == becomes)
        with desk.qtbot.assertNotEmitted(button.clicked):
            QTest.mouseDClick(button, Qt.MouseButton.LeftButton)
            QTest.mouseRelease(button, Qt.MouseButton.LeftButton)

    button = desk.composer.send_button
    scripted_server.queue(Reply("One two", pause_after=1))
    desk.type("Count")
    double_click(becomes="Stop")
    desk.type("Not yet")
    double_click(becomes="Send")
    assert desk.editor.text() == "Not yet"
