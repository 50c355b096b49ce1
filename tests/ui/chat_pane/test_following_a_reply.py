"""What is seen of a reply while it comes, and when the window is behind."""

import contextlib
import threading

import pytest
from PySide6.QtWidgets import QApplication

from chatdesk.session import fields
from chatdesk.session.values import ModelRef
from chatdesk.ui.shared.models.picker import ModelPicker
from tests.support.scripted_server import Reply, overflow

PARAGRAPHS = [f"Paragraph {number}.\n\n" for number in range(90)]


def in_view(desk):
    return [placed.piece.block.text for placed in desk.transcript.canvas.scroller.placed]


def buttons(desk):
    widgets = desk.transcript.canvas.widgets()
    return {button.control.offer.label: button for widget in widgets for button in widget.buttons}


def test_a_long_reply_keeps_its_start_in_view_until_the_reader_jumps(desk, scripted_server):
    reply = scripted_server.queue(Reply(chunks=PARAGRAPHS, pause_after=60))
    desk.send("Go on", wait=False)
    desk.wait(lambda: desk.transcript.conversation.live and "59" in desk.transcript.conversation.live.text)
    assert "Paragraph 0." in in_view(desk)
    desk.press("Alt+Down")
    reply.resume.set()
    desk.wait(lambda: "Paragraph 89." in in_view(desk))

    scripted_server.queue(Reply(chunks=["".join(PARAGRAPHS)]))
    desk.send("All at once")
    desk.wait(lambda: "Paragraph 0." in in_view(desk))


def test_a_reply_that_ends_before_its_prompt_is_shown_keeps_its_start_in_view(desk, scripted_server, monkeypatch):
    desk.send("Hello")
    scripted_server.queue(Reply(chunks=["".join(PARAGRAPHS)]))
    with monkeypatch.context() as patch:
        patch.setattr(desk.open_chat, "_show", lambda session: None)
        desk.workspace.engine.turns.send(desk.open_chat.chat_id, "All at once")
        desk.wait(lambda: desk.transcript.conversation.live_is_over)
    desk.open_chat.reload()
    desk.wait(lambda: len(desk.texts()) == 4)
    assert "Paragraph 0." in in_view(desk)


def test_a_late_notice_does_not_take_words_back(desk, scripted_server):
    desk.send("Hello")
    reply, heard = scripted_server.queue(Reply(chunks=PARAGRAPHS, pause_after=60)), []
    desk.workspace.engine.turns.send(desk.open_chat.chat_id, "Go on", listener=heard.append)
    desk.wait(lambda: desk.transcript.conversation.live and "59" in desk.transcript.conversation.live.text)
    desk.transcript.set_live(next(notice.reply for notice in heard if getattr(notice, "added_text", "")))
    desk.transcript.draw_live()
    assert "59" in desk.transcript.conversation.live.text
    reply.resume.set()


def test_reasoning_shows_while_it_comes_and_then_folds_to_its_time(desk, scripted_server):
    reply = scripted_server.queue(Reply("Four.", reasoning="Adding", pause_after=1, delay=0.6))
    desk.send("Two and two?", wait=False)
    desk.wait(lambda: "Adding" in in_view(desk))
    reply.resume.set()
    desk.wait(lambda: len(desk.texts()) == 2)
    desk.relaunch()
    (seconds,) = desk.open_chat.session.messages[-1].thought
    desk.wait(lambda: f"Thought for {seconds} s" in buttons(desk))
    assert "Adding" not in in_view(desk)


def test_details_are_folded_until_clicked_or_found(desk, scripted_server):
    scripted_server.say("Guess.\n<details>\n<summary>Answer</summary>\n\nAn otter.\n</details>\n\nRight?")
    desk.send("A riddle")
    desk.wait(lambda: "Answer" in buttons(desk) and "Right?" in in_view(desk))
    assert "An otter." not in in_view(desk)
    buttons(desk)["Answer"].click()
    desk.wait(lambda: "An otter." in in_view(desk))
    buttons(desk)["Answer"].click()
    desk.wait(lambda: "An otter." not in in_view(desk))
    desk.press("Ctrl+F")
    desk.type("otter")
    desk.wait(lambda: "An otter." in in_view(desk))


def test_a_prompt_that_can_never_fit_is_not_offered_again(desk, scripted_server):
    scripted_server.respond = lambda _: overflow(50_000, 4096)
    desk.send("word " * 8000)
    desk.wait(lambda: "Edit the message" in buttons(desk))
    assert "Retry" not in buttons(desk)
    asked = len(scripted_server.chats)
    desk.press("Ctrl+R")
    desk.wait(lambda: any("too long for this model" in label for label in desk.labels()))
    assert len(scripted_server.chats) == asked and not desk.workspace.engine.turns.busy()
    buttons(desk)["Try another model…"].click()
    picker = desk.window.findChild(ModelPicker)
    assert picker.x() >= desk.pane.mapToGlobal(desk.pane.rect().topLeft()).x()
    picker.close()
    desk.open_chat.change(fields.MODEL.to(ModelRef(scripted_server.connection().id, "larger")))
    desk.wait(lambda: "Retry" in buttons(desk))


@pytest.fixture
def heard(gnome_keyring, monkeypatch):
    """What a desktop's notice service is sent, on the keyring's private bus."""
    from jeepney import MessageType, new_method_return
    from jeepney.bus_messages import message_bus
    from jeepney.io.blocking import open_dbus_connection

    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", gnome_keyring.address)
    calls, over = [], threading.Event()

    def listen():
        while not over.is_set():
            with contextlib.suppress(TimeoutError):
                if (call := bus.receive(timeout=0.1)).header.message_type is MessageType.method_call:
                    calls.append(call.body)
                    bus.send(new_method_return(call, "u", (7,)))

    with open_dbus_connection() as bus:
        bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
        thread = threading.Thread(target=listen)
        thread.start()
        yield calls
        over.set()
        thread.join()


def test_the_desktop_hears_of_a_reply_only_behind_and_without_its_words(desk, scripted_server, heard):
    desk.send("Seen")
    reply = scripted_server.queue(Reply("A secret", pause_after=1))
    desk.send("Tell me a secret", wait=False)
    desk.window.hide()
    desk.wait(lambda: QApplication.activeWindow() is None)
    reply.resume.set()
    desk.wait(lambda: heard)
    assert [call[3:5] for call in heard] == [("A reply is ready", "")]
    assert "secret" not in repr(heard)
