"""What a turn may ask the user. Each face answers in its own manner."""

from collections.abc import Collection
from concurrent.futures import Future
from typing import Final, Literal, TypeAlias

import msgspec

from chatdesk.chat.compression.estimate import Estimate
from chatdesk.errors import ChatdeskError
from chatdesk.session import fields
from chatdesk.session.forms import Filled, Form
from chatdesk.session.registers import Edit
from chatdesk.session.values import ModelRef
from chatdesk.translation import tr

SUMMARY: Final = "summary"
EXTRACT: Final = "extract"
STOP: Final = "stop"
CHOICES: Final = (SUMMARY, EXTRACT, STOP)
Choice: TypeAlias = Literal["summary", "extract", "stop"]
ONCE: Final = "once"
IN_THIS_CHAT: Final = "in_this_chat"
ALWAYS: Final = "always"
REFUSE: Final = "refuse"
Answer: TypeAlias = bool | Choice | Filled | Literal["once", "in_this_chat", "always", "refuse"]


class HostedConsent(msgspec.Struct, frozen=True):
    """May a chat that has stayed on this computer be sent to a hosted model?"""

    model: ModelRef
    label: str
    drew_on_local: bool = False

    @property
    def risk(self) -> str:
        if self.drew_on_local:
            return tr(
                "This chat draws on others that have stayed on this computer, and {label} would be sent it.",
                label=self.label,
            )
        return tr(
            "This chat has stayed on this computer so far, and {label} would be sent its history.", label=self.label
        )

    @property
    def agreement(self) -> tuple[Edit, ...]:
        """What the chat remembers of a yes."""
        return (fields.HOSTED_CONSENT.of(self.model.connection).to(True),)


class CostlySummary(msgspec.Struct, frozen=True):
    """How should room be made, where a summary would take several times as much as the turn itself?

    The answer is a `Choice`. Any other means that nobody could be asked.
    """

    label: str  # Of the model that would write it.
    estimate: Estimate

    @property
    def risk(self) -> str:
        return tr(
            "This chat needs room, and a summary by {label} would take much more than the reply. {estimate}",
            label=self.label,
            estimate=self.estimate.text,
        )

    @property
    def unasked(self) -> str:
        return tr("{risk} Nobody could be asked, so the model gets an extract of the older messages.", risk=self.risk)


class ToolPermission(msgspec.Struct, frozen=True):
    """May this call run? `ONCE`, `IN_THIS_CHAT`, `ALWAYS` or `REFUSE`. Any other means that nobody could be asked."""

    model: ModelRef  # The one that calls, and is sent the result.
    tool: str  # As server/name.
    description: str
    arguments: str  # Whole, as indented JSON in which every character can be seen.
    may_last: bool = True  # Otherwise only this one call can be allowed.
    has_changed: bool = False  # The tool, since it was allowed.
    is_repeat: bool = False  # An earlier try at this reply made the same call.

    def is_covered_by(self, allowed: Collection[str]) -> bool:
        """Only a person, who sees that it is a repeat, can have a call run twice."""
        return self.tool in allowed and not self.is_repeat


Question: TypeAlias = HostedConsent | CostlySummary | ToolPermission | Form


class Asked(msgspec.Struct, frozen=True):
    """The turn waits for `reply`. `answer` is cancelled if the turn is stopped first."""

    session_id: str
    question: Question
    answer: Future[Answer] = msgspec.field(default_factory=Future)

    def reply(self, answer: Answer) -> None:
        if not self.answer.done() and self.answer.set_running_or_notify_cancel():
            self.answer.set_result(answer)


class DeclinedError(ChatdeskError):
    def __init__(self, question: HostedConsent, remedy: str = "") -> None:
        super().__init__(" ".join([question.risk, tr("Nothing was sent."), remedy]).strip())
        self.question = question
