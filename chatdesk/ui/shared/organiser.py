"""What the window does to chats: each change shows at once, says what happened, and can be undone."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace
from PySide6.QtCore import QObject

from chatdesk.errors import InvalidInputError
from chatdesk.session import fields
from chatdesk.session.card import Card
from chatdesk.session.library import Notebook
from chatdesk.session.registers import Field
from chatdesk.session.titles import checked_title, one_line
from chatdesk.translation import plural, tr
from chatdesk.ui.shared.wording import about_chats
from chatdesk.ui.state.catalogue import Expectation
from chatdesk.ui.state.change_queue import Batch
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.dialogs import ask_text, confirm

T = TypeVar("T")


class Organiser(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._engine = workspace.engine
        self._turns, self._has_draft = workspace.engine.turns, workspace.vault.drafts.has
        self._notices, self._window, self._open_chat = workspace.notices, workspace.window, workspace.open_chat
        self.catalogue, self.queue = workspace.vault.catalogue, workspace.vault.changes
        self.rename_in_place: Callable[[str], bool] = lambda _: False  # The list sets it. False if it has no such row.

    def start_renaming(self, card: Card) -> None:
        if not self.rename_in_place(card.id):
            self.ask_for_title(card)

    def ask_for_title(self, card: Card) -> None:
        ask_text(self._window, tr("Rename chat"), tr("Rename"), partial(self.rename, card), value=card.shown_title)

    def rename(self, card: Card, typed: str) -> None:
        title = one_line(typed)
        if title and title != card.shown_title:
            try:
                self._assign([card], fields.TITLE, checked_title(title), partial(Card.retitled, title=title))
            except InvalidInputError as error:
                self._notices.error(error)

    def pin(self, cards: Sequence[Card], pinned: bool) -> None:
        self._assign(cards, fields.PINNED, pinned, partial(replace, pinned=pinned))

    def tag(self, cards: Sequence[Card], tag: str, tagged: bool) -> None:
        def outcome(card: Card) -> Card:
            return replace(card, tags=tuple(sorted({*card.tags, tag} if tagged else set(card.tags) - {tag})))

        self._assign(cards, fields.TAG.of(tag), tagged, outcome)

    def put_away(self, cards: Sequence[Card], away: bool) -> None:
        def assign(value: bool) -> None:
            self._assign(moved, fields.PUT_AWAY, value, partial(replace, put_away=value))

        moved = [card for card in cards if card.put_away != away]
        assign(away)
        if away:
            words = about_chats(
                moved,
                tr("Hid “{title}” from the list"),
                plural("Hid {count} chat from the list", "Hid {count} chats from the list", len(moved)),
            )
        else:
            words = about_chats(
                moved,
                tr("Put “{title}” back in the list"),
                plural("Put {count} chat back in the list", "Put {count} chats back in the list", len(moved)),
            )
        self._notices.toast(words, undo=lambda: assign(not away))

    def move(self, cards: Sequence[Card], notebook: Notebook | None) -> None:
        def assign(some: Sequence[Card], key: str) -> None:
            self._assign(some, fields.NOTEBOOK, key, partial(replace, notebook=key))

        def undo() -> None:
            for key in {card.notebook for card in moved}:
                assign([card for card in moved if card.notebook == key], key)

        target = notebook.id if notebook else ""
        if moved := [card for card in cards if card.notebook != target]:
            assign(moved, target)
            if notebook:
                words = about_chats(
                    moved,
                    tr("Moved “{title}” to {notebook}"),
                    plural(
                        "Moved {count} chat to {notebook}",
                        "Moved {count} chats to {notebook}",
                        len(moved),
                        notebook=notebook.name,
                    ),
                    notebook=notebook.name,
                )
            else:
                words = about_chats(
                    moved,
                    tr("Took “{title}” out of the notebook"),
                    plural(
                        "Took {count} chat out of the notebook", "Took {count} chats out of the notebook", len(moved)
                    ),
                )
            self._notices.toast(words, undo=undo)

    def trash(self, cards: Sequence[Card]) -> None:
        was_open = self._open_chat.chat_id
        # The open chat goes first, so that it does not stay on show while a thousand others are written.
        cards = sorted(cards, key=lambda card: card.id != was_open)

        def reopen(_: object) -> None:
            if self._open_chat.is_new and not self._has_draft(self._open_chat.chat_id):
                self._open_chat.open(was_open)

        def undo() -> None:
            if cards[0].id == was_open:
                self._restore(cards[:1], reopen)
            self._restore(cards)

        self._trash(cards)
        words = about_chats(
            cards,
            tr("Moved “{title}” to the trash"),
            plural("Moved {count} chat to the trash", "Moved {count} chats to the trash", len(cards)),
        )
        self._notices.toast(words, undo=undo)

    def restore(self, cards: Sequence[Card]) -> None:
        self._restore(cards)
        words = about_chats(
            cards, tr("Restored “{title}”"), plural("Restored {count} chat", "Restored {count} chats", len(cards))
        )
        self._notices.toast(words, undo=lambda: self._trash(cards))

    def delete_forever(self, cards: Sequence[Card], reason: str = "") -> None:
        """Asks first."""
        title = about_chats(
            cards,
            tr("Delete “{title}” forever?"),
            plural("Delete {count} chat forever?", "Delete {count} chats forever?", len(cards)),
        )
        text = tr("The messages and attachments are erased, and this can't be undone. Backups keep their copies.")
        purge = partial(self._purge, [card.id for card in cards])
        confirm(self._window, title, f"{reason} {text}".strip(), tr("Delete forever"), purge, danger=True)

    def empty_trash(self) -> None:
        if cards := self.catalogue.trashed():
            self.delete_forever(cards)

    def _trash(self, cards: Sequence[Card]) -> None:
        # Nobody would read the rest of a reply, so it is stopped and saved first.
        replying = self._turns.busy() & {card.id for card in cards}
        for chat_id in replying:
            self._turns.stop(chat_id)
        ids, now = [card.id for card in cards], time.time()
        batch = Batch(
            Expectation(set(ids), partial(replace, trashed_at=now)),
            partial(self._engine.trash.put_each, ids),
            self._offer_to_purge,
            lambda: replying.isdisjoint(self._turns.busy()),
        )
        self.queue.add(batch)

    def _restore(self, cards: Sequence[Card], on_done: Callable[[list[str]], object] | None = None) -> None:
        ids = [card.id for card in cards]
        restored = Expectation(set(ids), partial(replace, trashed_at=None))
        start = partial(self._engine.trash.restore_each, ids)
        self.queue.add(Batch(restored, start, on_done or self._report_unreadable))

    def _purge(self, ids: Sequence[str]) -> None:
        self.queue.add(Batch(Expectation(set(ids), lambda _: None), partial(self._engine.trash.purge, ids)))

    def _assign(self, cards: Sequence[Card], field: Field[T], value: T, outcome: Callable[[Card], Card]) -> None:
        ids = [card.id for card in cards]
        start = partial(self._engine.chats.change_each, ids, field, value)
        self.queue.add(Batch(Expectation(set(ids), outcome), start, self._report_unreadable))

    def _cards(self, ids: Sequence[str]) -> list[Card]:
        return [card for chat_id in ids if (card := self.catalogue.cards.get(chat_id))]

    def _offer_to_purge(self, unreadable: Sequence[str]) -> None:
        if cards := self._cards(unreadable):
            self._notices.toast_widget.hide()
            self.delete_forever(cards, tr("The files are missing or unreadable, so the trash can't keep them."))

    def _report_unreadable(self, unreadable: Sequence[str]) -> None:
        if cards := self._cards(unreadable):
            words = about_chats(
                cards,
                tr("The files of “{title}” are missing or unreadable. Put them back, or restore a backup."),
                plural(
                    "The files of {count} chat are missing or unreadable. Put them back, or restore a backup.",
                    "The files of {count} chats are missing or unreadable. Put them back, or restore a backup.",
                    len(cards),
                ),
            )
            self._notices.error(words)
