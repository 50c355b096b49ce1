"""chatdesk export"""

import sys
from functools import partial
from pathlib import Path

import click

from chatdesk.cli import terminal
from chatdesk.cli.commands.data._sealed_files import file_passphrase
from chatdesk.cli.opening import opened_engine, wait_for
from chatdesk.cli.output import ProgressLine, note, print_text
from chatdesk.engine.exchange import FORMATS, Scope, WouldReplaceError, format_for, notebook_called
from chatdesk.session.text import without_controls


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Every chat outside the trash, with notebooks and memories.")
@click.option("--notebook", metavar="NAME", help="A notebook with its chats, files and memories.")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="By default the one that PATH's ending suggests, or md.",
)
@click.option("-o", "--output", default=".", metavar="PATH", help="A file, a folder, or - for standard output.")
@click.option("--force", is_flag=True, help="Replace the file at PATH, whatever it holds.")
def command(
    ids: tuple[str, ...], everything: bool, notebook: str | None, format_name: str | None, output: str, force: bool
) -> None:
    """Export chats, and print the paths written.

    \b
    md, html  for people: the current branch, with brief, summaries, decisions and memories
    pdf       the same, on pages
    json      complete: every branch, attachment and setting
    plain     role and content, for other tools
    sealed    complete, under a passphrase that is asked for or taken from CHATDESK_FILE_PASSPHRASE

    Only sealed is encrypted. In a folder, files are named by title and replace nothing. A file is replaced unasked
    only if it is an earlier export and nothing in it would be lost.
    """
    if bool(ids) + everything + (notebook is not None) != 1:
        raise click.UsageError("Give one or more IDs, or --notebook NAME, or --all.")
    path = Path(output)
    format_name = format_name or format_for(path)
    with opened_engine() as engine:
        scope = Scope(ids, everything=everything)
        if notebook is not None:
            scope = Scope(notebook=notebook_called(engine.library.snapshot, notebook).id)
        needs_passphrase = FORMATS[format_name].sealed
        passphrase = file_passphrase(terminal.choose_passphrase, "Passphrase for the file") if needs_passphrase else ""
        export = partial(engine.exchange.export, scope, path, format_name, passphrase=passphrase)
        try:
            if output in ("-", "/dev/stdout"):
                with ProgressLine() as line:
                    result = engine.exchange.export_to_stream(scope, sys.stdout.buffer, format_name, passphrase, line)
            else:
                result = wait_for(export(force=force, as_folder=output.endswith(("/", "\\"))))
        except WouldReplaceError as error:
            if not terminal.confirm(f"{without_controls(error.problem)} Replace it?"):
                raise
            result = wait_for(export(force=True))
    for written in result.paths:
        print_text(str(written))
    if result.pictures_left_out:
        note("chatdesk: Markdown holds no pictures, only their names. The formats html and pdf keep them.")
    for problem in result.problems:
        note(f"chatdesk: {problem}")
    if result.problems:
        raise click.exceptions.Exit(1)
