"""What a command that lists or searches begins before it imports the rest of the engine."""

from chatdesk.vault.index.stamps import read_stamps_ahead

__all__ = ["read_stamps_ahead"]
