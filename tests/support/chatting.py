"""The turn engine on a throw-away vault, and sessions that live only in memory."""

from contextlib import closing, contextmanager

import pytest

from chatdesk.chat.context.fetching import Fetcher
from chatdesk.chat.context.sent_pictures import SentPictures
from chatdesk.chat.turn.turns import Turns
from chatdesk.models import Models
from chatdesk.providers.loop import NetworkLoop
from chatdesk.recall.recalling import Recaller
from chatdesk.session.events import ASSISTANT, USER
from chatdesk.session.library import Library
from chatdesk.session.session import Session

pytest.register_assert_rewrite("tests.support.vaults")  # It is a plugin that pytest has not loaded yet.
from tests.support.vaults import load, message  # noqa: E402

PATIENCE = 60


class Engine:
    def __init__(self, service, models, loop):
        self.service, self.models, self.loop = service, models, loop
        self.pictures = SentPictures(service)
        self.fetcher = Fetcher(service, models, Recaller(service))
        self.tool_sources = []
        self.turns = Turns(
            service, models, loop, lambda: self.pictures, lambda: self.fetcher, lambda: self.tool_sources
        )
        self.notices = []
        self.turns.subscribe(self.notices.append)

    def say(self, text, chat="chat", **options):
        return self.turns.send(chat, text, **options).ended.result(PATIENCE)

    def load(self, chat="chat"):
        return load(self.service, chat)

    def texts(self, chat="chat"):
        return [said.text for said in self.load(chat).messages]

    def change(self, *edits, chat="chat"):
        self.service.call(lambda store: store.sessions.commit(chat, edits))

    def configure(self, *edits):
        self.service.call(lambda store: store.library.set(*edits))

    def put(self, *items):
        self.service.call(lambda store: store.library.put(*items))


@contextmanager
def running_engine(service):
    with closing(NetworkLoop()) as loop, closing(Models(service.folders, service, loop)) as models:
        engine = Engine(service, models, loop)
        try:
            yield engine
        finally:
            engine.turns.stop_all().result(PATIENCE)


@pytest.fixture
def engine(service, scripted_server):
    """With the scripted server as the default model, which is `engine.model`."""
    with running_engine(service) as running:
        running.model = scripted_server.install(service)
        yield running


def change(session, *drafts):
    session.apply(session.stamp(drafts))


def say(session, text, role=USER, **attributes):
    said = message(text, role, **{"parent": session.leaf} | attributes)
    change(session, said)
    return session.message(said.id)


def session_of(*texts):
    """These as prompts and replies in turn."""
    session = Session("chat")
    for place, text in enumerate(texts):
        say(session, text, ASSISTANT if place % 2 else USER)
    return session


def library_of(*items):
    return Library(Session("").stamp(edit for item in items for edit in Library().edits_to_put(item)))
