"""From a chosen, dropped or pasted file to a sealed attachment in a chat's draft, or in an edit."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct, field
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage
from shiboken6 import isValid

from chatdesk.engine.engine import Engine
from chatdesk.engine.unsent import (
    MAX_ATTACHMENTS,
    Attachment,
    Draft,
    attachment_from_bytes,
    attachment_from_text,
    read_attachment,
    with_its_words,
)
from chatdesk.jobs import Job, OnProgress, Progress
from chatdesk.session.events import Part
from chatdesk.translation import plural, tr
from chatdesk.ui.composer.chips import THUMBNAIL, Chip
from chatdesk.ui.shared.pictures import as_png, square_thumbnail
from chatdesk.ui.state.drafts import Drafts
from chatdesk.ui.widgets.bridge import Bridge, error_text

_THUMBNAIL_PIXELS = 4 * THUMBNAIL  # Sharp at 200% zoom on a dense screen.
_PROGRESS_MS = 200


class _Reading(Struct, eq=False):
    chat_id: str
    name: str
    read: Callable[[OnProgress], Attachment]
    on_attached: Callable[[Part], object] | None = None
    pasted: bool = False
    replaces: Part | None = None  # It is stored already, and is only read again.
    job: Job[None] = field(default_factory=Job)  # Only for its progress, and to cancel it.


class Attaching(QObject):
    """Files are read one at a time, so they keep their order, and each goes to the chat that it was given to.

    Pastes have a queue of their own, since Lock and Quit wait for them and a file can take minutes.
    """

    changed = Signal()
    progressed = Signal()
    refused = Signal(str)

    def __init__(
        self,
        engine: Engine,
        bridge: Bridge,
        drafts: Drafts,
        get: Callable[[str], Draft],
        put: Callable[[str, Draft], None],
        parent: QObject,
    ) -> None:
        """`get` and `put` reach the unsent message, by its chat's id."""
        super().__init__(parent)
        self._get, self._put = get, put
        self._engine, self._bridge, self._drafts = engine, bridge, drafts
        self._waiting: list[_Reading] = []
        self._started: dict[bool, _Reading] = {}  # By `pasted`.
        self._given_to_ocr: set[str] = set()  # Blobs.
        self._ticks = QTimer(self, interval=_PROGRESS_MS)
        self._ticks.timeout.connect(self.progressed)
        drafts.forgotten.connect(self.abandon_all)
        bridge.closed.connect(self._cancel)

    def being_read(self, chat_id: str) -> list[str]:
        return [reading.name for reading in self._waiting if reading.chat_id == chat_id]

    def ready(self, chat_id: str) -> list[Part]:
        """The attachments, but for those that are being read again."""
        replaced = [reading.replaces for reading in self._waiting]
        return [part for part in self._get(chat_id).attachments if part not in replaced]

    def progress(self, chat_id: str) -> list[Progress | None]:
        """Of each in `being_read`."""
        return [reading.job.progress for reading in self._waiting if reading.chat_id == chat_id]

    def add_files(self, chat_id: str, paths: list[Path]) -> None:
        for path in paths:
            if not self._add(_Reading(chat_id, path.name, partial(read_attachment, path))):
                break

    def add_page(self, chat_id: str, address: str) -> None:
        self._add(_Reading(chat_id, address.partition("://")[2], partial(self._engine.web.read_page, address)))

    def add_image(self, chat_id: str, image: QImage) -> None:
        name = tr("Pasted picture") + ".png"
        self._add(_Reading(chat_id, name, lambda _: attachment_from_bytes(name, as_png(image)), pasted=True))

    def add_text(self, chat_id: str, text: str, on_attached: Callable[[Part], object]) -> None:
        name = tr("Pasted text") + ".txt"
        self._add(_Reading(chat_id, name, lambda _: attachment_from_text(name, text), on_attached, pasted=True))

    def read_pictures(self, chat_id: str) -> None:
        """For a model that cannot see, whether it was chosen before they were attached or after. Each is tried once."""

        def read(part: Part, _: OnProgress) -> Attachment:
            return with_its_words(Attachment(part, self._engine.chats.read_attachment(chat_id, part.blob)))

        attached = self._get(chat_id).attachments
        if pictures := [
            part for part in attached if part.is_image and not part.text and part.blob not in self._given_to_ocr
        ]:
            self._given_to_ocr.update(part.blob for part in pictures)
            self._waiting += [_Reading(chat_id, part.name, partial(read, part), replaces=part) for part in pictures]
            self._read_next()

    def abandon(self, chat_id: str, place: int) -> None:
        unwanted = [reading for reading in self._waiting if reading.chat_id == chat_id][place]
        self._waiting.remove(unwanted)
        unwanted.job.cancel()
        if unwanted.replaces:
            self.remove(chat_id, unwanted.replaces)
        self.changed.emit()

    def abandon_all(self, chat_id: str) -> None:
        self._waiting = [reading for reading in self._waiting if reading.chat_id != chat_id]
        self._cancel(chat_id)
        self._report_pastes()

    def remove(self, chat_id: str, part: Part) -> None:
        draft = self._get(chat_id)
        if part in draft.attachments:
            self._put(chat_id, Draft(draft.text, tuple(kept for kept in draft.attachments if kept != part)))
            self._drafts.flush()
            self._bridge.watch(self._engine.unsent.detach(chat_id, part))

    def load_thumbnail(self, chat_id: str, part: Part, chip: Chip) -> None:
        """A picture that cannot be read keeps its icon."""

        def draw() -> QImage:
            content = self._engine.chats.read_attachment(chat_id, part.blob)
            return square_thumbnail(content, _THUMBNAIL_PIXELS)

        self._bridge.run(draw, chip.show_thumbnail, lambda _: None, owner=chip)

    def _add(self, reading: _Reading) -> bool:
        if len(self.ready(reading.chat_id)) + len(self.being_read(reading.chat_id)) >= MAX_ATTACHMENTS:
            limit = plural(
                "A message holds up to {count} file. Send it, then attach the rest.",
                "A message holds up to {count} files. Send these, then attach the rest.",
                MAX_ATTACHMENTS,
            )
            self.refused.emit(limit)
            return False
        self._waiting.append(reading)
        self._read_next()
        return True

    def _cancel(self, chat_id: str = "") -> None:
        for reading in self._started.values():
            if chat_id in ("", reading.chat_id):
                reading.job.cancel()

    def _read_next(self) -> None:
        for reading in self._waiting:
            if reading.pasted not in self._started:
                self._started[reading.pasted] = reading
                read = partial(reading.read, reading.job.report)
                self._bridge.run(read, partial(self._store, reading), partial(self._fail, reading))
        if self._started:
            self._ticks.start()
        else:
            self._ticks.stop()
        self._report_pastes()
        self.changed.emit()

    def _report_pastes(self) -> None:
        self._drafts.await_pastes(self, any(reading.pasted for reading in self._waiting))

    def _store(self, reading: _Reading, attachment: Attachment) -> None:
        if reading not in self._waiting:  # It was removed, or its chat is gone.
            self._end(reading)
        elif reading.replaces:
            draft = self._get(reading.chat_id)
            parts = tuple(attachment.part if part == reading.replaces else part for part in draft.attachments)
            self._put(reading.chat_id, Draft(draft.text, parts))
            self._end(reading)
        else:
            stored = self._engine.unsent.attach(reading.chat_id, attachment)
            self._bridge.watch(stored, partial(self._attach, reading), partial(self._fail, reading))

    def _attach(self, reading: _Reading, part: Part) -> None:
        if reading in self._waiting:
            self._put(reading.chat_id, self._get(reading.chat_id).followed_by(Draft("", (part,))))
            if reading.on_attached:
                reading.on_attached(part)
        else:
            self._bridge.watch(self._engine.unsent.detach(reading.chat_id, part))
        self._end(reading)

    def _fail(self, reading: _Reading, error: BaseException) -> None:
        if reading in self._waiting:
            self.refused.emit(error_text(error))
        self._end(reading)

    def _end(self, reading: _Reading) -> None:
        self._waiting = [other for other in self._waiting if other is not reading]
        del self._started[reading.pasted]
        if isValid(self):  # An edit can be given up while its file is read.
            self._read_next()
