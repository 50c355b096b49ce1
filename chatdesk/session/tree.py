"""The message tree, tolerant of parents that are lost or have not arrived yet."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Self

from chatdesk.session.events import Message


class MessageTree:
    def __init__(self) -> None:
        self.by_id: dict[str, Message] = {}
        # Orphans hang from the nearest message above their depth, so both sides of a gap show in order.
        self.bridges: dict[str, str | None] = {}
        self._children: dict[str | None, tuple[Message, ...]] = {}
        self._forking: set[str | None] = set()  # Those with several children.

    def add(self, messages: Iterable[Message]) -> None:
        added = [message for message in messages if message.id not in self.by_id]
        in_order = not self.bridges
        for message in added:
            in_order = in_order and (message.parent is None or message.parent in self.by_id)
            self.by_id[message.id] = message
        if not in_order:
            self._children, self._forking = {}, set()
            self.bridges, added = self._find_bridges(), list(self.by_id.values())
        children = self._children
        forks: dict[str | None, list[Message]] = {}
        for message in added:
            parent = self.bridges.get(message.id, message.parent)
            if parent in children:
                forks.setdefault(parent, []).append(message)
            else:
                children[parent] = (message,)
        for parent, more in forks.items():
            children[parent] = tuple(sorted((*children[parent], *more), key=_age))
        self._forking.update(forks)

    def parent_of(self, message: Message) -> str | None:
        return self.bridges.get(message.id, message.parent)

    def children(self, message_id: str | None) -> tuple[Message, ...]:
        """Oldest first. None gives the roots."""
        return self._children.get(message_id, ())

    def siblings(self, message: Message) -> tuple[Message, ...]:
        """Oldest first, the message itself included."""
        return self.children(self.parent_of(message))

    def path_to(self, message_id: str | None) -> list[Message]:
        path = []
        while message_id is not None:
            message = self.by_id[message_id]
            path.append(message)
            message_id = self.bridges.get(message_id, message.parent)
        path.reverse()
        return path

    def walk(self, message_id: str | None = None) -> Iterator[Message]:
        """Every message below this one, parents before their children."""
        waiting = list(reversed(self.children(message_id)))
        while waiting:
            message = waiting.pop()
            yield message
            waiting.extend(reversed(self.children(message.id)))

    def leaves(self) -> list[Message]:
        return [message for message in self.walk() if message.id not in self._children]

    def leaf_under(self, message_id: str) -> Message:
        """The most recently written end of the branches that pass this message."""
        ends = (message for message in self.walk(message_id) if message.id not in self._children)
        return max(ends, key=_age, default=self.by_id[message_id])

    def forks(self) -> list[tuple[Message, ...]]:
        return sorted(map(self.children, self._forking), key=lambda siblings: _age(siblings[0]))

    def copy(self) -> Self:
        twin = type(self)()
        twin.by_id, twin.bridges, twin._children = self.by_id.copy(), self.bridges.copy(), self._children.copy()
        twin._forking = self._forking.copy()
        return twin

    def _find_bridges(self) -> dict[str, str | None]:
        bridges: dict[str, str | None] = {}
        by_id = self.by_id
        orphans = [each for each in by_id.values() if each.parent is not None and each.parent not in by_id]
        below = sorted(by_id.values(), key=lambda m: (m.depth, m.order), reverse=True) if orphans else []
        # By depth and by clock at once: a message that a deeper and older one follows can never be the nearest.
        above: list[Message] = []
        for orphan in sorted(orphans, key=lambda m: m.depth):
            while below and below[-1].depth < orphan.depth - 1:
                while above and above[-1].clock >= below[-1].clock:
                    above.pop()
                above.append(below.pop())
            earlier = bisect_right(above, orphan.clock, key=lambda m: m.clock)
            bridges[orphan.id] = above[earlier - 1].id if above else None  # With none earlier, the deepest.
        self._cut_loops(bridges)
        return bridges

    def _cut_loops(self, bridges: dict[str, str | None]) -> None:
        reached_from: dict[str, str] = {}
        for start in self.by_id:
            trail: list[str] = []
            place: str | None = start
            while place is not None and place not in reached_from:
                reached_from[place] = start
                trail.append(place)
                place = bridges.get(place, self.by_id[place].parent)
            if place is not None and trail and reached_from[place] == start:
                bridges[min(trail[trail.index(place) :])] = None


def _age(message: Message) -> tuple[int, float, int, str]:
    return (message.clock, message.at, message.rank, message.id)
