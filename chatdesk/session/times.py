"""Stored times as dates."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def in_utc(timestamp: float) -> datetime:
    """An imported time can be anything, and one absurd value must not stop a listing."""
    try:
        return _EPOCH + timedelta(seconds=timestamp)
    except (OverflowError, ValueError):
        return _EPOCH
