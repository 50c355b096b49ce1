"""Which of a chat's opaque blocks travel with a request."""

from msgspec.structs import replace

from chatdesk.chat.context.shapes import Context, Said
from chatdesk.providers.base import Request
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, FINISHED, TOOL_CALL, Message, OpaqueBlock
from chatdesk.session.session import Session
from chatdesk.session.values import ModelRef


def with_opaque_blocks(request: Request, session: Session, context: Context, ref: ModelRef, reply: Message) -> Request:
    """Only to the connection and model that made them, and only with a whole step that is a turn by itself.

    `reply` is the one being written.
    """
    omitted = session.members(fields.OMITTED_MESSAGE)
    own = {reply.id: reply} if reply.opaque else {}
    for message in session.path_to(reply.parent or ""):
        if message.erased or message.id in omitted:
            break  # Later reasoning may repeat its words.
        if message.opaque and message.role == ASSISTANT:
            own[message.id] = message
    if not own:
        return request

    def blocks_of(said: Said) -> tuple[OpaqueBlock, ...]:
        (message_id, step), *others = said.origins
        message = own.get(message_id)
        if others or message is None or said.role != ASSISTANT:
            return ()
        is_whole = message.ending == FINISHED or any(part.kind == TOOL_CALL for part in said.parts)
        return tuple(
            b for b in message.opaque if is_whole and b.step == step and ModelRef(b.connection, b.model) == ref
        )

    turns = (replace(turn, opaque=blocks_of(said)) for turn, said in zip(request.turns, context.turns, strict=True))
    return replace(request, turns=tuple(turns))
