import itertools
import re
from concurrent.futures import CancelledError

import pytest

from chatdesk.chat.compression import archiving
from chatdesk.chat.compression.compressor import Compressor
from chatdesk.chat.compression.extract import extract
from chatdesk.chat.context.budget import Budget
from chatdesk.chat.context.errors import SummaryError
from chatdesk.chat.context.tokens import estimate_tokens
from chatdesk.chat.edits import notes
from chatdesk.chat.turn.live import Remark
from chatdesk.chat.turn.questions import SUMMARY, Asked
from chatdesk.errors import ChatdeskError
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, USER
from chatdesk.session.library import DEFAULT_MODEL
from chatdesk.session.values import ModelRef
from tests.support.chatting import PATIENCE, change, session_of
from tests.support.scripted_server import Reply, overflow, refusal, render
from tests.support.vaults import add_turns, message


def is_summary_request(body):
    return "You write notes" in body["messages"][0]["content"]


def take_notes(server, words=0):
    """Have the server number its summaries."""
    numbers = itertools.count(1)
    server.respond = lambda body: Reply(
        f"NOTES{next(numbers)}" + " note" * words if is_summary_request(body) else "Fine"
    )


def agree(notice):
    if isinstance(notice, Asked):
        notice.reply(SUMMARY)


def summarised(server):
    return "\n".join(render(body["messages"]) for body in server.chats if is_summary_request(body))


def compress(engine, keep, on_progress=lambda _: None):
    plan = archiving.plan_keeping(engine.load(), keep)
    return engine.loop.submit(Compressor(engine.service, engine.models).by_model(plan, on_progress))


def fill(engine, count, words=30):
    texts = [f"said{number}x" + " word" * words for number in range(count)]
    drafts = [message(text, ASSISTANT if place % 2 else USER, id=f"m{place}") for place, text in enumerate(texts)]
    chained = [
        message(said.text, said.role, id=said.id, parent=f"m{n - 1}" if n else None) for n, said in enumerate(drafts)
    ]
    engine.change(*chained)
    return texts


@pytest.mark.parametrize(("keep", "archived"), [(0, 6), (1, 4), (2, 4), (3, 2), (4, 2), (5, None), (99, None)])
def test_the_cut_falls_between_turns(keep, archived):
    plan = archiving.plan_keeping(session_of(*"abcdef"), keep)
    assert (plan and len(plan.messages)) == archived


def test_up_to_here_takes_the_whole_exchange_and_never_goes_back():
    session = session_of(*"abcdef")
    plan = archiving.plan_through(session, session.messages[2].id)
    assert [said.text for said in plan.messages] == list("abcd")
    change(session, plan.summary_by_user("Notes"))
    assert archiving.plan_through(session, session.messages[0].id) is None
    assert archiving.plan_keeping(session, 4) is None


def test_undo_takes_edits_and_later_summaries_along():
    session = session_of(*"abcdef")
    change(session, first := archiving.plan_keeping(session, 4).summary_by_user("One"))
    change(session, second := archiving.plan_keeping(session, 2).summary_by_user("Two"))
    assert second.text == "One\n\nTwo"
    change(session, archiving.edited(session, second.id, "Better"))
    assert [(found.first, found.last, found.summary.text) for found in archiving.archives(session)] == [
        (1, 2, "One"),
        (3, 4, "Better"),
    ]
    twin = session.copy()
    change(session, *archiving.undoing(session))
    assert [summary.text for summary in session.summaries] == ["One"]
    change(twin, *archiving.undoing(twin, first.id))
    assert twin.summaries == []


def test_an_extract_stays_in_its_budget_and_keeps_a_written_summary_whole():
    session = session_of(*(f"message {number} " + "and so on " * 40 for number in range(400)))
    change(session, archiving.plan_keeping(session, 398).summary_by_user("My own words"))
    for keep in (200, 100, 0):
        change(session, made := extract(archiving.plan_keeping(session, keep), 170))
        assert estimate_tokens(made.text) <= 170
        assert made.text.startswith("My own words\nUser: message 2 ")
        assert f"message {399 - keep} " in made.text


