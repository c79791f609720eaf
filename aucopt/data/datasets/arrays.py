"""``(X, y)`` as a table."""

from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError
from aucopt.core.tensors import as_array, as_columns, finite_items
from aucopt.data.datasets.frames import frame_table
from aucopt.data.datasets.test_sets import with_test_rows
from aucopt.data.limits import check_cells, check_width
from aucopt.data.names import match_columns
from aucopt.data.readers.dataframes import as_pandas, as_series, is_frame
from aucopt.data.readers.libsvm import check_finite
from aucopt.data.roles import PER_ROW, Roles
from aucopt.data.table import Table
from aucopt.metrics.targets import time_and_event


def is_arrays(data: Any) -> bool:
    if not isinstance(data, tuple) or len(data) != 2:
        return False
    X, y = data
    return (
        (hasattr(X, "shape") or isinstance(X, list))
        # Two tables to compare on would share their target column.
        and not (is_frame(X) and is_frame(y) and (len(X) != len(y) or {*X.columns} & {*y.columns}))
        and np.ndim(y) > 0
    )


def _labels(y: Any) -> Any:
    """Collections of images often keep theirs in shape (n, 1)."""
    y = as_array(y)
    return y[:, 0] if isinstance(y, np.ndarray) and y.shape[1:] == (1,) else y


def _label_columns(y: Any) -> pd.DataFrame:
    if is_frame(y):
        return as_pandas(y)
    return pd.DataFrame(y.toarray() if hasattr(y, "toarray") else y).add_prefix("y")


def _stacked(train: tuple[Any, Any], test: Any) -> tuple[Any, Any]:
    from scipy import sparse

    (X, y), (X_test, y_test) = train, test
    if (
        np.shape(X)[1:] != np.shape(X_test)[1:]
        or np.shape(y_test) != (np.shape(X_test)[0], *np.shape(y)[1:])
        or np.shape(y)[:1] != np.shape(X)[:1]
    ):
        shapes = ", ".join(str(np.shape(part)) for part in (*train, *test))
        raise InputError(
            "(X, y) and test need the same columns, and a label for each row, not the shapes "
            f"{shapes}."
        )
    if is_frame(X):
        X = as_pandas(X)
        other = X_test if is_frame(X_test) else pd.DataFrame(X_test, columns=X.columns)
        X = with_test_rows(X, other, Roles().named())
    elif np.ndim(X) > 2:
        X, X_test = finite_items(X, "X"), finite_items(X_test, "The test X")
        if (X.dtype.kind == "f") != (X_test.dtype.kind == "f"):
            raise InputError(
                f"X holds {X.dtype}, and the test X {X_test.dtype}. Prepare both in the same way."
            )
        X = np.concatenate([X, X_test])
    else:
        X = (
            sparse.vstack([X, X_test])
            if hasattr(X, "tocsr")
            else pd.concat([*map(pd.DataFrame, (X, np.asarray(X_test)))]).to_numpy()
        )
    if getattr(getattr(y, "dtype", None), "names", None):
        return X, np.concatenate([y, y_test])
    if np.ndim(y) == 2:
        own, other = _label_columns(y), _label_columns(y_test)
        if is_frame(y) and is_frame(y_test):
            other = other[match_columns(other.columns, own.columns, "The test labels")]
        return X, pd.concat([own, other.set_axis(own.columns, axis=1)], ignore_index=True)
    return X, pd.concat([as_series(y), as_series(y_test)], ignore_index=True)


def table_from_arrays(X: Any, y: Any, test: Any = None, **options: Any) -> Table:
    """The columns of an array are called x0, x1 and so on. A role's array covers `test` too."""
    X, y, first_test_row = as_array(X), _labels(y), None
    options = {key: as_columns(value) for key, value in options.items()}
    if test is not None:
        if not is_arrays(test):
            raise InputError(f"Beside (X, y), test is (X, y) too, not {type(test).__name__}.")
        test = as_array(test[0]), _labels(test[1])
        first_test_row, (X, y) = np.shape(X)[0], _stacked((X, y), test)
    if "target" in options:
        raise InputError("With (X, y), y is the target; remove target=.")
    if getattr(getattr(y, "dtype", None), "names", None):
        y, options["event"] = time_and_event(y, options.get("event"))
    is_sparse = hasattr(X, "tocsr")
    if np.ndim(X) < 2:
        raise InputError(f"X must have rows and columns, not the shape {np.shape(X)}.")
    matrix = None
    if np.ndim(X) > 2:
        frame, matrix = pd.DataFrame(index=range(len(X))), finite_items(X, "X")
    elif is_sparse:
        from scipy import sparse

        check_width("X", X.shape[1], is_sparse=True)
        frame, matrix = (
            pd.DataFrame(index=range(X.shape[0])),
            sparse.csr_matrix(X, dtype=float, copy=True),
        )
        matrix.sum_duplicates()
        check_finite(matrix, "X")
    else:
        check_width("X", np.shape(X)[1])
        check_cells("X", *np.shape(X))
        frame = as_pandas(X).copy() if is_frame(X) else pd.DataFrame(X).add_prefix("x")
    given = {
        key: options[key]
        for key in (*PER_ROW, "segment")
        if not isinstance(options.get(key), str | None)
    }
    if np.asarray(options.get("scores")).dtype.kind == "f":
        given["scores"] = options["scores"]
    if np.ndim(y) == 2 and np.shape(y)[0] == len(frame) and np.shape(y)[1] > 1:
        labels = _label_columns(y).set_axis(frame.index)
        frame, options["target"] = pd.concat([frame, labels], axis=1), list(labels)
    else:
        given = {"target": y} | given
    for role, values in given.items():
        if np.shape(values) != (len(frame),):
            raise InputError(
                f"{'y' if role == 'target' else role} must have one value for each of the "
                f"{len(frame):,} rows of X{' and then of test' * (test is not None)}, not the "
                f"shape {np.shape(values)}."
            )
        options[role] = role if role not in frame else f"({role})"
        frame[options[role]] = as_series(values).array
    table = frame_table(
        frame, options, origin="arrays", matrix=matrix, first_test_row=first_test_row
    )
    if matrix is None and not is_frame(X):  # New arrays line up with it, unused columns and all.
        table.cell_options["array_width"] = np.shape(X)[1]
    return table
