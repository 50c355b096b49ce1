"""The best passages for a question, and the chats that a search finds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from chatdesk.jobs import Job, Steps, awaited
from chatdesk.recall.by_words import by_words
from chatdesk.recall.forgiving import find
from chatdesk.recall.meaning.meaning import Meaning
from chatdesk.recall.passages import EVERYTHING, Passage, Scope, one_for_each_place
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.index.reader import Index
from chatdesk.vault.index.search.query import MAX_QUERY_LENGTH, parse
from chatdesk.vault.index.search.results import Results
from chatdesk.vault.index.stamps import ReadStamps, read_stamps
from chatdesk.vault.service.service import VaultService

if TYPE_CHECKING:
    from chatdesk.recall.meaning.finding import Finder, Query

_PLENTY = 3  # Chats with exact hits, beside which a script is not kept waiting for the model.
_SEARCH_PATIENCE = 0.3  # Seconds. The window asks again while the model loads.


class Recaller:
    def __init__(self, service: VaultService, meaning: Meaning | None = None) -> None:
        self._service, self._meaning = service, meaning

    def has_text_of(self, chat_id: str) -> Job[bool]:
        """Not a temporary chat's, and not while the index is being rebuilt."""
        return self._service.query(lambda index: index.has_text_of(chat_id), Freshness.WRITES)

    def memories(self, question: str) -> Job[dict[str, float] | None] | None:
        """As `Meaning.memories`, while search by meaning is on."""
        return self._meaning.memories(question) if self._meaning and self._meaning.is_on else None

    def recall(
        self,
        question: str,
        scope: Scope = EVERYTHING,
        limit: int = 10,
        *,
        distinct: bool = True,
        catch_up: bool = False,
    ) -> Job[list[Passage]]:
        """The best first. On the network loop, await it with `asyncio.wrap_future`.

        `distinct` keeps one for each message or page. Without it, a long file or message can give several.
        `catch_up` first indexes what other processes have written, for a face that does not `watch`.
        """

        def best(ranked: list[Passage], _was_late: bool = False) -> list[Passage]:
            return (one_for_each_place(ranked) if distinct else ranked)[:limit]

        def ranked(index: Index) -> list[Passage]:
            return by_words(index, self._service.library, question, scope, limit)

        freshness = Freshness.TEXT if catch_up else Freshness.WRITES
        if not (self._meaning and self._meaning.is_on):
            return self._service.query(lambda index: best(ranked(index)), freshness, read_stamps)
        found = self._service.query(ranked, freshness, read_stamps)
        return self._meaning.improve(
            found, question, lambda finder, query: finder.blend(query, found, scope, limit), best, catch_up
        )

    def search(
        self,
        typed: str,
        *,
        chats: int | None = None,
        hits_per_chat: int | None = None,
        expanded: Mapping[str, int] | None = None,
        exact: bool = False,
        catch_up: bool = False,
        stamps: ReadStamps = read_stamps,
    ) -> Job[Results]:
        """Exact hits, and unless `exact` the looser ones. `expanded` gives some chats their own number of hits."""
        service = self._service
        started: list[Job[Results]] = []  # The search can begin before its job is known here.

        def is_stale() -> bool:
            service.right_of_way.give_way()  # The key that began this search is being painted.
            return any(job.is_cancelling for job in started)

        def ask(index: Index) -> Results:
            results = find(index, service.library, parse(typed), chats, hits_per_chat, expanded or {}, exact, is_stale)
            return replace(results, meaning="off") if meaning and not meaning.is_on else results

        def with_meaning(finder: Finder, query: Query) -> Steps[Results]:
            from chatdesk.recall.meaning.searching import widened

            results = yield from awaited(started[0])
            results = yield from widened(service, finder, query, parse(typed), results, chats)
            return replace(results, meaning="behind" if finder.is_behind else "")

        def finish(results: Results, was_late: bool) -> Results:
            return replace(results, meaning="loading") if was_late else results

        question = "" if exact else _question_in(typed)
        meaning = self._meaning if question else None
        started.append(service.query(ask, Freshness.TEXT if catch_up else Freshness.WRITES, stamps))
        if meaning and meaning.is_on:
            started.append(
                meaning.improve(started[0], question, with_meaning, finish, catch_up, _SEARCH_PATIENCE, _has_plenty)
            )
        return started[-1]


def _has_plenty(results: Results) -> bool:
    return sum(found.is_exact for found in results.chats) >= _PLENTY


def _question_in(typed: str) -> str:
    """A search without its filters. Empty if it has quotes, which stay exact, or will be refused."""
    terms = parse(typed).typed if len(typed) <= MAX_QUERY_LENGTH else []
    return "" if any(is_quoted for _, is_quoted in terms) else " ".join(text for text, _ in terms)
