"""Cautions: reasons to doubt a figure, even though it is right for the table as given."""

import re
import warnings
from collections.abc import Iterable
from typing import Literal, NamedTuple

from aucopt.core.errors import CautionWarning

# Only runs from before format 4 have "overlap": test rows that also trained. A "library" caution is
# another library's warning, whose words a report leaves out, since they may quote the table.
CautionKind = Literal[
    "leak",
    "reversed",
    "overlap",
    "unsound",
    "future",
    "unconverged",
    "few_units",
    "rows",
    "library",
    "other",
]
_GRAVE = ("leak", "reversed", "overlap", "unsound", "future")


class Caution(NamedTuple):
    """A reason to doubt a figure. Code acts on its `kind`, and only shows its `text`."""

    text: str
    kind: CautionKind = "other"

    @property
    def is_grave(self) -> bool:
        """Tell whether the caution undoes a verdict, and so has to stand beside it."""
        return self.kind in _GRAVE


class Warnings:
    """A filter that lets each warning through once, even if its counts differ between splits."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def is_new(self, text: str) -> bool:
        """Tell whether a warning is new, ignoring the counts in it, and remember it as seen."""
        key = re.sub(
            r"('[^']*')|(?<=of )[\d,]+ |^[\d,]+ |(?<=about )[\d,]+|(?<=has )[\d,]+ ", r"\1", text
        )
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def new_among(self, texts: Iterable[str]) -> list[str]:
        """Return the warnings that have not been seen yet, and remember them."""
        return [text for text in texts if self.is_new(text)]

    def give(self, texts: Iterable[str]) -> None:
        """Issue each new text as a Python warning that points at the user's own call."""
        for text in self.new_among(texts):
            warnings.warn(text, CautionWarning, stacklevel=3)
