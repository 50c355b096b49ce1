"""Why a turn or a summary did not come about."""

import logging

from chatdesk.chat.context.shapes import Context, Kind
from chatdesk.errors import ChatdeskError
from chatdesk.session.titles import one_line, shorten
from chatdesk.tracebacks import describe
from chatdesk.translation import plural, tr

log = logging.getLogger(__name__)


class DoesNotFitError(ChatdeskError):
    """A request is bigger than the model's window, and compressing cannot or may not help."""

    def __init__(self, text: str, quotes: str = "") -> None:
        super().__init__(text)
        self.quotes = quotes  # The id of a message whose opening words are in the text.


class SummaryError(ChatdeskError):
    """The model's summary cannot be used. Nothing was changed."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            tr("{cause} Nothing was compressed. Try again, use an extract, or write the summary yourself.", cause=cause)
        )


def too_big(context: Context, window: int | None, scale: float = 1) -> DoesNotFitError:
    """Names the biggest item. `scale` is the server's count over the estimate, where it gave one."""
    kinds = _culprits(0, "").keys()
    piece = max((piece for piece in context.pieces if piece.kind in kinds), key=lambda piece: piece.tokens)
    cause = tr("The request does not fit the model's window.")
    if window:
        cause = plural(
            "The request does not fit the model's window of {count} token.",
            "The request does not fit the model's window of {count} tokens.",
            window,
        )
    size, step = _culprits(round(piece.tokens * scale), shorten(one_line(piece.name[:400]), 40))[piece.kind]
    return DoesNotFitError(f"{cause} {size} {step}", quotes=piece.id if piece.kind in (Kind.PIN, Kind.MESSAGE) else "")


def _culprits(tokens: int, name: str) -> dict[Kind, tuple[str, str]]:
    """What to say of each kind of item that the user can shorten, and what to advise."""
    return {
        Kind.INSTRUCTIONS: (
            plural(
                "The notebook's instructions take about {count} token.",
                "The notebook's instructions take about {count} tokens.",
                tokens,
            ),
            tr("Shorten them, or choose a model with a larger window."),
        ),
        Kind.FILE: (
            plural(
                "The notebook's file “{name}” takes about {count} token.",
                "The notebook's file “{name}” takes about {count} tokens.",
                tokens,
                name=name,
            ),
            tr("Leave it out of this chat, or choose a model with a larger window."),
        ),
        Kind.SYSTEM: (
            plural(
                "The system prompt takes about {count} token.", "The system prompt takes about {count} tokens.", tokens
            ),
            tr("Shorten it, or choose a model with a larger window."),
        ),
        Kind.BRIEF: (
            plural("The brief takes about {count} token.", "The brief takes about {count} tokens.", tokens),
            tr("Shorten it, or choose a model with a larger window."),
        ),
        Kind.TOOLS: (
            plural(
                "The list of tools takes about {count} token.", "The list of tools takes about {count} tokens.", tokens
            ),
            tr("Choose fewer servers for this chat, or choose a model with a larger window."),
        ),
        Kind.DECISION: (
            plural(
                "The decision “{name}” takes about {count} token.",
                "The decision “{name}” takes about {count} tokens.",
                tokens,
                name=name,
            ),
            tr("Shorten it, or choose a model with a larger window."),
        ),
        Kind.SUMMARY: (
            plural("The summary takes about {count} token.", "The summary takes about {count} tokens.", tokens),
            tr("Shorten or redo it, or choose a model with a larger window."),
        ),
        Kind.PIN: (
            plural(
                "The pinned message “{name}” takes about {count} token.",
                "The pinned message “{name}” takes about {count} tokens.",
                tokens,
                name=name,
            ),
            tr("Unpin it, or choose a model with a larger window."),
        ),
        Kind.MEMORY: (
            plural("A memory takes about {count} token.", "A memory takes about {count} tokens.", tokens),
            tr("Shorten it, or choose a model with a larger window."),
        ),
        Kind.MESSAGE: (
            plural(
                "The message “{name}” takes about {count} token.",
                "The message “{name}” takes about {count} tokens.",
                tokens,
                name=name,
            ),
            tr("Shorten it, send it in parts, or choose a model with a larger window."),
        ),
    }


def too_long(window: int | None) -> DoesNotFitError:
    cause = tr("This chat no longer fits the model's window.")
    if window:
        cause = plural(
            "This chat no longer fits the model's window of {count} token.",
            "This chat no longer fits the model's window of {count} tokens.",
            window,
        )
    return DoesNotFitError(tr("{cause} Compress it, or choose a model with a larger window.", cause=cause))


def explained(error: BaseException) -> ChatdeskError:
    """The error as it can be shown. A bug's own text is left out of it and the log, since it may quote a chat."""
    if isinstance(error, ChatdeskError):
        return error
    log.error("A turn failed with %s", describe(error))
    shown = ChatdeskError(tr("Something unexpected went wrong ({name}). Try again.", name=type(error).__name__))
    shown.__cause__ = error
    return shown
