"""The baselines logistic, ridge and Cox regression, with constraints on the coefficients' signs."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import validate_data

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, check_flag, check_number
from aucopt.estimators.base import ROW_LAYOUT, Estimator, sign_vector
from aucopt.estimators.concordance import PairsEstimator
from aucopt.estimators.refusals import NEEDS_AN_ORDERED_TARGET, NEEDS_CENSORED_TIMES
from aucopt.estimators.traits import Traits
from aucopt.losses.cox import CoxLoss
from aucopt.metrics.concordance_counts import concordance_by_row
from aucopt.metrics.inputs import weight_vector
from aucopt.pairs.layout import Layout
from aucopt.pairs.ranks import percentiles
from aucopt.pairs.target import CensoredTarget, OrderedTarget, Target
from aucopt.solvers.pointwise import minimise_signed


class SignedLogistic(Estimator):
    """Logistic regression with scikit-learn's objective, and constraints on coefficient signs."""

    def __init__(self, signs: list[int], C: float, class_weight: Any) -> None:
        self.signs = signs
        self.C = C
        self.class_weight = class_weight

    def traits(self) -> Traits:
        return Traits(family="linear", is_random=False)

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
        self.coef_ = found.coef.reshape(1, -1)
        self.intercept_ = np.array([found.intercept])
        self.n_iter_ = found.iterations
        self.converged_ = found.converged
        return self

    def decision_function(self, X: Matrix) -> Floats:
        return X @ self.coef_[0] + self.intercept_[0]


class RidgeRegression(PairsEstimator):
    """Ridge regression of the target or of its percentile ranks, with optional sign constraints."""

    def __init__(self, alpha: float = 1.0, on_ranks: bool = False, signs: Any = None) -> None:
        self.alpha = alpha
        self.on_ranks = on_ranks
        self.signs = signs

    def traits(self) -> Traits:
        return Traits(
            family="linear",
            uses_usual_loss=not self.on_ranks,
            learns_an_offset=True,
            is_random=False,
        )

    def refusal(self, target: Target) -> str | None:
        return None if target.type == "ordered" else NEEDS_AN_ORDERED_TARGET

    def matching_alpha(self, l2: float, target: Target, weights: Floats | None) -> float:
        """Return the ridge penalty `alpha` that matches a pairwise logistic fit's `l2`."""
        return float(2 * l2 * (len(target.labels) if weights is None else weights.sum()))

    def _check_settings(self) -> None:
        check_number("alpha", self.alpha, zero=True)
        check_flag("on_ranks", self.on_ranks)

    def fit(self, X: Matrix, y: Any, sample_weight: ArrayLike | None = None) -> Self:  # type: ignore[override]
        self._start_fit()
        X, values = validate_data(self, X, y, **ROW_LAYOUT)
        weights = None if sample_weight is None else weight_vector(sample_weight, len(values))
        return self._fit_weighted(X, OrderedTarget(values.astype(float)), weights)

    def _fit_target(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        values = target.labels
        mass = np.ones(len(values)) if weights is None else weights
        values = percentiles(values, mass) if self.on_ranks else values
        signs = sign_vector(self.signs, X.shape[1])
        if not signs.any():
            fitted = Ridge(self.alpha, tol=1e-10).fit(X, values, weights)
            self.coef_ = fitted.coef_
            self.intercept_ = float(fitted.intercept_)
            self.converged_ = True
            return
        shares = mass / mass.sum()
        middle = values.mean()
        unit = values.std() or 1.0
        scaled = (values - middle) / unit

        def loss(scores: Floats) -> tuple[float, Floats]:
            return shares @ (scores - scaled) ** 2 / 2, shares * (scores - scaled)

        found = minimise_signed(X, loss, self.alpha / mass.sum(), signs)
        self.coef_ = unit * found.coef
        self.intercept_ = middle + unit * found.intercept
        self.n_iter_ = found.iterations
        self.converged_ = found.converged

    def predict(self, X: Matrix) -> Floats:
        return super().predict(X) + self.intercept_


class CoxRegression(PairsEstimator):
    """Cox's proportional hazards model, with Efron's ties and an optional ridge penalty.

    It minimises ``−log partial likelihood + (alpha/2)·|w|²``. With `within`, each group has a
    baseline hazard of its own.
    """

    def __init__(self, alpha: float = 0.0, signs: Any = None) -> None:
        self.alpha = alpha
        self.signs = signs

    def traits(self) -> Traits:
        return Traits(
            family="linear",
            uses_usual_loss=True,
            scores_log_hazards=True,
            is_random=False,
            remedy="With no penalty it may have no optimum. Give it one, such as alpha=1.",
        )

    def refusal(self, target: Target) -> str | None:
        return None if target.type == "censored" else NEEDS_CENSORED_TIMES

    def matching_alpha(self, l2: float, target: Target, weights: Floats | None) -> float:
        """Return the ridge penalty `alpha` that matches a pairwise logistic fit's `l2`."""
        assert isinstance(target, CensoredTarget)
        events = target.n_positive if weights is None else weights @ target.event
        return float(2 * l2 * events)

    def _check_settings(self) -> None:
        check_number("alpha", self.alpha, zero=True)

    def _fit_target(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        if not isinstance(target, CensoredTarget) or not target.event.any():
            raise InputError("Cox regression needs event=, with one event or more.")
        likelihood = CoxLoss(target, weights)
        events = float(target.n_positive if weights is None else weights @ target.event)

        def loss(scores: Floats) -> tuple[float, Floats]:
            value, gradient, _ = likelihood(scores)
            return value / events, gradient / events

        found = minimise_signed(X, loss, self.alpha / events, sign_vector(self.signs, X.shape[1]))
        self.coef_ = found.coef
        self.n_iter_ = found.iterations
        self.converged_ = found.converged
        if not self.alpha:
            # If the scores order every pair, the unpenalised likelihood has no maximum.
            layout = Layout(target.pairs())
            if layout.has_pairs.any():
                self.converged_ &= concordance_by_row(layout, X @ self.coef_) < 1 - 1e-12
