"""The user's own words. Only their code is read as markup: a star or a dash that they typed stays as typed."""

from msgspec.structs import replace

from chatdesk.markup.blocks import Block, Listing, Span, Style, Typed, chunks, listing_blocks
from chatdesk.markup.mending import with_fences_nested
from chatdesk.patterns import lazily

_MOST_LISTINGS = 200
_FENCED = lazily(r"(?m)^ {0,3}(`{3,}+)[ \t]*+([\w+#.-]{0,40})[ \t]*+\n((?>[^`]++|(?!\1`*+[ \t]*+$)`++)*+)`*+[ \t]*+")
_CODE = lazily(r"(?<!`)(`{1,3}+)([^`\n]{1,300}+)\1(?!`)")
_MOST_WITH_CODE = 100_000  # Characters of words in which inline code is looked for.
_FOLDED_LINES, _FOLDED_LENGTH = 10, 700


def prompt_blocks(text: str) -> list[Block]:
    if "```" not in text:
        return _typed(text)
    text = with_fences_nested(text)
    blocks: list[Block] = []
    done = 0
    for _, fenced in zip(range(_MOST_LISTINGS), _FENCED.finditer(text), strict=False):
        blocks += _typed(text[done : fenced.start()].strip("\n"))
        blocks += [replace(block, is_own=True) for block in listing_blocks(fenced[2], fenced[3].removesuffix("\n"))]
        done = fenced.end()
    return blocks + _typed(text[done:].strip("\n"))


def is_long(text: str) -> bool:
    return len(text) > 2 * _FOLDED_LENGTH or text.count("\n") >= 2 * _FOLDED_LINES


def folded_blocks(text: str) -> list[Block]:
    """What a long prompt shows until it is unfolded. A listing that is cut short is still copied whole."""
    text = with_fences_nested(text)
    start = "\n".join(text[:_FOLDED_LENGTH].split("\n")[:_FOLDED_LINES])
    blocks, whole = prompt_blocks(start.rstrip("`\n ") + " …"), _FENCED.finditer(text)
    return [
        replace(block, code=fenced[3].removesuffix("\n"))
        if isinstance(block, Listing) and (fenced := next(whole, None))
        else block
        for block in blocks
    ]


def _typed(text: str) -> list[Block]:
    has_code = len(text) <= _MOST_WITH_CODE and "`" in text
    return [
        Typed(
            spans=_spans(text[start:end]) if has_code else (Span(text[start:end]),),
            first=start == 0,
            last=end == len(text),
            join=join,
        )
        for start, end, join in (chunks(text) if text else ())
    ]


def _spans(words: str) -> tuple[Span, ...]:
    pieces = enumerate(_CODE.split(words))
    return tuple(Span(piece, Style.CODE if place % 3 else Style.PLAIN) for place, piece in pieces if place % 3 != 1)
