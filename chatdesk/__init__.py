"""chatdesk: chat with language models and keep the history encrypted."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chatdesk.api import Vault

from chatdesk.errors import ChatdeskError

__all__ = ["ChatdeskError", "Vault"]
__version__ = "1.0.0"


def __getattr__(name: str) -> object:
    # Late, so that the window paints before the cryptography and the index are imported.
    if name == "Vault":
        from chatdesk.api import Vault

        return Vault
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
