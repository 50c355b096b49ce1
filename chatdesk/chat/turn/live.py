"""What can be seen of a turn while it runs, and how it ends."""

from __future__ import annotations

import enum
import time
from collections.abc import Callable
from concurrent.futures import Future

import msgspec

from chatdesk.chat.turn.questions import Asked
from chatdesk.errors import ChatdeskError
from chatdesk.jobs import Progress
from chatdesk.session.events import ASSISTANT, Message, Part, Value, text_parts
from chatdesk.session.growing import GrowingParts
from chatdesk.session.values import ModelRef
from chatdesk.threads import GuardedFuture
from chatdesk.translation import tr


class Prompt(Value, frozen=True):
    """What the user sends. The attachments' blobs are already stored, with the session as their owner."""

    id: str
    text: str
    attachments: tuple[Part, ...] = ()

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*text_parts(self.text), *self.attachments)


class Phase(enum.Enum):
    PREPARING = enum.auto()  # Saving the prompt and starting the model.
    COMPRESSING = enum.auto()  # Making room in the model's window. See `progress`.
    WAITING = enum.auto()  # Sent, and no word has arrived.
    ASKING = enum.auto()  # A call needs permission, which a face may give without asking anyone.
    RETRYING = enum.auto()  # The server asked for a pause.
    STREAMING = enum.auto()


class LiveReply(msgspec.Struct, frozen=True):
    """A reply on its way. It will be saved as the message `id` under `parent`, unless it stays empty.

    A retry or a continuation has a parent that is not the leaf: it takes the place of whatever follows `parent`.
    `parent` is None until the turn has been read from the vault, a few milliseconds after it starts.
    """

    session_id: str
    id: str
    parent: str | None = None
    phase: Phase = Phase.PREPARING
    said: GrowingParts = GrowingParts()
    thought: tuple[int, ...] = ()  # As in a message.
    model: str = ""
    status: str = ""  # A sentence to show in place of the words, such as a countdown. Often empty.
    progress: Progress | None = None
    place: int = 0  # Among the replies of its turn.
    among: int = 1  # How many those are.
    asked: ModelRef | None = None  # None for the chat's own model.
    began: float = msgspec.field(default_factory=time.monotonic)
    ended: ReplyEnded | None = None  # Told only where there are several, since the others go on.
    changes: int = 0

    def is_behind(self, other: LiveReply | None) -> bool:
        """A notice can still be on its way when the latest state has been asked for, and shown."""
        return other is not None and other.id == self.id and self.changes < other.changes

    @property
    def message(self) -> Message:
        """The reply so far, for drawing it like any other. It costs a copy of the words."""
        return Message(
            id=self.id,
            role=ASSISTANT,
            parent=self.parent,
            parts=self.said.parts,
            model=self.model,
            thought=self.thought,
        )

    @property
    def text(self) -> str:
        return self.message.text

    @property
    def reasoning(self) -> str:
        return self.message.reasoning


class ReplyChanged(msgspec.Struct, frozen=True):
    """Sent for every piece of text, so a window should redraw on its own timer."""

    session_id: str
    reply: LiveReply
    added_text: str = ""


class QueueChanged(msgspec.Struct, frozen=True):
    session_id: str
    queued: tuple[Prompt, ...]


class Remark(msgspec.Struct, frozen=True):
    """Something that the user should be told although the turn goes on, such as a setting that the server refused."""

    session_id: str
    text: str
    standing: bool = False  # It holds turn after turn, so whoever has shown it for this chat need not again.
    memory: str = ""  # The id of the memory that it announces. A face offers to undo that.


class ReplyEnded(msgspec.Struct, frozen=True):
    """`ending` is one of a message's endings.

    `message` is None when no word arrived. Once the turn has opened, an `error` is then in the chat's FAILURE too.
    """

    ending: str
    message: Message | None = None
    error: ChatdeskError | None = None


class TurnEnded(msgspec.Struct, frozen=True):
    """Sent after every reply was saved. The properties speak of the first that went well, or else of the first."""

    session_id: str
    replies: tuple[ReplyEnded, ...]

    @property
    def _best(self) -> ReplyEnded:
        return next((reply for reply in self.replies if reply.message and not reply.error), self.replies[0])

    @property
    def ending(self) -> str:
        return self._best.ending

    @property
    def reply(self) -> Message | None:
        return self._best.message

    @property
    def error(self) -> ChatdeskError | None:
        return self._best.error


TurnNotice = ReplyChanged | QueueChanged | Remark | TurnEnded
TurnListener = Callable[[TurnNotice | Asked], object]


class Turn(msgspec.Struct, frozen=True):
    """`saved` resolves once the prompt is on disk, in the chat or its queue: keep the user's text until then.

    If it raises a `SaveError` that is `held`, the prompt is in the chat, unsent. `ended` never raises.
    """

    saved: Future[None] = msgspec.field(default_factory=GuardedFuture)
    ended: Future[TurnEnded] = msgspec.field(default_factory=GuardedFuture)


class ChatBusyError(ChatdeskError):
    def __init__(self) -> None:
        super().__init__(tr("This chat is still getting a reply. Wait for it, or stop it first."))
