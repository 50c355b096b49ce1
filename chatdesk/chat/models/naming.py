"""Which model a command line means by `--base-url` and `--model`."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

from chatdesk.chat.models.connections import Connections
from chatdesk.errors import NotFoundError
from chatdesk.providers.addresses import SCRIPT_KEY_VARIABLE, SCRIPT_PRESET, clean_url, service_at
from chatdesk.providers.embedded.shelf import Shelf
from chatdesk.providers.errors import ProviderError
from chatdesk.providers.services import EMBEDDED, OPENAI
from chatdesk.session.ids import derived_id
from chatdesk.session.library import Connection
from chatdesk.session.values import ModelRef


async def model_at(connections: Connections, base_url: str, name: str, current: ModelRef | None) -> ModelRef:
    """A server that is down is no error here, so that the prompt is saved before the failure shows.

    Its model's name may then be empty, which stands for the first that it lists.
    """
    url = clean_url(base_url, service_at(base_url))
    own_id = derived_id("base-url", url)
    same_server = [known for known in connections.all() if known.base_url == url and known.api == OPENAI]
    if os.environ.get(SCRIPT_KEY_VARIABLE):
        same_server = []
    connection = connections.find(own_id) or next(iter(same_server), None)
    connection = connection or Connection(own_id, urlsplit(url).netloc, OPENAI, SCRIPT_PRESET, url)
    name = name or (current.name if current and current.connection == connection.id else "")
    with suppress(ProviderError):
        connection, listed = await connections.test(connection)
        name = name or (listed[0].name if listed else "")
    if connection != connections.find(connection.id):
        await connections.save(connection)
    return ModelRef(connection.id, name)


async def model_called(connections: Connections, shelf: Shelf, name: str, near: ModelRef | None) -> ModelRef:
    """A bare name is looked for on this computer, at `near`'s server, then at the others. `Server/name` is exact."""
    for model in shelf.scan().values():
        if name.casefold() in (model.name.casefold(), model.label.casefold()):
            return ModelRef(EMBEDDED, model.name)
    own = connections.find(near.connection) if near else None
    if own and await _lists(connections, own, name):
        return ModelRef(own.id, name)
    for connection in connections.all():
        server, rest = name[: len(connection.name) + 1], name[len(connection.name) + 1 :]
        if rest and server.casefold() == f"{connection.name.casefold()}/":
            return ModelRef(connection.id, rest)
    for connection in connections.all():
        if connection != own and await _lists(connections, connection, name):
            return ModelRef(connection.id, name)
    if own:  # Servers also answer to aliases that they do not list.
        return ModelRef(own.id, name)
    raise NotFoundError(f"No model is called {name}. `chatdesk models` lists the ones that you have.")


async def _lists(connections: Connections, connection: Connection, name: str) -> bool:
    try:
        listed = await connections.client(connection).list_models()
    except ProviderError:
        return False
    return any(model.name in (name, f"{name}:latest") for model in listed)
