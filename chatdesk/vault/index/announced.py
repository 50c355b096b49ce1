"""The state of each session's files that listeners last heard of."""

from collections import defaultdict


def _mark_of(name: str, signature: str) -> bytes:
    return hash((name, signature)).to_bytes(8, signed=True)


class Announced:
    """Most chats never change while the app runs, and cost eight bytes each."""

    def __init__(self) -> None:
        self._at_start: dict[int, bytearray] = defaultdict(bytearray)  # Marks in a row, by their last byte.
        self._since: dict[int, bytes] = {}

    def note_at_start(self, name: str, signature: str) -> None:
        mark = _mark_of(name, signature)
        if mark not in (marks := self._at_start[mark[-1]]):
            marks += mark

    def note(self, name: str, signature: str) -> None:
        self._since[hash(name)] = _mark_of(name, signature)

    def was_noted(self, name: str) -> bool:
        return hash(name) in self._since

    def has(self, name: str, signature: str) -> bool:
        mark = _mark_of(name, signature)
        return self._since[hash(name)] == mark if self.was_noted(name) else mark in self._at_start[mark[-1]]
