"""Reaching the vault from the network loop."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from chatdesk.providers.embedded.catalogue import TINY_NAME
from chatdesk.providers.services import EMBEDDED
from chatdesk.session.library import DEFAULT_MODEL
from chatdesk.session.values import ModelRef

if TYPE_CHECKING:
    from chatdesk.vault.service import VaultService
    from chatdesk.vault.store import Store

T = TypeVar("T")


async def on_store(service: VaultService, work: Callable[[Store], T]) -> T:
    import asyncio

    return await asyncio.wrap_future(service.submit(work))


def adopt_as_default(store: Store, ref: ModelRef) -> None:
    """The first model that the user sets up becomes the one for new chats. The tiny one only fills in until then."""
    if store.library.current.get(DEFAULT_MODEL) in (None, ModelRef(EMBEDDED, TINY_NAME)):
        store.library.set(DEFAULT_MODEL.to(ref))


def forget_as_default(store: Store, connection: str, name: str | None = None) -> None:
    default = store.library.current.get(DEFAULT_MODEL)
    if default and default.connection == connection and name in (None, default.name):
        store.library.set(DEFAULT_MODEL.to(None))
