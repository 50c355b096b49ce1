"""The steps of a reply that calls tools: each on disk before the next, within limits, behind a prefix that stays."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from chatdesk.chat.context import prompt_text
from chatdesk.chat.context.building import steps_piece
from chatdesk.chat.context.measuring import Measured
from chatdesk.chat.context.shapes import Audience, Kind, Piece
from chatdesk.chat.context.tokens import TURN_TOKENS, estimate_tokens
from chatdesk.chat.context.tool_steps import steps_to_send
from chatdesk.chat.turn.calling import Calling, not_run
from chatdesk.chat.turn.live import Phase
from chatdesk.chat.turn.reply_keeper import ReplyKeeper
from chatdesk.providers.base import ToolCall
from chatdesk.providers.errors import ContextOverflowError
from chatdesk.session import fields, steps
from chatdesk.session.events import USER, Message, Part
from chatdesk.session.session import Session
from chatdesk.session.values import ModelRef
from chatdesk.tools.base import Caller
from chatdesk.translation import plural, tr
from chatdesk.vault.service.from_the_loop import on_store

if TYPE_CHECKING:
    from chatdesk.chat.context.fetching import Fetcher
    from chatdesk.chat.context.sent_pictures import SentPictures
    from chatdesk.vault.service.service import VaultService

MOST_STEPS = 25
MOST_CALLS = 100
MOST_SECONDS = 1800.0  # In tools. Waiting for the user or the model does not count.
_LIMIT = "Not run: this reply has reached its limit. Call no more tools, and answer with what you have."
_STOPPED_BEFORE = "Not run: the reply ended before this call."
_STOPPED_DURING = "This call was stopped while it ran, and has no result. It may have had its effect."


class Stepper:
    """Lives on the network loop. `so_far` gives the reply, and `add` adds a part to it."""

    def __init__(
        self,
        service: VaultService,
        pictures: SentPictures,
        fetcher: Fetcher,
        keeper: ReplyKeeper,
        calling: Calling,
        so_far: Callable[[], Message],
        add: Callable[[Part], None],
        on_status: Callable[[Phase, str], None],
    ) -> None:
        self._service, self._pictures, self._keeper, self._calling = service, pictures, keeper, calling
        self._so_far, self._add, self._on_status = so_far, add, on_status
        self._fetcher = fetcher
        self._unanswered: list[Part] = []
        self._steps = self._calls = 0
        self._sent: Piece | None = None
        self._proven_room: int | None = None
        self._refused_tokens: int | None = None
        self.limit = ""  # A sentence, once one is reached.

    async def with_tools(
        self, audience: Audience, session: Session, ref: ModelRef, on_remark: Callable[[str], None]
    ) -> Audience:
        if not session.members(fields.TOOL_SERVER):
            return audience
        self._on_status(Phase.WAITING, tr("Getting the tools ready…"))
        tools = await self._calling.offer(self._caller(session.copy(), ref), on_remark)
        return audience.offered(tools)

    async def following(self, prefix: Measured, session: Session, ref: ModelRef, has_unfinished: bool) -> Measured:
        """`prefix` with the steps so far. If it `has_unfinished` words, they are now part of the first step."""
        reply, audience = self._so_far(), prefix.audience
        if any(part.passages for part in reply.parts):
            reply = await asyncio.to_thread(self._fetcher.with_found, reply, session, ref)
        if not (made := steps_to_send(reply)):
            return prefix
        room = audience.budget.room_after(prefix.tokens) * min(prefix.context.tokens, prefix.tokens) // prefix.tokens
        room = room if self._proven_room is None else min(room, self._proven_room)
        self._sent = steps_piece(reply, made, room, audience)
        added = [self._sent]
        if added[0].steps[-1].said:
            added.append(
                Piece(Kind.MESSAGE, prompt_text.GO_ON, estimate_tokens(prompt_text.GO_ON) + TURN_TOKENS, role=USER)
            )
        context = replace(prefix.context, pieces=(*prefix.context.pieces[: -2 if has_unfinished else None], *added))
        if added[0].images:
            context = await asyncio.to_thread(self._pictures.counted, session.id, context)
        return Measured(context, audience, context.tokens)

    def shorten(self, refused: Measured, overflow: ContextOverflowError) -> bool:
        """False once the steps are as short as they can be, and only the prefix can give way."""
        if self._sent is None or self._sent.tokens == self._refused_tokens:
            return False
        tokens = self._refused_tokens = self._sent.tokens
        excess = refused.context.tokens - overflow.room(refused.context.tokens)
        self._proven_room = max(0, min(tokens * 2 // 3, max(tokens - excess, tokens // 8)))
        return True

    async def take(self, calls: Sequence[ToolCall], chat_id: str, ref: ModelRef) -> None:
        """One at a time, and none before it is on disk, so that a crash can never hide that it ran."""
        self._refused_tokens = None
        self._steps += 1
        self._unanswered = [self._calling.part_of(call) for call in calls]
        for call in self._unanswered:
            self._add(call)
        await self._keeper.flush()
        while self._unanswered:
            self._calls += 1
            if self._reached_limit():
                returned = not_run(self._unanswered[0], _LIMIT)
            else:
                session = await on_store(self._service, lambda store: store.sessions.load(chat_id))
                returned = await self._calling.run(self._unanswered[0], self._caller(session, ref), self._on_status)
            del self._unanswered[0]
            self._keeper.asides += returned.citations
            for part in returned.parts:
                self._add(part)
            if (task := asyncio.current_task()) and task.cancelling():  # It waited for the result to be kept.
                raise asyncio.CancelledError
            await self._keeper.flush()

    def close(self) -> None:
        """However the reply ends, every call gets a result."""
        for call in self._unanswered:
            if call is self._calling.running:
                self._add(steps.result_of(call, _STOPPED_DURING, steps.UNKNOWN))
            else:
                self._add(steps.result_of(call, _STOPPED_BEFORE, steps.NOT_RUN))

    def _reached_limit(self) -> bool:
        if self._steps > MOST_STEPS:
            self.limit = plural(
                "This reply reached its limit of {count} step with tools.",
                "This reply reached its limit of {count} steps with tools.",
                MOST_STEPS,
            )
        elif self._calls > MOST_CALLS:
            self.limit = plural(
                "This reply reached its limit of {count} call of tools.",
                "This reply reached its limit of {count} calls of tools.",
                MOST_CALLS,
            )
        elif self._calling.seconds > MOST_SECONDS:
            self.limit = plural(
                "This reply reached its limit of {count} minute in tools.",
                "This reply reached its limit of {count} minutes in tools.",
                round(MOST_SECONDS / 60),
            )
        return bool(self.limit)

    def _caller(self, session: Session, ref: ModelRef) -> Caller:
        reply = self._so_far()
        session.apply(session.stamp([reply]))
        return Caller(session, reply.id, ref)
