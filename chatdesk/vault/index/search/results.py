"""What a search finds."""

from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct

from chatdesk.session.card import Card
from chatdesk.session.events import Citation
from chatdesk.vault.index.search.snippets import Snippet

SUMMARY = "summary"


class Hit(Struct, frozen=True):
    """`kind` is the kind of the part that matched, or SUMMARY: `message_id` is then the last message that it covers."""

    message_id: str
    role: str
    at: float
    kind: str
    snippet: Snippet
    event_id: str = ""
    passage: Citation | None = None  # Where it is in an attachment.
    is_exact: bool = True


class Found(Struct):
    """One chat. `title` has marks if the title matches, and `has_more` says that further messages do."""

    card: Card
    title: Snippet
    hits: list[Hit] = []
    has_more: bool = False
    is_exact: bool = True

    @property
    def is_file(self) -> bool:
        return any(hit.passage and hit.passage.file for hit in self.hits[:1])


class Line(NamedTuple):
    session_id: str
    message_id: str | None
    title: str
    snippet: str
    exact: bool


class Results(Struct, frozen=True):
    chats: list[Found]
    has_more: bool = False
    hint: str = ""
    corrected: str = ""  # The query's words as they were probably meant, if that is how something was found.
    files: list[Found] = []  # Of notebooks. A card stands for each, with its id and name.
    in_trash: bool = False  # Nothing here is exact, and the trash has a better match.
    meaning: Literal["", "off", "loading", "behind"] = ""  # Why search by meaning may find more some other time.

    def lines(self) -> list[Line]:
        """One for each message or summary, and one without a message for a chat that has none. The exact ones first."""
        lines = []
        for chat in self.chats:
            card = chat.card
            if not any(hit.is_exact == chat.is_exact for hit in chat.hits):
                lines.append(Line(card.id, None, card.title, card.title, chat.is_exact))
            firsts = (next(hits) for _, hits in groupby(chat.hits, key=lambda hit: hit.event_id))
            lines += [Line(card.id, hit.message_id, card.title, hit.snippet.text, hit.is_exact) for hit in firsts]
        return sorted(lines, key=lambda line: not line.exact)
