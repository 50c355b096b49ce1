"""What of an event is searchable, and the tokens that the full-text table is given for it.

All folding and splitting happens here rather than in SQLite, so that the index and the highlighting cannot disagree.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

from chatdesk.patterns import lazily
from chatdesk.session.events import TEXT, Message, Part, Summary

TOKENIZER = "ascii"  # Splits at ASCII spaces and signs, and nowhere else.

# Tokens that are not words of a message begin with one of these signs, which no word can hold.
TITLE, MODEL, ROLE, _PERIOD, _ERA, _SIGN = "¶", "®", "©", "°", "±", "§"
IN_PIECES = "¬"  # Of an event whose passages have rows of their own.
PERIODS, _PERIODS_IN_ERA = 1024, 32
_FIRST_PERIOD, _PERIOD_SECONDS = 1_577_836_800, 16 * 86_400  # From 2020 to 2064. The two ends take what lies beyond.

_PIECE = 1 << 16  # Characters folded in one go, so that a huge attachment lets other threads run.
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and characters that only affect display.
_IGNORED = lazily(
    "[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff"
    "\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff]"
)
_PLAIN_FORMS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "‘": "'", "“": '"', "”": '"'}
    # Arabic, Persian and Urdu keyboards give different characters for what readers take as one letter.
    | {"ک": "ك", "ڪ": "ك", "ی": "ي", "ى": "ي", "ٱ": "ا", "ة": "ه", "ە": "ه", "ہ": "ه", "ۃ": "ه", "ھ": "ه"}
)
# Thai, Lao, Burmese, Khmer, Chinese, Japanese and Korean, where spaces do not tell where a word begins.
# Not a pattern, which would take 4 ms of the launch to compile.
_UNSPACED = (
    *((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x30FF)),
    *((0x3400, 0x9FFF), (0xAC00, 0xD7AF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)),
)
_SIGNS = lazily(r"[^\w\s]|_")
# Two ASCII characters that end in a sign. Not in "." or ",", as half of all words do: those begin a pair instead.
# Each pattern starts at the sign, which is several times quicker to find.
_PAIRS_ENDING = lazily(r"[!-+\-/:-@\[-`{-~](?<=([!-~].))")
_PAIRS_BEGINNING = {sign: re.compile(rf"\{sign}[0-9a-z]") for sign in ".,"}
_HALF_WIDTH = lazily("[\uff66-\uff9f]+")  # Katakana whose voicing marks are characters of their own.
_BEYOND_ASCII = lazily(r"[^\x00-\x7f][^a-z]*")
_ASCII = bytes(range(128))
_ASCII_BUT_SIGNS = bytes(code for code in _ASCII if not _SIGNS.match(chr(code)))
_FEW_CHARACTERS = 40  # Up to here, a pass for each beats looking up every character of the text.


class _Table(dict[int, str]):
    """For `str.translate`: works out each character's replacement once."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace, self._unchanged = replace, set[str]()

    def __missing__(self, code: int) -> str:
        self[code] = self._replace(chr(code))
        if self[code] == chr(code):
            self._unchanged.add(chr(code))
        return self[code]

    def changes_in(self, text: str) -> dict[str, str]:
        """Of its characters beyond ASCII."""
        doubtful = () if text.isascii() else _characters_in(text, _ASCII) - self._unchanged
        return {each: self[ord(each)] for each in doubtful if self[ord(each)] != each}

    def beyond_ascii(self, text: str, changing: dict[str, str] | None = None) -> str:
        """Leaves stretches of English alone, which is several times quicker."""
        if text.isascii():
            return text
        changing = self.changes_in(text) if changing is None else changing
        if len(changing) > _FEW_CHARACTERS:
            return _BEYOND_ASCII.sub(lambda stretch: stretch[0].translate(self), text)
        for character, replacement in changing.items():  # No replacement holds another character that changes.
            text = text.replace(character, replacement)
        return text


def _characters_in(text: str, but: bytes) -> set[str]:
    """Those other than the ASCII ones in `but`, which are dropped without Python seeing each."""
    return set(text.encode("utf-8", "surrogatepass").translate(None, but).decode("utf-8", "surrogatepass"))


def is_letter(character: str) -> bool:
    """Digits and vowel signs count."""
    return unicodedata.category(character)[0] in "LNM"


def joins_word(character: str) -> bool:
    """Whether it makes one token with the letters beside it. In an unspaced script each character stands alone."""
    code = ord(character)
    return is_letter(character) and (code < _UNSPACED[0][0] or not any(low <= code <= high for low, high in _UNSPACED))


