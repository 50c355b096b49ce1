"""The four ways to begin a turn. Each runs on the persistence thread and says where the reply belongs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from chatdesk.chat.defaults import starting_edits
from chatdesk.chat.turn.live import Prompt, Remark
from chatdesk.errors import InvalidInputError
from chatdesk.session import fields, steps
from chatdesk.session.events import ASSISTANT, FAILED, INTERRUPTED, REASONING, USER, Event, Message, Part, text_parts
from chatdesk.session.failures import refused_prompt
from chatdesk.session.growing import Aside
from chatdesk.session.registers import Edit
from chatdesk.session.session import Session
from chatdesk.translation import tr

if TYPE_CHECKING:
    from chatdesk.chat.context.budget import Budget
    from chatdesk.vault.store.store import Store


class Opening(msgspec.Struct, frozen=True):
    """`done` are the steps with tools that the reply takes over from the one that it `continues`."""

    parent: str
    continues: Message | None = None
    remark: str = ""
    remembered: Remark | None = None
    done: tuple[steps.Step, ...] = ()

    @property
    def asides(self) -> list[Aside]:
        """What the new reply starts with beside its words."""
        if self.continues is None:
            return []
        whole = sum(bool(step.calls) for step in self.done)
        blocks = (block for block in self.continues.opaque if block.step < whole)
        return [*self.continues.citations, *blocks]

    @property
    def said(self) -> tuple[Part, ...]:
        """What the new reply starts with."""
        if self.continues is None:
            return ()
        if self.done:
            return steps.parts_of(self.done)
        return text_parts(self.continues.text) or (Part(REASONING, f"{self.continues.reasoning}\n\n"),)

    def unfinished(self, budget: Budget) -> str:
        """What the model is asked to go on with. Reasoning may have filled the window, so it gets a quarter."""
        if self.continues is None or self.done:
            return ""
        from chatdesk.chat.context import prompt_text  # Late: a launch builds no context.

        return prompt_text.of_unfinished(self.continues, budget.assumed_window // 4)


def by_sending(session_id: str, prompt: Prompt, store: Store, edits: Sequence[Edit]) -> Opening:
    """To repeat a prompt whose answer failed is to retry it, so the model is not sent it twice.

    To write on after one that was refused as too long is to leave that out of the context.
    """
    opening = Opening(prompt.id)

    def changes(session: Session) -> list[Event | Edit]:
        nonlocal opening
        settings = _news(session, edits) if session.messages else starting_edits(session, store.library.current, edits)
        if session.get(fields.FAILURE):
            settings.append(fields.FAILURE.to(None))
        if (earlier := _unanswered(session)) and earlier.parts == prompt.parts:
            opening = _another_try(earlier, session.messages)
            return [*settings]
        if refused := refused_prompt(session):
            settings.append(fields.OMITTED_MESSAGE.of(refused).to(True))
            remark = tr("The message that was too long stays in the chat, and is left out of what the model is sent.")
            opening = Opening(prompt.id, remark=remark)
        return [*settings, Message(id=prompt.id, role=USER, parent=session.leaf, parts=prompt.parts)]

    store.sessions.commit_with(session_id, changes, create=True)
    return opening


def by_editing(session_id: str, message_id: str, prompt: Prompt, store: Store, edits: Sequence[Edit]) -> Opening:
    session = store.sessions.load(session_id)
    original = session.message(message_id)
    if original.role != USER:
        raise InvalidInputError(tr("Only your own messages can be edited. Retry a reply to get another."))
    sibling = Message(id=prompt.id, role=USER, parent=session.tree.parent_of(original), parts=prompt.parts)
    store.sessions.commit(session_id, [*_news(session, edits), sibling])
    return Opening(prompt.id)


def by_retrying(session_id: str, message_id: str | None, store: Store, edits: Sequence[Edit]) -> Opening:
    session = store.sessions.load(session_id)
    path = session.tree.path_to(session.message(message_id).id) if message_id else session.messages
    prompt = next((message for message in reversed(path) if message.role == USER), None)
    if prompt is None:
        raise InvalidInputError(tr("There is no prompt to answer here. Write a message first."))
    store.sessions.commit(session_id, _news(session, [*edits, fields.FAILURE.to(None)]))
    return _another_try(prompt, session.messages if path[-1] is prompt else path)


def by_continuing(session_id: str, message_id: str, store: Store, edits: Sequence[Edit]) -> Opening:
    session = store.sessions.load(session_id)
    reply = session.message(message_id)
    parent = session.tree.parent_of(reply)
    if reply.role != ASSISTANT or parent is None:
        raise InvalidInputError(tr("Only a reply can be continued. Write a message instead."))
    store.sessions.commit(session_id, _news(session, edits))
    made = steps.steps_of(reply.parts)
    if any(call.asked.server for step in made for call in step.calls):
        return Opening(parent, reply, done=tuple(made))
    return Opening(parent, continues=reply if reply.text or reply.reasoning else None)


def _another_try(prompt: Message, path: Sequence[Message]) -> Opening:
    """It goes on from the results of the reply on this path, so that no tool runs twice."""
    reply = next((message for message in reversed(path) if message.parent == prompt.id), None)
    done = steps.work_done(reply) if reply and reply.role == ASSISTANT else []
    return Opening(prompt.id, reply, done=tuple(done)) if done else Opening(prompt.id)


def _news(session: Session, edits: Sequence[Edit]) -> list[Edit]:
    """Without those that would change nothing."""
    held = {key: winner.value for key, winner in session.registers.winners.items()} if edits else {}
    return [edit for edit in edits if held.get(edit.key) != edit.value]


def _unanswered(session: Session) -> Message | None:
    if session.trashed_at is not None:  # Only a new message brings a chat back.
        return None
    for message in session.messages[:-3:-1]:
        if message.role == USER:
            return message
        if message.ending not in (FAILED, INTERRUPTED):
            break
    return None
