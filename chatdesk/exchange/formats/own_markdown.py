"""Our own Markdown export. It holds one branch and no files, so the words are all that comes back."""

import re
from collections.abc import Iterator

from chatdesk.exchange.markdown import EXPORT_MARK
from chatdesk.exchange.reading import parts
from chatdesk.exchange.reading.decoding import read_text
from chatdesk.exchange.reading.files import File
from chatdesk.exchange.reading.findings import SYSTEM, Conversation, Reading
from chatdesk.session.events import ASSISTANT, USER

ORIGIN = "chatdesk Markdown"
# The export puts a comment above each heading of its own, which tells them from the headings in a reply.
_SECTION = re.compile(r"^<!-- chatdesk (\w+) -->\n#+ (.*)$", re.MULTILINE)
_MODEL = re.compile(r"\((.*)\)$")


def recognises(start: str) -> bool:
    return start.startswith(EXPORT_MARK.format("chat"))


def read(file: File) -> Iterator[Reading]:
    pieces = _SECTION.split(read_text(file))
    conversation = None
    for kind, escaped, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        heading = re.sub(r"\\(.)", r"\1", escaped).strip()
        if kind == "chat":
            yield from [conversation] if conversation else []
            conversation = Conversation(ORIGIN, heading, heading, unique=False)
        elif conversation and kind in (USER, ASSISTANT, SYSTEM):
            model = _MODEL.search(heading)
            conversation.follow(kind, parts.words(body), model=model[1] if model else "")
    yield from [conversation] if conversation else []
