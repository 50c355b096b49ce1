"""Search by meaning: turning it on, keeping the vectors up to date, and asking them."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from chatdesk.errors import CancelledByUserError, ChatdeskError
from chatdesk.jobs import Job, Progress, Steps, awaited
from chatdesk.providers.embedded.catalogue import ENCODER
from chatdesk.providers.embedded.installed import InstalledModels
from chatdesk.providers.embedded.orders import Embedding
from chatdesk.providers.errors import ProviderError
from chatdesk.providers.loop import NetworkLoop
from chatdesk.recall.meaning.waiting import pause
from chatdesk.tracebacks import describe
from chatdesk.translation import tr
from chatdesk.vault.disk import Disk
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.notices import Indexing, LibraryChanged, MeaningChanged, Notice, SessionsChanged
from chatdesk.vault.service.service import VaultService
from chatdesk.vault.vectors.file import MeaningOffError
from chatdesk.vault.vectors.vectors import UnusableVectorsError, Vectors

if TYPE_CHECKING:
    from chatdesk.providers.embedded.encoder import Encoder
    from chatdesk.recall.meaning.building import Builder
    from chatdesk.recall.meaning.finding import Finder, Query

T = TypeVar("T")
U = TypeVar("U")
REPLY_PATIENCE = 3.0  # Seconds to wait for the model, which takes under two to load.
SCRIPT_PATIENCE = 20.0
_GATHER_SECONDS = 2
_SECONDS_BETWEEN_LISTINGS = 10
_SECONDS_BEFORE_RETRY = 30
_FEW_PASSAGES = 50  # So many are embedded on the spot for a script, which has no background.
_log = logging.getLogger(__name__)


class Status(NamedTuple):
    is_on: bool
    download_size: int  # 0 once the model is here.
    done: int = 0  # Passages.
    total: int = 0
    problem: str = ""
    is_listing: bool = False  # The total is not known yet.


class Meaning:
    """Every method returns at once, on any thread. Steps run on the vectors' thread."""

    def __init__(self, service: VaultService, loop: NetworkLoop, is_app_busy: Callable[[], object] = bool) -> None:
        self._service, self._loop, self._is_app_busy = service, loop, is_app_busy
        self._installed_models = InstalledModels(service.folders.models / "meaning", Disk().publish)
        self._changed: Future[None] = Future()  # Done when there may be passages to list.
        self._background: Job[None] | None = None
        self._topping_up: Job[None] | None = None
        self._asking: list[tuple[str, Future[Embedding]]] = []
        self._overdue: Future[Any] | None = None
        self._own_builder: Builder | None = None
        self._finder: Finder | None = None
        self._problem = self._refusal = ""  # Why the last vector, and the last question, failed.
        self._is_listing = False
        self._wake()
        service.subscribe(self._hear)

    @property
    def is_on(self) -> bool:
        return self._service.folders.meaning_file.exists()

    def status(self, *, catch_up: bool = False) -> Job[Status]:
        """`catch_up` first counts what is new, for a face that does not `keep_up`."""

        def steps(vectors: Vectors) -> Steps[Status]:
            size = 0 if ENCODER.name in self._installed_models.scan() else ENCODER.size
            if not vectors.file.is_on:
                return Status(False, size)
            if catch_up:
                yield from self._list_all(vectors)
            done, waiting = vectors.table.counts()
            problem = tr("The model for search by meaning is missing. Turn it on again to download it.") if size else ""
            is_listing = self._is_listing or (bool(self._background) and self._changed.done() and not done + waiting)
            return Status(True, size, done, done + waiting, problem or self._problem or self._refusal, is_listing)

        return self._start(steps)

    def turn_on(self) -> Job[None]:
        """Downloads the model if need be, so ask first. `build` or `keep_up` then makes the vectors."""

        def steps(vectors: Vectors) -> Steps[None]:
            before = self._installed_models.scan()
            installing = self._loop.start(lambda report: self._encoder.install(report))
            try:
                while not installing.done():
                    yield from pause(0.1, unless=installing)
                    yield installing.progress or Progress(0, 0)
                yield from awaited(installing)
            finally:
                installing.cancel()
            vectors.file.turn_on()
            if self._installed_models.scan() != before:
                vectors.file.discard()  # The publisher may have changed the model since they were made.
            self._problem = self._refusal = ""
            self._wake()
            self._service.notify(MeaningChanged())

        return self._start(steps)

    def turn_off(self) -> Job[None]:
        """Removes the vectors. The model stays, so that it is downloaded only once."""

        def steps(vectors: Vectors) -> Steps[None]:
            vectors.file.turn_off()
            yield from self._let_go(vectors)

        return self._start(steps)

    def build(self) -> Job[None]:
        """Done when everything in the vault has its vector."""

        def steps(vectors: Vectors) -> Steps[None]:
            yield from self._list_all(vectors, fills=True)
            yield from self._builder(vectors).fill(self._is_app_busy)

        return self._start(steps)

    def keep_up(self) -> None:
        """From now on, make vectors in the background whenever it is on."""
        self._background = self._background or self._service.vectors.start(self._keep_up)

    def ask(
        self,
        question: str,
        answer: Callable[[Finder, Query], Steps[T]],
        patience: float = REPLY_PATIENCE,
        *,
        catch_up: bool = False,
    ) -> Job[T | None]:
        """None if it is off, broken, or slower than `patience` seconds. `catch_up` first makes a few vectors."""

        def steps(vectors: Vectors) -> Steps[T | None]:
            from chatdesk.recall.meaning.finding import Finder, Query
            from chatdesk.recall.meaning.texts import spaced

            deadline = time.monotonic() + patience
            if catch_up and not self._background and (not self._topping_up or self._topping_up.done()):
                self._topping_up = self._start(self._top_up)
                yield from pause(patience / 2, unless=self._topping_up)
            if not (centre := vectors.table.fact("centre")):
                return None
            if not (embedding := (yield from self._embedded_within(deadline - time.monotonic(), spaced(question)))):
                return None
            query, self._refusal = Query.of(question, embedding, centre), ""
            self._finder = self._finder or Finder(self._service, vectors)
            return (yield from answer(self._finder, query))

        def forgiving(vectors: Vectors) -> Steps[T | None]:
            if any(map(str.isalnum, question)) and vectors.file.is_on and not self._is_late:
                try:
                    return (yield from vectors.guarded(steps(vectors)))
                except CancelledByUserError:
                    raise
                except ChatdeskError as error:
                    _log.warning("Search by meaning failed: %s", type(error).__name__)
                    self._refusal = str(error) if isinstance(error, ProviderError) else ""
                    self._wake()
            return None

        return self._service.vectors.start(forgiving)

    def improve(
        self,
        by_words: Job[T],
        question: str,
        better: Callable[[Finder, Query], Steps[T]],
        finish: Callable[[T, bool], U],
        catch_up: bool,
        patience: float | None = None,
        suffices: Callable[[T], bool] = lambda _: False,
    ) -> Job[U]:
        """Finishes what the words found, or something better if the model answers in time.

        `finish` is also told whether it is worth asking again, as while the model loads. With `catch_up` the words
        come first, and the model is not loaded if what they found `suffices`.
        """

        def steps(_: Vectors) -> Steps[U]:
            if catch_up and suffices(first := (yield from awaited(by_words))):  # It brings the index up to date.
                return finish(first, False)
            asked = self.ask(
                question, better, SCRIPT_PATIENCE if catch_up else patience or REPLY_PATIENCE, catch_up=catch_up
            )
            try:
                improved = yield from awaited(asked)
                was_late = improved is None and self._is_late
                found = yield from awaited(by_words)
            finally:
                asked.cancel()
                by_words.cancel()
            return finish(found if improved is None else improved, was_late)

        return self._service.vectors.start(steps)

    def memories(
        self, question: str, count: int = 50, patience: float = REPLY_PATIENCE
    ) -> Job[dict[str, float] | None]:
        """The ids of the nearest memories, the best first, with cosines: about 0.1 is unrelated, and 0.3 related."""

        def answer(finder: Finder, query: Query) -> Steps[dict[str, float]]:
            yield Progress(0, 0)
            return finder.memories(query, count)

        return self.ask(question, answer, patience, catch_up=True)

    def _start(self, steps: Callable[[Vectors], Steps[T]]) -> Job[T]:
        def once_more_if_damaged(vectors: Vectors) -> Steps[T]:
            with suppress(UnusableVectorsError):
                return (yield from vectors.guarded(steps(vectors)))
            self._wake()
            return (yield from vectors.guarded(steps(vectors)))

        return self._service.vectors.start(once_more_if_damaged)

    def _keep_up(self, vectors: Vectors) -> Steps[None]:
        while True:
            yield self._changed
            while self._is_app_busy():  # A reply's recall needs the index, and more changes are coming.
                yield from pause(_GATHER_SECONDS / 4)
            try:
                if vectors.file.is_on:
                    yield from vectors.guarded(self._update(vectors))
                else:
                    self._changed = Future()
                    if self._own_builder or self._finder:  # Another process has turned it off.
                        yield from self._let_go(vectors)
            except MeaningOffError:
                yield from self._let_go(vectors)
            except Exception as error:  # Whatever it was, the next attempt may work.
                _log.warning("Making vectors failed: %s", describe(error))
                self._problem = str(error) if isinstance(error, ChatdeskError) else ""
                self._changed = Future()
                yield from pause(_SECONDS_BEFORE_RETRY, unless=self._changed)
                self._wake()
            yield from pause(_GATHER_SECONDS)

    def _update(self, vectors: Vectors) -> Steps[None]:
        self._problem = ""
        is_whole = yield from self._list(vectors, fills=True)
        _, waiting = vectors.table.counts()
        earliest = time.monotonic() + _SECONDS_BETWEEN_LISTINGS
        yield from self._builder(vectors).fill(
            self._is_app_busy, until=lambda: self._changed.done() and time.monotonic() > earliest
        )
        if waiting:
            self._service.notify(MeaningChanged())
        if not is_whole:
            self._wake()
        vectors.file.connect().release_memory()

    def _top_up(self, vectors: Vectors) -> Steps[None]:
        if self._changed.done():
            yield from self._list(vectors)
        if vectors.table.counts()[1] <= _FEW_PASSAGES:
            yield from self._builder(vectors).fill()

    def _list_all(self, vectors: Vectors, *, fills: bool = False) -> Steps[None]:
        yield from awaited(self._service.query(lambda _: None, Freshness.TEXT))
        yield from self._list(vectors, fills=fills)

    def _list(self, vectors: Vectors, *, fills: bool = False) -> Steps[bool]:
        """With `fills`, the latest chats get their vectors while a long history is still being listed."""

        def fill_meanwhile() -> None:
            if fills:
                ending.callback(self._start(lambda _: builder.fill(self._is_app_busy)).cancel)

        builder = self._builder(vectors)
        self._changed, self._is_listing = Future(), not any(vectors.table.counts())
        try:
            with ExitStack() as ending:
                return (yield from builder.list_passages(fill_meanwhile))
        finally:
            self._is_listing = False

    def _embedded_within(self, seconds: float, text: str) -> Steps[Embedding | None]:
        """Those who ask at once share the work, as a prompt's memories and passages do."""
        future = next((future for asked, future in self._asking if asked == text), None) or self._embed(text)
        self._asking.append(mine := (text, future))
        try:
            yield from pause(seconds, unless=future)
        except GeneratorExit:
            if self._asking.count(mine) == 1:
                future.cancel()
            raise
        finally:
            self._asking.remove(mine)
        if not future.done():
            self._overdue = future
        return future.result() if future.done() else None

    def _embed(self, text: str) -> Future[Embedding]:
        return self._loop.start(lambda _: self._encoder.embed(text))

    def _let_go(self, vectors: Vectors) -> Steps[None]:
        vectors.file.close()
        self._own_builder, self._finder, self._problem = None, None, ""
        self._service.notify(MeaningChanged())
        if "_encoder" in vars(self):
            yield self._loop.submit(self._encoder.unload())

    def _hear(self, notice: Notice) -> None:
        if isinstance(notice, SessionsChanged | LibraryChanged | Indexing):
            self._wake()

    def _wake(self) -> None:
        with suppress(InvalidStateError):
            self._changed.set_result(None)

    @property
    def _is_late(self) -> bool:
        """Once the model has kept one question waiting too long, no other waits until it has answered."""
        return bool(self._overdue and not self._overdue.done())

    @cached_property
    def _encoder(self) -> Encoder:
        from chatdesk.providers.embedded.encoder import Encoder

        return Encoder(self._installed_models)

    def _builder(self, vectors: Vectors) -> Builder:
        from chatdesk.recall.meaning.building import Builder

        self._own_builder = self._own_builder or Builder(self._service, vectors, self._embed)
        return self._own_builder
