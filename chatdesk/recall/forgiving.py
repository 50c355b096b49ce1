"""The looser hits of a search: words in other forms, misspelt, or spread over a chat, and whole questions."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from chatdesk.errors import CancelledByUserError
from chatdesk.recall import passages
from chatdesk.recall.by_words import by_sought
from chatdesk.recall.long_texts import LongTexts
from chatdesk.recall.notebook_files import in_notebooks
from chatdesk.recall.passages import Passage
from chatdesk.recall.question import Words
from chatdesk.recall.vocabulary import IndexVocabulary
from chatdesk.recall.wanted import Wanted, Wish, wish_of
from chatdesk.session.card import Card
from chatdesk.session.events import Message, Part, Summary, decode_event
from chatdesk.session.library import Library
from chatdesk.session.splitting import recalled_parts
from chatdesk.translation import tr
from chatdesk.vault.index import words
from chatdesk.vault.index.filing import Filing
from chatdesk.vault.index.pieces import StoredPiece, is_long
from chatdesk.vault.index.reader import Index, decode_card
from chatdesk.vault.index.search.hits import hit_at, hit_in
from chatdesk.vault.index.search.query import Query, plain
from chatdesk.vault.index.search.results import Found, Hit, Results
from chatdesk.vault.index.search.scope import TRASH, Scope
from chatdesk.vault.index.search.searching import filters, search
from chatdesk.vault.index.search.snippets import Snippet, marked
from chatdesk.vault.index.search.terms import Folded, Term

MOST_CHATS, MOST_HITS = 50, 10  # Where no limit is given. Nearly everything is a faint match for a question.
_RANKED = 60  # Passages that put the chats in order. Further chats follow by how many of the words they hold.
_MISSES = 200  # Chats, or messages of one, that the index named in vain before it is given up.
_HOLDERS = """SELECT json_array(json_group_array(number), json_group_array(DISTINCT session))
              FROM words CROSS JOIN entries INDEXED BY entries_chats ON number = words.rowid WHERE words MATCH ?"""
_decode_sets = msgspec.json.Decoder(tuple[set[int], set[int]]).decode


class _Held(NamedTuple):
    word: Wanted
    entries: set[int]
    chats: set[int]


class _Stretch(NamedTuple):
    text: str
    part: Part
    piece: StoredPiece | None = None  # Or else it is all of the part.


def find(
    index: Index,
    library: Library,
    query: Query,
    chats: int | None,
    hits_per_chat: int | None,
    expanded: Mapping[str, int],
    exact: bool,
    is_stale: Callable[[], bool],
) -> Results:
    """The exact hits, then looser ones while there is room, and whether the trash would do better."""
    strictly = partial(search, index, library, is_stale=is_stale)
    results = strictly(query, chats=chats, hits_per_chat=hits_per_chat)
    for place, chat in enumerate(results.chats):
        if hits := expanded.get(chat.card.id):
            results.chats[place] = next(iter(strictly(query, only=chat.card.id, hits_per_chat=hits).chats), chat)
    has_exact, forgives = bool(results.chats), bool(query.typed) and not exact
    if forgives and not results.has_more:
        forgiving = _Forgiving(index, library, query, is_stale)
        results = forgiving.add(results, chats, lambda chat_id: expanded.get(chat_id, hits_per_chat))
    if has_exact or query.is_empty or query.places or not index.filed(lambda each: each.trashed):
        return results
    trashed = find(index, library, replace(query, places=[TRASH]), 1, 1, {}, exact or bool(results.chats), is_stale)
    return replace(results, in_trash=bool(trashed.chats))


class _Forgiving:
    """Adds to the exact results of one query. It runs on the index's thread."""

    def __init__(self, index: Index, library: Library, query: Query, is_stale: Callable[[], bool]) -> None:
        self._index, self._db, self._library, self._query, self._is_stale = index, index.db, library, query, is_stale
        self._scope = Scope(query, library)
        self._wish: Wish = wish_of(query, IndexVocabulary(index.db))
        self._held = [self._holders(word) for word in self._wish.words]
        self._long_texts = LongTexts(index)
        self._ranked: dict[str, dict[str, Passage]] = {}  # By chat and event, the best first.

    def add(self, exact: Results, chats: int | None, hits_in: Callable[[str], int | None]) -> Results:
        """`hits_in` says how many hits the chat with an id may have."""
        counts = self._counts()
        least = self._wish.least(len(self._held) if exact.chats else max(counts.values(), default=0))
        eligible = sorted((chat for chat in counts if counts[chat] >= least), key=lambda chat: (-counts[chat], -chat))
        shown = [self._completed(found, hits_in(found.card.id)) for found in exact.chats]
        known = {found.card.id for found in shown}
        cards = ((chat, card) for chat, card in self._in_order(eligible, known) if card.id not in known)
        room = MOST_CHATS if chats is None else chats - len(shown)
        tried = (self._found(chat, card, least, hits_in(card.id)) for chat, card in islice(cards, room + _MISSES))
        looser = list(islice(filter(None, tried), room + 1))
        shown += looser[:room]
        files = in_notebooks(
            self._long_texts, self._library, self._query, self._wish, lambda id_: hits_in(id_) or MOST_HITS
        )
        corrected = self._corrected([*shown, *files])
        return replace(exact, chats=shown, has_more=len(looser) > room, files=files, corrected=corrected)

    def _holders(self, word: Wanted) -> _Held:
        self._give_up_if_stale()
        expression = " AND ".join([f"({word.expression()})", *filters(self._query)])
        if not self._query.roles:
            expression = f"({expression}) OR {word.expression(words.TITLE)}"
        return _Held(word, *_decode_sets(self._db.execute(_HOLDERS, (expression,)).get))

    def _counts(self) -> dict[int, int]:
        """How many of the words each chat in scope holds."""
        counts: dict[int, int] = {}
        for held in self._held:
            for chat in held.chats:
                counts[chat] = counts.get(chat, 0) + 1
        needed = [held.chats for held in self._held if held.word.is_quoted]
        if self._scope.is_narrow:
            needed.append(set(self._index.filed(self._scope.allows)))
        kept = set(counts).intersection(*needed)
        if not self._scope.is_narrow:
            kept.difference_update(self._index.filed(lambda filing: filing.trashed))
        return {chat: counts[chat] for chat in kept}

    def _in_order(self, eligible: list[int], known: set[str]) -> Iterator[tuple[int, Card]]:
        self._give_up_if_stale()
        query = "SELECT json_group_object(id, number) FROM sessions WHERE number IN (SELECT value FROM json_each(?))"
        encoded = self._db.execute(query, (msgspec.json.encode(eligible).decode(),)).get
        numbers = msgspec.json.decode(encoded, type=dict[str, int])
        if numbers.keys() <= known:
            return

        def is_eligible(card: Card) -> bool:
            self._give_up_if_stale()
            return card.id in numbers

        # Naming a few chats spares the ranking a walk through all the others.
        named = frozenset(numbers) if len(numbers) <= _RANKED + len(known) else None
        scope = passages.Scope(chats=named, cards=is_eligible, files=frozenset())
        for passage in by_sought(self._index, self._library, self._wish.sought, scope, _RANKED):
            self._ranked.setdefault(passage.session_id or "", {}).setdefault(passage.source_id, passage)
        for chat in dict.fromkeys([*(numbers[chat_id] for chat_id in self._ranked), *eligible]):
            if encoded := self._db.execute("SELECT card FROM sessions WHERE number = ?", (chat,)).get:
                yield chat, decode_card(encoded)

    def _found(self, chat: int, card: Card, least: int, most_hits: int | None) -> Found | None:
        """None if its text does not bear the index out."""
        found, seen = Found(card, Snippet(card.title), is_exact=False), set[Wanted]()
        if not self._query.roles and self._query.covers(card.model, card.updated_at):
            title = words.composed(card.title)
            in_title = _terms_in(title, self._wish.words)
            found.title = marked(title, [term for terms in in_title.values() for term in terms])
            seen.update(in_title)
        needed, most_hits = {word for word in self._wish.words if word.is_quoted}, most_hits or MOST_HITS
        for hit, held in self._hits(chat, card.id, 1, seen):
            seen.update(held)
            if len(found.hits) < most_hits:
                found.hits.append(hit)
                continue
            found.has_more = True
            if len(seen) >= least and needed <= seen:
                break
        return found if len(seen) >= least and needed <= seen else None

    def _completed(self, found: Found, most_hits: int | None) -> Found:
        """A chat with exact hits gains the messages that hold all the words in other forms."""
        if found.has_more or len(self._held) < self._wish.total:
            return found
        chat = self._db.execute("SELECT number FROM sessions WHERE id = ?", (found.card.id,)).get
        room = MOST_HITS if most_hits is None else max(0, most_hits - len(found.hits))
        known = {hit.event_id for hit in found.hits}
        new = [hit for hit, _ in islice(self._hits(chat, found.card.id, len(self._held), set(), known), room + 1)]
        return replace(found, hits=found.hits + new[:room], has_more=len(new) > room)

    def _hits(
        self, chat: int, chat_id: str, least: int, seen: set[Wanted], known: Collection[str] = ()
    ) -> Iterator[tuple[Hit, set[Wanted]]]:
        """Of events with at least so many of the words. The best first, then those that show a word not `seen`."""
        query = "SELECT json_group_object(event, number) FROM entries WHERE session = ? AND event != ''"
        entries = msgspec.json.decode(self._db.execute(query, (chat,)).get, type=dict[str, int])
        ranked = self._ranked.get(chat_id, {})
        places = {entries[event]: place for place, event in enumerate(ranked) if event in entries}
        numbers = {entries[event] for event in entries.keys() - set(known)}
        # The answer to a question may share no word with it.
        seeks_answer = self._wish.is_question and self._wish.total > 1 and not known
        holds: dict[int, set[Wanted]] = {entry: set() for entry in places if seeks_answer}
        for held in self._held:
            for entry in held.entries & numbers:
                holds.setdefault(entry, set()).add(held.word)
        waiting = [entry for entry in holds if least == 1 or len(holds[entry]) >= least]
        waiting.sort(key=lambda entry: (places.get(entry, math.inf), -len(holds[entry]), -entry))
        for turn in range(min(len(waiting), _MISSES)):
            entry = next((each for each in waiting if not turn or not holds[each] <= seen), waiting[0])
            waiting.remove(entry)
            if (checked := self._hit(entry, holds[entry], ranked)) and (least == 1 or len(checked[1]) >= least):
                yield checked

    def _hit(self, entry: int, named: set[Wanted], ranked: dict[str, Passage]) -> tuple[Hit, set[Wanted]] | None:
        self._give_up_if_stale()
        if (event := _event(self._index, self._query, "number = ?", entry)) is None:
            return None
        stretches = self._stretches(entry, event, named)
        held = [_terms_in(stretch.text, named) for stretch in stretches]
        terms = [term for each in held for some in each.values() for term in some]
        if named and not terms:
            return None
        if passage := ranked.get(event.id):
            hit = hit_at(event, passage.part, passage.start, passage.end, terms)
        elif not stretches:
            return None
        elif (best := stretches[max(range(len(held)), key=lambda place: len(held[place]))]).piece:
            hit = hit_at(event, best.piece.part, best.piece.start, best.piece.start + len(best.piece.text), terms)
        else:
            hit = hit_in(event, best.part, Folded(best.text), terms)
        return replace(hit, is_exact=False), {word for each in held for word in each}

    def _stretches(self, entry: int, event: Message | Summary, named: set[Wanted]) -> list[_Stretch]:
        """Where to look for the words. Of a long file, a few of the passages that the index names are enough."""
        in_pieces = dict(recalled_parts(event)) if is_long(event) else {}
        others = (part for part in words.parts_of(event) if part not in in_pieces.values())
        pieces = self._long_texts.likeliest(entry, named) if in_pieces else []
        return [
            *(_Stretch(f"{piece.name}\n{piece.text}", in_pieces[piece.part], piece) for piece in pieces),
            *(_Stretch(words.text_in(part), part) for part in others),
        ]

    def _corrected(self, shown: list[Found]) -> str:
        """The query with those corrections that found something, spelt as they are there."""
        snippets = [each for found in shown for each in (found.title, *(hit.snippet for hit in found.hits))]
        written = {plain(match): match for snippet in reversed(snippets) for match in snippet.matches}
        meant = {
            word.typed: written.get(word.correction, word.correction)
            for word in self._wish.sought
            if word.correction and word.forms.keys() & written.keys()
        }
        typed = " ".join(f'"{text}"' if quoted else text for text, quoted in self._query.typed)
        corrected = re.sub(r'"[^"]*"|[^\s!-/:-@\[-`{-~¿¡؟،’]+', lambda word: meant.get(plain(word[0]), word[0]), typed)
        return corrected if corrected != typed else ""

    def _give_up_if_stale(self) -> None:
        if self._is_stale():
            raise CancelledByUserError(tr("Cancelled."))


