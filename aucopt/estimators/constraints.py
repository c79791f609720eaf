"""Logistic regression whose coefficients keep given signs."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import optimize, special
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_sample_weight

from aucopt.core.arrays import Floats, Matrix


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
        centre, scale = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        design = np.c_[(X - centre) / scale, np.ones(len(X))]
        penalty = np.append(1 / (self.C * weights.sum() * scale**2), 0.0)

        def objective(coef: Floats) -> tuple[float, Floats]:
            scores = design @ coef
            value = share @ (np.logaddexp(0, scores) - y * scores) + penalty @ coef**2 / 2
            return value, (share * (special.expit(scores) - y)) @ design + penalty * coef

        signs = np.append(self.signs, 0)
        found = optimize.minimize(
            objective,
            np.zeros(len(signs)),
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)),
            options={"maxiter": 5000, "ftol": 1e-13, "gtol": 1e-8, "maxcor": 30},
        )
        if found.status == 1:
            warnings.warn(
                "Constrained logistic regression hit its cap.", ConvergenceWarning, stacklevel=2
            )
        self.coef_ = (found.x[:-1] / scale).reshape(1, -1)
        self.intercept_ = found.x[-1:] - self.coef_ @ centre
        self.n_iter_ = found.nit
        return self

    def decision_function(self, X: Matrix) -> Floats:
        return X @ self.coef_[0] + self.intercept_[0]
