"""What a model is sent, and compressing it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

import msgspec

from chatdesk.chat.compression import archiving
from chatdesk.chat.compression.archiving import (
    AUTOMATIC,
    DEFAULT_KEEP,
    SUMMARISER,
    Archive,
    Plan,
    archives,
    plan_keeping,
    plan_redoing,
    plan_through,
)
from chatdesk.chat.compression.compressor import Compressor
from chatdesk.chat.compression.estimate import Estimate
from chatdesk.chat.context.building import MessagePieces, build_context, may_fetch, summary_in_force
from chatdesk.chat.context.left_out import note_on
from chatdesk.chat.context.long_files import note_on_long
from chatdesk.chat.context.measuring import Measured, known_audience, measure, path_with_draft, reckon
from chatdesk.chat.context.other_chats import load_chats
from chatdesk.chat.context.prompt_text import BY_EXTRACT, BY_USER
from chatdesk.chat.context.shapes import Context, Kind
from chatdesk.chat.defaults import model_for
from chatdesk.chat.edits.notes import omitting, pinning
from chatdesk.chat.turn.questions import DeclinedError, HostedConsent
from chatdesk.engine.parts import Group, Parts
from chatdesk.engine.unsent import Draft
from chatdesk.errors import ChatdeskError
from chatdesk.jobs import Job, OnProgress, in_thread
from chatdesk.session import fields
from chatdesk.session.events import Message, Summary
from chatdesk.session.excerpts import Excerpt, chats_cited, excerpt_of
from chatdesk.session.session import Session
from chatdesk.session.values import ModelRef
from chatdesk.tools.base import Tool
from chatdesk.vault.service.from_the_loop import on_store

__all__ = [
    "AUTOMATIC",
    "BY_EXTRACT",
    "BY_USER",
    "DEFAULT_KEEP",
    "SUMMARISER",
    "Archive",
    "Context",
    "Contexts",
    "Estimate",
    "Kind",
    "Measured",
    "Measurement",
    "MessagePieces",
    "Plan",
    "archives",
    "omitting",
    "pinning",
    "plan_keeping",
    "plan_redoing",
    "plan_through",
    "summary_in_force",
]


class Measurement(msgspec.Struct, frozen=True):
    session: Session
    draft: Draft
    model: ModelRef | None
    measured: Measured
    recalled: tuple[str, ...]  # The memories that go with the draft, or else went with the last prompt.
    withheld: tuple[str, ...]
    unstarted: tuple[str, ...]  # The chat's tool servers whose tools are not known yet, and so are not counted.

    @property
    def has_draft(self) -> bool:
        return bool(self.draft)

    @property
    def pictures_left_out(self) -> str:
        """Sentences for the user, or nothing."""
        return note_on(self.measured.context.left_out)

    @property
    def files_in_part(self) -> str:
        """A sentence for the user, or nothing."""
        return note_on_long(self.measured.context.long_files)

    @property
    def window(self) -> int | None:
        return self.measured.audience.budget.window

    @property
    def share(self) -> float:
        return self.measured.tokens / self.window if self.window else 0.0

    @property
    def is_crowded(self) -> bool:
        return self.measured.audience.budget.is_crowded(self.measured.tokens)


class Contexts(Group):
    def __init__(self, parts: Parts, known_tools: Callable[[str], Sequence[Tool]]) -> None:
        super().__init__(parts)
        self._known_tools = known_tools
        self._compressor = Compressor(self._service, self._models)
        self._fetcher = parts.fetcher
        self._described: set[ModelRef] = set()

    def estimate(
        self, session: Session, draft: Draft, pieces: MessagePieces | None = None, *, text_only: bool = False
    ) -> Job[Measurement]:
        """The next request, with `draft` as its prompt. Nobody is contacted."""
        library = self._service.library

        def work(_: OnProgress) -> Measurement:
            ref = model_for(session, library)
            servers = {name: self._known_tools(name) for name in sorted(session.members(fields.TOOL_SERVER))}
            tools = (tool.spec for some in servers.values() for tool in sorted(some, key=lambda tool: tool.name))
            audience = known_audience(self._models, ref, session).offered(tuple(tools))
            audience = replace(audience, sees_images=False) if text_only else audience
            path = path_with_draft(session, draft.text, draft.attachments)
            built = self._pictures.counted(session.id, build_context(session, library, audience, path, pieces=pieces))
            if may_fetch(built, session):
                built = self._fetcher().completed(built, session, ref, audience, path)
            recalled, withheld = (
                tuple(one.id for one in some) for some in (built.memories.sent, built.memories.withheld)
            )
            measured = reckon(session, library, built, audience, ref)
            unstarted = tuple(name for name, some in servers.items() if not some)
            return Measurement(session, draft, ref, measured, recalled, withheld, unstarted)

        return in_thread(work)

    def count(self, estimate: Measurement, pieces: MessagePieces | None = None) -> Job[Measurement]:
        """An estimate, bettered by what the model's server can tell. No model is loaded for it."""
        session, draft, ref = estimate.session, estimate.draft, estimate.model

        async def ask(_: OnProgress) -> Measurement:
            if ref is None:
                return estimate
            if ref not in self._described:
                try:
                    await self._models.describe(ref)
                except ChatdeskError:  # Sending explains it.
                    return estimate
                self._described.add(ref)
            audience = known_audience(self._models, ref, session).offered(estimate.measured.audience.tools)
            path = path_with_draft(session, draft.text, draft.attachments)
            parts = self._service, self._models, self._pictures, self._fetcher()
            measured = await measure(*parts, ref, session, audience, path, load=False, pieces=pieces)
            return msgspec.structs.replace(estimate, measured=measured)

        return self._loop.start(ask)

    def sources(self, chat_id: str, replies: Sequence[Message]) -> Job[dict[str, list[Excerpt]]]:
        """By reply, the passages that were fetched for it, without those that have since been erased or trashed."""
        citing = [reply for reply in replies if any(cited.is_passage for cited in reply.citations)]

        def work(_: OnProgress) -> dict[str, list[Excerpt]]:
            if not citing:
                return {}
            session = self._service.call(lambda store: store.sessions.load(chat_id))
            others = load_chats(self._service, chats_cited(cited for reply in citing for cited in reply.citations))
            find = partial(excerpt_of, session=session, library=self._service.library, others=others)
            return {reply.id: list(filter(None, map(find, reply.citations))) for reply in citing}

        return in_thread(work)

    def allow_hosted(self, chat_id: str, ref: ModelRef) -> Future[object]:
        """The user's consent, given from another chat, that this one may be sent to the model's connection."""
        agreement = [fields.HOSTED_CONSENT.of(ref.connection).to(True)]
        return self._service.submit(lambda store: store.sessions.commit_with(chat_id, lambda _: agreement))

    def pin(self, chat_id: str, message_id: str, pinned: bool) -> Future[object]:
        return self._service.submit(
            lambda store: store.sessions.commit_with(chat_id, lambda session: pinning(session, message_id, pinned))
        )

    def leave_out(self, chat_id: str, message_id: str, left_out: bool) -> Future[object]:
        return self._service.submit(
            lambda store: store.sessions.commit_with(chat_id, lambda session: omitting(session, message_id, left_out))
        )

    def usual_writer(self, session: Session) -> ModelRef | None:
        return self._compressor.usual_writer(session, model_for(session, self._service.library))

    def estimate_summary(self, plan: Plan, writer: ModelRef) -> Job[Estimate]:
        """What `compress` would take. The writer's server is asked only for its window."""
        return self._loop.start(lambda _: self._compressor.estimate(plan, writer))

    def compress(self, plan: Plan, writer: ModelRef | None = None, *, allow_hosted: bool = False) -> Job[Summary]:
        """By default the usual writer summarises.

        Where that would take a local chat to a hosted model, it sends nothing and fails with `DeclinedError`.
        `allow_hosted` is the user's consent, which the chat remembers for the connection.
        """
        chat_id = plan.session.id

        async def summarise(report: OnProgress) -> Summary:
            session = await on_store(self._service, lambda store: store.sessions.load(chat_id))  # A plan may be old.
            ref = writer or await self._compressor.find_writer(session, model_for(session, self._service.library))
            await self._models.learn_if_hosted(ref)
            if self._models.needs_consent(session, ref):
                question = HostedConsent(ref, self._models.label(ref))
                if not allow_hosted:
                    raise DeclinedError(question)
                await on_store(
                    self._service, lambda store: store.sessions.commit_with(chat_id, lambda _: question.agreement)
                )
            return await self._compressor.by_model(plan, report, ref)

        return self._loop.start(summarise)

    def compress_to_extract(self, plan: Plan) -> Job[Summary]:
        return self._loop.start(lambda _: self._compressor.by_extract(plan))

    def compress_to_text(self, plan: Plan, text: str) -> Future[Summary]:
        """`text` is the user's own summary, which is added to any earlier one. An empty one raises at once."""
        summary = plan.summary_by_user(text)
        return self._service.submit(lambda store: archiving.record(store, plan.session.id, summary))

    def edit_summary(self, chat_id: str, summary_id: str, text: str) -> Future[Summary]:
        return self._service.submit(lambda store: archiving.edit(store, chat_id, summary_id, text))

    def undo_compression(self, chat_id: str, summary_id: str | None = None) -> Future[None]:
        """By default the current branch's last."""
        return self._service.submit(lambda store: archiving.undo(store, chat_id, summary_id))