def with_passages(
    index: Index, library: Library, query: Query, results: Results, near: Sequence[Passage], chats: int | None
) -> Results:
    """Adds the chats of passages that were found in another way, such as by meaning, after all the others."""
    scope, found = Scope(query, library), {chat.card.id: chat for chat in results.chats}
    for passage in near:
        card = index.card(passage.session_id) if passage.session_id and passage.session_id not in found else None
        if card and scope.allows(Filing.of(card)) and (chats is None or len(found) < chats):
            source = "event = ? AND session = (SELECT number FROM sessions WHERE id = ?)"
            if event := _event(index, query, source, passage.source_id, card.id):
                hit = replace(hit_at(event, passage.part, passage.start, passage.end, ()), is_exact=False)
                found[card.id] = Found(card, Snippet(card.title), [hit], is_exact=False)
    return replace(results, chats=list(found.values()))


def _event(index: Index, query: Query, condition: str, *values: int | str) -> Message | Summary | None:
    """None if it is gone or does not pass the query's filters."""
    row = index.db.execute(f"SELECT role, model, at, body FROM entries WHERE {condition}", values).get
    if row is None or (query.roles and row[0] not in query.roles) or not query.covers(row[1], row[2]):
        return None
    event = decode_event(row[3])
    return event if isinstance(event, Message | Summary) and not event.erased else None


def _terms_in(text: str, wanted: Iterable[Wanted]) -> dict[Wanted, list[Term]]:
    held = Words(text)
    return {word: terms for word in wanted if (terms := word.terms_in(held))}
