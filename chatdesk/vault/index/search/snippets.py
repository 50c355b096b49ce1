"""A line of text around a match."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from chatdesk.markup.plain import without_markdown
from chatdesk.vault.index.search.terms import Folded, Span, Term

_BEFORE, _LENGTH = 28, 160  # Little goes before the match, so that it shows even in a narrow list.
_SPARE = 60  # Read on either side as well, for the markup that goes.
_MOST_MARKS = 12
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_LONG, _MOST_TRIED, _NEAR = 4000, 200, 200  # In a long text, the first match may be far from the other words.
_HERE = "\uffff"  # No text means anything by it. It keeps the match's place while markup is taken out.
_SIGN_OF_MARKUP = re.compile(r"[*_`~#>|\[$\\=-]|^\s*[+\d]", re.MULTILINE)
_FENCE = re.compile(r"```+[\w+#-]*")
_TABLE_ROW = re.compile(r"^.*\|[ \t\r]*$|^[ \t]*\|.*", re.MULTILINE)
# The signs around a formula, and those of bold text whose other end is out of sight.
_LEFT_OVER = re.compile(r"\$\$|\\[()\[\]]|\*\*(?:(?<!\S\*\*)(?=\S)|(?<=\S\*\*)(?!\S))")


class Snippet(Struct, frozen=True):
    text: str
    marks: tuple[Span, ...] = ()  # The matches in `text`, in order.

    @property
    def matches(self) -> list[str]:
        """As they are written, for highlighting them elsewhere."""
        return list(dict.fromkeys(self.text[start:end] for start, end in self.marks))


def marked(text: str, terms: Sequence[Term]) -> Snippet:
    """The whole of a short, composed text."""
    folded = Folded(text)
    spans = [span for term in terms for span in islice(term.spans(folded.text), _MOST_MARKS)]
    return Snippet(text, _merged(map(folded.unfold, spans)))


def best_match(folded: Folded, terms: Sequence[Term]) -> Span:
    """A match of the longest term: the first with the most other terms near it. Empty if there is none."""
    for term in sorted(terms, key=lambda term: -sum(map(len, term.chunks))):
        best, most, others = None, -1, [other for other in terms if other is not term]
        for span in islice(term.spans(folded.text), _MOST_TRIED if len(folded.text) > _LONG else 1):
            around = folded.text[max(0, span[0] - _NEAR) : span[1] + _NEAR]
            if (count := sum(other.is_in(around) for other in others)) > most:
                best, most = span, count
            if most == len(others):
                break
        if best:
            return folded.unfold(best)
    return 0, 0


def matches_together(folded: Folded, terms: Sequence[Term]) -> Iterator[Span]:
    """Matches of the longest term that have all the others near them, and are not near each other."""
    longest, *others = sorted(terms, key=lambda term: -sum(map(len, term.chunks)))
    free = 0
    for start, end in islice(longest.spans(folded.text), _MOST_TRIED):
        around = folded.text[max(0, start - _NEAR) : end + _NEAR]
        if start >= free and all(other.is_in(around) for other in others):
            free = end + _NEAR
            yield folded.unfold((start, end))


def snippet_at(text: str, match: Span, terms: Sequence[Term]) -> Snippet:
    """`text` is composed."""
    begin, length = match[0], match[1] - match[0]
    first, last = max(0, begin - _BEFORE - _SPARE), match[1] + _LENGTH + _SPARE
    is_cut = first > 0, last < len(text)
    around = text[first:begin].replace(_HERE, " ") + _HERE * bool(length) + text[begin:last].replace(_HERE, " ")
    if not any(term.has_signs for term in terms):
        bare = _without_markup(around, in_code=text.count("```", 0, first) % 2 == 1)
        snippet = _line(bare, length, is_cut, terms)
        if not length or (_HERE in bare and snippet.marks):  # Or else the match went with the markup, as in an address.
            return snippet
    return _line(around, length, is_cut, terms)


def _line(around: str, length: int, is_cut: tuple[bool, bool], terms: Sequence[Term]) -> Snippet:
    text = " ".join(_UNSEEN.sub(" ", around).split())
    begin, text = max(0, text.find(_HERE)), text.replace(_HERE, "")
    finish = begin + length
    start, end = max(0, begin - _BEFORE), min(len(text), max(finish, begin + _LENGTH - _BEFORE))
    if start and (blank := text.find(" ", start - 1, begin)) >= 0:
        start = blank + 1
    if end < len(text) and (space := text.rfind(" ", max(finish, end - _BEFORE), end + 1)) > 0:
        end = space
    line = marked(text[start:end], terms)  # Before the dots are added, since ASCII is much quicker to mark.
    lead, tail = "…" * (is_cut[0] or start > 0), "…" * (is_cut[1] or end < len(text))
    return Snippet(lead + line.text + tail, tuple((low + len(lead), high + len(lead)) for low, high in line.marks))


def _without_markup(text: str, *, in_code: bool) -> str:
    """Code keeps its signs."""
    if not _SIGN_OF_MARKUP.search(text):
        return text
    stretches = _FENCE.split(text)
    for place in range(in_code, len(stretches), 2):
        prose = without_markdown(stretches[place])
        if "|" in prose:
            prose = _TABLE_ROW.sub(lambda row: row[0].replace("|", " "), prose)
        stretches[place] = _LEFT_OVER.sub("", prose)
    return " ".join(stretches)


def _merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)
