import ctypes
import errno
import os
import queue
import shlex
import sys
import threading
from pathlib import Path

import pytest

from chatdesk.vault.service.notifications import Notifications
from tests.support._systems import not_under_wine

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


@pytest.fixture
def watch(tmp_path):
    started = []

    def start(touched, root=tmp_path):
        started.append(Notifications(root, touched))
        return started[-1]

    yield start
    for notifications in started:
        notifications.close()


def hear(heard, wanted):
    while (paths := heard.get(timeout=30)) is not wanted and not (paths and wanted and str(Path(wanted)) in paths):
        pass


@not_under_wine("Wine reports no changes in a subfolder that was there before the watch")
def test_writes_are_heard_in_old_new_and_moved_folders(watch, tmp_path):
    heard = queue.SimpleQueue()
    (tmp_path / "sessions" / "old").mkdir(parents=True)
    watch(heard.put)
    (tmp_path / "sessions" / "old" / "a.log").write_text("1")
    hear(heard, "sessions/old/a.log")
    (tmp_path / "sessions" / "new").mkdir()
    hear(heard, "sessions/new")
    (tmp_path / "sessions" / "new").rename(tmp_path / "sessions" / "moved")
    hear(heard, "sessions/moved")
    (tmp_path / "sessions" / "moved" / "b.log").write_text("1")
    hear(heard, "sessions/moved/b.log")
    (tmp_path / "sessions" / "old" / "a.log").unlink()
    hear(heard, "sessions/old/a.log")


@linux_only
def test_a_flood_is_admitted_and_folders_made_during_it_are_watched(watch, tmp_path):
    heard = queue.SimpleQueue()
    notifications = watch(heard.put)
    rounds = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    flood = f"for _ in $(seq {rounds}); do echo >>a; echo >>b; done; mkdir unheard"
    # PyDLL keeps the interpreter's lock during the call, so nothing drains the kernel's queue.
    assert ctypes.PyDLL(None).system(os.fsencode(f"cd {shlex.quote(str(tmp_path))} && {flood}")) == 0
    hear(heard, None)
    (tmp_path / "unheard" / "a.log").touch()
    hear(heard, "unheard/a.log")
    assert notifications.is_whole


def test_every_folder_of_a_burst_is_heard(watch, tmp_path):
    heard, awaited = queue.SimpleQueue(), {f"chat-{number}" for number in range(500)}
    watch(heard.put)
    for name in awaited:
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.log").touch()
    while awaited and (paths := heard.get(timeout=30)) is not None:
        awaited -= {Path(path).parts[0] for path in paths}


@linux_only
def test_a_linked_vault_and_a_linked_folder_in_it_are_heard_despite_loops(watch, tmp_path):
    heard = queue.SimpleQueue()
    (tmp_path / "real").mkdir()
    (tmp_path / "elsewhere" / "chat").mkdir(parents=True)
    (tmp_path / "vault").symlink_to(tmp_path / "real")
    (tmp_path / "real" / "sessions").symlink_to(tmp_path / "elsewhere")
    for name in ("loop", "another"):
        (tmp_path / "elsewhere" / name).symlink_to(tmp_path / "elsewhere")
    watch(heard.put, tmp_path / "vault")
    (tmp_path / "real" / "a.log").touch()
    hear(heard, "a.log")
    (tmp_path / "elsewhere" / "chat" / "b.log").touch()
    hear(heard, "sessions/chat/b.log")


def refuse_watches(monkeypatch):
    def refuse(*_):
        ctypes.set_errno(errno.ENOSPC)
        return -1

    monkeypatch.setattr("watchdog.observers.inotify_c.inotify_add_watch", refuse)


@linux_only
def test_a_vault_that_cannot_be_watched_says_so_and_leaves_no_thread(watch, monkeypatch):
    before = set(threading.enumerate())
    refuse_watches(monkeypatch)
    with pytest.raises(OSError, match="limit"):
        watch(print)
    assert set(threading.enumerate()) <= before


@linux_only
def test_running_out_of_watches_is_admitted(watch, tmp_path, monkeypatch):
    heard = queue.SimpleQueue()
    notifications = watch(heard.put)
    refuse_watches(monkeypatch)
    (tmp_path / "new").mkdir()
    hear(heard, None)
    assert not notifications.is_whole


@linux_only
def test_a_root_that_is_deleted_is_watched_again_or_given_up(watch, tmp_path):
    heard = queue.SimpleQueue()
    notifications = watch(heard.put)
    tmp_path.rmdir()
    tmp_path.mkdir()
    hear(heard, None)
    if notifications.is_whole:
        (tmp_path / "new").touch()
        hear(heard, "new")


def test_a_missing_folder_is_refused(watch, tmp_path):
    with pytest.raises(OSError):
        watch(print, tmp_path / "unplugged")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")  # From watchdog, on Windows.
def test_a_folder_that_goes_as_the_watch_begins_is_refused(watch, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "iterdir", lambda _: iter(()))
    with pytest.raises(OSError):
        watch(print, tmp_path / "unplugged")
