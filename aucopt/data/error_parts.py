"""Helpers for errors that quote a table's cells."""

from collections.abc import Iterable

from aucopt.core.errors import listing
from aucopt.core.messages import CellValue


def quoted_cell(value: object) -> CellValue:
    """Quote a value from the user's table in an error, marked so that a report can hide it."""
    return CellValue(repr(value))


def quoted_cells(values: Iterable[object], most: int = 12) -> CellValue:
    """Quote the first few of a table's values in an error, marked so that a report hides them."""
    return CellValue(listing(values, most), hidden="[values not shown]")
