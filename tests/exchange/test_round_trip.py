"""Export then import is the identity, for the lossless and the sealed form."""

import json
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from chatdesk.exchange import limits
from chatdesk.exchange.exporter.source import Selection
from chatdesk.exchange.importer.importing import import_chats
from chatdesk.session import events, fields
from chatdesk.session.events import Message, Part, Summary, Usage
from chatdesk.session.library import Connection, Memory, Notebook, NotebookFile, Preset, SavedPrompt
from chatdesk.session.values import Brief, Decision, ModelRef, Sampling
from chatdesk.vault.logs.logfile import Entry
from tests.support.imports import Found, export, said, write_json
from tests.support.vaults import add_turns, load, open_test_vault, texts

WORDS = st.text(max_size=30) | st.sampled_from(["  \r\n", "<think>x</think>", '"}]\\', "\u2028\0", "\ufeff"])
KINDS = st.sampled_from([events.TEXT, events.REASONING, events.TOOL_CALL, events.TOOL_RESULT, "from a later release"])
EDITS = st.one_of(
    st.builds(fields.TITLE.to, WORDS),
    st.builds(fields.SYSTEM.to, WORDS),
    st.builds(fields.PINNED.to, st.booleans()),
    st.builds(fields.MODEL.to, st.builds(ModelRef, WORDS, WORDS)),
    st.builds(fields.SAMPLING.to, st.builds(Sampling, st.floats(0, 2))),
    st.builds(fields.BRIEF.to, st.builds(Brief, WORDS, WORDS)),
    st.builds(fields.DECISION.of("d").to, st.builds(Decision, WORDS)),
    st.builds(lambda name: fields.TAG.of(name).to(True), WORDS),
)


def write_chat(draw, store, chat):
    ids = []
    store.sessions.create(chat)
    for number in range(draw(st.integers(0, 7))):
        parts = draw(st.lists(st.builds(Part, KINDS, WORDS, WORDS), max_size=3))
        for content in draw(st.lists(st.binary(max_size=20), max_size=1)):
            parts.append(Part(events.ATTACHMENT, name=draw(WORDS), blob=store.blobs.put(chat, content)))
        message = Message(
            id=f"m{number}",
            parent=draw(st.sampled_from([*reversed(ids), None])),
            role=draw(st.sampled_from([events.USER, events.ASSISTANT, events.TOOL, events.NOTE])),
            parts=tuple(parts),
            usage=draw(st.none() | st.builds(Usage, st.integers(0, 10**6))),
            ending=draw(st.sampled_from([events.FINISHED, events.STOPPED])),
        )
        store.sessions.commit(chat, [message, *draw(st.lists(EDITS, max_size=2))])
        ids.append(message.id)
    some = st.lists(st.sampled_from(ids), max_size=1) if ids else st.just([])
    for end in draw(some):
        store.sessions.commit(chat, [Summary(id="s", upto=end, text=draw(WORDS), sources=(end,))])
        store.sessions.rearchive(chat)
    for leaf in draw(some):
        store.sessions.commit(chat, [fields.LEAF.to(leaf)])
    for erased in draw(some):
        store.sessions.erase(chat, [erased])
    store.sessions.absorb(chat, [Entry.from_json(b'{"type":"hologram","id":"h","depth":[1.5,{"a":null}]}')])
    store.library.put(Memory(f"of {chat}", draw(WORDS), scope="chat", scope_id=chat, confidence=0.5))


def state_of(store, chats):
    state = {}
    for chat in chats:
        entries, session = store.sessions.entries(chat), store.sessions.load(chat)
        stored = {entry.event.id: msgspec.json.decode(entry.encoded) for entry in entries}
        blobs = [part.blob for message in session.tree.walk() for part in message.parts if part.blob]
        files = {blob: store.blobs.get(chat, blob) for blob in blobs}
        state[chat] = (stored, files, session.messages, session.title, session.archived_ids())
    return state, set(store.library.current.items(Memory))


@pytest.mark.parametrize("format_name", ["json", "sealed"])
@settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # Shrinking would open thousands of vaults.
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_export_then_import_is_the_identity(format_name, data):
    chats = data.draw(st.lists(st.sampled_from(["work", "../é 茶", "0" * 24]), min_size=1, max_size=2, unique=True))
    with (
        tempfile.TemporaryDirectory() as folder,
        open_test_vault(Path(folder, "here")) as here,
        open_test_vault(Path(folder, "there")) as there,
    ):
        idle_store = here.call(lambda store: store)  # Hypothesis draws on its own thread only.
        for chat in chats:
            write_chat(data.draw, idle_store, chat)

        [path] = export(here, chats, format_name, Path(folder), "key").paths
        report = import_chats(there, [path], passphrase="key")

        assert (report.added, report.skipped) == (chats, [])
        assert there.call(lambda store: state_of(store, chats)) == here.call(lambda store: state_of(store, chats))
        assert import_chats(here, [path], passphrase="key").already_there == chats


