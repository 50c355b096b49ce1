"""Getting into the vault from a command, with and without a terminal."""

import os
import select
import subprocess
import sys

import pytest

from chatdesk.vault.folders import Folders
from chatdesk.vault.opening import open_vault
from tests.support.vaults import PASSPHRASE, add_turns

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's terminals")
NO_PASSPHRASE = {"CHATDESK_PASSPHRASE": None}


@pytest.fixture
def locked(chatdesk, service, vault_home):
    add_turns(service, "chat", "Clear \x1b[2J the screen")
    chatdesk.env = {"CHATDESK_HOME": vault_home}
    return chatdesk


def at_a_terminal(chatdesk, arguments, answers):
    """Types each answer when its question shows. Returns the exit status and all that the terminal showed."""
    ours, theirs = os.openpty()
    chatdesk.program = ["setsid", "--ctty", "--wait", *chatdesk.program]
    process = chatdesk.start(*arguments, env=NO_PASSPHRASE, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown, answers = "", list(answers)
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        while select.select([terminal], [], [], 60)[0]:
            try:
                shown += terminal.read(4096).decode()
            except OSError:  # The command has ended.
                break
            if answers and shown.endswith(": "):
                terminal.write(answers.pop(0).encode() + b"\n")
    return process.wait(60), shown


def test_with_no_keyring_and_no_terminal_it_stops_and_gives_a_command_that_works(chatdesk, scripted_server):
    program = {"CHATDESK_PROGRAM": f"{sys.executable} -m chatdesk"}
    arguments = ("ask", "--yes", "--base-url", scripted_server.url, "It's $5")
    result = chatdesk(*arguments, env=NO_PASSPHRASE | program, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert not Folders.find().vault_is_present() and not Folders.find().models.exists()

    subprocess.run(result.stderr.splitlines()[-1], shell=True, check=True, stdin=subprocess.DEVNULL)
    assert chatdesk.json("list", env={"CHATDESK_PASSPHRASE": "choose a passphrase"})[0]["title"] == "It's $5"


def test_at_a_terminal_a_new_passphrase_is_asked_for_twice(chatdesk, scripted_server):
    answers = ["first try", "a slip", "second try", "second try"]
    status, shown = at_a_terminal(chatdesk, ["ask", "--base-url", scripted_server.url, "Hello"], answers)
    assert status == 0
    assert "The two differ" in shown and "second try" not in shown
    open_vault(Folders.find(), "second try", create=False).close()


def test_a_terminal_gets_another_try_and_no_control_characters(locked):
    status, shown = at_a_terminal(locked, ["show", "chat"], ["a wrong one", PASSPHRASE])
    assert status == 0
    assert "That passphrase is wrong" in shown and "the screen" in shown and "\x1b" not in shown


def test_three_wrong_passphrases_end_it(locked):
    status, shown = at_a_terminal(locked, ["list"], ["no"] * 3)
    assert status == 1 and "stay locked" in shown


def test_a_script_is_told_about_the_variable(locked):
    assert "CHATDESK_PASSPHRASE='your passphrase' python -m chatdesk list" in locked("list", check=False).stderr
    wrong = locked("list", env={"CHATDESK_PASSPHRASE": "hunter2"}, check=False)
    assert wrong.returncode == 1 and "is wrong" in wrong.stderr and "hunter2" not in wrong.stderr
