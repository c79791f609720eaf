"""The base classes of the estimators, with their input checks, scoring and choice of intercept."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.clock import working_seconds
from aucopt.core.errors import InputError, listing
from aucopt.core.grids import PENALTY_PATH
from aucopt.core.linear import linear_scores, without_large_offsets
from aucopt.estimators.traits import Traits, is_users_loss
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.inputs import require_weight_in_both_classes, weight_vector
from aucopt.metrics.many import many_target
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import BinaryTarget, Kind, Target
from aucopt.solvers.result import Result, Solution, Step, Trace

# The form into which scikit-learn's `validate_data` puts every feature matrix.
ROW_LAYOUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}

# This replaces "{attributes}" in the docstring of each subclass of `Ranker`.
_ATTRIBUTES = """coef_ : ndarray of shape (1, n_features)
        With many classes or labels, there is a row for each.
    intercept_ : ndarray of shape (1,)
        Set after the fit, so that `predict` cuts where TPR − FPR is greatest in training.
    classes_ : ndarray of shape (2,)
        The negative label, then the positive one.
    converged_ : bool
    stop_reason_ : str
    n_iter_ : int
    trace_ : list of dict
        The solver's figures at each step, with the seconds elapsed."""


class Estimator(BaseEstimator):
    """The base class of aucopt's estimators, each of which fits a score to a `Target`.

    `Ranker` presents that fit to scikit-learn as a classifier, and `PairsEstimator` as an estimator
    that takes `event` and `within`.

    A subclass declares what it is and what it needs, and no other file lists it. The class
    attributes below also hold for a user's subclass. `traits`, `refusal` and `check_ready` are
    trusted for aucopt's own classes alone. After a fit, a study stores `coef_`, `booster_` or
    `network_`, and calibrates on the rows in `held_out_` if there are any. An estimator with a
    method ``matching_alpha(l2, target, weights)`` gets its `alpha` from the study's `l2`.
    """

    # The optional libraries that the fit uses. A stored run is reused only with the same versions.
    needs_libraries: ClassVar[tuple[str, ...]] = ()
    # Whether the fit stops early by its `metric` setting. If that is unset, a study gives its own.
    stops_by_metric: ClassVar[bool] = False
    # Whether `fit` takes a study's groups, grades or censored times whole, as ``target=``.
    takes_a_target: ClassVar[bool] = False
    # Whether a study should fit a copy to each of many classes or labels, even inside a pipeline.
    # The trait `has_an_output_per_score` overrules this.
    prefers_separate_fits: ClassVar[bool] = False

    # What `tune=true` searches if the user gives no grid. An empty one means nothing to tune.
    default_grid: ClassVar[dict[str, list[Any]] | None] = None

    # How groups weigh in the mean over pairs: by their rows, by their pairs, or equally.
    average = "rows"
    # A solver that can go on from another penalty keeps its `_solution`, and reads `_warm_start`.
    _warm_start: Solution | None = None
    _solution: Solution

    def traits(self) -> Traits:
        """Return the `Traits` that a study may rely on, such as whether the fit is random."""
        return Traits()

    def refusal(self, target: Target) -> str | None:
        """Return why this estimator cannot fit a target, or None if it knows of no reason.

        The text follows the method's name in a sentence, as in "cox needs censored times".
        """
        return None

    def refusal_of_weights(self) -> str | None:
        """Return why these settings cannot take the sample weights that `fit` does, or None."""
        return None

    def wants_raw_columns(self, frame: Any) -> bool:
        """Tell whether the default features would spoil some columns, such as token numbers."""
        return False

    def check_ready(self, kind: Kind) -> None:
        """Raise an InputError before a study starts, if its fits would fail on this machine."""

    def make_quicker(self) -> None:
        """Lower any setting that buys only the last digits of the training figure."""

    def start_from(self, fitted: Any) -> None:
        """Offer the next fit a start: a fit to the same rows under a stronger penalty."""
        self._warm_start = getattr(fitted, "_solution", None)

    def split_by(self, relations: Relations) -> None:
        """Tell the next fit which of its rows belong together, in case it holds some out."""

    def _check_settings(self) -> None:
        """Raise an InputError if a setting is not valid. Every fit calls this first."""
        raise NotImplementedError

    def _fit_target(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        """Fit the model to checked input. Every weight is positive, or `weights` is None."""
        raise NotImplementedError

    def _start_fit(self) -> None:
        """Start the clock that times a fit's steps, and check the estimator's settings."""
        self._began = working_seconds()
        self._check_settings()

    def _fit_weighted(self, X: Matrix, target: Target, weights: Floats | None) -> Self:
        """Drop the rows of zero weight, and fit the model to the rest."""
        if len(target.labels) != X.shape[0]:
            raise InputError(
                f"X and y have inconsistent lengths: {X.shape[0]} and {len(target.labels)}."
            )
        if weights is not None:
            if not weights.any():
                raise InputError("Every sample_weight is zero.")
            if not weights.all():
                kept = weights > 0
                X, target, weights = X[kept], target.take(kept), weights[kept]
            if (weights == 1).all():
                weights = None
        self._fit_target(X, target, weights)
        return self

    def _check_new_rows(self, X: Matrix) -> Matrix:
        return validate_data(self, X, reset=False, **ROW_LAYOUT)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        return tags

    def _steps_since_start(self, trace: Trace) -> list[Step]:
        """Return a solver's recorded steps, with their seconds counted from the fit's start."""
        return [{**step, "seconds": step["seconds"] - self._began} for step in trace.steps]

    def _record_result(
        self, result: Result, to_coef: Callable[[Floats], Floats] = np.asarray
    ) -> Floats:
        """Copy a solver's iterations and trace to the estimator, and return the coefficients.

        Warn if the solver did not converge. `to_coef` converts a point in the solver's coordinates
        to coefficients.
        """
        self.n_iter_ = result.iterations
        self.n_calls_ = result.calls
        self.converged_ = result.stop.converged
        self.stop_reason_ = str(result.stop)
        self.trace_ = self._steps_since_start(result.trace)
        self._path = [to_coef(point) for point in result.trace.path]
        if not self.converged_:
            warnings.warn(
                f"{type(self).__name__} did not converge: it {result.stop}. "
                "Allow it more iterations, or scale the features.",
                ConvergenceWarning,
                stacklevel=7,
            )
        return to_coef(result.point).copy()

    def staged_scores(self, X: Matrix) -> Iterator[Floats]:
        """Yield the scores of X after each step of the fit, as listed in `trace_`.

        The steps are kept only for a fit that was made inside `keeping_paths`.
        """
        return (linear_scores(X, coef) for coef in self._path)


class Ranker(ClassifierMixin, Estimator):
    """The base class of classifiers that are fitted to rank positive rows above negative ones.

    The ranking does not fix an intercept, so one is chosen after the fit.
    """

    takes_a_target = True
    prefers_separate_fits = True
    # Whether the fit also serves groups, grades, censored times and more than two classes.
    fits_any_pairs: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__:
            cls.__doc__ = cls.__doc__.replace("{attributes}", _ATTRIBUTES)

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        target: Target | None = None,
    ) -> Self:
        """Fit a score that ranks the rows of the greater label above those of the lesser.

        With more than two classes, or a column of `y` for each label, each gets a fit of its own,
        in `estimators_`. For groups, grades or censored times a study passes `target`, and
        `predict` then returns the scores.
        """
        self._start_fit()
        for name in ("classes_", "estimators_"):
            self.__dict__.pop(name, None)
        shape = () if y is None else np.asarray(y).shape
        if self.fits_any_pairs and len(shape) == 2 and shape[1] > 1:
            X = validate_data(self, X, **ROW_LAYOUT)
            return self._fit_each(X, many_target(y, shape[1])[0], sample_weight)
        X, labels = validate_data(self, X, y, **ROW_LAYOUT)
        if self.fits_any_pairs and target is None:
            classes = _distinct_classes(labels)
            if len(classes) > 2:
                self.classes_ = classes
                return self._fit_each(X, many_target(labels, len(classes))[0], sample_weight)
        weights = None if sample_weight is None else weight_vector(sample_weight, len(labels))
        if target is None or target.has_roc_curve:
            self.classes_ = two_classes(labels)
            target = BinaryTarget(labels == self.classes_[1])
            if weights is not None:
                require_weight_in_both_classes(target.positive, weights)
        elif not self.fits_any_pairs:
            raise InputError(f"{type(self).__name__} does not fit {target.kind}.")
        return self._fit_weighted(X, target, weights)

    def _fit_each(self, X: Matrix, target: Target, sample_weight: ArrayLike | None) -> Self:
        """Fit a copy of the estimator to each class or label against the rest."""
        check_consistent_length(X, target.labels)
        weights = None if sample_weight is None else weight_vector(sample_weight, X.shape[0])
        contrasts = target.contrasts(weights)
        if len(contrasts) < target.n_scores:
            raise InputError(
                "Each class or label needs a positive and a negative row whose weight is not zero."
            )
        fits = [
            clone(self).fit(X[each.rows], each.target.positive, each.weights) for each in contrasts
        ]
        self.estimators_ = fits
        if hasattr(fits[0], "coef_"):
            self.coef_ = np.concatenate([fit.coef_ for fit in fits])
        self.intercept_ = np.concatenate([fit.intercept_ for fit in fits])
        self.n_iter_ = max(fit.n_iter_ for fit in fits)
        self.converged_ = all(fit.converged_ for fit in fits)
        return self

    def _scores(self, X: Matrix) -> Floats:
        """Return the fitted model's scores for a validated matrix X, without the intercept."""
        raise NotImplementedError

    def _set_intercept(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        """Set the intercept so that a score of zero is the threshold with the best TPR − FPR."""
        self.intercept_ = np.zeros(1)
        if target.has_roc_curve:
            self.intercept_ -= roc_curve(target.positive, self._scores(X), weights).best_threshold()

    def decision_function(self, X: Matrix) -> Floats:
        """Return the rows' raw scores, which are above zero for rows predicted to be positive."""
        check_is_fitted(self, "intercept_")
        X = self._check_new_rows(X)
        if hasattr(self, "estimators_"):
            return np.column_stack([fit._scores(X) for fit in self.estimators_]) + self.intercept_
        return self._scores(X) + self.intercept_[0]

    def predict(self, X: Matrix) -> Any:
        """Return the positive label where the score is above zero, and else the negative label.

        With many classes, the highest score wins. With many labels, each is 0 or 1. A fit to
        groups, grades or times has no labels, and returns its scores.
        """
        scores = self.decision_function(X)
        if not hasattr(self, "classes_"):
            return 1 * (scores > 0) if scores.ndim == 2 else scores
        if scores.ndim == 2:
            return self.classes_[scores.argmax(1)]
        return self.classes_[(scores > 0).astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.fits_any_pairs
        return tags


class LinearRanker(Ranker):
    """The base class of ranking classifiers whose score is a weighted sum of the features."""

    default_grid: ClassVar[dict[str, list[Any]] | None] = {"l2": PENALTY_PATH}

    def traits(self) -> Traits:
        has_a_users_loss = hasattr(self, "loss") and is_users_loss(self.loss)
        return Traits(family="linear", is_random=hasattr(self, "random_state") or has_a_users_loss)

    def _fit_coef(self, X: Matrix, target: Target, weights: Floats | None) -> Floats:
        raise NotImplementedError

    def _fit_target(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        self.coef_ = self._fit_coef(X, target, weights).reshape(1, -1)
        self._set_intercept(X, target, weights)

    def _scores(self, X: Matrix) -> Floats:
        return linear_scores(X, self.coef_[0])


def _distinct_classes(labels: Any) -> Any:
    """Return the sorted distinct labels, and refuse a continuous target."""
    if labels.dtype.kind not in "biu":
        kind = type_of_target(labels, input_name="y", raise_unknown=True)
        if kind == "continuous":
            raise InputError("Unknown label type: continuous. Give two class labels.")
    return np.unique(labels)


def two_classes(labels: Any) -> Any:
    """Return the negative and the positive label, and refuse any other number of classes."""
    classes = _distinct_classes(labels)
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported. The labels are {listing(classes)}; "
            "set one against the rest."
        )
    if len(classes) < 2:
        raise InputError(f"The labels hold only one class, {listing(classes)}; AUC needs two.")
    return classes


def dense(X: Matrix, estimator: object, max_width: int) -> Floats:
    """Return X as a dense array, and refuse a table with more than `max_width` columns."""
    if X.shape[1] > max_width:
        raise InputError(
            f"{type(estimator).__name__} takes at most {max_width:,} columns, not {X.shape[1]:,}. "
            "Select fewer (features=top_k) or use a convex objective such as pairwise_logistic."
        )
    return X if isinstance(X, np.ndarray) else X.toarray()


def generator(random_state: Any) -> np.random.Generator:
    """Return a NumPy generator seeded from anything that scikit-learn takes as a `random_state`."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def content_order(X: Matrix, positive: Flags) -> Indices:
    """Return an order of the rows that depends only on their values, with equal rows adjacent.

    Seeded draws made in this order treat an integer weight exactly as repeated rows.
    """
    projection = np.random.default_rng(0).standard_normal(X.shape[1])
    return np.lexsort((linear_scores(without_large_offsets(X), projection), positive))


def merged_rows(X: Matrix, positive: Flags, weights: Floats | None) -> tuple[Matrix, Flags, Floats]:
    """Merge equal rows of the same class, and return the rows, their classes and summed weights.

    The rows come in `content_order`, so a local search gives the same result for a weight of 2 as
    for a repeated row.
    """
    order = content_order(X, positive)
    X, positive = X[order], positive[order]
    differs = np.ravel(abs(X[1:] - X[:-1]).sum(axis=1)) > 0
    first = np.append(True, differs | (positive[1:] != positive[:-1]))
    merged = np.bincount(np.cumsum(first) - 1, None if weights is None else weights[order])
    return X[first], positive[first], merged.astype(float)


def sign_vector(signs: Any, width: int, name: str = "signs") -> Floats:
    """Check a setting of −1, 0 or 1 for each column, and return it as floats. None gives zeros."""
    if signs is None:
        return np.zeros(width)
    if np.shape(signs) != (width,) or not np.isin(signs, (-1, 0, 1)).all():
        raise InputError(f"{name} must hold -1, 0 or 1 for each of the {width:,} columns.")
    return np.asarray(signs, float)
