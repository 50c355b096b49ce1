"""`./run check-install`: every way of installing from source, with real downloads. It takes several minutes.

CHATDESK_TEST_PYTHONS lists the interpreters to try, separated as in PATH. The default is 3.11 and 3.13.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support._debian import USER, USER_ID, CleanDebian
from tests.support._installing import run, try_the_installation
from tests.support.desktop import wait_until
from tests.support.parts import PROJECT, require_program

PYTHONS = os.environ.get("CHATDESK_TEST_PYTHONS", f"python3.11{os.pathsep}python3.13").split(os.pathsep)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, PROJECT)
    return {"wheel": next(dist.glob("*.whl")), "sdist": next(dist.glob("*.tar.gz")), "git": f"git+{PROJECT.as_uri()}"}


@pytest.fixture(scope="module", params=PYTHONS)
def env(request, tmp_path_factory):
    env = tmp_path_factory.mktemp("outside") / "env"
    run(require_program(request.param), "-m", "venv", env)
    yield env
    shutil.rmtree(env)


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_pip_installs_it_and_it_does_the_main_job(source, sources, env, x_server, gnome_keyring, tiny_model_file):
    """Without the pins, so this also tries the newest versions that pyproject.toml allows."""
    run(env / "bin" / "pip", "uninstall", "--yes", "chatdesk")
    run(env / "bin" / "pip", "install", sources[source])
    try_the_installation(env, x_server, gnome_keyring, tiny_model_file)


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="Making a clean Debian needs root")
def test_run_sets_itself_up_on_a_debian_with_only_python(x_server):
    with CleanDebian() as debian:
        debian.install("python3")
        debian.forget_package_lists()
        for clone in (debian.root / "root" / "my clone", debian.home / "clone"):
            run("git", "clone", PROJECT, clone)
        run("chown", "-R", USER_ID, debian.home)

        refused = debian.run(f"/home/{USER}/clone/run", as_root=False, check=False)
        assert refused.returncode == 1 and "apt-get install -y --no-install-recommends python3." in refused.stderr

        offered = debian.run("sh", "-c", "cd '/root/my clone' && ./run").stdout.splitlines()[-1]
        assert offered.strip() == "CHATDESK_PASSPHRASE='choose a passphrase' ./run ask --yes Hello"
        assert debian.run("sh", "-c", f"cd '/root/my clone' && {offered}").stdout.strip()
        passphrase = "CHATDESK_PASSPHRASE=choose a passphrase"
        again = debian.run("env", passphrase, "/root/my clone/run", "list", "--json")
        assert (json.loads(again.stdout)[0]["message_count"], again.stderr) == (2, "")

        command = [*debian.command(as_root=True), "env", passphrase, "/root/my clone/run"]
        with subprocess.Popen(command, env=debian.env(as_root=True) | x_server.env) as window:
            try:
                wait_until(lambda: x_server.title() == "Hello — chatdesk", "the window")
            finally:
                window.terminate()

        assert "passed" in debian.run("/root/my clone/run", "test", "tests/installed/test_recipes.py").stdout
