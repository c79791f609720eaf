"""The estimators that search for the highest exact AUC, with no surrogate loss."""

from typing import Any, ClassVar

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import check_choice, check_integer, check_number
from aucopt.core.threads import one_blas_thread
from aucopt.estimators.base import Estimator, LinearRanker, dense, generator
from aucopt.pairs.target import Target
from aucopt.solvers.auc_search import auc_search
from aucopt.solvers.result import Stop
from aucopt.solvers.simplex_search import simplex_search

MAX_WIDTH = 1000
_TIE_CREDIT = {"strict": 0.0, "half": 0.5}


class ZeroOneLoss(Estimator):
    """A mixin with two searches for coefficients that order the most pairs correctly."""

    max_iter: int
    restarts: int
    ties: str
    effort: float
    random_state: Any

    def make_quicker(self) -> None:
        # The first round of annealing already scores new rows as well as the whole search does.
        if hasattr(self, "effort"):
            self.effort /= 1000

    def _search_by_simplex(
        self, X: Matrix, target: Target, weights: Floats | None, tol: float, guide_l2: float
    ) -> Floats:
        """Search by Nelder-Mead for the highest exact AUC, and return the coefficients.

        A search that ends below a logistic fit, with the penalty `guide_l2`, restarts from that
        fit.
        """
        check_integer("max_iter", self.max_iter, 1)
        check_integer("restarts", self.restarts, 0)
        check_choice("ties", self.ties, _TIE_CREDIT)
        result = simplex_search(
            dense(X, self, MAX_WIDTH),
            target,
            weights,
            average=self.average,
            guide_l2=guide_l2,
            tie_credit=_TIE_CREDIT[self.ties],
            max_iter=self.max_iter,
            restarts=self.restarts,
            tol=tol,
        )
        self.minimizer_ = result.point
        # For two classes the solver's point begins with an intercept, which is dropped.
        return self._record_result(result, lambda point: point[-X.shape[1] :])

    def _search_by_annealing(
        self, X: Matrix, target: Target, weights: Floats | None, l2: float, start_l2: float
    ) -> Floats:
        """Search for the highest exact AUC by annealing, and return the coefficients."""
        check_number("effort", self.effort)
        # The search amplifies rounding, and BLAS rounds differently on each thread count.
        with one_blas_thread():
            result = auc_search(
                dense(X, self, MAX_WIDTH),
                target,
                weights,
                average=self.average,
                l2=l2,
                start_l2=start_l2,
                effort=self.effort,
                rng=generator(self.random_state),
            )
        self.proven_optimal_ = result.stop is Stop.PROVEN_OPTIMAL
        return self._record_result(result)


class NelderMeadAUC(ZeroOneLoss, LinearRanker):
    """A linear ranker that maximises the count of correctly ordered pairs by Nelder-Mead.

    The search starts from zero. If it converges to a lower AUC than ordinary logistic regression
    has, or than its own negated coefficients have, it has stopped on a plateau. It then starts
    again from the better point.

    Parameters
    ----------
    max_iter : int, default 1000
        Caps each search.
    restarts : int, default 0
        Further searches, each from a new simplex around the best point.
    ties : {"strict", "half"}, default "strict"
        Whether a tied pair counts nothing or one half.
    tol : float, default 1e-8
        The standard deviation of the vertices' values at which to stop.

    Attributes
    ----------
    minimizer_ : ndarray of shape (n_features + 1,)
        The raw simplex point. Its first entry is an intercept, which cannot change the ranking
        but shapes the path.
    n_calls_ : int
    {attributes}

    Examples
    --------
    >>> NelderMeadAUC().fit([[3], [2], [1], [0]], [0, 0, 1, 1]).predict([[0], [3]]).tolist()
    [1, 0]
    """

    fits_any_pairs = True
    default_grid: ClassVar[dict[str, list[Any]] | None] = {}

    def __init__(
        self, *, max_iter: int = 1000, restarts: int = 0, ties: str = "strict", tol: float = 1e-8
    ) -> None:
        self.max_iter = max_iter
        self.restarts = restarts
        self.ties = ties
        self.tol = tol

    def _check_settings(self) -> None:
        check_number("tol", self.tol, zero=True)

    def _fit_coef(self, X: Matrix, target: Target, weights: Floats | None) -> Floats:
        guide_l2 = 1e-10 if target.has_roc_curve else 1e-3
        return self._search_by_simplex(X, target, weights, self.tol, guide_l2)


class AUCSearch(ZeroOneLoss, LinearRanker):
    """A linear ranker that maximises the exact training AUC by annealing and line searches.

    Parameters
    ----------
    effort : float, default 1
        Scales the search's budget, which is counted in evaluations.
    l2 : float, default 0
        Subtracts ``(l2/2)·|w|²`` from the AUC, with w scaled to a mean margin of 1.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    proven_optimal_ : bool
        True if no linear score has a higher AUC: with one feature, with two features, no penalty
        and at most 10 million pairs of distinct rows, or at an AUC of 1.
    {attributes}

    Examples
    --------
    >>> AUCSearch().fit([[0, 1], [1, 1], [1, 0], [2, 1]], [0, 1, 0, 1]).proven_optimal_
    True
    """

    fits_any_pairs = True

    def __init__(self, *, effort: float = 1.0, l2: float = 0.0, random_state: Any = 0) -> None:
        self.l2 = l2
        self.effort = effort
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_number("l2", self.l2, zero=True)

    def _fit_coef(self, X: Matrix, target: Target, weights: Floats | None) -> Floats:
        return self._search_by_annealing(X, target, weights, self.l2, start_l2=self.l2)
