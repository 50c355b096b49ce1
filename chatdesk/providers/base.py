"""What every model API has in common: a request, the events of a reply, and facts about a model."""

from collections.abc import AsyncGenerator
from typing import Any, Final, Protocol, Self, TypeAlias

from msgspec import Struct

from chatdesk.session.events import Citation, OpaqueBlock, Usage
from chatdesk.session.prices import Price
from chatdesk.session.values import Sampling
from chatdesk.translation import tr

REASONING_EFFORTS: Final = ("none", "low", "medium", "high")


class Image(Struct, frozen=True):
    media_type: str
    data: bytes

    def __repr__(self) -> str:
        return f"Image({self.media_type!r}, {len(self.data)} bytes)"


class Text(Struct, frozen=True, gc=False):
    text: str


class ToolSpec(Struct, frozen=True):
    """`name` is any text, such as server/tool, and `schema` any JSON schema. Each API gets them in a form it takes."""

    name: str
    description: str
    schema: dict[str, Any]


class ToolCall(Struct, frozen=True):
    """A part of the model's turn, and an event: whole, just before the `Finish` of a step that ended normally.

    `arguments` is the JSON that the model wrote, which may be malformed, and `name` may be no tool's.
    """

    id: str
    name: str
    arguments: str = "{}"


class ToolResult(Struct, frozen=True):
    """A part of the user's turn that follows the call."""

    call_id: str
    text: str
    images: tuple[Image, ...] = ()
    is_error: bool = False


Shown: TypeAlias = Text | Image
RequestPart: TypeAlias = Shown | ToolCall | ToolResult


class RequestMessage(Struct, frozen=True, gc=False):
    """`role` is user or assistant. The parts go in their order, wherever the API has one."""

    role: str
    parts: tuple[RequestPart, ...]
    opaque: tuple[OpaqueBlock, ...] = ()  # What this same connection and model gave with the reply.

    @classmethod
    def of(cls, role: str, *content: str | RequestPart) -> Self:
        return cls(role, tuple(Text(part) if isinstance(part, str) else part for part in content if part))

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def images(self) -> tuple[Image, ...]:
        """Those of tools' results too."""
        returned = (image for result in self.results for image in result.images)
        return (*returned, *(part for part in self.parts if isinstance(part, Image)))

    def without_pictures(self) -> "RequestMessage":
        note = "\n[A picture, which this model cannot see]"
        results = (ToolResult(one.call_id, one.text + note * len(one.images), (), one.is_error) for one in self.results)
        text = self.text or ("" if self.calls or self.results else "[A picture]")
        return RequestMessage(self.role, self.of(self.role, *results, text, *self.calls).parts, self.opaque)

    @property
    def shown(self) -> tuple[Shown, ...]:
        return tuple(part for part in self.parts if isinstance(part, Text | Image))

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(part for part in self.parts if isinstance(part, ToolCall))

    @property
    def results(self) -> tuple[ToolResult, ...]:
        return tuple(part for part in self.parts if isinstance(part, ToolResult))


class Request(Struct, frozen=True, kw_only=True):
    """Turns alternate, and begin and end with the user's.

    `chat` is the id of the session that the request continues, which lets caches and warm resume find it again.
    Leave it empty for a one-off, such as a summary or a title. `Models` fills in `model`, and `context_tokens` where
    the user chose a window's size.

    Each step of a loop of tools is two turns: the model's, with its calls and opaque blocks, and the user's, with the
    results. A call that lacks a result is given one that says so. Without `tools`, calls and results go as plain text.
    """

    turns: tuple[RequestMessage, ...]
    system: str = ""
    sampling: Sampling = Sampling()
    chat: str = ""
    model: str = ""
    context_tokens: int | None = None
    extra: str = ""  # The user's own JSON object, to be merged into the body.
    tools: tuple[ToolSpec, ...] = ()
    web_search: bool = False  # The provider's own, where `Models.searches_web` says that there is one.
    answer_schema: dict[str, Any] | None = None  # Holds the reply to this JSON schema, where the API can.


class ModelInfo(Struct, frozen=True):
    """None means unknown. `context_tokens` is the window that a request really gets, reply included."""

    name: str
    label: str = ""
    context_tokens: int | None = None
    output_tokens: int | None = None
    sees_images: bool | None = None
    reasons: bool | None = None
    remote: bool = False  # A local server passes this model's requests on to a hosted service.
    uses_tools: bool | None = None
    price: Price | None = None
    searches_web: bool | None = None


class TextDelta(Struct, frozen=True):
    text: str


class ReasoningDelta(Struct, frozen=True):
    text: str


class TextWasReasoning(Struct, frozen=True):
    """All the text so far, which a closing tag has shown to be reasoning. It comes once, after no other content."""

    text: str


class ImageOutput(Struct, frozen=True):
    """A picture that the model made."""

    image: Image


class Status(Struct, frozen=True):
    """What goes on before the first word, such as loading the model. It holds until the next event."""

    text: str


class Retrying(Struct, frozen=True):
    """One second of the countdown to another attempt. It holds until the next event."""

    seconds: int
    cause: str

    @property
    def text(self) -> str:
        return tr("{cause} Trying again in {seconds} s…", cause=self.cause, seconds=self.seconds)


class Caveat(Struct, frozen=True):
    """Something that the user should know about this reply, such as a setting that the model refused."""

    text: str


class SearchRefused(Caveat, frozen=True):
    """The provider's own web search was left out, since this model or account has none."""


class PromptCounted(Struct, frozen=True):
    """The server's early count of the input, for a reply that may never reach its `Finish`."""

    usage: Usage


class Finish(Struct, frozen=True):
    """The last event. `ending` is one of a message's endings, and `error` explains an unusual one."""

    ending: str
    usage: Usage = Usage()
    error: str = ""


Content: TypeAlias = TextDelta | ReasoningDelta | ImageOutput
Notice: TypeAlias = Status | Retrying | Caveat
StreamEvent: TypeAlias = (
    Content | TextWasReasoning | ToolCall | Citation | OpaqueBlock | Notice | PromptCounted | Finish
)
Stream: TypeAlias = AsyncGenerator[StreamEvent, None]


class Provider(Protocol):
    """One connection. Every method raises only `ProviderError`, and cancelling its task stops it at once."""

    def stream(self, request: Request) -> Stream:
        """Ends with `Finish`, or raises. A stream that breaks off raises `StreamInterruptedError`."""

    async def list_models(self) -> list[ModelInfo]: ...

    async def describe(self, model: str) -> ModelInfo:
        """As much as the server will tell, which may be more than its list does."""

    async def count_tokens(self, request: Request) -> int | None:
        """The exact size of the prompt, or None where the server cannot count."""
