import errno
import os

import pytest

from chatdesk.errors import CancelledByUserError, NotFoundError
from chatdesk.exchange import limits
from chatdesk.exchange.errors import NothingToImportError
from chatdesk.exchange.importer import importing
from chatdesk.exchange.importer.importing import Importer, import_chats
from chatdesk.exchange.importer.undoing import undo_last_import
from chatdesk.exchange.sealed import Passphrases
from chatdesk.session import fields
from chatdesk.session.card import glance_of
from chatdesk.session.library import Memory, Notebook
from chatdesk.vault.errors import SaveError
from chatdesk.vault.index.indexer import Freshness
from tests.support.imports import SAMPLES, chatgpt_chat, write_json
from tests.support.vaults import FailingDisk, add_turns, load, open_test_vault, texts


@pytest.fixture
def bring(service, tmp_path):
    def bring(*chats, **options):
        return import_chats(service, [write_json(tmp_path / "conversations.json", list(chats))], **options)

    return bring


def listed(service):
    cards = service.query(lambda index: index.cards(), Freshness.CARDS).result()
    return sorted(card.title for card in cards if card.trashed_at is None)


def test_a_newer_export_adds_only_what_is_new(service, bring):
    same, grown = bring(chatgpt_chat("same", "Hi"), chatgpt_chat("grown", "One", "Two")).added

    report = bring(
        chatgpt_chat("same", "Hi", update_time=1.8e9),
        chatgpt_chat("grown", "One", "Two", "Three", title="Renamed there"),
        chatgpt_chat("new", "Hello"),
        chatgpt_chat("empty"),
    )

    assert (len(report.added), report.updated, report.already_there, report.empty) == (1, [grown], [same], 1)
    assert texts(service, grown) == ["One", "Two", "Three"]
    assert listed(service) == ["Renamed there", "new", "same"]


def test_an_older_export_changes_nothing(service, bring):
    [chat] = bring(chatgpt_chat("c", "One", "Two", "Three", title="Later")).added

    assert bring(chatgpt_chat("c", "One", title="Earlier")).already_there == [chat]
    assert (load(service, chat).title, texts(service, chat)) == ("Later", ["One", "Two", "Three"])


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("**Trams of Lisbon**", "Trams of Lisbon"),
        ("## A **short** trip", "A short trip"),
        *[(title, title) for title in ("2**3 + 4**2", "f(**a, **b)", "#1 in C# tips", "__init__", "1. Plans")],
    ],
)
def test_a_title_loses_the_marks_that_a_model_gave_it(service, bring, title, shown):
    bring(chatgpt_chat("c", "Hi", title=title))
    assert listed(service) == [shown]


def test_a_title_can_change_back(service, bring):
    for day, title in enumerate("ABA", 1):
        bring(chatgpt_chat("c", "Hi", title=title, update_time=1.8e9 + day))

    assert listed(service) == ["A"]


def test_what_the_user_did_since_is_kept(service, bring):
    [chat] = bring(chatgpt_chat("c", "Secret", "Two", is_starred=True)).added
    first = load(service, chat).messages[0]
    service.call(lambda store: store.sessions.rename(chat, "Mine"))
    service.call(lambda store: store.sessions.commit(chat, [fields.PINNED.to(False)]))
    service.call(lambda store: store.sessions.erase(chat, [first.id]))
    add_turns(service, chat, "Continued here")

    bring(chatgpt_chat("c", "Secret", "Two", "Continued there", title="Theirs", is_starred=True, update_time=4e9))

    session = load(service, chat)
    assert (session.title, session.get(fields.PINNED)) == ("Mine", False)
    assert texts(service, chat) == ["", "Two", "Continued here"]
    assert {leaf.text for leaf in session.tree.leaves()} == {"Continued here", "Continued there"}


def test_a_message_edited_in_place_arrives_as_a_branch(service, bring):
    [chat] = bring(chatgpt_chat("c", "One", "Half a rep")).added

    assert bring(chatgpt_chat("c", "One", "Half a reply, finished", update_time=1.8e9)).updated == [chat]
    assert texts(service, chat) == ["One", "Half a reply, finished"]
    assert len(load(service, chat).tree.leaves()) == 2


def test_two_computers_make_the_same_events(service, tmp_path):
    sample = SAMPLES / "chatgpt/branches.json"
    with open_test_vault(tmp_path / "other") as other:
        [chat] = import_chats(service, [sample]).added
        import_chats(other, [sample])

        ours, theirs = (vault.call(lambda store: store.sessions.entries(chat)) for vault in (service, other))
    assert {one.event.id: one.event for one in ours} == {one.event.id: one.event for one in theirs}


