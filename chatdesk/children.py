"""Starting this program again for work that may crash or is slow, from a checkout and from a frozen build alike."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

from chatdesk.translation import chosen

NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # Or Windows opens one for each child.
_WATCH_SECONDS = 0.03


def child_command(name: str, *arguments: str) -> list[str]:
    """`__main__.py` knows the names. -P keeps a module in the working folder from standing in for ours."""
    program = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "chatdesk"]
    code, catalogue, thousands, point = chosen()
    language = ["--language", code, thousands, point] if catalogue else []
    return [*program, "--child", name, *language, *arguments]


def child_environment() -> dict[str, str]:
    """Without secrets, and without the variables by which llama.cpp would log prompts or change its server."""
    return {
        name: value
        for name, value in os.environ.items()
        if not (name.endswith(("_API_KEY", "_PASSPHRASE", "_TOKEN")) or name.startswith("LLAMA_"))
    }


def start_child(name: str, **variables: str) -> subprocess.Popen[bytes]:
    """It is spoken to through pipes, so that nothing readable is on the disk."""
    return subprocess.Popen(
        child_command(name),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # It can quote a chat or a file.
        env=child_environment() | variables,
        # Ctrl+C is for the app, which then ends the child. In a session of its own, Linux would ignore its `nice`.
        process_group=0,
        creationflags=NO_CONSOLE,
    )


@contextmanager
def running_child(name: str) -> Iterator[subprocess.Popen[bytes]]:
    child = start_child(name)
    try:
        yield child
    finally:
        with suppress(OSError), child:  # Closing the pipe to a child that has died can fail.
            child.kill()


def ask_child(name: str, question: bytes, watch: Callable[[int], object]) -> bytes | None:
    """All that it writes, or None if it fails. `watch` is given its process id often, and ends it by raising."""
    with running_child(name) as child, ThreadPoolExecutor(1, f"chatdesk-{name}") as talker:
        talk = talker.submit(child.communicate, question)
        try:
            while wait([talk], _WATCH_SECONDS).not_done:
                watch(child.pid)
        finally:
            child.kill()  # Or leaving would wait for the talk.
    return None if child.returncode else talk.result()[0]
