"""From a conversation to the events of a session.

Every id derives from the source, so importing twice, or on two computers, gives one chat. A message's id covers its
words and its parent's id: one that was edited in place since the last export arrives as a branch instead of being lost.
Clocks are 0, so whatever the user does outranks an import; between exports, the newer holds.
"""

import re
from collections import Counter

import msgspec

from chatdesk.exchange.importer.reading.findings import Conversation, Empty, ImportedChat, session_id_of
from chatdesk.exchange.importer.reading.shaping import Draft, Shape
from chatdesk.session import events, fields
from chatdesk.session.events import Assignment, Event, Message, Part, Summary, encode_event
from chatdesk.session.ids import derived_id
from chatdesk.session.library import Item, Memory
from chatdesk.session.registers import Edit
from chatdesk.session.text import mend
from chatdesk.session.titles import one_line, shorten, title_from
from chatdesk.session.values import Brief

_MAX_TITLE = 300  # In a report.
# What a model adds when it is asked for a title. No other Markdown is read, since people name chats too.
_MARKS = re.compile(r"^#{1,6} |(?<!\w)\*\*([^\s*](?:[^*]{0,300}[^\s*])?)\*\*(?!\w)")
_PLACEHOLDER_TITLES = {"new chat", "new thread", "new conversation", "untitled", "untitled session"}


class Packer:
    """Packs the conversations of one file. `fallback_time` dates those that have no time at all."""

    def __init__(self, fallback_time: float) -> None:
        self._fallback_time = fallback_time
        self._look_alikes: Counter[str] = Counter()

    def pack(self, conversation: Conversation) -> ImportedChat | Empty:
        times = [node.at for node in conversation.nodes if node.at]
        created = conversation.created_at or min(times, default=conversation.updated_at or self._fallback_time)
        updated = max([conversation.updated_at, *times]) or max(created, self._fallback_time)
        shape = Shape(conversation.nodes, created, grows=conversation.grows)
        current = shape.current(conversation.current)
        if current is None:
            return Empty(conversation.origin)
        if not times:
            current.node.at = conversation.updated_at or created  # The list of chats is ordered by messages' times.
        opening = next(filter(_words, shape.drafts), shape.drafts[0])
        session_id = self._session_id(conversation, opening)
        messages = _messages(session_id, shape.drafts, conversation.grows)
        summaries, unplaced = _summaries(conversation, shape, messages)
        title = _MARKS.sub(r"\1", one_line(mend(conversation.title)))
        system = "\n\n".join(dict.fromkeys(filter(None, [conversation.system.strip(), *shape.system_prompts()])))
        edits = [
            fields.CREATED.to(created),
            fields.ORIGIN.to(conversation.origin),
            fields.LEAF.to(messages[current].id),
            # A placeholder gives way to a title that a model suggests later.
            (fields.SUGGESTED_TITLE if title.lower() in _PLACEHOLDER_TITLES else fields.TITLE).to(title),
            fields.SYSTEM.to(system),
            fields.BRIEF.to(Brief(background=unplaced)),
            *conversation.edits,
        ]
        by_key = {edit.key: edit for edit in edits if edit.value}
        assignments = [_assignment(session_id, edit, updated) for edit in by_key.values()]
        packed: list[Event] = [*assignments, *messages.values(), *summaries]
        return ImportedChat(
            id=session_id,
            origin=conversation.origin,
            title=shorten(title, _MAX_TITLE) or title_from(messages[opening].text),
            updated_at=current.node.at,
            message_count=len(messages),
            events=[encode_event(event) for event in packed],
            items=[belonging_to(session_id, item) for item in conversation.items],
            blobs=conversation.blobs,
        )

    def _session_id(self, conversation: Conversation, first: Draft) -> str:
        if conversation.key and conversation.unique:
            return session_id_of(conversation.origin, conversation.key)
        likeness = derived_id(conversation.key, _words(first))
        self._look_alikes[likeness] += 1
        return session_id_of(conversation.origin, likeness, str(self._look_alikes[likeness]))


def belonging_to(session_id: str, item: Item) -> Item:
    if isinstance(item, Memory):
        return msgspec.structs.replace(item, scope="chat", scope_id=session_id, source_session=session_id)
    return item


def _messages(session_id: str, drafts: list[Draft], grows: bool) -> dict[Draft, Message]:
    messages: dict[Draft, Message] = {}
    siblings: Counter[Draft | None] = Counter()
    for draft in drafts:
        parent, node, rank = messages[draft.parent] if draft.parent else None, draft.node, siblings[draft.parent]
        siblings[draft.parent] += 1
        # A result that comes after its call was saved must make another message, or it would never be saved.
        content = _words(draft) or "\0" * sum(grows and part.kind == events.TOOL_RESULT for part in draft.parts)
        message_id = derived_id(parent.id if parent else session_id, node.key, draft.role, content)
        messages[draft] = Message(
            id=message_id,
            at=node.at,
            role=draft.role,
            parent=parent.id if parent else None,
            depth=parent.depth + 1 if parent else 0,
            rank=rank,
            parts=_with_call_ids(message_id, draft.parts),
            model=node.model if draft.role == events.ASSISTANT else "",
            usage=node.usage,
            ending=node.ending,
        )
    return messages


def _words(draft: Draft) -> str:
    return "\n\n".join([part.text for part in draft.parts if part.kind == events.TEXT])


def _with_call_ids(message_id: str, parts: list[Part]) -> tuple[Part, ...]:
    """Ties each result to the call before it, where the source does so only by their order."""
    tied, open_call = list(parts), ""
    for number, part in enumerate(parts):
        if part.kind == events.TOOL_CALL:
            open_call = part.call_id or f"call_{message_id[:12]}_{number}"
        if part.kind in (events.TOOL_CALL, events.TOOL_RESULT) and not part.call_id:
            tied[number] = msgspec.structs.replace(part, call_id=open_call)
    return tuple(tied)


def _summaries(conversation: Conversation, shape: Shape, messages: dict[Draft, Message]) -> tuple[list[Summary], str]:
    """Also the text of a summary whose messages are gone: as background, the model is still told of it."""
    summaries, unplaced = [], []
    covered_by: dict[Draft, str] = {}
    for key, text in conversation.summaries:
        end = shape.at_or_above(key)
        if end is None:
            unplaced.append(text)
            continue
        sources: list[str] = []
        draft: Draft | None = end
        while draft:
            sources.append(covered_by.get(draft, messages[draft].id))
            draft = None if draft in covered_by else draft.parent
        last = messages[end]
        summary_id = covered_by[end] = derived_id(last.id, "summary", text)
        summaries.append(Summary(id=summary_id, at=last.at, upto=last.id, text=text, sources=tuple(reversed(sources))))
    return summaries, "\n\n".join(unplaced)


def _assignment(session_id: str, edit: Edit, at: float) -> Assignment:
    # The time is in the id so that a title can change back to an earlier one.
    event_id = derived_id(session_id, edit.key, msgspec.json.encode(edit.value).decode(), repr(at))
    return Assignment(id=event_id, at=at, key=edit.key, value=edit.value)
