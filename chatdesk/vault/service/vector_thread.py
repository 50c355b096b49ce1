"""The thread that owns the vectors' file. It starts with the first job, which most launches never have."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from chatdesk.jobs import Job, Steps
from chatdesk.session.library import Library
from chatdesk.vault.disk import names_in
from chatdesk.vault.logs.access import Access
from chatdesk.vault.logs.tombstones import Tombstones
from chatdesk.vault.service.worker import Worker

if TYPE_CHECKING:
    from chatdesk.vault.vectors.vectors import Vectors

T = TypeVar("T")


class VectorThread:
    def __init__(self, access: Access, tombstones: Tombstones, give_way: Callable[[], None]) -> None:
        self._access, self._tombstones, self._give_way = access, tombstones, give_way
        self._lock = threading.Lock()
        self._worker: Worker | None = None
        self._followed: tuple[int, Library] | None = None
        self._has_erased = False

    def start(self, begin: Callable[[Vectors], Steps[T]]) -> Job[T]:
        self.catch_up()
        return self._started().start(lambda: begin(self._vectors))

    def follow_deletions(self, library: Library) -> None:
        """On the store's thread, after each job. Those from before the vault opened wait for `catch_up`."""
        before, self._followed = self._followed, (self._tombstones.count, library)
        if before and before != self._followed:
            self._erase(library)

    def catch_up(self) -> None:
        """Every process finishes what a killed one began: before it uses a vector, and at the latest as it closes."""
        if self._followed and not self._has_erased:
            self._erase(self._followed[1])

    def close(self) -> None:
        self.catch_up()
        self._started().close()
        if "_vectors" in vars(self):
            self._vectors.file.close()

    def _erase(self, library: Library) -> None:
        self._has_erased, cached = True, names_in(self._access.folders.cache)
        if self._access.folders.meaning_file.exists() or any(name.startswith("vectors-") for name in cached):
            chat_ids = list(self._tombstones.session_ids.values())
            self._started().submit(lambda: self._vectors.erase(chat_ids, library))

    @cached_property
    def _vectors(self) -> Vectors:
        from chatdesk.vault.vectors.vectors import Vectors

        return Vectors(self._access, self._tombstones.of)

    def _started(self) -> Worker:
        with self._lock:
            self._worker = self._worker or Worker("the vectors", before_slice=self._give_way)
            return self._worker
