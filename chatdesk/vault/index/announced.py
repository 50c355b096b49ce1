"""The state of each session's files that listeners last heard of."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable


def mark_of(name: str, signature: str) -> int:
    return hash((name, signature))


class Announced:
    """Most chats never change while the app runs, and cost eight bytes each."""

    def __init__(self) -> None:
        self.has_start = False
        self._at_start = array("q")
        self._since: dict[int, int] = {}

    def start_from(self, marks: Iterable[int]) -> None:
        self._at_start, self.has_start = array("q", sorted(marks)), True

    def note(self, name: str, signature: str) -> None:
        self._since[hash(name)] = mark_of(name, signature)

    def was_noted(self, name: str) -> bool:
        return hash(name) in self._since

    def has(self, name: str, signature: str) -> bool:
        mark = mark_of(name, signature)
        if self.was_noted(name):
            return self._since[hash(name)] == mark
        place = bisect_left(self._at_start, mark)
        return place < len(self._at_start) and self._at_start[place] == mark