def test_every_message_and_earlier_summary_reaches_the_summariser_and_its_output_the_next_request(
    engine, scripted_server
):
    take_notes(scripted_server)
    texts = fill(engine, 8)
    compress(engine, 4).result(PATIENCE)
    assert [text in summarised(scripted_server) for text in texts] == [True] * 4 + [False] * 4
    scripted_server.requests.clear()
    compress(engine, 2).result(PATIENCE)
    assert all(text in summarised(scripted_server) for text in ["NOTES1", *texts[4:6]])
    engine.say("Next")
    request = render(scripted_server.chats[-1]["messages"])
    assert "NOTES1\n\nNOTES2" in request
    assert [text in request for text in texts] == [False] * 6 + [True] * 2
    assert engine.texts()[:8] == texts


def test_five_thousand_messages_are_summarised_in_pieces_within_a_budget(engine, scripted_server):
    scripted_server.context_tokens = 8192
    take_notes(scripted_server, words=200)
    fill(engine, 5000, words=5)
    progress = []
    summary = compress(engine, 0, progress.append).result(PATIENCE)
    assert re.findall(r"said(\d+)x", summarised(scripted_server)) == [str(number) for number in range(5000)]
    assert estimate_tokens(summary.text) <= Budget(8192).summary
    assert "Condense" in summarised(scripted_server)
    assert len(progress) > 10
    assert [step.done for step in progress] == sorted(step.done for step in progress)


def test_one_huge_message_is_summarised_whole_even_when_the_window_proves_smaller(engine, scripted_server):
    take_notes(scripted_server)
    words = [f"w{number}x" for number in range(1500)]
    add_turns(engine.service, "chat", " ".join(words), "Read")
    scripted_server.queue(overflow(9000, 2048))
    compress(engine, 0).result(PATIENCE)
    del scripted_server.requests[
        : scripted_server.requests.index(next(r for r in scripted_server.requests if r.body)) + 1
    ]
    assert re.findall(r"w\d+x", summarised(scripted_server)) == words


@pytest.mark.parametrize(
    "reply",
    [
        Reply(" "),
        Reply("Half", finish="length"),
        Reply(reasoning="Hmm"),
        Reply("Half", finish=None),
        refusal(401, "No"),
    ],
    ids=["empty", "cut off", "reasoning only", "broken off", "refused"],
)
def test_a_bad_summary_changes_nothing(engine, scripted_server, reply):
    fill(engine, 4)
    scripted_server.queue(reply)
    assert isinstance(compress(engine, 0).exception(PATIENCE), ChatdeskError)
    assert engine.load().all_summaries == []


def test_a_model_that_will_not_be_brief_ends_in_an_error_and_not_a_loop(engine, scripted_server):
    scripted_server.context_tokens = 2048
    take_notes(scripted_server, words=400)
    fill(engine, 4)
    assert isinstance(compress(engine, 0).exception(PATIENCE), SummaryError)


def test_cancelling_changes_nothing(engine, scripted_server):
    fill(engine, 4)
    held = scripted_server.queue(Reply("Some notes", pause_after=1))
    job = compress(engine, 0)
    assert held.paused.wait(PATIENCE)
    job.cancel()
    assert held.hung_up.wait(PATIENCE)
    with pytest.raises(CancelledError):
        job.result()
    assert engine.load().all_summaries == []


def test_the_chats_own_model_summarises_and_never_sees_what_was_left_out(engine, scripted_server):
    engine.say("Secret")
    engine.say("Public")
    engine.change(*notes.omitting(engine.load(), engine.load().messages[0].id, True))
    engine.configure(DEFAULT_MODEL.to(ModelRef("elsewhere", "hosted")))
    assert compress(engine, 0).result(PATIENCE).model == "scripted"
    assert ("Secret" in summarised(scripted_server), "Public" in summarised(scripted_server)) == (False, True)


def test_erasing_a_message_takes_every_summary_made_from_it(engine, scripted_server):
    fill(engine, 6)
    for keep in (4, 2):
        last = compress(engine, keep).result(PATIENCE)
    engine.service.call(lambda store: archiving.edit(store, "chat", last.id, "Edited"))
    late = archiving.plan_keeping(engine.load(), 0).summary_by_user("Written meanwhile")
    engine.service.call(lambda store: store.sessions.erase("chat", ["m0"]))
    assert [summary.text for summary in engine.load().all_summaries] == ["", "", ""]
    with pytest.raises(ChatdeskError, match="erased"):
        engine.service.call(lambda store: archiving.record(store, "chat", late))


