"""Making pictures fit for a model, and thumbnails of them. All of it blocks, and is safe on a worker."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QCoreApplication, QIODevice, QRect, Qt
from PySide6.QtGui import QImage, QImageReader, QImageWriter

from chatdesk.chat.attachments import Attachment, AttachmentError, UnknownFileError, attachment_from_bytes, read_file

# The strictest hosted API takes 5 MB once encoded, and 8,000 pixels a side.
_MOST_BYTES = 3_700_000
_LONGEST_SIDE = 8000
_SHRUNK_SIDE = 2560
_SMOOTH = Qt.TransformationMode.SmoothTransformation


def attachment_from_file(path: Path) -> Attachment:
    """Also converts the pictures that only Qt reads, such as BMP, and shrinks those that models would refuse."""
    content = read_file(path)
    try:
        attachment = attachment_from_bytes(path.name, content)
    except UnknownFileError:
        image = decode(content)
        if image.isNull():
            raise
        return attachment_from_image(path.name, image)
    if not attachment.part.is_image:
        return attachment
    image = decode(content)
    if len(content) <= _MOST_BYTES and 0 < max(image.width(), image.height()) <= _LONGEST_SIDE:
        return attachment
    return attachment_from_image(path.name, image, lossless=attachment.part.media_type != "image/jpeg")


def attachment_from_image(name: str, image: QImage, *, lossless: bool = True) -> Attachment:
    if image.isNull():
        problem = QCoreApplication.translate(
            "Composer", "“{name}” is damaged, or too large to open. Save it again, smaller, and attach that."
        )
        raise AttachmentError(problem.format(name=name))
    if max(image.width(), image.height()) > _SHRUNK_SIDE:
        image = image.scaled(_SHRUNK_SIDE, _SHRUNK_SIDE, Qt.AspectRatioMode.KeepAspectRatio, _SMOOTH)
    content = _encode(image, b"png") if lossless else b""
    for quality in (90, 70, 40):
        if not content or len(content) > _MOST_BYTES:
            content = _encode(image, b"jpeg", quality)
    return attachment_from_bytes(name, content)


def square_thumbnail(content: bytes, side: int) -> QImage:
    image = decode(content)
    if image.isNull():
        return image
    crop = min(image.width(), image.height())
    middle = QRect((image.width() - crop) // 2, (image.height() - crop) // 2, crop, crop)
    return image.copy(middle).scaled(side, side, Qt.AspectRatioMode.IgnoreAspectRatio, _SMOOTH)


def decode(content: bytes) -> QImage:
    buffer = QBuffer()
    buffer.setData(QByteArray(content))
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    # A compressed SVG passes for a picture, and can name other files on this computer.
    return QImage() if reader.format().toStdString().startswith("svg") else reader.read()


def _encode(image: QImage, kind: bytes, quality: int = -1) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QImageWriter(buffer, kind)
    writer.setQuality(quality)
    writer.write(image)
    return bytes(buffer.data().data())
