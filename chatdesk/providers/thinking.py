"""Telling reasoning from text where a server leaves both in one stream."""

import re
from collections.abc import Callable, Iterable
from typing import TypeAlias

from chatdesk.patterns import lazily
from chatdesk.providers.base import ReasoningDelta, TextDelta, TextWasReasoning

Delta: TypeAlias = TextDelta | ReasoningDelta | TextWasReasoning

_PAIRS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
}
# The harmony format of gpt-oss: messages that each have a header, which names a channel.
_HEADER_STARTS, _HEADER_END, _LONGEST_HEADER = ("<|start|>", "<|channel|>"), "<|message|>", 200
_MESSAGE_ENDS = ("<|end|>", "<|return|>", "<|call|>")
_TO_FINAL_CHANNEL = "<|end|><|start|>assistant<|channel|>final<|message|>"
_BEFORE_A_MENTION = lazily(r"""(?:[ \t"'“„«(\[\\]|\s(?:[*_]{1,3}|\|)|<(?:code|kbd|pre|b|em)>)\Z""")
_MENTION_REACH = 6  # Characters.
_BLANKS = lazily(r"\s*")
_MARKDOWN = lazily(r"`+|~+|\n|[^`~\n]+")
_THINKS_UNTAGGED = lazily(r"\br1\b|qwq|thinking", re.I)


class _Tags:
    def __init__(self, tags: Iterable[str]) -> None:
        tags = list(tags)
        self.pattern = lazily("|".join(map(re.escape, tags)))
        self._beginnings = {tag[:size] for tag in tags for size in range(1, len(tag))}
        self._longest = max(map(len, tags))

    def begun_at(self, text: str, start: int) -> int:
        """Where the end of the text may be the beginning of a tag. Otherwise its length."""
        places = range(max(start, len(text) - self._longest), len(text))
        return next((at for at in places if text[at] in "<[◁" and text[at:] in self._beginnings), len(text))


_OPENINGS = _Tags([*_PAIRS, *_HEADER_STARTS])
_CLOSINGS = {opening: _Tags([closing]) for opening, closing in _PAIRS.items()}
_ENDS = _Tags(_MESSAGE_ENDS)
_ANY = _Tags([*_PAIRS, *_HEADER_STARTS, *_PAIRS.values(), _TO_FINAL_CHANNEL])


class _Code:
    """Follows Markdown far enough to tell whether what comes next is code."""

    def __init__(self) -> None:
        self.last = ""
        self._mark, self._marks, self._marks_open_line = "", 0, False  # A run of backticks or tildes.
        self._fence: tuple[str, int] | None = None
        self._span = self._indent = 0
        self._line_is_blank, self._fence_is_new = True, False

    @property
    def is_open(self) -> bool:
        self._end_run()
        return bool(self._fence or self._span) or self._indent >= 4

    def read(self, text: str) -> None:
        self.last = text[-1:] or self.last
        for token in _MARKDOWN.findall(text):
            if token[0] != self._mark:
                self._end_run()
            if token[0] in "`~":
                if not self._marks:
                    self._mark, self._marks_open_line = token[0], self._line_is_blank
                self._marks += len(token)
                self._line_is_blank = False
            elif token == "\n":
                self._span = self._indent = 0
                self._line_is_blank, self._fence_is_new = True, False
            elif self._line_is_blank:
                words = token.lstrip(" \t>")
                margin = token[: len(token) - len(words)]
                self._indent += len(margin) + 3 * margin.count("\t")
                self._line_is_blank = not words

    def _end_run(self) -> None:
        mark, count = self._mark, self._marks
        self._mark, self._marks = "", 0
        if self._fence:
            if mark == self._fence[0] and count >= self._fence[1] and (self._marks_open_line or self._fence_is_new):
                self._fence = None
        elif self._span:
            self._span = 0 if (mark, count) == ("`", self._span) else self._span
        elif count >= 3:
            self._fence, self._fence_is_new = (mark, count), True
        elif mark == "`":
            self._span = count


