"""Private Python environments with the pinned versions. A stamp in each makes every later run free."""

import contextlib
import shutil
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from project import CHECKOUT_ENV, CONSTRAINTS, ROOT, TaskError, python_in, run, say

_PIP_ADVICE = "Check the network and the free space, and run this again."


def set_up_checkout(extra: str = "", *, window: bool = False) -> None:
    """chatdesk itself, editable, with its dependencies and those of one extra.

    With `window`, that one's system packages are asked for in the same question as the others.
    """
    stamp = CHECKOUT_ENV / f"installed-{extra or 'app'}"
    if _holds(stamp, _fingerprint()):
        return
    with _alone():
        if _holds(stamp, _fingerprint()):
            return
        import system

        system.provide(system.COMMANDS | (system.WINDOW if window else {}))
        say(f"Setting up chatdesk in {CHECKOUT_ENV}. This happens once, and takes a minute or two.")
        create(CHECKOUT_ENV)
        install(CHECKOUT_ENV, "--no-build-isolation", "--editable", f".[{extra}]" if extra else ".")
        # pip compiles all but an editable package, and Python cannot catch up where it may not write bytecode.
        run(python_in(CHECKOUT_ENV), "-m", "compileall", "-q", "chatdesk")
        for name in {stamp.name, "installed-app"}:
            (CHECKOUT_ENV / name).write_text(_fingerprint(), encoding="utf-8")


def set_up_window(*, required: bool) -> None:
    stamp = CHECKOUT_ENV / "installed-window"
    if _holds(stamp, _fingerprint()):
        return
    import system

    try:
        system.provide(system.WINDOW)
    except TaskError as error:
        if required:
            raise
        say(f"The window will not open yet. {error}")
    else:
        stamp.write_text(_fingerprint(), encoding="utf-8")


def create(env: Path) -> None:
    """With the build backend in it, so that its version is pinned too. A sound environment is kept."""
    place = env / "made-in"
    moved = place.exists() and not _holds(place, str(env))
    if moved or not python_in(env).exists() or not python_in(env).with_stem("pip").exists():
        python = Path(sys.executable).resolve()  # This may be running from the environment that is being replaced.
        shutil.rmtree(env, ignore_errors=True)
        run(python, "-m", "venv", env)
    place.write_text(str(env), encoding="utf-8")
    install(env, "hatchling", "editables")


def install(env: Path, *arguments: str | Path) -> None:
    options = ("--quiet", "--disable-pip-version-check", "--no-input", "--only-binary", ":all:")
    run(python_in(env), "-m", "pip", "install", *options, "--constraint", CONSTRAINTS, *arguments, advice=_PIP_ADVICE)


def _fingerprint() -> str:
    recipe = b"".join(path.read_bytes() for path in (ROOT / "pyproject.toml", CONSTRAINTS))
    return f"{zlib.crc32(recipe)} {sys.version_info.major}.{sys.version_info.minor} {ROOT}"


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_text(encoding="utf-8") == text


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    """Both ends of `./run show ID | ./run ask` may find the environment missing."""
    with CONSTRAINTS.open("rb") as file:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):  # Some network folders have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
        yield
