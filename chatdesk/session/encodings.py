"""Telling the encoding of outside text from its bytes."""

import codecs
import re
from itertools import islice

# UTF-32's marks come first, since one of them begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "cp950", "cp949"),
)
_WESTERN = "àâäáãåæçéèêëíîïìñóôöõøòœúùûüß¿¡«»‘’“”„–—…€£°©®§·•\xa0"
_ICELANDIC = "ðþý"  # Turkish letters have the same bytes, but Turkish has no acute accents.
_LONE_SIGN = re.compile("(?<![^\0-\x7f])[™±×÷¼½¾²³ºªµ¢¥](?![^\0-@])")  # Within a word, it is another page's letter.
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{4}")
_PHRASE = re.compile(rb'[\x80-\xff][^"\r\n]{0,200}[0-\xff]*')  # No byte below "0" is part of a wider character.
_SAMPLE = 65_536
_MOST_PHRASES = 500


def marked_encoding(start: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS.items() if start.startswith(mark)), None)


def encoding_of(content: bytes, *, is_whole: bool = True) -> str | None:
    """None where nothing fits, as for most files that are not text."""
    if marked := marked_encoding(content):
        return marked
    if b"\0" in content[:_SAMPLE]:
        return _with_zeros(content[:_SAMPLE])
    if _is_utf8(content, is_whole):
        return "utf-8"
    # Only the phrases that tell: a file's markup, code or English would drown them.
    found = list(islice(_PHRASE.finditer(content), _MOST_PHRASES))
    phrases = b"\n".join(phrase[0] for phrase in found)
    if _is_western(phrases):
        return "cp1252"
    may_end_in_half_a_character = not is_whole and found[-1].end() == len(content)
    return _likeliest([phrases, phrases[:-1]] if may_end_in_half_a_character else [phrases], _CODE_PAGES)


def _with_zeros(sample: bytes) -> str | None:
    for encoding, high_bytes, low_bytes in (
        ("utf-16-le", sample[1::2], sample[::2]),
        ("utf-16-be", sample[::2], sample[1::2]),
    ):
        if high_bytes.count(0) * 2 > len(high_bytes) and low_bytes.count(0) * 50 <= len(low_bytes):
            return encoding
    return _likeliest([sample], ("utf_16_le", "utf_16_be", *_CODE_PAGES))


def _is_utf8(content: bytes, is_whole: bool) -> bool:
    """Other encodings are hardly ever valid UTF-8, so a few bad bytes among good characters are just damage."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(content, final=is_whole)
    broken = text.count("\ufffd") - content.count("\ufffd".encode())
    return broken * 3 <= len(text) - len(text.encode("ascii", "ignore"))


def _is_western(phrases: bytes) -> bool:
    """A few accents among plain letters, which is too little for statistics to tell from other code pages."""
    text = _LONE_SIGN.sub("", phrases.decode("cp1252", "replace"))
    accents = {letter for letter in text.lower() if not letter.isascii()}
    is_icelandic = not accents.isdisjoint("ðþ") and not accents.isdisjoint("áíóú")
    return not _FOREIGN_WORD.search(phrases) and accents.issubset(_WESTERN + _ICELANDIC * is_icelandic)


def _likeliest(samples: list[bytes], encodings: tuple[str, ...]) -> str | None:
    from charset_normalizer import from_bytes

    guesses = [guess for sample in samples if (guess := from_bytes(sample, cp_isolation=list(encodings)).best())]
    return min(guesses).encoding if guesses else None
