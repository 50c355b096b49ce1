"""Prints the manual page, with each command's own help in it. It runs in the build's environment."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from chatdesk import __version__
from chatdesk.cli.main import chatdesk

_TEMPLATE = Path(__file__).parents[1] / "linux" / "chatdesk.1.in"


def render() -> str:
    commands = "\n".join(_commands_of(chatdesk, click.Context(chatdesk, info_name="chatdesk")))
    return _TEMPLATE.read_text(encoding="utf-8").replace("@VERSION@", __version__).replace("@COMMANDS@", commands)


def _commands_of(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if command is None or command.hidden:
            continue
        context = click.Context(command, parent, info_name=name)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f'.SS "{_escape(usage)}"'
        for paragraph in filter(None, inspect.cleandoc(command.help or "").split("\n\n")):
            verbatim = paragraph.startswith("\b")  # click's mark for lines that must not be wrapped.
            text = _escape(paragraph.removeprefix("\b\n"))
            yield f".PP\n.nf\n{text}\n.fi" if verbatim else f".PP\n{text}"
        for parameter in command.params:
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(context)):
                yield f".TP\n\\fB{_escape(record[0])}\\fR\n{_escape(record[1])}"
        if isinstance(command, click.Group):
            yield from _commands_of(command, context)


def _escape(text: str) -> str:
    plain = (
        text.replace("\\", r"\e").replace("-", r"\-").replace('"', r"\(dq").replace("'", r"\(aq").replace("|", r"|\:")
    )
    ascii_only = "".join(char if char.isascii() else rf"\[u{ord(char):04X}]" for char in plain)
    return "\n".join(rf"\&{line}" if line.startswith(".") else line for line in ascii_only.splitlines())


if __name__ == "__main__":
    sys.stdout.write(render())
