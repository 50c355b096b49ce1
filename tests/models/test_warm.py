"""Warm resume, with the real model. A reply's count of cached tokens shows whether the chat was reread."""

import io
import struct
import time
from asyncio import run
from contextlib import closing, contextmanager

import msgspec
import pytest

from chatdesk.models import Models, warm
from chatdesk.models.settings import context_limit_edit
from chatdesk.models.warm import WarmStates
from chatdesk.providers.base import Request, RequestMessage
from chatdesk.providers.embedded import runtime
from chatdesk.providers.embedded.handover import make_private_folder
from chatdesk.providers.loop import NetworkLoop
from chatdesk.session.values import Sampling
from tests.support._systems import IS_WINDOWS
from tests.support.real_model import TINY, install_tiny_model
from tests.support.scripted_server_raw import gather
from tests.support.vaults import add_turns

HISTORY = "The lighthouse keeper counted the gulls. " * 30


@pytest.fixture
def memory(tmp_path, monkeypatch):
    monkeypatch.setattr(warm, "memory_folder", lambda: tmp_path / "memory")
    return tmp_path / "memory"


@contextmanager
def launched(service):
    with closing(NetworkLoop()) as loop, closing(Models(service.folders, service, loop)) as models:
        service.call(lambda store: store.library.set(context_limit_edit(TINY, 512)))
        yield models


def cached_tokens(models, chat, text=HISTORY):
    request = Request(turns=(RequestMessage.of("user", text),), sampling=Sampling(max_tokens=1), chat=chat)
    return models.loop.run(gather(models.stream(TINY, request))).finish.usage.cached_tokens


def test_a_chat_resumes_warm_but_only_with_the_same_model(service, tiny_model_file, memory, monkeypatch):
    install_tiny_model(service.folders.models, tiny_model_file)
    add_turns(service, "chat", HISTORY)
    with launched(service) as models:
        assert cached_tokens(models, "chat") == 0
        (handover,) = memory.iterdir()
        assert IS_WINDOWS or handover.stat().st_mode & 0o077 == 0  # Windows has no modes.
        prompt = models.loop.run(models.embedded.runtime.process.root.ask("/tokenize", {"content": HISTORY}))
    (state,) = (service.folders.cache / "sessions").iterdir()
    assert struct.pack("<4i", *prompt["tokens"][:4]) not in state.read_bytes()
    assert list(memory.iterdir()) == []

    with launched(service) as models:
        assert cached_tokens(models, "chat") > 256
        assert [list(folder.iterdir()) for folder in memory.iterdir()] == [[]]
        state.unlink()
        cached_tokens(models, "second", "Hello")
        assert not state.exists()
        cached_tokens(models, "third", "Hello")
        assert state.exists(), "A chat that loses its slot is saved first"

        monkeypatch.setattr(runtime, "_QUIET_SECONDS_BEFORE_SAVING", 0)
        written = state.stat().st_ino
        assert cached_tokens(models, "chat") > 256
        while state.stat().st_ino == written:  # Until the quiet moment after a reply has saved it again.
            time.sleep(0.02)

        installed_models = models.embedded.installed_models
        installed_models.record(msgspec.structs.replace(installed_models.scan()[TINY.name], sha256="another model's"))
        assert cached_tokens(models, "chat", HISTORY[:80]) == 0
        service.call(lambda store: store.sessions.purge("chat"))
    assert not state.exists()


def test_erased_words_are_not_saved_again_from_the_servers_memory(service, memory):
    states = WarmStates(service.folders, service)
    secret, _ = add_turns(service, "chat", "A secret", "Noted")
    before = run(states.edition("chat"))
    run(states.save("chat", before, "model", io.BytesIO(b"A secret")))
    assert run(states.load("chat", before, "model", io.BytesIO()))
    service.call(lambda store: store.sessions.erase("chat", [secret.id]))
    run(states.save("chat", before, "model", io.BytesIO(b"A secret")))
    assert run(states.setting()).saved_bytes == 0


def test_a_temporary_chat_leaves_no_state(service, memory):
    service.call(lambda store: store.sessions.start_temporary("fleeting"))
    add_turns(service, "fleeting", "Hello")
    assert run(WarmStates(service.folders, service).edition("fleeting")) is None


def test_without_a_memory_folder_it_is_off_until_the_user_opts_in(service, monkeypatch):
    monkeypatch.setattr(warm, "memory_folder", lambda: None)
    states = WarmStates(service.folders, service)
    add_turns(service, "chat", "Hello")
    assert run(states.handover_parent()) is None and run(states.edition("chat")) is None
    run(states.switch(True))
    assert run(states.handover_parent()) == service.folders.cache
    run(states.save("chat", run(states.edition("chat")), "model", io.BytesIO(b"state")))
    assert run(states.setting()).saved_bytes > 0
    run(states.switch(False))
    assert run(states.setting())[:3] == (False, False, 0)


def test_what_a_dead_process_left_in_the_handover_folder_is_cleared(tmp_path):
    (tmp_path / "chatdesk-state-999999999-x").mkdir()
    first, second = make_private_folder(tmp_path), make_private_folder(tmp_path)
    assert set(tmp_path.iterdir()) == {first, second}
