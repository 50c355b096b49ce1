"""An open vault, with all that works on it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Self

from chatdesk.engine.parts import Parts, only_one
from chatdesk.vault.errors import SaveError
from chatdesk.vault.notices import Notice
from chatdesk.vault.service.service import VaultService

if TYPE_CHECKING:
    from chatdesk.chat.context.fetching import Fetcher
    from chatdesk.chat.turn.turns import Turns
    from chatdesk.engine.agents import Agents
    from chatdesk.engine.backups import Backups
    from chatdesk.engine.chats import Chats
    from chatdesk.engine.context import Contexts
    from chatdesk.engine.exchange import Exchange
    from chatdesk.engine.following import Following
    from chatdesk.engine.keys import Keys
    from chatdesk.engine.library import LibraryEdits
    from chatdesk.engine.local import Local
    from chatdesk.engine.models import ModelSetup
    from chatdesk.engine.notebooks import Notebooks
    from chatdesk.engine.notes import Notes
    from chatdesk.engine.rekey import Rekey
    from chatdesk.engine.sync import Sync
    from chatdesk.engine.tool_servers import ToolServers
    from chatdesk.engine.tool_sources import ToolSources
    from chatdesk.engine.tool_use import ToolUse
    from chatdesk.engine.trash import Trash
    from chatdesk.engine.unsent import Unsent
    from chatdesk.engine.web import Web
    from chatdesk.recall.meaning.meaning import Meaning
    from chatdesk.recall.recalling import Recaller


class Engine:
    """Each group of operations is imported when it is first used."""

    def __init__(self, service: VaultService) -> None:
        self._service, self._parts = service, Parts(service, lambda: self._fetcher)
        self.folders, self.right_of_way = service.folders, service.right_of_way
        self._tool_sources: ToolSources | None = None
        self._building, self._closing = threading.Lock(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def save_error(self) -> SaveError | None:
        """Why something is being held unsaved, if it is."""
        return self._service.save_error

    def subscribe(self, listener: Callable[[Notice], None]) -> Callable[[], None]:
        """Returns the function that ends the subscription. A listener is called on any thread, and must not wait."""
        return self._service.subscribe(listener)

    def watch(self) -> None:
        """From now on, follow what other processes and sync programs write."""
        self._service.watch()

    def save_all(self) -> Future[SaveError | None]:
        """Done when all that was asked so far has run. Gives the reason if something is still unsaved."""
        return self._service.drain()

    def close(self) -> BaseException | None:
        """Blocks. Stops and saves every reply and cancels long jobs. Returns why something is unsaved, if it is."""
        # Quitting can come while Lock is still closing it.
        with self._closing, ExitStack() as parts:  # Last first, and each even if another fails.
            parts.callback(self._service.close)
            parts.callback(self._parts.loop.close)
            parts.callback(lambda: self._parts.models.close() if "models" in vars(self._parts) else None)
            parts.callback(lambda: self._tool_sources.close() if self._tool_sources else None)
            if "turns" in vars(self):
                self.turns.stop_all().result()
            self._parts.background.close()
            self._parts.jobs.close()
            saved = self.save_all()
        return saved.exception() or saved.result()

    def _sources(self) -> ToolSources:
        """Under a lock, since a second set would start servers that nobody ends."""
        from chatdesk.engine.tool_sources import ToolSources

        with self._building:
            self._tool_sources = self._tool_sources or ToolSources(self._parts)
            return self._tool_sources

    @cached_property
    def turns(self) -> Turns:
        from chatdesk.chat.turn.turns import Turns

        parts = self._parts
        turns = Turns(
            parts.service, parts.models, parts.loop, lambda: parts.pictures, parts.fetcher, lambda: self._sources().all
        )
        return only_one(self, "turns", turns)

    @cached_property
    def chats(self) -> Chats:
        from chatdesk.engine.chats import Chats

        return Chats(self._parts)

    @cached_property
    def recall(self) -> Recaller:
        from chatdesk.recall.recalling import Recaller

        return Recaller(self._service, self.meaning)

    @cached_property
    def meaning(self) -> Meaning:
        from chatdesk.recall.meaning.meaning import Meaning

        def is_app_busy() -> object:
            return self.right_of_way.is_busy or ("turns" in vars(self) and self.turns.busy())

        return Meaning(self._service, self._parts.loop, is_app_busy)

    @cached_property
    def _fetcher(self) -> Fetcher:
        from chatdesk.chat.context.fetching import Fetcher

        return Fetcher(self._service, self._parts.models, self.recall)

    @cached_property
    def tool_use(self) -> ToolUse:
        from chatdesk.engine.tool_use import ToolUse

        return ToolUse(self._parts, lambda: self._sources().all)

    @cached_property
    def trash(self) -> Trash:
        from chatdesk.engine.trash import Trash

        return Trash(self._parts)

    @cached_property
    def library(self) -> LibraryEdits:
        from chatdesk.engine.library import LibraryEdits

        return LibraryEdits(self._parts)

    @cached_property
    def notebooks(self) -> Notebooks:
        from chatdesk.engine.notebooks import Notebooks

        return Notebooks(self._parts)

    @cached_property
    def notes(self) -> Notes:
        from chatdesk.engine.notes import Notes

        return Notes(self._parts, self.turns)

    @cached_property
    def context(self) -> Contexts:
        from chatdesk.engine.context import Contexts

        return Contexts(self._parts, lambda server: self._sources().known(server))

    @cached_property
    def unsent(self) -> Unsent:
        from chatdesk.engine.unsent import Unsent

        return Unsent(self._parts)

    @cached_property
    def local(self) -> Local:
        from chatdesk.engine.local import Local

        return Local(self._parts)

    @cached_property
    def models(self) -> ModelSetup:
        from chatdesk.engine.models import ModelSetup

        return ModelSetup(self._parts)

    @cached_property
    def tool_servers(self) -> ToolServers:
        from chatdesk.engine.tool_servers import ToolServers

        return ToolServers(self._parts, self._sources())

    @cached_property
    def agents(self) -> Agents:
        from chatdesk.engine.agents import Agents

        return Agents(self._parts, self.recall)

    @cached_property
    def web(self) -> Web:
        from chatdesk.engine.web import Web

        return Web(self._parts, self._sources())

    @cached_property
    def exchange(self) -> Exchange:
        from chatdesk.engine.exchange import Exchange

        return Exchange(self._parts)

    @cached_property
    def following(self) -> Following:
        from chatdesk.engine.following import Following

        return Following(self._parts)

    @cached_property
    def keys(self) -> Keys:
        from chatdesk.engine.keys import Keys

        return Keys(self._parts)

    @cached_property
    def rekey(self) -> Rekey:
        from chatdesk.engine.rekey import Rekey

        return Rekey(self._parts)

    @cached_property
    def backups(self) -> Backups:
        from chatdesk.engine.backups import Backups

        return Backups(self._parts)

    @cached_property
    def sync(self) -> Sync:
        from chatdesk.engine.sync import Sync

        return Sync(self._parts)
