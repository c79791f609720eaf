"""Logistic regression whose coefficients keep given signs."""

from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator
from sklearn.utils.class_weight import compute_sample_weight

from aucopt.core.arrays import Floats, Matrix
from aucopt.solvers.signed import minimise_signed


class SignedLogistic(BaseEstimator):
    """scikit-learn's `LogisticRegression` objective, under sign constraints."""

    def __init__(self, signs: list[int], C: float, class_weight: Any) -> None:
        self.signs = signs
        self.C = C
        self.class_weight = class_weight

    def fit(self, X: Floats, y: Any, sample_weight: Floats | None = None) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if self.class_weight == "balanced":
            weights = weights * (weights.sum() / (2 * np.bincount(y, weights)))[y]
        else:
            weights = weights * compute_sample_weight(self.class_weight, y)
        share = weights / weights.sum()

        def loss(scores: Floats) -> tuple[float, Floats]:
            value = share @ (np.logaddexp(0, scores) - y * scores)
            return value, share * (special.expit(scores) - y)

        found = minimise_signed(X, loss, 1 / (self.C * weights.sum()), np.array(self.signs))
        self.coef_, self.intercept_ = found.coef.reshape(1, -1), np.array([found.intercept])
        self.n_iter_, self.converged_ = found.iterations, found.converged
        return self

    def decision_function(self, X: Matrix) -> Floats:
        return X @ self.coef_[0] + self.intercept_[0]
