"""Messages that keep their facts apart from their words, so that each reader gets its own wording.

A command may call a setting by its flag, and a report must leave out what a cell holds.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Setting:
    """A setting that a message names, such as ``dataset.target``.

    With a `value`, the message says what to set it to, as in ``dataset.group=COLUMN``.
    """

    key: str
    value: str | None = None


@dataclass(frozen=True)
class CellValue:
    """A part of an error message that may be private, such as a cell of the table or a folder.

    A report shows the words `hidden` in its place.
    """

    shown: str
    hidden: str = "a value"


class Message:
    """A message made of text, settings and cell values. A part may itself be a message."""

    def __init__(self, *parts: "str | Setting | CellValue | Message") -> None:
        self.parts = parts

    def worded(self, flags: Mapping[str, str] | None = None, shows_cells: bool = True) -> str:
        """Return the message as text, with or without the values of cells.

        `flags` gives the command's flag for each setting that has one.
        """
        words = []
        for part in self.parts:
            if isinstance(part, Message):
                words.append(part.worded(flags, shows_cells))
            elif isinstance(part, Setting):
                words.append(_as_typed(part, flags or {}))
            elif isinstance(part, CellValue):
                words.append(part.shown if shows_cells else part.hidden)
            else:
                words.append(part)
        return "".join(words)

    def __str__(self) -> str:
        return self.worded()


def _as_typed(setting: Setting, flags: Mapping[str, str]) -> str:
    name = flags.get(setting.key, setting.key)
    if setting.value is None:
        return name
    separator = " " if setting.key in flags else "="
    return f"{name}{separator}{setting.value}"
