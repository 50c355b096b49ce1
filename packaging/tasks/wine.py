"""Windows' own Python and wheels, run on Linux by Wine. All of it is kept in one folder of the cache."""

import contextlib
import os
import select
import shutil
import subprocess
import sys
import tomllib
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import conda_forge
import environment
import system
import wine_libraries
from project import CACHE, CHECKOUT_ENV, CONSTRAINTS, ROOT, TaskError, say

FOLDER = CACHE.resolve() / "wine"
PREFIX = FOLDER / "prefix"  # Wine's word for one installation of Windows.
_PYTHON_FOLDER = FOLDER / "python"
PYTHON = _PYTHON_FOLDER / "python.exe"
_PYTHON_VERSION = "3.11.16"
_PROGRAMS = [f"python =={_PYTHON_VERSION}", "icu ==78.3"]
# pip reads a dependency's conditions as those of the system that it runs on, whichever one it installs for.
_ONLY_ON_WINDOWS = ["colorama", "pywin32", "pywin32-ctypes"]
_ONLY_ON_LINUX = ["jeepney", "secretstorage"]
# No offer to download .NET or a browser, no menu entries, and no debugger that waits after a crash. No console either:
# Wine's outlives a child that is killed as it starts, and holds that child's pipes open.
_TURNED_OFF = ["mscoree", "mshtml", "winemenubuilder.exe", "winedbg.exe", "conhost.exe"]
# Microsoft's C and C++ runtimes come with Python and with a build. With Wine's, the model's threads can hang.
_NOT_WINES_OWN = ["ucrtbase", "vcruntime140", "vcruntime140_1", "msvcp140", "concrt140", "vcomp140", "mscms"]


def provide() -> None:
    if sys.platform != "linux":
        raise TaskError("This runs Windows' programs under Wine, so it needs Linux.")
    system.provide(system.WINDOW | system.WINE)
    with _making(_PYTHON_FOLDER, _PROGRAMS + _dependencies()) as is_needed:
        if is_needed:
            say(f"Installing Python for Windows into {_PYTHON_FOLDER}")
            _install_python()
            _make_prefix()


def tools(name: str, *requirements: str) -> Path:
    """A folder of packages for PYTHONPATH. They are kept apart, so that none can slip into a build."""
    with _making(FOLDER / name, list(requirements)) as is_needed:
        if is_needed:
            install(FOLDER / name, *requirements)
    return FOLDER / name


def install(folder: Path, *arguments: str | Path) -> None:
    target = ("--platform", "win_amd64", "--python-version", _PYTHON_VERSION, "--target", folder)
    environment.install(CHECKOUT_ENV, *target, "--no-compile", "--no-warn-conflicts", *arguments)


def windows_path(path: Path) -> str:
    return "Z:" + str(path.resolve()).replace("/", "\\")


def _variables(prefix: Path) -> dict[str, str]:
    return {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": f"{','.join(_TURNED_OFF)}=;{','.join(_NOT_WINES_OWN)}=n,b",
        "HOME": str(prefix),  # Wine links Documents and the like to the folders here.
        "LC_ALL": "C.UTF-8",
    }


