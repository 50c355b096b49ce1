"""One prompt to several models, and versions side by side."""

import pytest

from chatdesk.engine.turns import ALWAYS, Remark
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, ATTACHMENT, INTERRUPTED, TEXT, USER, Citation, Message, Part
from chatdesk.session.prices import Price
from chatdesk.session.values import ModelRef
from chatdesk.ui.chat_pane.permission_card import PermissionCard
from tests.support.mcp_servers import sample_server
from tests.support.scripted_server import Reply, refusal
from tests.support.vaults import add_turns, message, open_test_vault


@pytest.fixture
def compare(desk, scripted_server):
    """Sends a prompt through the dialog, to models that are named after their replies."""

    def send(prompt="Which?", connections=(), **replies):
        scripted_server.models += replies
        scripted_server.respond = lambda body: replies.get(body["model"]) or Reply("Own")
        desk.open_chat.compose(prompt)
        desk.press("Ctrl+Shift+K")
        dialog = desk.dialog()
        for choice, name in zip(dialog.choices, replies, strict=False):
            choice.chosen.emit(ModelRef(dict(connections).get(name, desk.prepared.connection), name))
        desk.click("Send", dialog)

    return send


def columns(desk):
    page = desk.pane.comparing.page
    return [column for column in page.columns if column.isVisible()] if page else []


def words(desk):
    return ["".join(one.text for one in column.words.conversation.path) for column in columns(desk)]


def finish(desk):
    desk.wait(lambda: not desk.workspace.engine.turns.busy())
    desk.settle()
    desk.settle()


def test_replies_stream_side_by_side_and_the_chat_goes_on_with_the_pick(desk, compare, scripted_server):
    slow = Reply("Slow and sure", pause_after=1)
    compare(broken=refusal(400, "No such luck"), slow=slow, quick=Reply("Quick"))
    desk.wait(lambda: words(desk) == ["", "Slow", "Quick"] and "No such luck" in columns(desk)[0].problem.text())
    desk.wait(lambda: [column.pick_button.isEnabled() for column in columns(desk)] == [False, False, True])
    slow.resume.set()
    finish(desk)
    assert " s" in columns(desk)[1].facts.text()
    desk.click("Go on with this", columns(desk)[1])
    assert desk.transcript.isVisible() and desk.focused() is desk.editor
    desk.send("And then?")
    assert scripted_server.chats[-1]["model"] == "slow"
    assert [one["content"] for one in scripted_server.chats[-1]["messages"]] == ["Which?", "Slow and sure", "And then?"]
    session = desk.open_chat.session
    assert sorted(one.text for one in session.tree.siblings(session.messages[1])) == ["Quick", "Slow and sure"]


def test_a_pick_holds_while_the_others_finish_and_a_late_failure_is_not_the_chats(desk, compare):
    slow, late = Reply("Slow and sure", pause_after=1), Reply(pause_after=0)
    compare(slow=slow, quick=Reply("Quick"), late=late)
    desk.wait(lambda: columns(desk)[1:] and columns(desk)[1].pick_button.isEnabled() and late.paused.is_set())
    desk.click("Go on with this", columns(desk)[1])
    slow.resume.set()
    desk.wait(lambda: len(desk.open_chat.session.tree.by_id) == 3)
    assert [entry.text for entry in desk.transcript.conversation.entries] == ["Which?", "Quick"]
    late.resume.set()
    finish(desk)
    assert desk.transcript.isVisible()
    assert [entry.text for entry in desk.transcript.conversation.entries] == ["Which?", "Quick"]


def test_a_failed_column_is_there_after_a_restart_until_its_model_answers(desk, compare, scripted_server):
    compare(broken=refusal(400, "No such luck"), quick=Reply("Quick"))
    desk.wait(lambda: words(desk) == ["", "Quick"])
    finish(desk)
    desk.relaunch()
    desk.window.resize(1280, 800)
    desk.workspace.actions["compare.versions"].run()
    desk.wait(lambda: words(desk) == ["Quick", ""] and "No such luck" in columns(desk)[1].problem.text())
    scripted_server.say("At last")
    desk.click("Retry", columns(desk)[1])
    desk.wait(lambda: words(desk) == ["Quick", "At last"])
    finish(desk)
    assert scripted_server.chats[-1]["model"] == "broken"
    desk.workspace.engine.notes.erase(desk.open_chat.chat_id, desk.open_chat.session.messages[0].id)
    desk.wait(lambda: not desk.open_chat.session.members(fields.FAILED_REPLY))


def test_long_replies_keep_their_starts_in_view(desk, compare):
    long = [Reply(chunks=["First."] + ["\n\nMore." * 30] * 2, pause_after=3, delay=0.1) for _ in range(2)]
    compare(one=long[0], two=long[1])
    desk.wait(lambda: [text.count("More") for text in words(desk)] == [60, 60])
    desk.settle()
    assert [column.words.canvas.scroller.placed[0].piece.block.text for column in columns(desk)] == ["First."] * 2


