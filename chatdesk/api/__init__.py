"""The Python API, which docs/scripting.md describes. Its names and shapes may be added to, and never change."""

from chatdesk.api.results import (
    Archive,
    Branch,
    Brief,
    Context,
    Decision,
    Memory,
    Message,
    SearchHit,
    Session,
    SessionInfo,
    Statistics,
    TokenCounts,
    ToolCall,
)
from chatdesk.api.vault import Vault

__all__ = [
    "Archive",
    "Branch",
    "Brief",
    "Context",
    "Decision",
    "Memory",
    "Message",
    "SearchHit",
    "Session",
    "SessionInfo",
    "Statistics",
    "TokenCounts",
    "ToolCall",
    "Vault",
]
