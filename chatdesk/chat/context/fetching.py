"""Adding to a context the passages that bear on its prompt: from archives, from long files and from other chats."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING

import msgspec

from chatdesk.chat.context.building import draws_on_other_chats, has_sources, memory_piece, omitted_ids
from chatdesk.chat.context.choosing import (
    Passages,
    asks_about_the_whole,
    best_slice,
    in_turn,
    on_named_pages,
    spread_over,
)
from chatdesk.chat.context.memories import Memories
from chatdesk.chat.context.memory_matching import MOST_MEMORIES
from chatdesk.chat.context.other_chats import is_guarded, load_chats, may_send
from chatdesk.chat.context.placing import cited_before, piece_of, with_passages
from chatdesk.chat.context.shapes import Audience, Context, Kind
from chatdesk.chat.context.shelf import Shelf, Text, offset_of_part, shelf_of
from chatdesk.recall.passages import Passage, Scope
from chatdesk.session import fields
from chatdesk.session.events import TEXT, USER, Citation, Message, Part
from chatdesk.session.excerpts import Excerpt, chats_cited, excerpt_of
from chatdesk.session.session import Session
from chatdesk.session.splitting import split
from chatdesk.session.values import ModelRef

if TYPE_CHECKING:
    from chatdesk.models import Models
    from chatdesk.recall.recalling import Recaller
    from chatdesk.vault.service.service import VaultService

_MOST_PASSAGES, _MOST_WITH_FILES = 8, 16
_FOLLOW_UP_LENGTH = 100  # Characters. A prompt this short may lean on the one before it.
_CURT_LENGTH = 30  # One this short hardly stands alone.
_FOR_A_FOLLOW_UP = 3
_OF_A_PAGE = 4  # Passages on a full one.
_MOST_READ = 300  # Archived messages. Beyond that, only the index is quick enough.
_ASKED_LENGTH = 600  # Of each end of a prompt: a pasted document would otherwise match everything.
_LOOKED_AT = 24  # Of other chats' passages, since some may be held back or on other branches.
_NEAR_ENOUGH = 0.15  # A memory's cosine. A needless one costs a line, and a missing one a wrong answer.
_SMALLEST_PASSAGE = 120  # Tokens.


class Fetcher:
    def __init__(self, service: VaultService, models: Models, recaller: Recaller) -> None:
        self.service, self.models, self.recaller = service, models, recaller

    def completed(
        self,
        context: Context,
        session: Session,
        ref: ModelRef | None,
        audience: Audience,
        path: Sequence[Message] | None,
    ) -> Context:
        """It blocks. `path` is what the context was built from: without one there is no prompt to fetch for."""
        with_memories = self._ask_for_memories(context, session, audience, path)
        if not has_sources(context, session):
            return with_memories()
        messages = session.messages if path is None else path
        omitted = omitted_ids(session)
        prompt = next((message for message in reversed(path or ()) if message.role == USER), None)
        before = (m for m in reversed(messages) if m.role == USER and m is not prompt and m.id not in omitted)
        shelf = shelf_of(session, self.service.library, messages, context)
        fetch = _Fetch(self, session, ref, shelf)

        earlier = cited_before([message for message in messages[context.archived :] if message.id not in omitted])
        found = {cited: fetch.excerpt(cited) for cited in dict.fromkeys(chain(*earlier.values()))}
        by_prompt = {asked: list(filter(None, map(found.get, cited))) for asked, cited in earlier.items()}
        if prompt and not by_prompt.get(prompt.id):  # A turn in several steps keeps what its first step was sent.
            previous, is_first = next(before, None), not any(by_prompt.values())
            if previous and not (by_prompt.get(previous.id) or shelf.long_files or shelf.archived_files):
                previous = None  # It needed nothing fetched, so nor does a follow-up.
            matches = fetch.matches(prompt, previous) if _room(context, audience, prompt) >= _SMALLEST_PASSAGE else []
            by_prompt[prompt.id] = fetch.choose(prompt, matches, _room(with_memories(), audience, prompt), is_first)
        last = prompt or next(before, None)
        if last and not prompt and audience.hosted:
            fetch.note_withheld(last)
        in_order = {asked: sorted(excerpts, key=fetch.position) for asked, excerpts in by_prompt.items()}
        placed = with_passages(with_memories(), in_order, audience.room.request if audience.room.window else None)
        sources = tuple(dict.fromkeys(by_prompt.get(last.id, ()))) if last else ()
        drawn_on = chats_cited(excerpt.cited for excerpts in by_prompt.values() for excerpt in excerpts)
        guarded = (fetch.others[chat] for chat in drawn_on)
        return replace(
            placed,
            sources=sources,
            local_sources=tuple(each for each in guarded if is_guarded(self.models, self.service.library, each)),
            withheld_chats=tuple(fetch.withheld.items()),
        )

    def from_other_chats(
        self, session: Session, ref: ModelRef, question: str, room: int
    ) -> tuple[list[Excerpt], list[Session]]:
        """It blocks. For a model's own question: the passages, and those of their chats that have been local."""
        session = session.copy()
        session.apply(session.stamp([fields.USE_OTHER_CHATS.to(True)]))
        fetch = _Fetch(self, session, ref, Shelf(session, ()))
        found = fetch.matching(question[: 2 * _ASKED_LENGTH], room)
        drawn_on = (fetch.others[chat] for chat in chats_cited(excerpt.cited for excerpt in found))
        return found, [each for each in drawn_on if is_guarded(self.models, self.service.library, each)]

    def with_found(self, reply: Message, session: Session, ref: ModelRef) -> Message:
        """It blocks. To send, never to store: each result with those of its passages that are there and may be sent."""
        fetch = _Fetch(self, session, ref, Shelf(session, ()))

        def filled(part: Part) -> Part:
            texts = (piece_of(excerpt).text for excerpt in map(fetch.excerpt, part.passages) if excerpt)
            return msgspec.structs.replace(part, text="\n\n".join([part.text, *texts]))

        return msgspec.structs.replace(reply, parts=tuple(map(filled, reply.parts)))

    def _ask_for_memories(
        self, context: Context, session: Session, audience: Audience, path: Sequence[Message] | None
    ) -> Callable[[], Context]:
        """What it gives waits for the context with them, so that passages can be sought while the model works."""
        if not (context.memories.room and path and (asking := self.recaller.memories(_asked(path[-1])))):
            return lambda: context
        return cache(lambda: self._with_near_memories(context, session, audience, path[-1], asking.result() or {}))

    def _with_near_memories(
        self, context: Context, session: Session, audience: Audience, prompt: Message, cosines: dict[str, float]
    ) -> Context:
        near = [key for key, cosine in cosines.items() if cosine >= _NEAR_ENOUGH]
        if not near:
            return context
        memories = Memories(session, self.service.library, audience.hosted)
        chosen = memories.add(context.memories, memories.find(near)[:MOST_MEMORIES])
        there = {piece.id for piece in context.of_kind(Kind.MEMORY)}
        new = [memory_piece(memory, prompt.id) for memory in chosen.sent if memory.id not in there]
        pieces = (
            each
            for piece in context.pieces
            for each in ((*new, piece) if piece.kind is Kind.MESSAGE and piece.id == prompt.id else (piece,))
        )
        return replace(context, pieces=tuple(pieces), memories=chosen)


