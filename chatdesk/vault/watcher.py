"""Noticing files that a script or a sync program writes, without scanning for them."""

import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from chatdesk.vault.folders import Folders

_SETTLE_SECONDS = 0.2
_PRESENCE_SECONDS = 3.0  # An unmounted folder sends no event. One stat at this pace does not show as CPU use.
_SWEEP_SECONDS_UNWATCHED = 15.0
_SWEEP_SECONDS_SYNCED = 600.0  # Network drives accept a watch and then report nothing.
_WRITES = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]
_log = logging.getLogger(__name__)


class Watcher(events.FileSystemEventHandler):
    def __init__(
        self, folders: Folders, changed: Callable[[set[str] | None], None], presence: Callable[[bool], None]
    ) -> None:
        """`changed` gets the names of the session folders that were touched, or None if anything may have been."""
        self._folders, self._changed, self._presence = folders, changed, presence
        self._by_session = {folders.sessions.name, folders.archive.name, folders.blobs.name}
        self._lock = threading.Lock()
        self._names: set[str] | None = set()
        self._stirred, self._stopped = threading.Event(), threading.Event()
        self._observer: BaseObserver | None = None
        self._thread = threading.Thread(target=self._run, name="vault watcher", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopped.set()
        self._stirred.set()
        self._thread.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            inside = Path(os.path.relpath(os.fsdecode(path), self._folders.vault)).parts
            with self._lock:
                if self._names is not None and inside and inside[0] in self._by_session:
                    self._names = self._names | {inside[1]} if len(inside) > 1 else None
        self._stirred.set()

    def _run(self) -> None:
        identity, waited = self._identity(), 0.0
        self._observe()
        self._changed(None)
        while not self._stopped.is_set():
            if self._stirred.wait(_PRESENCE_SECONDS):
                if self._stopped.wait(_SETTLE_SECONDS):
                    break
                self._stirred.clear()
            else:
                waited += _PRESENCE_SECONDS
                if identity == self._identity() and waited < self._sweep_seconds():
                    continue
                self._names = None
            with self._lock:
                names, self._names = self._names, set()
            if identity != (now := self._identity()):
                if (identity is None) != (now is None):
                    self._presence(now is not None)
                identity, names = now, None
                self._observe()
            if identity:
                waited = waited if names is not None else 0.0
                self._changed(names)
        self._stop_observing()

    def _identity(self) -> tuple[int, int] | None:
        """A folder that was replaced or mounted again needs a new watch."""
        try:
            status = self._folders.vault.stat()
        except OSError:
            return None
        return (status.st_dev, status.st_ino) if self._folders.vault_is_present() else None

    def _sweep_seconds(self) -> float:
        if self._observer is None:
            return _SWEEP_SECONDS_UNWATCHED
        return _SWEEP_SECONDS_SYNCED if self._folders.is_relocated else float("inf")

    def _observe(self) -> None:
        self._stop_observing()
        observer = Observer()
        try:
            observer.schedule(self, str(self._folders.vault), recursive=True, event_filter=_WRITES)
            observer.start()
            self._observer = observer
        except OSError as error:  # Linux limits the number of watched folders.
            _log.warning("The vault cannot be watched, so it is scanned instead: %s", error.strerror)

    def _stop_observing(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
        self._observer = None
