"""What a context is made of, and how its pieces become the turns of a request."""

import enum
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from chatdesk.chat.context import prompt_text, tool_steps
from chatdesk.chat.context.budget import Budget
from chatdesk.chat.context.left_out import LeftOut
from chatdesk.chat.context.long_files import LongFile
from chatdesk.chat.context.memories import Chosen
from chatdesk.providers.base import ToolSpec
from chatdesk.providers.picture_limits import PictureLimits
from chatdesk.session.events import ASSISTANT, TEXT, USER, Part, text_parts
from chatdesk.session.excerpts import Excerpt
from chatdesk.session.session import Session
from chatdesk.session.steps import Step

TEMPLATE_TOKENS = 30  # Some templates add a system prompt of their own, and all of them open the reply.
MOST_PICTURE_PIECES = 20


class Kind(enum.Enum):
    INSTRUCTIONS = enum.auto()
    FILE = enum.auto()
    SYSTEM = enum.auto()
    BRIEF = enum.auto()
    TOOLS = enum.auto()
    DATE = enum.auto()
    DECISION = enum.auto()
    SUMMARY = enum.auto()
    PIN = enum.auto()
    MEMORY = enum.auto()
    PASSAGE = enum.auto()
    MESSAGE = enum.auto()


@dataclass(frozen=True, slots=True)
class Piece:
    """One item of a request. `id` is that of its message, memory, summary, decision or file, where it has one."""

    kind: Kind
    text: str
    tokens: int
    id: str = ""
    name: str = ""
    role: str = ""  # Empty for a part of the system text.
    images: tuple[Part, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    prompt: str = ""  # Of a memory, a passage or a date: the message that it is sent, and archived, with.
    has_files: bool = False
    long_files: tuple[LongFile, ...] = ()  # Those for which it has only a note.
    steps: tuple[Step, ...] = ()  # Of a reply that called tools. They are sent in place of its `text`.


@dataclass(frozen=True, slots=True)
class Said:
    """One turn of a request. The images' blobs belong to the session."""

    role: str
    parts: tuple[Part, ...]
    origins: tuple[tuple[str, int], ...] = (("", 0),)  # The id of each piece in it, and which step of that.

    @property
    def text(self) -> str:
        return "\n\n".join(tool_steps.text_of(part) for part in self.parts if not part.is_image)

    @property
    def images(self) -> tuple[Part, ...]:
        return tuple(part for part in self.parts if part.is_image)


@dataclass(frozen=True, slots=True)
class Audience:
    """What the context depends on in the model that it is for."""

    budget: Budget = Budget()  # noqa: RUF009 (immutable)
    hosted: bool = False
    sees_images: bool = True
    pictures: PictureLimits = PictureLimits()  # noqa: RUF009 (immutable)
    proven: Budget | None = None  # Where a count or a refusal has shown that the estimates promise too much.
    tools: tuple[ToolSpec, ...] = ()
    today: date | None = None
    has_own_system: bool = False  # The model may bring a system prompt, which any of ours would replace.

    @property
    def room(self) -> Budget:
        return self.proven or self.budget

    def offered(self, tools: tuple[ToolSpec, ...]) -> "Audience":
        return replace(self, tools=tools, budget=replace(self.budget, has_tools=bool(tools)))


@dataclass(frozen=True, slots=True)
class Context:
    pieces: tuple[Piece, ...]
    memories: Chosen = Chosen()  # noqa: RUF009 (immutable). For the last prompt, even if an earlier one brought them.
    most_picture_pieces: int = MOST_PICTURE_PIECES  # That one picture is cut into.
    picture_limits: PictureLimits = PictureLimits()  # noqa: RUF009 (immutable)
    archived: int = 0  # How many messages its summary stands for.
    unpacked: int = 0  # How many more are archived, and go whole since this model has room for them.
    starts_anew: bool = False  # It may not begin with the request before it, whose count then says nothing.
    sources: tuple[Excerpt, ...] = ()  # The passages that bear on the prompt, even if an earlier one brought them.
    local_sources: tuple[Session, ...] = ()  # The other chats that it quotes and that have been local.
    withheld_chats: tuple[tuple[str, str], ...] = ()  # Ids and titles. They match, but the model is hosted.
    tools: tuple[ToolSpec, ...] = ()

    @property
    def has_files(self) -> bool:
        return any(piece.has_files or piece.kind is Kind.FILE for piece in self.pieces)

    @property
    def long_files(self) -> list[LongFile]:
        return [file for piece in self.pieces for file in piece.long_files]

    @property
    def system(self) -> str:
        return "\n\n".join(piece.text for piece in self.pieces if not piece.role)

    @property
    def turns(self) -> list[Said]:
        """Strictly alternating, starting with the user, none empty."""
        shares = (said for piece in self.pieces if piece.role for said in _said_in(piece))
        turns = [
            Said(role, tuple(part for said in run for part in said.parts), tuple(said.origins[0] for said in run))
            for role, group in groupby(shares, key=lambda said: said.role)
            for run in [list(group)]
        ]
        return turns if self.picture_limits.in_replies or not self.has_images else _with_made_pictures_moved(turns)

    @property
    def left_out(self) -> list[LeftOut]:
        return [picture for piece in self.pieces for picture in piece.left_out]

    @property
    def tokens(self) -> int:
        """An estimate."""
        return TEMPLATE_TOKENS + sum(piece.tokens for piece in self.pieces)

    @property
    def has_images(self) -> bool:
        return any(piece.images for piece in self.pieces)

    def turn_holding(self, message_id: str) -> int | None:
        return next((place for place, said in enumerate(self.turns) if message_id in dict(said.origins)), None)

    def of_kind(self, kind: Kind) -> list[Piece]:
        return [piece for piece in self.pieces if piece.kind is kind]


def _said_in(piece: Piece) -> list[Said]:
    if not piece.steps:
        return [Said(piece.role, (*piece.images, *text_parts(piece.text)), ((piece.id, 0),))]
    turns = tool_steps.as_turns(piece.steps, piece.images)
    return [Said(role, tuple(parts), ((piece.id, step),)) for step, role, parts in turns]


def _with_made_pictures_moved(turns: list[Said]) -> list[Said]:
    """Most APIs take pictures only from the user, so those that a model made open the turn after its own."""
    for place, said in enumerate(turns):
        if said.role == ASSISTANT and said.images:
            words = (Part(TEXT, prompt_text.of_made(part)) if part.is_image else part for part in said.parts)
            turns[place] = replace(said, parts=tuple(words))
            after = turns[place + 1] if place + 1 < len(turns) else Said(USER, ())
            made = (*said.images, Part(TEXT, prompt_text.MADE_ABOVE))
            turns[place + 1 : place + 2] = [replace(after, parts=(*made, *after.parts))]
    return turns
