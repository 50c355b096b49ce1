"""`./run build`: the wheel and the sdist, the frozen app made from that wheel, and this system's packages of it."""

import hashlib
import platform
import shutil
import sys
from pathlib import Path

import environment
import linux_packages
import system
from project import BUILD, CACHE, DIST, PACKAGING, TaskError, python_in, run, say

_ENV = CACHE / "build-env"  # Without the test tools, so that none can slip into the bundle.
_PYTHON = python_in(_ENV)
_FROZEN = BUILD / "frozen"


def build(arguments: list[str]) -> int:
    if arguments:
        raise TaskError("`build` takes no arguments.")
    system.provide(system.COMMANDS | system.WINDOW | system.BUILD)
    for folder in (BUILD, DIST):
        shutil.rmtree(folder, ignore_errors=True)
    version = _build_wheel()
    _freeze()
    say("Packaging")
    if sys.platform == "win32":
        program = _package_for_windows(version)
    elif sys.platform == "darwin":
        program = _package_for_macos(version)
    else:
        program = linux_packages.make(_FROZEN / "chatdesk", version, _PYTHON)
    say("Running the build's self-test")
    run(program, "selftest", cwd=BUILD, advice="Do not ship what is in dist/.")
    _write_checksums()
    return 0


def _build_wheel() -> str:
    """Returns the version."""
    say("Building the sdist and the wheel")
    environment.create(_ENV)
    environment.install(_ENV, "build", "pyinstaller")
    run(_PYTHON, "-m", "build", "--no-isolation", "--outdir", DIST)
    (wheel,) = DIST.glob("*.whl")
    environment.install(_ENV, "--force-reinstall", "--no-deps", wheel)
    environment.install(_ENV, wheel)
    return wheel.name.split("-")[1]


def _freeze() -> None:
    say("Freezing")
    run(_PYTHON, PACKAGING / "tasks" / "artwork.py", BUILD / "icons")
    folders = ("--distpath", _FROZEN, "--workpath", BUILD / "pyinstaller")
    # Modules import sooner uncompressed, and the packages are compressed as a whole anyway.
    settings = {"PYINSTALLER_ZLIB_COMPRESSION_LEVEL": "0", "PYI_LOG_LEVEL": "WARN"}
    # From another folder, so that it is the wheel that is frozen and not the checkout.
    run(_PYTHON, "-m", "PyInstaller", *folders, PACKAGING / "chatdesk.spec", cwd=BUILD, env=settings)


def _package_for_windows(version: str) -> Path:
    name = f"chatdesk-{version}-windows-{platform.machine().lower()}"
    values = {"VERSION": version, "BUILD": BUILD, "OUTPUT": DIST / f"{name}-setup.exe"}
    definitions = [f"-D{key}={value}" for key, value in values.items()]
    makensis = shutil.which("makensis") or r"C:\Program Files (x86)\NSIS\makensis.exe"
    run(makensis, "-V2", *definitions, PACKAGING / "windows" / "installer.nsi", advice="The installer needs NSIS 3.")
    shutil.make_archive(str(DIST / name), "zip", _FROZEN, "chatdesk")
    return _FROZEN / "chatdesk" / "chatdesk.exe"


def _package_for_macos(version: str) -> Path:
    volume = BUILD / "volume"
    volume.mkdir()
    app = (_FROZEN / "chatdesk.app").rename(volume / "chatdesk.app")
    (volume / "Applications").symlink_to("/Applications")
    image = DIST / f"chatdesk-{version}-macos-{platform.machine()}.dmg"
    run("hdiutil", "create", "-volname", "chatdesk", "-srcfolder", volume, "-format", "UDZO", image)
    return app / "Contents" / "MacOS" / "chatdesk"


def _write_checksums() -> None:
    lines = []
    for path in sorted(DIST.glob("chatdesk*")):
        with path.open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
        print(f"{path.stat().st_size / 1e6:7.1f} MB  {path}")
    (DIST / "SHA256SUMS").write_text("".join(lines), encoding="ascii", newline="\n")
