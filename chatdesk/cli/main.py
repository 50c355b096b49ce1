"""Finds the command, runs it, and turns whatever goes wrong into a line on standard error."""

import errno
import importlib
import io
import os
import pkgutil
import signal
import stat
import sys
from collections.abc import Iterator, Sequence

import click

from chatdesk.cli import commands
from chatdesk.cli.output import note
from chatdesk.diagnostics import crashes
from chatdesk.errors import CancelledByUserError, ChatdeskError
from chatdesk.version import __version__

_FAILED = 1
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Commands(click.Group):
    """The modules in `commands`, imported only when they are used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for name, _ in _commands_and_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = next((module for name, module in _commands_and_modules() if name == cmd_name), None)
        if module is None:
            return None
        command: click.Command = importlib.import_module(module).command
        command.name = cmd_name
        return command


def _commands_and_modules() -> Iterator[tuple[str, str]]:
    for module in pkgutil.walk_packages(commands.__path__, f"{commands.__name__}."):
        if not (module.ispkg or (name := module.name.rpartition(".")[2]).startswith("_")):
            yield name.rstrip("_").replace("_", "-"), module.name


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "--version", message="chatdesk %(version)s")
def chatdesk() -> None:
    """Chat with language models and keep the history encrypted.

    With no command, chatdesk opens its window; `chatdesk FILE.chatdesk` opens a sealed chat there.
    `chatdesk --quick` opens a small window for a quick question.

    \b
    CHATDESK_HOME        keeps all of chatdesk's folders under one folder
    CHATDESK_PASSPHRASE  unlocks the vault, or creates it, without asking
    """


def run_command(arguments: Sequence[str]) -> int:
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))  # As after `2>&-`.
    _write_utf8()
    # A polite kill then unwinds like Ctrl+C, so a reply in progress is saved and the model process ends.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
    try:
        status = _invoke(arguments)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show(shown := io.StringIO())  # It may quote a file's name.
        note(shown.getvalue().rstrip("\n"))
        return error.exit_code
    except (KeyboardInterrupt, click.Abort, CancelledByUserError):
        note("chatdesk: Interrupted.")
        return _INTERRUPTED
    except Exception as error:
        if _is_closed_pipe(error):
            _discard_output()  # The reader, such as `head`, has all that it wants.
            return _PIPE_CLOSED
        note(f"chatdesk: {_explain(error)}")
        _flush_or_discard_output()
        return _FAILED
    return status


def _invoke(arguments: Sequence[str]) -> int:
    # Not Group.main, which expands wildcards and variables in the arguments on Windows: a prompt must arrive as typed.
    try:
        with chatdesk.make_context("chatdesk", list(arguments)) as context:
            chatdesk.invoke(context)
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports it as an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and (error.errno, error.filename) == (errno.EINVAL, None):
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _explain(error: Exception) -> str:
    if isinstance(error, ChatdeskError):
        return str(error)
    crashes.log_unexpected(error)
    if isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{place}. Put that right and run the command again."
    return f"Something unexpected went wrong ({type(error).__name__}). The details are in {crashes.log_path()}."


def _write_utf8() -> None:
    """On Windows a pipe defaults to a legacy code page and to changing line ends, and in some locales to ASCII."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def _flush_or_discard_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()


def _discard_output() -> None:
    """Otherwise Python tries to flush it again on exit, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
