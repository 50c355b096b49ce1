"""LaTeX to an outline drawing."""

import re
import warnings
from typing import NamedTuple

from chatdesk.ui.transcript.text.formulas import is_display, latex_of

EM = 20  # The font size that drawings are measured in.
_LARGEST = 200 * EM
_VIEW_BOX = re.compile(r'viewBox="(\S+) (\S+) (\S+) ([^"\s]+)"')
_UNKNOWN_COMMAND = re.compile(r">\\[A-Za-z]")
_BEYOND_THE_FONT = re.compile("[\u0500-\u1dff\u2e80-\ud7ff\uf900-\uffff\U0001f000-\U0010ffff]")
_PAINT = re.compile(r'\b(fill|stroke)="(?!none")[^"]*"')


class Drawing(NamedTuple):
    svg: bytes
    width: float
    ascent: float
    descent: float


def typeset(formula: str) -> Drawing | None:
    """None for a formula that is better shown as its source. Takes some 20 ms: call it off the GUI thread."""
    warnings.filterwarnings("ignore", category=DeprecationWarning, module="zia(math|font)")  # How they load fonts.
    from ziamath.config import config
    from ziamath.tex import tex2mml
    from ziamath.zmath import Latex

    config.svg2 = False  # Qt knows only SVG 1.
    latex, inline = latex_of(formula), not is_display(formula)
    braces = re.sub(r"\\.", "", latex)
    if braces.count("{") != braces.count("}") or _BEYOND_THE_FONT.search(latex):
        return None
    try:
        if _UNKNOWN_COMMAND.search(tex2mml(latex, inline)):
            return None
        svg = Latex(latex, size=EM, inline=inline).svg()
    except Exception:  # The library raises whatever its parsers happen to.
        return None
    box = _VIEW_BOX.search(svg)
    if box is None or "<image" in svg:
        return None
    _, top, width, height = map(float, box.groups())
    if not (0 < width < _LARGEST and 0 < height < _LARGEST / 4):
        return None
    return Drawing(_PAINT.sub(r'\1="black"', svg).encode(), width, -top, height + top)