def python_variables(*folders: Path) -> dict[str, str]:
    return {
        "WINEPATH": ";".join(map(windows_path, (_PYTHON_FOLDER, _PYTHON_FOLDER / "Library" / "bin"))),
        "PYTHONPATH": ";".join(map(windows_path, folders)),
        # Apart from Linux's, since pytest's bytecode holds the paths of the system that made it.
        "PYTHONPYCACHEPREFIX": windows_path(FOLDER / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }


@contextlib.contextmanager
def started(prefix: Path = PREFIX, display: str = "") -> Iterator[dict[str, str]]:
    """The variables for `wine`, on that screen or on one of its own. Whatever still runs in it at the end is ended."""
    with _alone_in(prefix), contextlib.nullcontext(display) if display else _screen() as display:
        own = _variables(prefix) | {"DISPLAY": display}
        try:
            # Otherwise Wine's services start with the first program, and hold its output open.
            for command in (["wineserver", "--persistent"], ["wineboot"]):
                subprocess.call(command, env=os.environ | own, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            yield own
        finally:
            for option in ("--kill", "--wait"):
                subprocess.call(["wineserver", option], env=os.environ | own)


@contextlib.contextmanager
def _alone_in(prefix: Path) -> Iterator[None]:
    """A second run waits, since the first one's end would end it too."""
    with (prefix / "in-use").open("w") as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _screen() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as screen:
        assert screen.stdout
        try:
            yield f":{screen.stdout.readline().strip()}"
        finally:
            screen.terminate()


def call(*command: str | Path, env: dict[str, str], cwd: Path = ROOT) -> int:
    """Through pipes, since Python under Wine can't start when its output is a file."""
    with subprocess.Popen(
        ["wine", *command],
        cwd=cwd,
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as program:
        assert program.stdout
        # A child that outlives the program keeps the pipe open, so its end is not waited for.
        while (has_said := select.select([program.stdout], [], [], 1)[0]) or program.poll() is None:
            if has_said:
                if not (said := os.read(program.stdout.fileno(), 65536)):
                    break
                os.write(1, said.replace(b"\r\n", b"\n"))
    return program.returncode


def run_python(own: dict[str, str], *arguments: str | Path, cwd: Path = ROOT, env: Mapping[str, str] = {}) -> None:
    """`own` holds the variables from `started` and `python_variables`."""
    words = [windows_path(word) if isinstance(word, Path) else word for word in arguments]
    if call(PYTHON, *words, env={**own, **env}, cwd=cwd):
        raise TaskError(f"`python {' '.join(words)}` failed under Wine, for the reason above.")


def _dependencies() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [*project["dependencies"], *_ONLY_ON_WINDOWS]


def _install_python() -> None:
    conda_forge.create(_PYTHON_FOLDER, _PROGRAMS, "win-64")
    for name in ("lib", "bin"):  # micromamba puts pip where Linux has it, and Wine would take `lib` for `Lib`.
        shutil.rmtree(_PYTHON_FOLDER / name, ignore_errors=True)
    shutil.copy(_PYTHON_FOLDER / "LICENSE_PYTHON.txt", _PYTHON_FOLDER / "LICENSE.txt")
    packages = _PYTHON_FOLDER / "Lib" / "site-packages"
    install(packages, *_dependencies())
    for path in [path for path in packages.iterdir() if path.name.lower().partition("-")[0] in _ONLY_ON_LINUX]:
        shutil.rmtree(path)


def _make_prefix() -> None:
    shutil.rmtree(PREFIX, ignore_errors=True)
    PREFIX.mkdir()
    with started() as own:
        if call("winecfg", "-v", "win10", env=own):
            raise TaskError("Wine does not start, for the reason above.")
    wine_libraries.add(_PYTHON_FOLDER, PREFIX / "drive_c" / "windows" / "system32")
    for font in Path("/usr/share/fonts").rglob("DejaVuSans*.ttf"):  # Wine leaves this folder empty.
        shutil.copy(font, PREFIX / "drive_c" / "windows" / "Fonts")


@contextlib.contextmanager
def _making(folder: Path, requirements: list[str]) -> Iterator[bool]:
    """Whether the folder has to be made. If so it is emptied first, and stamped afterwards."""
    stamp, wanted = folder / "installed", f"{folder} {requirements} {zlib.crc32(CONSTRAINTS.read_bytes())}"
    is_needed = not stamp.is_file() or stamp.read_text(encoding="utf-8") != wanted
    if is_needed:
        shutil.rmtree(folder, ignore_errors=True)
    yield is_needed
    stamp.write_text(wanted, encoding="utf-8")