def test_stop_keeps_every_word_and_one_with_none_can_be_retried_in_its_place(desk, compare, scripted_server):
    compare(mute=Reply("Never", pause_after=0), one=Reply("One more", pause_after=1))
    desk.wait(lambda: words(desk) == ["", "One"])
    desk.press("Esc")
    finish(desk)
    assert ["stopped" in column.problem.text() for column in columns(desk)] == [True, True]
    scripted_server.say("At last")
    desk.click("Retry", columns(desk)[0])
    desk.wait(lambda: words(desk) == ["At last", "One"])
    assert scripted_server.chats[-1]["model"] == "mute"


@pytest.mark.parametrize("agreed", [False, True])
def test_a_local_chat_reaches_a_hosted_model_only_with_consent(desk, compare, scripted_server, agreed):
    hosted = scripted_server.install(desk.vault, default=False, hosted=True).connection
    desk.workspace.engine.models.set_own_price(ModelRef(hosted, "far"), Price(10_000, 10_000))
    desk.send("A secret")
    compare(connections={"far": hosted}, near=Reply("Near"), far=Reply("Far"))
    desk.wait(lambda: any("Send this chat" in dialog.accessibleName() for dialog in desk.dialogs()))
    assert len(scripted_server.chats) == 1
    desk.click("Send the chat" if agreed else "Cancel", desk.dialog())
    if agreed:
        desk.wait(lambda: words(desk) == ["Near", "Far"] and "$" in columns(desk)[1].facts.text())
    else:
        desk.wait(lambda: desk.editor.text() == "Which?")
        assert (len(scripted_server.chats), columns(desk)) == (1, [])


def test_the_comparison_waits_in_its_chat_and_goes_when_the_chat_goes_on(desk, compare):
    held = Reply("Two more", pause_after=1)
    compare(one=Reply("One"), two=held)
    desk.wait(lambda: words(desk) == ["One", "Two"] and desk.texts() == ["Which?", "One"])
    chat = desk.open_chat.chat_id
    desk.open_chat.new_chat()
    assert columns(desk) == []
    held.resume.set()
    finish(desk)
    desk.open(chat)
    desk.wait(lambda: words(desk) == ["One", "Two more"])
    desk.send("Next")
    assert (columns(desk), desk.texts()) == ([], ["Which?", "One", "Next", "Own"])


def test_replies_that_a_crash_cut_off_stand_side_by_side_at_any_width(launch, vault_home):
    with open_test_vault(vault_home) as vault:
        (prompt,) = add_turns(vault, "chat", "Which?")
        for name in "abc":
            start = message("", ASSISTANT, parent=prompt.id, model=name)
            vault.call(lambda store: store.replies.begin("chat", start).add(Part(TEXT, name)))  # noqa: B023
    desk = launch()
    desk.open("chat")
    assert (desk.open_chat.session.messages[-1].ending, desk.open_chat.session.divergences()) == (INTERRUPTED, [])
    desk.workspace.actions["compare.versions"].run()
    desk.wait(lambda: sorted(words(desk)) == ["a", "b", "c"])
    first, second, _ = words(desk)
    desk.window.resize(480, 600)
    desk.wait(lambda: words(desk) == [first])
    desk.click("Next version")
    assert words(desk) == [second]
    desk.click("Go on with this")
    assert (desk.texts(), desk.open_chat.session.get(fields.MODEL)) == (["Which?", second], None)


def test_erasing_a_version_takes_it_off_the_page_and_finding_returns_to_the_chat(desk, compare):
    compare(one=Reply("One"), two=Reply("Two"))
    desk.wait(lambda: words(desk) == ["One", "Two"])
    finish(desk)
    desk.workspace.engine.notes.erase(desk.open_chat.chat_id, columns(desk)[1].version.id)
    desk.wait(lambda: words(desk) == ["One", ""])
    desk.press("Ctrl+F")
    assert desk.transcript.isVisible()


def test_a_first_prompt_needs_no_consent_but_the_local_talk_after_it_does(desk, compare, scripted_server):
    hosted = scripted_server.install(desk.vault, default=False, hosted=True).connection
    compare(connections={"far": hosted}, near=Reply("Near"), far=Reply("Far"))
    desk.wait(lambda: words(desk) == ["Near", "Far"])
    finish(desk)
    desk.click("Go on with this", columns(desk)[0])
    desk.send("A secret")
    refused = desk.workspace.engine.turns.retry(desk.open_chat.chat_id, models=[ModelRef(hosted, "far")])
    desk.wait(refused.ended.done)
    assert "Nothing was sent" in str(refused.ended.result().error)


def test_a_retry_that_fails_again_leaves_no_failure_under_the_pick(desk, compare, scripted_server):
    compare(good=Reply("Good"), broken=refusal(400, "No"))
    desk.wait(lambda: words(desk) == ["Good", ""])
    finish(desk)
    desk.click("Retry", columns(desk)[1])
    finish(desk)
    assert (words(desk), len(scripted_server.chats)) == (["Good", ""], 3)
    desk.click("Go on with this")
    assert [entry.text for entry in desk.transcript.conversation.entries] == ["Which?", "Good"]


def shown(column):
    placed = column.words.canvas.scroller.placed
    return placed[0].row.described() if placed else ""


