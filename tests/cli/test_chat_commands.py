"""list, show, rename and delete."""

import json
from datetime import UTC, datetime

import pytest

from chatdesk.cli.main import run_command
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, ATTACHMENT, STOPPED, Part, Summary
from chatdesk.vault.folders import Folders
from tests.support.vaults import PASSPHRASE, add_turns, load, message


@pytest.fixture
def run(service, vault_home, monkeypatch, capsys):
    """Runs a command in this process, beside the open `service`."""
    monkeypatch.setenv("CHATDESK_HOME", str(vault_home))
    monkeypatch.setenv("CHATDESK_PASSPHRASE", PASSPHRASE)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments, status=0):
        assert run_command(arguments) == status
        printed = capsys.readouterr()
        if status:
            assert printed.out == ""
            return printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return run


def test_list_is_newest_first_with_times_in_utc(run, service):
    created = fields.CREATED.to(1_500_000_000)
    service.call(lambda store: store.sessions.append("new", message("Later", at=1_700_000_000.5), created))
    service.call(lambda store: store.sessions.append("old", message("Earlier 日本語", at=1_600_000_000), created))
    listed = run("list", "--json")
    assert [(chat["id"], chat["title"], chat["message_count"]) for chat in listed] == [
        ("new", "Later", 1),
        ("old", "Earlier 日本語", 1),
    ]
    assert datetime.fromisoformat(listed[0]["updated_at"]) == datetime.fromtimestamp(1_700_000_000.5, UTC)
    assert listed[0]["created_at"] == "2017-07-14T02:40:00.000Z"
    assert [line.split()[0] for line in run("list").splitlines()] == ["new", "old"]


def test_an_absurd_time_does_not_stop_the_list(run, service):
    service.call(lambda store: store.sessions.append("odd", message("From the far future", at=1e17)))
    assert run("list", "--json")[0]["id"] == "odd"
    assert "From the far future" in run("list")


def test_list_without_a_vault_is_empty_and_makes_one_only_for_a_passphrase(chatdesk):
    assert chatdesk.json("list", env={"CHATDESK_PASSPHRASE": None}) == []
    assert not Folders.find().vault.exists()
    assert chatdesk.json("list") == []
    assert "wrong" in chatdesk("list", env={"CHATDESK_PASSPHRASE": "another"}, check=False).stderr


def test_show_gives_the_current_path_with_archived_and_erased_messages(run, service):
    first, reply, secret, _ = add_turns(service, "chat", "One", "Two", "A secret", "Four")
    retried = message("Four again", ASSISTANT, parent=secret.id)
    summary = Summary(id="summary", upto=reply.id, text="They counted.", sources=(first.id, reply.id))
    service.call(lambda store: store.sessions.commit("chat", [retried, summary, fields.SYSTEM.to("Be brief.")]))
    service.call(lambda store: store.sessions.rearchive("chat"))
    service.call(lambda store: store.sessions.erase("chat", [secret.id]))
    shown = run("show", "chat", "--json")
    assert (shown["id"], shown["title"], shown["system"], shown["leaves"]) == ("chat", "One", "Be brief.", 2)
    assert [(said["role"], said["text"]) for said in shown["messages"]] == [
        ("user", "One"),
        ("assistant", "Two"),
        ("user", ""),
        ("assistant", "Four again"),
    ]
    assert shown["messages"][0]["id"] == first.id
    assert run("list", "--json")[0]["message_count"] == 4


def test_show_marks_what_is_not_plain_text(run, service):
    prompt = message("", parts=(Part(ATTACHMENT, name="map.png"),))
    service.call(lambda store: store.sessions.append("chat", prompt))
    service.call(lambda store: store.sessions.append("chat", message("It is", ASSISTANT, model="tiny", ending=STOPPED)))
    assert run("show", "chat") == "# map.png\n\nYou:\n[attached: map.png]\n\ntiny:\nIt is\n[stopped]\n"


def test_rename(run, service):
    add_turns(service, "chat", "Hello")
    assert run("rename", "chat", "R&D <b>notes</b>") == ""
    assert load(service, "chat").title == "R&D <b>notes</b>"
    assert "A title needs" in run("rename", "chat", "  ", status=1)


def test_delete_moves_to_the_trash(run, service):
    for name in "abc":
        add_turns(service, name, name)
    assert run("delete", "a", "b", "a") == ""
    assert [chat["id"] for chat in run("list", "--json")] == ["c"]
    assert {chat["id"] for chat in run("list", "--trash", "--json")} == {"a", "b"}
    assert run("show", "a", "--json")["messages"][0]["text"] == "a"


@pytest.mark.parametrize("arguments", [("show", "nope"), ("rename", "nope", "Title"), ("delete", "chat", "nope")])
def test_an_unknown_id_is_named_and_changes_nothing(run, service, arguments):
    add_turns(service, "chat", "Hello")
    complaint = run(*arguments, status=1)
    assert "'nope'" in complaint and "chatdesk list" in complaint
    assert [chat["id"] for chat in run("list", "--json")] == ["chat"]
