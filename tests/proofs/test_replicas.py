"""State machines against plain in-memory models: one vault, and three copies that diverge and exchange files."""

import functools
import itertools
import os
import re
import shutil
import tempfile
import time
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from msgspec.structs import replace

from chatdesk.chat.attachments.files import attachment_from_text
from chatdesk.chat.edits import notebooks
from chatdesk.exchange.importer.following.sources import Source
from chatdesk.exchange.importer.reading.findings import session_id_of
from chatdesk.session import fields
from chatdesk.session.events import ATTACHMENT, Part
from chatdesk.session.library import Memory, Notebook, NotebookFile, SavedPrompt
from chatdesk.session.values import Brief, Decision
from chatdesk.tools import permissions
from chatdesk.tools.base import Tool
from chatdesk.tools.mcp.config import Server, save_servers, saved_servers
from chatdesk.vault.logs.logfile import read_log
from tests.support.carrier import Carrier
from tests.support.other_programs import look, write_transcript
from tests.support.proofs import (
    KEY,
    InlineService,
    compress,
    make_vectors,
    open_store,
    scale,
    stored_texts,
    tool_reply,
    with_vectors,
)
from tests.support.vaults import message

NOW = time.time  # The true time, even while a computer acts on its own.
FOLLOWED = session_id_of("Claude Code", "history")
CHATS = ("a", "b", FOLLOWED)
chats, replicas, picks = st.sampled_from(CHATS), st.integers(0, 2), st.integers(0, 1000)
firsts = st.sampled_from([None, "blobs", "sessions"])
# Which files exist depends on random ids, so choices are drawn as numbers and nothing drawn depends on the state.
# Shrinking is off: it takes many minutes, and a failure need not repeat under other ids.
SETTINGS = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
)


def pick(options, number):
    options = list(options)
    return options[number % len(options)]


class OneVault(RuleBasedStateMachine):
    """Two processes share a home, and every read must equal the model."""

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.stores = [open_store(self.home), open_store(self.home)]
        self.model, self.numbers = {}, itertools.count()

    def teardown(self):
        for store in self.stores:
            store.close()
        shutil.rmtree(self.home)

    def sessions(self, number):
        return pick(self.stores, number).sessions

    @rule(who=picks, chat=chats, branch_at=st.none() | picks)
    def write(self, who, chat, branch_at):
        state = self.model.setdefault(chat, {"texts": {}, "path": [], "title": "", "trashed": False})
        if branch_at is not None:
            del state["path"][branch_at % (len(state["path"]) + 1) :]
        draft = message(f"text {next(self.numbers)}", parent=state["path"][-1] if state["path"] else None)
        self.sessions(who).commit(chat, [draft])
        state["texts"][draft.id], state["trashed"] = draft.text, False
        state["path"].append(draft.id)

    @rule(
        who=picks,
        chat=chats,
        number=picks,
        act=st.sampled_from(["rename", "trash", "restore", "erase", "purge", "compress", "undo"]),
    )
    def change(self, who, chat, number, act):
        sessions, state = self.sessions(who), self.model.get(chat)
        if state is None:
            return
        if act == "rename":
            state["title"] = f"title {number}"
            sessions.rename(chat, state["title"])
        elif act in ("trash", "restore"):
            state["trashed"] = act == "trash"
            getattr(sessions, act)(chat)
        elif act == "erase":
            state["texts"][doomed := pick(state["texts"], number)] = ""
            sessions.erase(chat, [doomed])
        elif act == "purge":
            del self.model[chat]
            sessions.purge(chat)
        elif act == "compress":
            compress(pick(self.stores, who), chat)
        else:
            sessions.commit(chat, [fields.UNDONE_SUMMARY.of(s.id).to(True) for s in sessions.load(chat).summaries])
            sessions.rearchive(chat)

    @rule(who=picks, killed=st.booleans())
    def restart(self, who, killed):
        store = self.stores[who % 2]
        store.access.writers.close() if killed else store.close()
        self.stores[who % 2] = open_store(self.home)

    @invariant()
    def matches_the_model(self):
        for store, chat in itertools.product(self.stores, CHATS):
            assert store.sessions.exists(chat) == (chat in self.model)
            if chat in self.model:
                session = store.sessions.load(chat)
                assert self.model[chat] == {
                    "texts": stored_texts(store, chat),
                    "path": [saved.id for saved in session.messages],
                    "title": session.get(fields.TITLE),
                    "trashed": session.trashed_at is not None,
                }
                assert (session.lost_records, session.gaps()) == (0, {})


