"""Functions that check a caller's labels, events and groups, and build a `Target` from them."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError, listing
from aucopt.core.spelling import NUMBER, doubt_about_groups, spelt
from aucopt.metrics.inputs import has_missing, in_own_order, positive_rows, weight_vector
from aucopt.pairs.target import BinaryTarget, CensoredTarget, OrderedTarget, Target


def target_of(y: Any, event: ArrayLike | None = None, within: ArrayLike | None = None) -> Target:
    """Build the `Target` that a caller's `y` implies: two classes, ordered values or times.

    With `event`, `y` holds censored times. Otherwise up to two distinct values make two classes, of
    which the greater is the positive one, and more values make an ordered target.
    """
    if getattr(getattr(y, "dtype", None), "names", None):
        y, event = time_and_event(y, event)
    values = _read_target_values(y, takes_words=event is None)
    groups = None if within is None else group_numbers(within, len(values), "within")
    if event is not None:
        if values.min() < 0:
            raise InputError(
                f"With event, y holds times, which cannot be negative: {values.min()}."
            )
        return CensoredTarget(
            _exact_floats(values), _read_events(event, len(values)), within=groups
        )
    if values.dtype.kind in "biu" and np.bitwise_or.reduce(values) == 1:
        # The labels are the usual 0 and 1.
        return BinaryTarget(np.ascontiguousarray(values, bool), within=groups)
    is_highest = values == values.max()
    if is_highest.all():  # With one value, only its sign can say which class it is.
        return BinaryTarget(values > 0, within=groups)
    if (is_highest | (values == values.min())).all():
        return BinaryTarget(is_highest, within=groups)
    return OrderedTarget(_exact_floats(values), within=groups)


def pairs_of(y: Any, event: Any, within: Any, sample_weight: Any) -> tuple[Target, Floats | None]:
    """Check a caller's labels, events, groups and weights, and return the target and weights."""
    target = target_of(y, event, within)
    n_rows = len(target.labels)
    return target, None if sample_weight is None else weight_vector(sample_weight, n_rows)


def time_and_event(y: Any, event: Any) -> tuple[Any, Any]:
    """Split scikit-survival's structured array of (event, time) into the times and the events."""
    names = y.dtype.names
    if len(names) != 2 or y.dtype[0].kind != "b" or event is not None:
        raise InputError(
            "A structured y must hold a Boolean event and then a time, and needs no event=."
        )
    return y[names[1]], y[names[0]]


def _read_target_values(y: Any, takes_words: bool) -> np.ndarray:
    """Convert a caller's `y` to a vector of numbers that sort as its values do.

    Refuse missing values, and words that have no order. `takes_words` allows two text labels.
    """
    values = np.asarray(in_own_order(y))
    if values.ndim != 1 or not len(values):
        raise InputError(f"y must be a non-empty vector, not of shape {values.shape}.")
    if np.ma.is_masked(y) or (values.dtype.kind not in "biu" and has_missing(values)):
        raise InputError("y contains NaN, None or NA; drop the rows that have no target.")
    if values.dtype.kind == "m":
        return values.astype(np.int64)
    if values.dtype.kind in "OSU" and any(isinstance(value, str | bytes) for value in values):
        if all(re.match(NUMBER, str(value).strip()) for value in set(values)):
            return _read_target_values(values.astype(float), takes_words)
        if len(set(values)) > 2 or not takes_words:
            raise InputError(
                f"y holds words with no order: {listing(dict.fromkeys(values), 6)}. Give numbers, "
                "or a pandas Categorical with ordered=True."
            )
        return positive_rows(values) if len(set(values)) == 2 else np.zeros(len(values))
    if values.dtype.kind == "O":
        values = np.array(values.tolist())
    if values.dtype.kind not in "biuf":
        raise InputError(f"Unknown label type: y must hold numbers, not {values.dtype}.")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError("y contains infinity; drop those rows or give them a finite value.")
    return values


def _exact_floats(values: np.ndarray) -> Floats:
    """Convert numbers to floats, or to their ranks if rounding could tie huge integers."""
    if values.dtype.kind in "iu" and max(-int(values.min()), int(values.max())) > 2**53:
        values = np.unique(values, return_inverse=True)[1]
    return np.ascontiguousarray(values, float)


def _check_vector(given: Any, n_rows: int, name: str) -> np.ndarray:
    """Return an argument as a vector of `n_rows` values. Refuse another shape or missing values."""
    values = np.asarray(given)
    if values.shape != (n_rows,):
        raise InputError(
            f"Expected one value of {name} for each of {n_rows} rows, got {values.shape}."
        )
    if np.ma.is_masked(given) or has_missing(values):
        raise InputError(f"{name} has missing values; give every row one, or drop those rows.")
    return values


def _read_events(event: Any, n_rows: int) -> Flags:
    """Convert a caller's event indicator, of 0 and 1 or true and false, to a Boolean mask.

    Refuse any other value.
    """
    values = _check_vector(event, n_rows, "event")
    if values.dtype.kind in "OU":
        meanings = {"1": 1, "true": 1, "0": 0, "false": 0}
        values = np.array([meanings.get(spelt(str(value)), value) for value in values], object)
    happened = values == 1
    if not (happened | (values == 0)).all():
        raise InputError(
            f"event must be 1 or True for an event, and 0 or False for a censored time, but holds "
            f"{listing(dict.fromkeys(values.tolist()), 5)}. Give it as in status == 2."
        )
    return np.ascontiguousarray(happened, bool)


def group_numbers(groups: Any, n_rows: int, name: str) -> Indices:
    """Convert a caller's group labels to integers from 0 to below the number of rows.

    Some numbers may be unused. `name` is the argument's name, for error messages.
    """
    is_list = isinstance(groups, list | tuple)
    values = _check_vector(groups, n_rows, name)
    if is_list and values.dtype.kind == "f":  # NumPy may have rounded long integers.
        values = np.array(groups, object)
    if values.dtype.kind in "iu" and 0 <= values.min() <= values.max() < n_rows:
        return np.ascontiguousarray(values, np.int64)
    import pandas as pd

    codes, distinct = pd.factorize(values)
    if values.dtype.kind in "biumM":
        return codes.astype(np.int64)
    merged, names = pd.factorize(np.array([spelt(str(value)) for value in distinct], object))
    doubt = doubt_about_groups(names)
    if doubt:
        raise InputError(f"{name} holds {doubt}, or number the groups.")
    return merged[codes].astype(np.int64)
