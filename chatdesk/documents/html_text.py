"""The text of an HTML page, with its headings, lists, tables and links in the manner of Markdown."""

import re
from collections.abc import Iterable
from html.parser import HTMLParser
from typing import NamedTuple

from chatdesk.documents.left_out import DRAWINGS, OBJECTS, PICTURES, LeftOut

_UNSEEN = {"script", "style", "template", "svg", "canvas", "iframe", "object", "video", "audio", "datalist", "title"}
_EMPTY = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_PARAGRAPHS = {"p", "blockquote", "pre", "table", "hr", "figure", "dl", "section", "article", "header", "footer"}
_LINES = {"div", "li", "tr", "dt", "dd", "ul", "ol", "main", "nav", "aside", "form", "caption", "figcaption"}
_LINES |= {"address", "details", "summary", "fieldset", "legend", "option", "center"}
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_ENDED_BY = {  # The elements whose end tag may be left out, and the start tags that then end them.
    "p": _PARAGRAPHS | _LINES | set(_HEADINGS) | {"td", "th"},
    "li": {"li"},
    "option": {"option"},
    "td": {"td", "th", "tr"},
    "th": {"td", "th", "tr"},
    "tr": {"tr"},
}
_NOT_TEXT = {"img": PICTURES, "svg": DRAWINGS, "canvas": DRAWINGS}
_NOT_TEXT |= dict.fromkeys(("iframe", "object", "embed", "video", "audio"), OBJECTS)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_NO_DISPLAY = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_DEEPEST = 200
_MARKUP = re.compile(r"<[a-zA-Z/!?]")
_MOST_UNFINISHED = 20


class PageText(NamedTuple):
    title: str
    text: str


def html_to_text(html: str | Iterable[str], *, left_out: LeftOut | None = None) -> PageText:
    """`html` may come in pieces. Relative links keep only their words. Pictures and so on are counted in `left_out`."""
    parser = _Parser(left_out or LeftOut())
    for piece in [html] if isinstance(html, str) else html:
        parser.feed(piece)
    parser.close()
    return PageText(" ".join("".join(parser.title).split()), "".join(parser.pieces).strip())


class _Open(NamedTuple):
    tag: str
    is_hidden: bool
    link: str
    start: int  # In the pieces.


class _Parser(HTMLParser):
    def __init__(self, left_out: LeftOut) -> None:
        super().__init__()
        self._left_out = left_out
        self.title: list[str] = []
        self.pieces: list[str] = []
        self._open = [_Open("", False, "", 0)]
        self._lists: list[int | None] = []  # The next number of each, or None for bullets.
        self._cells = self._verbatim = 0  # How many are open.
        self._breaks, self._marker, self._space = 0, "", False  # What the next words start with.

    def close(self) -> None:
        """Reads on after a few tags or comments that never end. The base class would search the rest anew for each."""
        skipped = 0
        while not self.cdata_elem and _MARKUP.match(self.rawdata):
            rest, self.rawdata = self.rawdata.partition(">")[2], ""
            if (skipped := skipped + 1) <= _MOST_UNFINISHED:
                self.feed(rest)
        super().close()

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As browsers do. The base class raises on those that it does not know."""
        return self.parse_bogus_comment(i)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        while tag in _ENDED_BY.get(self._open[-1].tag, ()):
            self._end()
        is_hidden = self._open[-1].is_hidden or "hidden" in given or bool(_NO_DISPLAY.search(given.get("style", "")))
        if not is_hidden:
            self._start(tag, given)
        if tag not in _EMPTY and (len(self._open) < _DEEPEST or tag in ("script", "style")):
            link = _link(given.get("href", "")) if tag == "a" else ""
            self._open.append(_Open(tag, is_hidden or tag in _UNSEEN, link, len(self.pieces)))
            self._count(tag, 1)
            if tag in ("ul", "ol"):
                first = given.get("start", "")[:9]
                self._lists.append(None if tag == "ul" else int(first) if first.isdecimal() else 1)

    def handle_endtag(self, tag: str) -> None:
        if any(element.tag == tag for element in reversed(self._open)):
            while self._end() != tag:
                pass

    def handle_data(self, data: str) -> None:
        if self._open[-1].tag == "title" and not self._open[-2].is_hidden:
            self.title.append(data)
        elif self._open[-1].is_hidden:
            return
        elif self._verbatim:
            self._write(data.replace("\r\n", "\n"))
        else:
            text = _SPACE.sub(" ", data)
            self._space |= text.startswith(" ")
            self._write(text.strip(" "))
            self._space |= text.endswith(" ")

    def _start(self, tag: str, given: dict[str, str]) -> None:
        self._break_at(tag)
        if tag in _NOT_TEXT:
            self._left_out.add(_NOT_TEXT[tag])
        if tag in _HEADINGS:
            self._marker = f"{_HEADINGS[tag]} "
        elif tag == "li":
            number = self._lists[-1] if self._lists else None
            self._marker = "  " * (len(self._lists) - 1) + ("- " if number is None else f"{number}. ")
            if number is not None:
                self._lists[-1] = number + 1
        elif tag in ("td", "th"):
            self._space = True
            self._write("|")
            self._space = True
        elif tag == "sup":
            self._write("^")
        elif tag == "img" and given.get("alt", "").strip():
            self.handle_data(f" [Picture: {given['alt']}] ")
        elif tag == "input" and given.get("type") in ("checkbox", "radio"):
            self.handle_data(" [x] " if "checked" in given else " [ ] ")
        elif tag == "input" and given.get("type") not in ("hidden", "password"):
            self.handle_data(f" {given.get('value', '')} ")

    def _end(self) -> str:
        tag, is_hidden, link, start = self._open.pop()
        self._count(tag, -1)
        if tag in ("ul", "ol"):
            self._lists.pop()
        if not is_hidden:
            if link and len(self.pieces) > start and link != self.pieces[-1]:
                self.pieces.append(f" ({link})")
            if tag == "tr" and len(self.pieces) > start:
                self.pieces.append(" |")
            if tag == "li" or tag in _HEADINGS:
                self._marker = ""
            self._break_at(tag)
        return tag

    def _count(self, tag: str, step: int) -> None:
        self._cells += step * (tag in ("td", "th"))
        self._verbatim += step * (tag in ("pre", "textarea"))

    def _break_at(self, tag: str) -> None:
        breaks = 2 if tag in _PARAGRAPHS or tag in _HEADINGS else 1 if tag in _LINES or tag == "br" else 0
        if breaks and self._cells and tag not in ("tr", "pre"):
            self._space = True  # A row stays on one line.
        else:
            self._breaks = max(self._breaks, breaks)

    def _write(self, text: str) -> None:
        if text:
            self.pieces += [("\n" * self._breaks or " " * self._space) + self._marker, text]
            self._breaks, self._marker, self._space = 0, "", False


def _link(target: str) -> str:
    link = target.strip()
    return link if link.startswith(("http://", "https://", "mailto:")) else ""
