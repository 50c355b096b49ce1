"""chatdesk rename"""

import click

from chatdesk.cli.opening import opened_vault


@click.command()
@click.argument("session_id", metavar="ID")
@click.argument("title")
def command(session_id: str, title: str) -> None:
    """Give a chat another title."""
    with opened_vault() as service:
        service.call(lambda store: store.sessions.rename(session_id, title))
