"""The thread that writes the index."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from enum import IntEnum

import apsw
import msgspec

from chatdesk.session.library import Library
from chatdesk.threads import GuardedFuture, about_to_wait, never_interrupt_others, owning
from chatdesk.vault.index.database import BROKEN, Database, Link
from chatdesk.vault.index.reconciler import Difference, Reconciler
from chatdesk.vault.index.rows import Rows
from chatdesk.vault.index.stamps import ReadStamps, no_stamps
from chatdesk.vault.index.work import BATCH_BYTES, LIBRARY, Work
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.changes import Change
from chatdesk.vault.logs.tombstones import Tombstones
from chatdesk.vault.notices import Indexing, Notice, SessionsChanged

_GATHER_SECONDS = 0.1  # Writes are gathered this long unless someone waits, so indexing never competes with a save.
_BULK_GATHER_SECONDS = 0.4  # Or until there is a batch. Each commit writes many of the same pages again.
_MAX_FAILURES = 3
_ROOM_PATIENCE_SECONDS = 1.0
_log = logging.getLogger(__name__)


class Freshness(IntEnum):
    WRITES = 1  # What this process has saved.
    CARDS = 2  # And the card of every session that a sweep has been asked to find.
    TEXT = 3  # And all their text.
    FORGOTTEN = 4  # And no deleted word is left in the file.


class Indexer:
    def __init__(
        self,
        access: Access,
        database: Database,
        tombstones: Tombstones,
        library: Callable[[], Library],
        scrub: Callable[[str], None],
        notify: Callable[[Notice], None],
        give_way: Callable[[], None],
    ) -> None:
        self._link, self._notify = Link(database), notify
        rows = Rows(self._link, give_way)
        self._work = Work(rows, Reconciler(access, rows, tombstones, scrub), library, give_way)
        self._condition = threading.Condition()
        self._changes: list[Change] = []
        self._bulk_bytes = 0  # Of those changes.
        self._names: set[str] = set()
        self._sweeps: set[ReadStamps] = set()  # Those asked for.
        self._closing = self._ended = False
        self._reached = Freshness.FORGOTTEN.value
        self._waiting: dict[Future[None], Freshness] = {}
        self._has_room = threading.Event()
        self._has_room.set()
        self._failures = 0
        self._generation = database.generation
        self._progress = (0, 0)
        self._thread = threading.Thread(target=self._run, name="index", daemon=True)
        self._thread.start()

    def record(self, changes: Sequence[Change]) -> None:
        with self._condition:
            idle = not self._changes
            self._changes += changes
            self._reached = 0
            self._bulk_bytes += sum(change.size for change in changes if change.bulk)
            if self._bulk_bytes > 2 * BATCH_BYTES:
                self._has_room.clear()
            if idle or self._bulk_bytes >= BATCH_BYTES:
                self._condition.notify_all()

    def refresh(self, names: Iterable[str]) -> None:
        with self._condition:
            self._names.update(names)
            self._wake()

    def follow_library(self) -> None:
        self.refresh([LIBRARY])

    def sweep(self, read_stamps: ReadStamps = no_stamps) -> None:
        """Compare every session's files with the index, except those that have kept their stamps."""
        with self._condition:
            self._sweeps.add(read_stamps)
            self._wake()

    def when(self, freshness: Freshness, timeout: float | None = None) -> Future[None]:
        """Done once the index is that fresh, or the time is up."""
        fresh: Future[None] = GuardedFuture()
        with self._condition:
            self._waiting[fresh] = freshness
            self._release_waiting()
            self._condition.notify_all()
        if timeout and not fresh.done():
            timer = threading.Timer(timeout, self._release, [fresh])
            timer.daemon = True
            timer.start()
            fresh.add_done_callback(lambda _: timer.cancel())
        return fresh

    def wait_for_room(self) -> None:
        """For a job that writes in bulk. At the index's pace, its chats are indexed from memory."""
        about_to_wait()
        self._has_room.wait(_ROOM_PATIENCE_SECONDS)

    def close(self) -> None:
        about_to_wait()
        with self._condition:
            self._closing = True
            self._wake()
        self._thread.join()

    def _release_waiting(self) -> None:
        for fresh, freshness in list(self._waiting.items()):
            if self._ended or self._reached >= freshness:
                self._release(fresh)

    def _release(self, fresh: Future[None]) -> None:
        with self._condition:
            if self._waiting.pop(fresh, None):
                fresh.set_result(None)

    def _wake(self) -> None:
        self._reached = 0
        self._condition.notify_all()

    def _run(self) -> None:
        never_interrupt_others()
        try:
            with owning("the index"):
                while self._take_turn():
                    pass
        finally:
            self._work.drop_sweep()
            self._link.close()
            self._has_room.set()
            with self._condition:
                self._ended = True
                self._release_waiting()

    def _take_turn(self) -> bool:
        work = self._work
        with self._condition:
            self._condition.wait_for(lambda: self._reached < Freshness.FORGOTTEN or self._closing)
            if self._changes and not work.has_text_to_index:
                self._condition.wait_for(
                    lambda: self._waiting or self._closing or self._bulk_bytes >= BATCH_BYTES,
                    _BULK_GATHER_SECONDS if self._bulk_bytes else _GATHER_SECONDS,
                )
            if self._bulk_bytes and not work.is_behind:
                self._has_room.set()
            changes, names, sweeps, closing = self._changes, self._names, self._sweeps, self._closing
            self._changes, self._names, self._sweeps, self._bulk_bytes = [], set(), set(), 0
            asked_before = [fresh for fresh, freshness in self._waiting.items() if freshness == Freshness.WRITES]
        findings = self._attempt(changes, names, sweeps, closing=closing)
        (self._has_room.clear if work.is_behind else self._has_room.set)()
        with self._condition:
            self._announce(findings)
            if not (self._changes or self._names or self._sweeps):
                self._reached = self._freshness()
            for fresh in () if work.has_urgent or self._failures else asked_before:
                self._release(fresh)  # Later writes, such as an import's, may never let up.
            self._release_waiting()
        return not closing or (self._failures < _MAX_FAILURES and (work.has_urgent or work.has_words_to_forget))

    def _attempt(
        self, changes: list[Change], names: set[str], sweeps: set[ReadStamps], *, closing: bool
    ) -> list[Difference]:
        work, database = self._work, self._link.database
        try:
            if changes or names or sweeps or work.has_text_to_index:
                _ = self._link.db
            if self._generation != database.generation:
                self._generation = database.generation
                work.start_over()
            if any(change.bulk for change in changes):
                self._link.enlarge_cache()
            if changes:
                work.take(changes)
            work.refresh(names)
            for read_stamps in sweeps:
                work.start_sweep(read_stamps)
            findings = work.advance(closing=closing)
        except (apsw.Error, OSError, msgspec.DecodeError) as error:
            self._recover_from(error)
            return []
        if not work.has_text_to_index:
            self._failures = 0
            self._link.release_memory()
        return findings

    def _recover_from(self, error: Exception) -> None:
        database = self._link.database
        _log.warning("Indexing failed: %s", type(error).__name__)
        self._failures += 1
        if self._failures > 2 * _MAX_FAILURES:
            raise error
        if isinstance(error, (*BROKEN, msgspec.DecodeError)):
            database.discard(self._link.generation)
        elif self._failures >= _MAX_FAILURES:
            database.move_to_memory()
        else:
            time.sleep(_GATHER_SECONDS)
        self._work.start_over()

    def _freshness(self) -> int:
        work = self._work
        pending = (work.has_urgent, work.is_sweeping, work.has_text_to_index, work.has_words_to_forget)
        return pending.index(True) if any(pending) else Freshness.FORGOTTEN

    def _announce(self, findings: list[Difference]) -> None:
        """Under the lock, and never of a session with a write waiting, so that an old card cannot follow a new one."""
        announced, written = self._work.announced, {change.name for change in self._changes}
        news = {}
        for finding in findings:
            if finding.name not in written and not announced.has(finding.name, finding.signature):
                announced.note(finding.name, finding.signature)
                news[finding.session_id] = finding.card
        if news:
            cards = tuple(card for card in news.values() if card)
            self._notify(SessionsChanged(cards, tuple(key for key, card in news.items() if not card), external=True))
        if self._progress != self._work.progress:
            self._progress = self._work.progress
            self._notify(Indexing(*self._progress))
