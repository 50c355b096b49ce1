"""A context as the request that a model gets, and how big that is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

import msgspec

from chatdesk.chat.context import prompt_text
from chatdesk.chat.context.budget import Budget
from chatdesk.chat.context.building import MessagePieces, build_context, may_fetch
from chatdesk.chat.context.shapes import Audience, Context, Kind
from chatdesk.providers.base import ModelInfo, Request, RequestMessage, RequestPart, ToolCall, ToolResult
from chatdesk.providers.services import OLLAMA
from chatdesk.session import fields
from chatdesk.session.events import TOOL_CALL, TOOL_RESULT, USER, Message, Part, text_parts
from chatdesk.session.library import Library, Notebook, NotebookFile
from chatdesk.session.session import Session
from chatdesk.session.steps import has_calls, label_of
from chatdesk.session.values import ModelRef

if TYPE_CHECKING:
    from chatdesk.chat.context.fetching import Fetcher
    from chatdesk.chat.context.sent_pictures import SentPictures
    from chatdesk.models import Models
    from chatdesk.vault.service.service import VaultService

DRAFT_ID = "draft"
_SHAPING_KEYS = (
    fields.SYSTEM.key,
    fields.BRIEF.key,
    fields.NOTEBOOK.key,
    fields.SKIPPED_FILE.prefix,
    fields.PINNED_MESSAGE.prefix,
    fields.OMITTED_MESSAGE.prefix,
    fields.UNDONE_SUMMARY.prefix,
    fields.DECISION.prefix,
    fields.USE_OTHER_CHATS.key,
    fields.TOOL_SERVER.prefix,
)


@dataclass(frozen=True, slots=True)
class Measured:
    context: Context
    audience: Audience
    tokens: int
    exact: bool = False


def _audience(models: Models, ref: ModelRef, session: Session, info: ModelInfo) -> Audience:
    connection = models.connection(ref)
    pictures = models.picture_limits.of(connection, ref)
    budget = Budget(info.context_tokens, session.get(fields.SAMPLING).max_tokens)
    audience = Audience(
        budget, not models.is_local(ref), info.sees_images is not False and pictures.count > 0, pictures
    )
    return replace(audience, today=date.today(), has_own_system=bool(connection and connection.api == OLLAMA))


def known_audience(models: Models, ref: ModelRef | None, session: Session) -> Audience:
    return _audience(models, ref, session, models.known(ref)) if ref else Audience()


async def ask_audience(models: Models, ref: ModelRef, session: Session) -> Audience:
    return _audience(models, ref, session, await models.describe(ref))


def path_with_draft(session: Session, text: str, attachments: Sequence[Part] = ()) -> list[Message] | None:
    """The path as it would be after sending a draft. None for an empty one."""
    if not text.strip() and not attachments:
        return None
    return [*session.messages, Message(id=DRAFT_ID, role=USER, parts=(*text_parts(text), *attachments))]


async def request_of(pictures: SentPictures, session: Session, context: Context) -> Request:
    import asyncio

    turns = []
    for said in context.turns:
        content: list[str | RequestPart] = []
        for part in said.parts:
            if part.is_image:
                copy = await asyncio.to_thread(pictures.copy, session.id, part.blob, context.most_picture_pieces)
                if part.call_id and content and isinstance(result := content[-1], ToolResult):
                    content[-1] = msgspec.structs.replace(result, images=(*result.images, *copy))
                else:
                    content += copy or [prompt_text.of_unreadable(part)]
            elif part.kind == TOOL_CALL:
                content.append(ToolCall(part.call_id, label_of(part), part.text or "{}"))
            elif part.kind == TOOL_RESULT:
                content.append(ToolResult(part.call_id, part.text, is_error=bool(part.outcome)))
            else:
                content.append(part.text)
        turns.append(RequestMessage.of(said.role, *content))
    sampling = session.get(fields.SAMPLING)
    return Request(turns=tuple(turns), system=context.system, sampling=sampling, chat=session.id, tools=context.tools)


def reckon(session: Session, library: Library, context: Context, audience: Audience, ref: ModelRef | None) -> Measured:
    """Without asking the server: its count for the last reply, while that holds, and an estimate of what followed."""
    following = 0
    for piece in () if context.starts_anew else reversed(context.pieces):
        message = session.tree.by_id.get(piece.id) if piece.kind is Kind.MESSAGE else None
        if ref and message and message.usage and message.usage.input_tokens and not message.usage.estimated:
            is_a_sum = has_calls(message)  # Over its steps.
            if is_a_sum or message.model != ref.name or _reshaped_since(message, session, library):
                break
            written = min(message.usage.output_tokens or piece.tokens, piece.tokens)  # Reasoning is not sent back.
            return Measured(context, audience, message.usage.input_tokens + written + following)
        following += piece.tokens
    return Measured(context, audience, context.tokens)


async def measure(
    service: VaultService,
    models: Models,
    pictures: SentPictures,
    fetcher: Fetcher,
    ref: ModelRef,
    session: Session,
    audience: Audience,
    path: Sequence[Message] | None,
    unfinished: str = "",
    load: bool = True,
    pieces: MessagePieces | None = None,
) -> Measured:
    """With `load=False`, an embedded model is not started just to count."""
    import asyncio

    library = service.library
    context = build_context(session, library, audience, path, unfinished, pieces)
    if context.has_images:
        context = await asyncio.to_thread(pictures.counted, session.id, context)
    if may_fetch(context, session):
        context = await asyncio.to_thread(fetcher.completed, context, session, ref, audience, path)
    reckoned = reckon(session, library, context, audience, ref)
    far_beyond = reckoned.tokens > 8 * audience.budget.assumed_window
    if far_beyond or not any(piece.role for piece in context.pieces) or context.has_images:
        return reckoned
    counted = await models.count_tokens(ref, await request_of(pictures, session, context), load)
    return reckoned if counted is None else Measured(context, audience, counted, exact=True)


def _reshaped_since(message: Message, session: Session, library: Library) -> bool:
    """Counted from its prompt, since a change made while the reply streamed is older than the reply."""
    prompt = session.tree.by_id.get(message.parent or "", message)
    changes = [winner for key, winner in session.registers.winners.items() if key.startswith(_SHAPING_KEYS)]
    if any(event.clock > prompt.clock for event in [*changes, *session.summaries]):
        return True
    return bool(session.get(fields.NOTEBOOK)) and any(
        winner.at > prompt.at for kind in (Notebook, NotebookFile) for winner in library.winners(kind.kind)
    )
