"""Hosted models' windows, prices and abilities, from the bundled table. Nothing is ever fetched."""

from urllib.parse import urlsplit

import msgspec

from chatdesk.patterns import lazily
from chatdesk.providers.base import ModelInfo
from chatdesk.providers.hosted_models import is_known_as_hosted
from chatdesk.resources import resource_path
from chatdesk.session.library import Connection
from chatdesk.session.prices import Price

_BY_HOST = {
    "api.anthropic.com": "anthropic",
    "api.cerebras.ai": "cerebras",
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "api.openai.com": "openai",
    "api.together.ai": "together_ai",
    "api.together.xyz": "together_ai",
    "api.x.ai": "xai",
    "generativelanguage.googleapis.com": "gemini",
}
_MAKERS = ("openai", "anthropic", "gemini", "xai", "deepseek", "mistral")
_DATE = lazily(r"-(?:\d{4}-\d\d-\d\d|\d{8})$")


class _Row(msgspec.Struct, frozen=True):
    context_tokens: int | None = None
    output_tokens: int | None = None
    sees_images: bool | None = None
    reasons: bool | None = None
    uses_tools: bool | None = None
    price: Price | None = None


class HostedTable:
    """It knows nothing until `read` has been called, so that the GUI thread can ask it."""

    def __init__(self) -> None:
        self._rows: dict[str, _Row] = {}

    def read(self) -> None:
        if not self._rows:
            self._rows = msgspec.json.decode(resource_path("hosted_models.json").read_bytes(), type=dict[str, _Row])

    def completed(self, info: ModelInfo, connection: Connection) -> ModelInfo:
        """With the table's word wherever `info` has none."""
        row = self._find(connection, info.name.lower()) or _Row()
        gaps = {name: getattr(row, name) for name in row.__struct_fields__ if getattr(info, name) is None}
        return msgspec.structs.replace(info, **gaps)

    def _find(self, connection: Connection, name: str) -> _Row | None:
        service = _BY_HOST.get(urlsplit(connection.base_url).hostname or "", connection.preset)
        places = [(service, name)]
        # A gateway passes on the maker's terms. An open model's window and price depend on who runs it.
        if is_known_as_hosted(name):
            places += [(maker, name.rpartition("/")[2]) for maker in _MAKERS]
        keys = (f"{place}/{spelling}" for place, model in places for spelling in (model, _DATE.sub("", model)))
        return next((self._rows[key] for key in keys if key in self._rows), None)
