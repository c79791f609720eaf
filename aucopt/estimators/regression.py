"""The usual linear models of ordered targets and censored times, as baselines."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import Ridge

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, check_flag, check_number
from aucopt.estimators.base import sign_vector
from aucopt.estimators.concordance import PairsEstimator
from aucopt.losses.cox import CoxLoss
from aucopt.metrics.concordance_counts import concordance_by_row
from aucopt.pairs.layout import Layout
from aucopt.pairs.ranks import percentiles
from aucopt.pairs.target import CensoredTarget
from aucopt.solvers.signed import minimise_signed


class RidgeRegression(PairsEstimator):
    """scikit-learn's `Ridge`, of the target or of its ranks, under optional sign constraints."""

    def __init__(self, alpha: float = 1.0, on_ranks: bool = False, signs: Any = None) -> None:
        self.alpha = alpha
        self.on_ranks = on_ranks
        self.signs = signs

    def fit(self, X: Matrix, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        check_number("alpha", self.alpha, zero=True)
        check_flag("on_ranks", self.on_ranks)
        X, _, weights = self._training_pairs(X, y, None, None, sample_weight)
        values = np.asarray(y, float)
        if sample_weight is not None:
            values = values[np.asarray(sample_weight) > 0]
        mass = np.ones(len(values)) if weights is None else weights
        values = percentiles(values, mass) if self.on_ranks else values
        signs, self.converged_ = sign_vector(self.signs, X.shape[1]), True
        if not signs.any():
            fitted = Ridge(self.alpha, tol=1e-10).fit(X, values, weights)
            self.coef_, self.intercept_ = fitted.coef_, float(fitted.intercept_)
            return self
        shares, middle, unit = mass / mass.sum(), values.mean(), values.std() or 1.0
        scaled = (values - middle) / unit

        def loss(scores: Floats) -> tuple[float, Floats]:
            return shares @ (scores - scaled) ** 2 / 2, shares * (scores - scaled)

        found = minimise_signed(X, loss, self.alpha / mass.sum(), signs)
        self.coef_, self.intercept_ = unit * found.coef, middle + unit * found.intercept
        self.n_iter_, self.converged_ = found.iterations, found.converged
        return self

    def predict(self, X: Matrix) -> Floats:
        return super().predict(X) + self.intercept_


class CoxRegression(PairsEstimator):
    """Minimises ``−log partial likelihood + (alpha/2)·|w|²``, with Efron's ties.

    With `within`, each group has a baseline hazard of its own.
    """

    def __init__(self, alpha: float = 0.0, signs: Any = None) -> None:
        self.alpha = alpha
        self.signs = signs

    def fit(
        self,
        X: Matrix,
        y: Any,
        sample_weight: ArrayLike | None = None,
        event: ArrayLike | None = None,
        within: ArrayLike | None = None,
    ) -> Self:
        check_number("alpha", self.alpha, zero=True)
        X, target, weights = self._training_pairs(X, y, event, within, sample_weight)
        if not isinstance(target, CensoredTarget) or not target.event.any():
            raise InputError("Cox regression needs event=, with one event or more.")
        likelihood = CoxLoss(target, weights)
        events = float(target.n_positive if weights is None else weights @ target.event)

        def loss(scores: Floats) -> tuple[float, Floats]:
            value, gradient, _ = likelihood(scores)
            return value / events, gradient / events

        found = minimise_signed(X, loss, self.alpha / events, sign_vector(self.signs, X.shape[1]))
        self.coef_, self.n_iter_, self.converged_ = found.coef, found.iterations, found.converged
        # If the scores order every pair, the likelihood has no maximum.
        if not self.alpha and (layout := Layout(target.pairs())).has_pairs.any():
            self.converged_ &= concordance_by_row(layout, X @ self.coef_) < 1 - 1e-12
        return self
