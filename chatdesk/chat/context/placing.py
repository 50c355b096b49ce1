"""Where fetched passages go in a request: inside their prompt, where later requests repeat them for the caches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from chatdesk.chat.context.shapes import Context, Kind, Piece
from chatdesk.chat.context.tokens import estimate_tokens
from chatdesk.session.events import ASSISTANT, USER, Citation, Message
from chatdesk.session.excerpts import Excerpt
from chatdesk.session.titles import one_line

_MOST_KEPT = 64  # About 20,000 tokens. Even where there is room, each request pays for them.


def piece_of(excerpt: Excerpt, prompt: str = "") -> Piece:
    cited, title = excerpt.cited, one_line(excerpt.title[-120:]).replace('"', "'")
    if excerpt.role:
        speaker = "you" if excerpt.role == ASSISTANT else "the user"
        where = f"another conversation, “{title}”" if cited.chat else "earlier in this conversation"
        origin = f'from="{where}" said_by="{speaker}"'
    else:
        origin = f'file="{title}"' + (f' page="{cited.page}"' if cited.page else "")
    text = f"<excerpt {origin}>\n{excerpt.text}\n</excerpt>"
    return Piece(Kind.PASSAGE, text, estimate_tokens(text) + 2, name=excerpt.title, role=USER, prompt=prompt)


def cited_before(live: Sequence[Message]) -> dict[str, list[Citation]]:
    """What went with each prompt, as its replies record it. Once there are too many, it starts afresh."""
    by_prompt: dict[str, list[Citation]] = {}
    distinct: set[Citation] = set()
    prompt = ""
    for message in live:
        if message.role == USER:
            prompt = message.id
        elif passages := [cited for cited in message.citations if cited.is_passage]:
            if len(distinct) > _MOST_KEPT:
                by_prompt, distinct = {}, set()
            by_prompt.setdefault(prompt, []).extend(passages)
            distinct.update(passages)
    return by_prompt


def with_passages(context: Context, by_prompt: Mapping[str, Sequence[Excerpt]], room: int | None) -> Context:
    """Each goes once. Where a prompt finds the `room` used up, all the earlier ones make way at once."""
    kept: dict[Citation, Piece] = {}
    used = context.tokens - sum(piece.tokens for piece in context.pieces)
    kept_tokens, made_way = 0, False
    for piece in context.pieces:
        used += piece.tokens
        if piece.kind is not Kind.MESSAGE or piece.role != USER:
            continue
        own = by_prompt.get(piece.id, ())
        new = {excerpt.cited: piece_of(excerpt, piece.id) for excerpt in own if excerpt.cited not in kept}
        kept_tokens += sum(passage.tokens for passage in new.values())
        made_way = bool(kept) and room is not None and used + kept_tokens > room
        if made_way:
            kept = {excerpt.cited: piece_of(excerpt, piece.id) for excerpt in own}
            kept_tokens = sum(passage.tokens for passage in kept.values())
        else:
            kept |= new
    before: dict[str, list[Piece]] = {}
    for passage in kept.values():
        before.setdefault(passage.prompt, []).append(passage)
    pieces = (
        each
        for piece in context.pieces
        for each in ((*before.get(piece.id, ()), piece) if piece.kind is Kind.MESSAGE else (piece,))
    )
    return replace(context, pieces=tuple(pieces), starts_anew=context.starts_anew or made_way)
