"""One running copy of the embedded server."""

import os
import secrets
from pathlib import Path

import msgspec
import psutil

from chatdesk.children import child_command
from chatdesk.providers.embedded.child import Child
from chatdesk.providers.embedded.orders import Answer, ServerOrder
from chatdesk.providers.errors import ProviderError
from chatdesk.providers.http.endpoint import Endpoint
from chatdesk.translation import tr

THREADS_VARIABLE = "CHATDESK_THREADS"
_ENCODER_TOKENS = 384  # At once. The runtime takes 0.7 MB for each.
_SHORT_OF_MEMORY = ("failed to allocate", "unable to allocate", "out of memory", "bad_alloc", "memoryerror")


class ServerProcess:
    """It listens on a free loopback port, and answers only to a key that is made for this run."""

    def __init__(self, child: Child, label: str, key: str, runtime: Answer) -> None:
        self.child = child
        self.runtime = runtime
        self.root = Endpoint(label, runtime.address, key, {"Authorization": f"Bearer {key}"})

    @classmethod
    async def start(
        cls,
        path: Path,
        label: str,
        context_tokens: int,
        slots: int,
        state_folder: Path | None = None,
        projector: Path | None = None,
    ) -> "ServerProcess":
        key = secrets.token_urlsafe(32)
        child = await Child.start(child_command("server"))
        try:
            order = ServerOrder(
                str(path), key, context_tokens, slots, _threads(), str(state_folder or ""), str(projector or "")
            )
            child.tell(msgspec.json.encode(order))
            if line := await child.answer():
                return cls(child, label, key, msgspec.json.decode(line, type=Answer))
        except BaseException:
            await child.stop()
            raise
        await child.stop()
        raise _runtime_failure(child) or ProviderError(
            tr(
                "{label} could not be loaded. Its file may be damaged, of a kind that this version cannot run, or"
                " too large for this computer's memory. Remove it in Settings > Models and get it again, or "
                "choose another.",
                label=label,
            )
        )

    async def crash(self) -> ProviderError | None:
        """After a request has failed: why the process ended, if it did."""
        if not await self.child.ends_within(0.5):
            return None
        return _runtime_failure(self.child) or ProviderError(
            tr("{name} stopped unexpectedly, perhaps for lack of memory. Retry starts it again.", name=self.root.name)
        )


async def start_encoder(path: Path) -> Child | None:
    """None if its file cannot be loaded. It works in the background, and so leaves half of the cores alone."""
    child = await Child.start(child_command("encoder_server"))
    try:
        order = ServerOrder(str(path), secrets.token_urlsafe(32), _ENCODER_TOKENS, 1, max(1, _threads() // 2))
        child.tell(msgspec.json.encode(order))
        if await child.answer():
            return child
    except BaseException:
        await child.stop()
        raise
    await child.stop()
    if child.met_unknown_instruction:
        raise ProviderError(tr("Search by meaning needs a processor with AVX2. Search by words works without it."))
    return None


async def describe_runtime() -> Answer:
    """The runtime's version and GPUs. Raises `ProviderError` where it cannot run."""
    child = await Child.start(child_command("server", "--describe"))
    try:
        line = await child.answer()
    finally:
        await child.stop()
    if not line:
        raise _runtime_failure(child) or _cannot_run(tr("chatdesk can't run models itself here: its runtime crashed."))
    return msgspec.json.decode(line, type=Answer)


def _runtime_failure(child: Child) -> ProviderError | None:
    if child.met_unknown_instruction:
        return _cannot_run(
            tr(
                "chatdesk can't run models itself here: this processor lacks instructions that its runtime "
                "needs, such as AVX2."
            )
        )
    if "ImportError" in child.complaints or "ModuleNotFoundError" in child.complaints:
        return _cannot_run(tr("chatdesk can't run models itself here: its runtime is missing or does not load."))
    if any(sign in child.complaints.lower() for sign in _SHORT_OF_MEMORY):
        return ProviderError(
            tr(
                "There is not enough memory for this model. Lower its context window in Settings > Models, close "
                "other programs, or choose a smaller model."
            )
        )
    return None


def _cannot_run(cause: str) -> ProviderError:
    return ProviderError(tr("{cause} Use Ollama or an API key instead.", cause=cause))


def _threads() -> int:
    chosen = os.environ.get(THREADS_VARIABLE, "")
    if chosen.isdecimal() and int(chosen):
        return int(chosen)
    # More threads than the cores that we may use slow llama.cpp down several times over.
    allowed = getattr(os, "sched_getaffinity", None)
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(allowed(0))) if allowed else cores
