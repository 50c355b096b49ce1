"""Where Windows' consoles and shells differ from the others."""

import asyncio
import signal
import sys
import threading

import pytest

from chatdesk.cli.opening import with_passphrase
from chatdesk.jobs import Job
from chatdesk.providers.loop import NetworkLoop

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="Needs Windows")


@pytest.fixture
def work_ends():
    """Ctrl+C comes as Windows sends it, on another thread. The work ends long after, unless the test has by then."""
    ended = Job()
    timers = [threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]), threading.Timer(30, ended.set_result, [0])]
    for timer in timers:
        timer.start()
    yield ended
    for timer in timers:
        timer.cancel()


def test_ctrl_c_does_not_wait_for_a_job(work_ends):
    with pytest.raises(KeyboardInterrupt):
        work_ends.result()
    assert not work_ends.done()


def test_ctrl_c_does_not_wait_for_the_network(work_ends):
    async def work():
        while not work_ends.done():
            await asyncio.sleep(0.05)

    loop = NetworkLoop()
    with pytest.raises(KeyboardInterrupt):
        loop.run(work())
    assert not work_ends.done()
    loop.close()


def test_the_network_leaves_the_main_threads_signals_alone():
    signal.set_wakeup_fd(-1)
    loop = NetworkLoop()
    loop.run(asyncio.sleep(0))
    loop.close()
    assert signal.set_wakeup_fd(-1) == -1


def test_the_offered_command_is_given_for_both_shells(monkeypatch):
    monkeypatch.setenv("CHATDESK_PROGRAM", "chatdesk")
    assert with_passphrase("ask", "--yes", "It's $5", new=False).splitlines() == [
        "In PowerShell:      $env:CHATDESK_PASSPHRASE='your passphrase'; chatdesk ask --yes 'It''s $5'",
        '  In Command Prompt:  set "CHATDESK_PASSPHRASE=your passphrase" && chatdesk ask --yes "It\'s $5"',
    ]