class ThinkSplitter:
    """An opening tag counts only at the start of the reply, so that a model can still write about such tags.

    Some templates open the tag in the prompt. A closing tag outside code then makes reasoning of all before it.
    """

    def __init__(self) -> None:
        self._held, self._at = "", 0  # What is not passed on yet begins at `_at`.
        self._blanks: list[str] = []  # Those before a possible tag. Apart, so that they are not read again and again.
        self._out: list[Delta] = []
        self._doubted: list[str] | None = []  # The text so far, while it may still turn out to be reasoning.
        self._code, self._closing = _Code(), _ENDS
        self._after_tag = self._has_answered = False
        self._step: Callable[[], bool] = self._between  # True if the next step may go on at once.

    def settle(self) -> None:
        """The server tells reasoning from text itself, so text is text."""
        self._doubted = None

    def feed(self, text: str) -> list[Delta]:
        self._held += text
        while self._step():
            pass
        self._held, self._at = self._held[self._at :], 0
        out, self._out = self._out, []
        return [delta for delta in out if delta.text]

    def flush(self) -> list[Delta]:
        """What was held back in case it became a tag."""
        held = self._take(len(self._held))
        if self._step == self._thinking:
            return [ReasoningDelta(held)] if held else []
        if self._after_tag and self._step == self._between and (not held or held.startswith("<|")):
            return []  # Blanks, or a header that was cut off.
        held = self._leading_blanks() + held
        return [TextDelta(held)] if held else []

    def _between(self) -> bool:
        self._blanks.append(self._take_blanks())
        text, at = self._held, self._at
        opening = _OPENINGS.pattern.match(text, at)
        if opening and opening[0] in _PAIRS:
            return self._open(opening.end(), self._before_thought, _CLOSINGS[opening[0]])
        if opening and (end := text.find(_HEADER_END, at, at + _LONGEST_HEADER)) >= 0:
            step = self._before_thought if "analysis" in text[at:end] else self._in_message
            return self._open(end + len(_HEADER_END), step, _ENDS)
        if len(text) - at < _LONGEST_HEADER if opening else _OPENINGS.begun_at(text, at) == at:
            return False
        self._say(self._leading_blanks())
        self._step = self._answering
        return True

    def _open(self, end: int, step: Callable[[], bool], closing: _Tags) -> bool:
        self._at, self._step, self._closing, self._code = end, step, closing, _Code()
        self._blanks, self._doubted, self._after_tag = [], None, True
        if step == self._in_message and self._has_answered:
            self._say("\n\n")
        return True

    def _before_thought(self) -> bool:
        self._take_blanks()
        if self._at < len(self._held):
            self._step = self._thinking
        return self._step == self._thinking

    def _thinking(self) -> bool:
        tag, thought = self._up_to(self._closing)
        self._out.append(ReasoningDelta(thought))
        # Reasoning often leaves code unclosed, so only a tag straight after an opening backtick is a quotation.
        if tag and self._code.last == "`" and self._code.is_open:
            self._code.read(tag)
            self._out.append(ReasoningDelta(tag))
        elif tag:
            self._step = self._between
        return bool(tag)

    def _in_message(self) -> bool:
        tag, words = self._up_to(_ENDS)
        self._say(words)
        if tag and self._code.last != "`" and not self._code.is_open:
            self._step = self._between
        elif tag:
            self._quote(tag)
        return bool(tag)

    def _answering(self) -> bool:
        if self._doubted is None:
            self._say(self._take(len(self._held)))
            return False
        tag, words = self._up_to(_ANY)
        self._say(words)
        if not tag:
            return False
        if self._code.is_open:
            self._quote(tag)
        elif _OPENINGS.pattern.match(tag):
            self._quote(tag)
            self._doubted = None  # A closing tag would be this one's.
        elif self._doubted and _BEFORE_A_MENTION.search(_end_of(self._doubted)):
            self._quote(tag)
        else:
            self._take_back(self._doubted)
            self._open(self._at, self._in_message if tag == _TO_FINAL_CHANNEL else self._between, _ENDS)
        return True

    def _take_back(self, said: list[str]) -> None:
        thought, unsent = "".join(said), sum(len(delta.text) for delta in self._out)
        self._out = [TextWasReasoning(thought) if len(thought) > unsent else ReasoningDelta(thought.strip())]
        self._has_answered = False

    def _up_to(self, tags: _Tags) -> tuple[str, str]:
        """The next tag, if it has arrived whole, and the words before it."""
        found = tags.pattern.search(self._held, self._at)
        end = found.start() if found else len(self._held)
        begun = tags.begun_at(self._held, self._at)
        if begun < end:  # What was found, if anything, may be the middle of a longer tag.
            found, end = None, begun
        self._code.read(words := self._take(end))
        self._at = found.end() if found else end
        return found[0] if found else "", words

    def _quote(self, tag: str) -> None:
        self._code.read(tag)
        self._say(tag)

    def _say(self, words: str) -> None:
        self._out.append(TextDelta(words))
        self._has_answered |= bool(words)
        if words and self._doubted is not None:
            self._doubted.append(words)

    def _take(self, end: int) -> str:
        taken, self._at = self._held[self._at : end], end
        return taken

    def _take_blanks(self) -> str:
        blanks = _BLANKS.match(self._held, self._at)
        assert blanks
        return self._take(blanks.end())

    def _leading_blanks(self) -> str:
        blanks, self._blanks = "".join(self._blanks), []
        self._code.read(blanks)
        return blanks.lstrip("\r\n") if self._after_tag else blanks


def _end_of(pieces: list[str]) -> str:
    """The start of the reply counts as the start of a line."""
    return "".join(["\n", *pieces[-_MENTION_REACH:]])[-_MENTION_REACH:]


def answer_in(text: str) -> str:
    """A stored reply without the reasoning that release 1.0, or another program, left in its text."""
    if not (("<" in text or "THINK]" in text or "◁" in text) and _ANY.pattern.search(text)):
        return text
    splitter = ThinkSplitter()
    return "".join(delta.text for delta in (*splitter.feed(text), *splitter.flush()) if isinstance(delta, TextDelta))


def may_think_untagged(model: str) -> bool:
    """Whether the name is that of a family whose template opens the tag in the prompt."""
    return bool(_THINKS_UNTAGGED.search(model))
