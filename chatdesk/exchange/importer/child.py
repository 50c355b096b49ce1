"""Reading a large export in a child process, so that saving and indexing have the interpreter to themselves.

The child runs the same `Reader`. Its findings come through a pipe, which holds it back until they are wanted.
"""

import contextlib
import gc
import logging
import pickle
import sys
import time
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from chatdesk.children import running_child
from chatdesk.errors import ChatdeskError
from chatdesk.exchange.errors import UnreadableError
from chatdesk.exchange.files import File, files_at
from chatdesk.exchange.importer.reader import Reader
from chatdesk.exchange.importer.reading.findings import Blobs, ForImport, ImportedChat, LooseItem
from chatdesk.exchange.sealed import Passphrases
from chatdesk.translation import tr

_WORTH_A_CHILD_BYTES = 4 << 20
_SIGN_OF_LIFE_SECONDS = 0.05
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class ReadingEndedError(ChatdeskError):
    def __init__(self, not_started: OSError | None = None) -> None:
        super().__init__(
            tr("Can't start reading the export: {cause}. Restart chatdesk.", cause=not_started.strerror)
            if not_started
            else tr("Reading the export was cut off, as happens when memory runs out. Import it again to get the rest.")
        )


def is_worth_a_child(path: Path | File) -> bool:
    """Not a link, since one such as /dev/stdin means something else in another process."""
    with contextlib.suppress(UnreadableError):
        if isinstance(path, Path) and sum(file.size for file in files_at(path)) >= _WORTH_A_CHILD_BYTES:
            return not (path.expanduser().is_symlink() or path.is_relative_to("/dev/fd"))
    return False


class ChildReader:
    """Like a `Reader` that has no passphrase. A finding's blobs can be fetched until the next one is asked for."""

    def __init__(self) -> None:
        self.fraction = 0.0

    def findings(self, path: Path | File) -> Generator[ForImport | None, None, None]:
        with contextlib.ExitStack() as ending:
            try:
                child = ending.enter_context(running_child("import"))
            except OSError as error:
                raise ReadingEndedError(error) from None
            assert child.stdout and child.stdin
            pipes = _Pipes(child.stdout, child.stdin)
            pipes.send(path)
            while message := pipes.receive():
                self.fraction, finding, blobs = message
                if blobs:
                    finding.blobs = {blob: partial(_fetch, pipes, blob) for blob in blobs}
                yield finding
                if blobs:
                    pipes.send(None)


class _Pipes:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        try:
            pickle.dump(message, self._outgoing)
            self._outgoing.flush()
        except OSError:
            raise ReadingEndedError from None

    def receive(self) -> Any:
        try:
            while isinstance(message := pickle.load(self._incoming), logging.LogRecord):
                logging.getLogger(message.name).handle(message)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ReadingEndedError from None
        return message


def _fetch(pipes: _Pipes, blob: str) -> bytes:
    pipes.send(blob)
    content: bytes | str = pipes.receive()
    if isinstance(content, str):
        raise UnreadableError(content)
    return content


class _LogToParent(logging.Handler):
    def __init__(self, pipes: _Pipes) -> None:
        super().__init__()
        self._pipes = pipes

    def emit(self, record: logging.LogRecord) -> None:
        plain = {"msg": record.getMessage(), "args": (), "exc_info": None}
        self._pipes.send(logging.makeLogRecord(vars(record) | plain))


def main(_arguments: list[str]) -> None:
    """Ends when the parent does, since its next message then finds the pipe closed."""
    pipes, sys.stdout = _Pipes(sys.stdin.buffer, sys.stdout.buffer), sys.stderr
    logging.getLogger("chatdesk").addHandler(_LogToParent(pipes))
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    reader, path, sent_at = Reader(Passphrases()), pipes.receive(), 0.0
    for finding in reader.findings(path):
        if isinstance(finding, ImportedChat | LooseItem) and finding.blobs:
            pipes.send((reader.fraction, replace(finding, blobs={}), list(finding.blobs)))
            _serve(pipes, finding.blobs)
        elif finding is not None or time.monotonic() - sent_at > _SIGN_OF_LIFE_SECONDS:
            pipes.send((reader.fraction, finding, []))
            sent_at = time.monotonic()
    pipes.send(None)


def _serve(pipes: _Pipes, blobs: Blobs) -> None:
    while (blob := pipes.receive()) is not None:
        try:
            pipes.send(blobs[blob]())
        except UnreadableError as error:
            pipes.send(str(error))
