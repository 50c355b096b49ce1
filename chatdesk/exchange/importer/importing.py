"""The import. It blocks the calling thread, which does the reading, and reads on while the vault saves a chat."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import msgspec

from chatdesk.documents import media_types
from chatdesk.documents.reader import Reader as DocumentReader
from chatdesk.documents.results import DocumentError
from chatdesk.errors import ChatdeskError, InvalidInputError
from chatdesk.exchange.errors import UnreadableError
from chatdesk.exchange.files import File
from chatdesk.exchange.importer.child import ChildReader, is_worth_a_child
from chatdesk.exchange.importer.filing import Filing
from chatdesk.exchange.importer.placing import Placement, place
from chatdesk.exchange.importer.reader import Reader
from chatdesk.exchange.importer.reading.findings import (
    Blobs,
    Empty,
    ForImport,
    ImportedChat,
    LeftOut,
    LooseItem,
    Skipped,
)
from chatdesk.exchange.importer.reading.packing import belonging_to
from chatdesk.exchange.importer.receipt import Receipt, keep_receipt, undone_ids
from chatdesk.exchange.importer.report import ImportReport, Outcome
from chatdesk.exchange.sealed import Passphrases
from chatdesk.exchange.sentences import Sentence, as_sentence
from chatdesk.jobs import Job, Progress, Steps
from chatdesk.session.events import Message, Part
from chatdesk.session.ids import derived_id
from chatdesk.session.library import Item, NotebookFile
from chatdesk.session.salvage import raw_fields, salvage
from chatdesk.translation import plural, to_translate
from chatdesk.vault.errors import DamagedError
from chatdesk.vault.logs.logfile import Entry
from chatdesk.vault.service.service import VaultService
from chatdesk.vault.store.sessions import check_id
from chatdesk.vault.store.store import Store

_PROGRESS_STEPS = 1_000
_Change = dict[str, object]  # New values for the fields of a part. None takes one away.
_PROGRESS_SECONDS = 0.05
_CHECKPOINT_SECONDS = 10  # After a crash, the import can be undone up to the last of these.
_ITEMS_AT_ONCE = 200
_PREVIEW_MESSAGES = 3_000
_MOST_CHATS_AHEAD, _MOST_BYTES_AHEAD = 16, 2 << 20


def import_chats(
    service: VaultService, paths: Sequence[Path], *, passphrase: str | None = None, copies: bool = False
) -> ImportReport:
    """Raises if it was stopped, or if no path gave anything."""
    report = Importer(service, Passphrases(passphrase), copies=copies).run(paths)
    report.check(len(paths))
    return report


class Importer:
    """Good for one run. A `survey` changes nothing. `copies` brings back chats that were deleted forever.

    A `preview` is a survey that stops after the first few thousand messages.
    A `filing` places and writes the chats of a followed folder. Such a run is not an import that can be undone.
    """

    def __init__(
        self,
        service: VaultService,
        passphrases: Passphrases,
        *,
        survey: bool = False,
        preview: bool = False,
        copies: bool = False,
        filing: Filing | None = None,
    ) -> None:
        self._filing, self._survey, self._preview = filing, survey or preview, preview
        self._service, self._passphrases, self._copies = service, passphrases, copies
        self._reader: Reader | ChildReader = Reader(passphrases)
        self._report, self._receipt = ImportReport(), Receipt()
        self._undone: set[str] = set()
        self._waiting_items: list[Item] = []
        self._underway: deque[tuple[ImportedChat, int, Job[Placement]]] = deque()  # With their sizes.
        self._documents = DocumentReader()
        self._show_progress: Callable[[], object] = lambda: None

    def run(
        self, paths: Sequence[Path | File], on_progress: Callable[[Progress], object] = lambda _: None
    ) -> ImportReport:
        """`on_progress` cancels by raising CancelledByUserError. The report is true however the run ends."""
        try:
            self._undone = set() if self._filing else self._service.call(undone_ids)
            with self._documents:
                for number, path in enumerate(paths):
                    self._read(path, partial(self._progress, number, len(paths)), on_progress)
                    if self._report.is_partial:
                        self._report.may_hold_deleted = self._service.call(_has_deleted_chats)
                        break
        except ChatdeskError as error:
            self._report.stopped_by = error
        for finish in (*[self._count_oldest] * len(self._underway), self._checkpoint):
            try:
                finish()
            except ChatdeskError as error:
                self._report.stopped_by = self._report.stopped_by or error
        return self._report

    def _read(
        self, path: Path | File, progress: Callable[[], Progress], on_progress: Callable[[Progress], object]
    ) -> None:
        shown_at, saved_at = 0.0, time.monotonic()
        first_reason: Skipped | None = None
        gave_something = False
        self._show_progress = lambda: on_progress(progress())
        is_apart = not self._passphrases.latest and is_worth_a_child(path)
        self._reader = ChildReader() if is_apart else Reader(self._passphrases)
        with contextlib.closing(self._reader.findings(path)) as findings:
            for finding in findings:
                self._service.give_way()
                if isinstance(finding, Skipped):
                    first_reason = first_reason or finding
                    self._report.skip(finding)
                elif isinstance(finding, LeftOut):
                    self._report.leave_out(finding)
                elif self._preview and isinstance(finding, ImportedChat) and self._has_seen_enough:
                    self._report.is_partial = True
                    return
                elif finding:
                    gave_something = True
                    self._take(finding)
                if (now := time.monotonic()) - shown_at > _PROGRESS_SECONDS:
                    shown_at = now
                    self._show_progress()
                if now - saved_at > _CHECKPOINT_SECONDS or len(self._waiting_items) >= _ITEMS_AT_ONCE:
                    saved_at = now
                    self._checkpoint()
        while self._underway:
            self._count_oldest()
        if first_reason and not gave_something:
            self._report.refused.append(first_reason)

    @property
    def _has_seen_enough(self) -> bool:
        return self._report.message_count >= _PREVIEW_MESSAGES

    def _progress(self, path_number: int, path_count: int) -> Progress:
        done = round((path_number + self._reader.fraction) * _PROGRESS_STEPS)
        count = self._report.chat_count + len(self._underway)
        return Progress(
            done, path_count * _PROGRESS_STEPS, plural("{count} chat so far", "{count} chats so far", count)
        )

    def _take(self, finding: ForImport) -> None:
        if isinstance(finding, Empty):
            self._report.empty += 1
        elif isinstance(finding, LooseItem):
            self._take_item(finding.item, finding.blobs, even_if_removed=self._copies)
        elif isinstance(finding, ImportedChat):
            try:
                self._take_chat(finding)
            except (InvalidInputError, DamagedError) as error:
                self._report.skip(Skipped(finding.title, str(error)))

    def _take_chat(self, imported: ImportedChat) -> None:
        check_id(imported.id)
        offered = [Entry.from_json(encoded) for encoded in imported.events]
        if not self._survey:
            self._service.wait_for_index()
        if imported.blobs and not self._survey:  # Its files can be read only now, and on this thread.
            while self._underway:
                self._count_oldest()
            placement = self._in_turn(partial(self._place, imported, offered)).result()
            if placement.has_news:
                placement.new = self._with_attachments(imported, placement)
            job = self._in_turn(partial(self._save, placement))
        else:
            job = self._in_turn(lambda store: self._save(self._place(imported, offered, store), store))
        self._underway.append((imported, sum(map(len, imported.events)), job))
        while len(self._underway) > _MOST_CHATS_AHEAD or sum(size for _, size, _ in self._underway) > _MOST_BYTES_AHEAD:
            self._count_oldest()

    def _in_turn(self, work: Callable[[Store], Placement]) -> Job[Placement]:
        """As a long job of one slice, which lets the user's saves and the window's frames go first."""

        def steps(store: Store) -> Steps[Placement]:
            yield from ()
            with store.access.lock.held():
                return work(store)

        return self._service.run_steps(steps)

    def _count_oldest(self) -> None:
        imported, _, job = self._underway.popleft()
        try:
            placement = job.result()
        except (InvalidInputError, DamagedError) as error:
            self._report.skip(Skipped(imported.title, str(error)))
            return
        session_id = placement.session_id
        self._report.count(imported, session_id, placement.outcome, in_trash=placement.in_trash)
        for item in imported.items if placement.outcome is not Outcome.DELETED else ():
            if session_id != imported.id and (moved := belonging_to(session_id, item)) != item:
                item = msgspec.structs.replace(moved, id=derived_id(item.id, session_id))
            self._take_item(item, {}, even_if_removed=placement.outcome is Outcome.ADDED)

    def _place(self, imported: ImportedChat, offered: list[Entry], store: Store) -> Placement:
        if self._filing:
            return self._filing.place(store, imported, offered)
        placement = place(store, imported.id, offered, self._undone, id_was_chosen=imported.id_was_chosen)
        if placement.outcome is Outcome.DELETED and self._copies:
            placement.outcome = Outcome.ADDED
        return placement

    def _save(self, placement: Placement, store: Store) -> Placement:
        if placement.has_news and not self._survey:
            (self._filing.write if self._filing else self._write)(placement, store)
        return placement

    def _write(self, placement: Placement, store: Store) -> None:
        session_id = placement.session_id
        store.sessions.absorb(session_id, placement.new)
        clock = max((entry.event.clock for entry in placement.new), default=0)
        if placement.outcome is Outcome.ADDED and placement.in_trash:
            store.sessions.restore(session_id)
            clock = store.sessions.load(session_id).clock
        if placement.outcome is Outcome.ADDED or session_id in self._receipt.chats:
            self._receipt.chats[session_id] = max(clock, self._receipt.chats.get(session_id, 0))
        else:
            self._receipt.updated += 1

    def _with_attachments(self, imported: ImportedChat, placement: Placement) -> list[Entry]:
        """Stores the files first, so that no saved message ever points at one that is still to come."""
        messages = [entry.event for entry in placement.new if isinstance(entry.event, Message)]
        files = {part.blob: part for message in messages for part in message.parts if part.blob in imported.blobs}
        store = partial(self._store, placement.session_id, blobs=imported.blobs, read=not imported.is_exact)
        stored = {blob: store(part) for blob, part in files.items()}
        changes = {blob: change for blob, change in stored.items() if change}
        return [_amended(changes, entry) for entry in placement.new] if changes else placement.new

    def _store(self, owner: str, part: Part, blobs: Blobs, *, read: bool = True) -> _Change:
        try:
            content = blobs[part.blob]()
        except UnreadableError as error:
            reason = Sentence(to_translate("{reason} Only its name was kept."), reason=as_sentence(str(error)))
            self._report.skip(Skipped(Sentence(to_translate("Attachment {name}"), name=part.name), reason))
            return {"blob": None}
        self._service.call(lambda store: store.blobs.put(owner, content, part.blob))
        if not read or part.text or not media_types.is_document(part.name, content):
            return {}
        try:  # Without OCR, which would make an import take hours.
            return self._documents.read(part.name, content, lambda _: self._show_progress(), ocr=False)._asdict()
        except DocumentError as error:
            return {"left_out": [str(error)]}

    def _take_item(self, item: Item, blobs: Blobs, *, even_if_removed: bool) -> None:
        library = self._service.library
        was_here = library.winner(f"{item.kind}/{item.id}/exists") is not None
        if item.id in self._receipt.items or library.find(type(item), item.id):
            return
        if was_here and not (even_if_removed or item.id in self._undone):
            return
        self._receipt.items[item.id] = item.kind
        self._waiting_items.append(item)
        if isinstance(item, NotebookFile) and item.part.blob in blobs and not self._survey:
            self._store(item.notebook, item.part, blobs)

    def _checkpoint(self) -> None:
        items, self._waiting_items = self._waiting_items, []
        if items and not self._survey:
            self._service.call(lambda store: store.library.put(*items))
        self._report.items += len(items)
        if not (self._survey or self._filing):
            self._service.call(lambda store: keep_receipt(store, self._receipt))


def _has_deleted_chats(store: Store) -> bool:
    return any(store.tombstones.of(name).whole_chat for name in store.tombstones.session_ids)


def _amended(changes: dict[str, _Change], entry: Entry) -> Entry:
    message = entry.event
    if not isinstance(message, Message) or changes.keys().isdisjoint(part.blob for part in message.parts):
        return entry
    # In the JSON, which may hold more than this release can read.
    stored = raw_fields(entry.encoded)
    parts = [_amended_part(changes, part) for part in msgspec.json.decode(stored["parts"], type=list[msgspec.Raw])]
    return Entry.from_json(msgspec.json.encode({**stored, "parts": parts}))


def _amended_part(changes: dict[str, _Change], part: msgspec.Raw) -> object:
    with contextlib.suppress(msgspec.ValidationError):
        if change := changes.get(salvage(part, Part).blob):
            return {name: value for name, value in {**raw_fields(part), **change}.items() if value is not None}
    return part
