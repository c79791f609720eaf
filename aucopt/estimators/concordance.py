"""A linear score for grouped, ordered and censored targets."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.blas import one_blas_thread
from aucopt.core.clock import working_seconds
from aucopt.core.errors import InputError, check_choice, check_integer, check_number
from aucopt.core.linear import linear_scores
from aucopt.estimators.base import ROW_LAYOUT, dense, generator
from aucopt.estimators.direct import MAX_WIDTH, TIE_CREDIT
from aucopt.estimators.pairwise import PenalisedLoss
from aucopt.metrics.concordance_counts import concordance_by_row
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.targets import pairs_of
from aucopt.pairs.layout import AVERAGES, Layout
from aucopt.pairs.target import Target
from aucopt.solvers.concordance_search import line_search_on_pairs, simplex_search
from aucopt.solvers.problem import Problem
from aucopt.solvers.ranked_problem import RankedProblem


def _roles_in(target: Target) -> set[str]:
    has = {"event": target.type == "censored", "within": target.kind.is_within}
    return {name for name in has if has[name]}


class PairsEstimator(BaseEstimator):
    """An estimator whose `fit` and `score` take `event` and `within`, also by metadata routing."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"event": True, "within": True}
    __metadata_request__score: ClassVar[dict[str, bool]] = {"event": True, "within": True}
    average = "rows"

    def _training_pairs(
        self, X: Matrix, y: Any, *given: Any
    ) -> tuple[Matrix, Target, Floats | None]:
        """Takes event, within and sample_weight after y. Rows of no weight are left out."""
        self._began = working_seconds()
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = validate_data(self, X, ensure_min_samples=2, **ROW_LAYOUT)
        if np.ndim(np.asarray(y)) == 2:
            y = column_or_1d(np.asarray(y), warn=True)
        target, weights = pairs_of(y, *given)
        if len(target.labels) != X.shape[0]:
            raise InputError(
                f"X and y have inconsistent lengths: {X.shape[0]} and {len(target.labels)}."
            )
        self._fitted_with = _roles_in(target)
        if weights is not None and not weights.any():
            raise InputError("Every sample_weight is zero.")
        if weights is not None and not weights.all():
            return X[weights > 0], target.take(weights > 0), weights[weights > 0]
        return X, target, weights

    def _new_rows(self, X: Matrix) -> Matrix:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **ROW_LAYOUT)

    def predict(self, X: Matrix) -> Floats:
        """The scores: higher means a larger `y`, or an earlier event."""
        return linear_scores(self._new_rows(X), self.coef_)

    def score(
        self,
        X: Matrix,
        y: Any,
        sample_weight: ArrayLike | None = None,
        event: ArrayLike | None = None,
        within: ArrayLike | None = None,
    ) -> float:
        """The concordance."""
        target, weights = pairs_of(y, event, within, sample_weight)
        if lacking := sorted(getattr(self, "_fitted_with", set()) - _roles_in(target)):
            raise InputError(
                f"It was fitted with {lacking[0]}, so score needs that too. In cross-validation "
                "or a search, turn on sklearn.set_config(enable_metadata_routing=True)."
            )
        layout = Layout(target.pairs(weights))
        scores = finite_scores(self.predict(X), layout.n_rows)
        return concordance_by_row(layout, scores, self.average)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags


class ConcordanceRanker(PenalisedLoss, PairsEstimator):
    """Minimises ``mean over all pairs of loss(margin) + (l2/2)·|w|² + l1·|w|₁``, for any pairs.

    `fit` takes the `y`, `event` and `within` of `concordance`, or scikit-survival's structured `y`.

    Parameters
    ----------
    loss : str, callable or MarginLoss, default "logistic"
        As for `pairwise_loss`; or ``"zero_one"``, to search for the highest exact concordance.
    l2, l1, signs, tol, max_iter
        As for `PairwiseRanker`. Under ``"zero_one"``, `l2` holds for the logistic fit that guides
        the search, and `l1` and `signs` are refused.
    average : {"rows", "pairs", "groups"}, default "rows"
        As for `concordance`.
    search : {"line", "nelder_mead"}, default "line"
        How ``"zero_one"`` is searched.
    effort, random_state
        For the line search, as for `AUCSearch`.
    restarts, ties
        For Nelder-Mead, as for `NelderMeadAUC`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    objective_value_ : float
        The penalised loss at `coef_`, or the share of pairs that it does not win.
    duality_gap_ : float
        For the hinge with `l2` alone, a proven bound on its distance from the minimum.
    converged_, stop_reason_, n_iter_, trace_
        As for `PairwiseRanker`.

    Examples
    --------
    >>> X, months, event = [[3], [2], [1], [0]], [1, 4, 5, 9], [1, 1, 0, 1]
    >>> ConcordanceRanker().fit(X, months, event=event).score(X, months, event=event)
    1.0
    """

    def __init__(
        self,
        loss: Any = "logistic",
        l2: float = 1e-3,
        l1: float = 0,
        signs: Any = None,
        average: str = "rows",
        *,
        tol: float | None = None,
        max_iter: int = 1000,
        search: str = "line",
        effort: float = 1.0,
        restarts: int = 0,
        ties: str = "half",
        random_state: Any = 0,
    ) -> None:
        self.loss = loss
        self.l2 = l2
        self.l1 = l1
        self.signs = signs
        self.average = average
        self.tol = tol
        self.max_iter = max_iter
        self.search = search
        self.effort = effort
        self.restarts = restarts
        self.ties = ties
        self.random_state = random_state

    def fit(
        self,
        X: Matrix,
        y: Any,
        sample_weight: ArrayLike | None = None,
        event: ArrayLike | None = None,
        within: ArrayLike | None = None,
    ) -> Self:
        self._check_settings()
        check_choice("average", self.average, AVERAGES)
        check_choice("search", self.search, ("line", "nelder_mead"))
        is_search = isinstance(self.loss, str) and self.loss == "zero_one"
        if self.search != "line" and not is_search:
            raise InputError('search is for loss="zero_one"; remove it or set that loss.')
        X, target, weights = self._training_pairs(X, y, event, within, sample_weight)
        pairs = target.pairs(weights)
        problem_of: Any = partial(RankedProblem, pairs=pairs, average=self.average)
        if is_search:
            self.coef_ = self._searched(problem_of(dense(X, self, MAX_WIDTH), l2=self.l2 or 1e-9))
            return self
        if target.is_two_classes and pairs.exist:
            problem_of = partial(Problem, positive=target.positive, weights=weights)
        self.coef_ = self._minimised(X, problem_of)
        return self

    def _searched(self, problem: RankedProblem) -> Floats:
        if self.l1 or self.signs is not None:
            raise InputError('loss="zero_one" takes neither l1 nor signs; use loss="sigmoid".')
        check_number("effort", self.effort)
        check_integer("restarts", self.restarts, 0)
        check_choice("ties", self.ties, TIE_CREDIT)
        if self.search == "line":
            # The search amplifies rounding, and BLAS rounds differently on each thread count.
            with one_blas_thread():
                result = line_search_on_pairs(problem, self.effort, generator(self.random_state))
        else:
            limits = {"max_iter": self.max_iter, "tol": self.tol or 1e-8, "restarts": self.restarts}
            result = simplex_search(problem, TIE_CREDIT[self.ties], **limits)
        self.objective_value_ = 1 + result.value
        return self._keep(result)
