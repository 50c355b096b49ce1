"""What meaning adds to a search: more chats, and a better order for the looser ones."""

import math

import msgspec
from msgspec.structs import replace

from chatdesk.jobs import Steps, awaited
from chatdesk.recall.by_words import by_words
from chatdesk.recall.forgiving import with_passages
from chatdesk.recall.meaning.finding import Finder, Query
from chatdesk.recall.passages import Scope
from chatdesk.session.library import Library
from chatdesk.vault.index.reader import Index
from chatdesk.vault.index.search import query as queries
from chatdesk.vault.index.search import scope as filing
from chatdesk.vault.index.search.results import Results
from chatdesk.vault.service.service import VaultService

_NEAR = 200  # Passages. Many may be of one chat, or be refused by a filter such as `after:`.
_MOST_NEW = 10  # Chats. Those further off are seldom what was meant.
_RANKED = 60
# Every complaint is a little like every other, so beside a good match a faint one is taken for chance.
_OF_THE_BEST, _SURE = 0.75, 0.36  # Of likeness.


def widened(
    service: VaultService, finder: Finder, meant: Query, query: queries.Query, results: Results, chats: int | None
) -> Steps[Results]:
    """The exact chats keep their places."""
    exact = [found for found in results.chats if found.is_exact]
    if len(exact) == chats:
        return results

    within = yield from awaited(service.query(lambda index: _chats_within(index, service.library, query)))
    scope, has_looser = Scope(chats=within, files=frozenset()), len(results.chats) > len(exact)
    ranking = service.query(
        lambda index: by_words(index, service.library, meant.text, scope, _RANKED) if has_looser else []
    )
    near = yield from finder.near(meant, scope, _NEAR)
    near.sort(key=lambda each: -sum(each.closeness))  # Chats are sought, and likeness gives their titles more say.
    floor = min(_SURE, _OF_THE_BEST * max((close.likeness for _, close in near), default=0))
    passages = [text.passage for text, close in near if text.passage and close.likeness >= floor]
    most = len(results.chats) + _MOST_NEW
    more = yield from awaited(
        service.query(lambda index: with_passages(index, service.library, query, results, passages, most))
    )
    looser = [found for found in more.chats if not found.is_exact]
    if (yield from awaited(ranking)):
        blended = yield from finder.blend(meant, ranking, scope, _RANKED)
        places = {chat: place for place, chat in enumerate(dict.fromkeys(each.session_id for each in blended))}
        looser.sort(key=lambda found: places.get(found.card.id, math.inf))
    shown = [*exact, *looser][:chats]
    return replace(results, chats=shown, has_more=results.has_more or len(shown) < len(more.chats))


def _chats_within(index: Index, library: Library, query: queries.Query) -> frozenset[str] | None:
    if not (scope := filing.Scope(query, library)).is_narrow:
        return None
    numbers = msgspec.json.encode(index.filed(scope.allows)).decode()
    rows = index.db.execute("SELECT id FROM sessions WHERE number IN (SELECT value FROM json_each(?))", (numbers,))
    return frozenset(chat_id for (chat_id,) in rows)
