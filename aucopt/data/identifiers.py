"""Detect id columns: those that number the rows, or the people or things that own them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)|^id[\W_].*|(cust|pat|user|subj|usubj|emp)[a-z]*id)$|[a-z]I[dD]$"
)
# These name a row only if no two rows share a value: an index may be a body mass index.
_COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(key|no|nr|number|index|row)$")
_UNIT_NAME = re.compile(
    r"(?i)(patient|subject|participant|person|customer|client|user)([\W_]?(no|nr|number|key))?"
)
# Most columns show within this many rows that they are no id, which spares a full pass.
_FIRST_ROWS = 2000
_FEWEST_IDS = 20
_MOST_COMPARED_COLUMNS = 20


def is_row_id(name: str, values: Floats, is_alone: bool = False) -> bool | None:
    """Tell whether a column is a row id. Return None if it might be a sorted amount.

    `is_alone` says that the table has no other feature. Then only its name can make it an id.
    """
    if len(values) < 10 or not (
        _are_distinct_whole_numbers(values[:_FIRST_ROWS]) and _are_distinct_whole_numbers(values)
    ):
        return False
    if _ID_NAME.search(name) or _COUNTER_NAME.search(name):
        return True
    if is_alone:
        return False
    known = values[~np.isnan(values)]
    if np.ptp(known) < 2 * len(known):
        return True
    steps = np.diff(known)
    return None if len(steps) >= 30 and ((steps > 0).all() or (steps < 0).all()) else False


def _are_distinct_whole_numbers(values: Floats) -> bool:
    """Tell whether over 90% of the cells are filled, with whole numbers that all differ."""
    known = values[~np.isnan(values)]
    is_whole = len(known) > 0.9 * len(values) and bool((known == np.floor(known)).all())
    return is_whole and len(np.unique(known)) == len(known)


def unit_numbers(
    name: str, values: Floats | pd.Categorical, others: Iterable[Floats | pd.Categorical]
) -> Indices | None:
    """Return an id number for each row, if a column is a recurring id such as a customer's.

    Return None if the column is no such id. Its name may show that it is one. Otherwise rows that
    share a value must be alike in most of the `others` (the other columns), while rows of
    neighbouring values are not, as they would be for an amount. Each blank cell gets its own
    number.
    """
    if isinstance(values, pd.Categorical):
        codes = values.codes.astype(np.int64)
    elif (np.nan_to_num(values[:_FIRST_ROWS]) % 1).any():
        return None
    else:
        codes = pd.factorize(values, sort=True)[0]
    count, filled = codes.max() + 1, np.count_nonzero(codes >= 0)
    if not _FEWEST_IDS <= count < filled:
        return None
    is_named = bool(_ID_NAME.search(name) or _UNIT_NAME.fullmatch(name))
    if not is_named and not (count >= filled / 20 and _rows_of_a_value_are_alike(codes, others)):
        return None
    return np.where(codes >= 0, codes, count + np.cumsum(codes < 0) - 1)


def _rows_of_a_value_are_alike(codes: Indices, others: Iterable[Floats | pd.Categorical]) -> bool:
    """Tell whether a column acts as an id: its equal values mark rows that are otherwise alike.

    `codes` numbers the column's values. For a sample of the codes, the last row is compared in the
    `others` columns with another row of that code, and with a row of the next code.
    """
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    is_same = np.diff(codes[order]) == 0
    places = 1 + np.flatnonzero(is_same[:-1] & ~is_same[1:])
    if len(places) < _FEWEST_IDS:
        return False
    places = places[:: len(places) // _FIRST_ROWS + 1]
    votes: list[bool] = []
    for other in others:
        is_category = isinstance(other, pd.Categorical)
        values = getattr(other, "codes", other)
        own, last, following = (values[order[places + step]] for step in (-1, 0, 1))
        near, far = (
            (last != v) * 1.0 if is_category else np.abs(last - v) for v in (own, following)
        )
        if np.count_nonzero(differs := near + far > 0) >= _FEWEST_IDS / 2:
            votes.append(float(np.mean(near[differs] < far[differs] / 4)) > 0.85)
        if len(votes) == _MOST_COMPARED_COLUMNS:
            break
    return sum(votes) >= max(2, len(votes) / 2)
