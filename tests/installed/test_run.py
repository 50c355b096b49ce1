"""`./run`, with stand-ins for the programs that would change this computer.

`./run check-install` runs the real ones, on a clean Debian.
"""

import importlib
import shutil
import subprocess
import sys

import pytest

from tests.support.parts import PROJECT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It runs the shell script ./run, as on Linux")
NEEDS = {"libthere": lambda: True, "libgone": lambda: False}
INSTALL = "apt-get install -y --no-install-recommends libgone"


@pytest.fixture
def system(monkeypatch, tmp_path):
    """The module, on a PATH with only `env` and an apt-get and a sudo that write down how they were called."""
    (tmp_path / "env").symlink_to(shutil.which("env"))
    for name in ("apt-get", "sudo"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/calls\necho chatter\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.syspath_prepend(PROJECT / "packaging" / "tasks")
    yield importlib.import_module("system")
    del sys.modules["system"], sys.modules["project"]


def test_root_installs_only_what_is_missing_and_keeps_standard_output_clean(system, monkeypatch, tmp_path, capfd):
    monkeypatch.setattr("os.geteuid", lambda: 0)
    system.provide(NEEDS)
    update, install = (tmp_path / "calls").read_text().splitlines()
    assert update.startswith("apt-get update") and install.startswith(INSTALL)
    assert capfd.readouterr().out == ""


def test_a_user_with_no_terminal_is_told_the_exact_command(system, monkeypatch, tmp_path):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    with pytest.raises(system.TaskError, match=f"sudo apt-get update && sudo {INSTALL}$"):
        system.provide(NEEDS)
    assert not (tmp_path / "calls").exists()


def test_sudo_runs_once_the_user_agrees(system, monkeypatch, tmp_path):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr(system, "_agrees", lambda question: INSTALL in question)
    system.provide(NEEDS)
    assert [line.split()[0] for line in (tmp_path / "calls").read_text().splitlines()] == ["sudo", "sudo"]


def test_another_distribution_is_told_what_is_missing(system, tmp_path):
    (tmp_path / "apt-get").unlink()
    with pytest.raises(system.TaskError, match="what Debian calls libgone,"):
        system.provide(NEEDS)


def test_without_a_new_enough_python_it_says_so(tmp_path):
    for name in ("dirname", "readlink"):
        (tmp_path / name).symlink_to(shutil.which(name))
    run = shutil.copy(PROJECT / "run", tmp_path)
    result = subprocess.run([run], env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.returncode == 1 and "Python 3.11 or later" in result.stderr
