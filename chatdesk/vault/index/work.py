"""What the index has yet to do, and the order in which it does it."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import islice

from chatdesk.session.library import Library
from chatdesk.vault.file_names import HASHED_NAME
from chatdesk.vault.index.announced import Announced
from chatdesk.vault.index.reconciler import Difference, Reconciler
from chatdesk.vault.index.rows import Rows, State
from chatdesk.vault.index.stamps import ReadStamps, Stamps, no_stamps
from chatdesk.vault.logs.changes import Change

_SLICE_SECONDS = 0.03  # One transaction. A search, or another process that wants to write, waits at most about this.
_BULK_SLICE_SECONDS = 0.2  # A commit costs as much as a hundred messages do.
_NAMES_AT_ONCE = 200
BATCH_BYTES = 2 << 20  # Of chats that come in bulk, for one transaction.
_MAX_IN_HAND_BYTES = 5 * BATCH_BYTES
_LARGEST_IN_HAND_BYTES = 1 << 20  # A larger chat is read from its files, in steps.
LIBRARY = ""  # Among the names of sessions' folders, it stands for the notebooks' files.

_Steps = Generator[Difference | None, None, None]


class Work:
    """In order: sessions just written, new ones that came in bulk, every row of the sidebar, the remaining text."""

    def __init__(
        self, rows: Rows, reconciler: Reconciler, library: Callable[[], Library], give_way: Callable[[], None]
    ) -> None:
        self._library = library
        self._rows, self._reconciler, self._give_way = rows, reconciler, give_way
        self._urgent: dict[str, _Steps] = {}
        self._in_hand: dict[str, tuple[Change, int]] = {}  # Whole new chats, which need no reading, and their sizes.
        self._sweep: _Steps | None = None
        self._has_swept = False
        self._read_stamps: ReadStamps = no_stamps  # For the sweep.
        self._backlog: dict[str, _Steps | None] = {}
        self._backlog_done = 0
        self._is_in_bulk = False  # Until all that came so is indexed, the large chats in the backlog too.
        self._begun_ns = time.time_ns()
        self._forgetting: bool | None = None  # None when there are no words to forget, else whether it has begun.
        self.announced = Announced()

    @property
    def has_urgent(self) -> bool:
        return bool(self._urgent)

    @property
    def is_sweeping(self) -> bool:
        return self._sweep is not None

    @property
    def has_text_to_index(self) -> bool:
        return bool(self._urgent or self._in_hand or self._sweep or self._backlog)

    @property
    def has_words_to_forget(self) -> bool:
        return self._forgetting is not None

    @property
    def is_behind(self) -> bool:
        """Whether a job that writes in bulk should pause. Once it is full, chats have to be read again."""
        return self._bytes_in_hand > BATCH_BYTES

    @property
    def _bytes_in_hand(self) -> int:
        return sum(size for _, size in self._in_hand.values())

    @property
    def progress(self) -> tuple[int, int]:
        return self._backlog_done, self._backlog_done + len(self._backlog)

    def take(self, changes: Sequence[Change]) -> None:
        room = _MAX_IN_HAND_BYTES - self._bytes_in_hand
        with self._rows.transaction():
            for change in changes:
                self.announced.note(change.name, change.after)
                was_in_hand = self._in_hand.pop(change.name, None) is not None
                underway = was_in_hand or change.name in self._urgent or change.name in self._backlog
                if change.bulk and change.name not in self._urgent:
                    size, self._is_in_bulk = change.size, True
                    if not underway and 0 < size <= min(_LARGEST_IN_HAND_BYTES, room):
                        self._in_hand[change.name], room = (change, size), room - size
                    else:
                        self._backlog[change.name] = None
                elif underway or not self._reconciler.apply(change):
                    self.announced.note(change.name, "")  # Rereading may find more, such as missing files.
                    self.refresh([change.name])

    def refresh(self, names: Iterable[str]) -> None:
        """Starts over on each, so that steps made from an older state never follow newer ones."""
        for name in names:
            if name in self._in_hand and self._is_as_written(self._in_hand[name][0]):
                continue  # The watcher has only seen this process's own write.
            self._in_hand.pop(name, None)
            self._backlog.pop(name, None)
            self._urgent[name] = (
                self._rows.pieces.follow(self._library) if name == LIBRARY else self._reconciler.refresh(name)
            )

    def start_sweep(self, read_stamps: ReadStamps = no_stamps) -> None:
        if not (self.is_sweeping and self._read_stamps is no_stamps):
            self._read_stamps = read_stamps
        self._sweep = self._sweep_steps()

    def drop_sweep(self) -> None:
        """It holds a folder open."""
        self._sweep = None

    def start_over(self) -> None:
        self._urgent, self._backlog, self._backlog_done, self._forgetting = {}, {}, 0, None
        self._in_hand = {}
        self.start_sweep()

    def advance(self, *, closing: bool = False) -> list[Difference]:
        """Do one slice. When `closing`, what the next sweep would find anyway is left for it."""
        findings: list[Difference] = []
        if self._urgent or (self.has_text_to_index and not closing):
            deadline = time.monotonic() + (_BULK_SLICE_SECONDS if self._is_in_bulk else _SLICE_SECONDS)
            with self._rows.transaction():
                while time.monotonic() < deadline and (self._urgent or (self.has_text_to_index and not closing)):
                    if finding := self._step():
                        findings.append(finding)
            if self._forgetting is None and self._rows.has_words_to_forget():
                self._forgetting = False
        elif self._forgetting is not None:
            self._forgetting = None if self._rows.forget_some_words(first=not self._forgetting) else True
        self._is_in_bulk &= bool(self._in_hand or self._backlog)
        if not self._backlog and not self._sweep:
            self._backlog_done = 0
        return findings

    def _step(self) -> Difference | None:
        self._give_way()
        if self._urgent:
            name, steps = next(iter(self._urgent.items()))
            try:
                return next(steps)
            except StopIteration:
                del self._urgent[name]
        elif self._in_hand:
            change, _ = self._in_hand.pop(next(iter(self._in_hand)))
            if not (self._is_as_written(change) and self._reconciler.apply(change)):
                self._backlog[change.name] = None
        elif self._sweep:
            try:
                return next(self._sweep)
            except StopIteration:
                self._sweep = None
        else:
            name = next(iter(self._backlog))
            steps = self._backlog[name] = self._backlog[name] or self._reconciler.refresh(name)
            try:
                return next(steps)
            except StopIteration:
                del self._backlog[name]
                self._backlog_done += 1
        return None

    def _is_as_written(self, change: Change) -> bool:
        """Another process may have erased some of it since."""
        return self._reconciler.signature(change.name) == change.after

    def _sweep_steps(self) -> _Steps:
        reconciler = self._reconciler
        if not reconciler.vault_is_present():
            return
        stale: list[tuple[int, str]] = []
        listing_of, is_first = reconciler.listings(), not self._has_swept
        stamps = reconciler.stamps(self._read_stamps)
        for state in self._known_and_new() if stamps is None else self._changed_and_new(stamps):
            name = state.name
            signature = reconciler.signature(name, listing := listing_of(name))
            # Another process may have written the row after the window listed its chats.
            was_listed = is_first and state.written_ns < self._begun_ns and not self.announced.was_noted(name)
            if was_listed:
                self.announced.note_at_start(name, state.listed)
            is_indexed = signature == state.listed and state.has_text
            if not is_indexed or not (was_listed or self.announced.has(name, signature)):
                stale.append((max((modified for _, modified in listing.values()), default=0), name))
            if stamps and is_indexed and state.is_finished and reconciler.can_be_stamped(name, listing):
                self._rows.put_stamp(name, signature, stamps.get(name, 0))
            yield None
        self._has_swept |= stamps is None
        # Rows newest first, as the sidebar shows them. Text oldest first, since search takes high numbers for recent.
        stale.sort()
        self._backlog = {name: None for _, name in stale} | self._backlog
        for _, name in reversed(stale):
            yield from reconciler.refresh(name, with_text=False)
        yield from self._rows.pieces.follow(self._library)

    def _known_and_new(self) -> Iterator[State]:
        """Few are in memory at a time."""
        names = self._reconciler.names_on_disk()
        while some := list(islice(names, _NAMES_AT_ONCE)):
            yield from map(State, self._rows.unknown(some))
        after = 0
        while states := self._rows.states(after, _NAMES_AT_ONCE):
            yield from states
            after = states[-1].number

    def _changed_and_new(self, stamps: Stamps) -> Iterator[State]:
        known = self._rows.stamps()
        yield from map(State, filter(HASHED_NAME.fullmatch, stamps.keys() - known.keys()))
        changed = iter([name for name, stamp in known.items() if not stamp or stamp != stamps.get(name)])
        while some := list(islice(changed, _NAMES_AT_ONCE)):
            yield from self._rows.states_of(some)
