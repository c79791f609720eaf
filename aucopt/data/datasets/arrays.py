"""``(X, y)`` as a table."""

from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError
from aucopt.data.datasets.frames import frame_table
from aucopt.data.limits import check_cells, check_width
from aucopt.data.readers.dataframes import as_pandas, as_series, is_frame
from aucopt.data.readers.libsvm import check_finite
from aucopt.data.roles import PER_ROW
from aucopt.data.table import Table
from aucopt.metrics.targets import time_and_event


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
    matrix = None
    check_width("X", np.shape(X)[1], is_sparse)
    if is_sparse:
        from scipy import sparse

        frame, matrix = (
            pd.DataFrame(index=range(X.shape[0])),
            sparse.csr_matrix(X, dtype=float, copy=True),
        )
        matrix.sum_duplicates()
        check_finite(matrix, "X")
    else:
        check_cells("X", *np.shape(X))
        frame = as_pandas(X).copy() if is_frame(X) else pd.DataFrame(X).add_prefix("x")
    given = {
        key: options[key]
        for key in (*PER_ROW, "segment")
        if not isinstance(options.get(key), str | None)
    }
    for role, values in ({"target": y} | given).items():
        if np.shape(values) != (len(frame),):
            raise InputError(
                f"{'y' if role == 'target' else role} must have one value for each of the "
                f"{len(frame):,} rows of X, not the shape {np.shape(values)}."
            )
        options[role] = role if role not in frame else f"({role})"
        frame[options[role]] = as_series(values).array
    table = frame_table(frame, options, origin="arrays", sparse=matrix)
    if not is_sparse and not is_frame(X):  # New arrays line up with it, also if a column is unused.
        table.cell_options["array_width"] = np.shape(X)[1]
    return table
