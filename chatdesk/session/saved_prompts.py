"""The rules of saved prompts: their names, and their blanks."""

from chatdesk.errors import InvalidInputError
from chatdesk.patterns import lazily
from chatdesk.session.ids import new_id
from chatdesk.session.library import Library, SavedPrompt
from chatdesk.session.text import mend
from chatdesk.session.titles import MAX_NAME_LENGTH, checked_line
from chatdesk.translation import plural, tr

LONGEST_PROMPT = 100_000  # What the message box can hold.
_BLANK = lazily(r"\{\{\w[\w '’-]{0,59}\}\}")  # Not `{{ spaced }}` or `{{a.b}}`, which are some template's own.


def blanks_in(text: str) -> list[str]:
    """Each once, in order, with its braces."""
    return list(dict.fromkeys(_BLANK.findall(text)))


def checked_prompt(library: Library, prompt_id: str, name: str, text: str) -> SavedPrompt:
    """One to store. Without an id it is new."""
    name = checked_line(name.strip().lstrip("/"), tr("A prompt's name"), MAX_NAME_LENGTH)
    if any(other.name.casefold() == name.casefold() and other.id != prompt_id for other in library.items(SavedPrompt)):
        raise InvalidInputError(tr("A saved prompt is called “{name}” already. Choose another name.", name=name))
    if not text.strip():
        raise InvalidInputError(tr("The prompt is empty. Write what it should put in the message box."))
    if len(text) > LONGEST_PROMPT:
        raise InvalidInputError(
            plural(
                "A saved prompt holds up to {count} character. Attach the rest as a file.",
                "A saved prompt holds up to {count} characters. Attach the rest as a file.",
                LONGEST_PROMPT,
            )
        )
    return SavedPrompt(prompt_id or new_id(), name, mend(text))
