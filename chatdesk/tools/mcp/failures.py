"""Saying why a server failed. These words reach models and chats, so they hold no key and none of its error output."""

import httpx2
from mcp.client.oauth import AuthorizationFailedError, OAuthError, PreRegistrationRequiredError
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from chatdesk.errors import ChatdeskError
from chatdesk.providers.http.addresses import place_of
from chatdesk.session.titles import shorten
from chatdesk.tools.mcp.config import Server
from chatdesk.tools.mcp.stdio import LARGEST_MESSAGE, TOO_LARGE
from chatdesk.translation import tr

_LONGEST_QUOTE = 2000
_SHORTEST_SECRET = 8


def innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error.__cause__ if isinstance(error, ConnectionClosedError) and error.__cause__ else error


def is_refusal(error: BaseException) -> bool:
    """Whether the server answered, and so is still there."""
    return type(error) is MCPError or isinstance(error, ValueError)


def stopped(server: Server, why: str) -> str:
    if why == TOO_LARGE:
        return tr(
            "“{name}” sent more than {size} MB in one message, so it was cut off. Ask it for less.",
            name=server.name,
            size=LARGEST_MESSAGE // 10**6,
        )
    return tr(
        "“{name}” stopped ({why}). Settings > Tools has its error output. It starts again when next used.",
        name=server.name,
        why=why,
    )


def explain(error: BaseException, server: Server, status: int) -> str:
    """`status` is that of its last HTTP answer, if that was an error."""
    name = f"“{server.name}”"
    if isinstance(error, ChatdeskError):
        return str(error)
    if isinstance(error, PreRegistrationRequiredError):
        return tr(
            "{name} refused access (HTTP 401). Give it a key in a header, or a client ID, in Settings > Tools.",
            name=name,
        )
    if isinstance(error, AuthorizationFailedError):
        return tr(
            "Signing in to {name} did not succeed: {error}. Start it again in Settings > Tools.",
            name=name,
            error=_quoted(error, server),
        )
    if isinstance(error, OAuthError) and error.reason == "port_unavailable":
        return tr(
            "Can't sign in to {name}: {error}. Another program may be using that port. Try again in a minute.",
            name=name,
            error=_quoted(error, server),
        )
    if isinstance(error, OAuthError):
        return tr(
            "Can't sign in to {name}: {error}. Check its address and headers in Settings > Tools.",
            name=name,
            error=_quoted(error, server),
        )
    if status in (401, 403):
        return tr(
            "{name} refused access (HTTP {status}). Check its headers, or sign in again, in Settings > Tools.",
            name=name,
            status=status,
        )
    if isinstance(error, httpx2.HTTPStatusError):
        status = status or error.response.status_code
    if status:
        return tr(
            "{name} answered with HTTP {status}. Check its address in Settings > Tools, or try again later.",
            name=name,
            status=status,
        )
    if isinstance(error, httpx2.ProxyError):
        return tr("The proxy would not connect to {name}. Check this computer's proxy setting.", name=name)
    if isinstance(error, httpx2.TransportError):
        if TOO_LARGE in str(error):
            return stopped(server, TOO_LARGE)
        if "certificate" in str(error).lower():
            return tr(
                "The certificate of {name} is not trusted. Add its issuer to the system, or to REQUESTS_CA_BUNDLE.",
                name=name,
            )
        return tr(
            "Can't reach {name} at {url}. Check that it is running, the network and any proxy.",
            name=name,
            url=place_of(server.url),
        )
    if isinstance(error, ConnectionClosedError):
        return tr("The connection to {name} ended before it answered. It is made again when next used.", name=name)
    if isinstance(error, MCPError):
        return tr("{name} answered with an error: {error}", name=name, error=_quoted(error, server))
    if isinstance(error, OSError) and error.strerror:
        return tr(
            "{name} could not be started: {strerror}. Check it in Settings > Tools.", name=name, strerror=error.strerror
        )
    return tr(
        "{name} did not answer as an MCP server does ({other_name}). Check it in Settings > Tools.",
        name=name,
        other_name=type(error).__name__,
    )


def _quoted(error: BaseException, server: Server) -> str:
    text = str(error)
    keys = [value.rpartition(" ")[2] for value in server.headers.values()]
    for secret in (*keys, *server.env.values(), server.client_secret, server.url):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "…")
    return shorten(text, _LONGEST_QUOTE)
