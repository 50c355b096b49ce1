"""What an export may replace, where it may write, and what a kill leaves."""

import os
import subprocess
import sys

import pytest

from chatdesk.exchange.errors import ExportError, WouldReplaceError
from chatdesk.exchange.exporter.saving import save_file
from chatdesk.exchange.exporter.source import Selection
from chatdesk.session import fields
from chatdesk.session.events import ATTACHMENT, Part
from chatdesk.session.library import Memory
from chatdesk.session.values import Brief, Decision
from tests.support._systems import link_folder
from tests.support.imports import export
from tests.support.vaults import add_turns, message

KILLED_WHILE_WRITING = """
import os, sys
from pathlib import Path
from chatdesk.exchange.exporter.saving import save_file
from chatdesk.vault.folders import Folders

def chunks():
    yield b"secret" * 100_000
    os._exit(9)

if sys.argv[2] == "copied":
    os.O_TMPFILE = os.O_RDONLY  # As on a drive that has no nameless files.
save_file(Folders.find(), Path(sys.argv[1]), chunks())
"""


@pytest.fixture
def path(service, tmp_path):
    add_turns(service, "a", "First")
    add_turns(service, "b", "Second")
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "file"


def refused(service, ids, format_name, path):
    before = path.read_bytes()
    with pytest.raises(WouldReplaceError, match="--force") as raised:
        export(service, ids, format_name, path, "key")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
    export(service, ids, format_name, path, "key", force=True)
    assert path.read_bytes() != before
    return str(raised.value)


@pytest.mark.parametrize("format_name", ["md", "html", "json", "plain", "sealed"])
def test_a_script_can_export_to_the_same_file_again(service, path, format_name):
    path.touch()
    export(service, ["b"], format_name, path, "key")
    export(service, ["a"], format_name, path, "key")
    before = path.read_bytes()
    add_turns(service, "a", "More")

    export(service, ["a", "b"], format_name, path, "key")
    assert path.read_bytes() != before
    service.call(lambda store: store.sessions.trash("b"))
    assert export(service, ["a", "b"], format_name, path, "key").chat_count == 2
    assert "no longer" in refused(service, Selection.everything(service), format_name, path)


LOSSES = {
    "trash": lambda sessions: sessions.trash("a"),
    "erased": lambda sessions: sessions.erase("a", [sessions.load("a").messages[0].id]),
    "brief": lambda sessions: sessions.commit("a", [fields.BRIEF.to(Brief("Problem"))]),
    "system": lambda sessions: sessions.commit("a", [fields.SYSTEM.to("")]),
    "decision": lambda sessions: sessions.commit("a", [fields.DECISION.of("d").to(None)]),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_the_only_copy_of_anything_in_a_chat_stays(service, path, loss):
    notes = [
        fields.BRIEF.to(Brief("Problem", "Goal")),
        fields.SYSTEM.to("S"),
        fields.DECISION.of("d").to(Decision("D")),
    ]
    service.call(lambda store: store.sessions.commit("a", notes))
    export(service, ["a"], "json", path)
    add_turns(service, "a", "More")
    service.call(lambda store: LOSSES[loss](store.sessions))
    assert "no longer" in refused(service, ["b"], "json", path)


def test_another_file_or_an_edited_export_stays(service, path):
    path.write_bytes(b"CHATDESK-BACKUP\n")
    assert "not known as an export" in refused(service, ["a"], "md", path)
    path.write_bytes(path.read_bytes() + b"My notes")
    assert "was changed" in refused(service, ["a"], "md", path)


@pytest.mark.parametrize(("ids", "format_name"), [(["a"], "sealed"), (["a", "b"], "md"), (["a", "b"], "json")])
def test_a_spare_copy_is_not_replaced_by_a_lesser_one(service, path, ids, format_name):
    export(service, Selection.everything(service), "sealed", path, "key")

    refused(service, ids, format_name, path)


def test_the_only_copy_of_a_chat_or_a_memory_stays(service, path):
    export(service, Selection.everything(service), "json", path)
    service.call(lambda store: store.sessions.purge("b"))
    assert "no longer" in refused(service, Selection.everything(service), "json", path)
    export(service, Selection(["a"], items=[Memory("gone", "Likes coffee")]), "json", path)
    assert "no longer" in refused(service, ["a"], "json", path)


def test_an_export_that_lacks_something_does_not_replace_a_whole_one(service, path):
    part = Part(ATTACHMENT, name="map", blob=service.call(lambda store: store.blobs.put("a", b"map")))
    service.call(lambda store: store.sessions.append("a", message("", parts=(part,))))
    export(service, ["a"], "json", path)
    service.call(lambda store: store.blobs.remove_all("a"))

    assert "damaged or missing" in refused(service, ["a"], "json", path)


@pytest.mark.parametrize("folder", ["vault", "state", "cache"])
def test_nothing_is_written_among_our_own_files(service, path, folder):
    (own := getattr(service.folders, folder)).mkdir(exist_ok=True)
    link_folder(path, own)

    with pytest.raises(ExportError, match="Choose another"):
        save_file(service.folders, path / "new", [b"words"])
    with pytest.raises(ExportError, match="Choose another"):
        export(service, ["a"], "md", path / "new", force=True, as_folder=True)
    assert not (own / "new").exists()


@pytest.mark.parametrize("way", ["linked", "copied"])
def test_a_kill_leaves_the_old_file_and_nothing_else(path, tmp_path, way):
    path.write_text("Old")

    env = os.environ | {"CHATDESK_HOME": str(tmp_path / "home")}
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, path, way], env=env).returncode == 9

    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("file", "Old")]


@pytest.mark.parametrize("lacking", ["the drive", "Python"])
def test_without_nameless_files_it_is_copied_and_an_unfinished_copy_goes(service, path, monkeypatch, lacking):
    monkeypatch.setattr(os, "O_TMPFILE", os.O_RDONLY, raising=False)
    if lacking == "Python":
        monkeypatch.delattr(os, "O_TMPFILE")
    path.with_name("file.chatdesk-unfinished").write_text("Ne")

    save_file(service.folders, path, [b"New"])

    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("file", "New")]
