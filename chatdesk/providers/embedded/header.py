"""Reading the start of a GGUF file. The gguf package would take seconds over the vocabulary that follows."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

from chatdesk.errors import InvalidInputError

_STRING, _ARRAY = 8, 9
_FORMATS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_LONGEST_KEY = 65_535
_MOST_ITEMS = 10_000_000


def trained_context(path: Path) -> int:
    """The longest context that the model was trained for. Raises if the file is not a language model."""
    try:
        with path.open("rb") as file:
            magic, version, _, entries = struct.unpack("<4sIQQ", file.read(24))
            for _ in range(min(entries, _MOST_ITEMS) if magic == b"GGUF" and 2 <= version < 100 else 0):
                key, kind = file.read(_count(file, _LONGEST_KEY)), _number(file, "I")
                if key.endswith(b".context_length") and kind in _FORMATS:
                    return max(1, _number(file, _FORMATS[kind]))
                _skip(file, kind)
    except OSError as error:
        raise InvalidInputError(f"Can't read {path.name}: {error.strerror}. Check the file and try again.") from None
    except (struct.error, KeyError, ValueError, OverflowError, RecursionError):
        pass
    raise InvalidInputError(f"{path.name} is not a language model in GGUF format. Choose a model's .gguf file.")


def _number(file: BinaryIO, layout: str) -> int:
    return int(struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))[0])


def _count(file: BinaryIO, most: int = _MOST_ITEMS) -> int:
    if (count := _number(file, "Q")) > most:
        raise ValueError("An impossible length")
    return count


def _skip(file: BinaryIO, kind: int) -> None:
    if kind == _STRING:
        file.seek(_count(file), os.SEEK_CUR)
    elif kind == _ARRAY:
        inner = _number(file, "I")
        for _ in range(_count(file)):
            _skip(file, inner)
    else:
        _number(file, _FORMATS[kind].replace("f", "I").replace("d", "Q"))
