"""Deciding what a summary will stand for, and recording it. Messages never change, so undoing is exact."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from chatdesk.chat.context import prompt_text
from chatdesk.chat.context.budget import Budget
from chatdesk.chat.context.building import omitted_ids, summary_in_force
from chatdesk.chat.context.long_files import LongFile
from chatdesk.chat.context.shapes import Context, Kind
from chatdesk.chat.context.tokens import estimate_tokens
from chatdesk.errors import ChatdeskError, InvalidInputError, NotFoundError
from chatdesk.session import fields
from chatdesk.session.events import USER, Message, Summary
from chatdesk.session.ids import new_id
from chatdesk.session.registers import Edit, Field
from chatdesk.session.session import Session
from chatdesk.session.text import mend
from chatdesk.session.values import ModelRef
from chatdesk.translation import tr

if TYPE_CHECKING:
    from chatdesk.vault.store.store import Store

AUTOMATIC = Field("setting/compress_automatically", bool, True)  # In the library.
SUMMARISER: Field[ModelRef | None] = Field("setting/summariser", ModelRef, None)  # In place of each chat's own model.
DEFAULT_KEEP = 6


@dataclass(frozen=True, slots=True)
class Plan:
    """The messages that are about to be archived, and the summary of all that came before them."""

    session: Session
    messages: tuple[Message, ...]
    earlier: Summary | None
    window: int = 0  # That an automatic compression makes room in.
    long_files: tuple[LongFile, ...] = ()  # They never fitted, so the summary does without them too.

    @property
    def readable(self) -> list[Message]:
        return readable(self.session, self.messages)

    def summary(self, text: str, author: str, model: str = "") -> Summary:
        """`text` stands for the earlier summary too."""
        sources = [message.id for message in self.messages if not message.erased]
        if self.earlier:
            sources.append(self.earlier.id)
        upto, text = self.messages[-1].id, mend(text)
        return Summary(
            id=new_id(), upto=upto, text=text, author=author, model=model, sources=tuple(sources), window=self.window
        )

    def summary_by_user(self, text: str) -> Summary:
        """The text speaks of the new messages, so it is added to the earlier summary."""
        _require_words(text)
        return self.summary(f"{self.earlier.text}\n\n{text}" if self.earlier else text, prompt_text.BY_USER)


@dataclass(frozen=True, slots=True)
class Archive:
    """The messages `first` to `last` of the current path, counted from 1, which one compression put away."""

    summary: Summary
    first: int
    last: int
    first_id: str
    size: int  # Bytes of text, before deflating.


def readable(session: Session, messages: Sequence[Message]) -> list[Message]:
    """What the user left out of the context is kept from the summariser as well."""
    omitted = omitted_ids(session)
    return [message for message in messages if message.id not in omitted and prompt_text.of_message(message)]


def plan_keeping(session: Session, keep: int) -> Plan | None:
    """Keeps one more where `keep` would part a reply from its prompt. None if there is nothing to compress."""
    if not isinstance(keep, int) or keep < 0:
        raise InvalidInputError(
            tr("The messages to keep must be a whole number, 0 or more. Use 0 to compress them all.")
        )
    path = session.messages
    cut = max(0, len(path) - keep)
    while 0 < cut < len(path) and path[cut].role != USER:
        cut -= 1
    return _plan_by_hand(session, cut)


def plan_through(session: Session, message_id: str) -> Plan | None:
    """Up to the end of the turn that holds a message of the current branch."""
    path = session.messages
    cut = len(session.tree.path_to(session.message(message_id).id))
    if cut > len(path) or path[cut - 1].id != message_id:
        raise InvalidInputError(tr("That message is on another branch. Switch to that branch first."))
    while cut < len(path) and path[cut].role != USER:
        cut += 1
    return _plan_by_hand(session, cut)


def plan_redoing(session: Session, summary_id: str) -> Plan:
    path = session.tree.path_to(_find(session, summary_id).upto)
    archived, earlier = summary_in_force(session, path[:-1])
    return Plan(session, tuple(path[archived:]), earlier)


def plan_to_fit(session: Session, path: Sequence[Message], context: Context, budget: Budget) -> Plan | None:
    """Keeps the last prompt, and the turns before it that fill half of the free room: big steps let caches hit."""
    pinned = session.members(fields.PINNED_MESSAGE)
    costs = {piece.id: piece.tokens for piece in context.of_kind(Kind.MESSAGE) if piece.id and piece.id not in pinned}
    for piece in context.of_kind(Kind.MEMORY):
        costs[piece.prompt] = costs.get(piece.prompt, 0) + piece.tokens
    asked = next((message.id for message in reversed(path) if message.role == USER), "")
    replaced = sum(costs.values()) + sum(piece.tokens for piece in context.of_kind(Kind.SUMMARY))
    replaced += sum(piece.tokens for piece in context.of_kind(Kind.PASSAGE) if piece.prompt != asked)
    room = (budget.request - (context.tokens - replaced) - budget.summary) // 2
    archived, _ = summary_in_force(session, path[:-1])
    cut = 0
    for place in range(len(path) - 1, archived, -1):
        room -= costs.get(path[place].id, 0)
        if path[place].role == USER:
            if cut and room < 0:
                break
            cut = place
    plan = _plan(session, path[:cut])
    if plan is None or not any(message.id in costs for message in plan.messages):
        return None
    return replace(plan, long_files=tuple(context.long_files))


def edited(session: Session, summary_id: str, text: str) -> Summary:
    _require_words(text)
    old = _find(session, summary_id)
    return Summary(id=new_id(), upto=old.upto, text=mend(text), author=prompt_text.BY_USER, sources=(old.id,))


def undoing(session: Session, summary_id: str | None = None) -> list[Edit]:
    """Undoes a compression, by default the current branch's last, with its edits and those that were built on it."""
    summary = _find(session, summary_id) if summary_id else summary_in_force(session, session.messages)[1]
    if summary is None:
        raise InvalidInputError(tr("This chat is not compressed, so there is nothing to undo."))
    ends = {summary.upto, *(message.id for message in session.tree.walk(summary.upto))}
    undone = session.members(fields.UNDONE_SUMMARY)
    affected = [other.id for other in session.all_summaries if other.upto in ends and other.id not in undone]
    return [fields.UNDONE_SUMMARY.of(other).to(True) for other in affected]