def test_a_file_without_times_is_not_news_for_being_touched(service, tmp_path):
    path = write_json(tmp_path / "chat.json", [{"role": "user", "content": "Hi"}])
    added = import_chats(service, [path]).added
    os.utime(path, (2e9, 2e9))

    assert import_chats(service, [path]).already_there == added


def test_a_trashed_chat_stays_in_the_trash(service, bring):
    [chat] = bring(chatgpt_chat("c", "Hi")).added
    service.call(lambda store: store.sessions.trash(chat))

    report = bring(chatgpt_chat("c", "Hi"))

    assert (report.already_there, report.in_trash, listed(service)) == ([chat], 1, [])


def test_a_chat_deleted_forever_comes_back_only_as_a_copy_and_only_once(service, bring):
    source = chatgpt_chat("c", "One", "Erased")
    [chat] = bring(source).added
    service.call(lambda store: store.sessions.erase(chat, [store.sessions.load(chat).leaf]))
    service.call(lambda store: store.sessions.purge(chat))

    assert (bring(source).deleted, listed(service)) == (1, [])
    [copy] = bring(source, copies=True).added
    assert copy != chat
    assert texts(service, copy) == ["One", ""]
    assert bring(source, copies=True).already_there == bring(source).already_there == [copy]


def test_a_survey_tells_what_would_happen_and_changes_nothing(service, bring, tmp_path):
    bring(chatgpt_chat("same", "Hi"), chatgpt_chat("grown", "One"))
    chats = [chatgpt_chat("same", "Hi"), chatgpt_chat("grown", "One", "Two"), *[chatgpt_chat("new", "Hello")] * 2, 7]
    paths = [write_json(tmp_path / "next.json", chats), SAMPLES / "sequential-thinking"]
    before = {path: path.stat().st_size for path in service.folders.vault.rglob("*")}

    survey = Importer(service, Passphrases(), survey=True).run(paths)

    assert {path: path.stat().st_size for path in service.folders.vault.rglob("*")} == before
    assert (len(survey.added), len(survey.updated), survey.skipped_count, survey.items) == (3, 1, 1, 1)
    assert survey == import_chats(service, paths)


def test_undo_spares_chats_that_were_continued_or_were_there_before(service, bring):
    bring(chatgpt_chat("before", "One"))
    report = bring(chatgpt_chat("before", "One", "Two"), chatgpt_chat("continued", "Hi"), chatgpt_chat("idle", "Hi"))
    add_turns(service, report.added[0], "More")

    undone = undo_last_import(service)

    assert (undone.trashed, undone.spared, undone.updated) == (1, 1, 1)
    assert listed(service) == ["before", "continued"]
    with pytest.raises(NotFoundError, match="no import to undo"):
        undo_last_import(service)


@pytest.mark.parametrize("trash_emptied", [False, True])
def test_an_undone_import_can_be_made_again(service, trash_emptied):
    paths = [SAMPLES / "sequential-thinking", SAMPLES / "open-notebook/checkpoints.sqlite"]
    first, titles = import_chats(service, paths), listed(service)
    undo_last_import(service)
    assert (listed(service), service.library.items(Memory), service.library.items(Notebook)) == ([], [], [])
    if trash_emptied:
        service.call(lambda store: store.sessions.purge(*first.added))

    second = import_chats(service, paths)

    assert (len(second.added), listed(service)) == (5, titles)
    assert [memory.scope_id in second.added for memory in service.library.items(Memory)] == [True]
    assert len(service.library.items(Notebook)) == 1
    assert undo_last_import(service).trashed == 5


def test_a_memory_that_the_user_deleted_stays_deleted(service):
    import_chats(service, [SAMPLES / "sequential-thinking"])
    service.call(lambda store: store.library.remove(Memory, store.library.current.items(Memory)[0].id))

    assert import_chats(service, [SAMPLES / "sequential-thinking"]).items == 0
    assert service.library.items(Memory) == []


