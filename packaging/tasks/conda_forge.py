"""The test programs that Debian does not have.

micromamba installs them where it is at hand. Elsewhere this file, run in the checkout's environment, does the same
with rattler, the conda project's own library.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from project import CACHE, CHECKOUT_ENV, python_in, run, say

PREFIX = CACHE / "tools"
_PROGRAMS = {"ollama": "ollama ==0.15.1 cpu*", "actionlint": "actionlint ==1.7.12", "node": "nodejs ==26.10.0"}
_ADVICE = "Check the network and run this again."


def provide() -> None:
    stamp, wanted = PREFIX / "installed", " ".join([str(PREFIX), *_PROGRAMS.values()])
    if stamp.is_file() and stamp.read_text(encoding="utf-8") == wanted:
        return
    say(f"Installing {', '.join(_PROGRAMS)} from conda-forge into {PREFIX}")
    create(PREFIX, list(_PROGRAMS.values()))
    stamp.write_text(wanted, encoding="utf-8")


def create(prefix: Path, packages: list[str], platform: str = "") -> None:
    """For this system, unless `platform` is conda's name for another."""
    shutil.rmtree(prefix, ignore_errors=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    if micromamba := shutil.which("micromamba"):
        options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
        run(micromamba, "create", *options, *(["--platform", platform] if platform else []), *packages, advice=_ADVICE)
    else:
        run(python_in(CHECKOUT_ENV), Path(__file__), prefix, platform, *packages, advice=_ADVICE)


async def _install_with_rattler(prefix: str, platform: str, *packages: str) -> None:
    import rattler

    target = rattler.Subdir(platform) if platform else rattler.Subdir.current()
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0"))
    ]
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        platforms=[target, "noarch"],
        virtual_packages=system if target.is_windows else rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=CACHE / "conda", platform=target, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install_with_rattler(*sys.argv[1:]))
    sys.stdout.flush()
    os._exit(0)  # rattler's threads can outlive the interpreter and crash it as it ends.
