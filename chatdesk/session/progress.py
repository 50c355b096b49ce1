"""How long jobs report on themselves."""

from collections.abc import Generator
from typing import NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    done: int
    total: int  # 0 while it is unknown.
    label: str = ""


# A job in slices. It yields between them, is cancelled by being closed there, and returns its result.
Steps: TypeAlias = Generator[Progress, None, T]


def finish(steps: Steps[T]) -> T:
    """Run every step here and now."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            result: T = stop.value
            return result
