"""The files in packaging/ and .github/, judged by the tools that read them."""

import importlib.metadata
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from chatdesk import __version__
from tests.support._systems import not_under_wine
from tests.support.parts import PROJECT, require_program

LINUX = PROJECT / "packaging" / "linux"
METAINFO = LINUX / "app.chatdesk.chatdesk.metainfo.xml"


@pytest.mark.parametrize(
    "command",
    [
        ("desktop-file-validate", LINUX / "chatdesk.desktop"),
        ("appstreamcli", "validate", "--no-net", METAINFO),
        ("actionlint", PROJECT / ".github" / "workflows" / "build.yml"),
    ],
    ids=lambda command: command[0],
)
def test_its_own_checker_accepts_it(command):
    result = subprocess.run([require_program(command[0]), *command[1:]], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_app_stores_are_told_of_this_version():
    assert f'<release version="{__version__}"' in METAINFO.read_text()


@not_under_wine("It reads the linters' metadata, and they are not installed under Wine")
def test_every_dependency_is_pinned_within_its_range_and_installs_on_the_oldest_python():
    lines = (PROJECT / "packaging" / "constraints.txt").read_text().splitlines()
    pins = [Requirement(text) for line in lines if (text := line.partition("#")[0].strip())]
    pinned = {pin.name: next(iter(pin.specifier)).version for pin in pins if not pin.marker or pin.marker.evaluate()}
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    waiting, seen = (
        [Requirement(text) for text in project["dependencies"] + project["optional-dependencies"]["test"]],
        set(),
    )
    oldest = project["requires-python"].removeprefix(">=")
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        assert name in pinned, f"packaging/constraints.txt does not pin {name}"
        assert pinned[name] in wanted.specifier, f"{wanted} does not allow its pin"
        if name not in seen:
            seen.add(name)
            pythons = SpecifierSet(importlib.metadata.metadata(name).get("Requires-Python", ""))
            assert oldest in pythons, f"The pinned {name} needs Python {pythons}"
            for needed in map(Requirement, importlib.metadata.requires(name) or ()):
                if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in {"", *wanted.extras}):
                    waiting.append(needed)


def test_the_manual_page_describes_every_command_and_option():
    script = PROJECT / "packaging" / "tasks" / "man_page.py"
    page = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert f"chatdesk {__version__}" in page and "@COMMANDS@" not in page
    assert '.SS "chatdesk rename [OPTIONS] ID TITLE"' in page and r"\fB\-\-base\-url URL\fR" in page
