"""How many pictures a request may hold, by each service's documentation and by what a server has refused."""

import time

from msgspec import Struct
from msgspec.structs import replace

from chatdesk.providers.services import ANTHROPIC, GEMINI
from chatdesk.session.library import Connection
from chatdesk.session.values import ModelRef

_MB = 1_000_000
_REMEMBERED_SECONDS = 1800  # A local server may be started again with another model or a projector.


class PictureLimits(Struct, frozen=True):
    """The defaults are the strictest of the three large APIs, since a relay may stand before any of them."""

    count: int = 100
    request_bytes: int = 20 * _MB
    in_replies: bool = False  # Whether a picture may stand in the model's own turn.


_OF_API = {ANTHROPIC: PictureLimits(100, 32 * _MB), GEMINI: PictureLimits(3000, 20 * _MB, in_replies=True)}
_OF_SERVICE = {
    "openai": PictureLimits(500, 50 * _MB),
    "azure": PictureLimits(10),
    "mistral": PictureLimits(8),
    "groq": PictureLimits(5, 4 * _MB),
}


class KnownPictureLimits:
    def __init__(self) -> None:
        self._learnt: dict[ModelRef, tuple[int, float]] = {}

    def of(self, connection: Connection | None, ref: ModelRef) -> PictureLimits:
        stated = (_OF_SERVICE.get(connection.preset) or _OF_API.get(connection.api)) if connection else None
        limits = stated or PictureLimits()
        count, until = self._learnt.get(ref, (0, 0.0))
        return replace(limits, count=count) if time.monotonic() < until else limits

    def learn(self, ref: ModelRef, count: int) -> None:
        self._learnt[ref] = count, time.monotonic() + _REMEMBERED_SECONDS
