"""Reading a scanned page with Tesseract, through pipes."""

import os
import shutil
import subprocess
import sys
from functools import cache

from chatdesk.children import NO_CONSOLE
from chatdesk.translation import tr

_SECONDS = 240
# A program that is started from the desktop does not have these on its PATH.
_USUAL_FOLDERS = {
    "darwin": ["/opt/homebrew/bin", "/usr/local/bin"],
    "win32": [r"%ProgramFiles%\Tesseract-OCR", r"%LOCALAPPDATA%\Programs\Tesseract-OCR"],
}
_INSTALLING = {"darwin": "brew install tesseract", "win32": "winget install UB-Mannheim.TesseractOCR"}
_MOST_LANGUAGES = 5  # Each one slows it down.


def how_to_get() -> str:
    command = _INSTALLING.get(sys.platform, "sudo apt install tesseract-ocr")
    return tr("To read scans, install Tesseract ({command}) and attach the file again.", command=command)


def program() -> str | None:
    folders = [*os.get_exec_path(), *map(os.path.expandvars, _USUAL_FOLDERS.get(sys.platform, []))]
    return shutil.which("tesseract", path=os.pathsep.join(folders))


def read(width: int, height: int, greys: bytes) -> str | None:
    """None if Tesseract fails."""
    try:
        installed = _installed()
        languages = sorted(set(installed) - {"osd", "equ", "snum"})
        options = ["-l", "+".join(languages)] if 0 < len(languages) <= _MOST_LANGUAGES else []
        options += ["--psm", "1"] if "osd" in installed else []  # It then turns a page that lies on its side.
        return _run(["stdin", "stdout", *options], b"P5 %d %d 255\n" % (width, height) + greys).strip()
    except (OSError, subprocess.SubprocessError):
        return None


@cache
def _installed() -> list[str]:
    return _run(["--list-langs"], b"").splitlines()[1:]


def _run(arguments: list[str], given: bytes) -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # Its threads cost more than they gain.
    return subprocess.run(
        [program() or "tesseract", *arguments],
        input=given,
        capture_output=True,
        check=True,
        timeout=_SECONDS,
        env=environment,
        creationflags=NO_CONSOLE,
    ).stdout.decode(errors="replace")
