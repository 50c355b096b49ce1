"""Markdown to blocks. HTML stays text, but for a few bare tags, and an image becomes a link: nothing can load."""

import re
from collections.abc import Iterable
from typing import Any

import pyromark
from msgspec.structs import replace

from chatdesk.markup import formulas
from chatdesk.markup.blocks import (
    MAX_CHARACTERS,
    Block,
    Cells,
    Container,
    Formula,
    Grid,
    Join,
    Prose,
    Rule,
    Span,
    Style,
    TableRow,
    chunks,
    continued,
    listing_blocks,
    text_of,
)
from chatdesk.markup.mending import mended, restored
from chatdesk.markup.segments import OPTIONS, SAMPLED_ROWS, Segment, awaited_footnotes, split
from chatdesk.patterns import lazily

MAX_NESTING = 8  # Deeper quotes and lists are drawn at this depth, which leaves room for their words.
MAX_COLUMNS = 40  # A wider table shows its first columns. Copying the message gives them all.
_MAX_MARKS = 12_000  # A segment with more markup than this would take over 50 ms, and is shown as it was written.
_MAX_LINKED = 50_000  # Characters of a segment in which bare addresses become links, at up to 0.3 ms a thousand.
_BULLETS = "•◦▪"
_STYLES = {"Strong": Style.STRONG, "Emphasis": Style.EMPHASIS, "Strikethrough": Style.STRUCK}
_ADDRESS = r"(https?://(?:[^\s<>()\"'\u3000-\u303f\uff00-\uffef]|\([^\s<>()]{0,200}\))+(?<![.,;:!?*]))"
_LINE_BREAK = lazily(r"<br\s*/?>", re.IGNORECASE)
_TAG = lazily(r"<(/?)([a-z]{1,8})(?: open)?>", re.IGNORECASE)
_TAG_STYLES = {
    "b": Style.STRONG, "strong": Style.STRONG, "mark": Style.STRONG, "summary": Style.STRONG, "i": Style.EMPHASIS,
    "em": Style.EMPHASIS, "s": Style.STRUCK, "del": Style.STRUCK, "u": Style.UNDERLINED, "ins": Style.UNDERLINED,
    "code": Style.CODE, "kbd": Style.CODE, "sub": Style.BELOW, "sup": Style.ABOVE,
}  # fmt: skip
_ALERT = lazily(r"\[!([A-Za-z]{1,20})\][-+]?\s*")
_TONES = {"tip": "tip", "success": "tip", "warning": "warning", "caution": "caution", "danger": "caution"}
_MARKS = "*_`[<|~$&\\\n"


def parse(text: str, *, whole: bool = False) -> list[Block]:
    """`whole` keeps all of a huge table, which the window cannot draw within a frame."""
    return [block for segment in split(text) for block in parse_segment(segment, whole=whole)]


def parse_segment(segment: Segment, *, whole: bool = False) -> list[Block]:
    if _is_too_intricate(segment.source):
        return _prose_blocks([Span(segment.source)], (), Join.PARAGRAPH)
    source, found = formulas.set_aside(segment.source)
    blocks = _Builder(found, whole).build(awaited_footnotes(source) + segment.definitions + mended(source))
    if (
        segment.table
        and (grid := _last_grid(Segment(segment.table, segment.definitions), whole))
        and blocks
        and isinstance(blocks[0], TableRow)
    ):
        own = blocks[0].grid
        return [replace(row, grid=grid) if isinstance(row, TableRow) and row.grid is own else row for row in blocks[1:]]
    if segment.join is not Join.PARAGRAPH and blocks:
        blocks[0] = replace(blocks[0], join=segment.join)
    return blocks


def _last_grid(segment: Segment, whole: bool) -> Grid | None:
    last = parse_segment(segment, whole=whole)[-1:]
    return last[0].grid if last and isinstance(last[0], TableRow) else None


