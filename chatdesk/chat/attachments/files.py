"""Reading a file into an attachment: an image, text in any common encoding, a document or a folder.

`chatdesk.documents` is imported late, since a launch reads no file.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from chatdesk.errors import ChatdeskError
from chatdesk.jobs import OnProgress
from chatdesk.session.events import ATTACHMENT, Part
from chatdesk.session.text import mend
from chatdesk.translation import plural, tr

if TYPE_CHECKING:
    from chatdesk.vault.store.store import Store

MAX_ATTACHMENTS = 20  # In one message.

_IMAGES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"II*\0": "image/tiff",
    b"MM\0*": "image/tiff",
}


class AttachmentError(ChatdeskError):
    """A file cannot be attached."""


class Attachment(msgspec.Struct, frozen=True):
    """A file that has been read and not stored yet, so `part.blob` is empty."""

    part: Part
    content: bytes

    def store(self, store: Store, owner: str) -> Part:
        """Seal it for a chat or a notebook. Call it on the persistence thread."""
        return msgspec.structs.replace(self.part, blob=store.blobs.put(owner, self.content))


def read_attachment(path: Path, on_progress: OnProgress = lambda _: None) -> Attachment:
    """It blocks, so keep it off the GUI and persistence threads. `on_progress` stops it by raising."""
    if os.path.isdir(path):  # noqa: PTH112 - That of `Path` raises where access is denied.
        return _folder(path.resolve(), on_progress)
    attachment = attachment_from_bytes(path.name, read_file(path), on_progress)
    if attachment.part.is_image:
        _check_picture(attachment.part.name, attachment.content)
    return attachment


def read_file(path: Path) -> bytes:
    from chatdesk.documents.limits import MAX_FILE_BYTES

    name = mend(path.name)
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise AttachmentError(
                tr("“{name}” is not an ordinary file. Save its content to a file and attach that.", name=name)
            )
        _check_size(name, facts.st_size)
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise AttachmentError(
            tr("“{name}” cannot be read: {strerror}. Check the file and try again.", name=name, strerror=error.strerror)
        ) from error


def attachment_from_bytes(name: str, content: bytes, on_progress: OnProgress = lambda _: None) -> Attachment:
    """It blocks, like `read_attachment`."""
    from chatdesk.documents import media_types, plain_text

    name = mend(name)
    _check_size(name, len(content))
    if media_type := _image_type(content):
        return _picture(name, media_type, content)
    if media_types.is_document(name, content):
        return _document(name, content, on_progress)
    text = plain_text.decode(content)
    if text is None:
        return _picture(name, _rarer_image_type(name, content), content)
    return _with_text(name, text, content)


def attachment_from_text(name: str, text: str) -> Attachment:
    _check_length(name, len(text))
    text = mend(text)
    return _with_text(name, text, text.encode())


def check_images(attachments: Sequence[Part], model_name: str, sees_images: bool | None) -> None:
    """Refuse an image only where the model is known not to take them, and it has no words to go in its place."""
    image = next((part for part in attachments if part.is_image and not part.text), None)
    if image and sees_images is False:
        raise AttachmentError(
            tr(
                "{model_name} reads only text, so it cannot see “{name}”. Remove the picture or choose another model.",
                model_name=model_name,
                name=image.name,
            )
        )


def _picture(name: str, media_type: str, content: bytes) -> Attachment:
    return Attachment(Part(ATTACHMENT, name=name, media_type=media_type, size=len(content)), content)


def _check_picture(name: str, content: bytes) -> None:
    from chatdesk.chat.attachments.pictures import PictureError, thumbnail

    try:
        thumbnail(content, 1)
    except PictureError as error:
        raise AttachmentError(
            tr("“{name}” is damaged, or too large to open. Save it again, smaller, and attach that.", name=name)
        ) from error


def _document(name: str, content: bytes, on_progress: OnProgress) -> Attachment:
    from chatdesk.documents.reader import Reader, part_of
    from chatdesk.documents.results import DocumentError

    try:
        with Reader() as reader:
            document = reader.read(name, content, on_progress)
    except DocumentError as error:
        raise AttachmentError(str(error)) from None
    return Attachment(part_of(document, name, len(content)), content)


def _folder(root: Path, on_progress: OnProgress) -> Attachment:
    """What is stored is its text."""
    from chatdesk.documents.folders import read_folder
    from chatdesk.documents.reader import Reader, part_of
    from chatdesk.documents.results import DocumentError

    name = mend(root.name or str(root))
    try:
        with Reader() as reader:
            document = read_folder(name, root, reader, on_progress)
    except DocumentError as error:
        raise AttachmentError(str(error)) from None
    except OSError as error:
        cause = error.strerror or tr("a part of it cannot be opened")
        raise AttachmentError(
            tr("“{name}” cannot be read: {cause}. Check the folder and try again.", name=name, cause=cause)
        ) from error
    content = document.text.encode()
    return Attachment(part_of(document, name, len(content)), content)


def _with_text(name: str, text: str, content: bytes) -> Attachment:
    from chatdesk.documents.plain_text import tidy

    if not text.strip():
        raise AttachmentError(tr("“{name}” is empty. Choose another file.", name=name))
    _check_length(name, len(text))
    return Attachment(Part(ATTACHMENT, tidy(text), name, media_type="text/plain", size=len(content)), content)


def _check_size(name: str, size: int) -> None:
    from chatdesk.documents.limits import MAX_FILE_BYTES

    if size > MAX_FILE_BYTES:
        raise AttachmentError(
            tr(
                "“{name}” is over the limit of {max_file_bytes} MB. Attach a part of it.",
                name=name,
                max_file_bytes=MAX_FILE_BYTES // 10**6,
            )
        )


def _check_length(name: str, characters: int) -> None:
    from chatdesk.documents.limits import MAX_CHARACTERS

    if characters > MAX_CHARACTERS:
        raise AttachmentError(
            plural(
                "“{name}” is over the limit of {count} character. Attach a part of it.",
                "“{name}” is over the limit of {count} characters. Attach a part of it.",
                MAX_CHARACTERS,
                name=name,
            )
        )


def _image_type(content: bytes) -> str:
    if content[:4] == b"RIFF" and content[8:12] == b"WEBP":
        return "image/webp"
    if content[:2] == b"BM" and content[6:10] == bytes(4):
        return "image/bmp"
    return next((media_type for start, media_type in _IMAGES.items() if content.startswith(start)), "")


def _rarer_image_type(name: str, content: bytes) -> str:
    from chatdesk.chat.attachments.pictures import PictureError, header_of

    try:
        return header_of(content).media_type
    except PictureError:
        raise AttachmentError(
            tr("“{name}” is not text, a document or a picture. Save it as one of those and attach that.", name=name)
        ) from None
