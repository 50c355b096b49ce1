"""Titles and names: the rule for those that people give, and a chat's automatic one."""

import re
from bisect import bisect_right

from chatdesk.errors import InvalidInputError
from chatdesk.patterns import lazily
from chatdesk.session.text import mend
from chatdesk.translation import plural, tr

MAX_TITLE = 60  # An automatic one.
MAX_TITLE_LENGTH = 1000
MAX_NAME_LENGTH = 200
MAX_TAG_LENGTH = 60
_SCANNED = 2000  # A title needs only the start, and this bounds the patterns' work on a huge prompt.
_FENCE = lazily(r"^[ \t]*(`{3,}|~{3,})[^\n`]*\n(.*?)(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
# A full stop counts after a whole word and before a capital, which "e.g. Rust", "Mrs. Lee" and "v2. x" are not.
_THOUGHT_END = lazily(
    r"[?!؟]+(?=\s)|[。？！]+(?![」』”）])|(?<=\w{4})(?<!Prof)\.(?=\s+[^\sa-z0-9])|[.:：](?=[ \t]*\n)|\n\s*\n"
)
_OWN_BLOCK = lazily(r"^[ \t]*+(?:#{1,6}|[-*+]|[0-9]{1,3}[.)])[ \t].*", re.MULTILINE)  # A heading or a list's item.
_LAST_STOP = lazily(r"(?<=[^\s.:])[:：。]$")
_SHORTEST_THOUGHT = 16  # In bytes, since a script that needs more of them says more with each character.
# The starts and ends of common runs in which each code point is a whole character: Latin, Greek and Cyrillic,
# punctuation, kana, ideographs, Hangul and wide forms.
_STANDING_ALONE = "\0\u0300\u0370\u0483\u2010\u2028\u3000\u302a\u3041\u3097\u30a0\ua000\uac00\ud7a4\uff01\uff9e"
_INVISIBLE = lazily("[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")


def title_from(prompt: str) -> str:
    """The prompt's opening words without Markdown, or its code where it has no words. Empty if it has neither."""
    from chatdesk.markup.plain import without_markdown  # Late: a list of chats has its titles already.

    start = prompt.lstrip()[:_SCANNED].replace("\r\n", "\n")
    prose = _first_thought(without_markdown(_OWN_BLOCK.sub("\n\\g<0>\n", _FENCE.sub("\n\n", start))))
    code = _FENCE.search(start)
    return shorten(prose or one_line(code[2] if code else start), MAX_TITLE)


def _first_thought(text: str) -> str:
    """Up to the first end of a sentence or paragraph that leaves more than a greeting."""
    thoughts = (one_line(text[: end.end()]) for end in _THOUGHT_END.finditer(text))
    thought = next((one for one in thoughts if len(one.encode()) >= _SHORTEST_THOUGHT), one_line(text))
    return _LAST_STOP.sub("", thought)


def checked_line(typed: str, what: str, limit: int, *, stored: str = "") -> str:
    """A title, name or tag as it is saved. `stored` is the present one, which may stay even if it came in longer."""
    line = one_line(mend(typed))
    if not line or (len(line) > limit and line != one_line(stored)):
        raise InvalidInputError(
            # Translators: {what} is the sentence's subject, such as "A title".
            plural(
                "{what} needs between 1 and {count} character. Type another.",
                "{what} needs between 1 and {count} characters. Type another.",
                limit,
                what=what,
            )
        )
    return line


def checked_title(typed: str) -> str:
    return checked_line(typed, tr("A title"), MAX_TITLE_LENGTH)


def one_line(text: str) -> str:
    """Also drops control characters and direction overrides, which could disguise a title or drive a terminal."""
    return " ".join(_INVISIBLE.sub("", " ".join(text.split())).split())


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters as a reader counts them, cut at a word where the script has spaces."""
    if len(text) <= limit:
        return text
    characters = _characters(text[: limit * 16], limit + 1)
    if len(characters) <= limit and len(text) <= limit * 16:
        return text
    kept = characters[:limit]
    cut = next((place for place in range(len(kept) - 1, limit // 2, -1) if kept[place] == " "), len(kept) - 1)
    return "".join(kept[:cut]).rstrip(" ,;:.-–—，、。") + "…"


def _characters(text: str, wanted: int) -> list[str]:
    """At least the first `wanted`, if there are as many."""
    if all(bisect_right(_STANDING_ALONE, point) % 2 for point in text[: wanted + 1]):
        return list(text[:wanted])
    import regex  # Late: it costs 20 ms, which opening a chat should not pay without need.

    characters: list[str] = regex.findall(r"\X", text)
    return characters