def on_its_clock(act):
    """The computer `who` acts at the time that it believes it is."""

    @functools.wraps(act)
    def acting(self, who, **choices):
        now = NOW() + self.clock_errors[who]
        with mock.patch("time.time", lambda: now), mock.patch("time.time_ns", lambda: int(now * 1e9)):
            act(self, who, **choices)

    return acting


class ThreeReplicas(RuleBasedStateMachine):
    """Every message, picture, note and notebook file ends up everywhere, unless someone who could see it deleted it."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.homes = [self.root / name for name in "xyz"]
        self.stores = [open_store(self.homes[0])]
        first = self.stores[0].sessions.append("a", message("first"))
        for home in self.homes[1:]:  # Cloned whole, in mid-use.
            shutil.copytree(self.homes[0], home)
            self.stores.append(open_store(home))
        self.carrier = Carrier(home / "vault" for home in self.homes)
        self.written, self.deleted = {first.id: first.text}, set()
        self.pictures, self.notes, self.files, self.memories, self.erased = {}, {}, set(), {}, set()
        self.numbers, self.clock_errors = itertools.count(), [0, -1e8, 1e8]
        self.prompt_texts, self.servers, self.history = set(), [set(), set(), set()], []

    @rule(who=replicas, error=st.sampled_from([0, -1e8, 1e8, -3600, 3600]))
    def set_clock(self, who, error):
        self.clock_errors[who] = error

    @rule(who=replicas, chat=chats)
    @on_its_clock
    def write(self, who, chat):
        saved = self.stores[who].sessions.append(chat, message(f"text {next(self.numbers)}"))
        self.written[saved.id] = saved.text

    @rule(who=replicas, chat=chats, first=firsts, hop=st.integers(1, 2))
    @on_its_clock
    def attach(self, who, chat, first=None, hop=1):
        store, text = self.stores[who], f"text {next(self.numbers)}"
        blob = store.blobs.put(chat, text.encode())
        draft = message(text)
        saved = store.sessions.append(
            chat, replace(draft, parts=(*draft.parts, Part(ATTACHMENT, "page", blob=blob, pages=(0,))))
        )
        self.written[saved.id], self.pictures[saved.id] = text, (chat, blob)
        self.send_ahead(who, (who + hop) % 3, first)

    @rule(who=replicas, chat=chats, first=firsts, hop=st.integers(1, 2))
    @on_its_clock
    def compare(self, who, chat, first, hop):
        """Two replies to one prompt, each with a tool's picture. Only the earlier one may be sent ahead."""
        store = self.stores[who]
        asked = store.sessions.append(chat, message(f"text {next(self.numbers)}"))
        self.written[asked.id] = asked.text
        for ahead in (first, None):
            reply = tool_reply(store, chat, asked.id, f"text {next(self.numbers)}")
            store.sessions.commit(chat, [reply])
            self.written[reply.id], self.pictures[reply.id] = reply.text, (chat, reply.parts[2].blob)
            self.send_ahead(who, (who + hop) % 3, ahead)

    def send_ahead(self, source, target, folder):
        """Attachments without their messages, or the reverse. They keep the sender's time, and the receiver tidies."""
        if folder:
            self.carrier.scan()
            for name in self.carrier.offers(source):
                path = self.homes[target] / "vault" / name
                if name.startswith(folder) and self.carrier.deliver(source, target, name) and path.exists():
                    os.utime(path, (time.time(), time.time()))
            self.stores[target].catch_up()
            self.notice(target)

    @rule(who=replicas, delete=st.booleans())
    @on_its_clock
    def edit_prompt(self, who, delete):
        library = self.stores[who].library
        self.prompt_texts -= self.prompt_texts_in(library.current)
        if delete:
            library.remove(SavedPrompt, "p")
        else:
            library.put(SavedPrompt("p", "Prompt", text := f"<{next(self.numbers)}>"))
            self.prompt_texts.add(text)
        assert self.prompt_texts_in(library.current) == (set() if delete else {text})

    def prompt_texts_in(self, library):
        return {text for prompt in library.items(SavedPrompt) for text in re.findall(r"<\d+>", prompt.text)}

    @rule(who=replicas, grow=st.booleans())
    @on_its_clock
    def follow(self, who, grow):
        """All three follow one history, and the user also writes in its chat and deletes from it."""
        store, folder = self.stores[who], self.root / "history"
        if grow or not self.history:
            self.history += [f"followed {next(self.numbers)}" for _ in range(2)]
            write_transcript(folder, "history", *self.history)
        is_untouched = not store.sessions.exists(FOLLOWED) and not store.sessions.was_purged(FOLLOWED)
        look(InlineService(store), Source.of_folder(folder))
        found = {key: text for key, text in stored_texts(store, FOLLOWED).items() if text in self.history}
        assert found or not is_untouched or self.deleted
        self.written |= found
        followed = [text for text in self.written.values() if text in self.history]
        assert len(followed) == len(set(followed)), "two computers gave one message two ids"

    @rule(who=replicas, chat=chats)
    @on_its_clock
    def keep_on_this_computer(self, who, chat):
        store, name = self.stores[who], f"server {next(self.numbers)}"
        save_servers(store, [Server(name, "program", env={"KEY": "secret"})])
        self.servers[who].add(name)
        if store.sessions.exists(chat):
            permissions.grant(store, Tool(name, "tool", "", {}), chat)
            make_vectors(store, chat)

    @rule(who=replicas, chat=chats, number=picks, kind=st.sampled_from(["brief", "decision", "decision from"]))
    @on_its_clock
    def take_note(self, who, chat, number, kind):
        store, text = self.stores[who], f"note {next(self.numbers)}"
        if seen := [key for key, words in stored_texts(store, chat).items() if words]:
            sources = (pick(seen, number),) if kind == "decision from" else ()
            edit = (
                fields.BRIEF.to(Brief(text))
                if kind == "brief"
                else fields.DECISION.of(text).to(Decision(text), sources)
            )
            (saved,) = store.sessions.commit(chat, [edit])
            self.notes[saved.id] = saved

    @rule(who=replicas, chat=chats, number=picks, reword=st.booleans())
    @on_its_clock
    def remember(self, who, chat, number, reword):
        store, text = self.stores[who], f"memory {next(self.numbers)}"
        known = [memory for memory in store.library.current.items(Memory) if memory.source_message]
        if reword and known:
            store.library.put(replace(pick(known, number), text=text))
        elif seen := [key for key, words in stored_texts(store, chat).items() if words]:
            self.memories[text] = pick(seen, number)
            store.library.put(Memory(text, text, source_session=chat, source_message=self.memories[text]))

    @rule(who=replicas, delete=st.booleans())
    @on_its_clock
    def edit_notebook(self, who, delete):
        store, text = self.stores[who], f"file {next(self.numbers)}"
        if delete:
            self.files -= {file.part.text for file in notebooks.files_of(store.library.current, "book")}
            notebooks.delete(store, "book")
        else:
            notebooks.save(store, Notebook("book", "Book"), [attachment_from_text("file.txt", text)])
            self.files.add(text)

    @rule(
        who=replicas,
        chat=chats,
        number=picks,
        act=st.sampled_from(["rename", "trash", "erase", "purge", "compress", "merge"]),
    )
    @on_its_clock
    def change(self, who, chat, number, act):
        store = self.stores[who]
        if not (seen := stored_texts(store, chat)):
            return
        if act == "rename":
            store.sessions.rename(chat, f"title {number}")
        elif act == "erase":
            self.deleted.add(doomed := pick(seen, number))
            self.erased.add(doomed)
            store.sessions.erase(chat, [doomed])
        elif act == "purge":
            self.deleted.update(entry.event.id for entry in store.sessions.entries(chat))
            store.sessions.purge(chat)
        elif act == "compress":
            compress(store, chat)
        else:
            {"trash": store.sessions.trash, "merge": store.sessions.rearchive}[act](chat)

    @rule(who=replicas, item=st.sampled_from("mn"), text=st.none() | st.sampled_from("pqr"))
    @on_its_clock
    def edit_library(self, who, item, text):
        library = self.stores[who].library
        library.put(Memory(item, text)) if text else library.remove(Memory, item)

    @rule(who=replicas, killed=st.booleans())
    @on_its_clock
    def restart(self, who, killed):
        self.stores[who].access.writers.close() if killed else self.stores[who].close()
        self.stores[who] = open_store(self.homes[who])

    @rule(
        source=replicas,
        hop=st.integers(1, 2),
        files=st.lists(st.tuples(picks, st.sampled_from([1, 1, 1, 0.3, 0.8]), st.integers(0, 7)), max_size=12),
    )
    def deliver(self, source, hop, files):
        self.carrier.scan()
        for number, fraction, conflict in files:
            name = pick(self.carrier.offers(source), number)
            self.carrier.deliver(source, (source + hop) % 3, name, fraction=fraction, as_conflict=not conflict)
        self.notice((source + hop) % 3)

    @on_its_clock
    def notice(self, who):
        self.stores[who].catch_up({KEY.name_for(chat) for chat in CHATS})
        self.stores[who].settle()

    @rule()
    def converge(self):
        for _ in range(20):
            for who in range(3):
                self.notice(who)
            if not self.carrier.deliver_everything():
                break
        else:
            raise AssertionError("The replicas keep rewriting each other's files")
        states = [self.state_of(store) for store in self.stores]
        assert states[0] == states[1] == states[2]
        kept = {key: text for key, text in self.written.items() if key not in self.deleted}
        for store, home in zip(self.stores, self.homes, strict=True):
            assert {key: text for chat in CHATS for key, text in stored_texts(store, chat).items() if text} == kept
            logs = [read_log(KEY, path, path.parent.name) for path in home.glob("vault/*/*/*.*")]
            on_disk = {entry.event.id for log in logs for entry in log.entries if not entry.event.erased}
            assert self.deleted.isdisjoint(on_disk)
            self.check_the_rest(store, home, on_disk)
        for store, servers in zip(self.stores, self.servers, strict=True):
            assert saved_servers(store).keys() == servers
            assert all(
                each.server in servers and store.sessions.exists(each.chat_id) for each in permissions.listed(store)
            )
            assert self.deleted.isdisjoint(with_vectors(store))

    def check_the_rest(self, store, home, on_disk):
        for key, (chat, blob) in self.pictures.items():
            assert store.blobs.has(chat, blob) == (key not in self.deleted)
            assert key in self.deleted or store.blobs.get(chat, blob) == self.written[key].encode()
        notes = {key for key, note in self.notes.items() if self.erased.isdisjoint(note.sources)} - self.deleted
        entries = [entry for chat in CHATS if store.sessions.exists(chat) for entry in store.sessions.entries(chat)]
        assert {entry.event.id for entry in entries if not entry.event.erased} & self.notes.keys() == notes
        assert on_disk & self.notes.keys() == notes
        library = store.library.current
        assert {file.part.text for file in library.items(NotebookFile)} == self.files
        assert self.prompt_texts_in(library) == self.prompt_texts
        assert library.find(Notebook, "book") or not self.files
        gone = {key for key, source in self.memories.items() if source in self.erased}
        assert {memory.id for memory in library.items(Memory)} & self.memories.keys() == self.memories.keys() - gone
        stored = [entry.event for file in store.library.stream.read()[0].files for entry in file.entries]
        assert not [event for event in stored if event.value and event.key.split("/")[1] in gone]

    def state_of(self, store):
        sessions = [store.sessions.load(chat) for chat in CHATS if store.sessions.exists(chat)]
        assert not any(session.lost_records or session.gaps() for session in sessions)
        facts = [(s.id, s.title, s.messages, s.summaries, s.trashed_at, s.divergences()) for s in sessions]
        return facts, store.library.current.items(Memory)

    def teardown(self):
        try:
            self.converge()
        finally:
            for store in self.stores:
                store.close()
            shutil.rmtree(self.root)


