"""Chats and memories as an agent gets them: plain data in pages, or Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec

from chatdesk.agents.reach import Reach
from chatdesk.agents.thinking import branch_ids
from chatdesk.errors import InvalidInputError
from chatdesk.exchange.markdown import caption, fenced, with_fences_closed
from chatdesk.session import fields
from chatdesk.session.events import REASONING, TEXT, Message
from chatdesk.session.library import Memory
from chatdesk.session.session import Session
from chatdesk.session.times import in_utc

T = TypeVar("T")
Data = dict[str, Any]
_PAGE_CHARACTERS = 20_000
_ENTRY_CHARACTERS = 150  # About what an entry's ids and names take.


def moment(at: float) -> str:
    return in_utc(at).isoformat(timespec="seconds")


def page_of(items: Sequence[T], page: int, size: int) -> tuple[Sequence[T], Data]:
    pages = max(1, -(-len(items) // size))
    if not 1 <= page <= pages:
        raise InvalidInputError(f"There is no page {page}. Ask for one from 1 to {pages}.")
    return items[(page - 1) * size : page * size], {"page": page, "pages": pages}


def in_pages(entries: Iterable[Data]) -> list[list[Data]]:
    """A text that is longer than a page is cut, and each later piece is marked `continued`."""
    pages: list[list[Data]] = [[]]
    used = 0
    for entry in entries:
        for start in range(0, len(entry["text"]) or 1, _PAGE_CHARACTERS):
            text = entry["text"][start : start + _PAGE_CHARACTERS]
            if pages[-1] and used + len(text) > _PAGE_CHARACTERS:
                pages.append([])
                used = 0
            pages[-1].append(entry | {"text": text} | ({"continued": True} if start else {}))
            used += len(text) + _ENTRY_CHARACTERS
    return pages


def entries(session: Session, reach: Reach) -> Iterator[Data]:
    """The brief, the messages of every branch, and the decisions."""
    if brief := _captioned(msgspec.structs.asdict(session.get(fields.BRIEF))):
        yield {"role": "brief", "text": brief}
    branches, previous = branch_ids(session), None
    for message in reach.messages(session):
        entry = {"id": message.id, "role": message.role, "text": _words(message)}
        if message.id in branches:
            entry["branch_id"] = branches[message.id]
        if message.parent and message.parent != previous and reach.shows(session, message.parent):
            entry["follows"] = message.parent
        yield entry | (msgspec.to_builtins(session.get(fields.THOUGHT.of(message.id))) or {})
        previous = message.id
    for decision in reach.decisions(session):
        texts = {name: getattr(decision, name) for name in fields.NOTES[fields.DECISION.prefix]}
        yield {"role": "decision", "text": _captioned(texts)}


def of_memory(memory: Memory) -> Data:
    return {
        "id": memory.id,
        "content": memory.text,
        "tags": memory.tags,
        "confidence": memory.confidence,
        "language": memory.language,
        "has_code": bool(memory.code),
        "code_snippet": memory.code,
        "created_at": moment(memory.at),
        "session_id": memory.source_session,
    }


def as_markdown(title: str, said: Iterable[Data], memories: Iterable[Memory]) -> str:
    blocks = [f"# {title}"]
    for entry in said:
        facts = ", ".join(f"{name}: {value}" for name, value in entry.items() if name not in ("role", "text"))
        blocks += [f"## {entry['role'].capitalize()}", facts, with_fences_closed(entry["text"])]
    for memory in memories:
        tags = ", ".join(memory.tags)
        blocks += ["## Memory", tags and f"tags: {tags}", with_fences_closed(memory.text)]
        blocks.append(memory.code and fenced(memory.code))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _words(message: Message) -> str:
    parts = (part for part in message.parts if part.kind != REASONING)
    return "\n\n".join(part.text if part.kind == TEXT else f"[{caption(part)}]\n{part.text}" for part in parts)


def _captioned(texts: dict[str, str]) -> str:
    return "\n\n".join(f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in texts.items() if text)
