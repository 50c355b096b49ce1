"""Setting LaTeX aside before Markdown is parsed, which would eat its backslashes and read its lines as lists."""

import re

from chatdesk.patterns import lazily

MAX_FORMULA = 3000
OPEN, CLOSE = "\ufdd0", "\ufdd1"  # Noncharacters, which Unicode reserves for uses like this one.
PLACEHOLDER = lazily(f"{OPEN}([0-9]+){CLOSE}")

_INSIDE = r"(?!\n[ \t>]*\n|~~~)"  # A formula never leaves its paragraph, nor reaches into code.
_ENVIRONMENTS = "equation|align|aligned|alignat|gather|gathered|multline|eqnarray|split|cases|array|[pbBvV]?matrix"
_CODE_OR_FORMULA = rf"""(?x)
    (?<![^\n])(?P<fence>`{{3,}}+|~{{3,}}+)[^\n`]{{0,200}}(?=\n)(?s:.*?)(?:\n[ \t]*+(?P=fence)[`~]*|\Z)
    # A fence in a list or a quote also ends with its container.
    | (?<=[ \t>])(?P<inner>`{{3,}}+|~{{3,}}+)[^\n`]{{0,200}}(?=\n)(?s:.*?)(?:\n(?=[^\s>])|\n[ \t>]*+(?P=inner)[`~]*|\Z)
    | (?<!`)(?P<ticks>`{{1,8}}+)[^\n]{{1,500}}?(?<!`)(?P=ticks)(?!`)
    | \\[\\$]
    | (?P<formula>
        \$\$ (?>{_INSIDE}(?:\\.|[^`$\\]|\\\n)){{1,{MAX_FORMULA}}}+ \$\$
      | \\\[ (?![0-9,\ ]+\\\]|[A-Za-z\ ]{{4,}}\\\]) (?>{_INSIDE}(?:\\[^\[\]]|[^`\\])){{1,{MAX_FORMULA}}}+ \\\]
      | \\\( (?>{_INSIDE}(?:\\[^()]|[^`\\])){{1,{MAX_FORMULA}}}+ \\\)
      | \\begin\{{(?P<name>(?:{_ENVIRONMENTS})\*?)\}}
        (?>{_INSIDE}(?!\\(?:begin|end)\{{(?P=name)\}})[^`]){{1,{MAX_FORMULA}}}+ \\end\{{(?P=name)\}}
      # Prices and shell variables stay text: dollars hug their formula, and no letter or digit touches them outside.
      | (?<![0-9A-Za-z$]) \$ (?![\s,.;:)]) (?>\\.|[^`$\\\n]){{1,{MAX_FORMULA}}}+ (?<![\s(]) \$ (?![0-9A-Za-z{{(])
    )
"""
_QUOTE_MARKS = lazily(r"\n(?:[ \t]*>)+")


def set_aside(source: str) -> tuple[str, list[str]]:
    """The source with a numbered placeholder for each formula, and the formulas with their delimiters."""
    source = source.replace(OPEN, "\ufffd")
    formulas: list[str] = []

    def replace(match: re.Match[str]) -> str:
        if not match["formula"]:
            return match[0]
        line = source[source.rfind("\n", 0, match.start()) + 1 : match.start()] if "\n" in match[0] else ""
        formulas.append(_QUOTE_MARKS.sub("\n", match[0]) if line.lstrip().startswith(">") else match[0])
        return f"{OPEN}{len(formulas) - 1}{CLOSE}"

    if "$" in source or "\\(" in source or "\\[" in source or "\\end{" in source:
        return re.sub(_CODE_OR_FORMULA, replace, source), formulas
    return source, formulas


def put_back(text: str, formulas: list[str]) -> str:
    """For what turned out to be code or an address."""
    return PLACEHOLDER.sub(lambda match: formula_at(match[1], formulas), text) if formulas else text


def formula_at(number: str, formulas: list[str]) -> str:
    # An entity such as &#xFDD0; can spell a placeholder that was never made.
    return formulas[int(number)] if len(number) < 9 and int(number) < len(formulas) else "\ufffd"


def is_display(formula: str) -> bool:
    return formula.startswith(("$$", "\\[", "\\begin"))


def latex_of(formula: str) -> str:
    if formula.startswith("\\begin"):
        return formula
    width = 2 if formula.startswith(("$$", "\\")) else 1
    return formula[width:-width].strip()
