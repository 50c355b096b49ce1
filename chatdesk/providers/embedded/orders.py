"""What the app and its child processes say to each other, a line of JSON at a time."""

import os
import threading

import msgspec


class ServerOrder(msgspec.Struct, frozen=True):
    path: str
    key: str
    context_tokens: int  # For each slot.
    slots: int
    threads: int
    state_folder: str = ""
    projector: str = ""


class Answer(msgspec.Struct, frozen=True):
    version: str = ""
    gpus: tuple[str, ...] = ()
    address: str = ""


class Embedding(msgspec.Struct, frozen=True):
    vector: list[float]  # Of length 1.
    tokens: int


def answer(value: Answer | Embedding) -> None:
    """By descriptor, since a build without a console has no `sys.stdout`."""
    os.write(1, b"\n" + msgspec.json.encode(value) + b"\n")


def read_order() -> bytes:
    line = b""
    while not line.endswith(b"\n") and (piece := os.read(0, 4096)):
        line += piece
    return line


def end_with_parent(folder_to_delete: str = "") -> threading.Thread:
    """Standard input closes however the app ends."""
    import shutil  # Late: it brings the compression libraries.

    def watch() -> None:
        try:
            while os.read(0, 4096):
                pass
            if folder_to_delete:
                shutil.rmtree(folder_to_delete, ignore_errors=True)
        finally:
            os._exit(0)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    return watcher
