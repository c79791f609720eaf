"""Reasons to doubt a figure that is right for the table as given. Only their kind is acted on."""

import re
import warnings
from collections.abc import Iterable
from typing import Literal, NamedTuple

from aucopt.core.errors import CautionWarning

# Only runs from before format 4 have "overlap": test rows that also trained.
CautionKind = Literal[
    "leak", "reversed", "overlap", "unsound", "future", "unconverged", "few_units", "rows", "other"
]  # fmt: skip
# These undo a verdict, and so stand beside it.
_GRAVE = ("leak", "reversed", "overlap", "unsound", "future")


class Caution(NamedTuple):
    text: str
    kind: CautionKind = "other"

    @property
    def is_grave(self) -> bool:
        return self.kind in _GRAVE


class Warnings:
    """Lets each warning through once, though its counts differ from split to split."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def is_new(self, text: str) -> bool:
        key = re.sub(
            r"('[^']*')|(?<=of )[\d,]+ |^[\d,]+ |(?<=about )[\d,]+|(?<=has )[\d,]+ ", r"\1", text
        )
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def new_among(self, texts: Iterable[str]) -> list[str]:
        return [text for text in texts if self.is_new(text)]

    def give(self, texts: Iterable[str]) -> None:
        """As Python warnings, which point at the caller of the public function."""
        for text in self.new_among(texts):
            warnings.warn(text, CautionWarning, stacklevel=3)
