"""What every child process has in common."""

import os
import sys

import psutil
import pytest

from chatdesk import children
from chatdesk.children import ask_child
from chatdesk.errors import CancelledByUserError


@pytest.fixture(autouse=True)
def name_is_code(monkeypatch):
    monkeypatch.setattr(children, "child_command", lambda code: [sys.executable, "-c", code])


def test_it_gets_no_secrets_and_its_complaints_go_nowhere(monkeypatch, capfd):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    code = "import os, sys; print(input(), os.getenv('SOME_API_KEY')); print('a chat', file=sys.stderr)"
    assert ask_child(code, b"Hi\n", lambda _: None).split() == [b"Hi", b"None"]
    assert not capfd.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no sessions or process groups of this kind")
def test_it_is_out_of_ctrl_cs_reach_but_shares_the_session_in_which_its_niceness_counts():
    group, session = map(int, ask_child("import os; print(os.getpgid(0), os.getsid(0))", b"", lambda _: None).split())
    assert group != os.getpgid(0) and session == os.getsid(0)


def test_half_an_answer_is_none():
    assert ask_child("print('half'); exit(1)", b"unread" * 100_000, lambda _: None) is None


def test_the_watcher_ends_it():
    seen = []

    def cancel(pid):
        seen.append(psutil.Process(pid))
        raise CancelledByUserError

    with pytest.raises(CancelledByUserError):
        ask_child("import time; time.sleep(600)", b"unread" * 100_000, cancel)
    assert not seen[0].is_running()
