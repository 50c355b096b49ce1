"""Importing PySide without three costs that would be a quarter of the launch. Nothing behaves differently for it."""

import builtins
import enum
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

_HUGE_PATTERN = 5000  # Characters.
_KINDS = (enum.Enum, enum.IntEnum, enum.Flag, enum.IntFlag)


class _LatePattern:
    """Compiled when one of its methods is called. PySide takes the methods long before that."""

    def __init__(self, compile_it: Callable[[], re.Pattern[str]]) -> None:
        self._compile_it = compile_it

    def __getattr__(self, name: str) -> Any:
        return lambda *arguments, **options: getattr(self._compile_it(), name)(*arguments, **options)


def load_qt() -> None:
    _make_enums_quickly()
    with _huge_patterns_compiled_late():
        import PySide6.QtCore  # noqa: F401
    # PySide hooks every import to read the module's source, in case that uses `__feature__`. None of ours does.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


@contextmanager
def _huge_patterns_compiled_late() -> Iterator[None]:
    """PySide has three, for wording errors and writing stubs."""
    compile_now = re.compile

    def compile_late(pattern: Any, flags: int = 0) -> Any:
        is_huge = isinstance(pattern, str) and len(pattern) > _HUGE_PATTERN
        return _LatePattern(partial(compile_now, pattern, flags)) if is_huge else compile_now(pattern, flags)

    re.compile = compile_late
    try:
        yield
    finally:
        re.compile = compile_now


def _make_enums_quickly() -> None:
    """PySide makes 4,000 enum members as classes come into use. Python has a quicker way, which it keeps for its own.

    Both names are private, so a Python without them goes the usual way.
    """
    create, simple_enum = getattr(enum.EnumType, "_create_", None), getattr(enum, "_simple_enum", None)
    if create is None or simple_enum is None:
        return

    def create_quickly(base: type, *arguments: Any, **options: Any) -> Any:
        match arguments:
            case (str(name), list([(str(), int()), *_] as members)) if base in _KINDS:
                if not any(map(options.get, ("module", "qualname", "type"))):
                    return simple_enum(base, boundary=options.get("boundary"))(type(name, (), dict(members)))
        return create(base, *arguments, **options)

    enum.EnumType._create_ = create_quickly  # type: ignore[attr-defined]
