"""Ids for sessions, events and library items."""

import hashlib
import os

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
