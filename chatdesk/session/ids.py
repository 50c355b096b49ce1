"""Ids for sessions, events and library items."""

import hashlib
import itertools
import os
from collections.abc import Iterator

_ID_BYTES = 12


def new_id() -> str:
    return os.urandom(_ID_BYTES).hex()


def derived_id(*sources: str) -> str:
    """The same id wherever it is made from the same sources, so that importing twice gives one copy."""
    digest = hashlib.sha256()
    for source in sources:
        encoded = source.encode("utf-8", "surrogatepass")
        digest.update(len(encoded).to_bytes(8, "big") + encoded)
    return digest.digest()[:_ID_BYTES].hex()


def copy_ids(session_id: str) -> Iterator[str]:
    """The ids under which a chat that was deleted for good may come back, the same each time."""
    return (derived_id(session_id, "copy", str(number)) for number in itertools.count(1))
