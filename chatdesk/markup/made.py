"""Which code blocks are things in their own right: diagrams, documents, tables, pages and long listings."""

import enum
import re
from typing import NamedTuple

from chatdesk.patterns import lazily

LONG_CODE = 30  # Lines.
_START = 500
_SVG = lazily(r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?(<!DOCTYPE svg[^>]*>\s*)?<svg[\s>]", re.DOTALL)


class Kind(enum.Enum):
    MERMAID = enum.auto()
    SVG = enum.auto()
    DOCUMENT = enum.auto()
    TABLE = enum.auto()
    PAGE = enum.auto()
    CODE = enum.auto()

    @property
    def is_drawn(self) -> bool:
        return self in (Kind.MERMAID, Kind.SVG)


_KINDS = {
    **dict.fromkeys(("mermaid", "mmd"), Kind.MERMAID),
    **dict.fromkeys(("markdown", "md"), Kind.DOCUMENT),
    **dict.fromkeys(("csv", "tsv"), Kind.TABLE),
    **dict.fromkeys(("html", "htm"), Kind.PAGE),
    "svg": Kind.SVG,
}
_NAMED = lazily(rf"(?:```|~~~)[^\n]{{0,200}}?(?i:{'|'.join(_KINDS)})|</svg>")


class Made(NamedTuple):
    """A code block of the message with this id."""

    message: str
    language: str
    code: str


def kind_of(language: str, code: str) -> Kind:
    """`language` may also be the ending of a file's name."""
    language = language.lower()
    if language in ("", "xml", "html") and _SVG.match(code[:_START]) and code[-_START:].rstrip().endswith("</svg>"):
        return Kind.SVG
    return _KINDS.get(language, Kind.CODE)


def may_hold_one(text: str) -> bool:
    """A quick look, so that most replies need no parsing."""
    return bool(_NAMED.search(text)) or (text.count("\n") >= LONG_CODE and ("```" in text or "~~~" in text))


def is_worth_opening(language: str, code: str) -> bool:
    return bool(code) and (kind_of(language, code) is not Kind.CODE or code.count("\n") + 1 >= LONG_CODE)
