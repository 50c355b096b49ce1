"""Reading what was typed into the search field. Nothing is an error: what is not a filter or a phrase is text."""

import re
from datetime import date, datetime, timedelta

from msgspec import Struct

from chatdesk.errors import InvalidInputError
from chatdesk.session.events import ASSISTANT, TOOL, USER
from chatdesk.session.text import mend
from chatdesk.translation import plural, tr
from chatdesk.vault.index.search.terms import Term
from chatdesk.vault.index.words import composed, fold

MAX_QUERY_LENGTH = 1000
_PIECE = re.compile(
    r"""(?P<filter>tag|in|model|from|before|after):(?:["“](?P<spaced>[^"“”]*)["”]|(?P<value>\S+))
        | ["“„](?P<phrase>[^"“”]*[^"“”\s][^"“”]*)["“”]
        | \S+""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?")
_ROLES = {"me": USER, "you": USER, USER: USER, "model": ASSISTANT, "ai": ASSISTANT, ASSISTANT: ASSISTANT, TOOL: TOOL}
_DAYS_AGO = {"today": 0, "yesterday": 1}


class Query(Struct):
    """A message must hold every term and pass every filter. Of several places, models or roles, any one will do."""

    typed: list[tuple[str, bool]] = []  # Each term's text, and whether it was quoted.
    tags: list[str] = []
    places: list[str] = []
    models: list[Term] = []
    roles: list[str] = []
    since: float | None = None
    until: float | None = None
    hint: str = ""  # Why something that looks like a filter was taken as text.

    @property
    def filters_messages(self) -> bool:
        return bool(self.models or self.roles) or self.since is not None or self.until is not None

    @property
    def is_empty(self) -> bool:
        return not (self.typed or self.tags or self.places or self.filters_messages)

    def terms(self, shortest_prefix: int | None = 1) -> list[Term]:
        return [Term(text, quoted=quoted, shortest_prefix=shortest_prefix) for text, quoted in self.typed]

    def covers(self, model: str, at: float) -> bool:
        if (self.since is not None and at < self.since) or (self.until is not None and at >= self.until):
            return False
        return not self.models or any(term.is_in(plain(model)) for term in self.models)


def plain(text: str) -> str:
    return fold(composed(text))


def parse(typed: str) -> Query:
    if len(typed) > MAX_QUERY_LENGTH:
        raise InvalidInputError(
            plural(
                "A search can have at most {count} character. Use fewer words.",
                "A search can have at most {count} characters. Use fewer words.",
                MAX_QUERY_LENGTH,
            )
        )
    query = Query()
    for piece in _PIECE.finditer(mend(typed)):
        value = (piece["spaced"] or piece["value"] or "").strip()
        if _is_sought(value) and _take_filter(query, plain(piece["filter"]), value, date.today()):
            continue
        term = (piece["phrase"] or piece[0], bool(piece["phrase"]))
        if _is_sought(term[0]) and term not in query.typed:
            query.typed.append(term)
    return query


def _is_sought(text: str) -> bool:
    """Spaces and stray accents fold to nothing."""
    return bool(Term(text).expression())


def _take_filter(query: Query, name: str, value: str, today: date) -> bool:
    if name == "tag":
        query.tags.append(plain(value.removeprefix("#")))
    elif name == "in":
        query.places.append(plain(value))
    elif name == "model":
        query.models.append(Term(value))
    elif name == "from" and value.lower() in _ROLES:
        query.roles.append(_ROLES[value.lower()])
    elif (start := _start_of(value.lower(), today)) is None:
        hint = (
            tr("“from:” takes me, model or a date, so “{typed}” was searched for as text.")
            if name == "from"
            else tr("“{name}:” takes a date, such as {name}:{date}, so “{typed}” was searched for as text.")
        )
        query.hint = hint.format(name=name, date=today.isoformat(), typed=f"{name}:{value[:40]}")
        return False
    elif name == "before":
        query.until = start if query.until is None else min(start, query.until)
    else:
        query.since = start if query.since is None else max(start, query.since)
    return True


def _start_of(value: str, today: date) -> float | None:
    """When a year, a month or a day begins, in local time."""
    if value in _DAYS_AGO:
        value = (today - timedelta(days=_DAYS_AGO[value])).isoformat()
    found = _DATE.fullmatch(value)
    try:
        return datetime(int(found[1]), int(found[2] or 1), int(found[3] or 1)).timestamp() if found else None
    except (ValueError, OverflowError, OSError):
        return None