def test_a_cancelled_import_reports_what_it_saved_and_can_be_undone(service, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_PROGRESS_SECONDS", -1)
    path = write_json(tmp_path / "many.json", [chatgpt_chat(f"c{number}", "Hi") for number in range(10)])

    def cancel_after_three(progress):
        if progress.label.startswith("3 "):
            raise CancelledByUserError

    report = Importer(service, Passphrases()).run([path], cancel_after_three)

    assert isinstance(report.stopped_by, CancelledByUserError)
    assert (len(report.added), listed(service)) == (3, ["c0", "c1", "c2"])
    assert undo_last_import(service).trashed == 3
    assert len(import_chats(service, [path]).added) == 10


def test_progress_follows_the_bytes_read(service, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_PROGRESS_SECONDS", -1)
    path = write_json(tmp_path / "big.json", [chatgpt_chat(f"c{number}", "word " * 40_000) for number in range(20)])
    seen = []

    Importer(service, Passphrases(), survey=True).run([path], lambda progress: seen.append(progress.done))

    assert seen == sorted(seen)
    assert seen[0] < 300 < seen[len(seen) // 2] < 800 < seen[-1]


def test_a_full_disk_stops_the_import_and_counts_nothing_unsaved(tmp_path):
    disk = FailingDisk()
    with open_test_vault(tmp_path / "home", disk=disk) as service:
        disk.fault = errno.ENOSPC
        report = Importer(service, Passphrases()).run([SAMPLES / "claude/export.zip"])
        disk.fault = None

        assert isinstance(report.stopped_by, SaveError)
        assert (report.added, listed(service)) == ([], [])


def test_an_attachment_over_the_limit_keeps_its_name_and_is_reported(service, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ATTACHMENT_BYTES", 3)

    report = import_chats(service, [SAMPLES / "chatgpt/export-classic.zip"])

    [picture] = load(service, report.added[0]).messages[0].attachments
    assert (picture.name, picture.blob) == ("bird.png", "")
    assert [skipped.what for skipped in report.skipped] == ["Attachment bird.png"]


def test_one_bad_path_does_not_stop_the_others(service, tmp_path):
    report = import_chats(service, [tmp_path / "absent.json", SAMPLES / "chatgpt/branches.json"])

    assert (len(report.added), [refused.what for refused in report.refused]) == (1, ["absent.json"])
    with pytest.raises(NothingToImportError, match="no such file"):
        import_chats(service, [tmp_path / "absent.json"])


def test_nothing_readable_reaches_the_disk(service, vault_home, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(vault_home))

    report = import_chats(service, [SAMPLES])
    service.query(lambda index: index.cards(), Freshness.TEXT).result()

    stored = b"".join(path.read_bytes() + bytes(path) for path in vault_home.rglob("*") if path.is_file())
    assert len(report.added) > 30
    assert not [word for word in (b"Focaccia", b"tide pool", b"bird.png", b"HIDDEN", b"trip_2026") if word in stored]


def test_a_preview_reads_only_the_first_chats(service, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_PREVIEW_MESSAGES", 2)
    many = write_json(tmp_path / "many.json", [chatgpt_chat(f"c{number}", "Hi") for number in range(50)])
    one = write_json(tmp_path / "one.json", [chatgpt_chat("c", "One", "Two", "Three")])

    partial, whole = (Importer(service, Passphrases(), preview=True).run([path]) for path in (many, one))

    assert (partial.is_partial, whole.is_partial, listed(service)) == (True, False, [])
    assert 2 <= partial.chat_count == len(partial.added) < 50


def test_what_is_indexed_from_memory_is_what_the_files_hold(vault_home):
    with open_test_vault(vault_home) as service:
        ids = import_chats(service, [SAMPLES]).added
        glances = service.query(lambda index: list(map(index.glance, ids)), Freshness.TEXT).result()
    with open_test_vault(vault_home) as service:
        assert glances == [glance_of(load(service, chat)) for chat in ids]


def test_a_disk_that_fills_midway_leaves_a_true_report(tmp_path, monkeypatch):
    path, disk = write_json(tmp_path / "many.json", [chatgpt_chat(f"c{n}", "Hi") for n in range(40)]), FailingDisk()
    write = Importer._write

    def fail_the_fifth(self, placement, store):
        disk.fault = errno.ENOSPC if len(self._receipt.chats) == 4 and not failed else None
        failed.extend([placement.session_id] if disk.fault else [])
        write(self, placement, store)

    failed = []
    monkeypatch.setattr(Importer, "_write", fail_the_fifth)
    with open_test_vault(tmp_path / "home", disk=disk) as service:
        report = Importer(service, Passphrases()).run([path])

        cards = service.query(lambda index: index.cards(), Freshness.CARDS).result()
        assert isinstance(report.stopped_by, SaveError) and failed[0] not in report.added
        assert sorted(report.added) == sorted(card.id for card in cards)
        assert undo_last_import(service).trashed == len(cards) >= 4
