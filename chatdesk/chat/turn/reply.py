"""One reply: asked for, shown as it arrives, and saved however it ends."""

from __future__ import annotations

import asyncio
import mimetypes
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from chatdesk.chat.context.errors import explained
from chatdesk.chat.context.left_out import note_on
from chatdesk.chat.context.long_files import note_on_long
from chatdesk.chat.context.measuring import Measured, ask_audience, request_of
from chatdesk.chat.context.opaque_blocks import with_opaque_blocks
from chatdesk.chat.context.shapes import Audience, Context
from chatdesk.chat.defaults import model_for
from chatdesk.chat.turn.doubted_text import DoubtedText
from chatdesk.chat.turn.fitting import Fitter
from chatdesk.chat.turn.live import LiveReply, Phase, Remark, ReplyChanged, ReplyEnded, TurnNotice
from chatdesk.chat.turn.openings import Opening
from chatdesk.chat.turn.questions import Answer, Question
from chatdesk.chat.turn.reply_keeper import ReplyKeeper
from chatdesk.chat.turn.stepping import Stepper
from chatdesk.errors import ChatdeskError
from chatdesk.jobs import Progress
from chatdesk.models.extra_request import extra_for
from chatdesk.providers import base
from chatdesk.providers.errors import ContextOverflowError, NoModelError, PicturesRefusedError
from chatdesk.providers.replies import RAN_OUT_THINKING
from chatdesk.session import fields
from chatdesk.session.events import (
    ATTACHMENT,
    CUT_SHORT,
    FAILED,
    FINISHED,
    INTERRUPTED,
    REASONING,
    STOPPED,
    TEXT,
    Citation,
    Message,
    OpaqueBlock,
    Part,
    Usage,
)
from chatdesk.session.growing import GrowingParts, with_asides
from chatdesk.session.session import Session
from chatdesk.session.spending import summed
from chatdesk.session.steps import steps_of
from chatdesk.session.values import Charge, ModelRef
from chatdesk.translation import tr
from chatdesk.vault.errors import SaveError
from chatdesk.vault.service.from_the_loop import on_store

if TYPE_CHECKING:
    from chatdesk.chat.context.fetching import Fetcher
    from chatdesk.chat.context.sent_pictures import SentPictures
    from chatdesk.chat.turn.calling import Calling
    from chatdesk.models import Models
    from chatdesk.vault.service.service import VaultService


