"""A server that is a program on this computer.

The SDK's own transport would keep a line of any length, and leaves a server's children running.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import mcp_types
import msgspec
from anyio.abc import ByteReceiveStream, Process
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage

from chatdesk.children import child_command
from chatdesk.session.text import mend_all
from chatdesk.tools.mcp.environment import Launch, is_ours
from chatdesk.tools.mcp.output import Output
from chatdesk.translation import tr

LARGEST_MESSAGE = 64_000_000
TOO_LARGE = "message-too-large"  # A cause that failures.py puts into words.
_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_LEAVE = 4
_GONE = (anyio.ClosedResourceError, anyio.BrokenResourceError, OSError)


class _Envelope(msgspec.Struct):
    jsonrpc: str
    id: int | str | None = None
    method: str = ""


@asynccontextmanager
async def stdio_transport(launch: Launch, output: Output, on_end: Callable[[str], None]) -> AsyncIterator[Any]:
    """`on_end` is told why, in a few words, if the server ends or has to be ended."""
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, incoming, outgoing, from_client:
        async with _running(launch) as (process, why_ended), anyio.create_task_group() as tasks:
            assert process.stdout and process.stderr

            async def listen(stdout: ByteReceiveStream) -> None:
                with to_client, suppress(*_GONE):
                    why = await why_ended() if await _read_messages(stdout, to_client, output) else TOO_LARGE
                    with anyio.move_on_after(0.5):
                        await has_said_all.wait()
                    on_end(why)

            has_said_all = anyio.Event()
            tasks.start_soon(listen, process.stdout)
            tasks.start_soon(_read_errors, process.stderr, output, has_said_all)
            tasks.start_soon(_write_messages, from_client, process)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


if sys.platform == "win32":

    @asynccontextmanager
    async def _running(launch: Launch) -> AsyncIterator[tuple[Process, Any]]:
        """In a job object, which Windows ends when the app's handle to it closes."""
        from mcp.os.win32.utilities import close_process_job, create_windows_process

        pipe: Any = subprocess.PIPE
        process: Any = await create_windows_process(launch.command[0], launch.command[1:], launch.env, pipe, launch.cwd)

        async def why_ended() -> str:
            with anyio.move_on_after(1):
                return tr("exit code {code}", code=await process.wait())
            return tr("it closed its output")

        async def end_what_it_leaves() -> None:
            """Its children could hold its output open, and a call would then wait for ever."""
            while process.returncode is None:  # `wait` would also wait for the pipes to close.
                await anyio.sleep(_SECONDS_BETWEEN_LOOKS)
            close_process_job(process)

        watching = asyncio.create_task(end_what_it_leaves())
        try:
            yield process, why_ended
        finally:
            watching.cancel()
            with anyio.move_on_after(1, shield=True), suppress(*_GONE):
                await process.stdin.aclose()
                await process.wait()
            close_process_job(process)
            await _release(process)

else:

    @asynccontextmanager
    async def _running(launch: Launch) -> AsyncIterator[tuple[Process, Any]]:
        """Under guard.py. Its orders go by a socket, so that the server's variables cannot upset it."""
        loop = asyncio.get_running_loop()
        ours, theirs = socket.socketpair()
        ours.setblocking(False)

        async def why_ended() -> str:
            with anyio.move_on_after(1):
                said = (await loop.sock_recv(ours, 1000)).decode()  # An exit code, or why it could not start.
                return (
                    tr("exit code {code}", code=said) if said.lstrip("-").isdecimal() else said or tr("it was killed")
                )
            return tr("it closed its output")

        with ours:
            with theirs:
                process = await anyio.open_process(
                    child_command("guard", str(theirs.fileno())),
                    env={name: value for name, value in os.environ.items() if not is_ours(name)},
                    stderr=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            try:
                await loop.sock_sendall(ours, json.dumps(msgspec.to_builtins(launch)).encode() + b"\n")
                yield process, why_ended
            finally:
                with suppress(OSError):
                    ours.shutdown(socket.SHUT_WR)
                await _release(process)


async def _release(process: Process) -> None:
    with anyio.move_on_after(_SECONDS_TO_LEAVE, shield=True), suppress(*_GONE):
        assert process.stdin
        await process.stdin.aclose()
        while process.returncode is None:  # `wait` would also wait for the pipes to be read.
            await anyio.sleep(0.02)
        await process.aclose()


async def _read_messages(
    stdout: ByteReceiveStream, to_client: MemoryObjectSendStream[SessionMessage | Exception], output: Output
) -> bool:
    """False if it gave up at a message that is too large."""
    pending = bytearray()
    async for chunk in stdout:
        pending += chunk
        if len(pending) > LARGEST_MESSAGE:
            return False
        if b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            for place, line in enumerate(lines, 1):
                if message := _message_in(line, output):
                    await to_client.send(SessionMessage(message))
                if place % 100 == 0:  # A flood then waits in its own pipe, and leaves the processor to others.
                    await anyio.sleep(0.002)
    return True


def _message_in(line: bytearray, output: Output) -> mcp_types.JSONRPCMessage | None:
    """Notifications are dropped: lists are asked for each time, and progress is not shown."""
    text = line.decode("utf-8-sig", errors="replace")
    try:
        envelope = msgspec.json.decode(text, type=_Envelope)
        if envelope.id is None and envelope.method:
            return None
        return mcp_types.jsonrpc_message_adapter.validate_json(text, by_name=False)
    except (ValueError, RecursionError):
        pass
    with suppress(ValueError, RecursionError):  # JavaScript cuts texts in the middle of a character.
        return mcp_types.jsonrpc_message_adapter.validate_python(mend_all(json.loads(text)), by_name=False)
    output.add(bytes(line) + b"\n")
    return None


async def _read_errors(stderr: ByteReceiveStream, output: Output, ended: anyio.Event) -> None:
    with suppress(*_GONE):
        async for chunk in stderr:
            output.add(chunk)
            await anyio.sleep(0.002)
    ended.set()


async def _write_messages(from_client: MemoryObjectReceiveStream[SessionMessage], process: Process) -> None:
    assert process.stdin
    async for sent in from_client:
        with suppress(*_GONE):  # The reader finds out that it has ended, and why.
            await process.stdin.send(sent.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
