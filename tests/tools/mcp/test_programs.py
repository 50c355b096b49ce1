"""Servers that are programs on this computer."""

import json
import subprocess
import sys
from concurrent.futures import wait

import psutil
import pytest

from chatdesk.errors import ChatdeskError, NotFoundError
from chatdesk.tools.mcp import connection, stdio
from chatdesk.tools.mcp.config import Server, ServerError
from chatdesk.tools.mcp.offers import State
from tests.support._systems import not_on_windows
from tests.support.mcp_servers import eventually, is_gone, sample_server
from tests.support.parts import PROJECT


def facts(mcp, server="sample"):
    return json.loads(mcp.call("facts", server).text)


def test_a_server_starts_at_its_first_use_and_is_then_kept(mcp):
    before = set(psutil.Process().children())
    mcp.add(sample_server())
    assert mcp.servers.choices().result()["sample"] and mcp.status().state is State.IDLE
    assert set(psutil.Process().children()) <= before
    assert {"echo", "change"} <= set(mcp.list())  # From both pages.
    assert mcp.call("echo", text="Olá 你好\n").text == "Olá 你好\n"
    assert mcp.call("half").text == "cut \ufffd"
    pid = facts(mcp)["pid"]
    assert facts(mcp)["pid"] == pid and mcp.status().state is State.RUNNING
    mcp.servers.remove("sample").result()
    assert is_gone(pid)
    with pytest.raises(NotFoundError):
        mcp.list()


def test_a_server_is_kept_outside_the_folder_that_is_synced(mcp):
    def synced():
        return {path: path.read_bytes() for path in mcp.engine.folders.vault.rglob("*") if path.is_file()}

    before = synced()
    mcp.add(sample_server(env={"KEY": "hunter2"}))
    mcp.engine.save_all().result()
    assert before and synced() == before


