"""Cutting Markdown into segments that can be parsed alone.

A long reply is parsed only where it is in view, and a streaming one only in its last segment. The cuts depend on
nothing but the text, so a reply looks the same however it arrived.
"""

import re
from typing import NamedTuple

import pyromark

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
_SHORTEST = 1200  # Characters. A segment this long is parsed in half a millisecond.
_LONGEST = 3000  # Past this, a list or a table is cut too.
_ITEM = r"(?:[-*+]|[0-9]{1,9}[.)])(?:[ \t\n]|\Z)"
_BETWEEN_BLOCKS = re.compile(rf"\n[ \t]*\n(?=\S)(?!{_ITEM})")
_BETWEEN_ITEMS_OR_ROWS = re.compile(rf"\n[ \t]*\n(?=\S)(?!{_ITEM})|\n(?=\||(?!1[.)]){_ITEM})")
_FENCE = re.compile(r"```|~~~|-->|</(?:pre|script|style|textarea)>")
_TABLE_HEAD = re.compile(r"^[^\n]+\n(?=[^\n]*\|)[ \t|:]*-[-|: \t]*\n", re.MULTILINE)
_MAX_DEFINITIONS = 500
_MAX_TRIES = 12  # Each one parses the segment so far, and a listing can be full of false fences.


class Segment(NamedTuple):
    """`table` is the segment in which this one's first rows began; `source` then repeats that table's head."""

    source: str
    start: int = 0
    definitions: str = ""
    table: "Segment | None" = None
    follows_item: bool = False


def split(text: str) -> list[Segment]:
    if len(text) <= _SHORTEST:
        return [Segment(text)]
    definitions = _definitions(text)
    segments: list[Segment] = []
    start, head, table, follows_item = 0, "", None, False
    while True:
        end = _next_cut(text, start, head)
        source = head + text[start:end]
        segments.append(Segment(source, start, definitions if "[" in source else "", table, follows_item))
        if end == len(text):
            return segments
        unbroken = text[end - 2] != "\n"
        if text[end] == "|" and unbroken and (heads := _TABLE_HEAD.findall(source)) and _ends_in_table(source):
            head, table = heads[-1], table if table and heads == [head] else segments[-1]
        else:
            head, table = "", None
        start, follows_item = end, unbroken and table is None


def _next_cut(text: str, start: int, head: str) -> int:
    place = start + _SHORTEST
    for _ in range(_MAX_TRIES):
        found = _BETWEEN_BLOCKS.search(text, place, start + _LONGEST + 20)
        if found is None or found.end() > start + _LONGEST:
            found = _BETWEEN_ITEMS_OR_ROWS.search(text, max(place, start + _LONGEST - 2))
        if found is None:
            return len(text)
        if _can_end(head + text[start : found.end()]):
            return found.end()
        # Inside a code block, nothing is worth trying before the next fence.
        fence = _FENCE.search(text, found.end())
        if fence is None:
            break
        place = fence.end()
    return len(text)


def _can_end(source: str) -> bool:
    """Whether a new paragraph could start here, by the parser's own word."""
    return pyromark.html(source + "\n\nx", options=OPTIONS).endswith("<p>x</p>\n")


def _ends_in_table(source: str) -> bool:
    return pyromark.html(source, options=OPTIONS).endswith("</table>\n")


def _definitions(text: str) -> str:
    """The link definitions of the whole text, since a link may be in another segment than its address."""
    if "]:" not in text:
        return ""
    found = list(pyromark.reference_definitions(text, options=OPTIONS).items())[:_MAX_DEFINITIONS]
    usable = [(label, link["dest"]) for label, link in found if not re.search(r"[<>\\\n]", label + link["dest"])]
    return "".join([f"[{label}]: <{address}>\n\n" for label, address in usable])
