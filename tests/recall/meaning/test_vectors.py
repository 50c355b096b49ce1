"""Making, using and erasing vectors, with a stand-in for the model."""

import contextlib
import shutil
import time

import apsw
import pytest

from chatdesk.engine.engine import Engine
from chatdesk.errors import CancelledByUserError
from chatdesk.recall.meaning import building
from chatdesk.recall.meaning.centre import ORDINARY_TEXTS
from chatdesk.recall.meaning.meaning import Meaning
from chatdesk.recall.meaning.waiting import pause
from chatdesk.recall.passages import Scope
from chatdesk.right_of_way import RightOfWay
from chatdesk.session.events import ATTACHMENT, Part
from chatdesk.session.library import Memory, Notebook, NotebookFile
from chatdesk.vault.index.database import seal
from tests.support._systems import IS_WINDOWS
from tests.support.carrier import Carrier
from tests.support.sidebar import add_chat
from tests.support.vaults import add_turns, message, open_test_vault


@pytest.fixture
def engine(service, stand_in):
    with Engine(service) as opened:
        opened.meaning.turn_on().result()
        yield opened


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def recalled(engine, question, *scope, **options):
    return [passage.text for passage in engine.recall.recall(question, *scope, **options).result()]


def embedded(stand_in):
    return [text for text in stand_in.texts if text not in ORDINARY_TEXTS]


def stored(service, column="vector"):
    def steps(vectors):
        yield from ()
        db = vectors.file.connect()
        assert db.execute("SELECT (SELECT count(*) FROM signs) = count(vector) FROM passages").get
        return [value for (value,) in db.execute(f"SELECT {column} FROM passages WHERE vector NOTNULL")]

    return service.vectors.start(steps).result()


def edition(service):
    def steps(vectors):
        yield from ()
        return vectors.table.fact("edition")

    return service.vectors.start(steps).result()


def test_recall_finds_what_shares_no_word_and_keeps_to_its_scope(engine, service):
    said = add_chat(service, "Tuesday", "Puppy vomited")
    add_chat(service, "Garage", "Automobile stalls")
    pages = Part(ATTACHMENT, "Cover.\nGroundnuts banned", "rules.pdf", pages=(0, 7))
    service.call(lambda store: store.library.put(NotebookFile(id="rules", notebook="school", part=pages)))
    engine.meaning.build().result()
    assert recalled(engine, "dog sick") == ["Puppy vomited"]
    found = engine.recall.recall("peanuts").result()[0]
    assert (found.title, found.page, found.text) == ("rules.pdf", 2, "Groundnuts banned")
    assert recalled(engine, "peanuts", Scope(files=frozenset())) == []
    assert recalled(engine, "dog sick", Scope(chats=frozenset({"tuesday"}), except_events=frozenset({"other"})))
    for scope in (
        Scope(chats=frozenset({"garage"})),
        Scope(except_chats=frozenset({"tuesday"})),
        Scope(cards=lambda card: card.id != "tuesday"),
        Scope(except_events=frozenset(each.id for each in said)),
    ):
        assert recalled(engine, "dog sick", scope) == []
    engine.trash.put("tuesday").result()
    assert recalled(engine, "dog sick") == []


def test_the_newest_come_first_and_a_stopped_build_carries_on(engine, service, stand_in, vault_home):
    for days in (3, 1, 20, 2, *range(4, 20)):
        add_chat(service, f"Chat{days}", f"Said {days}", days=days)
    job = engine.meaning.build()
    job.on_progress(lambda progress: progress.done and job.cancel())
    stand_in.free.clear()
    time.sleep(0.1)  # Reports come twenty times a second.
    stand_in.free.set()
    with pytest.raises(CancelledByUserError):
        job.result()
    assert engine.meaning.status().result().total == 40
    engine.close()
    with Engine(open_test_vault(vault_home)) as again:
        again.meaning.build().result()
        assert again.meaning.status().result()[2:4] == (40, 40)
    assert [text for text in embedded(stand_in) if "Said" in text] == [f"Said {days}" for days in range(1, 21)]


def test_the_latest_chats_get_vectors_before_the_rest_are_listed(engine, service, stand_in, monkeypatch):
    add_turns(service, "older", "Long ago")
    add_turns(service, "latest", "Just now")
    list_chats, seen = building.Builder._list_chats, []

    def slowly(builder, signatures):
        deadline = time.monotonic() + 20
        while "older" in signatures and not embedded(stand_in) and time.monotonic() < deadline:
            yield from pause(0.01)
        seen.append(embedded(stand_in))
        yield from list_chats(builder, signatures)

    monkeypatch.setattr(building, "_HOLDERS_AT_ONCE", 1)
    monkeypatch.setattr(building.Builder, "_list_chats", slowly)
    engine.meaning.build().result()
    assert seen == [[], ["Just now"]] and len(stored(service)) == 2


