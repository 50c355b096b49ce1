import pytest

from chatdesk.chat.compression import archiving
from chatdesk.chat.context.budget import Budget
from chatdesk.chat.context.building import build_context
from chatdesk.chat.context.measuring import reckon
from chatdesk.chat.context.shapes import Audience, Kind
from chatdesk.chat.context.tokens import estimate_tokens, slices_within
from chatdesk.chat.edits import notes
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, ATTACHMENT, REASONING, TEXT, TOOL, TOOL_CALL, Part, Usage
from chatdesk.session.library import Memory, Notebook, NotebookFile
from chatdesk.session.values import Brief, Decision, ModelRef
from tests.support.chatting import change, library_of, say, session_of


def context_of(session, *items, **audience):
    return build_context(session, library_of(*items), Audience(**audience), session.messages)


def turns_of(session):
    return [(said.role, said.text) for said in context_of(session).turns]


def compress(session, keep, text):
    summary = archiving.plan_keeping(session, keep).summary_by_user(text)
    change(session, summary)
    return summary


def test_everything_fixed_comes_in_order_before_the_live_messages():
    session = session_of("PINNED", "archived", "live")
    change(session, fields.NOTEBOOK.to("book"), fields.SYSTEM.to("SYSTEM"), fields.BRIEF.to(Brief("PROBLEM")))
    change(session, fields.SKIPPED_FILE.of("2").to(True), *notes.pinning(session, session.messages[0].id, True))
    change(session, notes.deciding(session, "d", Decision("DECIDED", message=session.messages[1].id)))
    compress(session, 1, "SUMMARY")
    context = context_of(
        session,
        Notebook("book", instructions="INSTRUCTIONS"),
        NotebookFile("f1", "book", Part(ATTACHMENT, "FILE", "a.txt", blob="1")),
        NotebookFile("f2", "book", Part(ATTACHMENT, "skipped", "b.txt", blob="2")),
        NotebookFile("f3", "another", Part(ATTACHMENT, "foreign", "c.txt", blob="3")),
    )
    expected = ["INSTRUCTIONS", "FILE", "SYSTEM", "PROBLEM", "DECIDED", "SUMMARY", "PINNED"]
    assert sorted(expected, key=context.system.index) == expected
    assert not any(word in context.system for word in ("skipped", "foreign", "archived"))
    assert [said.text for said in context.turns] == ["live"]


def test_reasoning_tools_and_empty_replies_are_left_out_and_neighbours_merge():
    session = session_of("one")
    say(session, " ", ASSISTANT, ending="failed")
    say(session, "two")
    say(session, "", ASSISTANT, parts=(Part(REASONING, "hmm"), Part(TOOL_CALL, "{}", "search")))
    say(session, "output", TOOL)
    say(session, "", ASSISTANT, parts=(Part(REASONING, "hmm"), Part(TEXT, "three")))
    say(session, "four", ASSISTANT, ending="stopped")
    say(session, "five")
    assert turns_of(session) == [("user", "one\n\ntwo"), ("assistant", "three\n\nfour"), ("user", "five")]


def test_a_chat_that_opens_with_the_model_still_starts_with_the_user():
    session = session_of()
    say(session, "Welcome", ASSISTANT)
    say(session, "Thanks")
    assert [role for role, _ in turns_of(session)] == ["user", "assistant", "user"]


def test_leaving_out_takes_the_whole_exchange_and_can_be_taken_back():
    session = session_of("a", "b", "c", "d", "e")
    change(session, *notes.omitting(session, session.messages[3].id, True))
    assert [text for _, text in turns_of(session)] == ["a", "b", "e"]
    change(session, *notes.omitting(session, session.messages[2].id, False))
    assert len(turns_of(session)) == 5


def test_a_branch_that_forks_before_the_cut_gets_no_summary_or_decision_from_after_it():
    session = session_of("a", "b", "c", "d", "e", "f")
    fork = session.messages[1].id
    compress(session, 4, "EARLY")
    compress(session, 0, "LATE")
    change(session, notes.deciding(session, "d", Decision("DECIDED")))
    say(session, "other", parent=fork)
    system = context_of(session).system
    assert ("EARLY" in system, "LATE" in system, "DECIDED" in system) == (True, False, False)


def test_retrying_an_archived_prompt_sends_that_prompt():
    session = session_of("a", "b", "c")
    compress(session, 0, "ALL")
    assert turns_of(session)[-1] == ("user", "c")
    assert not context_of(session).system


def test_memories_leave_the_prefix_alone():
    memories = [Memory("1", "The cat is called Miso"), Memory("2", "The boat is blue")]
    session = session_of("Hello", "Hi", "What is my cat called?")
    first = context_of(session, *memories)
    say(session, "Miso", ASSISTANT)
    say(session, "And my boat?")
    second = context_of(session, *memories)
    assert ("Miso" in first.turns[-1].text, "blue" in second.turns[-1].text) == (True, True)
    assert (first.system, first.turns[:-1]) == (second.system, second.turns[:2])


def test_memories_keep_to_their_scope_their_budget_and_this_computer():
    session = session_of("Tell me about otters")
    memories = [
        Memory("here", "otters", scope="chat", scope_id="chat"),
        Memory("other chat", "otters", scope="chat", scope_id="other"),
        Memory("other notebook", "otters", scope="notebook", scope_id="book"),
        Memory("huge", "otters " * 500),
        Memory("private", "otters", local_only=True),
    ]
    local = context_of(session, *memories, budget=Budget(1024))
    hosted = context_of(session, *memories, budget=Budget(1024), hosted=True)
    assert {piece.id for piece in local.of_kind(Kind.MEMORY)} == {"here", "private"}
    assert ([piece.id for piece in hosted.of_kind(Kind.MEMORY)], hosted.memories.withheld) == (
        ["here"],
        (memories[-1],),
    )


def test_a_model_that_cannot_see_is_told_of_an_image():
    session = session_of()
    say(session, "", parts=(Part(ATTACHMENT, name="cat.png", blob="1", media_type="image/png"),))
    assert len(context_of(session).turns[0].images) == 1
    assert context_of(session, sees_images=False).turns[0].text == "[Image not included: cat.png]"


def test_the_servers_last_count_is_used_until_the_context_is_reshaped():
    session = session_of("Hello")
    say(session, "Hi", ASSISTANT, model="m", usage=Usage(input_tokens=5000, output_tokens=1))

    def tokens(model="m"):
        context = build_context(session, library_of(), Audience())
        return reckon(session, library_of(), context, Audience(), ModelRef("c", model)).tokens

    assert (tokens(), tokens("another") < 100) == (5001, True)
    change(session, fields.SYSTEM.to("Be brief."))
    assert tokens() < 100


@pytest.mark.parametrize("text", ["word " * 300, "x" * 2000, "会議は三時です。" * 99, "👩‍🔬 1234, " * 99], ids=range(4))
def test_slices_fit_and_lose_nothing(text):
    slices = list(slices_within(text, 50))
    assert "".join(slices) == text
    assert max(map(estimate_tokens, slices)) <= 50
