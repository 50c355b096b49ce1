"""Which links may be opened, and how their targets are shown."""

import re

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from chatdesk.patterns import lazily

_LONGEST_SHOWN = 300
_USER_NAME = lazily(r"^(https?://)[^/?#]*@")
_PASSAGE = "\0"  # No address in a text has one.


def to_passage(place: int) -> str:
    """A link to one of its message's citations."""
    return f"{_PASSAGE}{place}"


def passage_at(address: str) -> int | None:
    return int(found[1]) if (found := re.fullmatch(_PASSAGE + "([0-9]{1,9})", address)) else None


def can_follow(address: str) -> bool:
    return passage_at(address) is not None or can_open(address)


def can_open(address: str) -> bool:
    url = QUrl(address)
    return url.isValid() and (url.scheme() == "mailto" or (url.scheme() in ("http", "https") and bool(url.host())))


def open_link(address: str) -> None:
    if can_open(address):
        QDesktopServices.openUrl(_target(address))


def shown_target(address: str) -> str:
    """In ASCII and without a user name, so that neither look-alike letters nor `bank@` disguise the host."""
    text = _target(address).toEncoded().toStdString() if can_open(address) else ascii(address)[1:-1]
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"


def _target(address: str) -> QUrl:
    url = QUrl(address)
    if url.scheme() != "mailto":
        return QUrl(_USER_NAME.sub(r"\1", url.toEncoded().toStdString(), count=1))
    # Some mail programs would attach a file from this computer.
    return QUrl(address.partition("?")[0]) if "attach" in url.query().lower() else url
