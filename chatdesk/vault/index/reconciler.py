"""Bringing the index's rows for one session in line with its files."""

from collections.abc import Callable, Generator, Iterator

from msgspec import Struct

from chatdesk.session import fields
from chatdesk.session.card import Card, card_of, glance_of
from chatdesk.session.deletions import Deletions
from chatdesk.session.events import Summary
from chatdesk.session.session import Session
from chatdesk.vault.index.rows import Row, Rows, kind_of
from chatdesk.vault.index.stamps import ReadStamps, Stamps, can_be_stamped
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.assembly import assemble
from chatdesk.vault.logs.changes import Change
from chatdesk.vault.logs.reading import (
    Entries,
    Listing,
    Place,
    each_session_folder_name,
    read_place,
    session_listings,
    signature_of,
)
from chatdesk.vault.logs.tombstones import Tombstones, sieve

_ENTRIES_PER_STEP = 100


class Difference(Struct, frozen=True):
    """A session as its files now have it. `card` is None if it was deleted for good."""

    name: str
    signature: str
    session_id: str
    card: Card | None


class Reconciler:
    def __init__(self, access: Access, rows: Rows, tombstones: Tombstones, scrub: Callable[[str], None]) -> None:
        """`scrub` is told of each session whose files still hold something that was deleted."""
        self._access, self._rows, self._tombstones, self._scrub = access, rows, tombstones, scrub

    def vault_is_present(self) -> bool:
        return self._access.folders.vault_is_present()

    def names_on_disk(self) -> Iterator[str]:
        return each_session_folder_name(self._access)

    def listings(self) -> Callable[[str], Listing]:
        return session_listings(self._access)

    def stamps(self, read: ReadStamps) -> Stamps | None:
        """With each chat's tombstones counted in, and 0 for one that has files elsewhere."""
        if (found := read(self._access.folders)) is None:
            return None
        counted = {name: found[name] + count for name, count in self._tombstones.counts().items() if name in found}
        return found | (counted | dict.fromkeys(self._access.strays.session_names(), 0))

    def can_be_stamped(self, name: str, listing: Listing) -> bool:
        return can_be_stamped(self._access.folders, name, listing)

    def signature(self, name: str, listing: Listing | None = None) -> str:
        """Of the session's files as they are now, or as `listings` gave them."""
        listing = Place.of_session(self._access, name).listing() if listing is None else listing
        return signature_of(listing, self._tombstones.of(name).count)

    def apply(self, change: Change) -> bool:
        """Add what a write added, without reading any file. False if the index was not where the write began."""
        rows = self._rows
        row = rows.find(change.name)
        if row and row.indexed == change.after:
            return True
        start = row.indexed if row else signature_of({}, 0)
        # Summaries come and go with other events, and a missing message may just have come back.
        is_simple = not any(_affects_summaries(entry.event) for entry in change.added) and not (row and row.missing)
        if change.glance is None or change.before != start or not is_simple:
            return False
        number, _ = rows.put_card(change.name, change.glance.card, change.after, 0)
        rows.add(number, change.added)
        rows.mark_indexed(number, change.after, change.glance, finished=change.finished)
        return True

    def refresh(self, name: str, *, with_text: bool = True) -> Generator[Difference | None, None, None]:
        """Steps, each to be run in a transaction. One of them gives the finding."""
        rows = self._rows
        row = rows.find(name)
        signature = self.signature(name)
        if row and row.listed == signature and (row.indexed == signature or not with_text):
            yield Difference(name, signature, row.card.id, row.card)
            return
        deletions = self._tombstones.of(name)
        reading = read_place(self._access.key, Place.of_session(self._access, name))
        signature = signature_of(reading.listing, deletions.count)
        session_id = reading.stream or (row.card.id if row else "")
        if not session_id or not self.vault_is_present():
            return
        entries = sieve(reading.entries, deletions)
        assembly = assemble(session_id, reading, entries, deletions)
        if assembly.needs_scrub:
            self._scrub(session_id)
        if assembly.session is None:
            yield self._without_session(name, signature, session_id, row, deletions)
            return
        session, indexed = assembly.session, rows.kinds(row.number) if row else {}
        wanted = _wanted_kinds(session, entries)
        deleted = deletions.dropped | deletions.erased
        missing = {key for key, kind in indexed.items() if kind != "summary" and key not in entries} - deleted
        number, card = rows.put_card(name, card_of(session), signature, len(missing))
        outdated = [key for key, kind in indexed.items() if wanted.get(key) != kind and key not in missing]
        rows.remove(number, outdated, for_good=bool(deletions.count))
        new = [entries[key] for key, kind in wanted.items() if indexed.get(key) != kind] if with_text else []
        for start in range(0, len(new), _ENTRIES_PER_STEP):
            if start:
                yield Difference(name, signature, session_id, card) if start == _ENTRIES_PER_STEP else None
                if (now := rows.find(name)) is None or now.listed != signature:
                    return  # Another process has indexed a later state, in which these may be erased.
            rows.add(number, new[start : start + _ENTRIES_PER_STEP])
        if with_text:
            rows.mark_indexed(number, signature, glance_of(session), finished=not reading.unfinished)
        yield Difference(name, signature, session_id, card)

    def _without_session(
        self, name: str, signature: str, session_id: str, row: Row | None, deletions: Deletions
    ) -> Difference | None:
        rows = self._rows
        if deletions.whole_chat:
            if row:
                rows.remove_session(row.number)
            return Difference(name, signature, session_id, None)
        if row is None:
            return None
        # A missing file is never a deletion: the row stays, and says so.
        rows.remove(row.number, deletions.erased, for_good=True)
        number, card = rows.put_card(name, row.card, signature, max(1, len(rows.kinds(row.number))))
        rows.mark_indexed(number, signature, None)
        return Difference(name, signature, session_id, card)


def _affects_summaries(event: object) -> bool:
    return isinstance(event, Summary) or getattr(event, "key", "").startswith(fields.UNDONE_SUMMARY.prefix)


def _wanted_kinds(session: Session, entries: Entries) -> dict[str, str]:
    in_force = {summary.id for summary in session.summaries}
    kinds = {event_id: kind_of(entry) for event_id, entry in entries.items()}
    return {event_id: kind for event_id, kind in kinds.items() if kind and (kind != "summary" or event_id in in_force)}
