"""The one place that decides what a model is sent."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from chatdesk.chat.context import dates, prompt_text, tool_steps
from chatdesk.chat.context.budget import Budget
from chatdesk.chat.context.left_out import LeftOut, Why
from chatdesk.chat.context.long_files import LongFile, shortened, stand_in, too_long
from chatdesk.chat.context.memories import Chosen, Memories
from chatdesk.chat.context.shapes import MOST_PICTURE_PIECES, TEMPLATE_TOKENS, Audience, Context, Kind, Piece
from chatdesk.chat.context.tokens import IMAGE_TOKENS, TURN_TOKENS, estimate_tokens
from chatdesk.chat.context.unpacking import is_for_smaller, least_compressed
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, TEXT, TOOL, USER, Message, Part, Summary
from chatdesk.session.failures import refused_prompt
from chatdesk.session.library import Library, Memory, Notebook, NotebookFile
from chatdesk.session.session import Session
from chatdesk.session.steps import Step
from chatdesk.session.values import Decision


class MessagePieces:
    """Remembers each message's piece, for whoever builds one chat's context again and again."""

    def __init__(self, give_way: Callable[[], None]) -> None:
        self._give_way = give_way
        self._known: dict[str, tuple[Message, tuple[bool, Budget | None], Piece]] = {}

    def of(self, message: Message, audience: Audience) -> Piece:
        known = self._known.get(message.id)
        shape = audience.sees_images, audience.room if known is None or known[2].steps else None
        if known is None or known[0] is not message or known[1] != shape:
            self._give_way()
            piece = _message_piece(message, audience)
            shape = audience.sees_images, audience.room if piece.steps else None
            known = self._known[message.id] = message, shape, piece
        return known[2]


def build_context(
    session: Session,
    library: Library,
    audience: Audience,
    path: Sequence[Message] | None = None,
    unfinished: str = "",
    pieces: MessagePieces | None = None,
) -> Context:
    """The context for a reply to the end of `path`, or, without one, all that the chat's next prompt will follow.

    Each request begins with the one before it, so that prompt caches hit: a memory or a new decision travels inside
    the first prompt that needs it, and stays there until a compression changes the start anyway.
    `unfinished` is the start of a reply that the model is asked to go on with.
    """
    asked = path[-1].id if path else None
    path = session.messages if path is None else path
    summaries = session.summaries_on(path[:-1] if asked else path)
    omitted = omitted_ids(session) - {asked}
    pinned = session.members(fields.PINNED_MESSAGE).keys() - omitted

    fixed = list(_standing_pieces(session, library, audience.room))
    if audience.tools:
        guidance = _piece(Kind.TOOLS, tool_steps.GUIDANCE)
        fixed.append(replace(guidance, tokens=guidance.tokens + tool_steps.tokens_of_specs(audience.tools)))
    room = _room_beside(fixed, audience.room)
    whole = pieces.of if pieces else _message_piece

    def piece_of(message: Message) -> Piece:
        piece = whole(message, audience)
        if piece.tokens <= room:
            return piece
        return _within(message, room, audience.room, lambda shown: _message_piece(shown, audience))

    window = None if audience.proven else audience.budget.window
    archived, summary = least_compressed(
        summaries, path, window, room, lambda message: 0 if message.id in omitted else piece_of(message).tokens
    )
    stored, latest = summaries[-1] if summaries else (0, None)
    pins: list[Piece] = []
    for message in (m for m in path[:archived] if m.id in pinned):
        pins.append(_within(message, room * 3 // 4, audience.room, _pin_piece))
        room -= pins[-1].tokens
    live = [piece_of(message) for message in path[archived:] if message.id not in omitted]
    live = [piece for piece in live if piece.text or piece.images]
    prompts = {piece.id: list[Piece]() for piece in live if piece.role == USER}  # With what goes before each.

    for decision_id, decision in decisions_on(session, path).items():
        piece = _piece(Kind.DECISION, prompt_text.of_decision(decision), decision_id, decision.title)
        made = session.registers.winners[fields.DECISION.of(decision_id).key].clock
        prompt = next((m.id for m in path if m.clock > made and m.role == USER and m.id not in omitted), asked)
        if prompt in prompts and prompt != path[0].id and made > (summary.clock if summary else 0):
            prompts[prompt].append(replace(piece, role=USER))
        else:
            fixed.append(piece)
    if summary:
        fixed.append(_piece(Kind.SUMMARY, prompt_text.of_summary(summary), summary.id))
    fixed += pins
    if audience.today:
        days = dates.new_days([message for message in path[archived:] if message.id in prompts], asked, audience.today)
        if not audience.has_own_system or any(piece.text.strip() for piece in fixed):
            fixed.append(_piece(Kind.DATE, dates.sentence(days.pop(next(iter(days))) if days else audience.today)))
        for prompt, day in days.items():
            prompts[prompt].append(replace(_piece(Kind.DATE, dates.sentence(day), role=USER), prompt=prompt))

    last = path[-1] if path and path[-1].id in prompts else None
    memories, chosen = _memories(session, library, audience, list(prompts), last)
    for piece in memories:
        prompts[piece.prompt].append(piece)
    live = [each for piece in live for each in (*prompts.get(piece.id, ()), piece)]
    if live and live[0].role != USER:
        live.insert(0, _piece(Kind.MESSAGE, prompt_text.OPENER, role=USER))
    if asked and (not live or live[-1].role != USER):
        live.append(_piece(Kind.MESSAGE, prompt_text.OPENER, role=USER))
    if unfinished:
        live += [_piece(Kind.MESSAGE, unfinished, role=ASSISTANT), _piece(Kind.MESSAGE, prompt_text.GO_ON, role=USER)]
    starts_anew = is_for_smaller(latest, audience.budget.window)
    window = audience.budget.window  # One picture may take half of it.
    most = min(max(1, window // 2 // IMAGE_TOKENS), MOST_PICTURE_PIECES) if window else MOST_PICTURE_PIECES
    most = max(1, min(most, audience.pictures.count))
    pieces_sent = (*(piece for piece in fixed if piece.text.strip()), *live)
    context = Context(pieces_sent, chosen, most, audience.pictures, archived, stored - archived, starts_anew)
    return replace(context, tools=audience.tools)


def steps_piece(reply: Message, steps: Sequence[Step], room: int, audience: Audience) -> Piece:
    shown = tool_steps.within(steps, room, audience.room.result, audience.sees_images)
    unseen = () if audience.sees_images else tool_steps.pictures_in(steps)
    return replace(
        Piece(Kind.MESSAGE, tool_steps.as_text(shown), sum(map(tool_steps.tokens_of, shown)), reply.id, _name(reply)),
        role=ASSISTANT,
        images=tool_steps.pictures_in(shown),
        left_out=tuple(LeftOut(part.name, Why.NOT_TAKEN) for part in unseen),
        steps=tuple(shown),
    )


def may_fetch(context: Context, session: Session) -> bool:
    return bool(context.memories.room) or has_sources(context, session)


def has_sources(context: Context, session: Session) -> bool:
    return bool(context.archived or context.long_files or draws_on_other_chats(session))


def draws_on_other_chats(session: Session) -> bool:
    return session.get(fields.USE_OTHER_CHATS) or session.get(fields.TOOL_SERVER.of(fields.SEARCH_CHATS))


def _room_beside(pieces: Sequence[Piece], budget: Budget) -> int:
    """An unknown window keeps nothing out."""
    return budget.request - TEMPLATE_TOKENS - sum(piece.tokens for piece in pieces) if budget.window else sys.maxsize


def _within(message: Message, room: int, budget: Budget, piece_of: Callable[[Message], Piece]) -> Piece:
    """Its own words always go whole, and its files if there is room."""
    places = too_long(message.parts, room - estimate_tokens(message.text) - TURN_TOKENS) if budget.window else []
    files = tuple(LongFile(message.id, place, message.parts[place].name) for place in places)
    return replace(piece_of(shortened(message, places)), long_files=files, has_files=bool(message.attachments))


def _pin_piece(message: Message) -> Piece:
    return _piece(Kind.PIN, prompt_text.of_pin(message), message.id, _name(message))


def omitted_ids(session: Session) -> set[str]:
    """The messages that no model is sent, unless one is the prompt that it is asked to answer."""
    return {*session.members(fields.OMITTED_MESSAGE), *filter(None, [refused_prompt(session)])}


def summary_in_force(session: Session, path: Sequence[Message]) -> tuple[int, Summary | None]:
    """The last summary on a path, and how many of its messages that stands for."""
    summaries = session.summaries_on(path)
    return summaries[-1] if summaries else (0, None)


def decisions_of(session: Session) -> dict[str, Decision]:
    """By id, oldest first."""
    made = [(name, decision) for name, decision in session.members(fields.DECISION).items() if decision]
    return dict(sorted(made, key=lambda entry: entry[1].at))


def decisions_on(session: Session, path: Sequence[Message]) -> dict[str, Decision]:
    """Those that are not tied to a message of another branch."""
    decisions = decisions_of(session)
    elsewhere = session.tree.by_id.keys() - {message.id for message in path} if decisions else ()
    return {name: decision for name, decision in decisions.items() if decision.message not in elsewhere}


def _standing_pieces(session: Session, library: Library, budget: Budget) -> Iterator[Piece]:
    own = [_piece(Kind.SYSTEM, session.system), _piece(Kind.BRIEF, prompt_text.of_brief(session.get(fields.BRIEF)))]
    if notebook := library.find(Notebook, session.get(fields.NOTEBOOK)):
        yield (instructions := _piece(Kind.INSTRUCTIONS, notebook.instructions, notebook.id, notebook.name))
        skipped = session.members(fields.SKIPPED_FILE)
        files = [f for f in library.items(NotebookFile) if f.notebook == notebook.id and f.part.blob not in skipped]
        room = _room_beside([instructions, *own], budget) - budget.summary  # The chat itself needs some.
        long = [files[place] for place in too_long([file.part for file in files], room)] if budget.window else []
        aside = {file.id for file in long}
        yield from (
            _piece(Kind.FILE, prompt_text.of_file(f.part), f.id, f.part.name) for f in files if f.id not in aside
        )
        if long:
            note = stand_in([file.part for file in long])
            named = tuple(LongFile(file.id, 0, file.part.name) for file in long)
            yield replace(_piece(Kind.FILE, prompt_text.of_file(note), name=note.name), long_files=named)
    yield from own


def _memories(
    session: Session, library: Library, audience: Audience, prompts: Sequence[str], last: Message | None
) -> tuple[list[Piece], Chosen]:
    """Those that went with earlier prompts and may still be sent, then the new ones that go with `last`."""
    memories, pieces = Memories(session, library, audience.hosted), dict[str, Piece]()
    for prompt in prompts[:-1] if last else prompts:
        for memory in filter(memories.may_send, memories.find(session.get(fields.RECALLED.of(prompt)))):
            pieces.setdefault(memory.id, memory_piece(memory, prompt))
    if last is None:
        asked = session.tree.by_id.get(prompts[-1]) if prompts else None
        return list(pieces.values()), memories.choose(asked.text if asked else "", audience.budget.memories)
    chosen = memories.choose(last.text, audience.budget.memories)
    return [*pieces.values(), *(memory_piece(new, last.id) for new in chosen.sent if new.id not in pieces)], chosen


def memory_piece(memory: Memory, prompt: str) -> Piece:
    text = prompt_text.of_memory(memory)
    return Piece(Kind.MEMORY, text, estimate_tokens(text) + 2, memory.id, role=USER, prompt=prompt)


def _message_piece(message: Message, audience: Audience) -> Piece:
    if steps := tool_steps.steps_to_send(message):
        piece = steps_piece(message, steps, audience.room.earlier_steps, audience)
        last = piece.steps[-1] if piece.steps[-1].said else Step([Part(TEXT, prompt_text.ENDED)])
        return replace(piece, steps=(*piece.steps[:-1], last))
    role = ASSISTANT if message.role == ASSISTANT else USER
    can_show = audience.sees_images and message.role != TOOL
    images = tuple(part for part in message.parts if can_show and part.is_image and part.blob)
    text = prompt_text.of_message(message, images)
    tokens = estimate_tokens(text) + TURN_TOKENS + IMAGE_TOKENS * len(images)
    why = Why.UNREADABLE if can_show else Why.NOT_TAKEN
    unseen = (part for part in message.parts if part.is_image and part not in images)
    left_out = tuple(LeftOut(part.name, why) for part in unseen if can_show or not part.text)  # Or its words go.
    files = any(part.text for part in message.attachments)
    return Piece(Kind.MESSAGE, text, tokens, message.id, _name(message), role, images, left_out, has_files=files)


def _name(message: Message) -> str:
    """Its opening words, or the file that is most of it."""
    biggest = max(message.attachments, key=lambda part: len(part.text), default=None)
    return biggest.name if biggest and len(biggest.text) >= len(message.text) else message.text[:200]


def _piece(kind: Kind, text: str, item_id: str = "", name: str = "", role: str = "") -> Piece:
    framing = TURN_TOKENS if kind is Kind.MESSAGE else 2
    return Piece(kind, text, estimate_tokens(text) + framing, item_id, name, role)
