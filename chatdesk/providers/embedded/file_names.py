"""What the name of a GGUF file says: its precision, its place in a split model, and whether it is a model at all."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from chatdesk.patterns import lazily

_PART = lazily(r"-\d{5}-of-(?!00000)(\d{5})(?=\.gguf$)", re.ASCII | re.IGNORECASE)
_PRECISION = lazily(r"(?<![a-z0-9])(?:[it]?q\d(?:_(?:\d|k|nl|x*[sml]))*|(?:bf|fp?|mxfp|nvfp)\d+)(?![a-z0-9])")
_PROJECTOR = lazily(r"mmproj|(?<![a-z])projector(?![a-z])")
# Draft models only guess ahead for a real one. In the middle of a name, "MTP" describes a whole model.
_DRAFT = lazily(r"(?<![a-z])draft(?![a-z])|(?:^|/)(?:mtp|eagle3|dflash)[-_/]")
_SAYS_NOTHING = {"", "mmproj", "projector", "vision", "model", "ggml", "gguf", "ud", "moe", "i1", "imat", "imatrix"}
_PROJECTOR_PRECISIONS = ("f16", "bf16", "q8_0")


def model_name(path: str) -> str:
    return PurePosixPath(_PART.sub("", path)).stem


def parts_of(path: str) -> list[str]:
    """Every file of the model that `path` belongs to, in order. llama.cpp finds the rest from the first one's name."""
    if not (match := _PART.search(path)):
        return [path]
    start, end = path[: match.start()], path[match.end() :]
    return [f"{start}-{number:05}-of-{match[1]}{end}" for number in range(1, int(match[1]) + 1)]


def precision_of(path: str) -> str:
    """In lower case, such as q4_k_m. The last one counts: a name may also say what the model was made from."""
    found = _PRECISION.findall(path.lower())
    return str(found[-1]).replace("fp16", "f16").replace("fp32", "f32") if found else ""


def is_precision(text: str) -> bool:
    return _PRECISION.fullmatch(text.lower()) is not None


def is_projector(path: str) -> bool:
    return path.lower().endswith(".gguf") and _PROJECTOR.search(path.lower()) is not None


def is_model(path: str) -> bool:
    lower = path.lower()
    is_imatrix = "imatrix" in PurePosixPath(lower).name and not precision_of(lower)
    return lower.endswith(".gguf") and not (is_projector(path) or is_imatrix or _DRAFT.search(lower))


def projectors_for(model: str, paths: Collection[str], *, one_publisher: bool) -> list[str]:
    """Likeliest first. Among a user's own files, one that names no model could be for any of them."""
    own, folder = _words(model), PurePosixPath(model).parent
    is_alone = all(_words(path) == own for path in paths if is_model(path))

    def belongs(projector: str) -> bool:
        if one_publisher and is_alone:
            return True
        if words := _words(projector):
            return words <= own
        return (one_publisher or is_alone) and PurePosixPath(projector).parent in (folder, *folder.parents)

    def rank(projector: str) -> tuple[int, bool, int, str]:
        order = (*_PROJECTOR_PRECISIONS, precision_of(projector)).index(precision_of(projector))
        return -len(_words(projector) & own), PurePosixPath(projector).parent != folder, order, projector

    return sorted((path for path in paths if is_projector(path) and belongs(path)), key=rank)


def _words(path: str) -> set[str]:
    name = re.sub(r"_(?=[it]?q\d|b?f\d)", "-", model_name(path).lower())
    return set(re.split(r"[\W_]+", _PRECISION.sub("", name))) - _SAYS_NOTHING
