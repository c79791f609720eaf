"""Helpers for errors that name a setting or quote a table's cells."""

from collections.abc import Callable, Iterable
from typing import Any

from aucopt.core.errors import InputError, listing
from aucopt.core.messages import CellValue, Setting


def quoted_cell(value: object) -> CellValue:
    """Quote a value from the user's table in an error, marked so that a report can hide it."""
    return CellValue(repr(value))


def quoted_cells(values: Iterable[object], most: int = 12) -> CellValue:
    """Quote the first few of a table's values in an error, marked so that a report hides them."""
    return CellValue(listing(values, most))


def check_setting(check: Callable[..., None], setting: Setting, *arguments: Any) -> None:
    """Run a check such as `check_choice` on a setting, keeping the setting as a part of the error.

    The check's message must start with the name that it is given.
    """
    try:
        check("", *arguments)
    except InputError as error:
        raise InputError(setting, error.message) from None
