"""Damaged, hostile and merely unusual files."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from chatdesk.exchange import limits
from chatdesk.exchange.importer.importing import import_chats
from chatdesk.exchange.importer.reader import looks_importable
from tests.support.imports import SAMPLES, Found, chatgpt_chat, chatgpt_node, said, write_json, write_zip
from tests.support.vaults import texts

GOOD = json.dumps(chatgpt_chat("good", "Still here"))


@pytest.fixture
def read(tmp_path):
    def read(content, name="conversations.json"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Found(tmp_path / name)

    return read


def test_a_chain_ten_thousand_deep_is_ordinary(service, tmp_path):
    words = [f"Message {number}" for number in range(10_000)]

    [chat] = import_chats(service, [write_json(tmp_path / "deep.json", [chatgpt_chat("deep", *words)])]).added

    assert texts(service, chat) == words


@pytest.mark.parametrize("first_parent", ["n0", "n2"])
def test_a_parent_loop_is_cut_at_its_oldest_message(read, first_parent):
    chat = chatgpt_chat("loop", "One", "Two", "Three")
    chat["mapping"]["n0"]["parent"] = first_parent

    assert said(read(json.dumps([chat])).only) == ["One", "Two", "Three"]


def test_without_a_pointer_a_path_to_the_real_root_beats_a_newer_orphan(read):
    chat = chatgpt_chat("c", "One", "Two", current_node=None)
    chat["mapping"]["stray"] = chatgpt_node("lost", "user", "Stray", 1.8e9)

    session = read(json.dumps(chat)).only

    assert (said(session), len(session.tree.leaves())) == (["One", "Two"], 2)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ('{"mapping": {"a": tru}, "title": "]}"}', "damaged at line 2"),
        ('{"title": "bad \\q escape"}', "damaged at line 2"),
        # Too long for one window, since newer Pythons decode this depth whole.
        ("[" * 5_000 + " " * 700_000 + "]" * 5_000, "nested more than"),
        ("7", "no messages"),
        ('{"title": "T", "mapping": 7}', "no messages"),
    ],
    ids=["token", "escape", "nesting", "number", "shape"],
)
def test_one_bad_conversation_never_stops_the_rest(read, bad, reason):
    found = read(f"[{GOOD},\n{bad},{json.dumps(chatgpt_chat('after', 'Me too'))}]")

    assert [session.title for session in found.sessions] == ["good", "after"]
    assert [reason in skipped.reason for skipped in found.skipped] == [True]


def test_a_download_that_was_cut_off_gives_the_chats_before_the_cut(read):
    found = read(f"[{GOOD}, {GOOD[:-40]}")

    assert (len(found.sessions), ["cut off" in skipped.reason for skipped in found.skipped]) == (1, [True])


def test_odd_values_do_not_spoil_a_chat(read):
    chat = chatgpt_chat("c", "half \ud83d pair\0", "low \udc00", create_time=float("nan"), update_time=10**400)

    session = read(json.dumps([chat])).only

    assert (said(session), session.created_at) == (["half \ufffd pair\0", "low \ufffd"], 1.7e9)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Un café très “spécial”"),
        ("gb18030", "帮我规划杭州两日游，第一天去西湖，第二天去灵隐寺。"),
        ("cp1251", "Привет, как сегодня погода в городе? Пойдём гулять."),
        ("utf-32", "🌊"),
        ("cp1252", "Größe: 5 m², etwa ½ davon für die Küche."),
        ("cp1252", "Hún þarf að fara í búðina í dag."),
        ("cp1250", "Dzień dobry! Wczoraj byłem w mieście i kupiłem książkę, która się bardzo podobała mojej żonie."),
        ("euc_jp", "これは日本語の文章です。ファイルの文字コードを確認するために書きました。"),
    ],
)
def test_other_encodings_are_recognised(read, encoding, text):
    content = json.dumps([{"role": "user", "content": text}], ensure_ascii=False).encode(encoding)

    assert said(read(content).only) == [text]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.json", b"", "empty"),
        ("a.json", b"[]", "holds no chats"),
        ("a.json", b'{"name": "left-pad", "version": 1}', "holds no chats"),
        ("a.json", b"Access denied", "named like a .json file"),
        ("a.json", b"[" * 1_000_000, "nested more than"),
        ("a.json", b'{"a":' * 200_000, "nested more than"),
        ("chat.html", b"<!DOCTYPE html><p>", "web page"),
        ("a.zip", (SAMPLES / "claude/export.zip").read_bytes()[:-30], "Download it again"),
        ("a.sqlite", b"SQLite format 3\0" + b"\7" * 5_000, "database is damaged"),
        ("a.png", b"\x89PNG", "holds no chats"),
    ],
    ids=range(10),
)
def test_a_file_that_yields_nothing_says_why(read, name, content, reason):
    assert reason in read(content, name).reason


def test_a_zip_bomb_is_refused_unread(tmp_path):
    bomb = write_zip(tmp_path / "bomb.zip", {"conversations.json": b"[" + b" " * (2 * limits.HARMLESS_ZIP_BYTES)})

    assert "zip bomb" in Found(bomb).reason


def test_zips_nest_only_so_deep(tmp_path):
    path = SAMPLES / "claude/export.zip"
    for level in range(2):
        path = write_zip(tmp_path / f"{level}.zip", {"inner.zip": path.read_bytes()})

    assert "zip in a zip in a zip" in Found(path).reason


def test_unusual_compression_asks_for_the_folder(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"conversations.json": GOOD}, zipfile.ZIP_BZIP2)

    assert "Unzip it yourself" in Found(path).reason


def test_names_in_a_zip_are_never_paths(service, tmp_path):
    (tmp_path / "in").mkdir()
    path = write_zip(tmp_path / "in/a.zip", {"../escaped.json": GOOD})

    assert len(import_chats(service, [path]).added) == 1
    assert list(tmp_path.rglob("escaped*")) == []


def test_an_uploaded_file_is_not_taken_for_a_chat(tmp_path):
    upload = json.dumps([{"role": "user", "content": "Training data"}])
    path = write_zip(tmp_path / "a.zip", {"conversations.json": f"[{GOOD}]", "file-Ab12-data.json": upload})

    assert Found(path).only.title == "good"


@pytest.mark.parametrize(
    ("limit", "reason"),
    [("MAX_ZIPPED_MESSAGES", "messages in one chat"), ("MAX_FILES", "files")],
)
def test_a_limit_is_named(monkeypatch, limit, reason):
    monkeypatch.setattr(limits, limit, 1)

    assert reason in Found(SAMPLES / "chatgpt/export-split.zip").skipped[0].reason


@pytest.mark.parametrize("limit", ["MAX_CHAT_CHARACTERS", "MAX_CHAT_VALUES"])
def test_one_chat_has_a_size_limit_and_a_file_of_many_has_none(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1_000_000)

    assert "larger than the limit" in read(json.dumps([chatgpt_chat("c", "," * 2_000_000)])).reason
    assert len(read(json.dumps([chatgpt_chat(str(n), "," * 100_000) for n in range(20)])).sessions) == 20


def database_with(path, *statements):
    with closing(sqlite3.connect(path)) as database, database:
        for statement in statements:
            database.execute(statement)
    return path


def test_a_pickled_checkpoint_is_reported_and_never_opened(tmp_path):
    path = tmp_path / "checkpoints.sqlite"
    path.write_bytes((SAMPLES / "open-notebook/checkpoints.sqlite").read_bytes())

    found = Found(database_with(path, "UPDATE checkpoints SET type = 'pickle' WHERE thread_id LIKE '%def'"))

    assert (len(found.sessions), [skipped.what for skipped in found.skipped]) == (2, ["chat_session:def"])


def test_a_view_that_never_ends_is_not_run(tmp_path):
    view = "CREATE VIEW checkpoints AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT * FROM r"

    assert "holds no chats" in Found(database_with(tmp_path / "a.db", view)).reason


def test_a_torn_write_ahead_log_gives_what_was_committed_before_the_tear(tmp_path):
    live = SAMPLES / "open-notebook/live-wal"
    (tmp_path / "a.sqlite").write_bytes((live / "checkpoints.sqlite").read_bytes())
    log = bytearray((live / "checkpoints.sqlite-wal").read_bytes())
    log[len(log) // 2] ^= 1
    (tmp_path / "a.sqlite-wal").write_bytes(log)

    assert said(Found(tmp_path / "a.sqlite").only)[0] == "What lives in a tide pool?"


def test_only_histories_look_importable(tmp_path):
    (tmp_path / "notes.md").write_text("# Notes")
    documents = [
        tmp_path / "notes.md",
        write_json(tmp_path / "package.json", {"name": "left-pad"}),
        write_zip(tmp_path / "letter.docx", {"word/document.xml": "<w/>"}),
        tmp_path / "absent",
    ]
    histories = ["chatgpt/branches.json", "claude/export.zip", "jan", "open-notebook/checkpoints.sqlite"]

    assert not any(map(looks_importable, documents))
    assert all(looks_importable(SAMPLES / name) for name in histories)
