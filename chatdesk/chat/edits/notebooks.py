"""Notebooks: groups of chats that share instructions, a default model and reference files."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import msgspec

from chatdesk.errors import InvalidInputError
from chatdesk.session.events import Part
from chatdesk.session.ids import new_id
from chatdesk.session.library import Library, Notebook, NotebookFile
from chatdesk.session.text import mend
from chatdesk.session.titles import MAX_NAME_LENGTH, checked_line
from chatdesk.translation import plural, tr

if TYPE_CHECKING:
    from chatdesk.chat.attachments.files import Attachment
    from chatdesk.vault.store.store import Store

MAX_INSTRUCTIONS_LENGTH = 200_000


def by_name(library: Library) -> list[Notebook]:
    return sorted(library.items(Notebook), key=lambda notebook: notebook.name.casefold())


def files_of(library: Library, notebook_id: str) -> list[NotebookFile]:
    return [file for file in library.items(NotebookFile) if file.notebook == notebook_id]


def token_cost(part: Part) -> int:
    """An estimate of what a file adds to every request."""
    from chatdesk.chat.context import prompt_text  # Late: a launch builds no context.
    from chatdesk.chat.context.tokens import estimate_tokens

    return estimate_tokens(prompt_text.of_file(part))


def check_file(part: Part) -> None:
    if not part.text:
        raise InvalidInputError(
            tr("“{name}” is a picture, and a notebook holds text. Attach it to a message.", name=part.name)
        )


def save(store: Store, notebook: Notebook, added: Sequence[Attachment] = (), removed: Collection[str] = ()) -> None:
    """Create or change a notebook. `removed` holds the ids of the files that it loses."""
    library = store.library.current
    old = library.find(Notebook, notebook.id)
    name = checked_line(notebook.name, tr("A notebook's name"), MAX_NAME_LENGTH, stored=old.name if old else "")
    if len(notebook.instructions) > MAX_INSTRUCTIONS_LENGTH:
        raise InvalidInputError(
            plural(
                "Instructions can have {count} character. Add the rest as a file.",
                "Instructions can have {count} characters. Add the rest as a file.",
                MAX_INSTRUCTIONS_LENGTH,
            )
        )
    taken = {other.name.casefold() for other in library.items(Notebook) if other.id != notebook.id}
    # Two computers may have made namesakes, and those must stay editable.
    if name.casefold() in taken and not (old and old.name == name):
        raise InvalidInputError(tr("There is already a notebook called “{name}”. Choose another name.", name=name))
    for attachment in added:
        check_file(attachment.part)
    files = [NotebookFile(new_id(), notebook.id, new.store(store, notebook.id), time.time()) for new in added]
    store.library.put(msgspec.structs.replace(notebook, name=name, instructions=mend(notebook.instructions)), *files)
    store.remove_notebook_files([file for file in files_of(library, notebook.id) if file.id in removed])


def delete(store: Store, notebook_id: str) -> None:
    """Its chats are untouched: one whose notebook does not exist is in none."""
    store.remove_notebook_files(files_of(store.library.current, notebook_id))
    store.library.remove(Notebook, notebook_id)
