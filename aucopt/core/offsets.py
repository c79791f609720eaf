"""Removing the offsets of columns such as timestamps, which changes no margin."""

import numpy as np

from aucopt.core.arrays import Matrix

# An offset of this many times a column's range costs four digits in a sum of squares.
_LARGE = 100


def without_large_offsets(X: Matrix) -> Matrix:
    """X itself, or a copy in which columns that lie far from zero start at zero."""
    return _dense(X) if isinstance(X, np.ndarray) else _sparse(X)


def _dense(X: Matrix) -> Matrix:
    far = np.abs(X[0]) > _LARGE * np.ptp(X[:: max(1, len(X) // 200)], axis=0)
    for j in np.flatnonzero(far):  # A rare indicator looks constant in the sample.
        far[j] = abs(X[0, j]) > _LARGE * np.ptp(X[:, j])
    return X - X[0] * far if far.any() else X


def _sparse(X: Matrix) -> Matrix:
    """Only a column that is stored in every row can lie far from zero."""
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    full = np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0]
    if not full.any():
        return X
    cells = full[X.indices]
    X = X.copy()
    X.data[cells] = _dense(X.data[cells].reshape(X.shape[0], -1)).ravel()
    return X
