"""The errors that are shown to people."""


class ChatdeskError(Exception):
    """A failure whose text names the cause and a next step. It never holds a key."""


class NotFoundError(ChatdeskError, LookupError):
    """No chat, message or item has the given id."""


class InvalidInputError(ChatdeskError, ValueError):
    """An argument cannot be used. Nothing was changed."""


class CancelledByUserError(ChatdeskError):
    """A long job was cancelled between two of its steps."""
