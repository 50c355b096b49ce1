"""Cutting Markdown into segments that can be parsed alone.

A long reply is parsed only where it is in view, and a streaming one only in its last segment. The cuts depend on
nothing but the text, so a reply looks the same however it arrived.
"""

import re
from itertools import islice
from typing import NamedTuple

import pyromark

from chatdesk.markup.blocks import Join
from chatdesk.markup.mending import PAD, mended, with_fences_nested, with_tags_inline
from chatdesk.patterns import lazily

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_FOOTNOTES
)
SAMPLED_ROWS = 20  # A table's columns are sized to this many.
_SHORTEST = 1000  # Characters. A segment this long is parsed in half a millisecond.
_LONGEST = 2000  # Past this, a list or a table is cut too.
_LONGEST_PARAGRAPH = 5000  # Past this, so is a paragraph, at the end of a line or a sentence.
_ITEM = r"(?:[-*+]|[0-9]{1,9}[.)])(?:[ \t\n]|\Z)"
_ROW = r"\|(?![-:| \t]*(?:\n|\Z))"  # Not the line of dashes, which a head cannot do without.
_BETWEEN_BLOCKS = lazily(rf"\n[ \t]*\n(?=\S)(?!{_ITEM})")
_BETWEEN_ITEMS_OR_ROWS = lazily(rf"\n[ \t]*\n(?=\S)(?!{_ITEM})|\n(?={_ROW}|(?!1[.)]){_ITEM})")
# Finds all of those and more. Without lookaheads, it is several times as fast over a megabyte of short lines.
_MAYBE_BETWEEN = lazily(r"\n(?:[-*+|]|\n\S|\n\n\n++|[0-9][0-9]*+[.)]|[ \t][ \t]*+\n\S)")
_BETWEEN_SENTENCES = lazily(r"(?:\n|[.!?] |。)(?=[^\W\d_])")
_UNLETTERED_LINE = lazily(r"\n[\W\d_]")
_PAIRED_MARKS = ("**", "*", "`", "$", "~~")
_FENCE = lazily(r"```|~~~|-->|</(?:pre|script|style|textarea)>")
_LASTING = lazily(r"```|~~~|<[!?psStTP]")  # Opens a block that a blank line does not end.
_TABLE_HEAD = lazily(r"^[^\n]+\n(?=[^\n]*\|)[ \t|:]*-[-|: \t]*\n", re.MULTILINE)
_FOOTNOTE = lazily(r"\[\^([\w-]{1,40})\]:")
_NUMBERED_FOOTNOTE = lazily(r"\[\^([0-9]{1,4})\]")
_JOINS = {"\n": Join.LINE, " ": Join.SPACE}
_MAX_DEFINITIONS = 500
_MAX_TRIES = 12  # Each one parses the segment so far, and a listing can be full of false fences.


class Segment(NamedTuple):
    """Where its first rows carry on a table, `table` is how that began and `source` repeats its head."""

    source: str
    definitions: str = ""
    table: str = ""
    join: Join = Join.PARAGRAPH


def split(text: str, definitions: str = "") -> list[Segment]:
    """`definitions` are those of the whole, where the text is only a part."""
    text = with_fences_nested(text)
    if len(text) <= _SHORTEST:
        return [Segment(text, definitions)]
    definitions = definitions or definitions_in(text)
    segments: list[Segment] = []
    start, table, join, boundary = 0, "", Join.PARAGRAPH, 0
    while True:
        head = "".join([f"{line}\n" for line in table.split("\n", 2)[:2]]) if table else ""
        if boundary < start + _SHORTEST:  # Remembered, since the many cuts of one paragraph would each look for it.
            boundary = _next_boundary(text, start + _SHORTEST)
        end = _sentence_cut(text, start) if boundary > start + _LONGEST_PARAGRAPH else 0
        end = end or (_block_cut(text, start, head, boundary) if boundary < len(text) else len(text))
        source = head + text[start:end]
        segments.append(Segment(source, definitions if "[" in source + table else "", table, join))
        if end == len(text):
            return segments
        after_blank_line = source[:-1].rstrip(" \t").endswith("\n")
        join = Join.PARAGRAPH if after_blank_line else _JOINS.get(text[end - 1], Join.CUT)
        start, table = end, _open_table(source, table) if text[end] == "|" and join is Join.LINE else ""