def test_a_chat_near_its_limit_is_compressed_before_the_turn(engine, scripted_server):
    scripted_server.context_tokens = 1024
    take_notes(scripted_server)
    texts = fill(engine, 26)
    assert engine.say("Next").ending == "finished"
    request = render(scripted_server.chats[-1]["messages"])
    assert ("NOTES1" in request, texts[0] in request, texts[-1] in request) == (True, False, True)


@pytest.mark.parametrize(
    "error", [overflow(2000, 1500), refusal(400, "Too long", code="context_length_exceeded")], ids=["counts", "none"]
)
def test_with_an_unknown_limit_only_an_overflow_compresses_and_the_turn_is_tried_once_more(
    engine, scripted_server, error
):
    take_notes(scripted_server)
    fill(engine, 300)
    engine.say("Fits")
    assert engine.load().summaries == []
    scripted_server.queue(error)
    assert engine.say("Next", listener=agree).ending == "finished"
    assert "NOTES" in scripted_server.chats[-1]["messages"][0]["content"]


def test_a_prompt_s_size_is_given_as_the_server_counted_it(engine, scripted_server):
    scripted_server.respond = lambda _: overflow(6000, 4096)
    error = engine.say("word " * 2000).error
    size = re.search(r"window of 4,096 tokens. The message .* takes about ([\d,]+) tokens", str(error))[1]
    assert 5800 < int(size.replace(",", "")) <= 6000


def test_a_second_overflow_is_explained(engine, scripted_server):
    scripted_server.respond = lambda body: Reply("Notes") if is_summary_request(body) else overflow(5000, 4096)
    fill(engine, 20)
    assert "4,096 tokens" in str(engine.say("Next").error)
    assert sum(not is_summary_request(body) for body in scripted_server.chats) == 2


def test_switched_off_nothing_is_compressed_or_dropped(engine, scripted_server):
    scripted_server.context_tokens = 1024
    engine.configure(archiving.AUTOMATIC.to(False))
    fill(engine, 40)
    assert "Compress it" in str(engine.say("Next").error)
    assert (scripted_server.chats, engine.load().summaries) == ([], [])


def test_a_failed_automatic_summary_does_not_stop_a_turn_that_still_fits(engine, scripted_server):
    scripted_server.context_tokens = 1024
    scripted_server.queue(Reply(""))
    fill(engine, 26)
    assert engine.say("Next").ending == "finished"
    assert any(isinstance(notice, Remark) and "empty" in notice.text for notice in engine.notices)


def test_a_message_that_cannot_fit_is_explained_and_the_chat_goes_on(engine, scripted_server):
    scripted_server.context_tokens = 1024
    take_notes(scripted_server)
    fill(engine, 4)
    assert "The message “Enormous word" in str(engine.say("Enormous" + " word" * 3000).error)
    assert (scripted_server.chats, engine.load().summaries) == ([], [])
    assert engine.say("Never mind").ending == "finished"


def test_a_pin_that_cannot_fit_is_named(engine, scripted_server):
    scripted_server.context_tokens = 1024
    pinned, _ = add_turns(engine.service, "chat", "Keep this" + " word" * 2000, "Kept")
    engine.change(*notes.pinning(engine.load(), pinned.id, True))
    engine.change(archiving.plan_keeping(engine.load(), 0).summary_by_user("Notes"))
    assert re.search("The pinned message “Keep this.*Unpin it", str(engine.say("Hello").error))
    engine.service.call(lambda store: store.sessions.erase("chat", [pinned.id]))
    assert engine.load().get(fields.FAILURE) is None


@pytest.mark.parametrize(
    ("hosted", "agreed", "writer"), [(False, False, "writer"), (True, False, "scripted"), (True, True, "writer")]
)
def test_automatic_compression_uses_the_chosen_summariser_where_it_may(engine, scripted_server, hosted, agreed, writer):
    connection = scripted_server.install(engine.service, default=False, hosted=hosted).connection
    scripted_server.models.append("writer")
    scripted_server.context_tokens = 1024
    engine.configure(archiving.SUMMARISER.to(ModelRef(connection, "writer")))
    take_notes(scripted_server)
    fill(engine, 40)
    engine.change(fields.HOSTED_CONSENT.of(connection).to(agreed))
    assert engine.say("Next", listener=agree).reply
    assert {body["model"] for body in scripted_server.chats if is_summary_request(body)} == {writer}
    assert scripted_server.chats[-1]["model"] == "scripted"
    assert "NOTES1" in render(scripted_server.chats[-1]["messages"])
