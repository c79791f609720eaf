"""The options ``skiprows`` and ``skipfooter``, which leave out lines that are not data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from aucopt.core.errors import InputError, check_integer


@dataclass(frozen=True)
class Skipped:
    """The lines of a file, or rows of a DataFrame, that the user asked to leave out.

    `lines` are numbered from 1, as editors and our messages number them. `footer` is a count of
    lines at the end. `prefix` precedes an option's name in messages.
    """

    lines: frozenset[int] = frozenset()
    footer: int = 0
    prefix: str = "dataset."

    @classmethod
    def of(cls, skiprows: Any, skipfooter: Any, prefix: str) -> "Skipped":
        """Check the options ``skiprows`` and ``skipfooter``, and return the lines to leave out.

        `skiprows` is a count of lines at the top, or a list of line numbers.
        """
        check_integer(f"{prefix}skipfooter", skipfooter, 0)
        if isinstance(skiprows, Iterable) and not isinstance(skiprows, str):
            lines = list(skiprows)
            for line in lines:
                check_integer(f"Lines are numbered from 1, so each of {prefix}skiprows", line, 1)
        else:
            check_integer(f"{prefix}skiprows, unless it lists line numbers,", skiprows, 0)
            if skiprows > 10**6:
                raise InputError(f"{prefix}skiprows leaves out at most a million lines.")
            lines = list(range(1, skiprows + 1))
        return cls(frozenset(map(int, lines)), skipfooter, prefix)

    def option_with(self, lines: Iterable[int]) -> str:
        """Return the ``skiprows=[...]`` option that a user would type to skip these lines too."""
        return f"{self.prefix}skiprows=[{','.join(map(str, sorted(self.lines.union(lines))))}]"

    def from_text(self, content: bytes, name: str) -> bytes:
        """Blank the skipped lines of a file's text, and cut off its footer.

        The lines are blanked rather than removed, so that the others keep their numbers.
        """
        if self.lines:
            lines = content.splitlines(keepends=True)
            self._check_within(len(lines), name)
            for number in self.lines:
                lines[number - 1] = b"\r\n"
            content = b"".join(lines)
        if self.footer:
            content = b"".join(content.rstrip().splitlines(keepends=True)[: -self.footer])
        return content

    def from_frame(self, frame: pd.DataFrame, name: str) -> pd.DataFrame:
        """Return the rows of a DataFrame that are not skipped, indexed by their old position."""
        self._check_within(len(frame), name)
        kept = frame.reset_index(drop=True).iloc[: max(len(frame) - self.footer, 0)]
        if self.lines:
            kept = kept.drop(index=[number - 1 for number in self.lines], errors="ignore")
        return kept

    def _check_within(self, count: int, name: str) -> None:
        if max(self.lines, default=0) > count:
            raise InputError(
                f"{self.prefix}skiprows reaches line {max(self.lines):,}, but {name} ends at "
                f"{count:,}."
            )
