"""Making a turn's request fit the model's window, by compressing and fetching, and never by dropping anything."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from chatdesk.chat.compression import archiving
from chatdesk.chat.compression.archiving import Plan
from chatdesk.chat.compression.compressor import Compressor
from chatdesk.chat.compression.estimate import Estimate
from chatdesk.chat.context.budget import Budget
from chatdesk.chat.context.errors import DoesNotFitError, SummaryError, too_big, too_long
from chatdesk.chat.context.measuring import Measured, measure
from chatdesk.chat.context.other_chats import guarding
from chatdesk.chat.context.shapes import Audience, Context, Kind
from chatdesk.chat.turn.openings import Opening
from chatdesk.chat.turn.questions import CHOICES, EXTRACT, STOP, SUMMARY, Answer, CostlySummary, Question
from chatdesk.errors import ChatdeskError
from chatdesk.jobs import Progress
from chatdesk.providers.errors import ContextOverflowError, ProviderError
from chatdesk.session import fields
from chatdesk.session.events import Message
from chatdesk.session.session import Session
from chatdesk.session.values import ModelRef
from chatdesk.translation import tr
from chatdesk.vault.service.from_the_loop import on_store

if TYPE_CHECKING:
    from chatdesk.chat.context.fetching import Fetcher
    from chatdesk.chat.context.sent_pictures import SentPictures
    from chatdesk.models import Models
    from chatdesk.vault.service.service import VaultService

_SHORTEST_REPLY = 16
_MOST_STEPS = 6  # Down, after refusals. Each keeps about a third of the messages.
_SMALLEST_WINDOW = 1024  # A guess below this would leave no room to write a summary in.


def _can_shrink(context: Context) -> bool:
    return bool(context.unpacked or context.sources or context.has_files or any(p.steps for p in context.pieces))


class Fitter:
    def __init__(
        self,
        service: VaultService,
        models: Models,
        pictures: SentPictures,
        fetcher: Fetcher,
        ref: ModelRef,
        session: Session,
        audience: Audience,
        opening: Opening,
        on_progress: Callable[[Progress], None],
        on_remark: Callable[[str], None],
        ask: Callable[[Question], Awaitable[Answer]],
    ) -> None:
        self._service, self._models, self._pictures, self._ref = service, models, pictures, ref
        self._session, self._audience, self._opening = session, audience, opening
        self._on_progress, self._on_remark, self._ask = on_progress, on_remark, ask
        self._fetcher, self._refused_window = fetcher, 0
        self._chosen: Answer = SUMMARY  # An extract, once chosen, holds for the turn's later rounds.
        self._shrinks = 0
        self._refused: list[tuple[int | None, int | None]] = []

    async def fitted(self) -> Measured:
        """Compresses near the limit. While the request still fits, a summary that fails costs only a remark."""
        measured = await self._measure()
        if self._audience.budget.is_crowded(measured.tokens) and _can_shrink(measured.context):
            measured = await self._measure_within(self._scaled(measured), measured)
        for _ in range(2):  # A second round makes up for an estimate that was too low.
            plan = self._plan(measured, self._scaled(measured)) if self._is_due(measured) else None
            if plan is None:
                break
            try:
                await self._compress(plan, self._scaled(measured))
            except (SummaryError, ProviderError) as error:
                if not self._fits(measured.tokens, measured.exact):
                    raise
                self._on_remark(tr("This chat is nearly full and could not be compressed. {error}", error=error))
                break
            measured = await self._measure()
        if not self._fits(measured.tokens, measured.exact):
            raise self.refusal(measured, self._audience.budget.window)
        return measured

    async def after_overflow(self, refused: Measured, overflow: ContextOverflowError) -> Measured:
        """The server has the last word, whatever was known or guessed before. Raises once no step down is left."""
        estimate, known = refused.context.tokens, self._audience.budget.window
        limit, figures = overflow.context_tokens, (overflow.prompt_tokens, overflow.context_tokens)
        window = min(overflow.room(estimate), known or estimate)
        self._refused_window = max(self._refused_window, limit or window)
        if _can_shrink(refused.context) and len(self._refused) + self._shrinks < 2 * _MOST_STEPS:
            self._shrinks += 1
            smaller = await self._measure_within(replace(self._audience.budget, window=window), refused)
            if smaller.context.tokens < min(estimate, window):
                return smaller
            refused = smaller
        core = self._irreducible(refused.context).tokens
        # Given the server's own count, the estimate can be corrected. Otherwise it may be twice too high.
        counted = overflow.prompt_tokens
        if limit:
            hopeless = core * counted // estimate >= limit if counted else core > 2 * limit
        else:  # Beside a prompt that is nearly all of the request, a summary of the rest would hardly help.
            prompt = sum(p.tokens for p in refused.context.of_kind(Kind.MESSAGE) if p.id == self._opening.parent)
            hopeless = prompt > max(estimate * 9 // 10, window)
        futile = len(self._refused) == _MOST_STEPS or (all(figures) and figures in self._refused)
        self._refused.append(figures)
        budget = replace(self._audience.budget, window=window)
        plan = self._plan(refused, budget) if self._automatic and not (hopeless or futile) else None
        if plan is None:
            told = limit or (known if known and refused.tokens >= known else None)
            scale = counted / estimate if counted else 1
            least = self._irreducible(refused.context)
            error = too_big(least, told, scale) if hopeless else self.refusal(refused, told, scale)
            raise DoesNotFitError(str(overflow), error.quotes) if overflow.per_minute else error
        await self._compress(plan, Budget(max(window, _SMALLEST_WINDOW)))
        return await self._measure()

    def refusal(self, measured: Measured, window: int | None, scale: float = 1) -> DoesNotFitError:
        """Blames one item where the chat's older messages are not the trouble."""
        core = self._irreducible(measured.context)
        if window and core.tokens >= window:
            return too_big(core, window, scale)
        if self._plan(measured, self._audience.budget) is None:
            return too_big(measured.context, window, scale)
        return too_long(window)

    @property
    def _automatic(self) -> bool:
        return self._service.library.get(archiving.AUTOMATIC)

    @property
    def _path(self) -> list[Message]:
        return self._session.path_to(self._opening.parent)

    async def _measure(self) -> Measured:
        unfinished = self._opening.unfinished(self._audience.budget)
        parts = (self._service, self._models, self._pictures, self._fetcher)
        measured = await measure(*parts, self._ref, self._session, self._audience, self._path, unfinished)
        await self._note_memories(measured.context)
        await self._guard(measured.context)
        return measured

    async def _measure_within(self, budget: Budget, measured: Measured) -> Measured:
        """With less of the files, the archives and the passages. It loses nothing, so it comes before compressing."""
        if budget == self._audience.room and not measured.context.unpacked:
            return measured
        self._audience = replace(self._audience, proven=budget)
        return await self._measure()

    async def _guard(self, context: Context) -> None:
        """Before the request goes, so that no reply that quotes a local chat is ever unguarded."""
        chat, edits = self._session.id, partial(guarding, self._models, context.local_sources, self._ref)
        if context.local_sources:
            await on_store(self._service, lambda store: store.sessions.commit_with(chat, edits))

    async def _note_memories(self, context: Context) -> None:
        """Later requests repeat them in the same place."""
        prompt, chat = self._opening.parent, self._session.id
        field = fields.RECALLED.of(prompt)
        ids = tuple(piece.id for piece in context.of_kind(Kind.MEMORY) if piece.prompt == prompt)
        if ids != self._session.get(field):
            await on_store(self._service, lambda store: store.sessions.commit(chat, [field.to(ids)]))

    def _is_due(self, measured: Measured) -> bool:
        budget = self._audience.budget
        if not (self._automatic and budget.is_crowded(measured.tokens)):
            return False
        core = self._irreducible(measured.context).tokens * min(measured.tokens, measured.context.tokens)
        core //= measured.context.tokens
        if not self._fits(core, measured.exact):
            return False
        # Where the fixed context alone crowds the window, compressing early would happen at every turn.
        always_crowded = budget.is_crowded(core + budget.summary)
        return not always_crowded or measured.tokens > (budget.request + budget.assumed_window) // 2

    def _fits(self, tokens: int, exact: bool) -> bool:
        """Estimates run up to twice too high, so a hosted server, which refuses and never cuts, may decide."""
        window = self._audience.budget.window
        doubt = 2 if self._audience.hosted and not exact else 1
        return window is None or tokens + _SHORTEST_REPLY <= window * doubt

    def _scaled(self, measured: Measured) -> Budget:
        """Plans are made from estimates, so the window shrinks by as much as the estimate proved too low."""
        budget = self._audience.budget
        return replace(budget, window=int(budget.assumed_window * min(1, measured.context.tokens / measured.tokens)))

    def _irreducible(self, context: Context) -> Context:
        staying = {"", self._opening.parent, *self._session.members(fields.PINNED_MESSAGE)}
        kept = [
            p for p in context.pieces if p.kind is not Kind.SUMMARY and (p.kind is not Kind.MESSAGE or p.id in staying)
        ]
        return Context(tuple(piece for piece in kept if piece.prompt in ("", self._opening.parent)))

    def _plan(self, measured: Measured, budget: Budget) -> Plan | None:
        return archiving.plan_to_fit(self._session, self._path, measured.context, budget)

    async def _compress(self, plan: Plan, budget: Budget) -> None:
        plan = replace(plan, window=max(self._audience.budget.window or 0, self._refused_window))
        compressor = Compressor(self._service, self._models)
        writer = await compressor.find_writer(plan.session, self._ref)
        agreed = 0

        async def approve(estimate: Estimate) -> bool:
            """A yes holds until the requests double."""
            nonlocal agreed
            is_costly = estimate.dwarfs(budget.request, self._models.known(self._ref).price)
            if self._chosen == SUMMARY and is_costly and estimate.requests > 2 * agreed:
                self._chosen = await self._choose(CostlySummary(self._models.label(writer), estimate))
                agreed = estimate.requests
            return self._chosen == SUMMARY

        await compressor.by_model(plan, self._on_progress, writer, budget, self._ref, approve)
        self._session = await on_store(self._service, lambda store: store.sessions.load(plan.session.id))

    async def _choose(self, question: CostlySummary) -> Answer:
        answer = await self._ask(question)
        if answer == STOP:
            raise ChatdeskError(
                tr("{risk} None was made. Retry to choose again, or compress the chat yourself.", risk=question.risk)
            )
        if answer in CHOICES:
            return answer
        self._on_remark(question.unasked)
        return EXTRACT
