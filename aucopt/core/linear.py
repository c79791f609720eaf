"""Linear scores in which equal rows always tie, and large offsets round nothing away."""

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.compiled import kernel

# An offset of this many times a column's range costs four digits in a sum of squares.
_LARGE = 100


@kernel
def _dense_scores(rows: Floats, coef: Floats) -> Floats:
    scores = np.empty(len(rows))
    for i in range(len(rows)):
        total = 0.0
        for j in range(len(coef)):
            total += rows[i, j] * coef[j]
        scores[i] = total
    return scores


def linear_scores(X: Matrix, coef: Floats) -> Floats:
    """Return ``X @ coef``, summed from left to right. A 2-D `coef` gives a column for each row.

    BLAS rounds a row differently depending on its position, which would break true ties.
    """
    if np.ndim(coef) == 2:
        return np.column_stack([linear_scores(X, row) for row in coef])
    if isinstance(X, np.ndarray):
        return _dense_scores(np.ascontiguousarray(X, float), np.ascontiguousarray(coef, float))
    return X @ coef


def without_large_offsets(X: Matrix) -> Matrix:
    """Return X with any column that lies far from zero shifted to start at zero.

    X itself is returned if no column needs that.
    """
    return _shift_dense(X) if isinstance(X, np.ndarray) else _shift_sparse(X)


def _shift_dense(X: Matrix) -> Matrix:
    far = np.abs(X[0]) > _LARGE * np.ptp(X[:: max(1, len(X) // 200)], axis=0)
    for j in np.flatnonzero(far):  # A rare indicator looks constant in the sample.
        far[j] = abs(X[0, j]) > _LARGE * np.ptp(X[:, j])
    return X - X[0] * far if far.any() else X


def _shift_sparse(X: Matrix) -> Matrix:
    """Return sparse X with any column that lies far from zero shifted to start at zero.

    Only a column with a stored value in every row can lie far from zero.
    """
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    full = np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0]
    if not full.any():
        return X
    cells = full[X.indices]
    X = X.copy()
    X.data[cells] = _shift_dense(X.data[cells].reshape(X.shape[0], -1)).ravel()
    return X
