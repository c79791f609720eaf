"""The record of a typed command line, cheap to import and to send to a launcher's jobs."""

import shlex
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field

from aucopt.core.times import now


@dataclass(frozen=True)
class Call:
    """A command line as it was typed, with its time and a token that is unique to it.

    `flags` gives the command's flag for each setting that has one, for the wording of errors.
    """

    command: str
    flags: Mapping[str, str] = field(default_factory=dict)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: str = field(default_factory=now)

    @classmethod
    def of(cls, name: str, words: list[str], flags: Mapping[str, str] | None = None) -> "Call":
        """Return the record of a typed command line, from the command's name and its arguments."""
        return cls(f"{name} {shlex.join(words)}".strip(), flags or {})
