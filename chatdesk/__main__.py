"""The entry point. Each way of starting imports only what it needs, so the window never waits for the commands."""

import atexit
import gc
import importlib
import os
import sys
from pathlib import Path

from chatdesk import translation
from chatdesk.core_dumps import forbid_core_dumps
from chatdesk.diagnostics import crashes, display

_SEALED_CHAT_SUFFIX = ".chatdesk"
_ERROR_ICON = 0x10
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # More than a short command makes.
_CHILDREN = {
    "display": "chatdesk.selftest.display_probe",
    "diagram": "chatdesk.diagrams.child",
    "documents": "chatdesk.documents.child",
    "import": "chatdesk.exchange.importer.child",
    "pdf": "chatdesk.ui.pdf_child",
    "guard": "chatdesk.tools.mcp.guard",
}
_IN_THE_BACKGROUND = ("diagram", "import", "encoder_server")


def main() -> int:
    forbid_core_dumps()
    arguments = sys.argv[1:]
    if len(arguments) > 1 and arguments[0] == "--child":
        return _run_child(arguments[1], arguments[2:])
    crashes.start_logging()
    if arguments == ["--quick"]:
        return _run_window([], quick=True)
    if all(_is_sealed_chat(argument) for argument in arguments):
        return _run_window([Path(argument).absolute() for argument in arguments])
    return _run_command(arguments)


def _is_sealed_chat(argument: str) -> bool:
    return argument.lower().endswith(_SEALED_CHAT_SUFFIX) and not argument.startswith("-")


def _run_child(name: str, arguments: list[str]) -> int:
    """A frozen build has no `python -m`, so its child processes start through this same program."""
    if arguments[:1] == ["--language"]:
        translation.choose(translation.load(*arguments[1:4]))
        arguments = arguments[4:]
    if name in _IN_THE_BACKGROUND and sys.platform != "win32":
        os.nice(10)  # The window comes first.
    module = _CHILDREN.get(name, f"chatdesk.providers.embedded.{name}")
    return int(importlib.import_module(module).main(arguments) or 0)


def _run_command(arguments: list[str]) -> int:
    def skip_the_teardown() -> None:
        """All is closed and saved, and Python would next take every module apart."""
        if status is not None:
            sys.stdout.flush()
            os._exit(status)

    status: int | None = None
    atexit.register(skip_the_teardown)  # Before those of any library, and so it runs after them.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from chatdesk.cli.main import run_command

    status = run_command(arguments)
    return status


def _run_window(paths: list[Path], quick: bool = False) -> int:
    if not display.is_present():
        from chatdesk.cli.no_display import advice

        print(f"chatdesk: {advice()}", file=sys.stderr)
        return 1
    gc.disable()  # The window collects for itself, and there is no garbage among the imports.
    try:
        from chatdesk.ui.startup.unexpected import guarded
    except ImportError as error:
        crashes.log_unexpected(error)
        _say_without_qt(f"The window can't open: {error}. Install what is missing, and try again.")
        return 1

    def run() -> int:
        from chatdesk.ui.startup.app import run_window

        return run_window(paths, quick)

    return guarded(run)


def _say_without_qt(text: str) -> None:
    if sys.platform == "win32" and sys.stderr is None:  # As when it is started from the Start menu.
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, text, "chatdesk", _ERROR_ICON)
    else:
        print(f"chatdesk: {text}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
