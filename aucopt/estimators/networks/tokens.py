"""Finding out whether a user's module takes columns of a table for token numbers."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, listing
from aucopt.scorers.fresh_modules import made_by
from aucopt.scorers.lookups import Lookups
from aucopt.scorers.networks import type_of_weights


def reads_tokens(factory: Any, frame: pd.DataFrame) -> bool:
    """Tell whether a factory's module takes some of a table's columns for token numbers.

    Such a module must get all columns as they are. So refuse it if any holds text or empty cells.
    """
    ends = np.column_stack([_least_and_greatest(column) for _, column in frame.items()])
    if (ends[0] == ends[1]).all() or not _uses_as_tokens(factory, ends):
        return False
    subject = "The module looks up token numbers, so it gets all columns as they are."
    if text := [name for name, column in frame.items() if _as_numbers(column) is None]:
        raise InputError(
            f"{subject} But there is text in {listing(text)}. Number its categories, as "
            ".cat.codes does, or leave it out."
        )
    if empty := [name for name, column in frame.items() if column.isna().any()]:
        raise InputError(
            f"{subject} But there are empty cells in {listing(empty)}. Fill them, and give a "
            "missing token a number of its own."
        )
    return True


def _as_numbers(column: pd.Series) -> Floats | None:
    """Return the numbers that occur in a column, or None if it has categories that are text."""
    values = column.cat.categories if hasattr(column, "cat") else column.dropna()
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError):
        return None


def _least_and_greatest(column: pd.Series) -> tuple[float, float]:
    """Return the range of a column that could hold tokens, and for any other one value twice."""
    numbers = _as_numbers(column)
    if numbers is None:
        return 0, 1
    if not len(numbers):
        return 0, 0
    if (numbers % 1 != 0).any():
        return numbers[0], numbers[0]
    return numbers.min(), numbers.max()


def _uses_as_tokens(factory: Any, ends: Floats) -> bool:
    """Tell whether a module's tokens differ between two rows, or whether it takes only integers.

    An embedding of positions gets the same numbers for both rows.
    """
    with torch.random.fork_rng(devices=[]):
        try:
            module = made_by(factory).cpu().eval()
        except Exception:  # A user's code may raise anything. The fit will report it.
            return False
        for dtype in dict.fromkeys([torch.float32, type_of_weights(module), torch.int64]):
            batches = (torch.tensor(np.stack([row, row])).to(dtype) for row in ends)
            least, greatest = (Lookups(module, batch) for batch in batches)
            if least.tokens != greatest.tokens:
                return True
            if not least.has_failed:
                return dtype == torch.int64
    return least.missed is not None
