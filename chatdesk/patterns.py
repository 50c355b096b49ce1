"""Regular expressions that are compiled when first used. A launch would otherwise compile a hundred, and use few."""

import re
from typing import cast


class _Uncompiled:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        found = vars(self)[name] = getattr(re.compile(self._source, self._flags), name)
        return found


def lazily(source: str, flags: int = 0) -> re.Pattern[str]:
    """Call its own methods: the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Uncompiled(source, flags))
