"""What a chat's stored pictures become in a request, and what they cost."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from chatdesk.errors import ChatdeskError

if TYPE_CHECKING:
    from chatdesk.chat.attachments.pictures import Header
    from chatdesk.chat.context.left_out import Why
    from chatdesk.chat.context.picture_pieces import Grid
    from chatdesk.chat.context.shapes import Context, Piece
    from chatdesk.providers.base import Image
    from chatdesk.session.events import Part
    from chatdesk.vault.service.service import VaultService
    from chatdesk.vault.store.blobs import Blobs

_KEPT_HEADERS = 10_000
_KEPT_COPIES = 128  # Every turn sends a chat's pictures again. The copies are in memory only, until Lock.
_FRAMING_BYTES = 300  # The JSON around a piece, and a note on it.
_AMPLE_PIECE_BYTES = 1_000_000


@dataclass
class _Picture:
    place: int  # Of its piece of the context.
    part: Part
    grid: Grid | None  # None if it cannot be read.
    why: Why | None = None  # It is left out.


class SentPictures:
    """Its methods block, so they belong on a worker. A picture that is lost or unreadable must not end a chat."""

    def __init__(self, service: VaultService) -> None:
        self._service = service
        self._header = lru_cache(_KEPT_HEADERS)(_header)
        self._copy = lru_cache(_KEPT_COPIES)(_copy)
        self._size = lru_cache(_KEPT_HEADERS)(self._encoded_size)

    def counted(self, owner: str, context: Context) -> Context:
        """The context with only the pictures that can go, at what they cost, and a note in place of each other."""
        if not context.has_images:
            return context
        blobs, most = self._blobs(), context.most_picture_pieces
        pictures = [
            _Picture(place, part, self._grid(blobs, owner, part.blob, most))
            for place, piece in enumerate(context.pieces)
            for part in piece.images
        ]
        self._choose(blobs, owner, context, pictures)
        pieces = list(context.pieces)
        for place, own in groupby(pictures, key=lambda picture: picture.place):
            pieces[place] = _with(pieces[place], list(own))
        return replace(context, pieces=tuple(pieces))

    def copy(self, owner: str, blob: str, most_pieces: int) -> tuple[Image, ...]:
        """Empty if there can be none. The original is never sent, since it may say where it was taken."""
        blobs = self._blobs()
        try:
            return self._copy(blobs, owner, blob, most_pieces) if blobs.has(owner, blob) else ()
        except ChatdeskError:
            return ()

    def _choose(self, blobs: Blobs, owner: str, context: Context, pictures: list[_Picture]) -> None:
        """The newest go. The oldest are dropped many at a time, so that the request's start seldom changes."""
        from chatdesk.chat.context.left_out import Why

        limits = context.picture_limits
        slots = limits.count
        room = limits.request_bytes - sum(len(json.dumps(piece.text)) + _FRAMING_BYTES for piece in context.pieces)
        too_many = 0
        for picture in reversed(pictures):
            if picture.grid and not too_many:
                try:
                    size = self._size(blobs, owner, picture.part.blob, context.most_picture_pieces)
                except ChatdeskError:
                    picture.grid = None
                else:
                    slots, room = slots - picture.grid.pieces, room - size
            if picture.grid is None:
                picture.why = Why.UNREADABLE
            elif slots < 0 or room < 0:
                picture.why = Why.NO_ROOM if limits.count else Why.REFUSED
                too_many += picture.grid.pieces
        step = max(1, min(limits.count, limits.request_bytes // _AMPLE_PIECE_BYTES) // 2)
        extra = -too_many % step
        for picture in pictures:
            if extra > 0 and picture.grid and not picture.why and picture.place != pictures[-1].place:
                picture.why, extra = Why.NO_ROOM, extra - picture.grid.pieces

    def _grid(self, blobs: Blobs, owner: str, blob: str, most: int) -> Grid | None:
        from chatdesk.chat.context.picture_pieces import grid_for

        try:
            return grid_for(self._header(blobs, owner, blob), most) if blobs.has(owner, blob) else None
        except ChatdeskError:
            return None

    def _encoded_size(self, blobs: Blobs, owner: str, blob: str, most_pieces: int) -> int:
        """As base64."""
        return sum(len(image.data) * 4 // 3 + _FRAMING_BYTES for image in self._copy(blobs, owner, blob, most_pieces))

    def _blobs(self) -> Blobs:
        return self._service.call(lambda store: store.blobs)


def _with(piece: Piece, pictures: list[_Picture]) -> Piece:
    from chatdesk.chat.context import prompt_text
    from chatdesk.chat.context.left_out import LeftOut
    from chatdesk.chat.context.tokens import IMAGE_TOKENS, estimate_tokens

    images, notes, left_out, count = [], [], list(piece.left_out), 0
    for picture in pictures:
        part, grid = picture.part, picture.grid
        if picture.why:
            left_out.append(LeftOut(part.name, picture.why))
            notes.append(prompt_text.of_file(part) if grid else prompt_text.of_unreadable(part))
        elif grid:
            images.append(part)
            count += grid.pieces
            if grid.pieces > 1:
                notes.append(prompt_text.of_pieces(len(images), grid.columns, grid.rows))
    tokens = piece.tokens + (count - len(pictures)) * IMAGE_TOKENS + sum(map(estimate_tokens, notes))
    text = "\n\n".join(filter(None, [*notes, piece.text]))
    return replace(piece, text=text, tokens=tokens, images=tuple(images), left_out=tuple(left_out))


def _header(blobs: Blobs, owner: str, blob: str) -> Header:
    from chatdesk.chat.attachments.pictures import header_of

    return header_of(blobs.get(owner, blob))


def _copy(blobs: Blobs, owner: str, blob: str, most_pieces: int) -> tuple[Image, ...]:
    from chatdesk.chat.attachments.pictures import header_of
    from chatdesk.chat.context.picture_pieces import grid_for, pieces_of

    content = blobs.get(owner, blob)
    header = header_of(content)
    return pieces_of(content, header, grid_for(header, most_pieces))
