"""Marking the fields that a stored format gained, or never stores."""

from dataclasses import field
from typing import Any


def since(version: int, default: Any) -> Any:
    """A field that files older than `version` lack. A callable `default` is a factory."""
    if callable(default):
        return field(default_factory=default, metadata={"since": version})
    return field(default=default, metadata={"since": version})


def unstored() -> Any:
    """A field for an object that lives only in the process that fitted it."""
    return field(default=None, repr=False, compare=False, metadata={"unstored": True})
