"""What the estimators share: input checks, scoring and the choice of an intercept."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.clock import working_seconds
from aucopt.core.errors import InputError, listing
from aucopt.core.linear import linear_scores
from aucopt.core.offsets import without_large_offsets
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.inputs import require_weight_in_both_classes, weight_vector
from aucopt.solvers.problem import MAX_HESSIAN_WIDTH
from aucopt.solvers.result import Result

_LAYOUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


class LinearRanker(ClassifierMixin, BaseEstimator):
    """A linear scorer fitted to rank positives above negatives.

    AUC does not fix an intercept. It is set after the fit, so that ``predict`` cuts the training
    scores where TPR − FPR is greatest.
    """

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _fit_coef(self, X: Matrix, positive: Flags, weights: Floats | None) -> Floats:
        raise NotImplementedError

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to two classes, of which the greater label is the positive one."""
        self._began = working_seconds()
        self._check_settings()
        X, labels = self._checked_rows(X, y, reset=True)
        self.classes_ = two_classes(labels)
        positive = labels == self.classes_[1]
        weights = None
        if sample_weight is not None:
            weights = weight_vector(sample_weight, len(positive))
            require_weight_in_both_classes(positive, weights)
            if not (kept := weights > 0).all():
                X, positive, weights = X[kept], positive[kept], weights[kept]
            if (weights == 1).all():
                weights = None
        self._set_model(self._fit_coef(X, positive, weights), X, positive, weights)
        return self

    def _checked_rows(self, X: Matrix, y: ArrayLike, *, reset: bool) -> tuple[Matrix, Any]:
        return validate_data(self, X, y, reset=reset, **_LAYOUT)

    def _set_model(self, coef: Floats, X: Matrix, positive: Flags, weights: Floats | None) -> None:
        self.coef_ = coef.reshape(1, -1)
        curve = roc_curve(positive, linear_scores(X, coef), weights)
        self.intercept_ = np.array([-curve.best_threshold()])

    def _keep(self, result: Result, to_coef: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """Note how the solver fared. `to_coef` turns its points into coefficients."""
        self.n_iter_ = result.iterations
        self.n_calls_ = result.calls
        self.converged_ = result.stop.converged
        self.stop_reason_ = str(result.stop)
        self.trace_ = [{**s, "seconds": s["seconds"] - self._began} for s in result.trace.steps]
        self._path = [to_coef(point) for point in result.trace.path]
        if not self.converged_:
            warnings.warn(
                f"{type(self).__name__} did not converge: it {result.stop}. "
                "Allow it more iterations, or scale the features.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return to_coef(result.point).copy()

    def _staged_scores(self, X: Matrix) -> Iterator[Floats]:
        """The scores after each step of `trace_`, for a fit made while `keeping_paths`."""
        return (linear_scores(X, coef) for coef in self._path)

    def decision_function(self, X: Matrix) -> Floats:
        """Raw margins: higher means more likely positive, and above zero is predicted so."""
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, reset=False, **_LAYOUT)
        return linear_scores(X, self.coef_[0]) + self.intercept_[0]

    def predict(self, X: Matrix) -> Any:
        above = self.decision_function(X) > 0
        return self.classes_[above.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


def two_classes(labels: Any) -> Any:
    kind = "binary"
    if labels.dtype.kind not in "biu":
        kind = type_of_target(labels, input_name="y", raise_unknown=True)
    if kind == "continuous":
        raise InputError("Unknown label type: continuous. Give two class labels.")
    classes = np.unique(labels)
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported. The labels are {listing(classes)}; "
            "set one against the rest."
        )
    if len(classes) < 2:
        raise InputError(f"The labels hold only one class, {listing(classes)}; AUC needs two.")
    return classes


def dense(X: Matrix, estimator: object, max_width: int) -> Floats:
    """X as an array, for the estimators that cannot use a wide or sparse table."""
    if X.shape[1] > max_width:
        raise InputError(
            f"{type(estimator).__name__} takes at most {max_width:,} columns, not {X.shape[1]:,}. "
            "Select fewer (features=top_k) or use a convex objective such as pairwise_logistic."
        )
    return X if isinstance(X, np.ndarray) else X.toarray()


def generator(random_state: Any) -> np.random.Generator:
    """A generator from anything that scikit-learn takes as a `random_state`."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def content_order(X: Matrix, positive: Flags) -> Indices:
    """An order of the rows that depends on their content alone, with equal rows side by side.

    Seeded draws made in this order treat an integer weight exactly as repeated rows.
    """
    projection = np.random.default_rng(0).standard_normal(X.shape[1])
    return np.lexsort((linear_scores(without_large_offsets(X), projection), positive))


def dense_if_narrow(X: Matrix) -> Matrix:
    """A sparse table as an array, where that is cheap and allows exact Newton steps."""
    if isinstance(X, np.ndarray):
        return X
    cells = X.shape[0] * X.shape[1]
    narrow = X.shape[1] <= MAX_HESSIAN_WIDTH and cells <= max(20_000_000, 4 * X.nnz)
    return X.toarray() if narrow or cells <= 20_000 else X
