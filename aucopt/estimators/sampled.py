"""A ranker that trains any linear classifier on differences of positive and negative rows."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from sklearn.utils.validation import has_fit_parameter

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.errors import InputError, check_integer, check_number
from aucopt.estimators.base import LinearRanker, content_order, generator
from aucopt.estimators.convex import PairwiseHinge
from aucopt.pairs.target import Target
from aucopt.solvers.problem import MAX_HESSIAN_WIDTH
from aucopt.solvers.result import Result, Stop, Trace

_MAX_CELLS = 500_000_000


class SampledPairs(LinearRanker):
    """A linear ranker that fits a classifier to random differences of positive and negative rows.

    The classifier has no intercept.

    Parameters
    ----------
    n_pairs : int or "all", default 20000
        Rows are drawn with replacement, in proportion to their weights; "all" takes each pair once.
    l2 : float, default 1e-3
        Means what it does for the all-pairs objectives: an estimator with a `C` gets
        ``1/(l2·n_pairs)``, and one with an `alpha` its equivalent.
    estimator : linear classifier, optional
        By default the hinge loss, under the solver of `PairwiseHinge` or, on over 500 columns,
        under liblinear if that converges.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    estimator_ : estimator
        The fit to the differences.
    {attributes}

    Examples
    --------
    >>> SampledPairs(50).fit([[0], [1], [2], [3]], [0, 0, 1, 1]).predict([[0], [3]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_pairs: int | str = 20_000,
        l2: float = 1e-3,
        *,
        estimator: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_pairs = n_pairs
        self.l2 = l2
        self.estimator = estimator
        self.random_state = random_state

    def _check_settings(self) -> None:
        if self.n_pairs != "all":
            check_integer("n_pairs (unless it is 'all')", self.n_pairs, 2)
        check_number("l2", self.l2)

    def _fit_coef(self, X: Matrix, target: Target, weights: Floats | None) -> Floats:
        rng = generator(self.random_state)
        pos, neg, pair_weights = self._draw_pairs(X, target.positive, weights, rng)
        if self.estimator is not None:
            return self._record_result(
                self._fit_classifier(self.estimator, X, pos, neg, pair_weights, rng)
            )
        if X.shape[1] > MAX_HESSIAN_WIDTH:
            # Without a Hessian, coordinate descent is far quicker, unless columns are unscaled.
            liblinear = LinearSVC(loss="hinge", tol=1e-3, max_iter=2000)
            result = self._fit_classifier(liblinear, X, pos, neg, pair_weights, rng)
            if result.stop.converged:
                return self._record_result(result)
        return self._fit_hinge(X[pos] - X[neg], pair_weights)

    def _fit_classifier(
        self,
        classifier: Any,
        X: Matrix,
        pos: Indices,
        neg: Indices,
        pair_weights: Floats | None,
        rng: np.random.Generator,
    ) -> Result:
        """Fit a linear classifier to the feature differences of positive and negative rows.

        Return its coefficients as a solver's `Result`. Refuse a classifier that is not linear.
        """
        # Classifiers refuse a single class, so every second difference is negated with its label.
        # That leaves the loss as it is.
        labels = np.arange(len(pos)) % 2 == 0
        differences = X[np.where(labels, pos, neg)] - X[np.where(labels, neg, pos)]
        if sparse.issparse(differences):  # liblinear takes 32-bit indices only.
            differences.indices, differences.indptr = sparse.safely_cast_index_arrays(differences)
        self.estimator_ = self._configure_copy(classifier, len(pos), rng)
        extra = {} if pair_weights is None else {"sample_weight": pair_weights}
        if extra and not has_fit_parameter(self.estimator_, "sample_weight"):
            raise InputError("n_pairs='all' with weights needs an estimator that takes weights.")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            self.estimator_.fit(differences, np.where(labels, 1, -1), **extra)
        if not hasattr(self.estimator_, "coef_"):
            name = type(self.estimator_).__name__
            raise InputError(f"{name} has no coef_; SampledPairs needs a linear classifier.")
        capped = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
        coef = self.estimator_.coef_
        coef = np.asarray(coef.toarray() if sparse.issparse(coef) else coef, float).ravel()
        iterations = int(np.max(getattr(self.estimator_, "n_iter_", None) or 1))
        stop = Stop.ITERATION_CAP if capped else Stop.TOLERANCE
        return Result(coef, np.nan, iterations, iterations, stop, Trace())

    def _fit_hinge(self, differences: Matrix, weights: Floats | None) -> Floats:
        """Fit the hinge loss to the pairs' differences with `PairwiseHinge`, and return `coef_`.

        The differences become positive rows, beside a single negative row of zeros. The pairs of
        that table are then exactly the differences.
        """
        count = differences.shape[0]
        stack = sparse.vstack if sparse.issparse(differences) else np.vstack
        self.estimator_ = hinge = PairwiseHinge(self.l2).fit(
            stack([differences, 0 * differences[:1]]),
            np.arange(count + 1) < count,
            None if weights is None else np.append(weights, 1.0),
        )
        for name in ("n_iter_", "n_calls_", "converged_", "stop_reason_", "_path"):
            setattr(self, name, getattr(hinge, name))
        offset = hinge._began - self._began
        self.trace_ = [{**step, "seconds": step["seconds"] + offset} for step in hinge.trace_]
        return hinge.coef_[0]

    def _draw_pairs(
        self, X: Matrix, positive: Flags, weights: Floats | None, rng: np.random.Generator
    ) -> tuple[Indices, Indices, Floats | None]:
        """Draw `n_pairs` positive-negative pairs of rows in proportion to weight, or take all.

        Return the positive rows, the negative rows, and the pairs' weights, which are None unless
        all pairs of weighted rows are taken. Refuse more pairs than fit in memory.
        """
        order = content_order(X, positive)
        pos, neg = order[positive[order]], order[~positive[order]]
        count = len(pos) * len(neg) if self.n_pairs == "all" else int(self.n_pairs)
        row_cells = 2 * X.nnz / X.shape[0] if sparse.issparse(X) else X.shape[1]
        if count * row_cells > _MAX_CELLS:
            raise InputError(
                f"{count:,} pair differences exceed {_MAX_CELLS:,} cells. Lower n_pairs, or use "
                "pairwise_hinge, which takes every pair without storing any."
            )
        if self.n_pairs == "all":
            pos, neg = np.repeat(pos, len(neg)), np.tile(neg, len(pos))
            if count == 1:  # One pair must still give both labels.
                return np.repeat(pos, 2), np.repeat(neg, 2), None
            if weights is None:
                return pos, neg, None
            products = weights[pos] * weights[neg]
            return pos, neg, products / products.mean()

        def draw(rows: Indices) -> Indices:
            cumulative = np.cumsum(np.ones(len(rows)) if weights is None else weights[rows])
            return rows[np.searchsorted(cumulative, rng.random(count) * cumulative[-1])]

        return draw(pos), draw(neg), None

    def _configure_copy(self, classifier: Any, n_pairs: int, rng: np.random.Generator) -> Any:
        """Return a copy of a classifier with no intercept, a seed, and a penalty matching `l2`."""
        estimator = clone(classifier)
        current = estimator.get_params(deep=False)
        # SGD's alpha weighs against a mean loss, and ridge's against a sum.
        alpha = self.l2 if "learning_rate" in current else self.l2 * n_pairs / 2
        wanted: dict[str, Any] = {"C": 1 / (self.l2 * n_pairs), "alpha": alpha}
        if wanted.keys() <= current.keys():  # From scikit-learn 1.10, alpha = 1/C replaces C.
            wanted = {"C": "deprecated", "alpha": self.l2 * n_pairs}
        wanted["fit_intercept"] = False
        if current.get("random_state") is None:
            wanted["random_state"] = int(rng.integers(2**31 - 1))
        return estimator.set_params(**{key: wanted[key] for key in wanted if key in current})
