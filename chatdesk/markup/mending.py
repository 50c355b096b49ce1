"""Where a model plainly means something that CommonMark reads otherwise, the source is mended before it is parsed.

The mends within a segment are marked by noncharacters, and `restored` undoes them. So they need not know what is code.
"""

import re
from itertools import islice
from unicodedata import category

from chatdesk.patterns import lazily

PAD = "\ufdd2"  # The parser takes it for a letter.
_PIPE = "\ufdd3"
_OPENED, _CLOSED = "\ufdd4", "\ufdd5"  # Inside asterisks that stand for underscores.
_OURS = lazily("[\ufdd2-\ufdd5]")
_MOST_FENCES = 2000
_MOST_MARKS = 6000  # Only a huge listing has more in one segment.
_DOCUMENTS = ("markdown", "md", "mdx", "gfm")
_FENCE = lazily(r"(```++|~~~++)([^\n`]{0,200}+)(?![^\n])")
_BACKTICK_FENCE = lazily(r"(````*+)([^\n`]{0,200}+)(?![^\n])")  # With one way to begin, it is found much faster.
_BEFORE_A_FENCE = lazily(r"[ \t>]*+((?:[-*+]|[0-9]{1,9}[.)])[ \t]++)?")
_HUGGED_MARKS = lazily(r"[*~](?<=[^\s*~\\][*~])[*~]{0,2}+(?=[^\s*~])")
_SPACED_MARKS = lazily(r"\*\*(?<=[：。！？，] \*\*)(?=\w)")  # As in **重点： **请.
_UNDERSCORED = lazily(r"__(?<![0-9A-Za-z_\\：:]__)([^\s_，。、；][^_\n]{0,200}+)(?<!\s)__(?![0-9A-Za-z_])")
# As in __init__.py, x.__len__ and __call__(), which are names and not bold words.
PYTHON_NAME = lazily(r"__(?:(?<=\w\.__)[a-z]{2,20}+__|[a-z]{2,20}+__(?=\(|\.[a-z]))")
_TAG_ON_ITS_LINE = lazily(r"(?i)<(?<!\\<)(?=/?(?:details|summary|su[bp]|kbd|[bius]|strong|em|br)(?: open| ?/)?>)")
_DASHES = lazily(r"[ \t>]*+\|?(?>[ \t]*+:?-++:?[ \t]*+(?:\||\Z))++[ \t]*")
_MAYBE_DASHES = lazily(r"\|[ \t]*+:?-|-:?[ \t]*+\|")
_CODE = lazily(r"(?<!`)(`{1,8}+)(?!`).{1,500}?(?<!`)\1(?!`)")
_BARE_PIPE = lazily(r"(?<!\\)\|")


def mended(source: str) -> str:
    source = _HUGGED_MARKS.sub(_padded, _OURS.sub("\ufffd", source), _MOST_MARKS)
    source = _UNDERSCORED.sub(_starred, PYTHON_NAME.sub(f"{PAD}\\g<0>{PAD}", source, _MOST_MARKS), _MOST_MARKS)
    source = with_tags_inline(_SPACED_MARKS.sub(PAD + "**", source))
    return _with_cells_kept(source) if "|" in source and _MAYBE_DASHES.search(source) else source


def with_tags_inline(source: str) -> str:
    """After one that begins a line, all up to the next blank line would be raw HTML."""
    return _TAG_ON_ITS_LINE.sub(PAD + "<", source) if "<" in source else source


def restored(text: str) -> str:
    if text.isascii():
        return text
    return _OURS.sub("", text.replace(_PIPE, "|").replace(f"**{_OPENED}", "__").replace(f"{_CLOSED}**", "__"))


def _starred(pair: re.Match[str]) -> str:
    """Underscores count only beside a space or a sign. With letters all round they are blanks to fill in."""
    words, before = pair[1], pair.string[max(0, pair.start() - 1) : pair.start()]
    if words.isascii() or (before.isalnum() and words[0].isalnum() and words[-1].isalnum()):
        return pair[0]
    return f"**{_OPENED}{words}{_CLOSED}**"