def _next_boundary(text: str, place: int) -> int:
    hint = _MAYBE_BETWEEN.search(text, place)
    for _ in range(_MAX_TRIES):  # A long run of blank lines is passed in one step.
        if hint is None or not hint[0].isspace():
            break
        hint = _MAYBE_BETWEEN.search(text, hint.end() - 2)
    found = hint and _BETWEEN_ITEMS_OR_ROWS.search(text, hint.start())
    return found.start() if found else len(text)


def _open_table(source: str, carried: str) -> str:
    """The first rows of the table that a segment ends in, if it does."""
    if carried and "\n\n" not in source:
        return carried
    heads = list(_TABLE_HEAD.finditer(source))
    if not heads or not pyromark.html(mended(source), options=OPTIONS).endswith("</table>\n"):
        return ""
    return "\n".join(source[heads[-1].start() :].split("\n")[: SAMPLED_ROWS + 1])


def _sentence_cut(text: str, start: int) -> int:
    """Only for a segment that is all one plain paragraph, and only where no emphasis, code or formula is open."""
    limit = start + _LONGEST_PARAGRAPH
    for found in islice(_BETWEEN_SENTENCES.finditer(text, start + _SHORTEST, limit), _MAX_TRIES):
        source = text[start : found.end()]
        paragraph = source.rpartition("\n\n")[2]
        if paragraph.count("[") == paragraph.count("]") and not any(
            paragraph.count(mark) % 2 for mark in _PAIRED_MARKS
        ):
            return found.end() if _ends_in_paragraph(source) else 0
    return 0


def _ends_in_paragraph(source: str) -> bool:
    if source[0].isalpha() and not _UNLETTERED_LINE.search(source):  # No other block begins with a letter.
        return True
    return pyromark.html(source, options=OPTIONS).endswith("</p>\n")


def _block_cut(text: str, start: int, head: str, place: int) -> int:
    for _ in range(_MAX_TRIES):
        found = _BETWEEN_BLOCKS.search(text, place, start + _LONGEST + 20)
        if found is None or found.end() > start + _LONGEST:
            found = _BETWEEN_ITEMS_OR_ROWS.search(text, max(place, start + _LONGEST - 2))
        if found is None:
            break
        if can_end(head + text[start : found.end()]):
            return found.end()
        # Inside a code block, nothing is worth trying before the next fence.
        fence = _FENCE.search(text, found.end())
        if fence is None:
            break
        place = fence.end()
    return len(text)


def can_end(source: str) -> bool:
    """Whether a new paragraph could start here, by the parser's own word."""
    if not _LASTING.search(source):
        return True
    return pyromark.html(with_tags_inline(source) + "\n\nx", options=OPTIONS).endswith("<p>x</p>\n")


def definitions_in(text: str) -> str:
    """The link definitions of the whole text, since a link may be in another segment than its address."""
    if "]:" not in text:
        return ""
    found = list(pyromark.reference_definitions(text, options=OPTIONS).items())[:_MAX_DEFINITIONS]
    usable = [(label, link["dest"]) for label, link in found if not re.search(r"[<>\\\n]", label + link["dest"])]
    return _empty_footnotes(_FOOTNOTE, text) + "".join([f"[{label}]: <{address}>\n\n" for label, address in usable])


def awaited_footnotes(source: str) -> str:
    """Definitions for the numbered footnotes, whose own come only at the end of a streaming reply."""
    return _empty_footnotes(_NUMBERED_FOOTNOTE, source)


def _empty_footnotes(pattern: re.Pattern[str], text: str) -> str:
    """The link definition ends the last of them, which would otherwise take in an indented line."""
    labels = dict.fromkeys(found[1] for found in islice(pattern.finditer(text), _MAX_DEFINITIONS))
    return "".join([f"[^{label}]:\n\n" for label in labels]) + f"[{PAD}]: <>\n\n" * bool(labels)
