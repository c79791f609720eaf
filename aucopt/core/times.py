"""The timestamps that run records store."""

from datetime import UTC, datetime


def now() -> str:
    """Return the current UTC time, as text that sorts in the order of time."""
    return datetime.now(UTC).isoformat(timespec="microseconds")
