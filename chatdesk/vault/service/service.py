"""The persistence service: jobs in, futures out, and a notice after each change."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Self, TypeVar

import msgspec

from chatdesk.jobs import Job, Steps, awaited
from chatdesk.right_of_way import RightOfWay
from chatdesk.session.library import Library
from chatdesk.threads import about_to_wait
from chatdesk.tracebacks import describe
from chatdesk.vault.errors import SaveError
from chatdesk.vault.index.database import BROKEN, Database, Link
from chatdesk.vault.index.indexer import Freshness, Indexer
from chatdesk.vault.index.reader import Index
from chatdesk.vault.index.stamps import ReadStamps, no_stamps
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.changes import Change
from chatdesk.vault.notices import (
    KeyReplaced,
    LibraryChanged,
    Notice,
    PresenceChanged,
    SavingChanged,
    SessionsChanged,
    TemporaryChanged,
)
from chatdesk.vault.service.vector_thread import VectorThread
from chatdesk.vault.service.worker import Worker
from chatdesk.vault.store.known_events import KnownEvents
from chatdesk.vault.store.store import Store

if TYPE_CHECKING:
    from chatdesk.vault.service.watcher import Watcher

T = TypeVar("T")
_RETRY_SECONDS = 2.0
_QUERY_PATIENCE_SECONDS = 0.5  # A query waits this long for recent writes, then answers with what is indexed.
_log = logging.getLogger(__name__)


class VaultService:
    """Every method may be called from any thread."""

    def __init__(self, access: Access, *, hold_failed_writes: bool = False) -> None:
        self.folders = access.folders
        self.right_of_way = RightOfWay()
        self._saving = RightOfWay()
        self._listeners: tuple[Callable[[Notice], None], ...] = ()
        self._database = Database(access)
        self._store_link, self._query_link = Link(self._database, cache_kib=100), Link(self._database, cache_kib=1000)
        self._store = Store(access, hold_failed_writes=hold_failed_writes, known_events=KnownEvents(self._store_link))
        self._announced_library = self._store.library.snapshot
        self._announced_error: SaveError | None = None
        self._retry: threading.Timer | None = None
        self._watcher: Watcher | None = None
        self._is_open = False
        self._closing = threading.Lock()
        self.vectors = VectorThread(access, self._store.tombstones, self.right_of_way.give_way)
        self._persistence = Worker("the store", self._settle, self.right_of_way.give_way)
        self._queries = Worker("index queries")
        self._indexer = Indexer(
            access,
            self._database,
            self._store.tombstones,
            lambda: self.library,
            self._scrub,
            self.notify,
            self.right_of_way.give_way,
        )
        try:
            self.call(Store.recover)
        except BaseException:
            self.close()
            raise
        self._is_open = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def library(self) -> Library:
        return self._store.library.snapshot

    @property
    def save_error(self) -> SaveError | None:
        """Why something is being held unsaved, if it is."""
        return self._announced_error

    def submit(self, work: Callable[[Store], T]) -> Future[T]:
        def ahead_of_long_work() -> T:
            self._saving.claim()
            try:
                return work(self._store)
            finally:
                self._saving.release()

        self._saving.claim()  # Already for the slice that it has to wait for.
        return self._persistence.submit(ahead_of_long_work)

    def give_way(self) -> None:
        """For a worker that adds many chats, between its steps: waits for a frame, and for a save."""
        self.right_of_way.note_busy()
        self.right_of_way.give_way()
        self._saving.give_way()

    def call(self, work: Callable[[Store], T]) -> T:
        """For scripts and workers. A thread that owns something may not wait, and uses `submit`."""
        about_to_wait()
        return self.submit(work).result()

    def wait_for_index(self) -> None:
        """For a worker that adds many chats, between them. Blocks for a moment if the index is falling behind."""
        self._indexer.wait_for_room()

    def run_steps(self, begin: Callable[[Store], Steps[T]]) -> Job[T]:
        return self._persistence.start(lambda: begin(self._store))

    def query(
        self, ask: Callable[[Index], T], freshness: Freshness = Freshness.WRITES, stamps: ReadStamps = no_stamps
    ) -> Job[T]:
        """Sees all that this process has saved. A higher `freshness` first checks every file, as scripts need."""
        return self._queries.start(lambda: self._answer(ask, freshness, stamps))

    def subscribe(self, listener: Callable[[Notice], None]) -> Callable[[], None]:
        """Returns the function that ends the subscription. A listener must not wait for the service."""
        self._listeners += (listener,)

        def unsubscribe() -> None:
            self._listeners = tuple(other for other in self._listeners if other is not listener)

        return unsubscribe

    def catch_up(self, names: set[str] | None = None, stamps: ReadStamps = no_stamps) -> Future[None]:
        """Take in what was written from outside: to the session folders with these names, or anywhere."""

        def work(store: Store) -> None:
            if store.is_key_replaced:
                self.notify(KeyReplaced())
                return
            store.catch_up(names)
            if names is None:
                self._indexer.sweep(stamps)
            elif names:
                self._indexer.refresh(names)

        return self.submit(work)

    def watch(self) -> None:
        """Check every file against the index, and from then on follow changes from outside. Does not block."""

        def begin(store: Store) -> None:
            from chatdesk.vault.service.watcher import Watcher  # Late: the first paint does not need it.

            self.vectors.catch_up()
            if self._watcher is None and not self._closing.locked():
                self._watcher = Watcher(
                    self.folders, store.access.strays, self._outside_change, self._look_again, self._presence_changed
                )

        self.submit(begin)

    def drain(self) -> Future[SaveError | None]:
        """Done when all that was queued has run. Gives the reason if something is still unsaved after one more try."""

        def work(store: Store) -> SaveError | None:
            if store.has_unsaved:
                store.save_unsaved()
            return store.outbox.error if store.has_unsaved and not store.leaves_all_to_the_new_key() else None

        return self.submit(work)

    def close(self) -> None:
        """Blocks until queued writes are on disk. Long jobs are cancelled."""
        if not self._closing.acquire(blocking=False):
            return
        self.call(lambda _: None)  # A `watch` that is queued or running has now made its watcher, or never will.
        if self._watcher:
            self._watcher.close()
        self._persistence.close()
        try:
            self._publish(self._store.close())
        finally:
            if self._retry:
                self._retry.cancel()
            self.vectors.close()
            self._indexer.close()
            self._queries.close()
            self._store_link.close()
            self._query_link.close()
            self._listeners = ()

    def _settle(self) -> None:
        store = self._store
        self._publish(store.settle())
        self.vectors.follow_deletions(store.library.snapshot)
        while store.temporary.changed:
            self.notify(TemporaryChanged(store.temporary.changed.pop()))
        if self._announced_library is not store.library.snapshot:
            self._announced_library = store.library.snapshot
            if self._is_open:  # Merely opening the vault must not open the index.
                self._indexer.follow_library()
            self.notify(LibraryChanged())
        if str(self._announced_error) != str(store.outbox.error):
            self._announced_error = store.outbox.error
            self.notify(SavingChanged(store.outbox.error))
        if self._retry is None and store.has_unsaved and not self._closing.locked():
            self._retry = threading.Timer(_RETRY_SECONDS, self.submit, [self._save_unsaved])
            self._retry.daemon = True
            self._retry.start()

    def _save_unsaved(self, store: Store) -> None:
        self._retry = None
        store.save_unsaved()

    def _publish(self, changes: list[Change]) -> None:
        if not changes:
            return
        self._indexer.record([change for change in changes if change.after])
        if self._watcher and (in_bulk := sum(change.bulk for change in changes)):
            self._watcher.note_bulk(in_bulk)
        # A change that adds nothing to known files only closed a log.
        latest = {change.session_id: change.glance for change in changes if change.added or change.before is None}
        if latest and self._listeners:
            cards = tuple(glance.card for glance in latest.values() if glance)
            gone = tuple(session_id for session_id, glance in latest.items() if glance is None)
            self.notify(SessionsChanged(cards, gone, any(change.external for change in changes)))

    def notify(self, notice: Notice) -> None:
        for listener in self._listeners:
            try:
                listener(notice)
            except Exception as error:  # A listener's fault must not fail the write that it was told of.
                _log.error("A vault listener raised %s", describe(error))

    def _answer(self, ask: Callable[[Index], T], freshness: Freshness, stamps: ReadStamps) -> Steps[T]:
        if freshness > Freshness.WRITES:
            yield from awaited(self.catch_up(None, stamps))
        yield self._indexer.when(freshness, None if freshness > Freshness.WRITES else _QUERY_PATIENCE_SECONDS)
        try:
            return ask(Index(self._query_link))
        except (*BROKEN, msgspec.DecodeError):
            self._database.discard(self._query_link.generation)
            self._indexer.sweep()
            yield self._indexer.when(max(freshness, Freshness.CARDS))
            return ask(Index(self._query_link))

    def _scrub(self, session_id: str) -> None:
        self.submit(lambda store: store.finish_deletions([session_id]))

    def _outside_change(self, names: set[str] | None) -> None:
        self.catch_up(names)

    def _look_again(self, names: set[str]) -> None:
        self.submit(lambda store: self.catch_up(names | store.names_in_hand()))

    def _presence_changed(self, present: bool) -> None:
        self.notify(PresenceChanged(present))
