"""The four ways to begin a turn. Each runs on the persistence thread and says where the reply belongs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from chatdesk.chat.live import Prompt
from chatdesk.chat.starting import starting_edits
from chatdesk.errors import InvalidInputError
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, USER, Event, Message
from chatdesk.session.registers import Edit
from chatdesk.session.session import Session
from chatdesk.session.values import ModelRef

if TYPE_CHECKING:
    from chatdesk.vault.store import Store


class Opening(msgspec.Struct, frozen=True):
    parent: str
    model: ModelRef | None = None  # For this reply only.
    continues: Message | None = None


def by_sending(store: Store, session_id: str, prompt: Prompt, edits: Sequence[Edit] = ()) -> Opening:
    def changes(session: Session) -> list[Event | Edit]:
        settings = list(edits) if session.messages else starting_edits(session, store.library.current, edits)
        if session.get(fields.FAILURE):
            settings.append(fields.FAILURE.to(None))
        return [*settings, Message(id=prompt.id, role=USER, parent=session.leaf, parts=prompt.parts)]

    store.sessions.commit_with(session_id, changes, create=True)
    return Opening(prompt.id)


def by_editing(store: Store, session_id: str, message_id: str, prompt: Prompt) -> Opening:
    session = store.sessions.load(session_id)
    original = session.message(message_id)
    if original.role != USER:
        raise InvalidInputError("Only your own messages can be edited. Retry a reply to get another.")
    sibling = Message(id=prompt.id, role=USER, parent=session.tree.parent_of(original), parts=prompt.parts)
    store.sessions.commit(session_id, [sibling])
    return Opening(prompt.id)


def by_retrying(store: Store, session_id: str, message_id: str | None, model: ModelRef | None) -> Opening:
    session = store.sessions.load(session_id)
    path = session.tree.path_to(session.message(message_id).id) if message_id else session.messages
    prompt = next((message for message in reversed(path) if message.role == USER), None)
    if prompt is None:
        raise InvalidInputError("There is no prompt to answer here. Write a message first.")
    if session.get(fields.FAILURE):
        store.sessions.commit(session_id, [fields.FAILURE.to(None)])
    return Opening(prompt.id, model)


def by_continuing(store: Store, session_id: str, message_id: str) -> Opening:
    session = store.sessions.load(session_id)
    reply = session.message(message_id)
    parent = session.tree.parent_of(reply)
    if reply.role != ASSISTANT or parent is None:
        raise InvalidInputError("Only a reply can be continued. Write a message instead.")
    return Opening(parent, continues=reply if reply.text else None)
