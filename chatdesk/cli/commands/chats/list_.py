"""chatdesk list"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from chatdesk.cli.output import iso_time, local_time, note, print_json, print_text
from chatdesk.cli.terminal import command_line
from chatdesk.engine.home import Folders
from chatdesk.engine.stamps import read_stamps_ahead

if TYPE_CHECKING:
    from chatdesk.session.card import Card

_WIDEST_ALIGNED_ID = 24


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.option("--trash", is_flag=True, help="List the chats in the trash instead.")
def command(as_json: bool, trash: bool) -> None:
    """List the chats, newest first.

    Each line has the id, the time of the last message, the number of messages and the title.
    """
    stamps = read_stamps_ahead(folders := Folders.find())
    from chatdesk.cli.opening import opened_engine
    from chatdesk.engine.errors import NoVaultError

    try:
        with opened_engine(folders) as engine:
            cards = engine.chats.cards(trashed=trash, stamps=stamps).result()
    except NoVaultError:
        cards = []
    if as_json:
        print_json([_as_json(card) for card in cards])
    elif cards:
        width = min(max(len(card.id) for card in cards), _WIDEST_ALIGNED_ID)
        print_text("\n".join(_as_line(card, width) for card in cards))
    elif sys.stderr.isatty():
        note("The trash is empty." if trash else f"No chats yet. Start one with: {command_line('ask', 'Hello')}")


def _as_json(card: Card) -> dict[str, object]:
    return {
        "id": card.id,
        "title": card.title,
        "created_at": iso_time(card.created_at),
        "updated_at": iso_time(card.updated_at),
        "message_count": card.message_count,
    }


def _as_line(card: Card, id_width: int) -> str:
    return f"{card.id.ljust(id_width)}  {local_time(card.updated_at)}  {str(card.message_count).rjust(5)}  {card.title}"
