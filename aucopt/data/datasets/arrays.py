"""Build a table from arrays ``(X, y)``, as scikit-learn takes them."""

from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError
from aucopt.core.row_order import check_row_order, index_of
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
    """Tell whether an argument is a pair ``(X, y)``, rather than a table or several tables."""
    if not isinstance(data, tuple) or len(data) != 2:
        return False
    X, y = data
    if not (hasattr(X, "shape") or isinstance(X, list)):
        return False
    # Two tables to compare on would differ in length, or share their target column.
    if is_frame(X) and is_frame(y) and (len(X) != len(y) or {*X.columns} & {*y.columns}):
        return False
    return np.ndim(y) > 0


def is_structured(y: Any) -> bool:
    """Tell whether y is a structured array, as scikit-survival's targets are."""
    return bool(getattr(getattr(y, "dtype", None), "names", None))


def _as_labels(y: Any) -> Any:
    """Convert y to an array, flattening the shape (n, 1) that collections of images often use."""
    y = as_array(y)
    return y[:, 0] if isinstance(y, np.ndarray) and y.shape[1:] == (1,) else y


def label_columns(y: Any) -> pd.DataFrame:
    """Convert a two-dimensional y to a DataFrame. Unnamed columns become y0, y1 and so on."""
    if is_frame(y):
        return as_pandas(y, with_index=False)
    return pd.DataFrame(y.toarray() if hasattr(y, "toarray") else y).add_prefix("y")


def _stack_train_and_test(train: tuple[Any, Any], test: Any) -> tuple[Any, Any]:
    """Put a test set's ``(X, y)`` below the training set's. Refuse shapes that do not match."""
    X, y = train
    X_test, y_test = test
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
    return _stack_features(X, X_test), _stack_targets(y, y_test)


def _stack_features(X: Any, X_test: Any) -> Any:
    from scipy import sparse

    if is_frame(X):
        X = as_pandas(X)
        if not is_frame(X_test):
            X_test = pd.DataFrame(X_test, columns=X.columns)
        return with_test_rows(X, X_test, Roles().named())
    if np.ndim(X) > 2:
        X = finite_items(X, "X")
        X_test = finite_items(X_test, "The test X")
        if (X.dtype.kind == "f") != (X_test.dtype.kind == "f"):
            raise InputError(
                f"X holds {X.dtype}, and the test X {X_test.dtype}. Prepare both in the same way."
            )
        return np.concatenate([X, X_test])
    if hasattr(X, "tocsr"):
        return sparse.vstack([X, X_test])
    return pd.concat([pd.DataFrame(X), pd.DataFrame(np.asarray(X_test))]).to_numpy()


def _stack_targets(y: Any, y_test: Any) -> Any:
    if is_structured(y):
        return np.concatenate([y, y_test])
    if np.ndim(y) == 2:
        train, test = label_columns(y), label_columns(y_test)
        if is_frame(y) and is_frame(y_test):
            test = test[match_columns(test.columns, train.columns, "The test labels")]
        return pd.concat([train, test.set_axis(train.columns, axis=1)], ignore_index=True)
    return pd.concat([as_series(y), as_series(y_test)], ignore_index=True)


def table_from_arrays(X: Any, y: Any, test: Any = None, **options: Any) -> Table:
    """Build a table from features X and a target y, and perhaps a `test` set's ``(X, y)``.

    The columns of an array are called x0, x1 and so on. A role such as ``weight`` may be given as
    an array, which covers the rows of X and then those of `test`.
    """
    X = as_array(X)
    y = _as_labels(y)
    options = {key: as_columns(value) for key, value in options.items()}
    if test is not None and not is_arrays(test):
        raise InputError(
            f"The data is (X, y), so test must be (X, y) too, not {type(test).__name__}."
        )
    _check_indexes((X, y), test, _roles_given_as_arrays(options))
    first_test_row = None
    if test is not None:
        test = as_array(test[0]), _as_labels(test[1])
        first_test_row = np.shape(X)[0]
        X, y = _stack_train_and_test((X, y), test)
    if "target" in options:
        raise InputError("With (X, y), y is the target; remove target=.")
    if is_structured(y):
        y, options["event"] = time_and_event(y, options.get("event"))
    frame, matrix = _as_frame_and_matrix(X)
    arrays = _roles_given_as_arrays(options)
    if np.ndim(y) == 2 and np.shape(y)[0] == len(frame) and np.shape(y)[1] > 1:
        labels = label_columns(y).set_axis(frame.index)
        frame = pd.concat([frame, labels], axis=1)
        options["target"] = list(labels)
    else:
        arrays = {"target": y} | arrays
    for role, values in arrays.items():
        if np.shape(values) != (len(frame),):
            argument = "y" if role == "target" else role
            rows_of = "X" if test is None else "X and then of test"
            raise InputError(
                f"{argument} must have one value for each of the {len(frame):,} rows of {rows_of}, "
                f"not the shape {np.shape(values)}."
            )
        column = f"({role})" if role in frame else role
        frame[column] = as_series(values).array
        options[role] = column
    table = frame_table(
        frame, options, origin="arrays", matrix=matrix, first_test_row=first_test_row
    )
    if matrix is None and not is_frame(X):
        # An array that a model scores later must have the same columns, unused ones included.
        table.cell_options["array_width"] = np.shape(X)[1]
    return table


def _check_indexes(train: tuple[Any, Any], test: Any, arrays: dict[str, Any]) -> None:
    """Refuse X, y and roles whose pandas indexes have the same rows in different orders."""
    indexes = {"X": index_of(train[0]), "y": index_of(train[1])}
    if test is not None:
        of_test = {"X": index_of(test[0]), "y": index_of(test[1])}
        check_row_order(indexes)
        check_row_order({f"the test {name}": index for name, index in of_test.items()})
        indexes = {
            f"{name} followed by the test {name}": index.append(of_test[name])
            for name, index in indexes.items()
            if index is not None and of_test[name] is not None
        }
    check_row_order(indexes | {role: index_of(values) for role, values in arrays.items()})


def _as_frame_and_matrix(X: Any) -> tuple[pd.DataFrame, Any]:
    """Return a pair: X as a DataFrame, and None; or a frame with no columns, and a matrix.

    The second form is for sparse X and for images. Refuse X if it is flat or too large.
    """
    if np.ndim(X) < 2:
        raise InputError(f"X must have rows and columns, not the shape {np.shape(X)}.")
    if np.ndim(X) > 2:
        return pd.DataFrame(index=range(len(X))), finite_items(X, "X")
    if hasattr(X, "tocsr"):
        from scipy import sparse

        check_width("X", X.shape[1], is_sparse=True)
        matrix = sparse.csr_matrix(X, dtype=float, copy=True)
        matrix.sum_duplicates()
        check_finite(matrix, "X")
        return pd.DataFrame(index=range(X.shape[0])), matrix
    check_width("X", np.shape(X)[1])
    check_cells("X", *np.shape(X))
    if is_frame(X):
        return as_pandas(X).copy(), None
    return pd.DataFrame(X).add_prefix("x"), None


def _roles_given_as_arrays(options: dict[str, Any]) -> dict[str, Any]:
    """Return the roles (weight, group and so on) that the user gave as arrays, not as names."""
    arrays = {}
    for role in (*PER_ROW, "segment"):
        if not isinstance(options.get(role), str | None):
            arrays[role] = options[role]
    if np.asarray(options.get("scores")).dtype.kind == "f":
        arrays["scores"] = options["scores"]
    return arrays
