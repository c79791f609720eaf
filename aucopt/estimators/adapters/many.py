"""The adapters for targets with many classes or labels, which need a column of scores for each."""

import copy
import warnings
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, Refusal
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.own import declares
from aucopt.estimators.class_columns import (
    allow_two_classes,
    needs_consecutive_classes,
    without_pair_columns,
)
from aucopt.estimators.pipelines import final_estimators, needs_many_outputs, tags_of
from aucopt.estimators.refusals import NEEDS_MANY_LABELS
from aucopt.metrics.inputs import with_mean_one
from aucopt.pairs.many import MISSING, AgainstTheRest, ManyLabels, ManyTarget
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import BinaryTarget, Target
from aucopt.scorers.portable import Portable
from aucopt.scorers.trees import Tree

# This pads the columns that have fewer trees than others.
_NO_TREE = Tree([], [], [], [], [0.0])


def for_many(adapter: Adapter, target: ManyTarget, each: bool) -> Adapter:
    """Wrap an adapter so that it gives a column of scores for each class or label.

    A classifier that supports such a target is fitted once, as its users would fit it. Any other
    estimator gets a separate two-class fit for each column, and `each` forces that.
    """
    if each:
        return EachColumn(adapter)
    if adapter.has_an_output_per_score:
        return OneNetwork(adapter)
    parts = [adapter.estimator, *adapter.settings.values()]
    if any(declares(part, "prefers_separate_fits") for part in parts):
        return EachColumn(adapter)
    if all(_fits_jointly(final, target) for final in final_estimators(adapter.estimator)):
        return Jointly(adapter)
    return EachColumn(adapter)


def _fits_jointly(estimator: Any, target: ManyTarget) -> bool:
    """Tell from an estimator's scikit-learn tags whether one fit covers all classes or labels."""
    tags = tags_of(estimator)
    if tags is None or tags.classifier_tags is None:
        return not isinstance(target, ManyLabels)
    if isinstance(target, ManyLabels):
        return tags.classifier_tags.multi_label or needs_many_outputs(estimator)
    return tags.classifier_tags.multi_class


class _Many(Adapter):
    """The base adapter for many classes or labels, which wraps an estimator's own adapter."""

    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter.estimator)
        self._one = adapter
        self.family = adapter.family
        self.uses_usual_loss = adapter.uses_usual_loss
        self.needs_a_matrix = adapter.needs_a_matrix

    def refusal(self, target: Target) -> str | None:
        return self._one.refusal(BinaryTarget(np.array([False, True])))

    @property
    def takes_weights(self) -> bool:
        return self._one.takes_weights

    @property
    def why_no_weights(self) -> str:
        return self._one.why_no_weights

    def is_random(self, shape: tuple[int, int]) -> bool:
        return self._one.is_random(shape)

    def as_input(self, X: Matrix) -> Matrix:
        return self._one.as_input(X)

    @property
    def remedy(self) -> str:
        return self._one.remedy

    @property
    def why_not_portable(self) -> str:
        return self._one.why_not_portable


class Jointly(_Many):
    """An adapter that fits a single model to all classes or labels at once.

    Such a model's logits cannot be compared across rows, so its probabilities are the scores.
    """

    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter)
        self.family = f"joint {adapter.family}" if adapter.family else None

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def refusal(self, target: Target) -> str | None:
        reason = super().refusal(target)  # This is the answer for two classes.
        return None if reason is NEEDS_MANY_LABELS and isinstance(target, ManyLabels) else reason

    def refusal_to_train(self, target: Target) -> str | None:
        """Return the reason why these rows cannot be the training rows, or None if they can."""
        if isinstance(target, ManyLabels) and (target.marks == MISSING).any():
            return (
                "fits all labels at once, and some are missing in the training rows. For a fit to "
                "each label, set _each_"
            )
        return None

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        self._one.match_penalty(l2, target, weights)

    def start_from(self, fitted: Adapter) -> None:
        self._one.start_from(fitted)

    def split_by(self, relations: Relations, target: Target, weights: Floats | None) -> None:
        self._one.split_by(relations, target, weights)

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        if reason := self.refusal_to_train(target):
            raise Refusal(f"This method {reason}.")
        self._width = target.n_scores
        self._is_labels = isinstance(target, ManyLabels)
        if isinstance(target, ManyLabels):
            target = self._prepare_for_labels(target)
        else:
            target = self._prepare_for_classes(target)
        self._one.fit(X, target, weights)

    def _prepare_for_classes(self, target: Target) -> Target:
        """Make the estimator ready for the training rows' classes, and return the target to fit."""
        # The estimator gives no column for a class that the training rows lack.
        self._seen, consecutive = np.unique(target.labels, return_inverse=True)
        self._constants = np.zeros(self._width)
        self.estimator = self._one.estimator = without_pair_columns(self._one.estimator)
        if len(self._seen) == 2:
            allow_two_classes(self.estimator)
        if len(self._seen) < self._width and needs_consecutive_classes(self.estimator):
            return AgainstTheRest(consecutive, len(self._seen))
        return target

    def _prepare_for_labels(self, target: ManyLabels) -> Target:
        """Return the labels to fit, without those of a single value if the estimator needs both."""
        self._seen = np.arange(self._width)
        self._constants = target.marks[0].astype(float)
        # Such an estimator fits a two-class model for each label.
        if any(map(needs_many_outputs, final_estimators(self.estimator))):
            self._seen = np.flatnonzero(np.ptp(target.marks, axis=0))
        return ManyLabels(target.marks[:, self._seen])

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        return self._one.converged(caught)

    def solver_facts(self) -> dict[str, Any]:
        return self._one.solver_facts()

    def scores(self, X: Matrix) -> Floats:
        """Return a column of scores for each class or label.

        A class unseen in training gets 0. A label that had one value there, and was not learnt,
        gets that value.
        """
        found = self.estimator.predict_proba(X) if self.gives_probabilities else self._one.scores(X)
        if isinstance(found, list):  # Each label has an array with a column for each value seen.
            found = np.column_stack(
                [
                    of_label[:, -1] if of_label.shape[1] > 1 else np.full(len(of_label), constant)
                    for of_label, constant in zip(found, self._constants[self._seen], strict=True)
                ]
            )
        elif self._is_labels and len(self._seen) == 1:  # The one label was taken for two classes.
            found = np.reshape(found, (len(found), -1))[:, -1:]
        elif np.ndim(found) == 1:  # Training saw only two classes.
            found = np.column_stack([-found, found])
        if found.shape[1] != len(self._seen):
            raise InputError(
                f"{type(self.estimator).__name__} gave {found.shape[1]} columns of scores for "
                f"{len(self._seen)} classes or labels. Make it give one for each, or set _each_."
            )
        scores = np.tile(self._constants, (len(found), 1))
        scores[:, self._seen] = found
        return scores

    def portable(self, width: int) -> Portable | None:
        plain = self._one.portable(width) if len(self._seen) == self._width else None
        if plain is None or (plain.coef is not None and plain.coef.size != width * self._width):
            return None
        intercepts = (np.zeros(self._width) + plain.intercept).tolist()
        return plain._replace(intercept=intercepts, softmax=self.gives_probabilities)


