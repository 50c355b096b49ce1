"""chatdesk search"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from chatdesk.cli.output import note, print_json, print_text
from chatdesk.engine.home import Folders
from chatdesk.engine.stamps import read_stamps_ahead

if TYPE_CHECKING:
    from chatdesk.engine.search import Found

_CHATS_ON_A_TERMINAL, _HITS_ON_A_TERMINAL = 20, 3


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Show at most N chats.")
@click.option("--exact", is_flag=True, help="Give no looser matches, such as other forms or spellings of a word.")
def command(words: tuple[str, ...], as_json: bool, limit: int | None, exact: bool) -> None:
    """Search titles and every message.

    Case and accents do not matter, and a word also finds those that begin with it. Put a "phrase in quotes".
    Looser matches come last, marked with ~: other forms and spellings, words anywhere in a chat, questions.
    Narrow the search with tag:NAME, in:NOTEBOOK, model:NAME, from:me, from:model, before:DATE and after:DATE.
    """
    stamps = read_stamps_ahead(folders := Folders.find())
    from chatdesk.cli.opening import opened_engine, wait_for
    from chatdesk.engine.errors import NoVaultError
    from chatdesk.engine.search import Results

    brief = limit is None and not as_json and sys.stdout.isatty()
    chats, hits = (_CHATS_ON_A_TERMINAL, _HITS_ON_A_TERMINAL) if brief else (limit, None)
    try:
        with opened_engine(folders) as engine:
            job = engine.recall.search(
                " ".join(words), chats=chats, hits_per_chat=hits, exact=exact, catch_up=True, stamps=stamps
            )
            results = wait_for(job)
    except NoVaultError:
        results = Results([])
    if results.hint:
        note(results.hint)
    if results.corrected:
        note(f"Also searched for: {results.corrected}")
    if results.in_trash:
        note("There is a match in the trash. Add in:trash to see it.")
    if results.files:
        names = ", ".join(f"“{file.card.title}”" for file in results.files)
        note(f"There are matches in notebooks' files: {names}. Use the recall command to see them.")
    if as_json:
        print_json([line._asdict() for line in results.lines()])
    elif results.chats:
        print_text("\n".join(map(_as_text, results.chats)))
    elif sys.stderr.isatty() and not (results.in_trash or results.files):
        note("Nothing was found.")
    if brief and (results.has_more or any(chat.has_more for chat in results.chats)):
        note("There is more. Add --limit N to see every match in N chats.")


def _as_text(chat: Found) -> str:
    hits = (f"  {' ' if hit.is_exact else '~'} {hit.snippet.text}" for hit in chat.hits)
    return "\n".join([f"{chat.card.id}  {'' if chat.is_exact else '~ '}{chat.card.title}", *hits])
