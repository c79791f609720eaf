"""Columns that name rows, or the people and things that rows belong to."""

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
# Most columns clear themselves within this many rows.
_GLANCE = 2000
_FEWEST_IDS, _MOST_COMPARED = 20, 20


def is_row_id(name: str, values: Floats, is_alone: bool = False) -> bool | None:
    """None if it could as well be an amount by which the table is sorted.

    A column that `is_alone` is taken for the feature that it must be, unless its name says not.
    """
    if len(values) < 10 or not (_distinct(values[:_GLANCE]) and _distinct(values)):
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


def _distinct(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    is_whole = len(known) > 0.9 * len(values) and bool((known == np.floor(known)).all())
    return is_whole and len(np.unique(known)) == len(known)


def unit_numbers(
    name: str, values: Floats | pd.Categorical, others: Iterable[Floats | pd.Categorical]
) -> Indices | None:
    """A number for each row, shared by those of one id; None unless this is an id that recurs.

    Its name may say so. Otherwise the rows of one value must be alike in most of the `others`,
    while those of neighbouring values are not, as they would be for an amount.
    """
    if isinstance(values, pd.Categorical):
        codes = values.codes.astype(np.int64)
    elif (np.nan_to_num(values[:_GLANCE]) % 1).any():
        return None
    else:
        codes = pd.factorize(values, sort=True)[0]
    count, filled = codes.max() + 1, np.count_nonzero(codes >= 0)
    if not _FEWEST_IDS <= count < filled:
        return None
    is_named = bool(_ID_NAME.search(name) or _UNIT_NAME.fullmatch(name))
    if not is_named and not (count >= filled / 20 and _ties_rows(codes, others)):
        return None
    return np.where(codes >= 0, codes, count + np.cumsum(codes < 0) - 1)


def _ties_rows(codes: Indices, others: Iterable[Floats | pd.Categorical]) -> bool:
    """The last row of each value is set against one of its own, and one of the next value."""
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    is_same = np.diff(codes[order]) == 0
    places = 1 + np.flatnonzero(is_same[:-1] & ~is_same[1:])
    if len(places) < _FEWEST_IDS:
        return False
    places = places[:: len(places) // _GLANCE + 1]
    follows: list[bool] = []
    for other in others:
        is_category = isinstance(other, pd.Categorical)
        values = getattr(other, "codes", other)
        own, last, following = (values[order[places + step]] for step in (-1, 0, 1))
        near, far = (
            (last != v) * 1.0 if is_category else np.abs(last - v) for v in (own, following)
        )
        if np.count_nonzero(differs := near + far > 0) >= _FEWEST_IDS / 2:
            follows.append(float(np.mean(near[differs] < far[differs] / 4)) > 0.85)
        if len(follows) == _MOST_COMPARED:
            break
    return sum(follows) >= max(2, len(follows) / 2)
