"""``(X, y)`` as a table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError, call_checked
from aucopt.data.datasets.frames import table_from_frame
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.readers.libsvm import check_finite
from aucopt.data.table import Table
from aucopt.metrics.targets import time_and_event

# Options that name a column of a DataFrame. Beside arrays, they may be arrays themselves.
_ROLES = ("weight", "group", "time", "segment", "folds", "within", "event")


def is_arrays(data: Any) -> bool:
    if not isinstance(data, tuple) or len(data) != 2:
        return False
    X, y = data
    return (
        (hasattr(X, "shape") or isinstance(X, list))
        and not (is_frame(X) and is_frame(y))
        and np.ndim(y) > 0
    )


def table_from_arrays(X: Any, y: Any, **options: Any) -> Table:
    """The columns of an array are called x0, x1 and so on."""
    if "target" in options:
        raise InputError("With (X, y), y is the target; remove target=.")
    if getattr(getattr(y, "dtype", None), "names", None):
        y, options["event"] = time_and_event(y, options.get("event"))
    is_sparse = hasattr(X, "tocsr")
    if np.ndim(X) != 2:
        raise InputError(f"X must have rows and columns, not the shape {np.shape(X)}.")
    if is_sparse:  # A stand-in, while the labels and roles are read as for any table.
        frame = pd.DataFrame({"x": np.zeros(X.shape[0])})
    else:
        frame = as_pandas(X).copy() if is_frame(X) else pd.DataFrame(X).add_prefix("x")
    given = {key: options[key] for key in _ROLES if not isinstance(options.get(key), str | None)}
    for role, values in ({"target": y} | given).items():
        if np.shape(values) != (len(frame),):
            raise InputError(
                f"{'y' if role == 'target' else role} must have one value for each of the "
                f"{len(frame):,} rows of X, not the shape {np.shape(values)}."
            )
        options[role] = role if role not in frame else f"({role})"
        frame[options[role]] = pd.Series(values).array
    table = replace(call_checked("", table_from_frame, frame, **options), origin="arrays")
    if not is_sparse:
        return table
    from scipy import sparse

    features = sparse.csr_matrix(X, dtype=float)[table.rows]
    features.sum_duplicates()
    check_finite(features, "X")
    features.indices, features.indptr = sparse.safely_cast_index_arrays(features)
    return replace(table, features=features, doubts=[])
