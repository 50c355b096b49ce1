"""Having a child process read documents, so that no file can hang or crash the app. All of it blocks."""

import queue
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from chatdesk.children import start_child
from chatdesk.documents import frames, limits
from chatdesk.documents.results import NAME, Document, DocumentError, RenderedPage, Sheet
from chatdesk.errors import CancelledByUserError
from chatdesk.jobs import OnProgress, Progress
from chatdesk.session.events import ATTACHMENT, Part
from chatdesk.translation import to_translate, tr

_LOOK_SECONDS = 0.2
# Or glibc hands each page's memory back to the system, and faults it in again: a sixth of the time for a PDF.
_KEEP_MEMORY = {"MALLOC_TOP_PAD_": str(8 << 20)}
_TOO_LARGE = to_translate(
    "“{name}” is damaged, or needs too much memory to read. Save it again, or attach a part of it."
)
_TOO_SLOW = to_translate("“{name}” takes too long to read. Attach a part of it.")


def part_of(document: Document, name: str = "", size: int = 0) -> Part:
    media_type, text, pages, left_out = document
    return Part(ATTACHMENT, text, name, media_type=media_type, size=size, pages=tuple(pages), left_out=tuple(left_out))


class Reader:
    """One child, started when it is first needed and again after a failure. Any thread may call, or `close` it."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._child: _Child | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Returns at once. A call that is under way raises `CancelledByUserError`."""
        self._closed = True
        if child := self._child:
            child.kill()

    def read(self, name: str, content: bytes, on_progress: OnProgress | None = None, ocr: bool = True) -> Document:
        """`on_progress` is called several times a second, and stops the reading by raising."""
        return Document(*self._ask(name, content, "read", [ocr], on_progress)[0])

    def page_sizes(self, name: str, content: bytes) -> list[tuple[float, float]]:
        """The width and height of each page of a PDF, in points."""
        return [(width, height) for width, height in self._ask(name, content, "page_sizes", [])[0]]

    def render(self, name: str, content: bytes, page: int, width: int, passage: str = "") -> RenderedPage:
        """`page` counts from 1. It comes out narrower than `width` where it would have too many pixels."""
        (width, height, marks), pixels = self._ask(name, content, "render", [page, width, passage])
        return RenderedPage(width, height, [tuple(mark) for mark in marks], pixels)

    def sheets(self, name: str, content: bytes, most_rows: int = 5000) -> list[Sheet]:
        """Of a workbook, in the order of its pages; or the one of a CSV file."""
        return [Sheet(*sheet) for sheet in self._ask(name, content, "sheets", [most_rows])[0]]

    def _ask(
        self, name: str, content: bytes, order: str, arguments: list[object], on_progress: OnProgress | None = None
    ) -> tuple[Any, bytes]:
        with self._turn:
            kind, value, payload = "", None, b""
            if not self._closed:
                child = self._child = self._child or _Child()
                try:
                    if not self._closed:  # It may have been while the child started.
                        kind, value, payload = child.ask(content, order, arguments, on_progress or (lambda _: None))
                finally:
                    if kind not in ("done", "refused"):
                        child.kill()
                        self._child = None
        if self._closed:
            raise CancelledByUserError(tr("Cancelled."))
        if kind != "done":
            raise DocumentError((value or tr(_TOO_LARGE)).replace(NAME, name))
        return value, payload


class _Child:
    def __init__(self) -> None:
        try:
            self._process = start_child("documents", **_KEEP_MEMORY)
        except OSError as error:
            raise DocumentError(
                tr("Can't start reading documents: {cause}. Restart chatdesk.", cause=error.strerror)
            ) from None
        self._watched = psutil.Process(self._process.pid)
        self._used_at_first: dict[int, float] = {}  # Wine's count for a new process does not start at nought.
        self._content: bytes | None = None  # What it holds already, so that each page need not send it again.
        self._answers: queue.SimpleQueue[tuple[str, Any, bytes]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, name="documents", daemon=True).start()

    def kill(self) -> None:
        for process in self._family():
            with suppress(psutil.Error):
                process.kill()

    def ask(self, content: bytes, order: str, arguments: list[object], report: OnProgress) -> tuple[str, Any, bytes]:
        assert self._process.stdin
        started = stepped = self._cost()[0]
        try:
            if content is not self._content:
                frames.send(self._process.stdin, "load", [], content)
                self._content = content
            frames.send(self._process.stdin, order, arguments)
        except (OSError, ValueError):
            return "ended", None, b""
        progress, quiet_looks, looked = Progress(0, 0), 0, time.monotonic()
        has_stepped = False
        while True:
            try:
                kind, value, payload = self._answers.get(timeout=_LOOK_SECONDS)
            except queue.Empty:
                quiet_looks += 1
            else:
                if kind != "step":
                    return kind, value, payload
                progress, quiet_looks, has_stepped = Progress(*value), 0, True
            if time.monotonic() - looked < _LOOK_SECONDS:
                continue
            looked = time.monotonic()
            report(progress)
            seconds, memory = self._cost()
            stepped, has_stepped = seconds if has_stepped else stepped, False
            if memory > limits.MAX_MEMORY_BYTES:
                return "ended", tr(_TOO_LARGE), b""
            if (
                seconds - stepped > limits.MAX_STEP_SECONDS
                or seconds - started > limits.MAX_SECONDS
                or quiet_looks * _LOOK_SECONDS > limits.MAX_SILENT_SECONDS
            ):
                return "ended", tr(_TOO_SLOW), b""

    def _family(self) -> list[psutil.Process]:
        """With Tesseract, and on Windows with the real Python behind a launcher."""
        try:
            return [self._watched, *self._watched.children(recursive=True)]
        except psutil.Error:
            return []

    def _cost(self) -> tuple[float, int]:
        """Processor seconds and bytes. Only Linux lets the child limit its own memory. OCR has its own time limit."""
        seconds, memory = 0.0, 0
        for process in self._family():
            with suppress(psutil.Error, OSError):
                memory += process.memory_info().rss
                # By its command, since Wine does not tell a process's name.
                if not any(Path(word).name.startswith("tesseract") for word in process.cmdline()[:1]):
                    used = sum(process.cpu_times()[:2])
                    seconds += used - self._used_at_first.setdefault(process.pid, used)
        return seconds, memory

    def _listen(self) -> None:
        assert self._process.stdout
        with suppress(OSError, ValueError), self._process:
            while answer := frames.receive(self._process.stdout):
                self._answers.put(answer)
        self._answers.put(("ended", None, b""))
