"""What a chat holds that its model is not sent whole, and from which passages may be fetched."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from chatdesk.chat.context import prompt_text
from chatdesk.chat.context.building import omitted_ids
from chatdesk.chat.context.shapes import Context, Kind
from chatdesk.session.events import ATTACHMENT, TEXT, TOOL, USER, Citation, Message, Part
from chatdesk.session.library import Library, NotebookFile
from chatdesk.session.session import Session


class Text(NamedTuple):
    """A message's words, which have no `part`, or a file."""

    words: str
    message: str = ""
    part: int | None = None
    file: str = ""
    name: str = ""
    pages: tuple[int, ...] = ()

    def cite(self, start: int, end: int, page: int | None) -> Citation:
        title = self.name if self.file else ""  # Exports name a notebook's file without having the notebook.
        return Citation("", title, "", self.message, self.part, self.file, page, start, end)


class Shelf:
    """`messages` are those of one branch. Neither they nor `long_files` hold anything left out or erased."""

    def __init__(self, session: Session, messages: Sequence[Message], long_files: Sequence[Text] = ()) -> None:
        omitted = omitted_ids(session)
        self.messages = {m.id: m for m in messages if not (m.erased or m.role == TOOL or m.id in omitted)}
        self.long_files, self._tree = long_files, session.tree
        self._long = {(text.message, text.part, text.file) for text in long_files}

    def __bool__(self) -> bool:
        return bool(self.messages or self.long_files)

    def holds(self, cited: Citation) -> bool:
        return cited.message in self.messages or (cited.message, cited.part, cited.file) in self._long

    def answer_to(self, asked: Message) -> Message | None:
        replies = (self.messages.get(child.id) for child in self._tree.children(asked.id))
        return next((reply for reply in replies if reply and reply.role != USER), None)

    def texts(self) -> Iterator[Text]:
        for message in self.messages.values():
            yield Text(message.text, message.id)
        yield from self.archived_files
        yield from self.long_files

    @cached_property
    def archived_files(self) -> list[Text]:
        return [
            _of_attachment(message.id, place, part)
            for message in self.messages.values()
            for place, part in enumerate(message.parts)
            if part.kind == ATTACHMENT and part.text
        ]

    def answer_start(self, cited: Citation) -> int:
        """Where a message's answer begins, after any reasoning that was stored as its text."""
        message = self.messages.get(cited.message)
        if message is None or cited.part is not None or message.role == USER:
            return 0
        words = prompt_text.words_of(message)
        return max(0, message.text.rfind(words)) if words else len(message.text)


def shelf_of(session: Session, library: Library, path: Sequence[Message], context: Context) -> Shelf:
    by_id = {message.id: message for message in path} if context.long_files else {}
    files = []
    for source, place, _ in context.long_files:
        if source in by_id:
            files.append(_of_attachment(source, place, by_id[source].parts[place]))
        elif file := library.find(NotebookFile, source):
            files.append(Text(file.part.text, file=file.id, name=file.part.name, pages=file.part.pages))
    pinned = {piece.id for piece in context.of_kind(Kind.PIN)}
    archived = path[: context.archived]
    return Shelf(session, [message for message in archived if message.id not in pinned] if pinned else archived, files)


def offset_of_part(message: Message, place: int) -> int:
    """Where one of its text parts begins in `Message.text`."""
    return sum(len(part.text) + 2 for part in message.parts[:place] if part.kind == TEXT and part.text)


def _of_attachment(message_id: str, place: int, part: Part) -> Text:
    return Text(part.text, message_id, place, name=part.name, pages=part.pages)
