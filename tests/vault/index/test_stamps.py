"""A command passes over the chats whose folders are unchanged, and must never answer from an index that is behind."""

import errno
import json
import os
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from chatdesk.engine.engine import Engine
from chatdesk.vault.disk import CLOCK_STEP_NS
from chatdesk.vault.folders import Folders
from chatdesk.vault.index import reconciler, stamps
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.index.reader import Index
from tests.support.carrier import Carrier
from tests.support.vaults import PASSPHRASE, FailingDisk, add_turns, message, open_test_vault

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no ctime, so every folder is listed")
only_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only on Linux does a child read the stamps")
TICK = 0.02  # Longer than the steps of the kernel's clock.


@pytest.fixture
def listed(monkeypatch):
    """The names of the chats whose files a sweep lists."""
    names, real = [], reconciler.session_listings

    def noting(access):
        listing_of = real(access)
        return lambda name: names.append(name) or listing_of(name)

    monkeypatch.setattr(reconciler, "session_listings", noting)
    monkeypatch.setattr(stamps, "CLOCK_STEP_NS", TICK * 1e9 / 2)
    return names


def cards(service, read=stamps.read_stamps):
    return {card.id: card for card in service.query(Index.cards, Freshness.TEXT, read).result()}


def counts(home):
    with open_test_vault(home) as service:
        return {chat_id: card.message_count for chat_id, card in cards(service).items()}


def stamp(home):
    counts(home)
    time.sleep(TICK)
    counts(home)


@pytest.fixture
def laptop(vault_home, tmp_path, listed):
    """Another computer with the same chat, which is stamped on this one."""
    with open_test_vault(vault_home) as service:
        add_turns(service, "trip", "Which tram?", "The 28.")
    shutil.copytree(vault_home / "vault", tmp_path / "laptop" / "vault")
    stamp(vault_home)
    listed.clear()
    assert counts(vault_home) == {"trip": 2} and not listed
    return tmp_path / "laptop"


def logs(home):
    return {path.name: path for path in (home / "vault" / "sessions").rglob("*.log")}


def new_log(laptop, vault_home):
    with open_test_vault(laptop) as service:
        add_turns(service, "trip", "And back?")
    (name,) = logs(laptop).keys() - logs(vault_home).keys()
    return logs(laptop)[name]


def test_only_chats_that_may_still_grow_are_listed(vault_home, listed):
    with open_test_vault(vault_home) as service:
        add_turns(service, "written", "Hello")
        service.call(lambda store: store.sessions.absorb("imported", [message("Hello")]))
    with open_test_vault(vault_home) as writer:
        add_turns(writer, "open", "Hello")
        cards(writer)
        for _ in ("as they were written", "as they are read into a new index"):
            stamp(vault_home)
            listed.clear()
            assert len(counts(vault_home)) == 3
            assert listed == [writer.call(lambda store: store.access.key.name_for("open"))]
            for path in (vault_home / "cache").iterdir():
                path.unlink()


def test_a_folder_that_has_only_just_changed_is_not_stamped(vault_home, listed, monkeypatch):
    monkeypatch.setattr(stamps, "CLOCK_STEP_NS", 1000 * CLOCK_STEP_NS)
    with open_test_vault(vault_home) as service:
        add_turns(service, "trip", "Hello")
    stamp(vault_home)
    listed.clear()
    assert counts(vault_home) and listed