def _padded(marks: re.Match[str]) -> str:
    """Between a sign and a letter, a mark counts only towards the letter. That fails in scripts without spaces."""
    before, after = marks.string[marks.start() - 1], marks.string[marks.end()]
    if before.isascii() and after.isascii():
        return PAD + marks[0] if marks[0] == "**" and before in ":.!?" and after.isalpha() else marks[0]
    if marks[0] == "~" or marks[0].startswith("~~~"):
        return marks[0]
    if after.isalnum() and not before.isalnum() and category(before) not in ("Ps", "Pi"):
        return PAD + marks[0]
    if before.isalnum() and not after.isalnum() and category(after) not in ("Pe", "Pf"):
        return marks[0] + PAD
    return marks[0]


def _with_cells_kept(source: str) -> str:
    """The parser cuts a row at every pipe, even in code, and drops the cells that are then too many."""
    lines, columns = source.split("\n"), 0
    for number, line in enumerate(lines):
        if "|" not in line:
            columns = columns if line.strip(" \t>") else 0
        elif not columns and number and _DASHES.fullmatch(line):
            columns = len(_dividers(line)) + 1
            lines[number - 1] = _without_pipes_in_code(lines[number - 1], columns)
        elif columns and line.count("|") - line.startswith("|") - line.endswith("|") >= columns:
            signs = list(_without_pipes_in_code(line, columns))
            for place in _dividers("".join(signs))[columns - 1 :]:
                signs[place] = _PIPE
            lines[number] = "".join(signs)
    return "\n".join(lines)


def _without_pipes_in_code(row: str, columns: int) -> str:
    if len(_dividers(row)) < columns:  # Its backticks may be cells of their own.
        return row
    return _CODE.sub(lambda code: _BARE_PIPE.sub(_PIPE, code[0]), row)


def _dividers(row: str) -> list[int]:
    """The places of the pipes between its cells."""
    start = len(row) - len(row.lstrip(" \t>"))
    return [pipe.start() for pipe in _BARE_PIPE.finditer(row, start + 1, len(row.rstrip()) - 1)]


def with_fences_nested(text: str) -> str:
    """A code block that holds others gets a longer fence than theirs, as its author should have given it."""
    if "`" not in text:
        return text
    longer: list[tuple[int, int]] = []  # Where to add how many backticks.
    outer: re.Match[str] | None = None
    indent = depth = longest = 0
    is_document = False
    for fence in islice((_FENCE if "~~~" in text else _BACKTICK_FENCE).finditer(text), _MOST_FENCES):
        lead = text[max(0, fence.start() - 40) : fence.start()].rpartition("\n")[2]
        if not (before := _BEFORE_A_FENCE.fullmatch(lead)):
            continue
        language = fence[2].strip().lower()
        if outer is None or (indent and (before[1] or (len(lead) < indent and language))):
            outer, indent, depth, longest, is_document = fence, len(lead), 0, 0, language in _DOCUMENTS
        elif not fence[1].startswith(outer[1]) or len(lead) > indent + 3 or before[1]:
            continue
        elif language or (is_document and not depth and _opens_code(text, fence, len(lead))):
            if outer[1][0] == "`" and indent < (4 if is_document else 1):  # Deeper, it may itself be indented code.
                depth, longest = depth + 1, max(longest, len(fence[1]))
        elif depth:
            depth, longest = depth - 1, max(longest, len(fence[1]))
        else:
            if longest:
                longer += [(end.start(), max(0, longest + 1 - len(end[1]))) for end in (outer, fence)]
            outer = None
    if outer and longest and is_document:  # It is still being written. Other code more likely lacks its end.
        longer.append((outer.start(), longest + 1 - len(outer[1])))
    pieces, done = [], 0
    for place, count in longer:
        pieces += [text[done:place], "`" * count]
        done = place
    return "".join([*pieces, text[done:]])


def _opens_code(text: str, fence: re.Match[str], indent: int) -> bool:
    """A fence without a language opens code if it follows a gap or a colon, and words follow it at once."""
    follows = text.endswith(("\n\n", ":\n"), 0, fence.start() - indent)
    return follows and text[fence.end() + 1 : fence.end() + 2] not in ("", "\n")
