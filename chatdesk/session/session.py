"""A session's state: the union of its events, whatever their order."""

import copy
import time
from collections.abc import Iterable, Sequence
from typing import Self, TypeVar

import msgspec

from chatdesk.errors import NotFoundError
from chatdesk.session import fields
from chatdesk.session.deletions import note_ids
from chatdesk.session.events import USER, Assignment, Event, Message, Summary
from chatdesk.session.ids import new_id
from chatdesk.session.registers import Edit, Family, Field, Registers
from chatdesk.session.titles import MAX_TITLE_LENGTH, shorten, title_from
from chatdesk.session.tree import MessageTree
from chatdesk.session.values import Trashing
from chatdesk.translation import tr

T = TypeVar("T")
UNTITLED = "New chat"


def shown_title(title: str) -> str:
    """In the window's language. The index keeps `UNTITLED` as it is, since commands read it too."""
    return tr("New chat") if title == UNTITLED else title


class Session:
    """The vault hands out copies, so one can be read on any thread."""

    def __init__(self, session_id: str, events: Iterable[Event] = (), deleted: frozenset[str] = frozenset()) -> None:
        self.id = session_id
        self.tree = MessageTree()
        self.registers = Registers(fields.NOTES)
        self.clock = 0
        self.size = 0  # Bytes on disk, attachments included. Set by the vault.
        self.lost_records = 0  # Known to have been written, and now unreadable or gone. Set by the vault.
        self._deleted = deleted
        self._summaries: dict[str, Summary] = {}
        self._newest: Message | None = None
        self._first_prompt: Message | None = None
        self._automatic_title: str | None = None
        self._earliest = self._latest = 0.0
        self._path: list[Message] | None = []
        self._path_summaries: list[tuple[int, Summary]] | None = None
        self.apply(events)

    def apply(self, events: Iterable[Event]) -> None:
        messages = []
        for event in events:
            self.clock = max(self.clock, event.clock)
            if isinstance(event, Message):
                messages.append(event)
                continue
            self._path_summaries = None
            if isinstance(event, Assignment):
                self.registers.assign(event)
                if event.key == fields.LEAF.key:
                    self._path = None
            elif isinstance(event, Summary):
                self._summaries[event.id] = event
        if messages:
            self._add_messages(messages)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.tree, twin.registers, twin._summaries = self.tree.copy(), self.registers.copy(), self._summaries.copy()
        twin._path = self.messages.copy()
        return twin

    def stamp(self, drafts: Iterable[Event | Edit]) -> list[Event]:
        """Give new events their clocks and times, and messages their places. They are not applied."""
        stamped: list[Event] = []
        depths: dict[str, int] = {}
        registers = self.registers
        for clock, draft in enumerate(drafts, self.clock + 1):
            if isinstance(draft, Edit):
                lineages = registers.lineages_for(draft)
                draft = Assignment(
                    id=new_id(), clock=clock, key=draft.key, value=draft.value, sources=draft.sources, lineages=lineages
                )
                if lineages is not None:  # A later draft for the same note replaces this one.
                    registers = registers.copy()
                    registers.assign(draft)
            changes: dict[str, object] = {"clock": clock, "at": draft.at or round(time.time(), 3)}
            if isinstance(draft, Message):
                depths[draft.id] = self._depth_of(draft, depths)
                changes |= {"depth": depths[draft.id], "rank": len(self.tree.children(draft.parent))}
            stamped.append(msgspec.structs.replace(draft, **changes))
        return stamped

    def get(self, field: Field[T]) -> T:
        return self.registers.get(field)

    def members(self, family: Family[T]) -> dict[str, T]:
        return self.registers.members(family)

    def message(self, message_id: str) -> Message:
        try:
            return self.tree.by_id[message_id]
        except KeyError:
            raise NotFoundError(
                tr("This chat has no message {message_id}. Check the id and try again.", message_id=repr(message_id))
            ) from None

    @property
    def messages(self) -> list[Message]:
        """The whole current path, archived messages included."""
        if self._path is None:
            self._path = self.tree.path_to(self._current_leaf())
        return self._path

    def path_to(self, message_id: str | None) -> list[Message]:
        """Not to be changed: for the current leaf it is `messages`, which spares a walk."""
        return self.messages if message_id == self.leaf else self.tree.path_to(message_id)

    @property
    def leaf(self) -> str | None:
        return self.messages[-1].id if self.messages else None

    @property
    def title(self) -> str:
        """An imported title is stored whole, however long it is."""
        stored = self.get(fields.TITLE) or self.get(fields.SUGGESTED_TITLE)
        return shorten(stored, MAX_TITLE_LENGTH) or self._title_from_prompt() or UNTITLED

    @property
    def system(self) -> str:
        return self.get(fields.SYSTEM)

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(self.members(fields.TAG))

    @property
    def created_at(self) -> float:
        if known := self.get(fields.CREATED) or self._earliest:
            return known
        return min((winner.at for winner in self.registers.winners.values()), default=0.0)  # Only a note is left.

    @property
    def updated_at(self) -> float:
        """Only messages count as activity: opening or renaming a chat does not move it in the list."""
        creation = self.registers.winners.get(fields.CREATED.key)
        if self._newest and self._newest.clock > (creation.clock if creation else 0):
            return self._newest.at  # Not the highest, or one wrong clock would date the chat for ever.
        return max(self._latest, self.created_at)  # A fork is newer than the messages that it copied.

    @property
    def trashed_at(self) -> float | None:
        trashing = self.get(fields.TRASH)
        if trashing is None or not self.tree.by_id.keys() <= set(trashing.seen):
            return None
        is_all_seen = trashing.notes is None or note_ids(self.registers.in_force()) <= set(trashing.notes)
        return trashing.at if is_all_seen else None

    def trashing(self, at: float, *more_messages: str) -> Edit:
        """Moves it to the trash, as it is now."""
        notes = tuple(sorted(note_ids(self.registers.in_force())))
        return fields.TRASH.to(Trashing(at, (*self.tree.by_id, *more_messages), notes))

    @property
    def summaries(self) -> list[Summary]:
        """Those in force on any branch, oldest first. Of several that end at one message, the newest holds."""
        undone = self.members(fields.UNDONE_SUMMARY)
        by_end = {
            summary.upto: summary
            for summary in sorted(self._summaries.values(), key=lambda summary: summary.order)
            if not summary.erased and summary.id not in undone and summary.upto in self.tree.by_id
        }
        return sorted(by_end.values(), key=lambda summary: summary.order)

    @property
    def all_summaries(self) -> list[Summary]:
        """Replaced, undone and erased ones too."""
        return list(self._summaries.values())

    def summaries_on(self, path: Sequence[Message]) -> list[tuple[int, Summary]]:
        """The summaries along a path from the root down, each with the number of messages that it stands for."""
        by_end = {summary.upto: summary for summary in self.summaries}
        if not by_end:
            return []
        return [(count, by_end[message.id]) for count, message in enumerate(path, 1) if message.id in by_end]

    @property
    def path_summaries(self) -> list[tuple[int, Summary]]:
        """`summaries_on` the current path, remembered so that a save need not walk a long chat."""
        if self._path_summaries is None:
            self._path_summaries = self.summaries_on(self.messages)
        return self._path_summaries

    def archived_ids(self) -> set[str]:
        archived: set[str] = set()
        for summary in reversed(self.summaries):
            if summary.upto not in archived:
                archived.update(message.id for message in self.tree.path_to(summary.upto))
        return archived

    def gaps(self) -> dict[str, int]:
        """For each message whose parent is lost, how many messages are missing just before it."""
        by_id = self.tree.by_id
        return {
            orphan: max(1, by_id[orphan].depth - (by_id[above].depth + 1 if above else 0))
            for orphan, above in self.tree.bridges.items()
            if by_id[orphan].parent not in self._deleted
        }

    def divergences(self) -> list[tuple[Message, ...]]:
        """Siblings that were written on computers that had not seen each other's."""
        found = []
        for siblings in self.tree.forks():
            places = [(message.parent, message.rank) for message in siblings if message.clock]
            if len(set(places)) < len(places):
                found.append(siblings)
        return found

    def _add_messages(self, messages: list[Message]) -> None:
        path = self._path
        extends_path = (
            path is not None
            and len(messages) == 1
            and not self.tree.bridges
            and messages[0].id not in self.tree.by_id
            and messages[0].parent == (path[-1].id if path else None)
            and messages[0].clock > max(self._leaf_choice_clock(), self._newest.clock if self._newest else 0)
        )
        self.tree.add(messages)
        if path is not None and extends_path:
            path.append(messages[0])
        else:
            self._path = None
        if self._path is None or any(summary.upto == messages[0].id for summary in self._summaries.values()):
            self._path_summaries = None
        for message in messages:
            if self._newest is None or message.order >= self._newest.order:
                self._newest = message
            if message.at:
                self._latest = max(self._latest, message.at)
                self._earliest = min(self._earliest or message.at, message.at)
            first = self._first_prompt
            is_first = first is None or (message.depth, message.order) <= (first.depth, first.order)
            if is_first and message.role == USER and message.parts:
                self._first_prompt, self._automatic_title = message, None

    def _leaf_choice_clock(self) -> int:
        choice = self.registers.winners.get(fields.LEAF.key)
        return choice.clock if choice else -1

    def _current_leaf(self) -> str | None:
        """Writing a message chooses its branch, just as switching to one does. The later act holds."""
        if self._newest is None:
            return None
        chosen = self.get(fields.LEAF)
        if chosen not in self.tree.by_id or self._leaf_choice_clock() < self._newest.clock:
            chosen = self._newest.id
        return self.tree.leaf_under(chosen).id

    def _depth_of(self, message: Message, new_depths: dict[str, int]) -> int:
        if message.parent is None:
            return 0
        if message.parent in new_depths:
            return new_depths[message.parent] + 1
        parent = self.tree.by_id.get(message.parent)
        return parent.depth + 1 if parent else message.depth

    def _title_from_prompt(self) -> str:
        if self._automatic_title is None:
            prompt = self._first_prompt
            names = " ".join(part.name for part in prompt.attachments) if prompt else ""
            self._automatic_title = title_from(prompt.text or names) if prompt else ""
        return self._automatic_title