def test_a_waiting_call_is_shown_as_waiting_and_its_request_names_its_model(desk, compare):
    desk.workspace.engine.tool_servers.save([sample_server()]).result()
    desk.open_chat.change(fields.TOOL_SERVER.of("sample").to(True))
    compare(plain=Reply("No need"), eager=Reply(calls=[("sample/echo", {"text": "hi"})]))
    desk.wait(lambda: desk.window.findChild(PermissionCard) and "sample/echo" in shown(columns(desk)[1]))
    assert "Calling sample/echo" in shown(columns(desk)[1])
    assert desk.window.findChild(PermissionCard).title == "Allow eager to run sample/echo?"
    desk.press("Esc")
    finish(desk)
    assert "Calling" not in shown(columns(desk)[1])


def test_reasoning_is_open_while_it_is_written_as_in_the_chat(desk, compare):
    slow = Reply("Done", reasoning="Let me see", pause_after=1)
    compare(quick=Reply("Quick"), slow=slow)
    desk.wait(lambda: len(columns(desk)) == 2 and columns(desk)[1].words.conversation.path[0].parts)
    desk.settle()
    assert "Let" in shown(columns(desk)[1])
    slow.resume.set()
    finish(desk)
    assert "Let" not in shown(columns(desk)[1]) and "Done" in shown(columns(desk)[1])


def test_sources_have_their_names_as_in_the_chat(desk):
    add_turns(desk.vault, "other", "Trams")
    cited = (Citation(message="asked", part=0, end=4), Citation(chat="other", message="any", end=4))
    said = [Message(id="asked", role=USER, parts=(Part(ATTACHMENT, "Rent", "lease.txt"),))]
    said += [
        Message(id=name, role=ASSISTANT, parent="asked", parts=(Part(TEXT, name),), citations=cited) for name in "ab"
    ]
    desk.vault.call(lambda store: store.sessions.commit_with("chat", lambda _: said, create=True))
    desk.wait(lambda: "other" in desk.workspace.vault.catalogue.cards)
    desk.open("chat")
    desk.workspace.actions["compare.versions"].run()
    desk.wait(lambda: len(columns(desk)) == 2 and shown(columns(desk)[0]))
    assert "lease.txt" in shown(columns(desk)[0]) and "Another chat: Trams" in shown(columns(desk)[0])


def test_a_call_that_waits_its_turn_to_ask_says_that_it_waits(desk, compare):
    desk.workspace.engine.tool_servers.save([sample_server()]).result()
    desk.open_chat.change(fields.TOOL_SERVER.of("sample").to(True))
    eager = Reply("Let me see", calls=[("sample/echo", {"text": "hi"})])
    compare(one=eager, other=eager)
    desk.wait(lambda: ["Waiting for you" in column.facts.text() for column in columns(desk)] == [True, True])


def test_a_request_in_a_low_window_does_not_crush_the_columns(desk, compare):
    desk.workspace.engine.tool_servers.save([sample_server()]).result()
    desk.open_chat.change(fields.TOOL_SERVER.of("sample").to(True))
    compare(eager=Reply(calls=[("sample/echo", {"text": "hi"})]), plain=Reply("No need"))
    desk.wait(lambda: desk.pane.waiting_calls.card and columns(desk))
    desk.window.resize(480, 500)
    desk.settle()
    column = columns(desk)[0]
    assert all(label.height() >= label.fontMetrics().height() for label in (column.name, column.facts))
    assert desk.pane.waiting_calls.card.visibleRegion().boundingRect() == desk.pane.waiting_calls.card.rect()


def test_an_allowed_call_does_not_wait_behind_another_models_request(desk, compare, scripted_server):
    desk.workspace.engine.tool_servers.save([sample_server()]).result()
    desk.open_chat.change(fields.TOOL_SERVER.of("sample").to(True))
    scripted_server.call("sample/echo", text="hi")
    desk.send("First", wait=False)
    desk.wait(lambda: desk.pane.waiting_calls.card)
    desk.pane.waiting_calls.card.asked.reply(ALWAYS)
    finish(desk)
    allowed = Reply("Soon", calls=[("sample/echo", {"text": "hi"})], pause_after=1)
    compare(asking=Reply(calls=[("sample/facts", {})]), allowed=allowed)
    desk.wait(lambda: desk.pane.waiting_calls.card and allowed.paused.is_set() and columns(desk))
    scripted_server.say("Done")
    allowed.resume.set()
    desk.wait(lambda: "Done" in words(desk)[1])
    assert "sample/facts" in desk.pane.waiting_calls.card.title


def test_a_remark_says_which_models_reply_it_is_about(desk, compare):
    heard = []
    desk.workspace.turn_notice.connect(lambda notice: isinstance(notice, Remark) and heard.append(notice.text))
    desk.open_chat.change(fields.TOOL_SERVER.of("absent").to(True))
    compare(one=Reply("One"), other=Reply("Other"))
    desk.wait(lambda: len(heard) == 2)
    assert sorted(text.partition(": The tool server")[0] for text in heard) == ["one", "other"]
