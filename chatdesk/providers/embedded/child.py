"""A child process that runs a model, as the network loop sees it."""

import asyncio
import signal
import subprocess
from contextlib import suppress

from chatdesk.children import NO_CONSOLE, child_environment
from chatdesk.providers.errors import ProviderError
from chatdesk.translation import tr

_KEPT_OF_ERRORS = 4_000  # Bytes, in memory only: the runtime's messages can quote a chat.
_SECONDS_TO_LEAVE = 2
_ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)


class Child:
    """It gets its orders on standard input, and must end when that closes, as it does even when the app is killed."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self.complaints = ""
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def start(cls, command: list[str]) -> "Child":
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=child_environment(),
                process_group=0,  # Ctrl+C is for the app, which then saves the model's state.
                creationflags=NO_CONSOLE,
            )
        except OSError as error:
            raise ProviderError(
                tr("Can't start the model's process: {strerror}. Restart chatdesk.", strerror=error.strerror)
            ) from None
        return cls(process)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.returncode is None

    @property
    def met_unknown_instruction(self) -> bool:
        return self._process.returncode in _ILLEGAL_INSTRUCTION

    def tell(self, line: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(line + b"\n")

    async def answer(self) -> bytes:
        """Its next line of JSON, or nothing once it has ended."""
        assert self._process.stdout
        while (line := await self._process.stdout.readline()) and not line.startswith(b"{"):
            pass
        return line

    async def ends_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._process.wait()
                await asyncio.wait([self._listening])
        return not self.running

    async def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            await self.ends_within(_SECONDS_TO_LEAVE)
        finally:  # Also when the waiting is cancelled, as the app closes.
            if self.running:
                with suppress(ProcessLookupError):
                    self._process.kill()
            await self.ends_within(_SECONDS_TO_LEAVE)

    async def _listen(self) -> None:
        assert self._process.stderr
        while said := await self._process.stderr.read(_KEPT_OF_ERRORS):
            self.complaints = (self.complaints + said.decode(errors="replace"))[-_KEPT_OF_ERRORS:]
