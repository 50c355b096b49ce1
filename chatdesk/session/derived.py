"""The notes that were saved from a message, and that are erased with it."""

from chatdesk.session import fields
from chatdesk.session.deletions import with_dependents
from chatdesk.session.library import Library, Memory
from chatdesk.session.session import Session


def count_notes_from(session: Session, library: Library, message_id: str) -> tuple[int, int]:
    """The memories and the decisions that erasing this message would take along."""
    winners = session.registers.winners
    decisions = [winners[fields.DECISION.of(name).key] for name in session.members(fields.DECISION)]
    doomed = with_dependents([message_id], [*session.tree.by_id.values(), *decisions])
    memories = [memory.source_message for memory in library.items(Memory) if memory.source_session == session.id]
    return sum(source in doomed for source in memories), sum(decision.id in doomed for decision in decisions)
