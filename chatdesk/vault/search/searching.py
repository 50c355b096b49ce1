"""Answering a query. The index names candidates, newest first, and each is checked against its own text."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice

import msgspec

from chatdesk.errors import CancelledByUserError
from chatdesk.session.card import Card
from chatdesk.session.events import Message, Summary, decode_event
from chatdesk.session.library import Library
from chatdesk.vault.index import words
from chatdesk.vault.index.reader import Index, decode_card
from chatdesk.vault.search.query import Query, parse
from chatdesk.vault.search.results import SUMMARY, Found, Hit, Results
from chatdesk.vault.search.scope import Scope
from chatdesk.vault.search.snippets import Snippet, marked, snippet_of
from chatdesk.vault.search.terms import Folded, Term

_LOOK_AHEAD = 2000  # Candidates passed after a page is full, to complete the chats that are on it.
_MATCHING = "SELECT rowid FROM words WHERE words MATCH ?1 {} ORDER BY rowid DESC"
# The plus keeps SQLite from running the full-text query once for each number.
_IN_CHATS = "AND +rowid IN (SELECT number FROM entries WHERE session IN (SELECT value FROM json_each(?2)))"


def search(
    index: Index,
    library: Library,
    typed: str,
    *,
    chats: int | None = None,
    hits_per_chat: int | None = None,
    only: str | None = None,
    is_stale: Callable[[], bool] = lambda: False,
) -> Results:
    """At most `chats` chats: those whose titles match, then those with the most recently saved matches.

    `only` keeps to the chat with that id. Once `is_stale` says so, the search gives up with CancelledByUserError.
    """
    query = parse(typed)
    if query.is_empty:
        return Results([])
    return _Search(index, query, Scope(query, library), (chats, hits_per_chat), is_stale).run(only)


class _Search:
    def __init__(
        self,
        index: Index,
        query: Query,
        scope: Scope,
        limits: tuple[int | None, int | None],
        is_stale: Callable[[], bool],
    ) -> None:
        self._db, self._query, self._scope, self._is_stale = index.db, query, scope, is_stale
        self._most_chats, self._most_hits = limits
        self._found: dict[int, Found] = {}
        self._has_more = False
        self._cards: dict[int, Card] = {}
        self._within: list[int] | None = None

    def run(self, only: str | None) -> Results:
        query = self._query
        if only is not None or self._scope.is_narrow:
            self._narrow(only)
        if not query.typed and not query.filters_messages:
            for number in sorted(self._cards, key=lambda number: -self._cards[number].updated_at):
                if self._admit(number, self._cards[number]) is None:
                    break
        elif self._within != []:
            self._find_titles()
            terms, while_typing = query.terms(), query.terms(shortest_prefix=1)
            # One or two letters are a whole word, unless nothing is found so: then they are a word half typed.
            differs = [term.is_prefix for term in terms] != [term.is_prefix for term in while_typing]
            if not self._find_messages(terms) and differs and not self._has_more:
                self._find_messages(while_typing)
        for found in self._found.values():
            found.hits.sort(key=lambda hit: hit.at)
        return Results(list(self._found.values()), self._has_more, query.hint)

    def _narrow(self, only: str | None) -> None:
        if only is None:
            rows = self._db.execute("SELECT number, card FROM sessions")
        else:
            rows = self._db.execute("SELECT number, card FROM sessions WHERE id = ?", (only,))
        allows = self._scope.allows
        self._cards = {number: card for number, encoded in rows if allows(card := decode_card(encoded))}
        self._within = list(self._cards)

    def _find_titles(self) -> None:
        query, terms = self._query, self._query.terms(shortest_prefix=1)
        if not terms or query.roles:
            return
        with closing(self._candidates(" AND ".join(term.expression(words.TITLE) for term in terms))) as candidates:
            for entry in candidates:
                number = self._db.execute("SELECT session FROM entries WHERE number = ?", (entry,)).get
                card = self._card(number)
                if card is None or not query.covers(card.model, card.updated_at):
                    continue
                title = words.composed(card.title)
                if all(term.is_in(words.fold(title)) for term in terms):
                    if (found := self._admit(number, card)) is None:
                        break
                    found.title = marked(title, terms)
        self._found = dict(sorted(self._found.items(), key=lambda item: -item[1].card.updated_at))

    def _find_messages(self, terms: Sequence[Term]) -> bool:
        expression = " AND ".join([*(term.expression() for term in terms), *_filters(self._query)])
        settled: set[int] = set()  # The entries of chats that are out of scope or have all the hits that they can show.
        with closing(self._candidates(expression)) as candidates:
            while not self._has_more and (entry := next(candidates, None)) is not None:
                if entry not in settled:
                    self._examine(entry, terms, settled)
            if self._has_more:
                on_page = self._entries_of(list(self._found))
                for entry in islice(candidates, _LOOK_AHEAD):
                    if entry in on_page and entry not in settled:
                        self._examine(entry, terms, settled)
        return any(found.hits for found in self._found.values())

    def _examine(self, entry: int, terms: Sequence[Term], settled: set[int]) -> None:
        row = self._db.execute("SELECT session, role, model, at, body FROM entries WHERE number = ?", (entry,)).get
        if row is None:
            return
        number, role, model, at, body = row
        query, card = self._query, self._card(number)
        if card is None:
            settled |= self._entries_of([number])
        elif (not query.roles or role in query.roles) and query.covers(model, at):
            event = decode_event(body)
            match = _match(event, terms) if isinstance(event, Message | Summary) else None
            if match is None or (found := self._admit(number, card)) is None:
                return
            if len(found.hits) == self._most_hits:
                found.has_more = True
                settled |= self._entries_of([number])
            else:
                kind, text = match
                message_id, kind = (event.upto, SUMMARY) if isinstance(event, Summary) else (event.id, kind)
                found.hits.append(Hit(message_id, role, at, kind, snippet_of(text, terms)))

    def _admit(self, number: int, card: Card) -> Found | None:
        """None once the page is full."""
        if number not in self._found:
            if len(self._found) == self._most_chats:
                self._has_more = True
                return None
            self._found[number] = Found(card, Snippet(card.title))
        return self._found[number]

    def _candidates(self, expression: str) -> Generator[int, None, None]:
        if self._within is None:
            cursor = self._db.execute(_MATCHING.format(""), (expression,))
        else:
            cursor = self._db.execute(_MATCHING.format(_IN_CHATS), (expression, _json(self._within)))
        with closing(cursor):
            for (entry,) in cursor:
                if self._is_stale():
                    raise CancelledByUserError("Cancelled.")
                yield entry

    def _card(self, number: int) -> Card | None:
        """None for a chat that is out of scope."""
        if number not in self._cards:
            encoded = self._db.execute("SELECT card FROM sessions WHERE number = ?", (number,)).get
            if encoded is None:
                return None
            self._cards[number] = decode_card(encoded)
        return self._cards[number] if self._scope.allows(self._cards[number]) else None

    def _entries_of(self, numbers: list[int]) -> set[int]:
        query = "SELECT json_group_array(number) FROM entries WHERE session IN (SELECT value FROM json_each(?))"
        return msgspec.json.decode(self._db.execute(query, (_json(numbers),)).get, type=set[int])


def _match(event: Message | Summary, terms: Sequence[Term]) -> tuple[str, Folded] | None:
    """The kind and text of the first part that holds a term, if the parts hold every term between them."""
    first, missing = None, list(terms)
    for part in words.parts_of(event):
        text = Folded(words.text_in(part))
        still_missing = [term for term in missing if not term.is_in(text.text)]
        if first is None and (len(still_missing) < len(missing) or not terms):
            first = part.kind, text
        if not (missing := still_missing):
            return first
    return None


def _filters(query: Query) -> Iterator[str]:
    """These only narrow the candidates. `Query.covers` has the last word."""
    if query.roles:
        yield _any_of([f'"{words.ROLE}{role}"' for role in query.roles])
    if query.models:
        yield _any_of([f"({term.expression(words.MODEL)})" for term in query.models])
    if query.since is not None or query.until is not None:
        first = 0 if query.since is None else words.period_of(query.since)
        last = words.PERIODS - 1 if query.until is None else words.period_of(query.until)
        yield _any_of([f'"{token}"' for token in words.tokens_of_periods(first, max(first, last))])


def _any_of(expressions: list[str]) -> str:
    return f"({' OR '.join(expressions)})"


def _json(numbers: list[int]) -> str:
    return msgspec.json.encode(numbers).decode()
