"""The stretches of a reply that its author put in <details>, to be shown only when they are asked for."""

from itertools import islice
from typing import NamedTuple

from chatdesk.markup.mending import with_fences_nested
from chatdesk.markup.plain import without_markdown
from chatdesk.markup.segments import Segment, can_end, definitions_in, split
from chatdesk.patterns import lazily

_MOST_TAGS = 200
_LONGEST_SUMMARY = 70  # It becomes a button, so a longer one would be cut off.
_TAG = lazily(r"(?im)^ {0,3}<details( open)?>|</details>(?=[ \t]*$)")
_SUMMARY = lazily(r"(?is)\s*<summary>(.{1,300}?)</summary>")


class Stretch(NamedTuple):
    """With a `summary`, it is folded."""

    segments: list[Segment]
    summary: str = ""


def stretches(text: str) -> list[Stretch]:
    """Details within others, marked `open`, or without a short summary are left among the words around them."""
    if "<summary>" not in text:
        return [Stretch(split(text))]
    text = with_fences_nested(text)
    found: list[tuple[str, str]] = []
    start = outside_code = depth = 0
    summary = ""
    for tag in islice(_TAG.finditer(text), _MOST_TAGS):
        if not can_end(text[outside_code : tag.start()]):
            continue
        outside_code = tag.start()
        if tag[0].startswith("</"):
            depth = max(0, depth - 1)
            if summary and not depth:
                found.append((text[start : tag.start()], summary))
                start, summary = tag.end(), ""
        elif (
            (depth := depth + 1) == 1 and tag[0][0] == "<" and not tag[1] and (head := _SUMMARY.match(text, tag.end()))
        ):
            words = " ".join(without_markdown(head[1]).split())
            if 0 < len(words) <= _LONGEST_SUMMARY:
                found.append((text[start : tag.start()], ""))
                start, summary = head.end(), words
    definitions = definitions_in(text)
    return [
        Stretch(split(source.lstrip("\n") if source.startswith("\n\n") else source.lstrip(), definitions), summary)
        for source, summary in [*found, (text[start:], summary)]
        if summary or source.strip()
    ]