@pytest.mark.parametrize("place", ["sessions/{}", "archive/{}", "sessions/{} (1)", "sessions (1)/{}", "sessions", "."])
def test_a_log_is_found_wherever_it_arrives_and_whatever_times_it_is_given(vault_home, laptop, place):
    log = new_log(laptop, vault_home)
    usual, folder = (vault_home / "vault" / each.format(log.parent.name) for each in ("sessions/{}", place))
    before = usual.stat()
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(log, folder)
    if folder == usual:
        os.utime(usual, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(vault_home) == {"trip": 3}


@pytest.mark.parametrize("at_first", ["nothing", "a part", "zeros", "its folder"])
def test_a_log_is_found_that_is_filled_in_later(vault_home, laptop, at_first):
    log = new_log(laptop, vault_home)
    whole, arriving = log.read_bytes(), vault_home / log.relative_to(laptop)
    if at_first == "its folder":
        arriving = arriving.parent / "conflicts" / arriving.name
        arriving.parent.mkdir()
    else:
        arriving.write_bytes({"nothing": b"", "a part": whole[:100], "zeros": bytes(200) + whole[200:]}[at_first])
    stamp(vault_home)
    assert counts(vault_home) == {"trip": 2}
    arriving.write_bytes(whole)
    assert counts(vault_home) == {"trip": 3}


def test_finishing_one_log_does_not_stand_for_another_that_goes_on(vault_home, laptop):
    with open_test_vault(vault_home) as other:
        add_turns(other, "trip", "And back?")
        cards(other)
        with open_test_vault(vault_home) as service:
            add_turns(service, "trip", "By night?")
        stamp(vault_home)
        other._indexer.record = lambda _: None  # As if it were killed before it indexes.
        add_turns(other, "trip", "On Sunday?")
        assert counts(vault_home) == {"trip": 5}


def test_a_log_that_could_not_be_finished_is_listed(vault_home, laptop, listed):
    with open_test_vault(vault_home, disk=(disk := FailingDisk())) as service:
        add_turns(service, "trip", "And back?")
        disk.write = lambda *_: os.close(-1)
    stamp(vault_home)
    listed.clear()
    assert counts(vault_home) == {"trip": 3} and listed


def test_a_deletion_counts_before_the_chat_s_files_follow(vault_home, laptop):
    with Engine(open_test_vault(laptop)) as engine:
        engine.notes.erase("trip", engine.chats.load("trip").result().messages[0].id).result()
    shutil.copytree(laptop / "vault" / "tombstones", vault_home / "vault" / "tombstones")
    with Engine(open_test_vault(vault_home)) as engine:
        assert engine.recall.search("tram", exact=True, catch_up=True).result().lines() == []


def test_a_folder_that_has_gone_is_noticed(vault_home, laptop):
    shutil.rmtree(next(iter(logs(vault_home).values())).parent)
    with open_test_vault(vault_home) as service:
        assert cards(service)["trip"].incomplete


def test_damage_within_a_finished_log_is_found_by_the_window_s_check_and_by_doctor(vault_home, laptop):
    (log,) = logs(vault_home).values()
    whole = log.read_bytes()
    log.write_bytes(whole[:100] + bytes(20) + whole[120:])
    with Engine(open_test_vault(vault_home)) as engine:
        assert engine.backups.health().result().damaged == 1


def test_another_disk_is_not_trusted_to_keep_times(vault_home, laptop):
    folders = Folders.find(vault_home)
    assert stamps.read_stamps(folders)
    assert stamps.read_stamps(replace(folders, state=Path("/dev"))) is None


@pytest.mark.parametrize("seed", range(3))
def test_whatever_a_sync_brings_the_answer_is_that_of_listing_everything(vault_home, laptop, seed):
    chance, carrier = random.Random(seed), Carrier([laptop / "vault", vault_home / "vault"])
    there = open_test_vault(laptop)
    try:
        for step in range(15):
            add_turns(there, chance.choice(["trip", "soup", "rent"]), f"Step {step}")
            if chance.random() < 0.5:
                there.close()
                there = open_test_vault(laptop)
            carrier.scan()
            for name in carrier.offers(0):
                if chance.random() < 0.7:
                    carrier.deliver(0, 1, name, fraction=chance.choice([1, 1, 1, chance.random()]))
            with open_test_vault(vault_home) as here:
                assert cards(here) == cards(here, stamps.no_stamps)
            stamp(vault_home)
    finally:
        there.close()


def test_the_commands_see_what_came_after_they_took_the_stamps(chatdesk, vault_home, laptop):
    chatdesk.env = {"CHATDESK_HOME": vault_home, "CHATDESK_PASSPHRASE": PASSPHRASE}
    shutil.copy(log := new_log(laptop, vault_home), vault_home / log.relative_to(laptop))
    assert "And back?" in chatdesk("search", "back").stdout
    stamp(vault_home)
    shutil.copy(log := new_log(laptop, vault_home), vault_home / log.relative_to(laptop))
    assert [chat["message_count"] for chat in json.loads(chatdesk("list", "--json").stdout)] == [4]


AHEAD = """
import os, sys
from chatdesk.vault.folders import Folders
from chatdesk.vault.index import stamps

folders = Folders.find(sys.argv[1])
wanted = stamps.read_stamps(folders)
assert wanted
{}
ahead = stamps.read_stamps_ahead(folders)
print(ahead is stamps.read_stamps, [ahead(folders), ahead(folders)].count(wanted), ahead(Folders.find("moved")) or None)
"""
NO_FORK = f"def refuse(): raise OSError({errno.EAGAIN}, '')\nos.fork = refuse"
KILLED = "stamps.read_stamps = lambda _: os.kill(os.getpid(), 9)"


@only_linux
@pytest.mark.parametrize(("fault", "printed"), [("", "False 2"), (NO_FORK, "True 2"), (KILLED, "False 0")])
def test_a_child_reads_the_same_stamps_or_none(vault_home, laptop, fault, printed):
    command = [sys.executable, "-W", "error", "-c", AHEAD.format(fault), vault_home]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr) == (f"{printed} None\n", "")


@only_linux
def test_ctrl_c_during_the_fork_is_not_lost(vault_home, laptop):
    fault = "import signal\nos.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))"
    ran = subprocess.run([sys.executable, "-c", AHEAD.format(fault), vault_home], capture_output=True, text=True)
    assert ran.stdout == "" and ran.stderr.endswith("KeyboardInterrupt\n")
