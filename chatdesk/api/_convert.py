"""Between the API's shapes, which are fixed, and the inner ones, which are free to change."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from chatdesk.api import results
from chatdesk.engine.context import Archive, Kind, Measured, archives
from chatdesk.engine.notes import Branch, Statistics, decisions_of
from chatdesk.errors import InvalidInputError
from chatdesk.session import fields
from chatdesk.session.card import Card
from chatdesk.session.events import ASSISTANT, TOOL, TOOL_CALL, TOOL_RESULT, USER, Message, Part, text_parts
from chatdesk.session.excerpts import Excerpt
from chatdesk.session.ids import new_id
from chatdesk.session.library import Library, Memory
from chatdesk.session.session import Session
from chatdesk.session.text import mend
from chatdesk.session.times import in_utc
from chatdesk.session.values import Decision


def text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InvalidInputError(f"`{name}` must be a string, not {type(value).__name__}. Nothing was changed.")
    return mend(value)


def chat_id(value: object) -> str:
    return text(value, "session_id")


def new_message(role: str, words: str, tool_calls: Any) -> Message:
    if role not in (USER, ASSISTANT, TOOL):
        raise InvalidInputError(
            f"There is no role {role!r}. Use user, assistant or tool; a system prompt is given to create_session."
        )
    said = text_parts(text(words, "text"))
    calls = [tool_calls] if isinstance(tool_calls, Mapping | str) else tool_calls or ()
    return Message(id=new_id(), role=role, parts=(*said, *map(_call_part, calls)))


def _call_part(call: object) -> Part:
    """OpenAI's shape, or a flat one such as Anthropic's. Keys that mean nothing here are kept as the arguments."""
    if isinstance(call, results.ToolCall):
        call = vars(call)
    if not isinstance(call, Mapping):
        raise InvalidInputError('Each tool call must be a dictionary, such as {"name": "add", "arguments": {"a": 1}}.')
    inner = call["function"] if isinstance(call.get("function"), Mapping) else call
    rest = {key: value for key, value in inner.items() if key not in ("id", "type", "name")}
    arguments = next(iter(rest.values())) if len(rest) == 1 and rest.keys() <= {"arguments", "input", "args"} else rest
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False, default=str)
    return Part(TOOL_CALL, mend(encoded), name=mend(str(inner.get("name") or "")), call_id=str(call.get("id") or ""))


def message(inner: Message, fetched: Iterable[Excerpt] = ()) -> results.Message:
    calls = [part for part in inner.parts if part.kind == TOOL_CALL]
    output = "\n\n".join(part.text for part in inner.parts if part.kind == TOOL_RESULT) if inner.role == TOOL else ""
    return results.Message(
        id=inner.id,
        role=inner.role,
        text=inner.text or output,
        created_at=in_utc(inner.at),
        model=inner.model,
        tool_calls=[results.ToolCall(id=call.call_id, name=call.name, arguments=call.text) for call in calls],
        ending=inner.ending,
        citations=[results.Citation(url=c.url, title=c.title) for c in inner.citations if not c.is_passage],
        sources=[results.Passage(**excerpt.public) for excerpt in fetched],
    )


def session_info(card: Card) -> results.SessionInfo:
    return results.SessionInfo(
        id=card.id,
        title=card.title,
        message_count=card.message_count,
        created_at=in_utc(card.created_at),
        updated_at=in_utc(card.updated_at),
    )


def session(inner: Session, fetched: Mapping[str, list[Excerpt]]) -> results.Session:
    return results.Session(
        id=inner.id,
        title=inner.title,
        message_count=len(inner.messages),
        created_at=in_utc(inner.created_at),
        updated_at=in_utc(inner.updated_at),
        system=inner.system,
        messages=[message(said, fetched.get(said.id, ())) for said in inner.messages],
        archives=[archive(found) for found in archives(inner)],
        brief=results.Brief(**msgspec.structs.asdict(inner.get(fields.BRIEF))),
        decisions=[decision(*entry) for entry in decisions_of(inner).items()],
    )


def archive(inner: Archive) -> results.Archive:
    return results.Archive(
        start=inner.first - 1,
        stop=inner.last,
        summary=inner.summary.text,
        author=inner.summary.author,
        size=inner.size,
        created_at=in_utc(inner.summary.at),
    )


def decision(decision_id: str, inner: Decision) -> results.Decision:
    return results.Decision(
        id=decision_id,
        title=inner.title,
        context=inner.context,
        options=inner.options,
        choice=inner.choice,
        rationale=inner.rationale,
        consequences=inner.consequences,
        message_id=inner.message,
        created_at=in_utc(inner.at),
    )


def memory(inner: Memory) -> results.Memory:
    return results.Memory(
        id=inner.id,
        text=inner.text,
        tags=list(inner.tags),
        code=inner.code,
        confidence=inner.confidence,
        scope=inner.scope,
        session_id=inner.source_session or None,
        message_id=inner.source_message or None,
        local_only=inner.local_only,
        always=inner.always,
        created_at=in_utc(inner.at),
    )


def context(measured: Measured, library: Library) -> results.Context:
    inner = replace(measured.context, pieces=tuple(p for p in measured.context.pieces if p.kind is not Kind.DATE))
    system = [{"role": "system", "content": inner.system}] if inner.system else []
    recalled = [library.find(Memory, piece.id) for piece in inner.of_kind(Kind.MEMORY)]
    return results.Context(
        messages=[*system, *({"role": said.role, "content": said.text} for said in inner.turns)],
        tokens=measured.tokens,
        window=measured.audience.budget.window,
        memories=[memory(found) for found in recalled if found],
    )


def branch(inner: Branch) -> results.Branch:
    return results.Branch(
        id=inner.id,
        parent=inner.parent,
        name=inner.label.name if inner.label else "",
        purpose=inner.label.purpose if inner.label else "",
        current=inner.current,
        messages=[message(said) for said in inner.messages],
    )


def statistics(inner: Statistics) -> results.Statistics:
    counts = inner.tokens_by_model.items()
    return results.Statistics(
        messages=inner.messages,
        archived=inner.archived,
        branches=inner.branches,
        memories=inner.memories,
        decisions=inner.decisions,
        tokens_by_model={model: results.TokenCounts(input=read, output=written) for model, (read, written) in counts},
        tokens_saved=inner.tokens_saved,
        size=inner.size,
        created_at=in_utc(inner.first_at),
        updated_at=in_utc(inner.last_at),
        requests=inner.spent.requests,
        cost=inner.spent.cost,
        estimated_requests=inner.spent.estimated,
        unpriced_requests=inner.spent.unpriced,
    )
