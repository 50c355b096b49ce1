"""A scrap of Markdown as plain words, for titles and snippets. It may begin or end anywhere, so it is not parsed."""

import re
import unicodedata
from contextlib import suppress

from chatdesk.markup import formulas
from chatdesk.markup.mending import PYTHON_NAME
from chatdesk.patterns import lazily

_LINE_MARKS = lazily(r"^[ \t]*(?:(?:#{1,6}|[-*+]|\d{1,3}[.)])[ \t]+|>[ \t]?|\[[ xX]\][ \t]+)+", re.MULTILINE)
_RULE = lazily(r"^[ \t]*[-*_=|:][-*_=|: \t]{2,}$", re.MULTILINE)
_LINK = lazily(r"!?\[([^\]\n]{0,200})\]\([^)\n]*\)")
_CODE_SPAN = lazily(rf"(?<!`)`++([^`\n]++)`+|({PYTHON_NAME.pattern})")
_EMPHASIS = lazily(r"(?<![0-9A-Za-z_*])(\*{1,3}|_{1,3}|~~)(?=[^\s*_])(.{1,200}?)(?<=\S)\1(?![0-9A-Za-z_*(])")
_NOTE_MARKS = lazily(r"(?m)^\[![A-Za-z]{1,20}\][-+]?|^\[\^[\w-]{1,40}\]:|\[\^[0-9]{1,4}\]")
_PAIRED_TAGS = lazily(r"(?i)<(su[bp]|kbd|[bius]|strong|em|code|mark|del|ins|summary)>([^<]{0,300})</\1>")
_BREAKING_TAGS = lazily(r"(?im)^<details(?: open)?>|</details>|<br ?/?>|(?=<summary>)|(?<=</summary>)")
_DEEPEST = 3
_PART = lazily(r"(?:([_^])|\\(?:text|math)[a-z]*+)\{([^{}]*+)\}")
_FRACTION = lazily(r"\\[dt]?frac\{([^{}]*+)\}\{([^{}]*+)\}")
_COMMAND = lazily(r"\\(?:(?:begin|end)\{[a-zA-Z*]++\}|([a-zA-Z]++)|.)|[{}&]")
_SIGNS = {
    "times": "×", "cdot": "·", "pm": "±", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠",
    "approx": "≈", "to": "→", "rightarrow": "→", "infty": "∞", "sum": "∑", "prod": "∏", "int": "∫", "sqrt": "√",
    "partial": "∂", "in": "∈", "lambda": "λ", "dots": "…", "ldots": "…", "cdots": "…", "quad": " ", "qquad": " ",
}  # fmt: skip
_UNSAID = ("text", "math", "left", "right", "operatorname", "displaystyle", "boxed")


def without_markdown(text: str) -> str:
    """A page of search results calls it fifty times, so each pattern waits for a sign that it needs."""
    text = _LINE_MARKS.sub("", _RULE.sub("", text))
    text = (_LINK.sub(r"\1", text) if "](" in text else text).replace("\0", "")
    # Code spans are set aside first, so that `__init__` keeps its underscores.
    spans = _CODE_SPAN.findall(text) if "`" in text or "__" in text else []
    text, found = formulas.set_aside(_CODE_SPAN.sub("\0", text) if spans else text)
    if "[" in text:
        text = _NOTE_MARKS.sub("", text)
    if "<" in text:
        text = _PAIRED_TAGS.sub(r"\2", _PAIRED_TAGS.sub(r"\2", _BREAKING_TAGS.sub(" ", text)))
    for _ in range(2):
        text = _EMPHASIS.sub(r"\2", text) if "*" in text or "_" in text or "~" in text else text
    text, codes = formulas.put_back(text, [*map(formula_in_words, found)]), map("".join, spans)
    return re.sub("\0", lambda _: next(codes), text)


def formula_in_words(formula: str) -> str:
    """Near enough for one line of a list."""
    latex = formulas.latex_of(formula)
    for _ in range(_DEEPEST):
        latex = _PART.sub(lambda part: part[1] + _grouped(part[2]) if part[1] else " " + part[2], latex)
        latex = _FRACTION.sub(lambda parts: "/".join(map(_grouped, parts.groups())), latex)
        latex = re.sub(r"\\sqrt\{([^{}]*+)\}", lambda root: "√" + _grouped(root[1]), latex)
    return " ".join(_COMMAND.sub(_sign, latex).split())


def _grouped(term: str) -> str:
    term = term.strip()
    return term if re.fullmatch(r"\\?\w+", term) else f"({term})"


def _sign(command: re.Match[str]) -> str:
    if not (name := command[1]):
        return {"\\\\": "; ", "\\{": "{", "\\}": "}", "\\%": "%", "\\$": "$"}.get(command[0], "")
    with suppress(KeyError):
        return _SIGNS.get(name) or unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name}")
    return "" if name.startswith(_UNSAID) else name
