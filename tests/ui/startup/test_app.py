"""The window as a process: a second launch, signals, and what it leaves behind."""

import gc
import shutil
import signal
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import PySide6
import pytest

import chatdesk as package
from chatdesk.ui.startup.collector import Collector
from chatdesk.ui.startup.instance import Instance
from tests.support.desktop import wait_until
from tests.support.vaults import PASSPHRASE, add_turns, open_test_vault


@pytest.fixture
def home(user_home, chatdesk):
    chatdesk.env["CHATDESK_PASSPHRASE"] = PASSPHRASE
    with open_test_vault(user_home / "chatdesk") as vault:
        add_turns(vault, "trip", "Which tram?", "The 28.")
    return user_home / "chatdesk"


def test_a_second_launch_raises_the_first_and_a_polite_kill_keeps_the_draft(chatdesk, x_server, home):
    first = chatdesk.start(env=x_server.env)
    wait_until(lambda: x_server.title() == "Which tram? — chatdesk", "the last chat")
    x_server.type("unsent")
    x_server.xdotool("getactivewindow", "windowminimize", "--sync")
    wait_until(lambda: not x_server.title(), "the window to be minimised")
    chatdesk(env=x_server.env)
    wait_until(lambda: x_server.title() == "Which tram? — chatdesk", "the first window to come forward")
    first.send_signal(signal.SIGTERM)
    assert first.wait(60) == 0
    assert not list((home / "state").glob("window.[al]*")) and not (home / "state" / "chatdesk.log").exists()
    with open_test_vault(home) as vault:
        assert vault.call(lambda store: store.local.get("draft", dict, {}, session="trip")) == {"text": "unsent"}


def test_files_reach_the_first_instance_and_a_dead_one_is_replaced(qtbot, tmp_path):
    launch = (
        "import os, pathlib, sys; from PySide6.QtCore import QCoreApplication;"
        "from chatdesk.ui.startup.instance import Instance; app = QCoreApplication([]);"
        "later = Instance(pathlib.Path(sys.argv[1]));"
        "handed = later.hand_over([pathlib.Path('/a b/日本.chatdesk')]); os._exit(7 if handed else 0)"
    )
    command = [sys.executable, "-c", launch, tmp_path]
    assert subprocess.run(command).returncode == 0
    assert list(tmp_path.glob("window-*.lock"))
    first, given = Instance(tmp_path), []
    assert not first.hand_over([])
    first.listen()
    first.called.connect(given.extend)
    with subprocess.Popen(command) as second:
        qtbot.waitUntil(lambda: second.poll() is not None, timeout=60_000)
    first.close()
    assert (second.returncode, given) == (7, [Path("/a b/日本.chatdesk")])


def test_a_copy_of_a_home_that_is_open_gets_its_own_window(qtbot, tmp_path):
    first = Instance(tmp_path / "state")
    assert not first.hand_over([])
    first.listen()
    copy = Instance(shutil.copytree(tmp_path / "state", tmp_path / "copy"))
    assert not copy.hand_over([])
    copy.listen()
    addresses = {path.read_text() for path in (tmp_path / "copy").glob("*.address")}
    copy.close(), first.close()
    assert len(addresses) == 2


def test_garbage_is_collected_on_the_gui_thread_only(qtbot):
    class Cycle:
        def __init__(self):
            self.me = self

    freed_on = []

    def litter():
        weakref.finalize(Cycle(), lambda: freed_on.append(threading.current_thread()))
        for _ in range(20_000):
            Cycle()

    collector = Collector()
    try:
        (worker := threading.Thread(target=litter)).start()
        worker.join()
        qtbot.waitUntil(lambda: bool(freed_on), timeout=30_000)
    finally:
        collector.deleteLater()
        gc.enable()
    assert freed_on == [threading.main_thread()]


def test_new_garbage_is_collected_between_turns_while_it_keeps_coming(qtbot):
    def litter():
        cycles = [type("Cycle", (), {}) for _ in range(gc.get_threshold()[0])]
        return weakref.ref(cycles[0])

    collector = Collector()
    collector._timer.stop()
    try:
        litter()
        collector.collect_if_due()
        later = litter()
        qtbot.waitUntil(lambda: later() is None, timeout=30_000)
        qtbot.waitUntil(lambda: not collector._between_turns.isActive(), timeout=30_000)
    finally:
        collector.deleteLater()
        gc.enable()


def test_old_garbage_waits_until_the_window_has_been_still_for_a_while(qtbot, monkeypatch):
    class Cycle:
        def __init__(self):
            self.me = self

    worked, kept = [0.0], []
    monkeypatch.setattr(time, "thread_time", lambda: worked[0])

    def turns(count, busy):
        for _ in range(count):
            kept.extend(Cycle() for _ in range(gc.get_threshold()[0] + 500))
            worked[0] += busy
            collector.collect_if_due()

    collector, old = Collector(), Cycle()
    try:
        turns(1, busy=0.5)
        old = weakref.ref(old)
        turns(30, busy=0.5)
        turns(2, busy=0)  # As while a model thinks.
        assert old() is not None
        turns(5, busy=0)
        assert old() is None
    finally:
        collector.deleteLater()
        gc.enable()


def test_qts_tools_find_the_strings(tmp_path):
    lupdate = Path(PySide6.__file__).with_name("lupdate")
    sources = sorted((Path(package.__file__).parent / "ui").rglob("*.py"))
    subprocess.run([lupdate, *sources, "-ts", tmp_path / "de.ts"], check=True, capture_output=True)
    found = (tmp_path / "de.ts").read_text(encoding="utf-8")
    assert all(f"<source>{text}</source>" in found for text in ("Zoom in", "Quit anyway", "New temporary chat"))