def archives(session: Session, path: Sequence[Message] | None = None) -> list[Archive]:
    """Those on a path, by default the current one, oldest first."""
    found, start, path = [], 0, path or session.messages
    for end, summary in session.summaries_on(path):
        size = sum(len(part.text.encode()) for message in path[start:end] for part in message.parts)
        found.append(Archive(summary, start + 1, end, path[start].id, size))
        start = end
    return found


def tokens_saved(session: Session) -> int:
    """An estimate of how much shorter each request on the current branch is."""
    archived, summary = summary_in_force(session, session.messages)
    if summary is None:
        return 0
    pinned = session.members(fields.PINNED_MESSAGE)
    replaced = [message for message in readable(session, session.messages[:archived]) if message.id not in pinned]
    before = sum(estimate_tokens(prompt_text.of_message(message)) for message in replaced)
    return max(0, before - estimate_tokens(summary.text))


def require_unerased(session: Session, sources: Sequence[str]) -> None:
    known: dict[str, Message | Summary] = {**session.tree.by_id, **{old.id: old for old in session.all_summaries}}
    if any(source not in known or known[source].erased for source in sources):
        raise ChatdeskError(tr("A message was erased while it was being summarised. Compress again."))


def record(store: Store, session_id: str, summary: Summary, *edits: Edit) -> Summary:
    """Put a summary in force and move its messages into the archive."""

    def unless_erased(session: Session) -> list[Summary | Edit]:
        require_unerased(session, summary.sources)
        return [*edits, summary]

    store.sessions.commit_with(session_id, unless_erased)
    store.sessions.rearchive(session_id)
    return summary


def undo(store: Store, session_id: str, summary_id: str | None = None) -> None:
    store.sessions.commit_with(session_id, lambda session: undoing(session, summary_id))
    store.sessions.rearchive(session_id)


def edit(store: Store, session_id: str, summary_id: str, text: str) -> Summary:
    return record(store, session_id, edited(store.sessions.load(session_id), summary_id, text))


def _plan_by_hand(session: Session, cut: int) -> Plan | None:
    archived, _ = summary_in_force(session, session.messages)
    return _plan(session, session.messages[:cut]) if cut > archived else None


def _plan(session: Session, archived_path: Sequence[Message]) -> Plan | None:
    archived, earlier = summary_in_force(session, archived_path)
    return Plan(session, tuple(archived_path[archived:]), earlier) if archived < len(archived_path) else None


def _find(session: Session, summary_id: str) -> Summary:
    for summary in session.summaries:
        if summary.id == summary_id:
            return summary
    raise NotFoundError(tr("That summary has been replaced or undone. Open the chat's current one."))


def _require_words(text: str) -> None:
    if not text.strip():
        raise InvalidInputError(tr("The summary is empty, so nothing changed. Write what the model should remember."))
