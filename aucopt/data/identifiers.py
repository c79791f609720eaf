"""Recognise id columns by their names, and columns that merely number the rows."""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats

Values: TypeAlias = Floats | pd.Categorical

# A column with fewer values is a category, whatever its name.
FEWEST_IDS = 20

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)|^id[\W_].*|(cust|pat|user|subj|usubj|emp)[a-z]*id)$|[a-z]I[dD]$"
)
_UNIT_NAME = re.compile(
    r"(?i)(patient|subject|participant|person|customer|client|user)([\W_]?(no|nr|number|key))?"
)
# These name a row only if no two rows share a value: an index may be a body mass index.
_COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(key|no|nr|number|index|row|rownames|obs|case)$")
# Most columns show within this many rows that they are no id, which spares a full pass.
_FIRST_ROWS = 2000
# In a shorter table, consecutive numbers that do not start at 0 or 1 may be years.
_MOST_YEARS = 500


def is_named_like_an_id(name: str) -> bool:
    """Tell whether a column's name is that of an id, such as patient_id, userID or subject."""
    return bool(_ID_NAME.search(name) or _UNIT_NAME.fullmatch(name))


def could_be_ids(values: Values) -> bool:
    """Tell whether a column holds text or whole numbers."""
    if isinstance(values, pd.Categorical):
        return True
    return not any((part > np.floor(part)).any() for part in (values[:_FIRST_ROWS], values))


def is_row_id(name: str, values: Floats, is_test: Flags | None, is_alone: bool = False) -> bool:
    """Tell whether a column of numbers is a row id.

    Its whole numbers all differ, though a test set may start anew. It is also named like an id, or
    counts the rows. If it `is_alone` among the table's features, it needs the name.
    """
    if is_test is not None:
        values = values[~is_test]
    if len(values) < 10 or not (
        _are_distinct_whole_numbers(values[:_FIRST_ROWS]) and _are_distinct_whole_numbers(values)
    ):
        return False
    if is_named_like_an_id(name) or _COUNTER_NAME.search(name):
        return True
    known = values[~np.isnan(values)]
    has_few_gaps = np.ptp(known) < 2 * len(known)
    starts_like_a_counter = 0 <= known.min() <= 10 or len(known) > _MOST_YEARS
    return bool(has_few_gaps and starts_like_a_counter and not is_alone)


def _are_distinct_whole_numbers(values: Floats) -> bool:
    """Tell whether over 90% of the cells are filled, with whole numbers that all differ."""
    known = values[~np.isnan(values)]
    is_whole = len(known) > 0.9 * len(values) and bool((known == np.floor(known)).all())
    return is_whole and len(pd.unique(known)) == len(known)
