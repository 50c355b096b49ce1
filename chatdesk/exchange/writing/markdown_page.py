"""Chats as a Markdown document."""

from collections.abc import Iterable, Iterator, Sequence

from chatdesk.exchange.markdown import EXPORT_MARK, fenced, literal, message_as_markdown, with_fences_closed
from chatdesk.exchange.writing import wording
from chatdesk.exchange.writing.source import Attachments, Chat, Selection, details_of
from chatdesk.session.events import Summary
from chatdesk.session.library import Memory


def write(chats: Iterable[Chat], selection: Selection, _: Attachments) -> Iterator[str]:
    for chat in chats:
        yield from (f"{block}\n\n" for block in _chat(chat) if block)
    shared = [item for item in selection.items if isinstance(item, Memory)]
    yield from (f"{block}\n\n" for block in _memories("#", shared) if block)


def _chat(chat: Chat) -> Iterator[str]:
    session = chat.session
    yield _heading("chat", f"# {literal(session.title)}")
    yield f"*{literal(wording.byline(session))}*"
    if chat.brief:
        yield _heading("brief", "## Brief")
        yield from _captioned(chat.brief)
    if session.system:
        yield _heading("system", "## System prompt")
        yield with_fences_closed(session.system)
    for step in chat.story():
        if isinstance(step, Summary):
            yield _heading("summary", f"## {wording.SUMMARY}")
            yield with_fences_closed(step.text)
        else:
            yield _heading(step.role if step.role.isalpha() else "message", message_as_markdown(step, details=True))
    if chat.decisions:
        yield _heading("decisions", "## Decisions")
    for decision in chat.decisions:
        yield f"### {literal(decision.title)}"
        yield from _captioned(details_of(decision))
    yield from _memories("##", chat.memories)


def _memories(level: str, memories: Sequence[Memory]) -> Iterator[str]:
    for number, memory in enumerate(memories):
        yield "---" if number else _heading("memories", f"{level} Memories")
        yield with_fences_closed(memory.text)
        yield memory.code and fenced(memory.code)
        yield (facts := wording.facts_of(memory)) and f"*{literal(facts)}*"


def _captioned(texts: dict[str, str]) -> Iterator[str]:
    for caption, text in texts.items():
        yield f"**{caption}**\n\n{with_fences_closed(text)}"


def _heading(kind: str, block: str) -> str:
    return f"{EXPORT_MARK.format(kind)}\n{block}"
