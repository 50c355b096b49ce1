"""Reasoning that arrives as text, and replies that end before they are whole."""

import pytest

from chatdesk.chat.compression import extract
from chatdesk.chat.context.building import build_context
from chatdesk.chat.context.shapes import Audience
from chatdesk.chat.turn.live import ReplyChanged
from chatdesk.models.settings import context_limit_edit
from chatdesk.session.events import REASONING, TEXT, Part
from chatdesk.vault.store import replies
from tests.support.chatting import PATIENCE, library_of, session_of
from tests.support.desktop import wait_until
from tests.support.scripted_server import Reply

UNTAGGED = ["The ", "plan\n</th", "ink>\n\nAns", "wer"]


def passed_on(engine):
    text = "".join(notice.added_text for notice in engine.notices if isinstance(notice, ReplyChanged))
    engine.notices.clear()
    return text


def test_text_that_turns_out_to_be_reasoning_is_moved_everywhere(engine, scripted_server, monkeypatch):
    held = scripted_server.queue(Reply(chunks=UNTAGGED, delay=0.02, pause_after=3))
    turn = engine.turns.send("chat", "Hello")
    so_far = (Part(REASONING, "The plan"), Part(TEXT, "Ans"))
    wait_until(lambda: [live.said.parts for live in engine.turns.live("chat")] == [so_far], "the answer to begin")

    def after_a_kill(store):
        with monkeypatch.context() as patch:
            patch.setattr(type(store.replies._access.writers), "is_running_here", lambda *_: False)
            patch.setattr(type(store.replies._access.disk), "remove", lambda *_: None)
            return [message.parts for _, message in replies.Replies.left_behind(store.replies)]

    wait_until(lambda: engine.service.call(after_a_kill) == [so_far], "the crash file")
    held.resume.set()
    assert turn.ended.result(PATIENCE).reply.parts == (Part(REASONING, "The plan"), Part(TEXT, "Answer"))
    assert passed_on(engine) == "The plan\n\n\nAnswer"


def test_a_model_that_opens_no_tag_is_remembered_until_it_stops(engine, scripted_server):
    for chunks in (UNTAGGED, UNTAGGED, ["No ", "plan"]):
        scripted_server.queue(Reply(chunks=chunks))
    engine.say("One")
    passed_on(engine)
    engine.say("Two")
    assert passed_on(engine) == "Answer"
    engine.say("Three")
    assert passed_on(engine) == "No plan"
    engine.say("Four")
    assert len([notice for notice in engine.notices if getattr(notice, "added_text", "")]) > 1
    assert "The plan" not in str(scripted_server.chats[-1])


def test_such_a_model_too_can_run_out_while_thinking(engine, scripted_server):
    scripted_server.queue(Reply(chunks=UNTAGGED))
    scripted_server.queue(Reply("A long plan", finish="length"))
    engine.say("One")
    passed_on(engine)
    reply = engine.say("Two").reply
    assert (reply.parts, passed_on(engine)) == ((Part(REASONING, "A long plan"),), "")
    assert "ran out while thinking" in reply.error


def test_a_family_that_opens_no_tag_is_known_by_name(engine, scripted_server):
    scripted_server.models = ["DeepSeek-R1-Distill-Qwen-7B"]
    scripted_server.install(engine.service)
    scripted_server.queue(Reply(chunks=UNTAGGED))
    engine.say("One")
    assert passed_on(engine) == "Answer"


def test_a_model_that_ran_out_while_thinking_is_continued(engine, scripted_server):
    engine.configure(context_limit_edit(engine.model, 1024))
    scripted_server.queue(Reply(chunks=["<think>First", " hm" * 3000, " last"], finish="length"))
    scripted_server.say("Answer")
    ended = engine.say("Hello")
    assert (ended.ending, ended.reply.text) == ("cut_short", "")
    assert "ran out while thinking" in ended.reply.error
    reply = engine.turns.continue_reply("chat", ended.reply.id).ended.result(PATIENCE).reply
    assert (reply.ending, reply.text, reply.reasoning.strip()) == ("finished", "Answer", ended.reply.reasoning)
    sent = scripted_server.chats[-1]["messages"][-2]["content"]
    assert "hm last" in sent and "First" not in sent


def test_the_half_reply_before_an_error_is_sent_next_time(engine, scripted_server):
    scripted_server.queue(Reply("Step one is", error={"message": "The engine died"}))
    assert engine.say("Hello").ending == "failed"
    engine.say("Go on")
    assert [said["content"] for said in scripted_server.chats[-1]["messages"]] == ["Hello", "Step one is", "Go on"]


@pytest.mark.parametrize("stored", ["plan</think>Answer", "<|channel>thought\nplan<channel|>Answer"])
def test_tags_in_a_stored_reply_are_not_sent_back(stored):
    context = build_context(session_of(stored, stored), library_of(), Audience())
    assert [turn.text for turn in context.turns] == [stored, "Answer"]
    assert extract._line(session_of("Hi", stored).messages[-1], 50) == "Assistant: Answer"
