"""The label −100, by which PyTorch marks a row whose label is not known."""

from typing import Any

import numpy as np

from aucopt.core.arrays import Flags
from aucopt.core.errors import InputError

UNKNOWN = -100


def has_low_amounts(values: Any) -> bool:
    """Tell whether a number other than −100 lies nearly as low, so that −100 is ordinary."""
    return bool(((values <= UNKNOWN / 2) & (values != UNKNOWN)).any())


def marked_unknown(y: Any) -> Flags:
    """Return a mask of the labels that are −100, unless other labels lie nearly as low.

    Among amounts such as −130 and −70, it is a number like any other.
    """
    values = np.asarray(y)
    if values.dtype.kind not in "if":
        return np.zeros(values.shape, bool)
    is_marked = values == UNKNOWN
    if is_marked.any() and has_low_amounts(values):
        return np.zeros(values.shape, bool)
    return is_marked


def refuse_unknown(y: Any, weights: Any) -> None:
    """Refuse labels in which −100 would count as the lowest grade, although it means "unknown".

    A row of zero weight may have any label.
    """
    is_marked = marked_unknown(y)
    if is_marked.any() and (weights is None or np.asarray(weights)[is_marked].any()):
        raise InputError(
            f"y holds {UNKNOWN}, which seems to mean that a row's label is unknown. Remove those "
            "rows, or give them a weight of 0. If it is a real value, add a constant to all of y."
        )
