"""The tools of one reply: which are offered, whether a call may run, and what is kept of its result."""

from __future__ import annotations

import asyncio
import json
import mimetypes
import re
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from chatdesk.chat.context.errors import explained
from chatdesk.chat.turn.live import Phase
from chatdesk.chat.turn.questions import ALWAYS, IN_THIS_CHAT, ONCE, REFUSE, Answer, Question, ToolPermission
from chatdesk.errors import ChatdeskError
from chatdesk.providers.base import ToolCall, ToolSpec
from chatdesk.session import fields, steps
from chatdesk.session.events import ATTACHMENT, TOOL_CALL, Citation, Part
from chatdesk.session.ids import new_id
from chatdesk.session.text import mend
from chatdesk.tools import permissions
from chatdesk.tools.base import Arguments, Asking, Caller, Tool, ToolResult, ToolSource
from chatdesk.translation import plural, tr
from chatdesk.vault.service.from_the_loop import on_store

if TYPE_CHECKING:
    from chatdesk.vault.service.service import VaultService

CALL_SECONDS = 600.0
_LONGEST_INLINE = 2_000_000  # Characters. A chat is read whole when it opens, so beyond this a result is a file.
_MOST_PICTURES = 20
_REFUSED = "Not run: the user refused this call. Do not try it again. Go on without it."
_UNASKED = "Not run: this call was refused, since it is not allowed and there was nobody to ask. Go on without it."
_REPEATED = "Not run: this same call was made earlier in this reply, and a second was refused."


class Returned(NamedTuple):
    """`parts` are the result and its files."""

    parts: tuple[Part, ...]
    citations: tuple[Citation, ...] = ()


