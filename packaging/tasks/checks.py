"""The tasks that test and measure."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import conda_forge
import environment
import node_packages
import release
import system
import wine
from project import CHECKOUT_ENV, ROOT, TaskError, python_in

_WORKERS = 2
_PYTHON = str(python_in(CHECKOUT_ENV))


def _mypy(name: str, *arguments: str) -> list[str]:
    return [_PYTHON, "-m", "mypy", "--strict", "--cache-dir", f".mypy_cache/{name}", *arguments]


_STATIC_CHECKS = {
    "ruff check": [_PYTHON, "-m", "ruff", "check"],
    "ruff format": [_PYTHON, "-m", "ruff", "format", "--check"],
    "import-linter": [str(python_in(CHECKOUT_ENV).with_stem("lint-imports"))],
    **{f"mypy for {name}": _mypy(name, "--platform", name) for name in ("linux", "win32", "darwin")},
    "mypy for packaging": _mypy("packaging", "--platform", "linux", "packaging/tasks"),
}
# What differs on Windows, and little else: all tests take about an hour there.
_UNDER_WINE = [
    *(_PYTHON, "packaging/tasks", "test-windows", "--quiet"),
    "tests/windows",
    "tests/vault/test_disk.py",
    "tests/vault/service/test_notifications.py::test_a_folder_that_goes_as_the_watch_begins_is_refused",
    "tests/vault/index/test_index.py::test_a_lost_or_broken_index_is_rebuilt",
    "tests/vault/index/test_index.py::test_an_index_that_breaks_while_another_process_has_it_open_is_rebuilt_once",
    "tests/vault/rekey/test_replacing.py::test_a_process_with_the_old_key_writes_no_more_to_the_vault_and_loses_nothing",
    "tests/cli/test_main.py::test_a_reader_that_leaves_early_is_no_error_to_report",
    "tests/tools/mcp/test_programs.py::test_children_end_with_the_engine_and_with_a_crashed_server",
    "tests/documents/test_folders.py::test_documents_are_read_and_the_rest_is_named",
]


def test(arguments: list[str]) -> int:
    _set_up()
    if arguments:
        return _run("pytest", *arguments)
    # Wine takes 1.5 GB, so only CI installs it unasked. GitHub's has Windows itself.
    has_wine = sys.platform == "linux" and os.environ.get("CI") and not os.environ.get("GITHUB_ACTIONS")
    checks = ({"pytest under Wine": _UNDER_WINE} if has_wine else {}) | _STATIC_CHECKS
    with ThreadPoolExecutor(_WORKERS) as pool:
        passed = dict(zip(checks, pool.map(_passes, checks, checks.values()), strict=True))
    passed["pytest"] = _run("pytest", "--numprocesses", str(_WORKERS), "--dist", "worksteal", "--durations", "10") == 0
    if failed := [name for name in passed if not passed[name]]:
        raise TaskError(f"These checks failed: {', '.join(failed)}")
    return 0


def test_windows(arguments: list[str]) -> int:
    environment.set_up_checkout("test")
    return _pytest_under_wine(*arguments)


def check_windows(arguments: list[str]) -> int:
    environment.set_up_checkout("test")
    release.build_under_wine()
    return _run_check("check_windows.py", arguments)


def bench(arguments: list[str]) -> int:
    _set_up()
    return _run("tests.benchmarks", *arguments)


def check_deb(arguments: list[str]) -> int:
    if sys.platform != "linux" or os.geteuid() != 0:
        raise TaskError("This check makes a clean Debian in a folder and enters it, so it needs root on Linux.")
    _set_up()
    system.provide(system.DEB_CHECK)
    return _run_check("check_deb.py", arguments)


def check_install(arguments: list[str]) -> int:
    _set_up()
    if sys.platform == "linux" and os.geteuid() == 0:  # Then it makes a clean Debian too.
        system.provide(system.DEB_CHECK)
    return _run_check("check_install.py", arguments)


def _set_up() -> None:
    system.provide(system.COMMANDS | system.WINDOW | system.TESTS)
    environment.set_up_checkout("test")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of the many processes would compile chatdesk anew.
    if sys.platform == "linux":
        conda_forge.provide()
        node_packages.provide()
        os.environ.setdefault("CHATDESK_TEST_OLLAMA", str(conda_forge.PREFIX / "bin" / "ollama"))


def _passes(name: str, command: list[str]) -> bool:
    started = time.monotonic()
    result = subprocess.run(
        command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    details = f"\n{result.stdout}{result.stderr}" if result.returncode else ""
    print(
        f"{name}: {'FAILED' if result.returncode else 'ok'} ({time.monotonic() - started:.0f} s){details}", flush=True
    )
    return result.returncode == 0


def _pytest_under_wine(*arguments: str) -> int:
    wine.provide()
    tools = wine.tools("test-tools", "babel", "hypothesis", "pypdf", "pytest", "pytest-qt", "pytest-timeout")
    with wine.started() as variables:
        variables |= wine.python_variables(ROOT, tools)
        return wine.call(wine.PYTHON, "-m", "pytest", "-p", "no:cacheprovider", *arguments, env=variables)


def _run_check(file: str, arguments: list[str]) -> int:
    os.environ["CI"] = "true"  # A missing part must fail the check, not skip it.
    return _run("pytest", "--verbose", "--timeout", "1800", f"tests/installed/{file}", *arguments)


def _run(module: str, *arguments: str) -> int:
    return subprocess.call([_PYTHON, "-m", module, *arguments], cwd=ROOT)


TASKS: dict[str, Callable[[list[str]], int]] = {
    "test": test,
    "test-windows": test_windows,
    "bench": bench,
    "check-windows": check_windows,
    "check-deb": check_deb,
    "check-install": check_install,
}
