"""Measuring how fast the real runtime works on this computer, with nothing to download."""

import asyncio
import tempfile
from pathlib import Path

from chatdesk.children import child_command
from chatdesk.providers.embedded.catalogue import Speed
from chatdesk.providers.embedded.child import Child
from chatdesk.providers.embedded.process import ServerProcess
from chatdesk.providers.errors import ProviderError
from chatdesk.providers.http.framing import dig
from chatdesk.translation import tr

_ROUNDS = 3  # The quickest counts: the first warms up, and other programs only ever slow one down.
_QUESTION = {"prompt": [3] * 32, "n_predict": 12, "temperature": 0, "ignore_eos": True, "cache_prompt": False}


async def measure_speed() -> Speed:
    """Takes a few seconds. Raises `ProviderError` or `OSError` where it cannot be done."""
    with tempfile.TemporaryDirectory(prefix="chatdesk-speed-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "sample.gguf")
        child = await Child.start(child_command("sample", str(path)))
        try:
            await child.answer()
        finally:
            await child.stop()
        return await speed_with(path, (await asyncio.to_thread(path.stat)).st_size)


async def speed_with(path: Path, active_size: int) -> Speed:
    server = await ServerProcess.start(path, tr("The speed test"), 256, 1)
    try:
        answers = [await server.root.ask("/completion", _QUESTION) for _ in range(_ROUNDS)]
    finally:
        await server.child.stop()
    reading, writing = (
        max(dig(answer, float, "timings", f"{phase}_per_second") or 0 for answer in answers)
        for phase in ("prompt", "predicted")
    )
    if not (reading and writing):
        raise ProviderError(tr("The runtime did not say how fast it was."))
    return Speed(reading * active_size, writing * active_size)