def _room(context: Context, audience: Audience, prompt: Message) -> int:
    """Older messages are compressed to make room for a long file's passages, but only for a few of the others."""
    budget = audience.room
    older = sum(piece.tokens for piece in context.of_kind(Kind.MESSAGE) if piece.id != prompt.id)
    free = budget.request - context.tokens if budget.window else budget.passages
    least = budget.passages if context.long_files else budget.passages // 2
    return min(budget.passages, max(free, least), max(free + older, _SMALLEST_PASSAGE * bool(context.long_files)))


class _Fetch:
    """For one request. Whatever the index suggests is checked against the chats themselves."""

    def __init__(self, fetcher: Fetcher, session: Session, ref: ModelRef | None, shelf: Shelf) -> None:
        self._service, self._models, self._recaller = fetcher.service, fetcher.models, fetcher.recaller
        self._session, self._ref, self._library = session, ref, fetcher.service.library
        self._own, self._most = shelf, _MOST_WITH_FILES if shelf.long_files else _MOST_PASSAGES
        self._shelves: dict[str, Shelf | None] = {"": shelf}
        self.others: dict[str, Session] = {}
        self.withheld: dict[str, str] = {}  # The titles of local chats, by their ids.

    def excerpt(self, cited: Citation) -> Excerpt | None:
        """None for what may not be sent, or is in the request anyway."""
        shelf = self._shelf(cited.chat)
        if shelf is None or not shelf.holds(cited):
            return None
        cited = msgspec.structs.replace(cited, start=max(cited.start, shelf.answer_start(cited)))
        found = excerpt_of(cited, self._session, self._library, self.others)
        return found if found and found.text.strip() else None

    def matches(self, prompt: Message, previous: Message | None) -> list[Citation]:
        question = _asked(prompt)
        follow_up = f"{_asked(previous)}\n{question}" if previous and len(question) <= _FOLLOW_UP_LENGTH else ""
        return list(islice(self._matches(question, follow_up), self._most))

    def choose(self, prompt: Message, matches: list[Citation], room: int, is_first: bool) -> list[Excerpt]:
        """The best first."""
        if room < _SMALLEST_PASSAGE:
            return []
        question, own, most = _asked(prompt), self._own, self._most
        attached = [text for text in own.long_files if text.message == prompt.id]
        wanted: Iterable[Citation] = matches
        if named := list(islice(on_named_pages(question, [*own.archived_files, *own.long_files]), most)):
            # “Page 3” may be part of a question about something else, so the best match keeps a place.
            wanted = chain(named[:_OF_A_PAGE], matches[:1], named, matches)
        elif asks_about_the_whole(question) or (not matches and (attached or (is_first and own.long_files))):
            # The matches are then mostly chance, unless the prompt names a part.
            spread = spread_over(attached or own.long_files or own.archived_files)
            wanted = chain(islice(spread, 1), in_turn(matches[: max(1, room // 1500)], spread), matches)
        elif attached:
            wanted = chain(matches, islice(spread_over(attached), _MOST_PASSAGES))
        return list(self._within(room, wanted, question))

    def note_withheld(self, prompt: Message) -> None:
        """For the user to allow them after the reply."""
        list(islice(self._elsewhere(_asked(prompt)), _MOST_PASSAGES))

    def _elsewhere(self, question: str) -> Iterator[Citation]:
        if self._session.get(fields.USE_OTHER_CHATS):
            scope = Scope(except_chats=frozenset([self._session.id]), files=frozenset())
            yield from self._indexed(question, scope, _LOOKED_AT)

    def matching(self, question: str, room: int) -> list[Excerpt]:
        return list(self._within(room, islice(self._matches(question, ""), _MOST_PASSAGES), question))

    def _within(self, room: int, wanted: Iterable[Citation], question: str) -> Iterator[Excerpt]:
        longest, seen = max(_SMALLEST_PASSAGE // 2, room // 3), set()
        for found in filter(None, map(self.excerpt, wanted)):
            if found.text in seen:  # As in a chat and its copy.
                continue
            seen.add(found.text)
            start, end = best_slice(question, found.text, longest)
            cited = msgspec.structs.replace(found.cited, start=found.cited.start + start, end=found.cited.start + end)
            excerpt = msgspec.structs.replace(found, cited=cited, text=found.text[start:end])
            room -= piece_of(excerpt).tokens
            if room < 0:
                return
            yield excerpt

    def _matches(self, question: str, follow_up: str) -> Iterator[Citation]:
        own, lists = self._own, list[Iterable[Citation]]()
        if own and (question or follow_up):
            files = frozenset(text.file for text in own.long_files if text.file)
            others = self._session.tree.by_id.keys() - own.messages.keys() - {text.message for text in own.long_files}
            others.update(summary.id for summary in self._session.all_summaries)
            scope = Scope(chats=frozenset([self._session.id]), except_events=frozenset(others), files=files)
            if len(own.messages) > _MOST_READ and self._recaller.has_text_of(self._session.id).result():
                texts: Iterable[Text] = own.long_files  # A draft's are in no index.
                is_curt = len(question) <= _CURT_LENGTH
                indexed = self._indexed((is_curt and follow_up) or question, scope, _MOST_PASSAGES)
            else:  # The index adds only what matches by meaning.
                texts, indexed = own.texts(), self._indexed(question, scope, _MOST_PASSAGES // 2)
            passages = Passages(texts, self._service.right_of_way.give_way)
            lists += [passages.bearing_on(question), indexed]
            lists.append(passages.bearing_on(follow_up)[:_FOR_A_FOLLOW_UP] if follow_up else [])
        lists += [self._elsewhere(question), islice(self._elsewhere(follow_up), _FOR_A_FOLLOW_UP)]
        seen = set()
        for cited in in_turn(*lists):
            for each in (cited, *self._answer_to(cited)):
                if (place := (each.chat, each.message, each.part, each.file, each.start)) not in seen:
                    seen.add(place)
                    yield each

    def _indexed(self, question: str, scope: Scope, limit: int) -> Iterator[Citation]:
        found = self._recaller.recall(question, scope, limit, distinct=False).result() if question else []
        return filter(None, map(self._citation, found))

    def _citation(self, passage: Passage) -> Citation | None:
        page, start, end = passage.page, passage.start, passage.end
        if passage.session_id is None:
            return Citation(title=passage.file, file=passage.source_id, page=page, start=start, end=end)
        chat = "" if passage.session_id == self._session.id else passage.session_id
        shelf = self._shelf(chat)
        cited = Citation(chat=chat, message=passage.source_id, part=passage.part, page=page, start=start, end=end)
        if shelf is None or not shelf.holds(cited):
            return None
        message = shelf.messages.get(cited.message)
        if message and message.parts[passage.part].kind == TEXT:
            offset = offset_of_part(message, passage.part)
            return msgspec.structs.replace(cited, part=None, start=start + offset, end=end + offset)
        return cited

    def _answer_to(self, cited: Citation) -> Iterator[Citation]:
        """What was asked often shares more words with a new question than its answer does."""
        shelf = self._shelves[cited.chat]
        asked = shelf.messages.get(cited.message) if shelf and cited.part is None else None
        if shelf and asked and asked.role == USER and (answer := shelf.answer_to(asked)):
            for piece in islice(split(answer.text), 1):
                yield Citation(chat=cited.chat, message=answer.id, start=piece.start, end=piece.end)

    def _shelf(self, chat: str) -> Shelf | None:
        if chat not in self._shelves:
            self._shelves[chat] = None
            source = load_chats(self._service, [chat]).get(chat) if draws_on_other_chats(self._session) else None
            if source and may_send(self._models, self._library, source, self._ref):
                self.others[chat], self._shelves[chat] = source, Shelf(source, source.messages)
            elif source:
                self.withheld[chat] = source.title
        return self._shelves[chat]

    def position(self, excerpt: Excerpt) -> tuple[str, int, str, int, int]:
        cited = excerpt.cited
        message = self.others.get(cited.chat, self._session).tree.by_id.get(cited.message)
        return cited.chat, message.depth if message else -1, cited.file, cited.part or 0, cited.start


def _asked(prompt: Message) -> str:
    text = prompt.text.strip()
    return text if len(text) <= 2 * _ASKED_LENGTH else f"{text[:_ASKED_LENGTH]} {text[-_ASKED_LENGTH:]}"
