"""Turns a chat's choice of model into a reply, whoever serves it."""

from collections.abc import Callable
from typing import Any

from chatdesk.providers.base import ModelInfo, Request, Stream
from chatdesk.providers.loop import NetworkLoop
from chatdesk.session.progress import Progress
from chatdesk.session.registers import Edit
from chatdesk.session.session import Session
from chatdesk.session.values import ModelRef


class Models:
    """Plain methods do no I/O and suit any thread. Coroutines and streams run on the network loop."""

    def __init__(self, folders: Any, service: Any, loop: NetworkLoop) -> None:
        self.loop = loop

    def default(self) -> ModelRef | None:
        """The model for new chats."""
        raise NotImplementedError

    def label(self, ref: ModelRef) -> str:
        raise NotImplementedError

    def is_local(self, ref: ModelRef) -> bool:
        """Whether what it is sent stays on this computer."""
        raise NotImplementedError

    def is_tiny(self, ref: ModelRef) -> bool:
        raise NotImplementedError

    def known(self, ref: ModelRef) -> ModelInfo:
        """What has been learnt so far, with the user's own limit applied."""
        raise NotImplementedError

    def context_limit_edit(self, ref: ModelRef, tokens: int | None) -> Edit:
        """For `store.library.set`: the user's own figure for the model's window."""
        raise NotImplementedError

    def needs_consent(self, session: Session, ref: ModelRef) -> bool:
        """Whether this would first send a local chat's history to a hosted model (see `fields.HOSTED_CONSENT`)."""
        raise NotImplementedError

    async def describe(self, ref: ModelRef) -> ModelInfo:
        """`known`, after asking the server. It raises only `ModelGoneError`, and loads no model."""
        raise NotImplementedError

    async def count_tokens(self, ref: ModelRef, request: Request, load: bool = True) -> int | None:
        """The prompt's exact size, or None. With `load=False`, an embedded model is not started just to count."""
        raise NotImplementedError

    def stream(self, ref: ModelRef, request: Request) -> Stream:
        """A reply with retries, reasoning told from text, and warm resume. Use it inside `contextlib.aclosing`.

        A failure before any content raises a `ProviderError`. Otherwise the last event is always `Finish`, also when
        the reply failed or was interrupted. Cancel the task to stop. Text is already free of lone surrogates.
        """
        raise NotImplementedError

    async def choose(self, base_url: str = "", name: str = "", current: ModelRef | None = None) -> ModelRef:
        """The model meant by `--base-url` and `--model`: else `current`, else the default, else `NoModelError`."""
        raise NotImplementedError

    def tiny_download_size(self) -> int:
        """Bytes that `install_tiny` would fetch: 0 once it is here."""
        raise NotImplementedError

    async def install_tiny(self, on_progress: Callable[[Progress], None]) -> ModelRef:
        """Download the tiny model, and make it the default where there is none."""
        raise NotImplementedError

    def close(self) -> None:
        """Save warm state and end the embedded server. It blocks; call it before closing the loop and the vault."""