class ReplyRun:
    """Lives on the network loop."""

    def __init__(
        self,
        service: VaultService,
        models: Models,
        pictures: SentPictures,
        fetcher: Fetcher,
        keeper: ReplyKeeper,
        calling: Calling,
        reply: LiveReply,
        opening: Opening,
        model: ModelRef | None,
        publish: Callable[[TurnNotice], None],
        require_consent: Callable[[ModelRef], Awaitable[None]],
        ask_user: Callable[[Question], Awaitable[Answer]],
    ) -> None:
        """Without a `model`, the chat's own answers."""
        self._service, self._models, self._pictures, self._keeper = service, models, pictures, keeper
        self._reply, self._opening, self._model = reply, opening, model
        self._publish, self._require_consent, self._ask_user = publish, require_consent, ask_user
        self._fetcher, self._context = fetcher, Context(())
        self._connection = self._extra = ""
        self._finish = base.Finish(INTERRUPTED)
        self._usage: Usage | None = None
        self._doubted: DoubtedText | None = None
        self._asked_at = 0.0
        self._pictures_sent, self._left_out, self._prompt_is_whole = 0, "", True
        self._before_step = opening.said
        self._stepper = Stepper(
            service, pictures, fetcher, keeper, calling, self._so_far, self._received, self._waiting
        )
        keeper.asides += opening.asides

    async def run(self, stopped: asyncio.Future[None]) -> ReplyEnded:
        ended = await self._run(stopped)
        if self._reply.among > 1:
            self._show(ended=ended)
        return ended

    async def _run(self, stopped: asyncio.Future[None]) -> ReplyEnded:
        """Only the asking is ever cancelled, so that a stop cannot come between the words and their saving."""
        self._show(parent=self._opening.parent, said=GrowingParts.of(self._opening.said), began=time.monotonic())
        asking = asyncio.create_task(self._ask())
        await asyncio.wait([asking, stopped], return_when=asyncio.FIRST_COMPLETED)
        asking.cancel()
        await asyncio.wait([asking])
        self._stepper.close()
        await self._settle_doubt()
        if asking.cancelled():
            return await self._save(STOPPED, None)
        if error := asking.exception():
            return await self._save(INTERRUPTED if self._keeper.begun else FAILED, explained(error))
        finish = self._finish
        if not self._keeper.begun:
            return await self._save(
                FAILED, ChatdeskError(finish.error or tr("The model's reply was empty. Try again."))
            )
        return await self._save(finish.ending, ChatdeskError(finish.error) if finish.error else None)

    async def _ask(self) -> None:
        session = await on_store(self._service, lambda store: store.sessions.load(self._reply.session_id))
        ref = await self._model_of(session)
        self._connection = ref.connection
        self._doubted = DoubtedText(self._service.library, ref)
        self._show(model=ref.name)
        self._extra, withheld = extra_for(session, self._service.library, ref)
        if withheld:
            self._remark(withheld, standing=True)
        audience = await ask_audience(self._models, ref, session)
        audience = await self._stepper.with_tools(audience, session, ref, partial(self._remark, standing=True))
        lasting_count = None
        while True:
            try:
                await self._answer(ref, session, audience)
                break
            except PicturesRefusedError as refusal:
                if not (sent := self._pictures_sent):
                    raise
                count = refusal.most if refusal.most is not None and refusal.most < sent else sent // 2
                # That one picture was too big says nothing of the next.
                lasting_count = count if refusal.lasting and (count or refusal.most == 0) else None
                pictures = msgspec.structs.replace(audience.pictures, count=count)
                audience = replace(audience, pictures=pictures, sees_images=refusal.most != 0 or not refusal.lasting)
            session = await on_store(self._service, lambda store: store.sessions.load(self._reply.session_id))
        if lasting_count is not None:  # Only now is it sure that the pictures were the trouble.
            self._models.picture_limits.learn(ref, lasting_count)

    async def _answer(self, ref: ModelRef, session: Session, audience: Audience) -> None:
        self._pictures_sent = 0
        arguments = (self._service, self._models, self._pictures, self._fetcher, ref, session, audience, self._opening)
        fitter = Fitter(*arguments, on_progress=self._compressing, on_remark=self._remark, ask=self._ask_user)
        prefix, stepper = await fitter.fitted(), self._stepper
        while True:
            measured = await stepper.following(prefix, session, ref, bool(self._opening.unfinished(audience.budget)))
            try:
                calls = await self._stream(ref, session, measured)
            except ContextOverflowError as overflow:
                if not stepper.shorten(measured, overflow):
                    prefix = await fitter.after_overflow(prefix, overflow)
                continue
            if not calls or self._finish.ending != FINISHED:
                return
            if stepper.limit:  # The model was told, and calls again.
                self._finish = base.Finish(CUT_SHORT, error=stepper.limit)
                return
            await stepper.take(calls, session.id, ref)
            if stepper.limit:
                self._remark(stepper.limit)
            await self._settle_doubt()
            self._before_step, self._finish = self._reply.said.parts, base.Finish(INTERRUPTED)
            self._doubted = DoubtedText(self._service.library, ref)

    async def _model_of(self, session: Session) -> ModelRef:
        own = model_for(session, self._service.library)
        ref = self._model or own
        if ref is None:
            raise NoModelError(tr("No model is set up yet. Choose one, then retry: your message is saved."))
        await self._require_consent(ref)
        if ref == own and session.get(fields.MODEL) is None:
            await on_store(self._service, lambda store: store.sessions.commit(session.id, [fields.MODEL.to(ref)]))
        return ref

    async def _stream(self, ref: ModelRef, session: Session, measured: Measured) -> list[base.ToolCall]:
        """One step. Returns the calls that the model made."""
        calls, step = [], len(steps_of(self._before_step)) - 1
        request = await request_of(self._pictures, session, measured.context)
        self._pictures_sent = sum(len(turn.images) for turn in request.turns)
        self._context = measured.context
        self._left_out = note_on(measured.context.left_out)
        self._prompt_is_whole = not any(p.left_out for p in measured.context.pieces if p.id == self._opening.parent)
        request = with_opaque_blocks(request, session, measured.context, ref, self._so_far())
        request = msgspec.structs.replace(request, extra=self._extra)
        self._show(phase=Phase.WAITING, status="", progress=None)
        self._asked_at = time.monotonic()
        async with aclosing(self._models.stream(ref, request, self._charged)) as events:
            async for event in events:
                self._service.right_of_way.give_way()
                match event:
                    case base.TextDelta(text) if text:
                        self._received(Part(TEXT, text))
                    case base.ReasoningDelta(text) if text:
                        self._received(Part(REASONING, text))
                    case base.TextWasReasoning(text):
                        self._take_back(text)
                    case base.ImageOutput(image):
                        await self._received_image(image)
                    case Citation():
                        self._keeper.asides.append(event)
                    case OpaqueBlock():
                        self._keeper.asides.append(OpaqueBlock(event.api, event.data, ref.connection, ref.name, step))
                    case base.ToolCall():
                        self._begin()
                        calls.append(event)
                    case base.Status(text):
                        self._show(phase=Phase.WAITING, status=text)
                    case base.Retrying():
                        self._show(phase=Phase.RETRYING, status=event.text)
                    case base.Caveat(text):
                        self._remark(text)
                    case base.Finish():
                        self._finish = event
        return calls

    def _charged(self, charge: Charge) -> None:
        if self._keeper.begun:
            self._usage = summed(self._usage, charge.usage) if self._usage else charge.usage
        else:
            self._models.charging(self._reply.session_id)(charge)

    def _begin(self) -> None:
        if not self._keeper.begun:
            self._keeper.begin(self._message(INTERRUPTED))
            if self._left_out:  # Told once, for the request that was taken.
                self._remark(self._left_out, standing=self._prompt_is_whole)
            self._tell_of_passages()

    def _received(self, piece: Part) -> None:
        self._begin()
        self._keeper.add(piece)
        said = self._reply.said.plus(piece)
        assert self._doubted
        added = self._doubted.passed(said.added_text) if piece.kind == TEXT else self._doubted.other_part_came()
        thought = self._timed(said) if piece.kind == REASONING else self._reply.thought
        self._show(added, phase=Phase.STREAMING, status="", said=said, thought=thought)

    def _timed(self, said: GrowingParts) -> tuple[int, ...]:
        """With the last reasoning part going on until now."""
        earlier = max(said.count(REASONING) - 1, 0)
        return (*(self._reply.thought + (0,) * earlier)[:earlier], round(time.monotonic() - self._asked_at))

    def _tell_of_passages(self) -> None:
        context = self._context
        self._keeper.asides += [excerpt.cited for excerpt in context.sources]
        if long_files := context.long_files:
            self._remark(note_on_long(long_files), standing=True)
        if context.withheld_chats:
            self._remark(
                tr("Chats that have stayed on this computer were held back from this hosted model."), standing=True
            )

    def _take_back(self, text: str) -> None:
        assert self._doubted
        thought = Part(REASONING, text.strip())
        self._keeper.start_again(self._before_step, thought)
        was_passed = self._doubted.taken_back() and bool(thought.text)
        said = GrowingParts.of([*self._before_step, thought])
        self._show(
            "\n\n" if was_passed else "", said=said, thought=self._timed(said) if thought.text else self._reply.thought
        )
        if was_passed:
            self._remark(tr("The words so far were the model's reasoning, and are kept as that. Its answer follows."))

    async def _settle_doubt(self) -> None:
        if self._doubted is None:
            return
        if self._finish.ending == CUT_SHORT and (thought := self._doubted.unclosed_reasoning()):
            self._take_back(thought)
            self._finish = msgspec.structs.replace(self._finish, error=tr(RAN_OUT_THINKING))
        if held := self._doubted.released():
            self._show(held)
        if lesson := self._doubted.lesson(self._finish.ending == FINISHED):
            with suppress(ChatdeskError):  # Saving the reply reports a failing disk.
                await on_store(self._service, lambda store: store.library.set(lesson))

    async def _received_image(self, image: base.Image) -> None:
        blob = await on_store(self._service, lambda store: store.blobs.put(self._reply.session_id, image.data))
        name = f"image-{len(self._reply.message.attachments) + 1}{mimetypes.guess_extension(image.media_type) or ''}"
        self._received(Part(ATTACHMENT, name=name, blob=blob, media_type=image.media_type, size=len(image.data)))

    async def _save(self, ending: str, error: ChatdeskError | None) -> ReplyEnded:
        if not self._keeper.begun:
            if error:
                await self._keeper.record_failure(self._opening.parent, error, self._reply.id, self._model)
            return ReplyEnded(ending, error=error)
        message = with_asides(self._message(ending, str(error or "")), self._keeper.asides)
        message = msgspec.structs.replace(message, took=round(time.monotonic() - self._reply.began, 2))
        try:
            await self._keeper.finish(message)
        except ChatdeskError as unsaved:
            if not (isinstance(unsaved, SaveError) and unsaved.held):
                return ReplyEnded(FAILED, message, unsaved)
        return ReplyEnded(ending, message, error)

    def _message(self, ending: str, error: str = "") -> Message:
        said, continued = self._reply.message, self._opening.continues
        sources = (continued.id,) if continued else ()
        return msgspec.structs.replace(
            said, connection=self._connection, usage=self._usage, ending=ending, error=error, sources=sources
        )

    def _so_far(self) -> Message:
        return with_asides(self._message(INTERRUPTED), self._keeper.asides)

    def _waiting(self, phase: Phase, status: str) -> None:
        self._show(phase=phase, status=status)

    def _compressing(self, progress: Progress) -> None:
        self._show(phase=Phase.COMPRESSING, status=tr("Compressing earlier messages to make room…"), progress=progress)

    def _remark(self, text: str, standing: bool = False) -> None:
        if self._reply.among > 1 and self._reply.asked:
            text = tr("{speaker}: {words}", speaker=self._models.label(self._reply.asked), words=text)
        self._publish(Remark(self._reply.session_id, text, standing))

    def _show(self, added_text: str = "", **fields: Any) -> None:
        self._reply = msgspec.structs.replace(self._reply, changes=self._reply.changes + 1, **fields)
        self._publish(ReplyChanged(self._reply.session_id, self._reply, added_text))
