"""Reading the JSON that a server's README gives for Claude Desktop, Cursor or VS Code."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from chatdesk.errors import InvalidInputError
from chatdesk.session.text import mend_all
from chatdesk.tools.mcp.config import Server, check, is_web_address
from chatdesk.translation import tr

WORKSPACE = "workspaceFolder"
_STRING = r'"(?>[^"\\\n]|\\.)*+"?'  # One that never ends counts too, or each quote in it would be tried anew.
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|```\w*|[\ufeff\xa0]")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*(?:[}}\]]|\Z))")
_ASKED = re.compile(rf"\$\{{(?:input:([^}}]{{1,200}})|({WORKSPACE})(Basename)?)\}}")
_ROOTS = ("mcpServers", "servers", "mcp.servers")
_ADDRESS_KEYS = ("url", "serverUrl", "httpUrl")
_TYPES = ("", "stdio", "sse", "http", "streamablehttp")
_LARGEST_FILE = 10_000_000


class Input(Struct, frozen=True):
    """A value that the JSON leaves to the user."""

    id: str
    description: str = ""
    is_secret: bool = False
    default: str | None = None


class Pasted(Struct, frozen=True):
    servers: tuple[Server, ...]
    inputs: tuple[Input, ...] = ()
    disabled: tuple[str, ...] = ()  # Left out, since the JSON says that they are switched off.

    def completed(self, answers: Mapping[str, str]) -> list[Server]:
        """With a value for each of the `inputs`."""
        values = {asked.id: asked.default for asked in self.inputs if asked.default is not None} | dict(answers)
        if missing := [asked.id for asked in self.inputs if asked.id not in values]:
            raise InvalidInputError(tr("The JSON asks for a value of “{missing}”. Give one.", missing=missing[0]))
        servers = [_answered(server, values) for server in self.servers]
        for server in servers:
            check(server)
        return servers


def read_file(path: Path) -> Pasted:
    """It blocks. The file's project stands for the workspace, so that relative paths mean what they meant there."""
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise InvalidInputError(
            tr("{name} is too large to be a list of servers. Check the file's name.", name=path.name)
        )
    try:
        pasted = read_text(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError:
        raise InvalidInputError(tr("{name} is not text in UTF-8. Save it so, and try again.", name=path.name)) from None
    folder = path.absolute().parent
    workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
    servers = [_placed(_answered(server, {WORKSPACE: str(workspace)}), workspace) for server in pasted.servers]
    return replace(pasted, servers=tuple(servers), inputs=tuple(one for one in pasted.inputs if one.id != WORKSPACE))


def read_text(text: str) -> Pasted:
    document = _parse(text)
    if isinstance(document.get("mcp"), dict) and not _is_entry(document["mcp"]):
        document = document["mcp"]
    entries = dict(_entries(document))
    disabled = [name for name, entry in entries.items() if isinstance(entry, dict) and entry.get("disabled") is True]
    servers = [_server(name, entry) for name, entry in entries.items() if name not in disabled]
    if not servers:
        raise InvalidInputError(
            tr(
                'The JSON names no server that is switched on. It should have "mcpServers" or "servers", and a '
                '"command" or a "url" for each.'
            )
        )
    return Pasted(tuple(servers), _inputs(servers, document.get("inputs")), tuple(disabled))


def with_texts(server: Server, change: Callable[[str], str]) -> Server:
    """`change` is applied to every text that may hold a variable."""
    plain = ("command", "env_file", "cwd", "url", "client_id", "client_secret")
    return replace(
        server,
        **{name: change(getattr(server, name)) for name in plain},
        args=tuple(map(change, server.args)),
        env={name: change(value) for name, value in server.env.items()},
        headers={name: change(value).strip() for name, value in server.headers.items()},
    )


def split_command(line: str) -> list[str]:
    """As a shell would, except that on Windows a backslash is part of a path."""
    try:
        return shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError:
        raise InvalidInputError(tr("The command has a quotation mark that is not closed. Close it.")) from None


def join_command(words: list[str]) -> str:
    if os.name == "nt":
        return " ".join(shlex.quote(word) if "\\" not in word else f'"{word}"' for word in words)
    return shlex.join(words)


def _parse(text: str) -> dict[str, Any]:
    bare = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    bare = _TRAILING_COMMA.sub(lambda found: found[1] or " ", bare)
    try:
        document = mend_all(json.loads(f"{{{bare}}}" if bare.lstrip()[:1] in ('"', "") else bare))
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            tr(
                "This is not valid JSON at line {lineno} ({msg}). Copy the whole block, and try again.",
                lineno=error.lineno,
                msg=error.msg,
            )
        ) from None
    except (RecursionError, ValueError):
        document = None
    return document if isinstance(document, dict) else {}


