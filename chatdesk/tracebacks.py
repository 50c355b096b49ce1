"""Describing an exception without its text, which can quote anything that the code was handling."""

import os
from types import TracebackType

_MAX_CAUSES = 8
_MAX_FRAMES = 60


def describe(error: BaseException) -> str:
    """A traceback without the exception's text or any value."""
    sections: list[str] = []
    cause: BaseException | None = error
    while cause is not None and len(sections) < _MAX_CAUSES:
        sections.append("\n".join([name_of(cause), *_places(cause.__traceback__)[-_MAX_FRAMES:]]))
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        else:
            cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    return "\ncaused by ".join(sections)


def name_of(error: BaseException) -> str:
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return f"{name} ({os.strerror(error.errno)})"
    if isinstance(error, ImportError) and error.name:
        return f"{name} ({error.name})"
    return name


def _places(traceback: TracebackType | None) -> list[str]:
    """Modules rather than paths, which would name the user."""
    places = []
    while traceback is not None:
        frame = traceback.tb_frame
        places.append(f"  {frame.f_globals.get('__name__')}:{traceback.tb_lineno} in {frame.f_code.co_qualname}")
        traceback = traceback.tb_next
    return places