def test_erasing_the_only_message_that_survived_a_purge_keeps_its_place():
    state = ThreeReplicas()
    state.change(who=2, chat="a", number=0, act="purge")
    state.write(who=1, chat="a")
    state.converge()
    state.write(who=2, chat="a")
    state.change(who=0, chat="a", number=0, act="erase")
    state.teardown()


def test_a_notebook_made_while_its_id_was_removed_elsewhere_stays():
    state = ThreeReplicas()
    for who, delete in [(0, False), (1, False), (1, True)]:
        state.edit_notebook(who=who, delete=delete)
    state.teardown()


def test_a_purge_spares_the_picture_of_its_own_message_that_is_between_two_files():
    state = ThreeReplicas()
    for _ in range(2):
        state.attach(who=2, chat="a")
        state.restart(who=2, killed=False)
    state.converge()
    state.change(who=1, chat="a", number=0, act="merge")
    state.carrier.scan()
    for name in list(state.carrier.deleted):
        state.carrier.deliver(1, 2, name)
    state.write(who=2, chat="a")
    state.change(who=2, chat="a", number=0, act="purge")
    state.teardown()


TestOneVault = OneVault.TestCase
TestOneVault.settings = settings(SETTINGS, max_examples=scale(25, 500), stateful_step_count=40)
TestThreeReplicas = ThreeReplicas.TestCase
TestThreeReplicas.settings = settings(SETTINGS, max_examples=scale(30, 1000), stateful_step_count=50)
