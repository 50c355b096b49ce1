"""Blocks as HTML in which text stays text: no tag or address that a message holds can load or run anything.

The tags are the plain ones that mail programs, word processors and Qt read too.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from chatdesk.markup.blocks import (
    Block,
    Container,
    Formula,
    Join,
    Lines,
    Listing,
    Prose,
    Rule,
    Span,
    Style,
    TableRow,
    Typed,
)
from chatdesk.markup.direction import is_right_to_left

_TAGS = {
    Style.CODE: "code", Style.STRONG: "strong", Style.EMPHASIS: "em", Style.STRUCK: "s", Style.UNDERLINED: "u",
    Style.BELOW: "sub", Style.ABOVE: "sup",
}  # fmt: skip
_OPENABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_TABLE = '<table border="1" cellspacing="0" cellpadding="6" style="border-collapse: collapse">'
# A spreadsheet would run a formula, and drop digits of a postcode, a telephone number or a long id.
_NO_NUMBER = re.compile(r"[=@].*|[-+](?![\d.,%]*\Z).*|0\d+|\+\d{7,}|\d{16,}", re.DOTALL)
_AS_TEXT = """ sdnum="1033;0;@" style='mso-number-format: "\\@"'"""  # For LibreOffice, and for Excel.
_LINE_WITH_EQUALS = re.compile(r"(?:^|<br>)(?><(?!br>)[^>]*+>|[^\S\n]|&#x200e;)*+=", re.MULTILINE)


class Manner(NamedTuple):
    """How formulas and blocks of code become HTML, and by how many levels headings are lowered."""

    formula: Callable[[str], str] = escape
    code: Callable[[str, str], str] = lambda language, code: f"<pre>{escape(code)}</pre>"
    lowered: int = 0


def as_html(blocks: Iterable[Block], manner: Manner = Manner()) -> str:  # noqa: B008 (It cannot be changed.)
    return "".join(_pieces(blocks, manner))


def for_pasting(blocks: Iterable[Block]) -> str:
    """A spreadsheet runs a line that starts with `=`, unless it lies in a cell that is marked as text."""
    return "".join(
        f'<table border="0" cellspacing="0" cellpadding="0"><tr><td{_AS_TEXT}>{piece}</td></tr></table>'
        if not piece.startswith(_TABLE) and _LINE_WITH_EQUALS.search(piece)
        else piece
        for piece in _pieces(blocks, Manner())
    )


def cells_as_html(rows: Iterable[Sequence[str]]) -> str:
    """A table of plain cells."""

    def cell(text: str) -> str:
        return f"<td{_kind(text)}>{'<br>'.join(escape(text).splitlines())}</td>"

    lines = [f"<tr>{''.join(map(cell, row))}</tr>" for row in rows]
    return f"{_TABLE}{''.join(lines)}</table>"


def _pieces(blocks: Iterable[Block], manner: Manner) -> Iterator[str]:
    inside: list[Container] = []
    for run in _runs(blocks):
        yield from _move(inside, run[0])
        yield _element(run, manner)
    yield from map(_closer, reversed(inside))


def _runs(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """The blocks into which one paragraph, listing or table was cut."""
    run: list[Block] = []
    for block in blocks:
        if run and not _carries_on(block, run[-1]):
            yield run
            run = []
        run.append(block)
    if run:
        yield run


def _carries_on(block: Block, last: Block) -> bool:
    if isinstance(block, Lines):
        return isinstance(last, Listing) or (isinstance(last, Lines) and not last.last)
    if isinstance(block, Typed):
        return isinstance(last, Typed) and not block.first
    is_new = block.join is Join.PARAGRAPH or any(container.opens for container in block.inside)
    return type(block) is type(last) and not is_new and len(block.inside) == len(last.inside)


def _move(inside: list[Container], block: Block) -> Iterator[str]:
    """Close and open lists and quotes until they are those around the block."""
    wanted, kept = block.inside, 0
    while kept < min(len(inside), len(wanted)) and not wanted[kept].opens and _alike(inside[kept], wanted[kept]):
        kept += 1
    while len(inside) > kept:
        left = inside.pop()
        if len(inside) == kept < len(wanted) and not left.is_quote and _follows(wanted[kept], left):
            inside.append(wanted[kept])
            yield f"</li><li>{_tick(wanted[kept])}"
            break
        yield _closer(left)
    for container in wanted[len(inside) :]:
        inside.append(container)
        side = _direction(block.spans) if isinstance(block, Prose) else ""
        if container.is_quote:
            yield f'<blockquote class="{container.tone or "quote"}"{side}>'
        elif container.digits:
            yield f'<ol start="{_number(container) or 1}"{side}><li>{_tick(container)}'
        else:
            yield f"<ul{side}><li>{_tick(container)}"


def _alike(one: Container, other: Container) -> bool:
    return (one.is_quote, bool(one.digits)) == (other.is_quote, bool(other.digits))


def _follows(item: Container, last: Container) -> bool:
    return _alike(item, last) and (not _number(item) or _number(item) == _number(last) + 1)


def _number(item: Container) -> int:
    return int(item.marker[:-1]) if item.marker.endswith(".") else 0


def _tick(item: Container) -> str:
    return f"{item.marker} " if item.marker in ("☐", "☑") else ""


def _closer(container: Container) -> str:
    return "</blockquote>" if container.is_quote else "</li></ol>" if container.digits else "</li></ul>"


def _element(run: list[Block], manner: Manner) -> str:
    first = run[0]
    if isinstance(first, Listing | Lines):
        lines = [block for block in run if isinstance(block, Lines)]
        code = "".join([block.join.value * (block is not lines[0]) + block.code for block in lines])
        return manner.code(first.language if isinstance(first, Listing) else "", code)
    if isinstance(first, TableRow):
        return f"{_TABLE}{''.join([_row(row, manner) for row in run if isinstance(row, TableRow)])}</table>"
    if isinstance(first, Formula):
        return f'<p class="formula" align="center">{manner.formula(first.source)}</p>'
    if isinstance(first, Rule):
        return "<hr>"
    spans: list[Span] = []
    for block in run:
        spans += [Span(block.join.value)] * (block is not first)
        spans += block.spans if isinstance(block, Prose | Typed) else [Span(block.text)]
    words, side = _inline(spans, manner), _direction(spans)
    if isinstance(first, Typed):
        return f'<p style="white-space: pre-wrap"{side}>{words}</p>'
    if isinstance(first, Prose) and first.heading:
        level = min(6, first.heading + manner.lowered)
        return f"<h{level}{side}>{words}</h{level}>"
    is_item = first.inside and first.inside[-1].marker
    return words if is_item else f"<p{side}>{words}</p>"


def _row(row: TableRow, manner: Manner) -> str:
    tag, cells = "th" if row.is_head else "td", []
    for cell, alignment in zip(row.cells, row.grid.alignments, strict=False):
        side = alignment.lower() if alignment in ("Center", "Right") else "right" if _direction(cell) else "left"
        kind = _kind("".join([span.text for span in cell]))
        cells.append(f'<{tag} align="{side}"{kind}{_direction(cell)}>{_inline(cell, manner)}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"


def _kind(cell: str) -> str:
    return _AS_TEXT if _NO_NUMBER.fullmatch(cell.strip()) else ""


def _direction(spans: Sequence[Span]) -> str:
    return ' dir="rtl"' if is_right_to_left(spans) else ""


def _inline(spans: Sequence[Span], manner: Manner) -> str:
    pieces, is_mirrored = [], is_right_to_left(spans)
    for span in spans:
        text = manner.formula(span.text) if span.style & Style.FORMULA else escape(span.text).replace("\n", "<br>")
        if is_mirrored and span.style & Style.CODE:  # Or the signs at its ends would change places.
            text = f"&#x200e;{text}&#x200e;"
        for style, tag in _TAGS.items() if span.style else ():
            text = f"<{tag}>{text}</{tag}>" if span.style & style else text
        if _OPENABLE.match(span.link):
            text = f'<a href="{escape(span.link)}" rel="noreferrer">{text}</a>'
        elif span.link and span.link.isprintable():
            text += escape(f" ({span.link[:200]})")
        pieces.append(text)
    return "".join(pieces)
