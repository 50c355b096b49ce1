"""Gathers the licence of everything in a frozen build. It runs in the build's environment."""

import importlib.metadata
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from project import PACKAGING, ROOT, TaskError

_TEXTS = PACKAGING / "licences"
_LICENCE_FILE = re.compile(r"(?i)(^|/)(licenses/|licen[cs]e|copying|notice)")
# Their wheels have no licence file, so the notice in packaging/licences speaks for them.
_IN_THE_NOTICE = {"latex2mathml", "pyside6-essentials", "shiboken6"}


def write(path: Path, sources: Iterable[str]) -> Path:
    """`sources` are the files that went into the build."""
    files = {Path(source) for source in sources}
    sections = [
        ("chatdesk", _read(ROOT / "LICENSE")),
        ("Qt, PySide6 and the other parts that chatdesk bundles", _read(_TEXTS / "NOTICE.txt")),
        (f"Python {sys.version.split()[0]}", _python_licence()),
        *_python_packages(files),
        *_system_libraries(files),
        *((text.stem, _read(text)) for text in sorted(_TEXTS.glob("*.txt")) if text.stem != "NOTICE"),
    ]
    rule = "=" * 78
    path.write_text("".join(f"{rule}\n{title}\n{rule}\n\n{text.strip()}\n\n" for title, text in sections), "utf-8")
    return path


def _python_licence() -> str:
    places = (Path(sysconfig.get_path("stdlib")) / "LICENSE.txt", Path(sys.base_prefix) / "LICENSE.txt")
    return _read(next((place for place in places if place.exists()), places[0]))


def _python_packages(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    for package in sorted(importlib.metadata.distributions(), key=lambda package: package.name.lower()):
        name = package.name.lower().replace("_", "-")
        files = {file.as_posix(): Path(str(file.locate())) for file in package.files or ()}
        if name == "chatdesk" or bundled.isdisjoint(files.values()):
            continue
        texts = [_read(files[file]) for file in sorted(files) if ".dist-info/" in file and _LICENCE_FILE.search(file)]
        if not texts and name not in _IN_THE_NOTICE:
            raise TaskError(f"{name} has no licence file. Add its terms to {_TEXTS / 'NOTICE.txt'}.")
        yield f"{package.name} {package.version}", "\n\n".join(texts) or "See the notice near the top."


def _system_libraries(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    if sys.platform != "linux":
        return
    names = [f"*/{path.name}" for path in bundled if path.parent.name.endswith("-linux-gnu")]
    found = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True, check=True).stdout
    for package in sorted({line.split(":")[0] for line in found.splitlines()}):
        yield package, _read(Path("/usr/share/doc") / package / "copyright")


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