def test_two_who_ask_at_once_share_the_models_work_and_one_may_give_up(engine, service, stand_in):
    add_chat(service, "Tuesday", "Puppy vomited")
    engine.meaning.build().result()
    stand_in.free.clear()
    leaving, staying = (engine.recall.recall("dog sick") for _ in range(2))
    until(lambda: len(engine.meaning._asking) == 2)
    leaving.cancel()
    until(lambda: len(engine.meaning._asking) == 1)
    stand_in.free.set()
    assert [passage.text for passage in staying.result()] == ["Puppy vomited"]
    assert stand_in.texts.count("dog sick") == 1


def test_vectors_wait_while_a_chat_moves_or_an_import_runs(engine, service, stand_in, monkeypatch):
    looks, is_busy = [], RightOfWay.is_busy.fget
    monkeypatch.setattr(RightOfWay, "is_busy", property(lambda way: looks.append(1) or is_busy(way)))
    with monkeypatch.context() as patch:
        patch.setattr("chatdesk.right_of_way._BUSY_SECONDS", 600)
        service.give_way()
    add_chat(service, "Tuesday", "Puppy vomited")
    engine.meaning.keep_up()
    until(lambda: len(looks) > 1)
    assert embedded(stand_in) == []
    service.right_of_way.note_busy()
    until(lambda: len(stored(service)) == 2)


def test_the_background_follows_changes_waits_for_replies_and_skips_temporary_chats(engine, service, stand_in):
    looks, replying = [], {"chat"}
    meaning = Meaning(service, engine._parts.loop, lambda: looks.append(1) or replying)
    meaning.keep_up()
    engine.chats.start_temporary("fleeting").result()
    add_turns(service, "fleeting", "A secret")
    add_chat(service, "Tuesday", "Puppy vomited")
    until(lambda: len(looks) > 1)
    assert embedded(stand_in) == []
    replying.clear()
    until(lambda: len(stored(service)) == 2)
    engine.chats.rename("tuesday", "Wednesday").result()
    until(lambda: "Wednesday" in stand_in.texts and len(stored(service)) == 2)
    assert sorted(embedded(stand_in)) == ["Puppy vomited", "Tuesday", "Wednesday"]


def test_erasure_needs_no_builder(engine, service, vault_home):
    first, second = add_chat(service, "Tuesday", "Puppy vomited", "Call someone")
    add_chat(service, "Garage", "Automobile stalls")
    service.call(lambda store: store.library.put(Memory(id="nuts", text="No groundnuts")))
    engine.meaning.build().result()
    assert len(stored(service)) == 6
    with Engine(open_test_vault(vault_home)) as other:
        other.notes.erase("tuesday", first.id).result()
        other.trash.put("garage").result()
        other.trash.purge(["garage"]).result()
        other.notes.delete_memories("nuts").result()
    assert stored(service, "source") == [second.id]
    assert [path.stat().st_size for path in service.folders.cache.glob("vectors-*-wal")] == [0]


def test_what_is_erased_while_it_is_embedded_is_not_stored(engine, service, stand_in):
    add_chat(service, "Tuesday", "Hello")
    engine.meaning.build().result()
    (secret,) = add_turns(service, "tuesday", "Puppy vomited")
    stand_in.free.clear()
    building = engine.meaning.build()
    until(lambda: "Puppy vomited" in stand_in.texts)
    engine.notes.erase("tuesday", secret.id).result()
    stand_in.free.set()
    building.result()
    assert secret.id not in stored(service, "source")


def test_a_tombstone_from_another_computer_erases_even_without_the_index(engine, service, vault_home, tmp_path):
    first, second = add_chat(service, "Tuesday", "Puppy vomited", "Call someone")
    engine.meaning.build().result()
    engine.close()
    shutil.copytree(vault_home / "vault", tmp_path / "laptop" / "vault")
    carrier = Carrier([vault_home / "vault", tmp_path / "laptop" / "vault"])
    with Engine(open_test_vault(tmp_path / "laptop")) as laptop:
        laptop.notes.erase("tuesday", first.id).result()
    carrier.deliver_everything()
    for path in (vault_home / "cache").glob("index-*"):
        path.unlink()
    with open_test_vault(vault_home) as again:
        assert stored(again, "source") == [second.id]


