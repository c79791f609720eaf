"""A column of scores for each class or label: from one fit to all, or from a fit to each."""

import copy
import warnings
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from aucopt.core.arrays import Floats, Matrix
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.own import declares
from aucopt.estimators.pipelines import parts_of
from aucopt.metrics.inputs import with_mean_one
from aucopt.pairs.many import MISSING, ManyLabels, ManyTarget
from aucopt.pairs.target import BinaryTarget, Target
from aucopt.scorers.portable import Portable
from aucopt.scorers.trees import Tree

_NO_TREE = Tree([], [], [], [], [0.0])


def for_many(one: Adapter, target: ManyTarget, each: bool) -> Adapter:
    """Wrap the adapter `one` so that it gives a column of scores for each class or label.

    A classifier that supports such a target is fitted once, as its users would fit it. Any other
    estimator gets a separate two-class fit for each column, and `each` forces that.
    """
    if each:
        return EachColumn(one)
    if one.has_an_output_per_score:
        return OneNetwork(one)
    parts = [one.estimator, *parts_of(one.estimator)]
    if any(declares(part, "prefers_separate_fits") for part in parts):
        return EachColumn(one)
    return Jointly(one) if _fits_jointly(one.estimator, target) else EachColumn(one)


def _fits_jointly(estimator: Any, target: ManyTarget) -> bool:
    """Tell from an estimator's scikit-learn tags whether one fit covers all classes or labels."""
    tags = get_tags(estimator) if hasattr(estimator, "__sklearn_tags__") else None
    if tags is None or tags.classifier_tags is None:
        return not isinstance(target, ManyLabels)
    if isinstance(target, ManyLabels):
        return tags.classifier_tags.multi_label or not tags.target_tags.single_output
    return tags.classifier_tags.multi_class


class _Many(Adapter):
    """What is not about the number of scores is answered by the method's own adapter."""

    def __init__(self, one: Adapter) -> None:
        super().__init__(one.estimator)
        self._one, self.family, self.uses_usual_loss = one, one.family, one.uses_usual_loss
        self.needs_a_matrix = one.needs_a_matrix

    def refusal(self, target: Target) -> str | None:
        return self._one.refusal(BinaryTarget(np.array([False, True])))

    @property
    def takes_weights(self) -> bool:
        return self._one.takes_weights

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
    """One model of all. Its logits cannot be compared across rows, so probabilities are judged."""

    def __init__(self, one: Adapter) -> None:
        super().__init__(one)
        self.family = one.family and f"joint {one.family}"

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def refusal(self, target: Target) -> str | None:
        if isinstance(target, ManyLabels) and (target.marks == MISSING).any():
            return "fits all labels at once, and some are missing (for a fit to each, set _each_)"
        return super().refusal(target)

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        self._one.match_penalty(l2, target, weights)

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        self._one.fit(X, target, weights)
        self._width, self._is_labels = target.n_scores, isinstance(target, ManyLabels)
        self._seen = np.arange(self._width) if self._is_labels else np.unique(target.labels)

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        return self._one.converged(caught)

    def solver_facts(self) -> dict[str, Any]:
        return self._one.solver_facts()

    def scores(self, X: Matrix) -> Floats:
        """A class that no training row had gets the same score in every row."""
        own = self.estimator.predict_proba(X) if self.gives_probabilities else self._one.scores(X)
        if isinstance(own, list):  # For each label, the probabilities of the values that it had.
            own = np.column_stack([both[:, -1] for both in own])
        if np.ndim(own) == 1:
            own = np.column_stack([-own, own])
        scores = np.zeros((len(own), self._width))
        scores[:, self._seen] = own
        return scores

    def portable(self, width: int) -> Portable | None:
        own = self._one.portable(width) if len(self._seen) == self._width else None
        if own is None or (own.coef is not None and own.coef.size != width * self._width):
            return None
        intercepts = (np.zeros(self._width) + own.intercept).tolist()
        return own._replace(intercept=intercepts, softmax=self.gives_probabilities)


class OneNetwork(Jointly):
    """It has an output for each class or label, whatever the training rows held."""

    def refusal(self, target: Target) -> str | None:
        return self._one.refusal(target)

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        self._one.fit(X, target, weights)
        self.network = self._one.network

    def scores(self, X: Matrix) -> Floats:
        return self._one.scores(X)

    def portable(self, width: int) -> Portable | None:
        return None


class EachColumn(_Many):
    """A fit of two classes to each. After it, `estimator` lists them, with None for one that had
    no pair to learn from.
    """

    gives_probabilities = False
    _l2: float | None = None

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        self._l2 = l2

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        self._fits: list[Adapter | None] = [None] * target.n_scores
        for each in target.contrasts(weights):
            one, rows = copy.deepcopy(self._one), X.iloc if hasattr(X, "iloc") else X
            # Weights that even out the classes belong to a loss on pairs alone.
            is_plain = each.cells is not None and one.learns_an_offset
            mass = weights if is_plain else each.weights
            mass = None if mass is None else with_mean_one(mass)
            if self._l2 is not None:
                one.match_penalty(self._l2, each.target, mass)
            one.fit(one.as_input(rows[each.rows]), each.target, mass)
            self._fits[each.column] = one
        self.estimator = [one and one.estimator for one in self._fits]

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        found = {one.converged(caught) for one in self._fits if one}
        return False if False in found else None if None in found else True

    def scores(self, X: Matrix) -> Floats:
        constant = np.zeros(X.shape[0])
        return np.column_stack([one.scores(X) if one else constant for one in self._fits])

    def portable(self, width: int) -> Portable | None:
        found = {k: one.portable(width) for k, one in enumerate(self._fits) if one}
        own = {k: plain for k, plain in found.items() if plain}
        if len(own) < len(found):
            return None
        blank = Portable(np.zeros(width), [], 0.0)
        every = [own.get(k, blank) for k in range(len(self._fits))]
        intercepts = [plain.intercept for plain in every]
        if all(plain.coef is not None for plain in every):
            return Portable(np.array([plain.coef for plain in every]), None, intercepts)
        rounds = zip_longest(*(plain.trees or [] for plain in every), fillvalue=_NO_TREE)
        return Portable(None, [tree for trees in rounds for tree in trees], intercepts)
