"""What a vault tells its listeners. They are called on a worker thread."""

from dataclasses import dataclass

from chatdesk.session.card import Card
from chatdesk.vault.errors import SaveError


@dataclass(frozen=True)
class SessionsChanged:
    cards: tuple[Card, ...] = ()
    gone: tuple[str, ...] = ()  # Deleted for good.
    external: bool = False  # Found on disk rather than written by this process.


@dataclass(frozen=True)
class TemporaryChanged:
    session_id: str  # A temporary chat has no card, since no list shows it.


@dataclass(frozen=True)
class LibraryChanged:
    pass


@dataclass(frozen=True)
class SavingChanged:
    error: SaveError | None  # None once everything is saved again.


@dataclass(frozen=True)
class Indexing:
    """Search results are partial until `done` equals `total`."""

    done: int
    total: int


@dataclass(frozen=True)
class PresenceChanged:
    present: bool  # Whether the vault's folder is there.


Notice = SessionsChanged | TemporaryChanged | LibraryChanged | SavingChanged | Indexing | PresenceChanged