def _is_too_intricate(source: str) -> bool:
    if len(source) <= _MAX_MARKS or sum(map(source.count, _MARKS)) <= _MAX_MARKS:
        return False
    if not any(opening in source for opening in ("```", "~~~", "    ", "\t")):
        return True
    # Marks in code cost nothing, and the HTML tells cheaply how many of them mean something.
    html = pyromark.html(source, options=OPTIONS)
    prose = re.sub(r"<pre><code[^<]*+</code></pre>", "", html)
    return prose.count("<") // 2 + sum(map(prose.count, "*_`[~$&\\\n")) > _MAX_MARKS


class _Builder:
    """Flattens the parser's events, without recursion: a thousand nested quotes are a thousand steps."""

    def __init__(self, found: list[str], whole: bool) -> None:
        self._formulas, self._whole = found, whole
        self._closed_tags: set[str] = set()
        self._tags: set[str] = set()  # Those that are open.
        self._footnote = ""  # The label of one whose words are still to come.
        self._blocks: list[Block] = []
        self._inside: list[Container] = []
        self._lists: list[int | None] = []  # Each open list's next number.
        self._spans: list[Span] = []
        self._words: list[str] = []
        self._styles = [Style.PLAIN]
        self._links = [""]
        self._linkable = _MAX_LINKED
        self._join = Join.PARAGRAPH
        self._heading = 0
        self._language = ""
        self._alignments: tuple[str, ...] = ()
        self._rows: list[list[tuple[Span, ...]]] = []

    def build(self, source: str) -> list[Block]:
        self._closed_tags = {name.lower() for name in re.findall(r"</([a-zA-Z]{1,8})>", source)}
        events: Iterable[Any] = pyromark.events(source, options=OPTIONS)
        for event in events:
            if type(event) is str:
                self._leaf(event, None)
            elif "Text" in event:
                self._words.append(event["Text"])
            elif tag := event.get("Start"):
                self._start(*((tag, None) if type(tag) is str else tag.popitem()))
            elif tag := event.get("End"):
                self._end(tag if type(tag) is str else tag.popitem()[0])
            else:
                self._leaf(*event.popitem())
        return self._blocks

    def _leaf(self, name: str, value: Any) -> None:
        if name in ("SoftBreak", "HardBreak"):  # Models write verse and addresses with bare line breaks, and mean them.
            self._words.append("\n")
        elif name in ("Html", "InlineHtml"):
            if not self._obey_tag(value):
                self._words.append("\n" if _LINE_BREAK.fullmatch(value) else value)
        elif name == "FootnoteReference":
            self._close_span()
            self._spans.append(Span(f"[{self._as_written(value)}]", Style.ABOVE))
        elif name == "Code":
            self._close_span()
            style = self._style() | Style.CODE
            self._spans.append(Span(self._as_written(value), style, self._links[-1]))
        elif name == "TaskListMarker":
            self._inside[-1] = self._inside[-1]._replace(marker="☑" if value else "☐")
        elif name == "Rule":
            self._close_prose()
            self._blocks.append(Rule(inside=self._enter()))

    def _obey_tag(self, html: str) -> bool:
        """False for any other tag, and for one that is only spoken of, which has no partner."""
        if not (tag := _TAG.fullmatch(html)):
            return False
        closes, name = bool(tag[1]), tag[2].lower()
        if name == "details":
            begins_line = not restored("".join(self._words[-2:])).rpartition("\n")[2].strip()
            if not (closes or begins_line or name in self._closed_tags):
                return False
        elif name in ("ul", "ol", "li") and self._rows:  # A cell has no other way to hold a list.
            self._words += ["\n" * bool(self._words or self._spans) + "• "] * (name == "li" and not closes)
            return True
        elif name not in _TAG_STYLES or name not in (self._tags if closes else self._closed_tags):
            return False
        self._close_span()
        if name in ("details", "summary") and not self._rows:
            self._close_prose()
        self._tags = self._tags - {name} if closes else self._tags | {name}
        return True

    def _style(self) -> int:
        style = self._styles[-1]
        for name in self._tags:
            style |= _TAG_STYLES.get(name, Style.PLAIN)
        return style

    def _as_written(self, text: str) -> str:
        return formulas.put_back(restored(text), self._formulas)

    def _start(self, tag: str, value: Any) -> None:
        if tag in _STYLES:
            self._close_span()
            self._styles.append(self._styles[-1] | _STYLES[tag])
        elif tag in ("Link", "Image"):
            self._close_span()
            address = self._as_written(value["dest_url"])
            self._links.append(f"mailto:{address}" if value["link_type"] == "Email" else address)
            if tag == "Image":
                self._words.append("🖼 ")
        elif tag in ("TableHead", "TableRow"):
            self._rows.append([])
        elif tag != "TableCell":
            self._close_prose()
            self._start_block(tag, value)

    def _start_block(self, tag: str, value: Any) -> None:
        if tag == "Paragraph":  # Only the items of a loose list have paragraphs.
            self._join = Join.PARAGRAPH
        elif tag == "Heading":
            self._heading = int(value["level"][1])
        elif tag == "BlockQuote":
            self._inside.append(Container(is_quote=True, opens=True))
        elif tag == "List":
            self._join = Join.LINE if self._lists else Join.PARAGRAPH
            self._lists.append(value)
        elif tag == "FootnoteDefinition":
            self._footnote = self._as_written(value)
        elif tag == "Item":
            self._start_item()
        elif tag == "CodeBlock":
            info = self._as_written("" if value == "Indented" else value["Fenced"]).split()
            self._language = info[0][:40] if info else ""
        elif tag == "Table":
            self._alignments, self._rows = tuple(value), []

    def _start_item(self) -> None:
        marker, digits = _BULLETS[(len(self._lists) - 1) % len(_BULLETS)], 0
        if (number := self._lists[-1]) is not None:
            marker, digits, self._lists[-1] = f"{number}.", len(str(number)), number + 1
        self._inside.append(Container(False, marker, digits, opens=True))

    def _end(self, tag: str) -> None:
        if tag in _STYLES:
            self._close_span()
            self._styles.pop()
        elif tag in ("Link", "Image"):
            self._close_span()
            self._links.pop()
        elif tag == "TableCell":
            spans, self._tags = self._take_spans(), set()
            self._rows[-1].append(tuple(spans) if self._whole else _shortened(spans))
        elif tag == "Table":
            self._close_table()
        elif tag == "CodeBlock":
            code = self._as_written("".join(self._words)).removesuffix("\n")
            self._words = []
            if self._language.lower() == "math" and code.strip() and len(code) <= formulas.MAX_FORMULA:
                self._blocks.append(Formula(source=f"$${code.strip().strip('$')}$$", inside=self._enter()))
            else:
                self._blocks += listing_blocks(self._language, code, self._enter())
        elif tag not in ("TableHead", "TableRow"):
            self._end_block(tag)

    def _end_block(self, tag: str) -> None:
        self._close_prose()
        self._heading, self._tags, self._footnote = 0, set(), ""
        if tag in ("Item", "BlockQuote"):
            if self._inside[-1].opens:  # An empty item still shows its marker.
                self._blocks.append(Prose(spans=(), inside=self._enter(), join=self._join))
            self._inside.pop()
        if tag == "List":
            self._lists.pop()
        self._join = Join.LINE if tag == "Item" else Join.PARAGRAPH

    def _enter(self) -> tuple[Container, ...]:
        """The containers around a new block. Their markers go to this block alone."""
        inside = self._inside
        shown = tuple(inside if len(inside) <= MAX_NESTING else inside[: MAX_NESTING - 1] + inside[-1:])
        depth = len(inside)
        while depth and inside[depth - 1].opens:
            depth -= 1
        inside[depth:] = continued(tuple(inside[depth:]))
        return shown

    def _close_span(self) -> None:
        if not self._words:
            return
        text, style, link = restored("".join(self._words)), self._style(), self._links[-1]
        self._words = []
        for place, piece in enumerate(formulas.PLACEHOLDER.split(text) if self._formulas else [text]):
            if place % 2:
                self._spans.append(Span(formulas.formula_at(piece, self._formulas), style | Style.FORMULA, link))
            elif "://" in piece and not link and len(piece) <= self._linkable:
                self._linkable -= len(piece)
                found = enumerate(re.split(_ADDRESS, piece))
                self._spans += [Span(words, style, words if odd % 2 else "") for odd, words in found if words]
            elif piece:
                self._spans.append(Span(piece, style, link))

    def _take_spans(self) -> list[Span]:
        self._close_span()
        spans, self._spans = self._spans, []
        return spans

    def _close_prose(self) -> None:
        """A display formula breaks its paragraph in two."""
        waiting: list[Span] = []
        for span in self._take_spans():
            if span.style & Style.FORMULA and formulas.is_display(span.text):
                self._add_prose(waiting)
                self._blocks.append(Formula(source=span.text, inside=self._enter()))
                waiting = []
            else:
                waiting.append(span)
        self._add_prose(waiting)

    def _add_prose(self, spans: list[Span]) -> None:
        if spans and self._inside and self._inside[-1].is_quote and self._inside[-1].opens:
            self._open_alert(spans)
        if spans and self._footnote:
            spans[:0], self._footnote = [Span(f"[{self._footnote}]", Style.ABOVE), Span(" ")], ""
        if spans and spans[0].style == Style.PLAIN:
            spans[0] = spans[0]._replace(text=spans[0].text.lstrip(" \n"))
        if spans and spans[-1].style == Style.PLAIN:
            spans[-1] = spans[-1]._replace(text=spans[-1].text.rstrip(" \n"))
        if spans := [span for span in spans if span.text]:
            self._blocks += _prose_blocks(spans, self._enter(), self._join, self._heading)

    def _open_alert(self, spans: list[Span]) -> None:
        """A quote that begins with [!NOTE] or the like gets that word as its title."""
        if not spans[0].style & Style.CODE and (alert := _ALERT.match(spans[0].text)):
            self._inside[-1] = self._inside[-1]._replace(tone=_TONES.get(alert[1].lower(), "note"))
            rest = spans[0]._replace(text="\n" + spans[0].text[alert.end() :])
            spans[:1] = [Span(alert[1].capitalize(), Style.STRONG), rest]

    def _close_table(self) -> None:
        if len(self._rows) > 1 and not any(self._rows[-1]):  # Such as a </details> right below the table.
            self._rows.pop()
        most = len(self._alignments) if self._whole else MAX_COLUMNS
        rows: list[Cells] = [tuple(row) if len(row) <= most else (*row[: most - 1], (Span("…"),)) for row in self._rows]
        self._rows = []
        grid, inside = Grid(self._alignments[:most], tuple(rows[:SAMPLED_ROWS])), self._enter()
        within = continued(inside)
        self._blocks.append(TableRow(grid=grid, cells=rows[0], is_head=True, inside=inside))
        self._blocks += [TableRow(grid=grid, cells=cells, inside=within, join=Join.LINE) for cells in rows[1:]]


def _prose_blocks(spans: list[Span], inside: tuple[Container, ...], join: Join, heading: int = 0) -> list[Block]:
    text = text_of(spans)
    if len(text) <= MAX_CHARACTERS:
        return [Prose(spans=tuple(spans), heading=heading, inside=inside, join=join)]
    blocks: list[Block] = []
    index = offset = 0
    for start, end, cut in chunks(text):
        taken = []
        while index < len(spans) and offset < end:
            span = spans[index]
            words = span.text[max(0, start - offset) : end - offset]
            if words:  # Half a formula is only text.
                taken.append(span if words == span.text else Span(words, span.style & ~Style.FORMULA, span.link))
            if offset + len(span.text) > end:
                break
            index, offset = index + 1, offset + len(span.text)
        blocks.append(Prose(spans=tuple(taken), heading=heading, inside=inside, join=cut if blocks else join))
        inside = continued(inside)
    return blocks


def _shortened(spans: list[Span]) -> tuple[Span, ...]:
    """A cell cannot be cut into several blocks, so a huge one shows its start. Copying the message gives it all."""
    text = text_of(spans)
    return tuple(spans) if len(text) <= 2 * MAX_CHARACTERS else (Span(text[: 2 * MAX_CHARACTERS] + "…"),)
