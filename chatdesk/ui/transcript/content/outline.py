"""What an entry consists of: sections, each of which becomes blocks only when it is needed."""

import json

from msgspec import Struct

from chatdesk.markup.blocks import Block, listing_blocks
from chatdesk.markup.details import stretches
from chatdesk.markup.markdown import parse_segment
from chatdesk.markup.prompts import folded_blocks, is_long, prompt_blocks
from chatdesk.markup.segments import Segment, split
from chatdesk.session import events, steps
from chatdesk.session.events import Message, Part
from chatdesk.translation import tr
from chatdesk.ui.transcript.content import call_rows, source_list, wording
from chatdesk.ui.transcript.content.controls import Attachments, Command, Editing, Fold, Footer, Offer, Verb
from chatdesk.ui.transcript.content.conversation import Compressed, Facts, TranscriptItem, Unanswered

THINKING = "thinking"  # The fold of reasoning that is still being written. It alone starts open.
_LARGEST_TIDIED_JSON = 20_000


class OwnWords(Struct, frozen=True):
    source: str


class ToolText(Struct, frozen=True):
    source: str


class Section(Struct, frozen=True):
    """One inside a `fold` is shown only while that is open. Sections keep their places as folds open and close."""

    content: Segment | OwnWords | ToolText | tuple[Block, ...]
    fold: str = ""

    @property
    def source(self) -> str:
        """The words that were said, as they were written. Empty for controls."""
        return self.content.source if isinstance(self.content, Segment | OwnWords | ToolText) else ""

    def blocks(self) -> list[Block]:
        if isinstance(self.content, Segment):
            return parse_segment(self.content)
        if isinstance(self.content, OwnWords):
            return prompt_blocks(self.content.source)
        if isinstance(self.content, ToolText):
            return listing_blocks(*_tidied(self.content.source))
        return list(self.content)


def outline(
    entry: TranscriptItem, facts: Facts, opened: frozenset[str] = frozenset(), editor_height: int = 0
) -> list[Section]:
    if isinstance(entry, Unanswered):
        return [Section((wording.unanswered(entry), Footer()))]
    if isinstance(entry, Compressed):
        head = Section((wording.compressed(entry, "summary" in opened), *wording.files_put_away(entry)))
        return [head, *_markdown(entry.summary, "summary"), Section((Footer(),))]
    citations = facts.citations or entry.citations
    cited = [Section(source_list.source_blocks(citations, source_list.FOLD in opened))] if citations else []
    said = body(entry, opened, is_live=facts.live is not None)
    if facts.is_document:
        return [Section(()), *said, *cited, Section((Footer(),))]
    head = Section(wording.notes_before(entry, facts))
    if editor_height:
        return [head, Section((Editing(height=editor_height),))]
    tail = Section((*wording.notes_after(entry, facts), wording.footer(entry, facts)))
    return [head, *said, *cited, tail]


def body(message: Message, opened: frozenset[str] = frozenset(), is_live: bool = False) -> list[Section]:
    """The message's own parts. They follow one section of notes in its outline."""
    sections, times = [], iter(message.thought)
    calls = {id(call.asked): call for call in steps.calls_in(message.parts)}
    in_rows = {id(part) for call in calls.values() for part in (call.result, *call.files)}
    attachments = tuple(part for part in message.attachments if id(part) not in in_rows)
    files = Section((Attachments(parts=attachments, on_right=message.role == events.USER),))
    if attachments and message.role == events.USER:
        sections.append(files)
    for number, part in enumerate(message.parts):
        if call := calls.get(id(part)):
            sections += _call(call, str(number), opened, is_live)
        elif part.kind != events.ATTACHMENT and id(part) not in in_rows:
            thinking = is_live and part is message.parts[-1] and part.kind == events.REASONING
            seconds = next(times, 0) if part.kind == events.REASONING else 0
            sections += _part(part, message.role, THINKING if thinking else str(number), opened, thinking, seconds)
    if attachments and message.role != events.USER:
        sections.append(files)
    return sections


def _call(call: steps.Call, fold: str, opened: frozenset[str], is_live: bool) -> list[Section]:
    sections = [Section((call_rows.row(call, fold, fold in opened, is_live),))]
    sections.append(Section(ToolText(_unix(call.asked.text) or "{}"), fold))
    if call.result and call.result.text:
        sections.append(Section(ToolText(_unix(call.result.text)), fold))
    elif call.result is None and call.asked.server and not is_live:
        sections.append(Section((call_rows.no_result(),), fold))
    if call.files:
        sections.append(Section((Attachments(parts=tuple(call.files), on_right=False),), fold))
    return sections


def _part(part: Part, role: str, fold: str, opened: frozenset[str], thinking: bool, seconds: int) -> list[Section]:
    if part.kind == events.TEXT and role != events.TOOL:
        if role == events.USER:
            return _prompt(_unix(part.text).strip("\n"), fold, fold in opened) if part.text else []
        return _words(_unix(part.text), fold, opened)
    head = Section((wording.fold(part, fold, fold in opened, thinking, seconds),))
    if part.kind == events.REASONING:
        return [head, *_markdown(part.text, fold)]
    return [head, Section(ToolText(_unix(part.text)), fold)]


def _prompt(text: str, fold: str, is_open: bool) -> list[Section]:
    if not is_long(text):
        return [Section(OwnWords(text))]
    label = tr("Show less") if is_open else tr("Show all")
    button = Fold(
        offer=Offer(Command(Verb.FOLD, fold), label, "chevron-up" if is_open else "chevron-down"), is_own=True
    )
    return [Section(() if is_open else tuple(folded_blocks(text))), Section(OwnWords(text), fold), Section((button,))]


def _words(text: str, name: str, opened: frozenset[str]) -> list[Section]:
    sections = []
    for number, (segments, summary) in enumerate(stretches(text)):
        fold = summary and f"{name}/{number}"
        if fold:
            icon = "chevron-down" if fold in opened else "chevron-right"
            sections.append(Section((Fold(offer=Offer(Command(Verb.FOLD, fold), summary, icon, summary)),)))
        sections += [Section(segment, fold) for segment in segments]
    return sections


def _markdown(text: str, fold: str) -> list[Section]:
    return [Section(segment, fold) for segment in split(_unix(text))]


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _tidied(text: str) -> tuple[str, str]:
    """A tool's arguments or output with its language. JSON on one line is indented."""
    if len(text) <= _LARGEST_TIDIED_JSON and text.startswith(("{", "[")):
        try:
            value = json.loads(text)
            tidy = text if "\n" in text or "\\u" in text else json.dumps(value, indent=2, ensure_ascii=False)
        except (ValueError, RecursionError):
            return "", text
        return "json", tidy
    return "", text
