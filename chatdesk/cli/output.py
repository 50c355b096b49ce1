"""What commands print: the result on standard output, and everything else on standard error."""

import json
import sys
import time
from datetime import datetime
from typing import Self, TextIO

from chatdesk.jobs import Progress
from chatdesk.session.text import controls_escaped, without_controls
from chatdesk.session.times import in_utc

_REDRAW_SECONDS = 0.1
_LOGGED_SECONDS = 5.0


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    print(controls_escaped(text) if sys.stdout.isatty() else text)


def print_text(text: str, end: str = "\n", file: TextIO | None = None) -> None:
    """A pipe gets the exact text. A terminal gets it without control characters, which it would obey."""
    file = file or sys.stdout
    print(without_controls(text) if file.isatty() else text, end=end, file=file, flush=True)


def note(text: str) -> None:
    print(without_controls(text), file=sys.stderr, flush=True)


def iso_time(timestamp: float) -> str:
    return in_utc(timestamp).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local_time(timestamp: float) -> str:
    try:
        moment = datetime.fromtimestamp(timestamp)
    except (OSError, OverflowError, ValueError):
        moment = in_utc(timestamp).replace(tzinfo=None)
    return moment.isoformat(" ", "minutes")


class ProgressLine:
    """A callback for `Progress`: one line redrawn in place on a terminal, and a line now and then in a log."""

    def __init__(self, label: str = "") -> None:
        self._label = label
        self._in_place = sys.stderr.isatty()
        self._shown_at = time.monotonic()
        self._width = 0

    def __call__(self, progress: Progress) -> None:
        now = time.monotonic()
        if now - self._shown_at < (_REDRAW_SECONDS if self._in_place else _LOGGED_SECONDS):
            return
        self._shown_at = now
        amount = f"{min(100, 100 * progress.done // progress.total)}%" if progress.total else str(progress.done or "")
        line = " ".join(f"{progress.label or self._label} {amount}".split())
        if self._in_place:
            import shutil  # Late: it brings the compression libraries.

            self._draw(without_controls(line)[: shutil.get_terminal_size().columns - 1])
        else:
            note(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        if self._width:
            self._draw("")

    def _draw(self, line: str) -> None:
        print(f"\r{line:<{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(line)
