"""Finding a text file's encoding from its first bytes."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from chatdesk.exchange.reading import limits
from chatdesk.exchange.reading.files import File

_SAMPLE_BYTES = 1_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Every format starts with an ASCII character, so without a mark the zeros around it tell the width.
_ZEROS = ((rb"[^\0]\0\0\0", "utf-32-le"), (rb"\0\0\0", "utf-32-be"), (rb"[^\0]\0", "utf-16-le"), (rb"\0", "utf-16-be"))
_CODE_PAGES = ["gb18030", "cp932", "cp949", "cp950", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256"]


@contextmanager
def open_text(file: File) -> Iterator[TextIO]:
    with file.open() as stream:
        sample = stream.read(_SAMPLE_BYTES)
        stream.seek(0)
        with io.TextIOWrapper(stream, unicode_form(sample) or _without_mark(sample), errors="replace") as text:
            yield text


def read_text(file: File) -> str:
    content = file.read(limits.MAX_TEXT_FILE_BYTES)
    encoding = unicode_form(content) or _without_mark(content[:_SAMPLE_BYTES])
    return content.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def unicode_form(start: bytes) -> str | None:
    marked = (encoding for mark, encoding in _MARKS if start.startswith(mark))
    wide = (encoding for zeros, encoding in _ZEROS if re.match(zeros, start))
    return next(marked, None) or next(wide, None)


def _without_mark(sample: bytes) -> str:
    decoded = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    invalid = decoded.count("\ufffd") - sample.count("\ufffd".encode())
    beyond_ascii = len(decoded) - len(decoded.encode("ascii", "ignore"))
    # A few bad bytes among good ones are damage, not another encoding.
    return "utf-8" if invalid * 3 <= beyond_ascii else _code_page(sample)


def _code_page(sample: bytes) -> str:
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if sum(map(len, runs)) < 2 * len(runs):  # Accents among plain letters, which statistics often get wrong.
        return "cp1252"
    from charset_normalizer import from_bytes

    words = b" ".join(re.findall(rb"[\x80-\xff][\x40-\xff]*", sample))
    guess = from_bytes(words, cp_isolation=_CODE_PAGES).best()
    return guess.encoding if guess else "cp1252"
