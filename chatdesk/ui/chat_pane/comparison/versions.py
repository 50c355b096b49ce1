"""What stands side by side: the messages that follow one parent, and the replies on their way there."""

import time
from typing import NamedTuple

from msgspec.structs import replace

from chatdesk.engine.turns import LiveReply, TurnEnded
from chatdesk.session.events import Message
from chatdesk.session.failures import failed_replies
from chatdesk.session.session import Session
from chatdesk.session.values import FailedReply, ModelRef


class Version(NamedTuple):
    """With no `saved` message, `live` is a reply that is on its way or ended with nothing, or one `failed` earlier."""

    id: str
    saved: Message | None
    live: LiveReply | None = None
    failed: FailedReply | None = None

    @property
    def left_nothing(self) -> bool:
        return self.failed is not None or (self.live is not None and _left_nothing(self.live))

    @property
    def is_arriving(self) -> bool:
        return self.live is not None and self.live.ended is None

    @property
    def model(self) -> ModelRef | None:
        if self.saved:
            return ModelRef(self.saved.connection, self.saved.model) if self.saved.model else None
        if self.live is None:
            return self.failed.model if self.failed else None
        return self.live.asked or (ModelRef("", self.live.model) if self.live.model else None)

    @property
    def seconds(self) -> float | None:
        if self.saved:
            return self.saved.took
        return time.monotonic() - self.live.began if self.live and self.is_arriving else None


class Versions:
    def __init__(self, parent: str | None) -> None:
        self.parent = parent
        self._replies: dict[str, LiveReply] = {}  # In the order of asking, whichever is saved first.

    def take(self, reply: LiveReply) -> bool:
        """Whether it is a new one. That takes the place of a failure of the same model."""
        if reply.id in self._replies:
            if not reply.is_behind(self._replies[reply.id]):
                self._replies[reply.id] = reply
            return False
        replies = list(self._replies.values())
        failed = (place for place, one in enumerate(replies) if one.asked == reply.asked and _left_nothing(one))
        place = next(failed, len(replies))
        replies[place : place + 1] = [reply]
        self._replies = {one.id: one for one in replies}
        return True

    def end(self, turn: TurnEnded) -> None:
        """The turn is over. One that broke down as a whole has a single ending."""
        for reply in list(self._replies.values()):
            if reply.ended is None:
                self._replies[reply.id] = replace(reply, ended=turn.replies[min(reply.place, len(turn.replies) - 1)])

    def listed(self, session: Session) -> list[Version]:
        saved = {message.id: message for message in session.tree.children(self.parent)}
        older = [Version(key, message) for key, message in saved.items() if key not in self._replies]
        asked = [
            Version(key, saved[key]) if key in saved else Version(key, None, reply)
            for key, reply in self._replies.items()
        ]
        again = {reply.asked for reply in self._replies.values()}
        failures = failed_replies(session, self.parent).items()
        return older + asked + [Version(key, None, failed=one) for key, one in failures if one.model not in again]


def _left_nothing(reply: LiveReply) -> bool:
    return reply.ended is not None and reply.ended.message is None
