"""What every command shares: how it starts, prints and fails."""

import os
import subprocess
import sys

import pytest

from chatdesk import __version__
from chatdesk.cli.main import run_command
from chatdesk.diagnostics import crashes
from tests.support.vaults import PASSPHRASE, add_turns

only_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux's /dev/full or X11")


@pytest.fixture
def with_chat(chatdesk, service, vault_home):
    add_turns(service, "chat", "日本語 🙂 \x1b[2J", "long " * 50_000)
    chatdesk.env = {"CHATDESK_HOME": vault_home, "CHATDESK_PASSPHRASE": PASSPHRASE}
    return chatdesk


def test_version(chatdesk):
    assert chatdesk("--version").stdout == f"chatdesk {__version__}\n"


def test_help_lists_every_fixed_command(chatdesk):
    listed = {line.split()[0] for line in chatdesk("--help").stdout.partition("Commands:")[2].strip().splitlines()}
    assert listed >= {"ask", "list", "show", "search", "rename", "delete", "compress", "import", "export", "verify"}


def test_an_unknown_command_is_refused(chatdesk):
    result = chatdesk("lst", check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert "No such command 'lst'" in result.stderr


def test_a_pipe_gets_exact_utf8_in_any_locale(with_chat):
    assert "\n日本語 🙂 \x1b[2J\n" in with_chat("show", "chat", env={"PYTHONIOENCODING": "ascii"}).stdout


def test_a_pipe_gets_line_ends_as_they_are(with_chat):
    assert b"\r" not in with_chat.start("show", "chat", stdout=subprocess.PIPE).communicate()[0]


def test_a_reader_that_leaves_early_is_no_error_to_report(with_chat):
    process = with_chat.start("show", "chat", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.read(10)
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() == 141


@only_linux
@pytest.mark.parametrize(("closing", "has_output"), [(">&-", False), ("2>&-", True)])
def test_a_command_does_its_work_with_an_output_closed(with_chat, closing, has_output):
    program = ["sh", "-c", f'exec "$0" -m chatdesk "$@" {closing}', sys.executable]
    process = with_chat.start("list", program=program, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    printed, said = process.communicate()
    assert (process.returncode, bool(printed), said) == (0, has_output, b"")


@only_linux
def test_a_full_disk_under_standard_output_is_explained(with_chat):
    full = os.open("/dev/full", os.O_WRONLY)
    process = with_chat.start("list", "--json", stdout=full, stderr=subprocess.PIPE, text=True)
    os.close(full)
    assert process.stderr.read() == "chatdesk: No space left on device. Put that right and run the command again.\n"
    assert process.wait() == 1


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [(KeyError("private words"), 1, "(KeyError)"), (KeyboardInterrupt(), 130, "Interrupted")],
)
def test_a_surprise_is_one_line_without_its_text(monkeypatch, capsys, error, status, said):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("chatdesk.cli.opening.open_engine", fail)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert run_command(["list"]) == status
    printed = capsys.readouterr()
    assert said in printed.err and "private" not in printed.err and printed.err.count("\n") == 1
    assert status == 130 or str(crashes.log_path()) in printed.err


@only_linux
@pytest.mark.parametrize("display", [None, ":31999"])
def test_without_a_display_the_window_gives_way_to_a_command(chatdesk, display):
    result = chatdesk(env={"QT_QPA_PLATFORM": None, "DISPLAY": display, "CHATDESK_PASSPHRASE": None}, check=False)
    assert result.returncode == 1
    assert result.stderr.endswith("CHATDESK_PASSPHRASE='choose a passphrase' python -m chatdesk ask --yes Hello\n")


def test_the_way_to_the_window_imports_nothing_heavy():
    code = "import sys, chatdesk.__main__, chatdesk.ui.startup.unexpected, chatdesk.ui.startup.app; print(*sys.modules)"
    imported = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "PySide6.QtWidgets" in imported
    assert not imported & {"click", "httpx", "keyring", "asyncio", "ziamath", "pygments", "pypdf", "numpy"}
