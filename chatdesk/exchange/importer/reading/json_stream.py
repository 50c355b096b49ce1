"""Reading JSON of any size in small pieces.

The standard decoder does the parsing, a window at a time, so that no call holds the interpreter for long. A value
that does not fit is assembled from its members. Unlike yajl, this takes the lone surrogates, NaN and huge numbers
found in real exports, and can carry on after a damaged value.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from chatdesk.exchange import limits
from chatdesk.exchange.errors import UnreadableError
from chatdesk.exchange.sentences import Sentence
from chatdesk.translation import to_translate

_WINDOW = 200_000  # Characters. Parsing two windows takes about 5 ms.
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_STRING_PIECE = re.compile(r'(?>[^"\\]++|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\[^u])*+', re.DOTALL)
_STRING_OR_BRACKET = re.compile(r'["\[\]{}]')
_HOPELESS_NESTING = 10_000
_DECODE = json.JSONDecoder(strict=False).raw_decode


class BrokenJsonError(UnreadableError):
    """`final` when nothing after it can be read either."""

    def __init__(self, reason: str, final: bool = False) -> None:
        super().__init__(reason)
        self.final = final


class JsonStream:
    def __init__(self, text: TextIO, first_line: int = 1) -> None:
        self._text = text
        self._buffer = ""
        self._position = 0
        self._ended = False
        self._line = first_line
        self._characters = self._commas = 0  # Read for the value in hand, give or take a window.
        self._depth = 0
        self.limited = True  # Whether one value may be only so large.

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while True:
            self._fill()
            self._position = _match_end(_SPACE, self._buffer, self._position)
            if self._ended or len(self._buffer) - self._position >= _WINDOW:
                return self._buffer[self._position : self._position + 1]

    def value(self) -> Any:
        """After an error that is not final, the stream stands behind the broken value."""
        depth, self._characters, self._commas = self._depth, 0, 0
        try:
            return self._value()
        except BrokenJsonError as error:
            error.final = error.final or not self._skip_to(depth)
            raise

    def items(self) -> Iterator[None]:
        """Steps through an array. The caller reads one value at each step."""
        return self._members("]")

    def keys(self) -> Iterator[str]:
        """Steps through an object. The caller reads one value after each key."""
        for _ in self._members("}"):
            if self.peek() != '"':
                raise self._broken()
            key = self._value()
            if self.peek() != ":":
                raise self._broken()
            self._position += 1
            yield key

    def _members(self, closer: str) -> Iterator[None]:
        self._position += 1
        self._depth += 1
        while self.peek() != closer:
            yield
            if self.peek() == ",":
                self._position += 1
            elif self.peek() != closer:
                raise self._broken()
        self._position += 1
        self._depth -= 1

    def _value(self) -> Any:
        """Without recursion, since some programs nest each reply in the message before it."""
        top: list[Any] = []
        unfinished: list[tuple[Any, Iterator[str | None], int]] = [(top, iter([None]), limits.MAX_NESTING)]
        while unfinished:
            holder, steps, deepest = unfinished[-1]
            for key in steps:
                deepest = limits.MAX_REPLY_NESTING if key == "children" else deepest
                value, members = self._whole_or_opened(deepest)
                if key is None:
                    holder.append(value)
                else:
                    holder[key] = value
                if members:
                    unfinished.append((value, members, deepest))
                    break
            else:
                unfinished.pop()
        return top[0]

    def _whole_or_opened(self, deepest: int) -> tuple[Any, Iterator[str | None] | None]:
        first = self.peek()
        self._check_size()
        try:
            value, self._position = _DECODE(self._buffer, self._position)
        except (ValueError, RecursionError):
            pass
        else:
            return value, None
        if first == '"':
            return self._long_string(), None
        if self._depth >= deepest:
            raise BrokenJsonError(nested_beyond(deepest))
        if first == "[":
            return [], self.items()
        if first == "{":
            return {}, self.keys()
        raise self._broken()

    def _long_string(self) -> str:
        pieces, broken = [], False
        for piece in self._string_pieces():
            self._check_size()
            try:
                pieces.append(_DECODE(f'"{piece}"')[0])
            except ValueError:
                broken = True
        if broken:
            raise self._broken()
        return "".join(pieces)

    def _string_pieces(self) -> Iterator[str]:
        self._position += 1
        while True:
            self._fill()
            start, end = self._position, _match_end(_STRING_PIECE, self._buffer, self._position)
            closed = self._buffer.startswith('"', end)
            self._position = end + closed
            yield self._buffer[start:end]
            if closed:
                return
            if self._ended:
                raise _cut_off()

    def _skip_to(self, depth: int) -> bool:
        while depth < self._depth < _HOPELESS_NESTING:
            self._fill()
            found = _STRING_OR_BRACKET.search(self._buffer, self._position)
            if found is None:
                self._position = len(self._buffer)
                if self._ended:
                    return False
            elif found[0] == '"':
                self._position = found.start()
                for _ in self._string_pieces():
                    pass
            else:
                self._position = found.end()
                self._depth += 1 if found[0] in "[{" else -1
        return self._depth == depth and self.peek() in (",", "]", "}")

    def _fill(self) -> None:
        if self._ended or len(self._buffer) - self._position >= _WINDOW:
            return
        more = self._text.read(2 * _WINDOW)
        self._ended = len(more) < 2 * _WINDOW
        self._characters += len(more)
        self._commas += more.count(",")
        self._line += self._buffer.count("\n", 0, self._position)
        self._buffer, self._position = self._buffer[self._position :] + more, 0

    def _check_size(self) -> None:
        if self.limited and (self._characters > limits.MAX_CHAT_CHARACTERS or self._commas > limits.MAX_CHAT_VALUES):
            reason = to_translate("One chat in it is larger than the limit of {size} MB or {values} values.")
            size = limits.MAX_CHAT_CHARACTERS // limits.MEGABYTE
            raise BrokenJsonError(Sentence(reason, size=size, values=limits.MAX_CHAT_VALUES), final=True)

    def _broken(self) -> BrokenJsonError:
        if not self.peek():
            return _cut_off()
        line = self._line + self._buffer.count("\n", 0, self._position)
        return BrokenJsonError(
            Sentence(to_translate("Its JSON is damaged at line {line}. Export it again."), line=line)
        )


def nested_beyond(levels: int) -> str:
    return Sentence(to_translate("Its JSON is nested more than {limit} levels deep, as no chat is."), limit=levels)


def _cut_off() -> BrokenJsonError:
    return BrokenJsonError(to_translate("It is cut off before its end. Copy or export it again."), final=True)


def _match_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
