"""What a write did to a session, as the index and the listeners need to know it."""

from msgspec import Struct

from chatdesk.session.card import Glance
from chatdesk.vault.logs.logfile import Entry


class Change(Struct, frozen=True):
    session_id: str
    name: str  # Its folder's.
    glance: Glance | None  # None once it is deleted for good.
    # With the signatures before and after, the index can add these without reading the files. Otherwise it rereads.
    added: tuple[Entry, ...] = ()
    before: str | None = None
    after: str = ""
    finished: bool = False  # Every one of its logs is.
    bulk: bool = False  # One of many, so that indexing it may wait.
    external: bool = False  # Decided by another process or computer, and only carried out here.

    @property
    def size(self) -> int:
        """Of what was added, in bytes."""
        return sum([len(entry.encoded) for entry in self.added])
