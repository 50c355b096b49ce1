"""Which messages and markers the transcript lists, and what is known about each."""

from collections.abc import Callable

from msgspec import Struct

from chatdesk.engine.turns import LiveReply
from chatdesk.session import fields
from chatdesk.session.card import Glance
from chatdesk.session.citations import with_titles
from chatdesk.session.events import ATTACHMENT, USER, Citation, Message
from chatdesk.session.failures import refused_prompt
from chatdesk.session.session import Session


class Compressed(Struct, frozen=True):
    """Marks where a summary stands in for the `count` messages before it."""

    count: int
    summary: str
    author: str
    shown: bool
    files: tuple[str, ...] = ()  # The names of those that are attached to them.
    id: str = "marker/compressed"


class Unanswered(Struct, frozen=True):
    """Follows a prompt that has no reply. `reason` is empty if nothing failed."""

    after: str
    reason: str
    is_too_long: bool = False  # The prompt itself, so asking the same model again is of no use.
    id: str = "marker/unanswered"


TranscriptItem = Message | Compressed | Unanswered


class Facts(Struct, frozen=True):
    """What a message's look depends on, besides the message."""

    siblings: tuple[str, ...] = ()
    branch_name: str = ""
    missing_before: int = 0
    diverged: bool = False
    pinned: bool = False
    omitted: bool = False
    archived: bool = False
    citations: tuple[Citation, ...] = ()  # The message's, with the titles that their sources now have.
    is_last: bool = False
    busy: bool = False  # The chat is getting a reply, so no other can be asked for.
    live: LiveReply | None = None
    is_document: bool = False  # Its words stand alone, with no notes or buttons.