def test_the_file_is_sealed_disposable_and_gone_when_turned_off(engine, service, vault_home):
    (said,) = add_chat(service, "Tuesday", "Puppy vomited")
    engine.meaning.build().result()
    secrets = [*stored(service), said.id.encode(), b"tuesday", b"SQLite format"]
    files = list(service.folders.cache.glob("vectors-*"))
    assert files and not any(secret in path.read_bytes() for path in files for secret in secrets)
    key = service.call(lambda store: store.access.key.derive("vectors").hex())
    engine.close()
    (path,) = service.folders.cache.glob("vectors-*")
    path.write_bytes(path.read_bytes()[:5000] + bytes(20_000))
    with Engine(open_test_vault(vault_home)) as again:
        assert recalled(again, "puppy") == ["Puppy vomited"]
        again.meaning.build().result()
        assert recalled(again, "dog") == ["Puppy vomited"]
        with Engine(open_test_vault(vault_home)) as other:
            other.meaning.turn_off().result()
        assert recalled(again, "dog") == [] and not again.meaning.status().result().is_on
    if IS_WINDOWS:  # It keeps a file that another process has open, so that one is emptied.
        with contextlib.closing(apsw.Connection(str(path))) as left:
            seal(left, key)
            assert left.execute("SELECT count(*) FROM passages").get == 0
    else:
        assert list(service.folders.cache.glob("vectors-*")) == []


def test_two_processes_make_each_vector_once(engine, service, stand_in, vault_home):
    add_chat(service, "Long", *(f"Line {number}" for number in range(30)))
    with Engine(open_test_vault(vault_home)) as other:
        for job in [engine.meaning.build(), other.meaning.build()]:
            job.result()
        assert recalled(other, "line 7")[0] == "Line 7"
    assert len(stored(service)) == 31 == len(embedded(stand_in)) - 1


def test_a_slow_or_broken_model_leaves_the_words(engine, service, stand_in, monkeypatch):
    add_chat(service, "Tuesday", "Puppy vomited")
    engine.meaning.build().result()
    stand_in.failure = "It crashed."
    assert recalled(engine, "puppy") == ["Puppy vomited"]
    assert engine.meaning.status().result().problem == "It crashed."
    monkeypatch.setattr("chatdesk.recall.meaning.meaning.REPLY_PATIENCE", 0.05)
    stand_in.failure, stand_in.texts = "", []
    stand_in.free.clear()
    assert recalled(engine, "puppy") == recalled(engine, "vomited") == ["Puppy vomited"]
    assert "vomited" not in stand_in.texts  # The second did not wait at all.
    stand_in.free.set()
    until(lambda: recalled(engine, "dog"))


def test_a_script_gets_what_was_said_since_and_words_find_what_has_no_vector(engine, service):
    add_chat(service, "Garage", "Automobile stalls")
    engine.meaning.build().result()
    service.call(lambda store: store.sessions.append("new", message("Puppy vomited")))
    assert recalled(engine, "puppy") == ["Puppy vomited"] and recalled(engine, "dog") == []
    assert recalled(engine, "dog", catch_up=True) == ["Puppy vomited"]
    assert len(stored(service)) == 3  # A title that only repeats the prompt has no vector.


def test_memories_are_ranked_and_a_reworded_one_leaves_no_vector(engine, service):
    memories = [Memory(id="nuts", text="No groundnuts"), Memory(id="pet", text="A puppy")]
    service.call(lambda store: store.library.put(*memories))
    assert list(engine.meaning.memories("peanuts").result()) == ["nuts", "pet"]
    before, editions = stored(service), [edition(service)]
    service.call(lambda store: store.library.put(Memory(id="pet", text="Peanuts")))
    assert list(engine.meaning.memories("peanuts").result()) == ["pet", "nuts"] and len(stored(service)) == 2
    (old,) = set(before) - set(stored(service))
    assert len(old) == 384 and editions[0] != edition(service)  # So no process keeps its bits.
    assert recalled(engine, "peanuts") == []
    engine.meaning.turn_off().result()
    assert engine.meaning.memories("peanuts").result() is None


def test_a_memory_goes_with_its_message_and_a_file_with_its_notebook(engine, service):
    (said,) = add_chat(service, "Tuesday", "No groundnuts")
    memory = Memory(id="nuts", text="No groundnuts", source_session="tuesday", source_message=said.id)
    file = NotebookFile(id="rules", notebook="school", part=Part(ATTACHMENT, "No running", "rules.txt"))
    service.call(lambda store: store.library.put(memory, Notebook("school", "School"), file))
    engine.meaning.build().result()
    assert len(stored(service)) == 4
    engine.notes.erase("tuesday", said.id).result()
    engine.notebooks.delete("school").result()
    assert stored(service) == []
