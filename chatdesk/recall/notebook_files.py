"""What a search finds in notebooks' files, which belong to no chat."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from chatdesk.recall.long_texts import LongTexts
from chatdesk.recall.question import Words
from chatdesk.recall.wanted import Wish
from chatdesk.session.card import Card
from chatdesk.session.library import Library, NotebookFile
from chatdesk.session.splitting import Piece
from chatdesk.vault.index import words
from chatdesk.vault.index.filing import Filing
from chatdesk.vault.index.pieces import StoredPiece
from chatdesk.vault.index.search.hits import hit_in_notebook
from chatdesk.vault.index.search.query import Query
from chatdesk.vault.index.search.results import Found, Hit
from chatdesk.vault.index.search.scope import Scope
from chatdesk.vault.index.search.snippets import marked

_MOST_FILES = 10
_MOST_READ = 300  # Passages of one file.


def in_notebooks(
    texts: LongTexts, library: Library, query: Query, wish: Wish, hits_in: Callable[[str], int]
) -> list[Found]:
    """The words have to stand in one passage. `hits_in` says how many hits the file with an id may have."""
    if query.filters_messages:
        return []
    scope, least = Scope(query, library), wish.least(wish.total)  # A long file has some of the words of any query.
    files = (file for file in library.items(NotebookFile) if scope.allows(Filing(file.notebook)))
    counted = [(file, counts) for file in files if (counts := texts.counts(file.id, wish.words))]
    found = []
    for file, counts in sorted(counted, key=lambda each: -max(each[1].values()))[:_MOST_FILES]:
        pieces = texts.read(number for number, count in counts.most_common(_MOST_READ) if count >= least)
        room = hits_in(file.id)
        if hits := list(islice(_hits(file, pieces, query, wish, least), room + 1)):
            card = Card.of(file.id, file.part.name, file.at, file.at, 0, notebook=file.notebook)
            title = marked(words.composed(card.title), query.terms())
            found.append(Found(card, title, hits[:room], len(hits) > room, any(hit.is_exact for hit in hits)))
    return found


def _hits(file: NotebookFile, pieces: Iterable[StoredPiece], query: Query, wish: Wish, least: int) -> Iterator[Hit]:
    """One for each page. The name counts only with the first passage, or every one would match it."""
    pages, exactly = set[int | None](), query.terms()
    for piece in pieces:
        text, own = Words(f"{piece.name}\n{piece.text}"), Words(piece.text)
        held = {word: terms for word in wish.words if (terms := word.terms_in(text))}
        has_quoted = all(word in held for word in wish.words if word.is_quoted)
        is_telling = not pages or any(word.terms_in(own) for word in held)
        if len(held) >= least and has_quoted and is_telling and (not piece.page or piece.page not in pages):
            pages.add(piece.page)
            place = Piece(piece.start, piece.start + len(piece.text), piece.page)
            hit = hit_in_notebook(file, place, [term for terms in held.values() for term in terms])
            yield replace(hit, is_exact=all(term.is_in(text.folded) for term in exactly))
