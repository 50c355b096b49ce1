"""The checkout's folders, and running programs in it."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGING = ROOT / "packaging"
CONSTRAINTS = PACKAGING / "constraints.txt"
CHECKOUT_ENV = ROOT / ".venv"
CACHE = Path(os.environ.get("CHATDESK_TEST_CACHE") or ROOT / ".cache")
BUILD = ROOT / "build"
DIST = ROOT / "dist"


class TaskError(Exception):
    """Its text names the cause and a next step."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def python_in(env: Path) -> Path:
    return env / "Scripts" / "python.exe" if sys.platform == "win32" else env / "bin" / "python"


def run(*command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None, advice: str = "") -> None:
    """Standard input and output belong to the chatdesk command that follows, so this touches neither."""
    variables = {**os.environ, **(env or {})}
    try:
        status = subprocess.call(command, cwd=cwd, env=variables, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    except OSError as error:
        raise TaskError(f"Could not start {command[0]}: {error.strerror}. {advice}".strip()) from error
    if status:
        raise TaskError(f"`{' '.join(map(str, command))}` failed, for the reason above. {advice}".strip())


def output_of(*command: str | Path, cwd: Path = ROOT) -> str:
    result = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise TaskError(f"`{command[0]}` failed:\n{result.stderr}")
    return result.stdout