class OneNetwork(Jointly):
    """An adapter for a network with an output for each class or label, even an unseen class."""

    def refusal(self, target: Target) -> str | None:
        return self._one.refusal(target)

    def refusal_to_train(self, target: Target) -> str | None:
        return None

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        self._one.fit(X, target, weights)
        self.network = self._one.network

    def scores(self, X: Matrix) -> Floats:
        return self._one.scores(X)

    def portable(self, width: int) -> Portable | None:
        return None


class EachColumn(_Many):
    """An adapter that fits a separate two-class model for each class or label.

    After the fit, `estimator` is the list of those models. It holds None for a class or label that
    lacked positive or negative training rows.
    """

    gives_probabilities = False
    _l2: float | None = None
    _starts: Sequence[Adapter | None] = ()
    _relations: Relations | None = None

    def split_by(self, relations: Relations, target: Target, weights: Floats | None) -> None:
        self._relations = relations

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        self._l2 = l2

    def start_from(self, fitted: Adapter) -> None:
        assert isinstance(fitted, EachColumn)
        self._starts = fitted._fits

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        self._fits: list[Adapter | None] = [None] * target.n_scores
        rows = X.iloc if hasattr(X, "iloc") else X
        for contrast in target.contrasts(weights):
            adapter = copy.deepcopy(self._one)
            # Weights that even out the other classes are meant for a pairwise loss alone.
            keeps_row_weights = contrast.cells is not None and adapter.learns_an_offset
            fit_weights = weights if keeps_row_weights else contrast.weights
            if fit_weights is not None:
                fit_weights = with_mean_one(fit_weights)
            if self._l2 is not None:
                adapter.match_penalty(self._l2, contrast.target, fit_weights)
            if self._starts and (start := self._starts[contrast.column]):
                adapter.start_from(start)
            if self._relations:
                adapter.split_by(self._relations.take(contrast.rows), contrast.target, fit_weights)
            adapter.fit(adapter.as_input(rows[contrast.rows]), contrast.target, fit_weights)
            self._fits[contrast.column] = adapter
        self.estimator = [fit.estimator if fit else None for fit in self._fits]

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        answers = {fit.converged(caught) for fit in self._fits if fit}
        if False in answers:
            return False
        return None if None in answers else True

    def scores(self, X: Matrix) -> Floats:
        constant = np.zeros(X.shape[0])
        return np.column_stack([fit.scores(X) if fit else constant for fit in self._fits])

    def portable(self, width: int) -> Portable | None:
        columns = []
        for fit in self._fits:
            plain = fit.portable(width) if fit else Portable(np.zeros(width), [], 0.0)
            if plain is None:
                return None
            columns.append(plain)
        intercepts = [plain.intercept for plain in columns]
        if all(plain.coef is not None for plain in columns):
            return Portable(np.array([plain.coef for plain in columns]), None, intercepts)
        # The stored list takes a tree from each column in turn.
        trees: list[Tree] = []
        for of_round in zip_longest(*(plain.trees or [] for plain in columns), fillvalue=_NO_TREE):
            trees.extend(of_round)
        return Portable(None, trees, intercepts)