def test_a_server_gets_no_variable_of_ours(mcp, monkeypatch, tmp_path):
    for name in ("CHATDESK_PASSPHRASE", "OPENAI_API_KEY", "CHATDESK_API_KEY", "AWS_SECRET"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:9")
    monkeypatch.setenv("WANTED", "given")
    (tmp_path / "vars").write_text("# Keys\nexport A='one two'\nB=three # four\n")
    env = {"X": "${env:CHATDESK_PASSPHRASE}", "Y": "${OPENAI_API_KEY}", "Z": "${env:WANTED} ${NONE:-else}"}
    env["PYTHONPATH"] = str(tmp_path)
    (tmp_path / "psutil.py").write_text("raise SystemExit")  # The server's own, which must not reach its guard.
    flags = ("${env:CHATDESK_API_KEY}", "${FOR_A_SHELL}")
    mcp.add(sample_server("sample", *flags, env=env, env_file=str(tmp_path / "vars"), cwd=str(tmp_path)))
    seen = facts(mcp)
    assert "hunter2" not in json.dumps(seen) and not [name for name in seen["env"] if "CHATDESK" in name]
    assert [seen["env"][name] for name in "ABZ"] == ["one two", "three", "given else"]
    assert (seen["args"], seen["cwd"]) == (["", "${FOR_A_SHELL}"], str(tmp_path))
    assert "CHATDESK_PASSPHRASE is chatdesk's own" in mcp.status().output


def test_a_crash_costs_one_call_and_its_last_words_stay_out_of_the_error(mcp):
    mcp.add(sample_server())
    with pytest.raises(ServerError, match="exit code 3") as failure:
        mcp.call("crash")
    assert "last words" not in str(failure.value)
    assert mcp.status().state is State.FAILED and "The last words" in mcp.status().output
    assert mcp.call("echo").text == "done"


def test_a_refusal_keeps_the_server_and_hides_its_key(mcp):
    mcp.add(sample_server(env={"KEY": "secret-key-1"}))
    pid = facts(mcp)["pid"]
    with pytest.raises(ServerError, match="Bad key …"):
        mcp.call("refuse")
    assert facts(mcp)["pid"] == pid


def test_after_stop_only_a_server_that_is_stuck_is_replaced(mcp, monkeypatch):
    mcp.add(sample_server(), sample_server("other"))
    pid = facts(mcp)["pid"]
    ignored = mcp.start_call("ignore")
    assert mcp.call("echo").text == "done"
    ignored.cancel()
    assert facts(mcp)["pid"] == pid
    hung = mcp.start_call("hang")
    eventually(lambda: "Hanging" in mcp.status().output)
    assert mcp.call("echo", "other").text == "done"
    hung.cancel()
    monkeypatch.setattr(connection, "PROBE_SECONDS", 0.1)
    assert facts(mcp)["pid"] != pid and is_gone(pid)


def test_a_flaw_in_a_list_or_a_result_costs_only_itself(mcp):
    mcp.add(sample_server("sample", "--odd"))
    assert list(mcp.list()) == ["bare", "untyped", "loose"]
    assert mcp.call("bare", structuredContent={"sum": 3}).text == '{"sum": 3}'
    result = mcp.call("loose", content=[{"type": "text", "text": "Booked."}, {"type": "video"}, None])
    assert result.text.startswith("Booked.\n[The tool also") and not result.is_error


def test_a_server_that_is_busy_for_one_chat_keeps_its_tools_for_another(mcp, monkeypatch, tmp_path):
    mcp.add(sample_server())
    tools = mcp.list()
    first = mcp.start_call("wait", until=str(tmp_path / "go"))
    eventually(lambda: "Waiting" in mcp.status().output)
    with monkeypatch.context() as patch:
        patch.setattr(connection, "ANSWER_SECONDS", 0.1)
        assert list(mcp.loop.run(mcp.source.list("sample", mcp.caller))) == list(tools.values())
        second = mcp.loop.submit(mcp.source.call(tools["echo"], {"text": "next"}))
        assert not wait([second], 0.5).done
    (tmp_path / "go").touch()
    assert (first.result().text, second.result().text) == ("done", "next")


def test_floods_are_bounded(mcp, monkeypatch):
    monkeypatch.setattr(stdio, "LARGEST_MESSAGE", 3_000_000)
    mcp.add(sample_server())
    assert mcp.call("chatter").text == "done"
    assert 0 < len(mcp.status().output) <= 32_000
    with pytest.raises(ServerError, match="cut off"):
        mcp.call("endless")
    assert len(mcp.call("echo", text="x" * 2_000_000).text) == 2_000_000


def test_a_server_that_never_answers_is_waited_for_once(mcp, monkeypatch):
    monkeypatch.setattr(connection, "ANSWER_SECONDS", 0.2)
    mcp.add(sample_server("sample", "--mute"))
    runs = set()
    for _ in range(2):
        with pytest.raises(ServerError, match="did not answer when it was started"):
            mcp.list()
        runs.add(mcp.source._connections["sample"])
    assert len(runs) == 1


def test_a_tool_that_changed_since_it_was_allowed_is_not_run(mcp):
    mcp.add(sample_server())
    allowed = mcp.list()["echo"]
    mcp.call("change")
    with pytest.raises(ServerError, match="changed"):
        mcp.loop.run(mcp.source.call(allowed, {}))
    mcp.add(sample_server("sample", "--another"))
    assert mcp.list()["echo"].origin != allowed.origin


def test_a_server_that_cannot_start_says_why(mcp, tmp_path):
    (garbled := tmp_path / "garbled").write_bytes(b"\0\1")
    garbled.chmod(0o700)
    cases = {
        "was not found": Server("sample", "no-such-program-here"),
        "is not there": sample_server(cwd=str(tmp_path / "gone")),
        "cannot be read": sample_server(env_file=str(tmp_path / "gone")),
        "exit code 7": Server("sample", sys.executable, ("-S", "-c", "raise SystemExit(7)")),
        "format": Server("sample", str(garbled)),
    }
    for words, server in cases.items():
        mcp.add(server)
        with pytest.raises(ChatdeskError, match=words):
            mcp.list()


@not_on_windows("Windows has no login shell")
def test_a_program_is_found_on_the_login_shells_path(mcp, tmp_path, monkeypatch):
    (tmp_path / "only-there").symlink_to(sys.executable)
    (shell := tmp_path / "shell").write_text(f"#!/bin/sh\necho Welcome\necho PATH={tmp_path}\n")
    shell.chmod(0o700)
    monkeypatch.setenv("SHELL", str(shell))
    mcp.add(Server("sample", "only-there", sample_server().args))
    assert facts(mcp)["env"]["PATH"].startswith(str(tmp_path))


def test_children_end_with_the_engine_and_with_a_crashed_server(mcp):
    mcp.add(sample_server())
    pids = json.loads(mcp.call("children").text)
    with pytest.raises(ServerError):
        mcp.call("crash")
    pids += json.loads(mcp.call("children").text)
    mcp.engine.close()
    assert all(map(is_gone, pids))


KILLED = """
import pathlib, sys
from chatdesk.engine.engine import Engine
from tests.support.mcp_servers import Tools, sample_server
from tests.support.vaults import open_test_vault

tools = Tools(Engine(open_test_vault(pathlib.Path(sys.argv[1]))))
tools.add(sample_server())
pids = tools.call("children").text
hung = tools.start_call("hang")
print(pids, flush=True)
hung.result()
"""


def test_children_end_with_a_killed_app(tmp_path):
    with subprocess.Popen([sys.executable, "-c", KILLED, tmp_path], cwd=PROJECT, stdout=subprocess.PIPE) as app:
        try:
            pids = json.loads(app.stdout.readline())
            assert not any(map(is_gone, pids))
        finally:
            app.kill()
    eventually(lambda: all(map(is_gone, pids)))