def _fold_character(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return unicodedata.normalize("NFC", _IGNORED.sub("", plain).translate(_PLAIN_FORMS))


_FOLDED = _Table(_fold_character)
_SPACED = _Table(lambda letter: letter if joins_word(letter) else f" {letter} " if is_letter(letter) else " ")


def composed(text: str) -> str:
    if "\uff9e" in text or "\uff9f" in text:
        text = _HALF_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """`composed` text without case and accents. Each character folds on its own, to any number of characters."""
    return _FOLDED.beyond_ascii(text.lower())


def fold_in_place(text: str) -> str | None:
    """As `fold`, if each character folds to exactly one, as in most texts."""
    changing = _FOLDED.changes_in(lower := text.lower())
    is_even = len(lower) == len(text) and all(len(each) == 1 for each in changing.values())
    return _FOLDED.beyond_ascii(lower, changing) if is_even else None


def fold_each(text: str) -> Iterator[str]:
    return map(_FOLDED.__getitem__, map(ord, text))


def words_in(folded: str) -> list[str]:
    return folded.translate(_SPACED).split()


def signs_in(folded: str, *, fewest: bool = False) -> list[str]:
    """A token for each sign that occurs and for each pair such as `c+`, so that `*` and `C++` need no scan.

    `fewest` leaves out a sign that is in a pair. Most texts have it, so looking it up is slow and narrows nothing.
    """
    signs = {sign for sign in _characters_in(folded, _ASCII_BUT_SIGNS) if _SIGNS.match(sign) and not is_letter(sign)}
    patterns = {_PAIRS_BEGINNING.get(sign, _PAIRS_ENDING) for sign in signs if sign.isascii()}
    pairs = set[str]().union(*[pattern.findall(folded) for pattern in patterns])
    signs = (signs.difference(*pairs) if fewest else signs) | pairs
    return [_SIGN + sign.encode("utf-8", "replace").hex() for sign in sorted(signs)]


def period_of(at: float) -> int:
    return int(min(max(0.0, (at - _FIRST_PERIOD) / _PERIOD_SECONDS), PERIODS - 1))


def tokens_of_periods(first: int, last: int) -> list[str]:
    """Few tokens, of which every event in those periods has one."""
    eras = range(-(-first // _PERIODS_IN_ERA), (last + 1) // _PERIODS_IN_ERA)
    loose = [period for period in range(first, last + 1) if period // _PERIODS_IN_ERA not in eras]
    return [f"{_ERA}{era}" for era in eras] + [f"{_PERIOD}{period}" for period in loose]


def parts_of(event: Message | Summary) -> tuple[Part, ...]:
    """Its own words first, then reasoning, tools and attachments."""
    if isinstance(event, Summary):
        return (Part(TEXT, event.text),)
    return tuple(sorted(event.parts, key=lambda part: part.kind != TEXT))


def text_in(part: Part) -> str:
    return composed(f"{part.name}\n{part.text}" if part.name else part.text)


def of_event(event: Message | Summary) -> str:
    """Its words, and who wrote it and when, so that the index does a search's filtering as well."""
    if event.erased:
        return ""
    folded = "\n".join([_folded_in_pieces(text_in(part)) for part in parts_of(event)])
    tokens, signs = [], set[str]()
    for start in range(0, len(folded), _PIECE):
        tokens.append(_SPACED.beyond_ascii(folded[start : start + _PIECE]))
        signs.update(signs_in(folded[start : start + _PIECE + 1]))
    facts = _facts(period_of(event.at), event.model, event.role if isinstance(event, Message) else "")
    return " ".join(["".join(tokens), *signs, facts])


def of_text(text: str) -> str:
    return _SPACED.beyond_ascii(fold(composed(text)))


def of_title(title: str) -> str:
    """Apart from the messages' words, so that every matching title is found without passing a single message."""
    return " ".join(_marked(TITLE, title))


def _marked(mark: str, text: str) -> list[str]:
    folded = fold(composed(text))
    return [mark + token for token in (*words_in(folded), *signs_in(folded))]


@lru_cache(maxsize=16)
def _facts(period: int, model: str, role: str) -> str:
    times = (f"{_PERIOD}{period}", f"{_ERA}{period // _PERIODS_IN_ERA}")
    return " ".join([*times, *_marked(MODEL, model), *_marked(ROLE, role)])


def _folded_in_pieces(text: str) -> str:
    return "".join([fold(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE)])