class Calling:
    """Lives on the network loop."""

    def __init__(
        self,
        service: VaultService,
        sources: Callable[[], Sequence[ToolSource]],
        ask_user: Callable[[Question], Awaitable[Answer]],
        inherited: Collection[steps.Call],
        permitting: asyncio.Lock,
    ) -> None:
        """`inherited` are the calls of the earlier try that this reply goes on from.

        Replies side by side share `permitting`, so that one answer serves them all.
        """
        self._permitting = permitting
        self._service, self._sources, self._ask_user = service, sources, ask_user
        self._made_before = [call.asked for call in inherited if call.outcome != steps.NOT_RUN]
        self._offered: dict[str, tuple[ToolSource, Tool]] = {}
        self.running: Part | None = None  # The call that has been handed to its source, and has not returned.
        self.seconds = 0.0  # That tools have taken.

    async def offer(self, caller: Caller, on_remark: Callable[[str], None]) -> tuple[ToolSpec, ...]:
        """The tools of the chat's servers. One that fails is left out, with a remark."""
        chosen = sorted(caller.session.members(fields.TOOL_SERVER))
        owners = {server: source for source in reversed(self._sources()) for server in await source.servers()}

        async def tools_of(server: str) -> Sequence[Tool]:
            if server not in owners:
                on_remark(
                    tr(
                        "The tool server “{server}” is not set up on this computer, so its tools are left out.",
                        server=server,
                    )
                )
                return ()
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    return await owners[server].list(server, caller)
            except Exception as error:
                on_remark(tr("The tools of “{server}” are left out. {error}", server=server, error=_cause(error)))
                return ()

        for server, tools in zip(chosen, await asyncio.gather(*map(tools_of, chosen)), strict=True):
            for tool in sorted(tools, key=lambda tool: tool.name):  # In one order, for the caches.
                self._offered.setdefault(tool.label, (owners[server], tool))
        return tuple(tool.spec for _, tool in self._offered.values())

    def part_of(self, call: ToolCall) -> Part:
        """Under an id of our own, since some servers give every call the same."""
        tools = [tool for label, (_, tool) in self._offered.items() if label == call.name]
        tools = tools or [tool for _, tool in self._offered.values() if tool.name == call.name]
        server, name = (tools[0].server, tools[0].name) if len(tools) == 1 else ("", call.name[:200])
        return Part(TOOL_CALL, mend(call.arguments), mend(name), new_id(), server=server)

    async def run(self, call: Part, caller: Caller, on_status: Callable[[Phase, str], None]) -> Returned:
        """Whatever goes wrong with the tool becomes its result."""
        label, arguments = steps.label_of(call), steps.arguments_of(call)
        if not call.server:
            return not_run(call, f"Not run: there is no tool called {label}.")
        if arguments is None:
            return not_run(call, "Not run: the arguments are not a valid JSON object.")
        source = self._offered[label][0]
        try:
            refusal, tool = await self._permit(source, call, arguments, caller, on_status)
        except Exception as error:
            return not_run(call, f"Not run. {_cause(error)}")
        if tool is None:
            return not_run(call, refusal)
        on_status(Phase.WAITING, tr("Running {label}…", label=label))
        self.running, began = call, time.monotonic()
        try:
            async with asyncio.timeout(CALL_SECONDS):
                result = await source.call(tool, arguments, replace(caller, ask=self._ask_user))
        except Exception as error:
            result = ToolResult(_cause(error), is_error=True)
        self.seconds += time.monotonic() - began
        keeping = asyncio.create_task(self._kept(call, result, caller.chat_id))
        with suppress(asyncio.CancelledError):  # A stop must not cost a result that has come.
            await asyncio.shield(keeping)
        return await keeping

    async def _permit(
        self,
        source: ToolSource,
        call: Part,
        arguments: Arguments,
        caller: Caller,
        on_status: Callable[[Phase, str], None],
    ) -> tuple[str, Tool | None]:
        """Why not, or the tool as its server has it now."""
        is_chosen = caller.session.get(fields.TOOL_SERVER.of(call.server))
        async with asyncio.timeout(CALL_SECONDS):
            tools = await source.list(call.server, caller) if is_chosen else ()
        tool = next((tool for tool in tools if tool.name == call.name), None)
        if tool is None:
            return "Not run: this tool is no longer available.", None
        asking = await source.asking(tool, arguments, caller)
        is_repeat = any(
            (old.server, old.name, steps.arguments_of(old)) == (call.server, call.name, arguments)
            for old in self._made_before
        )
        if asking is Asking.NEVER and not is_repeat:
            return "", tool
        may_last = asking is Asking.UNLESS_ALLOWED and not is_repeat
        if may_last and await self._is_allowed(tool, caller.chat_id):
            return "", tool
        on_status(Phase.ASKING, tr("Waiting for you to allow {label}…", label=tool.label))
        async with self._permitting:
            return await self._consult(tool, arguments, caller, may_last, is_repeat)

    async def _is_allowed(self, tool: Tool, chat: str) -> bool:
        return await on_store(self._service, lambda store: permissions.is_allowed(store, tool, chat))

    async def _consult(
        self, tool: Tool, arguments: Arguments, caller: Caller, may_last: bool, is_repeat: bool
    ) -> tuple[str, Tool | None]:
        service, chat = self._service, caller.chat_id
        if may_last and await self._is_allowed(tool, chat):  # By the answer to another model's request.
            return "", tool
        changed = await on_store(service, lambda store: permissions.has_changed(store, tool, chat))
        shown = _visible(json.dumps(arguments, indent=2, ensure_ascii=False))
        question = ToolPermission(caller.model, tool.label, tool.description, shown, may_last, changed, is_repeat)
        answer = await self._ask_user(question)
        if answer not in (ONCE, IN_THIS_CHAT, ALWAYS):
            return _REPEATED if is_repeat else _REFUSED if answer == REFUSE else _UNASKED, None
        if may_last and answer != ONCE:
            await on_store(service, lambda store: permissions.grant(store, tool, "" if answer == ALWAYS else chat))
        return "", tool

    async def _kept(self, call: Part, result: ToolResult, chat_id: str) -> Returned:
        text, files = mend(result.text), []
        for number, picture in enumerate(result.pictures[:_MOST_PICTURES], 1):
            extension = mimetypes.guess_extension(picture.media_type) or ""
            files.append((f"picture-{number}{extension}", picture.media_type, picture.data))
        if len(text) > _LONGEST_INLINE:
            files.append(("result.txt", "text/plain", text.encode()))
            text = f"{text[:_LONGEST_INLINE]}\n[The whole result is in the file result.txt.]"
        if len(result.pictures) > _MOST_PICTURES:
            text += f"\n[Only the first {_MOST_PICTURES} of {len(result.pictures)} pictures were kept.]"
        kept = []
        for name, media_type, data in files:
            try:
                blob = await asyncio.wrap_future(self._put(chat_id, data))
            except ChatdeskError as error:  # The words must not be lost with it.
                text += f"\n[{name} could not be saved. {error}]"
            else:
                kept.append(Part(ATTACHMENT, "", name, call.call_id, blob, media_type, len(data)))
        said = steps.result_of(call, text, steps.ERROR if result.is_error else "")
        said = replace(said, passages=tuple(cited for cited in result.citations if cited.is_passage))
        return Returned((said, *kept), result.citations)

    def _put(self, chat_id: str, data: bytes) -> Future[str]:
        return self._service.submit(lambda store: store.blobs.put(chat_id, data))


def not_run(call: Part, why: str) -> Returned:
    return Returned((steps.result_of(call, why, steps.NOT_RUN),))


def _visible(text: str) -> str:
    """With JSON's escapes for what would be invisible, or would reorder the rest."""
    return re.sub(r"[^\n -~]", lambda found: found[0] if found[0].isprintable() else json.dumps(found[0])[1:-1], text)


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return plural(
            "There was no answer within {count} second.",
            "There was no answer within {count} seconds.",
            round(CALL_SECONDS),
        )
    return str(explained(error))
