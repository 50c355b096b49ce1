"""chatdesk ask"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import click
import msgspec

from chatdesk.cli.commands.chats._allowing import allow_or_refuse
from chatdesk.cli.commands.chats._filling import fill_in
from chatdesk.cli.commands.chats._handing_back import handed_back_unless_saved
from chatdesk.cli.commands.chats._piped import piped_text
from chatdesk.cli.opening import opened_engine, wait_for
from chatdesk.cli.output import ProgressLine, note, print_json, print_text
from chatdesk.cli.terminal import ask_line, can_ask, command_line, confirm
from chatdesk.engine.chats import check_id, model_for
from chatdesk.engine.engine import Engine
from chatdesk.engine.models import NoModelError, ProviderError
from chatdesk.engine.turns import (
    CHOICES,
    EXTRACT,
    STOP,
    SUMMARY,
    Answer,
    Asked,
    Choice,
    CostlySummary,
    DeclinedError,
    Form,
    Phase,
    Question,
    Remark,
    ReplyChanged,
    ToolPermission,
    Turn,
    TurnEnded,
    Turns,
    following,
)
from chatdesk.errors import ChatdeskError
from chatdesk.jobs import Progress
from chatdesk.session import fields
from chatdesk.session.card import last_written
from chatdesk.session.citations import source_lines
from chatdesk.session.counting import size_text
from chatdesk.session.events import CUT_SHORT, FAILED, FINISHED, Part, Usage
from chatdesk.session.excerpts import Excerpt
from chatdesk.session.ids import new_id
from chatdesk.session.pages import left_out_note
from chatdesk.session.session import Session
from chatdesk.session.spending import Spent, between
from chatdesk.session.text import mend
from chatdesk.session.values import ModelRef


@click.command()
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option(
    "--attach",
    "paths",
    multiple=True,
    type=click.Path(readable=False),
    help="A document, a picture or a folder to send with the prompt. Repeat it for more.",
)
@click.option("--session", "session_id", metavar="ID", help="Continue this chat, or start one with this id.")
@click.option("--continue", "latest", is_flag=True, help="Continue the chat that was last written to.")
@click.option("--base-url", default="", metavar="URL", help="An OpenAI-compatible server, which the chat remembers.")
@click.option("--model", default="", metavar="NAME", help="The model, which the chat remembers.")
@click.option("--system", metavar="TEXT", help="The system prompt, which the chat remembers.")
@click.option(
    "--other-chats/--no-other-chats", default=None, help="Fetch passages from your other chats. The chat remembers it."
)
@click.option("--tools", "servers", multiple=True, metavar="SERVER", help="Offer its tools. The chat remembers it.")
@click.option("--allow-tool", "allowed", multiple=True, metavar="SERVER/TOOL", help="Run it unasked, in this run only.")
@click.option("--retry", is_flag=True, help="Answer the chat's last prompt again instead of sending a new one.")
@click.option("--yes", is_flag=True, help="Agree to download the tiny model, where no model is set up.")
@click.option("--allow-hosted", is_flag=True, help="Agree to send a local chat's history to its hosted model.")
@click.option("--allow-plain-http", is_flag=True, help="Agree to reach --base-url unencrypted across the internet.")
@click.option("--if-costly", type=click.Choice(CHOICES), help="What to do, unasked, where a summary would cost much.")
@click.option("--json", "as_json", is_flag=True, help="Print one object at the end instead of streaming.")
def command(
    words: tuple[str, ...],
    paths: tuple[str, ...],
    session_id: str | None,
    latest: bool,
    base_url: str,
    model: str,
    system: str | None,
    other_chats: bool | None,
    servers: tuple[str, ...],
    allowed: tuple[str, ...],
    retry: bool,
    yes: bool,
    allow_hosted: bool,
    allow_plain_http: bool,
    if_costly: Choice | None,
    as_json: bool,
) -> None:
    """Send a prompt, stream the reply and save both.

    Piped input is added to the prompt. A new chat's id goes to standard error. A server's key is read from
    CHATDESK_API_KEY.
    """
    if latest and session_id is not None:
        raise click.UsageError("Give --session or --continue, not both.")
    if retry and (words or paths or not (latest or session_id)):
        raise click.UsageError("--retry takes no prompt or files, and needs --session or --continue.")
    if allow_plain_http and not base_url:
        raise click.UsageError("--allow-plain-http needs the server's address in --base-url.")
    if bare := [tool for tool in allowed if "/" not in tool.strip("/")]:
        raise click.UsageError(f"--allow-tool takes SERVER/TOOL, not “{bare[0]}”. `chatdesk tools` lists them.")
    if session_id is not None:
        check_id(session_id)
    piped = "" if retry else piped_text().strip("\r\n")
    prompt = "" if retry else _prompt(words, piped, bool(paths))
    with handed_back_unless_saved(prompt if piped else "") as on_saved, opened_engine(create=not retry) as engine:
        session = _session(engine, session_id or (_latest(engine) if latest else None) or new_id(), must_exist=retry)
        edits = [] if system is None else [fields.SYSTEM.to(mend(system))]
        edits += [] if other_chats is None else [fields.USE_OTHER_CHATS.to(other_chats)]
        turns, files = engine.turns, wait_for(engine.unsent.read(paths), "Reading") if paths else []
        attach = partial(engine.unsent.attach_once, session.id)
        try:
            edits += engine.tool_use.choosing(servers).result() if servers else []
            ref = _choose_model(engine, session, base_url, model, yes, allow_plain_http)
        except ChatdeskError as error:
            refusal = error
        else:
            chosen = [*edits, fields.MODEL.to(ref)]
            parts = attach(wait_for(engine.unsent.suited_to(ref, files), "Reading")).result()
            begin = partial(turns.retry, session.id) if retry else partial(turns.send, session.id, prompt, parts)
            answer = partial(_answer, allow_hosted, if_costly, allowed)
            ended = _follow(
                turns, partial(begin, edits=chosen), on_saved, session, answer, stream=not as_json, attachments=parts
            )
            if not isinstance(ended.error, DeclinedError):
                _conclude(engine, session, ended, as_json)
                return
            refusal = ChatdeskError(f"{ended.error} Add --allow-hosted to agree.")
        if not piped and not isinstance(refusal, ProviderError):
            raise refusal  # The same command can be run again, with what the error asks for.
        if not retry:
            # What was piped in may exist nowhere else.
            turns.keep(session.id, prompt, edits, attach(files).result()).result()
            on_saved()
            _announce(session)
        again = [word for pair in (("--base-url", base_url), ("--model", model)) if pair[1] for word in pair]
        raise ChatdeskError(f"{refusal}\n{_retry_hint(session.id, *again)}")


def _prompt(words: tuple[str, ...], piped: str, has_files: bool) -> str:
    pieces = [piece for piece in (" ".join(words), piped) if piece.strip()]
    if not (pieces or has_files):
        raise click.UsageError("There is nothing to send. Give a prompt, or pipe one in.")
    return mend("\n\n".join(pieces))


def _latest(engine: Engine) -> str | None:
    card = last_written(engine.chats.cards().result(), time.time())
    return card.id if card else None


def _session(engine: Engine, session_id: str, must_exist: bool) -> Session:
    if must_exist or engine.chats.exists(session_id).result():
        return engine.chats.load(session_id).result()
    return Session(session_id)


def _choose_model(engine: Engine, session: Session, url: str, name: str, yes: bool, allow_plain_http: bool) -> ModelRef:
    models = engine.models
    try:
        ref = wait_for(models.choose(url, name, model_for(session, engine.library.snapshot), allow_plain_http))
        if not (models.is_tiny(ref) and models.tiny_download_size().result()):
            return ref
    except NoModelError:
        if url or name:
            raise
    size = models.tiny_download_size().result()
    offer = f"a tiny model for trying things out ({size_text(size)})"
    if size and not yes and not confirm(f"No model is set up. Download {offer}?"):
        raise ChatdeskError(
            f"No model is set up, so nothing was sent. Add --yes to download {offer}, "
            "or --base-url URL to use a server."
        )
    if size:
        note(f"Downloading {offer}.")
    return wait_for(models.install_tiny(), "Downloading")


def _answer(allow_hosted: bool, if_costly: Choice | None, allowed: tuple[str, ...], question: Question) -> Answer:
    if isinstance(question, Form):
        return fill_in(question)
    if isinstance(question, ToolPermission):
        return allow_or_refuse(question, allowed)
    if not isinstance(question, CostlySummary):
        return allow_hosted or confirm(f"{question.risk} Go ahead?")
    if if_costly or not can_ask():
        return if_costly or False
    typed = ask_line(f"{question.risk}\nSummarise (y), use a free extract of the opening words (e), or stop (N)?")
    return SUMMARY if typed in ("y", "yes", SUMMARY) else EXTRACT if typed in ("e", EXTRACT) else STOP


def _follow(
    turns: Turns,
    begin: partial[Turn],
    on_saved: Callable[[], None],
    session: Session,
    answer: Callable[[Question], Answer],
    stream: bool,
    attachments: list[Part],
) -> TurnEnded:
    """However this ends, even by Ctrl+C or a closed pipe, the words so far are saved first."""
    is_held = line_is_open = False
    try:
        with following(turns, lambda listener: begin(listener=listener)) as (turn, notices), ProgressLine() as progress:
            turn.saved.add_done_callback(lambda saved: None if saved.exception() else on_saved())
            if not session.messages:
                turn.saved.result()
                _announce(session)
            for part in attachments:
                if part.left_out:
                    note(left_out_note(part))
            for notice in notices:
                is_words = isinstance(notice, ReplyChanged) and not notice.reply.status
                if line_is_open and not is_words and sys.stdout.isatty():  # Or what follows would overwrite the line.
                    line_is_open = False
                    print_text("")
                if isinstance(notice, Asked):
                    progress.clear()
                    notice.reply(answer(notice.question))
                elif isinstance(notice, Remark):
                    progress.clear()
                    note(notice.text)
                    if notice.memory:
                        note(f"To undo that, run: {command_line('memories')} delete {notice.memory}")
                elif isinstance(notice, ReplyChanged):
                    is_held = notice.reply.parent is None
                    if notice.reply.status and notice.reply.phase is not Phase.ASKING:  # A question speaks for itself.
                        progress((notice.reply.progress or Progress(0, 0))._replace(label=notice.reply.status))
                    elif stream and notice.added_text:
                        progress.clear()
                        line_is_open = not notice.added_text.endswith("\n")
                        print_text(notice.added_text, end="")
    except KeyboardInterrupt:
        if is_held:
            note(
                "Nothing was sent. Run the command again; until then the window shows its prompt as this chat's draft."
            )
        raise
    finally:
        if line_is_open:
            print_text("")
    if (ended := turn.ended.result()).ending == FAILED:
        turn.saved.result()  # Or the hint would say that it is saved.
    return ended


def _announce(session: Session) -> None:
    """Alone on its line for a script, and explained for a person."""
    if not session.messages:
        note(f"New chat: {session.id}" if sys.stderr.isatty() else session.id)


def _conclude(engine: Engine, before: Session, ended: TurnEnded, as_json: bool) -> None:
    fetched: list[Excerpt] = []
    if ended.reply and ended.reply.citations:
        with suppress(ChatdeskError):  # The chat may have been deleted meanwhile.
            fetched = engine.context.sources(ended.session_id, [ended.reply]).result().get(ended.reply.id, [])
    if as_json and (reply := ended.reply):
        spent = Spent.on(reply.usage or Usage())
        with suppress(ChatdeskError):  # A reply that could not be saved must still be printed.
            spent = between(before, engine.chats.load(before.id).result())
        print_json(
            {
                "session_id": ended.session_id,
                "message_id": reply.id,
                "text": reply.text,
                "reasoning": reply.reasoning,
                "model": reply.model,
                "ending": reply.ending,
                "citations": [{"url": c.url, "title": c.title} for c in reply.citations if not c.is_passage],
                "sources": [excerpt.public for excerpt in fetched],
                "usage": msgspec.structs.asdict(reply.usage or Usage()),
                "spent": msgspec.structs.asdict(spent),
            }
        )
    elif ended.reply and ended.reply.citations:
        # On standard error, so that a pipe gets the reply alone.
        note("\n".join(source_lines(ended.reply, fetched)))
    if ended.ending == CUT_SHORT:
        note(str(ended.error or "The reply was cut short by the model's output limit."))
    elif ended.ending != FINISHED:
        raise ChatdeskError(f"{ended.error or 'The reply broke off.'}\n{_retry_hint(ended.session_id)}")


def _retry_hint(session_id: str, *options: str) -> str:
    return (
        f"Your prompt is saved. To ask again, run: {command_line('ask', '--session', session_id, '--retry', *options)}"
    )
