"""Real programs and models that tests need. In CI a missing one is a failure; elsewhere the test skips, naming it.

Other plugins import this one before pytest does: PYTEST_DONT_REWRITE
"""

import os
import shutil
from pathlib import Path
from typing import NoReturn

import pytest

from tests.support._systems import IS_WINDOWS

PROJECT = Path(__file__).parents[2]
# `./run test` installs here the programs that Debian lacks, and tests keep here what is slow to make.
CACHE = Path(os.environ.get("CHATDESK_TEST_CACHE") or PROJECT / ".cache")


def missing(part: str) -> NoReturn:
    if os.environ.get("CI"):
        pytest.fail(f"Missing: {part}", pytrace=False)
    pytest.skip(f"Missing: {part}")


def require_program(name: str) -> str:
    """The program's path."""
    path = shutil.which(name, path=str(CACHE / "tools" / "bin")) or shutil.which(name)
    if not path and IS_WINDOWS:
        pytest.skip(f"The program {name} is installed for the tests on Linux only")
    return path or missing(f"the program {name}, which `./run test` installs")


def cache_folder(name: str) -> Path:
    """Kept from run to run, and shared by the workers of one run."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
