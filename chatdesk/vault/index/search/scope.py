"""Which chats a query's `tag:` and `in:` filters leave."""

from chatdesk.session.library import Library, Notebook
from chatdesk.vault.index.filing import Filing
from chatdesk.vault.index.search.query import Query, plain

TRASH, _PINNED, _HIDDEN = "trash", "pinned", ("hidden", "away")


class Scope:
    """Hidden chats are searched. Those in the trash are searched only with `in:trash`."""

    def __init__(self, query: Query, library: Library) -> None:
        self._tags, self._places = set(query.tags), set(query.places)
        self.is_narrow = bool(self._tags or self._places)
        names = {notebook.id: plain(notebook.name) for notebook in library.items(Notebook)} if self._places else {}
        self._notebooks = {key for place in self._places for key in _called(place, names)}

    def allows(self, filing: Filing) -> bool:
        if self._tags and not self._tags <= {plain(tag) for tag in filing.tags}:
            return False
        if filing.trashed:
            return TRASH in self._places
        return (
            not self._places
            or filing.notebook in self._notebooks
            or (filing.pinned and _PINNED in self._places)
            or (filing.put_away and not self._places.isdisjoint(_HIDDEN))
        )


def _called(place: str, names: dict[str, str]) -> list[str]:
    """The notebook with that name, or else those whose names begin so."""
    exact = [key for key, name in names.items() if name == place]
    if exact or place in (TRASH, _PINNED, *_HIDDEN):
        return exact
    return [key for key, name in names.items() if name.startswith(place)]
