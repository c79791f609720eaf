"""Linear scores in which equal rows always tie."""

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.compiled import kernel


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
    """``X @ coef``, summed from left to right; or a column for each row of `coef`.

    BLAS rounds a row differently depending on its position, which would break true ties.
    """
    if np.ndim(coef) == 2:
        return np.column_stack([linear_scores(X, row) for row in coef])
    if isinstance(X, np.ndarray):
        return _dense_scores(np.ascontiguousarray(X, float), np.ascontiguousarray(coef, float))
    return X @ coef
