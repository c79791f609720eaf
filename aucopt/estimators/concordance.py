"""The linear estimators for grouped, ordered and censored targets."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, check_choice
from aucopt.core.grids import PENALTY_PATH
from aucopt.core.linear import linear_scores
from aucopt.estimators.base import ROW_LAYOUT, Estimator
from aucopt.estimators.direct import ZeroOneLoss
from aucopt.estimators.pairwise import PenalisedLoss
from aucopt.estimators.traits import Traits, is_users_loss
from aucopt.metrics.concordance_counts import concordance_by_row
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.targets import pairs_of
from aucopt.pairs.layout import AVERAGES, Layout
from aucopt.pairs.target import Target


def _roles_in(target: Target) -> set[str]:
    """Return a set that holds "event" if the target is censored, and "within" if it has groups."""
    roles = set()
    if target.type == "censored":
        roles.add("event")
    if target.kind.is_within:
        roles.add("within")
    return roles


class PairsEstimator(Estimator):
    """The base class of linear estimators whose `fit` and `score` take `event` and `within`.

    Both arguments can also arrive by scikit-learn's metadata routing.
    """

    default_grid: ClassVar[dict[str, list[Any]] | None] = {"l2": PENALTY_PATH}
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"event": True, "within": True}
    __metadata_request__score: ClassVar[dict[str, bool]] = {"event": True, "within": True}

    def fit(
        self,
        X: Matrix,
        y: Any,
        sample_weight: ArrayLike | None = None,
        event: ArrayLike | None = None,
        within: ArrayLike | None = None,
    ) -> Self:
        self._start_fit()
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = validate_data(self, X, ensure_min_samples=2, **ROW_LAYOUT)
        if np.ndim(np.asarray(y)) == 2:
            y = column_or_1d(np.asarray(y), warn=True)
        target, weights = pairs_of(y, event, within, sample_weight)
        self._fitted_with = _roles_in(target)
        return self._fit_weighted(X, target, weights)

    def predict(self, X: Matrix) -> Floats:
        """Return the rows' scores, where higher means a larger `y` or an earlier event."""
        check_is_fitted(self)
        return linear_scores(self._check_new_rows(X), self.coef_)

    def score(
        self,
        X: Matrix,
        y: Any,
        sample_weight: ArrayLike | None = None,
        event: ArrayLike | None = None,
        within: ArrayLike | None = None,
    ) -> float:
        """Return the concordance: the share of pairs that the model's scores order correctly.

        If the model was fitted with `event` or `within`, refuse a call that lacks it.
        """
        target, weights = pairs_of(y, event, within, sample_weight)
        lacking = sorted(getattr(self, "_fitted_with", set()) - _roles_in(target))
        if lacking:
            raise InputError(
                f"It was fitted with {lacking[0]}, so score needs that too. In cross-validation "
                "or a search, turn on sklearn.set_config(enable_metadata_routing=True)."
            )
        layout = Layout(target.pairs(weights))
        scores = finite_scores(self.predict(X), layout.n_rows)
        return concordance_by_row(layout, scores, self.average)


class ConcordanceRanker(PenalisedLoss, ZeroOneLoss, PairsEstimator):
    """A linear ranker for grouped, ordered or censored targets, under any loss over all pairs.

    It minimises ``mean over all pairs of loss(margin) + (l2/2)·|w|² + l1·|w|₁``. `fit` takes the
    `y`, `event` and `within` of `concordance`, or scikit-survival's structured `y`.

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
    converged_ : bool
    stop_reason_ : str
    n_iter_ : int
    trace_ : list of dict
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

    @property
    def _is_search(self) -> bool:
        return isinstance(self.loss, str) and self.loss == "zero_one"

    def traits(self) -> Traits:
        anneals = self._is_search and self.search == "line"
        return Traits(
            family="linear",
            is_random=anneals or is_users_loss(self.loss),
            refuses_directions=self._is_search,
        )

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("average", self.average, AVERAGES)
        check_choice("search", self.search, ("line", "nelder_mead"))
        if self.search != "line" and not self._is_search:
            raise InputError('search is for loss="zero_one"; remove it or set that loss.')
        if self._is_search and (self.l1 or self.signs is not None):
            raise InputError('loss="zero_one" takes neither l1 nor signs; use loss="sigmoid".')

    def _fit_target(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        if not self._is_search:
            self.coef_ = self._fit_coef(X, target, weights)
            return
        layout = Layout(target.pairs(weights))
        layout.group_weights(self.average)  # This raises an error if the rows make no pair.
        if self.search == "line":
            self.coef_ = self._search_by_annealing(X, target, weights, 0.0, start_l2=self.l2)
        else:
            self.coef_ = self._search_by_simplex(
                X, target, weights, self.tol or 1e-8, self.l2 or 1e-9
            )
        scores = linear_scores(X, self.coef_)
        self.objective_value_ = 1 - concordance_by_row(layout, scores, self.average)
