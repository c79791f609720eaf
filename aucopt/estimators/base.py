"""What the estimators share: input checks, scoring and the choice of an intercept."""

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
from aucopt.core.linear import linear_scores, without_large_offsets
from aucopt.estimators.traits import Traits, is_users_loss
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.inputs import require_weight_in_both_classes, weight_vector
from aucopt.metrics.many import many_target
from aucopt.pairs.target import BinaryTarget, Kind, Target
from aucopt.solvers.result import Result, Step, Trace

ROW_LAYOUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


_ATTRIBUTES = """coef_ : ndarray of shape (1, n_features)
        Or a row for each of many classes or labels.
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
    # Whether `fit` takes a study's groups, grades or censored times whole, as ``target=``.
    takes_a_target: ClassVar[bool] = False
    # Whether a study should fit a copy to each of many classes or labels, even inside a pipeline.
    # The trait `has_an_output_per_score` overrules this.
    prefers_separate_fits: ClassVar[bool] = False

    # How groups weigh in the mean over pairs: by their rows, by their pairs, or equally.
    average = "rows"

    def traits(self) -> Traits:
        """Return what a study may assume of this estimator, under its present settings."""
        return Traits()

    def refusal(self, target: Target) -> str | None:
        """Return any reason of the estimator's own not to fit a target, as `Adapter` words it."""
        return None

    def check_ready(self, kind: Kind) -> None:
        """Raise an InputError before a study starts, if its fits would fail on this machine."""

    def _check_settings(self) -> None:
        """Raise an InputError if a setting is not valid. Every fit calls this first."""
        raise NotImplementedError

    def _fit_target(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        """Every row has some weight, and None stands for weights of 1."""
        raise NotImplementedError

    def _begin(self) -> None:
        self._began = working_seconds()
        self._check_settings()

    def _fit_weighted(self, X: Matrix, target: Target, weights: Floats | None) -> Self:
        if len(target.labels) != X.shape[0]:
            raise InputError(
                f"X and y have inconsistent lengths: {X.shape[0]} and {len(target.labels)}."
            )
        if weights is not None and not weights.any():
            raise InputError("Every sample_weight is zero.")
        if weights is not None and not weights.all():
            X, target, weights = X[weights > 0], target.take(weights > 0), weights[weights > 0]
        self._fit_target(X, target, None if weights is None or (weights == 1).all() else weights)
        return self

    def _new_rows(self, X: Matrix) -> Matrix:
        return validate_data(self, X, reset=False, **ROW_LAYOUT)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags

    def _timed(self, trace: Trace) -> list[Step]:
        return [{**step, "seconds": step["seconds"] - self._began} for step in trace.steps]

    def _keep(self, result: Result, to_coef: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """Note how the solver fared. `to_coef` turns its points into coefficients."""
        self.n_iter_ = result.iterations
        self.n_calls_ = result.calls
        self.converged_ = result.stop.converged
        self.stop_reason_ = str(result.stop)
        self.trace_ = self._timed(result.trace)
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
        """The scores after each step of `trace_`, for a fit made while `keeping_paths`."""
        return (linear_scores(X, coef) for coef in self._path)


class Ranker(ClassifierMixin, Estimator):
    """A scorer fitted to rank positives above negatives. AUC does not fix its intercept."""

    takes_a_target = True
    prefers_separate_fits = True
    # Whether the fit also serves groups, grades, censored times and more than two classes.
    fits_any_pairs: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{attributes}", _ATTRIBUTES)

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        target: Target | None = None,
    ) -> Self:
        """Fit to two classes, of which the greater label is the positive one.

        More classes, or a column of `y` for each label, get a fit each, in `estimators_`.
        For any other pairs a study gives its `target`, and `predict` then gives the scores.
        """
        self._begin()
        for name in ("classes_", "estimators_"):
            self.__dict__.pop(name, None)
        shape = () if y is None else np.asarray(y).shape
        if self.fits_any_pairs and len(shape) == 2 and shape[1] > 1:
            X, many = validate_data(self, X, **ROW_LAYOUT), many_target(y, shape[1])[0]
            return self._fit_each(X, many, sample_weight)
        X, labels = validate_data(self, X, y, **ROW_LAYOUT)
        if self.fits_any_pairs and target is None and len(classes := _classes(labels)) > 2:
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
        check_consistent_length(X, target.labels)
        weights = None if sample_weight is None else weight_vector(sample_weight, X.shape[0])
        contrasts = target.contrasts(weights)
        if len(contrasts) < target.n_scores:
            raise InputError(
                "Each class or label needs a positive and a negative row whose weight is not zero."
            )
        self.estimators_ = fits = [
            clone(self).fit(X[each.rows], each.target.positive, each.weights) for each in contrasts
        ]
        if hasattr(fits[0], "coef_"):
            self.coef_ = np.concatenate([one.coef_ for one in fits])
        self.intercept_ = np.concatenate([one.intercept_ for one in fits])
        self.n_iter_ = max(one.n_iter_ for one in fits)
        self.converged_ = all(one.converged_ for one in fits)
        return self

    def _scores(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def _set_intercept(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        self.intercept_ = np.zeros(1)
        if target.has_roc_curve:
            self.intercept_ -= roc_curve(target.positive, self._scores(X), weights).best_threshold()

    def decision_function(self, X: Matrix) -> Floats:
        """Raw margins: higher means more likely positive, and above zero is predicted so."""
        check_is_fitted(self, "intercept_")
        X = self._new_rows(X)
        if hasattr(self, "estimators_"):
            return np.column_stack([one._scores(X) for one in self.estimators_]) + self.intercept_
        return self._scores(X) + self.intercept_[0]

    def predict(self, X: Matrix) -> Any:
        """The positive label where the score is above zero; of many classes, the highest."""
        scores = self.decision_function(X)
        if scores.ndim == 2:
            return (
                self.classes_[scores.argmax(1)] if hasattr(self, "classes_") else 1 * (scores > 0)
            )
        return self.classes_[(scores > 0).astype(int)] if hasattr(self, "classes_") else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.fits_any_pairs
        return tags


class LinearRanker(Ranker):
    """A `Ranker` whose score is a weighted sum of the features."""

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


def _classes(labels: Any) -> Any:
    kind = "binary"
    if labels.dtype.kind not in "biu":
        kind = type_of_target(labels, input_name="y", raise_unknown=True)
    if kind == "continuous":
        raise InputError("Unknown label type: continuous. Give two class labels.")
    return np.unique(labels)


def two_classes(labels: Any) -> Any:
    classes = _classes(labels)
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


def merged_rows(X: Matrix, positive: Flags, weights: Floats | None) -> tuple[Matrix, Flags, Floats]:
    """Each distinct row once, in `content_order`, so a local search sees weights as repeats."""
    order = content_order(X, positive)
    X, positive = X[order], positive[order]
    differs = np.ravel(abs(X[1:] - X[:-1]).sum(axis=1)) > 0
    first = np.append(True, differs | (positive[1:] != positive[:-1]))
    merged = np.bincount(np.cumsum(first) - 1, None if weights is None else weights[order])
    return X[first], positive[first], merged.astype(float)


def sign_vector(signs: Any, width: int, name: str = "signs") -> Floats:
    if signs is None:
        return np.zeros(width)
    if np.shape(signs) != (width,) or not np.isin(signs, (-1, 0, 1)).all():
        raise InputError(f"{name} must hold -1, 0 or 1 for each of the {width:,} columns.")
    return np.asarray(signs, float)