def _is_entry(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), str) for key in ("command", *_ADDRESS_KEYS))


def _entries(document: dict[str, Any]) -> Iterator[tuple[str, object]]:
    if roots := [document[root] for root in _ROOTS if isinstance(document.get(root), dict)]:
        for root in roots:
            yield from root.items()
    elif _is_entry(document):
        yield str(document.get("name") or ""), document
    else:
        yield from ((name, entry) for name, entry in document.items() if _is_entry(entry))


def _server(name: str, entry: object) -> Server:
    if not isinstance(entry, dict) or not _is_entry(entry):
        raise InvalidInputError(
            tr('“{name}” has neither a "command" nor a "url". Give it one, or leave it out.', name=name)
        )

    def part(key: str, kind: type, shape: str, within: dict[str, Any] = entry) -> Any:
        value = kind() if within.get(key) is None else within[key]
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if not isinstance(value, kind) or any(isinstance(item, dict | list) for item in inner):
            raise InvalidInputError(
                tr('In “{name}”, "{key}" must be {shape}. Correct it, and try again.', name=name, key=key, shape=shape)
            )
        return value

    def text(key: str, within: dict[str, Any] = entry) -> str:
        return str(part(key, str, tr("a text"), within)).strip()

    def pairs(key: str) -> dict[str, str]:
        found = part(key, dict, tr("an object of names and texts"))
        return {label: _as_text(value) for label, value in found.items() if value is not None}

    kind = re.sub("[-_]", "", str(entry.get("type") or entry.get("transport") or "")).lower()
    if kind not in _TYPES:
        raise InvalidInputError(
            tr('“{name}” is of a "type" that chatdesk does not know. Use stdio, http or sse.', name=name)
        )
    command, url = text("command"), next(filter(None, map(text, _ADDRESS_KEYS)), "")
    name = " ".join(name.replace("/", "-").split())
    if command and not (url and kind not in ("", "stdio")):
        args = [_as_text(argument) for argument in part("args", list, tr("a list of texts"))]
        if not args and re.match(r"[\w.-]+\s", command):  # Cursor takes a whole command line here.
            command, *args = split_command(command)
        server = Server(name, command, tuple(args), pairs("env"), text("envFile"), text("cwd"))
    else:
        sign_in: dict[str, Any] = next(
            (entry[key] for key in ("auth", "oauth") if isinstance(entry.get(key), dict)), {}
        )
        server = Server(
            name,
            url=url,
            transport="sse" if kind == "sse" else "http",
            headers=pairs("headers"),
            client_id=text("CLIENT_ID", sign_in) or text("clientId", sign_in),
            client_secret=text("CLIENT_SECRET", sign_in) or text("clientSecret", sign_in),
        )
    return replace(server, name=name or _name_for(server))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _name_for(server: Server) -> str:
    if is_web_address(server.url):
        return urlsplit(server.url).hostname or ""
    program = next((word for word in server.args if not word.startswith("-") and word != "run"), server.command)
    return Path(re.sub(r"(?<=.)@[^/]*$", "", program)).stem or "server"


def _inputs(servers: list[Server], declared: object) -> tuple[Input, ...]:
    known = {str(one.get("id")): one for one in declared if isinstance(one, dict)} if isinstance(declared, list) else {}
    used: dict[str, Input] = {}

    def note(text: str) -> str:
        for found in _ASKED.finditer(text):
            name = found[1] or found[2]
            about = known.get(name, {})
            default = None if about.get("default") is None else _as_text(about["default"])
            is_secret = bool(about.get("password")) if about else name != WORKSPACE
            used[name] = Input(name, str(about.get("description") or ""), is_secret, default)
        return text

    for server in servers:
        with_texts(server, note)
    return tuple(used.values())


def _answered(server: Server, values: Mapping[str, str]) -> Server:
    def fill(found: re.Match[str]) -> str:
        value = values.get(found[1] or found[2])
        return found[0] if value is None else Path(value).name if found[3] else value

    return with_texts(server, lambda text: _ASKED.sub(fill, text))


def _placed(server: Server, workspace: Path) -> Server:
    def within(path: str) -> str:
        return str(workspace / path) if path and not path.startswith(("~", "${")) else path

    def is_there(word: str) -> bool:
        with suppress(OSError, ValueError):
            return bool(word) and not Path(word).is_absolute() and (workspace / word).exists()
        return False

    needs_folder = any(map(is_there, (server.command, *server.args)))
    return replace(server, cwd=within(server.cwd or ("." if needs_folder else "")), env_file=within(server.env_file))
