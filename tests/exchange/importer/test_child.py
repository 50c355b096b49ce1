"""A large export is read in a child process, to the same effect."""

import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from chatdesk.errors import CancelledByUserError
from chatdesk.exchange.errors import UnreadableError
from chatdesk.exchange.importer.child import ChildReader, ReadingEndedError
from chatdesk.exchange.importer.importing import Importer, import_chats
from chatdesk.exchange.importer.reader import Reader
from chatdesk.exchange.importer.reading.findings import ImportedChat, LeftOut, LooseItem, Skipped
from chatdesk.exchange.sealed import Passphrases
from chatdesk.exchange.sentences import stored
from tests.support._systems import not_on_windows
from tests.support.imports import SAMPLES, chatgpt_chat, chatgpt_node, write_json, write_zip
from tests.support.vaults import load, texts

CHATS = 50
WORDS = "word " * 20_000


@pytest.fixture
def large(tmp_path):
    return write_json(tmp_path / "large.json", [chatgpt_chat(f"c{number}", "Hi", WORDS) for number in range(CHATS)])


@pytest.fixture
def children(monkeypatch):
    started, start = [], subprocess.Popen

    def noting(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    return started


def fetched(fetch):
    try:
        return fetch()
    except UnreadableError as error:
        return stored(str(error))


def comparable(finding):
    if isinstance(finding, ImportedChat | LooseItem):
        return replace(finding, blobs={blob: fetched(fetch) for blob, fetch in finding.blobs.items()})
    return type(finding), [stored(field) for field in finding]


def test_every_sample_gives_what_it_gives_without_a_child(tmp_path, large, caplog):
    files = (path for path in SAMPLES.rglob("*") if path.is_file())
    members = {path.relative_to(SAMPLES).as_posix(): path.read_bytes() for path in files}
    path = write_zip(tmp_path / "all.zip", members | {"large.json": large.read_bytes()}, zipfile.ZIP_STORED)

    here, apart = (
        [comparable(finding) for finding in reader.findings(path) if finding]
        for reader in (Reader(Passphrases()), ChildReader())
    )

    assert apart == here and not caplog.records
    assert any(getattr(finding, "blobs", None) for finding in apart)
    assert {Skipped, LeftOut} <= {finding[0] for finding in apart if isinstance(finding, tuple)}


def test_attachments_are_stored_and_a_damaged_one_is_named(service, tmp_path, large, children):
    chat = chatgpt_chat("files", "Look")
    uploads = [{"id": "file-good", "name": "good.bin"}, {"id": "file-bad", "name": "bad.bin"}]
    chat["mapping"]["n0"] = chatgpt_node("root", "user", "Look", metadata={"attachments": uploads})
    members = {"conversations.json": json.dumps([chat]), "file-good": b"\0whole", "file-bad": b"\0sound"}
    path = write_zip(tmp_path / "export.zip", members | {"large.json": large.read_bytes()}, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"\0sound", b"\0wrong"))

    report = import_chats(service, [path])

    good, bad = load(service, report.added[0]).messages[0].attachments
    assert service.call(lambda store: store.blobs.get(report.added[0], good.blob)) == b"\0whole"
    assert not bad.blob and [skipped.what for skipped in report.skipped] == ["Attachment bad.bin"]
    assert len(report.added) == CHATS + 1 and children


def test_a_child_that_dies_stops_the_import_and_the_next_one_brings_the_rest(service, large, children):
    first = Importer(service, Passphrases()).run([large], lambda _: children[0].kill())
    second = import_chats(service, [large])

    assert isinstance(first.stopped_by, ReadingEndedError)
    assert second.already_there == first.added and len(first.added) + len(second.added) == CHATS
    assert texts(service, second.added[-1]) == ["Hi", WORDS.strip()]


def test_cancelling_ends_the_child(service, large, children):
    def cancel(_):
        raise CancelledByUserError

    assert isinstance(Importer(service, Passphrases()).run([large], cancel).stopped_by, CancelledByUserError)
    assert not psutil.pid_exists(children[0].pid)


@pytest.mark.parametrize(
    ("command", "words"),
    [(["no-such-program"], "Can't start reading"), ([sys.executable, "-c", ""], "Import it again")],
)
def test_a_child_that_does_not_start_is_reported(service, large, monkeypatch, command, words):
    monkeypatch.setattr("chatdesk.children.child_command", lambda _: command)
    assert words in str(Importer(service, Passphrases()).run([large]).stopped_by)


@not_on_windows("It has no paths for open files")
def test_a_path_that_only_this_process_has_is_read_here(service, large, tmp_path):
    with large.open("rb") as file:
        (link := tmp_path / "link.json").symlink_to(f"/dev/fd/{file.fileno()}")
        assert len(import_chats(service, [link]).added) == CHATS
        file.seek(0)
        assert len(import_chats(service, [Path(f"/dev/fd/{file.fileno()}")]).already_there) == CHATS


def test_a_preview_reads_in_a_child_too_and_ends_it_early(service, large, children, monkeypatch):
    monkeypatch.setattr("chatdesk.exchange.importer.importing._PREVIEW_MESSAGES", 10)
    report = Importer(service, Passphrases(), preview=True).run([large])
    assert report.is_partial and 0 < report.chat_count < CHATS
    assert [child.poll() is not None for child in children] == [True]
