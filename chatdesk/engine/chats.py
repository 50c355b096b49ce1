"""Reading, listing and changing chats."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from chatdesk.chat.defaults import model_for, starting_edits, with_edits
from chatdesk.chat.edits import organising
from chatdesk.chat.edits.organising import clean_tag
from chatdesk.engine.parts import Group
from chatdesk.errors import InvalidInputError
from chatdesk.jobs import Job
from chatdesk.session.card import Card, Glance, glance_of
from chatdesk.session.events import Message
from chatdesk.session.registers import Edit, Field
from chatdesk.session.session import Session
from chatdesk.translation import tr
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.index.reader import Batch as CardBatch
from chatdesk.vault.index.reader import Index
from chatdesk.vault.index.stamps import ReadStamps, read_stamps
from chatdesk.vault.index.words import fold
from chatdesk.vault.store.sessions import check_id
from chatdesk.vault.store.store import Store

__all__ = [
    "MODEL_TITLES",
    "CardBatch",
    "Chats",
    "check_id",
    "clean_tag",
    "fold",
    "model_for",
    "starting_edits",
    "with_edits",
]

T = TypeVar("T")
MODEL_TITLES = Field("setting/model_titles", bool, False)


class Chats(Group):
    def exists(self, chat_id: str) -> Future[bool]:
        return self._service.submit(lambda store: store.sessions.exists(chat_id))

    def load(self, chat_id: str) -> Future[Session]:
        def read(store: Store) -> Session:
            self._service.right_of_way.give_way()  # So that a long chat's glance is painted first.
            return store.sessions.load(chat_id)

        return self._service.submit(read)

    def glance(self, chat_id: str) -> Job[Glance | None]:
        """From the index, and so as quick for a long chat as for a short one."""
        return self._service.query(lambda index: index.glance(chat_id))

    def glance_from_files(self, chat_id: str) -> Future[Glance]:
        """For a chat that is not indexed yet. It reads the whole chat."""
        return self._service.submit(lambda store: glance_of(store.sessions.load(chat_id)))

    def cards(self, *, trashed: bool = False, stamps: ReadStamps = read_stamps) -> Future[list[Card]]:
        """Those outside the trash, or else those in it. Newest first, with what other processes have written."""

        def ask(index: Index) -> list[Card]:
            return [card for card in index.cards() if (card.trashed_at is not None) == trashed]

        return self._service.query(ask, Freshness.CARDS, stamps)

    def first_cards(self) -> Future[CardBatch]:
        """What the top of a list needs, as the index has it: the pinned chats and the latest."""
        return self._service.query(Index.first_cards)

    def cards_in(self, notebook_ids: Collection[str]) -> Future[list[Card]]:
        return self._service.query(lambda index: index.cards_filed(lambda filing: filing.notebook in notebook_ids))

    def cards_after(self, start: int) -> Future[CardBatch]:
        return self._service.query(lambda index: index.cards_after(start))

    def newest_and(self, chat_id: str) -> Future[tuple[Card | None, Card | None]]:
        """The cards of the chat that was last written to and of another, as the index has them."""

        def ask(index: Index) -> tuple[Card | None, Card | None]:
            return index.newest(), index.card(chat_id)

        return self._service.query(ask)

    def read_attachment(self, owner: str, blob: str) -> bytes:
        """Blocks, so it is for a worker. `owner` is the id of a chat or a notebook."""
        return self._service.call(lambda store: store.blobs).get(owner, blob)

    def change(self, chat_id: str, *edits: Edit) -> Future[object]:
        """Set fields of a chat that exists: `change(chat_id, fields.MODEL.to(ref))`."""
        return self._service.submit(lambda store: store.sessions.commit_with(chat_id, lambda _: edits))

    def change_each(
        self, chat_ids: Sequence[str], field: Field[T], value: T, *, at_once: bool = False
    ) -> Job[list[str]]:
        """Gives the ids of the chats whose files cannot be read. Those that are gone are passed over.

        `at_once` is for a vault that is about to close: nothing runs in between, and nothing cancels it.
        """
        steps = partial(organising.change_each, session_ids=chat_ids, change=organising.assigning(field, value))
        return organising.start(self._service, steps, at_once)

    def rename(self, chat_id: str, title: str) -> Future[None]:
        return self._service.submit(lambda store: store.sessions.rename(chat_id, title))

    def improve_title(self, chat_id: str, reply: Message) -> None:
        """If `MODEL_TITLES` is on and `reply` is the chat's first, its model is asked for a title. Never automatic."""
        if self._service.library.get(MODEL_TITLES):
            from chatdesk.chat.turn import retitle

            self._loop.submit(retitle.improve(self._service, self._models, chat_id, reply))

    def create(self, chat_id: str, *chosen: Edit) -> Future[Session]:
        """It takes copies of the defaults for what is not `chosen`."""

        def create(store: Store) -> Session:
            with store.access.lock.held():
                if store.sessions.exists(chat_id):
                    raise InvalidInputError(
                        tr("A chat has the id {chat_id} already. Load it, or choose another id.", chat_id=repr(chat_id))
                    )
                store.sessions.create(chat_id, *starting_edits(Session(chat_id), store.library.current, chosen))
                return store.sessions.load(chat_id)

        return self._service.submit(create)

    def append(self, chat_id: str, message: Message, parent: str | None = None) -> Future[Message]:
        """After `parent`, or else at the end of the current branch. Gives the message as it was saved."""

        def placed(session: Session) -> list[Message]:
            return [replace(message, parent=session.message(parent).id if parent else session.leaf)]

        def append(store: Store) -> Message:
            saved = store.sessions.commit_with(chat_id, placed)[-1]
            assert isinstance(saved, Message)
            return saved

        return self._service.submit(append)

    def reword_reply(self, chat_id: str, message_id: str, text: str) -> Future[object]:
        """As another version, from which the chat goes on. No model is asked."""
        from chatdesk.chat.edits.rewording import reworded_reply

        return self._service.submit(
            lambda store: store.sessions.commit_with(chat_id, lambda chat: [reworded_reply(chat, message_id, text)])
        )

    def duplicate(self, chat_id: str, suffix: str) -> Job[str]:
        """Gives the id of the copy, whose title ends in `suffix`."""
        from chatdesk.chat.edits.copying import duplicate

        return self._service.run_steps(lambda store: duplicate(store, chat_id, suffix))

    def start_temporary(self, chat_id: str) -> Future[None]:
        """A chat that lives only in memory."""
        return self._service.submit(lambda store: store.sessions.start_temporary(chat_id))

    def discard_temporary(self, chat_id: str) -> Future[None]:
        return self._service.submit(lambda store: store.sessions.purge(chat_id))