@pytest.mark.parametrize("format_name", ["json", "sealed"])
def test_many_versions_many_gaps_and_a_wrong_clock_come_back(service, tmp_path, format_name):
    messages = [Message(id="q", role="user", at=9e9), Message(id="early", role="user", at=-5.0)]
    messages += [Message(id=f"v{n}", role="assistant", parent="q", depth=1, rank=n) for n in range(2_001)]
    messages += [Message(id=f"o{n}", role="user", parent=f"lost{n}", depth=3 + n) for n in range(300)]
    service.call(lambda store: store.sessions.absorb("chat", [Entry.of(message) for message in messages]))
    service.call(lambda store: store.sessions.commit("chat", [fields.CREATED.to(9e9)]))

    paths = export(service, ["chat"], format_name, tmp_path, "key").paths

    with open_test_vault(tmp_path / "there") as there:
        assert import_chats(there, paths, passphrase="key").added == ["chat"]
        tree = load(there, "chat").tree
    assert (len(tree.children("q")), len(list(tree.walk()))) == (2_001, len(messages))


@pytest.mark.parametrize("format_name", ["json", "sealed", "md", "plain"])
def test_no_limit_keeps_an_export_from_coming_back(service, tmp_path, monkeypatch, format_name):
    monkeypatch.setattr(limits, "MAX_ZIPPED_MESSAGES", 1)
    monkeypatch.setattr(limits, "MAX_TEXT_FILE_BYTES", 1)
    if format_name != "plain":  # Nothing marks that as ours.
        monkeypatch.setattr(limits, "MAX_CHAT_CHARACTERS", 500_000)
        monkeypatch.setattr(limits, "MAX_CHAT_VALUES", 500_000)
    add_turns(service, "chat", *(words := ["," * 1_000_000, "Commas."]))

    result = export(service, ["chat"], format_name, tmp_path, "key")

    assert (said(Found(result.paths[0], "key").only), result.problems) == (words, [])


def test_everything_carries_the_library_but_no_connection_and_no_trash(service, tmp_path):
    blob = service.call(lambda store: store.blobs.put("book", b"Page one"))
    file = NotebookFile("file", "book", Part(events.ATTACHMENT, "Page one", "a.txt", blob=blob))
    items = [Notebook("book", "Garden", "Be brief."), file, Memory("memory", "Likes tea"), Preset("preset", "Terse")]
    items += [Preset("reader", "Reader", tools=("read-page",)), SavedPrompt("prompt", "Shorten", "Shorten {{text}}")]
    service.call(lambda store: store.library.put(*items, Connection("server", api_key="sk-secret")))
    add_turns(service, "kept", "Hi")
    add_turns(service, "binned", "Bye")
    service.call(lambda store: store.sessions.trash("binned"))

    [path] = export(service, Selection.everything(service), "json", tmp_path).paths

    assert b"sk-secret" not in path.read_bytes()
    with open_test_vault(tmp_path / "there") as there:
        assert import_chats(there, [path]).added == ["kept"]
        assert [there.library.find(type(item), item.id) for item in items] == items
        assert there.call(lambda store: store.blobs.get("book", blob)) == b"Page one"


def test_an_unrelated_chat_with_the_same_id_is_left_alone(service, tmp_path):
    add_turns(service, "work", "Ours")
    with open_test_vault(tmp_path / "there") as there:
        add_turns(there, "work", "Theirs")
        paths = export(there, ["work"], "json", tmp_path).paths

    [copy] = import_chats(service, paths).added

    assert (texts(service, "work"), texts(service, copy)) == (["Ours"], ["Theirs"])
    assert import_chats(service, paths).already_there == [copy]


def test_a_file_can_neither_delete_nor_add_a_server(service, tmp_path):
    [saved] = add_turns(service, "work", "Ours")
    [path] = export(service, ["work"], "json", tmp_path).paths
    document = json.loads(path.read_bytes())
    document["library"].append({"kind": "connection", "id": "c", "base_url": "http://example.invalid"})
    document["chats"][0]["events"] += [
        {"type": "tombstone", "id": "t", "session": "work", "whole_chat": True, "events": [saved.id]},
        {"type": "message", "id": saved.id, "role": "user", "erased": True},
    ]

    import_chats(service, [write_json(path, document)])

    assert (load(service, "work").messages, service.library.items(Connection)) == ([saved], [])


@pytest.mark.parametrize("format_name", ["json", "sealed"])
def test_an_import_turns_on_no_tools_and_gives_no_consent(service, tmp_path, format_name):
    switches = [fields.TOOL_SERVER.of("shell"), fields.HOSTED_CONSENT.of("hosted"), fields.USE_OTHER_CHATS]
    with open_test_vault(tmp_path / "other computer") as other:
        add_turns(other, "c", "Which tram?")
        other.call(lambda store: store.sessions.commit("c", [switch.to(True) for switch in switches]))
        [path] = export(other, ["c"], format_name, tmp_path, "key").paths

    import_chats(service, [path], passphrase="key")

    assert [load(service, "c").get(switch) for switch in switches] == [False] * 3
    assert texts(service, "c") == ["Which tram?"]
    assert import_chats(service, [path], passphrase="key").already_there == ["c"]


def test_an_attachment_that_starts_like_a_document_comes_back_as_it_was(service, tmp_path):
    service.call(lambda store: store.sessions.create("chat"))
    part = Part(events.ATTACHMENT, name="x", blob=service.call(lambda store: store.blobs.put("chat", b"PK\3\4")))
    service.call(lambda store: store.sessions.append("chat", Message(id="m", role=events.USER, parts=(part,))))
    with open_test_vault(tmp_path / "there") as there:
        import_chats(there, export(service, ["chat"], "json", tmp_path).paths)
        assert load(there, "chat").messages[0].parts == (part,)
