import json

import msgspec

from chatdesk.cli import output
from chatdesk.cli.main import run_command
from tests.support.mcp_servers import is_gone, sample_server
from tests.support.vaults import PASSPHRASE, open_test_vault

UNLOCKED = {"CHATDESK_PASSPHRASE": PASSPHRASE}


def test_import_list_and_remove(chatdesk, tmp_path, user_home):
    good = msgspec.to_builtins(sample_server(env={"KEY": "${input:key}"}))
    (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"good": good, "bad": {"command": "absent"}}}))
    refused = chatdesk("tools", "import", file, env=UNLOCKED, check=False)
    assert refused.returncode == 1 and "--input key=VALUE" in refused.stderr
    assert chatdesk("tools", "import", file, "--input", "key=hunter2", env=UNLOCKED).stdout == "Added good\nAdded bad\n"
    listed = chatdesk("tools", "--json", env=UNLOCKED, check=False)
    assert json.loads(listed.stdout)[0] == {"server": "good", "name": "echo", "description": "A sample."}
    assert "“bad” needs the program absent" in listed.stderr and listed.returncode == 1
    written = b"".join(path.read_bytes() for path in user_home.rglob("*") if path.is_file())
    assert b"hunter2" not in written and b"_mcp_server" not in written

    chatdesk("backup", tmp_path / "backup", env=UNLOCKED)
    elsewhere = UNLOCKED | {"CHATDESK_HOME": str(tmp_path / "other")}
    chatdesk("restore", tmp_path / "backup", env=elsewhere)
    assert chatdesk("tools", "--json", env=elsewhere).stdout == "[]\n"

    chatdesk("tools", "remove", "bad", env=UNLOCKED)
    assert "good/echo" in chatdesk("tools", env=UNLOCKED).stdout
    chatdesk("tools", "remove", "good", env=UNLOCKED)
    again = chatdesk("tools", "remove", "good", env=UNLOCKED, check=False)
    assert again.returncode == 1 and "no server of tools called “good”" in again.stderr


def test_a_model_calls_a_server_that_ends_with_the_command(chatdesk, scripted_server, tmp_path):
    (file := tmp_path / "mcp.json").write_text(json.dumps({"sample": msgspec.to_builtins(sample_server())}))
    chatdesk("tools", "import", file, env=UNLOCKED)
    for tool in ("crash", "facts"):
        scripted_server.call(tool)
    allowing = ("--tools", "sample", "--allow-tool", "sample/crash", "--allow-tool", "sample/facts")
    chatdesk("ask", "--base-url", scripted_server.url, *allowing, "Go", env=UNLOCKED | {"CHATDESK_API_KEY": "hunter2"})
    sent = max((request.body["messages"] for request in scripted_server.requests if request.body), key=len)
    crashed, facts = (message["content"] for message in sent if message["role"] == "tool")
    assert "exit code 3" in crashed and PASSPHRASE not in facts and "hunter2" not in facts
    assert is_gone(json.loads(facts)["pid"])


def test_a_slow_run_does_not_say_that_it_waits_for_what_is_allowed(
    scripted_server, user_home, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("CHATDESK_PASSPHRASE", PASSPHRASE)
    monkeypatch.setattr(output, "_LOGGED_SECONDS", 0)
    with open_test_vault(user_home / "chatdesk") as vault:
        scripted_server.install(vault)
    (file := tmp_path / "mcp.json").write_text(json.dumps({"sample": msgspec.to_builtins(sample_server())}))
    assert run_command(["tools", "import", str(file)]) == 0
    scripted_server.call("echo", text="Hi")
    assert run_command(["ask", "--tools", "sample", "--allow-tool", "sample/echo", "Go"]) == 0
    said = capsys.readouterr().err
    assert "Running sample/echo" in said and "Waiting for you" not in said
