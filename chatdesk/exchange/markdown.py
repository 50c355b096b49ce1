"""Messages as Markdown, for the clipboard and for exports."""

import re
from collections.abc import Iterable

from chatdesk.session import events
from chatdesk.session.events import Message, Part
from chatdesk.session.titles import one_line

EXPORT_MARK = "<!-- chatdesk {} -->"  # Above each heading of an export, so that it can be imported again.
_SPEAKERS = {events.USER: "You", events.ASSISTANT: "Assistant", events.TOOL: "Tool", events.NOTE: "Note"}
_ENDINGS = {
    events.CUT_SHORT: "This reply was cut short.",
    events.STOPPED: "This reply was stopped.",
    events.FAILED: "This reply failed before its end.",
    events.INTERRUPTED: "This reply was interrupted.",
}
_FENCE_LINE = re.compile(r"^( {0,3})(`{3,}|~{3,})(.*)$", re.MULTILINE)
_INLINE_MARKS = re.compile(r"[\\`*\[\]<>&#~|]|(?<![^\W_])_|_(?![^\W_])")


def messages_as_markdown(messages: Iterable[Message], *, details: bool = False) -> str:
    """Each message under its speaker's heading. `details` adds reasoning and tool traffic."""
    return "\n\n".join(message_as_markdown(message, details=details) for message in messages) + "\n"


def message_as_markdown(message: Message, *, details: bool = False) -> str:
    shown = [part for part in message.parts if details or part.kind in (events.TEXT, events.ATTACHMENT)]
    blocks = [f"## {literal(speaker(message))}", *map(_part, shown)]
    if remark := remark_on(message):
        blocks.append(f"*{remark}*")
    return "\n\n".join(block for block in blocks if block)


def speaker(message: Message) -> str:
    name = _SPEAKERS.get(message.role, message.role)
    return f"{name} ({message.model})" if message.model and message.role == events.ASSISTANT else name


def remark_on(message: Message) -> str:
    return "This message was erased." if message.erased else _ENDINGS.get(message.ending, "")


def caption(part: Part) -> str:
    """What a part other than plain text is called."""
    names = {events.REASONING: "Reasoning", events.TOOL_CALL: "Tool call", events.TOOL_RESULT: "Tool result"}
    kind = names.get(part.kind, "Attachment" if part.kind == events.ATTACHMENT else part.kind)
    return f"{kind}: {part.name}" if part.name else kind


def literal(text: str) -> str:
    """One line that a Markdown reader shows as it is."""
    return _INLINE_MARKS.sub(r"\\\g<0>", one_line(text))


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in re.split(r"\r\n|\r|\n", text))


def with_fences_closed(text: str) -> str:
    """A reply that stops inside a code block would otherwise swallow every message after it."""
    opened = indent = ""
    for spaces, fence, rest in _FENCE_LINE.findall(text):
        if not opened and not (fence[0] == "`" and "`" in rest):
            opened, indent = fence, spaces
        elif opened and fence.startswith(opened) and not rest.strip():
            opened = ""
    return f"{text}\n{indent}{opened}" if opened else text


def _part(part: Part) -> str:
    if part.kind == events.TEXT:
        return with_fences_closed(part.text)
    heading = f"*{literal(caption(part))}*"
    if part.kind == events.ATTACHMENT or not part.text:
        return heading
    return quoted(f"{heading}\n\n{part.text if part.kind == events.REASONING else fenced(part.text)}")
