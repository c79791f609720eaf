"""Finding the features whose mean and variance would give away a few rows' amounts."""

import numpy as np

from aucopt.core.arrays import Indices, Matrix
from aucopt.core.privacy import FEWEST_SHOWN

# Most features show in this many rows that they vary, and need no full pass.
_FIRST_ROWS = 200


def lone_features(X: Matrix) -> Indices:
    """Return the features that are constant, but for an amount in a few rows.

    A flag of 0 and 1 holds no amount. In a table of under 12 rows, no value counts as rare.
    """
    if X.shape[0] < 2 * FEWEST_SHOWN:
        return np.empty(0, np.int64)
    if isinstance(X, np.ndarray):
        usual = np.sort(X[: 2 * FEWEST_SHOWN - 1], axis=0)[FEWEST_SHOWN - 1]
        features = np.flatnonzero((X[:_FIRST_ROWS] != usual).sum(axis=0) < FEWEST_SHOWN)
        counts, amounts = np.zeros((2, len(features)), int)
        for place, feature in enumerate(features):
            others = X[:, feature][X[:, feature] != usual[feature]]
            counts[place] = len(others)
            amounts[place] = np.count_nonzero((others != 0) & (others != 1) & ~np.isnan(others))
    else:
        features = np.arange(X.shape[1])
        counts = np.bincount(X.indices, minlength=X.shape[1])
        amounts = np.bincount(X.indices, X.data != 1, X.shape[1])
    return features[(counts < FEWEST_SHOWN) & (amounts > 0)]
