"""Which way a paragraph runs."""

from collections.abc import Iterable

from chatdesk.markup.blocks import Span, Style
from chatdesk.patterns import lazily

_RIGHT_TO_LEFT = lazily("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff]")
_CITED = lazily(r'"[^"]*+"|“[^“”]*+”|«[^«»]*+»|\([^()]*+\)')
_READ = 600


def is_right_to_left(spans: Iterable[Span]) -> bool:
    """By most of its words, and not by the first, which is often a name. Code and quotations have no say."""
    text = "".join([span.text for span in spans if not span.style & (Style.CODE | Style.FORMULA)])[:_READ]
    if text.isascii() or not _RIGHT_TO_LEFT.search(text):
        return False
    votes = _votes(_CITED.sub(" ", text)) or _votes(text)
    return bool(votes) and sum(votes) + (votes[0] > 0) > 0


def _votes(text: str) -> list[float]:
    """A word with a capital counts for less, since names keep their own script in any language."""
    words = [word for word in text.split() if any(map(str.isalpha, word))]
    return [1 if _RIGHT_TO_LEFT.search(word) else -1 if word == word.lower() else -0.4 for word in words]
