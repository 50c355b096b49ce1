"""Undoing the last import. Its chats go to the trash, so that even this loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from chatdesk.errors import NotFoundError
from chatdesk.exchange.formats.own import ITEM_KINDS
from chatdesk.exchange.receipt import Receipt, drop_receipt, last_receipt, mark_undone
from chatdesk.session.card import Card
from chatdesk.session.library import Memory, Notebook, NotebookFile
from chatdesk.session.progress import Progress
from chatdesk.vault.service import VaultService
from chatdesk.vault.store import Store


@dataclass
class Undoing:
    trashed: int = 0
    spared: int = 0  # Continued since.
    updated: int = 0  # Were here before the import, and keep what it added.


def undo_last_import(service: VaultService, on_progress: Callable[[Progress], object] = lambda _: None) -> Undoing:
    """Blocks. If it is interrupted, undoing again carries on."""
    receipt = service.call(last_receipt)
    if receipt is None:
        raise NotFoundError("There is no import to undo. Only the last one can be undone, and only once.")
    result, spared = Undoing(updated=receipt.updated), set[str]()
    service.call(partial(mark_undone, {*receipt.chats, *receipt.items}, set()))
    for done, (session_id, clock) in enumerate(receipt.chats.items()):
        on_progress(Progress(done, len(receipt.chats)))
        match service.call(partial(_trash_unless_continued, session_id, clock)):
            case True:
                result.trashed += 1
            case False:
                spared.add(session_id)
    result.spared = len(spared)
    cards: list[Card] = service.query(lambda index: index.cards()).result()
    in_use = {card.notebook for card in cards if card.id in spared or card.id not in receipt.chats} | spared
    service.call(partial(_finish, receipt, in_use))
    return result


def _trash_unless_continued(session_id: str, clock: int, store: Store) -> bool | None:
    """None for a chat that has been deleted meanwhile."""
    if not store.sessions.exists(session_id):
        return None
    session = store.sessions.load(session_id)
    if any(message.clock > clock for message in session.tree.by_id.values()):
        return False
    store.sessions.trash(session_id)
    return True


def _finish(receipt: Receipt, in_use: set[str], store: Store) -> None:
    """Removes the imported items, but not those of chats and notebooks in use, nor those added to since."""
    library = store.library.current
    in_use |= {file.notebook for file in library.items(NotebookFile) if file.id not in receipt.items}
    in_use |= {memory.scope_id for memory in library.items(Memory) if memory.id not in receipt.items}
    in_use.discard("")
    for name, kind in ITEM_KINDS.items():
        imported = [item for item in library.items(kind) if receipt.items.get(item.id) == name]
        doomed = [item for item in imported if _owner_of(item) not in in_use]
        if doomed:
            store.library.remove(kind, *(item.id for item in doomed))
        for item in doomed:
            if isinstance(item, NotebookFile) and item.part.blob:
                store.blobs.remove(item.notebook, item.part.blob)
    mark_undone(set(), in_use, store)
    drop_receipt(store)


def _owner_of(item: object) -> str:
    if isinstance(item, Notebook):
        return item.id
    return item.notebook if isinstance(item, NotebookFile) else item.scope_id if isinstance(item, Memory) else ""
