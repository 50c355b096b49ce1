"""chatdesk export"""

import sys
from pathlib import Path

import click

from chatdesk.cli import terminal
from chatdesk.cli.commands._sealed_files import file_passphrase
from chatdesk.cli.opening import opened_vault
from chatdesk.cli.output import ProgressLine, note, print_text

_FORMATS = ("md", "html", "json", "plain", "sealed")


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Every chat outside the trash, with notebooks and memories.")
@click.option("--notebook", metavar="NAME", help="A notebook with its chats, files and memories.")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="By default the one that PATH's ending suggests, or md.",
)
@click.option("-o", "--output", default=".", metavar="PATH", help="A file, a folder, or - for standard output.")
def command(ids: tuple[str, ...], everything: bool, notebook: str | None, format_name: str | None, output: str) -> None:
    """Export chats, and print the paths written.

    \b
    md, html  for people: the current branch, with brief, summaries, decisions and memories
    json      lossless: every branch, attachment and setting
    plain     role and content, for other tools
    sealed    lossless, under a passphrase that is asked for or taken from CHATDESK_FILE_PASSPHRASE

    Only sealed is encrypted. In a folder, files are named by title and replace nothing.
    """
    if bool(ids) + everything + (notebook is not None) != 1:
        raise click.UsageError("Give one or more IDs, or --notebook NAME, or --all.")
    from chatdesk.exchange.exporting import FORMATS, Exporter, format_for
    from chatdesk.exchange.writing.source import Selection

    path = Path(output)
    format_name = format_name or format_for(path) or "md"
    with opened_vault() as service, ProgressLine() as progress:
        if notebook is not None:
            selection = Selection.notebook(service, notebook)
        else:
            selection = Selection.everything(service) if everything else Selection(ids)
        needs_passphrase = FORMATS[format_name].sealed
        passphrase = file_passphrase(terminal.choose_passphrase, "Passphrase for the file") if needs_passphrase else ""
        exporter = Exporter(service, selection, format_name, passphrase=passphrase, on_progress=progress)
        if output in ("-", "/dev/stdout"):
            sys.stdout.buffer.writelines(exporter.chunks())
        else:
            if output.endswith(("/", "\\")):
                path.mkdir(parents=True, exist_ok=True)
            exporter.to_path(path)
    for written in exporter.result.paths:
        print_text(str(written))
    for problem in exporter.result.problems:
        note(f"chatdesk: {problem}")
    if exporter.result.problems:
        raise click.exceptions.Exit(1)
