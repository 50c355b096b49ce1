"""These run in this process, since only `ask` needs a pipe and signals."""

import json

import pytest
from click.testing import CliRunner

from chatdesk.cli.main import chatdesk as commands
from chatdesk.errors import ChatdeskError
from tests.support.vaults import PASSPHRASE, add_turns, message, open_test_vault


@pytest.fixture
def vault_home(user_home, monkeypatch):
    monkeypatch.setenv("CHATDESK_PASSPHRASE", PASSPHRASE)
    with open_test_vault(user_home / "chatdesk") as service:
        add_turns(service, "chat", "one", "two", "three", "four", "five", "six")
    return user_home / "chatdesk"


@pytest.fixture
def run(vault_home):
    def run(*arguments):
        result = CliRunner().invoke(commands, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


def contents(context):
    return [said["content"] for said in context["messages"]]


def test_compress_with_your_own_summary_and_undo(run):
    before = run("context", "chat", "--json")
    assert run("compress", "chat", "--keep", "2", "--summary", "Counting") == "Counting\n"
    assert contents(run("context", "chat", "--json")) == [
        "Summary of the earlier conversation:\nCounting",
        "five",
        "six",
    ]
    assert run("compress", "chat", "--keep", "2", "--summary", "Again") == ""
    assert len(run("show", "chat", "--json")["messages"]) == 6
    assert run("stats", "chat", "--json")["archived"] == 4
    assert "6 (4 archived)" in run("stats", "chat")
    run("compress", "chat", "--undo")
    assert run("context", "chat", "--json") == before


def test_compress_without_a_model_offers_an_extract(run):
    with pytest.raises(ChatdeskError, match="--extract"):
        run("compress", "chat", "--keep", "0")
    assert run("compress", "chat", "--keep", "4", "--extract") == "User: one\nAssistant: two\n"


def test_compress_with_the_model(run, service, scripted_server):
    scripted_server.install(service)
    scripted_server.say("They counted.")
    assert run("compress", "chat", "--keep", "0") == "They counted.\n"


def test_an_unknown_id_names_the_next_step(run):
    with pytest.raises(ChatdeskError, match="chatdesk list"):
        run("compress", "nothing", "--summary", "Words")


def test_memories_briefs_and_decisions_reach_the_context(run):
    memory = run("memories", "add", "The cat is Miso", "--tag", "pets", "--confidence", "0.9").strip()
    run("brief", "chat", "--problem", "Naming")
    assert run("brief", "chat", "--constraints", "Short") == "Problem: Naming\nConstraints: Short\n"
    assert "Use Miso: Yes" in run("decisions", "chat", "--add", "Use Miso", "--choice", "Yes")
    context = run("context", "chat", "My cat?")
    assert all(words in context for words in ("Problem: Naming", "Use Miso", "The cat is Miso"))
    assert run("memories") == run("memories", "list", "--tag", "PETS") == f"{memory}  The cat is Miso  #pets\n"
    assert run("memories", "--json")[0]["created_at"].endswith("Z")
    run("memories", "delete", memory)
    assert run("memories", "list", "--json") == []


def test_branches_are_listed_switched_and_merged(run, service):
    first = run("show", "chat", "--json")["messages"][0]["id"]
    service.call(lambda store: store.sessions.commit("chat", [message("other", "assistant", id="b", parent=first)]))
    old = run("branches", "chat", "--json")[1]["id"]
    tree = run("branches", "chat", "--switch", old, "--merge", "b")
    assert tree.splitlines() == [f"* {first}  one (1)", f"* {old}    two (6)", "  b    other (1)"]