class Conversation:
    """One chat as it is shown: first from a glance, then from the whole session, with any reply on its way."""

    def __init__(self, session_id: str = "", chat_title: Callable[[str], str] = lambda _: "") -> None:
        self.id, self._chat_title = session_id, chat_title
        self._put_away: tuple[str, tuple[str, ...]] = "", ()
        self.session: Session | None = None
        self.archive_shown = self.is_document = False
        self.live: LiveReply | None = None
        self.live_is_over = False  # Its words stay until the saved message takes their place.
        self.entries: list[TranscriptItem] = []
        self.path: list[Message] = []
        self.archived = 0  # How many messages at the start of `path` a summary stands for.
        self._glance: Glance | None = None
        self._indexes: dict[str, int] | None = None
        self._gaps: dict[str, int] = {}
        self._diverged: set[str] = set()

    def take_glance(self, glance: Glance) -> None:
        self._glance = glance
        self._arrange()

    def take_session(self, session: Session) -> None:
        self.session, self._glance, self._gaps = session, None, session.gaps()
        seen = session.members(fields.DIVERGENCE_SEEN)
        forks = [[message.id for message in siblings] for siblings in session.divergences()]
        self._diverged = {sibling for fork in forks if not seen.keys() >= set(fork) for sibling in fork}
        if self.live_is_over:
            self.live, self.live_is_over = None, False
        self._arrange()

    def take_live(self, live: LiveReply | None) -> None:
        before, was_over = self.live, self.live_is_over
        if live is None and before and (before.text or before.reasoning) and not self._is_saved(before):
            self.live_is_over = True
        else:
            self.live, self.live_is_over = live, False
        if live and before and not was_over and (live.id, live.parent) == (before.id, before.parent):
            if self.entries and self.entries[-1].id == live.id and not self._is_saved(live):
                self.entries[-1] = self.path[-1] = live.message
        else:
            self._arrange()

    def take_document(self, document: Message, live: LiveReply | None) -> None:
        self.live = live
        self.is_document, self.entries, self.path, self._indexes = True, [document], [document], None

    def show_archive(self, shown: bool) -> None:
        self.archive_shown = shown
        self._arrange()

    def _arrange(self) -> None:
        self.path, marker = self._current_path()
        self.archived = 0
        self.entries = list(self.path)
        if marker:
            unloaded = self._glance.card.message_count - len(self._glance.latest) if self._glance else 0
            self.archived = max(0, marker.count - unloaded)
            if marker.count >= unloaded:
                self.entries[0 if not self.archive_shown else self.archived : self.archived] = [marker]
        if unanswered := self._unanswered():
            self.entries.append(unanswered)
        self._indexes = None

    @property
    def is_too_long(self) -> bool:
        """Whether it ends in a prompt that its model can never take."""
        return any(isinstance(last, Unanswered) and last.is_too_long for last in self.entries[-1:])

    def index_of(self, entry_id: str) -> int | None:
        if self._indexes is None:
            self._indexes = {entry.id: index for index, entry in enumerate(self.entries)}
        return self._indexes.get(entry_id)

    def is_hidden(self, message_id: str) -> bool:
        return not self.archive_shown and any(message.id == message_id for message in self.path[: self.archived])

    def message(self, message_id: str) -> Message | None:
        index = self.index_of(message_id)
        entry = None if index is None else self.entries[index]
        return entry if isinstance(entry, Message) else None

    def facts(self, entry: TranscriptItem) -> Facts:
        if self.is_document:
            return Facts(live=self.live, is_document=True)
        session, live = self.session, self.live
        busy = live is not None and not self.live_is_over
        is_last = bool(self.path) and entry.id == self.path[-1].id
        if live and entry.id == live.id and not self._is_saved(live):
            return Facts(is_last=True, busy=True, live=live if busy else None)
        if session is None or not isinstance(entry, Message):
            return Facts(is_last=is_last, busy=busy)
        label = session.get(fields.BRANCH_LABEL.of(entry.id))
        return Facts(
            siblings=tuple(sibling.id for sibling in session.tree.siblings(entry)),
            branch_name=label.name if label else "",
            missing_before=self._gaps.get(entry.id, 0),
            diverged=entry.id in self._diverged,
            pinned=session.get(fields.PINNED_MESSAGE.of(entry.id)),
            omitted=session.get(fields.OMITTED_MESSAGE.of(entry.id)),
            archived=self.archive_shown and (self.index_of(entry.id) or 0) < self.archived,
            citations=with_titles(entry, session, self._chat_title).citations,
            is_last=is_last,
            busy=busy,
        )

    def _is_saved(self, live: LiveReply) -> bool:
        return self.session is not None and live.id in self.session.tree.by_id

    def _current_path(self) -> tuple[list[Message], Compressed | None]:
        if self.session is None:
            glance = self._glance
            path = self._with_live(list(glance.latest) if glance else [])
            if glance is None or not glance.archived_count:
                return path, None
            return path, Compressed(glance.archived_count, glance.summary, "model", self.archive_shown)
        path = self._with_live(self.session.messages.copy())
        for count, summary in self.session.summaries_on(path)[-1:]:
            if self._put_away[0] != summary.id:  # Once, since it walks the whole archive.
                names = (part.name for message in path[:count] for part in message.parts if part.kind == ATTACHMENT)
                self._put_away = summary.id, tuple(dict.fromkeys(filter(None, names)))
            return path, Compressed(count, summary.text, summary.author, self.archive_shown, self._put_away[1])
        return path, None

    def _with_live(self, path: list[Message]) -> list[Message]:
        """A retry or a continuation takes the place of whatever follows its parent."""
        live = self.live
        if live is None or live.parent is None or self._is_saved(live):
            return path
        for end in range(len(path), 0, -1):
            if path[end - 1].id == live.parent:
                return [*path[:end], live.message]
        if self.session and live.parent in self.session.tree.by_id:
            return [*self.session.tree.path_to(live.parent), live.message]
        return path

    def _unanswered(self) -> Unanswered | None:
        if self.session is None or self.live or not self.path:
            return None
        last, failure = self.path[-1], self.session.get(fields.FAILURE)
        # A retry that fails at once leaves the earlier reply in view, and its failure names their prompt.
        if failure and (failure.after == last.id or self._failed_since(failure.after)):
            return Unanswered(failure.after, failure.text, self._never_fits(failure.after))
        return Unanswered(last.id, "") if last.role == USER and not last.erased else None

    def _never_fits(self, prompt_id: str) -> bool:
        assert self.session is not None
        winners = self.session.registers.winners
        settings = [winners[field.key] for field in (fields.MODEL, fields.SAMPLING) if field.key in winners]
        is_unchanged = all(setting.clock <= winners[fields.FAILURE.key].clock for setting in settings)
        return is_unchanged and refused_prompt(self.session) == prompt_id

    def _failed_since(self, prompt_id: str) -> bool:
        assert self.session is not None
        newer = self.session.registers.winners[fields.FAILURE.key].clock > self.path[-1].clock
        return newer and any(message.id == prompt_id for message in reversed(self.path))
