"""Reading a file that is to be imported as text, whatever its encoding."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from chatdesk.exchange import limits
from chatdesk.exchange.files import File
from chatdesk.session.text import encoding_of

_SAMPLE_BYTES = 1_000_000


@contextmanager
def open_text(file: File, newline: str | None = None) -> Iterator[TextIO]:
    with file.open() as stream:
        sample = stream.read(_SAMPLE_BYTES)
        stream.seek(0)
        with io.TextIOWrapper(stream, _encoding(sample), errors="replace", newline=newline) as text:
            yield text


def read_text(file: File) -> str:
    content = file.read(limits.MAX_TEXT_FILE_BYTES)
    return content.decode(_encoding(content[:_SAMPLE_BYTES]), "replace").replace("\r\n", "\n").replace("\r", "\n")


def start_as_text(start: bytes) -> str:
    return start.decode(_encoding(start), "replace").replace("\r", "\n").lstrip("\ufeff \t\n")


def _encoding(sample: bytes) -> str:
    """What is not text is still read, so that its reader can say what is wrong with it."""
    return encoding_of(sample) or "utf-8"
