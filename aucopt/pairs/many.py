"""Targets with many classes or many labels, for which a model gives a column of scores each.

Each column is judged as a problem of two classes, which is called a *contrast*.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.target import BinaryTarget, Contrast, Target, Terms

MOST_OUTPUTS = 1000
# The mark of a label that is not known for a row.
MISSING = -1


@dataclass(frozen=True, eq=False)
class _PairsOfManyColumns(Pairs):
    """The pairs of a multi-class or multi-label target, represented by those of one class or label.

    A train-test split is checked on that one's pairs alone. The effective sample size pools all
    classes or labels, which are in `all_contrasts`.
    """

    all_contrasts: tuple[Contrast, ...] = ()

    def independent_units(self, groups: Indices | None) -> float:
        if not self.all_contrasts:
            return 0.0
        units = []
        for contrast in self.all_contrasts:
            own_groups = None if groups is None else groups[contrast.rows]
            units.append(contrast.target.pairs(contrast.weights).independent_units(own_groups))
        return pooled_units(np.array(units), np.ones(len(units)))


def pooled_units(units: Floats, shares: Floats) -> float:
    """Return the effective sample size of a weighted mean of estimates, by Satterthwaite's rule.

    `units` holds each estimate's own sample size, and `shares` its weight in the mean. An
    estimate's variance is taken to be one over its sample size.
    """
    if units.min() <= 1:
        return float(units.min())
    variances = shares**2 / units
    return float(1 + variances.sum() ** 2 / (variances**2 / (units - 1)).sum())


class ManyTarget(Target):
    """The base class for targets with a column of scores for each class or label."""

    has_classes = has_curves = has_many_scores = True

    @abstractmethod
    def column(self, index: int, weights: Floats | None, by_size: bool = False) -> Contrast:
        """Return the class or label at `index` as a two-class problem, against the other rows.

        The problem may have no pair, and its `share` is not yet scaled to sum to 1 over the
        columns.
        """

    def contrasts(self, weights: Floats | None = None, by_size: bool = False) -> list[Contrast]:
        """Return a two-class problem for each class or label that has positives and negatives.

        The problems' shares sum to 1. They are equal, or with `by_size` follow the classes' sizes.
        """
        kept = []
        for index in range(self.n_scores):
            contrast = self.column(index, weights, by_size)
            if _count_rarer_class(contrast):
                kept.append(contrast)
        total = sum(contrast.share for contrast in kept)
        return [contrast._replace(share=contrast.share / total) for contrast in kept]

    def _choose_representative(self, contrasts: list[Contrast]) -> Contrast:
        """Return the rarest class, which a train-test split must have on both of its sides."""
        return min(contrasts, key=_count_rarer_class)

    def pairs(self, weights: Floats | None = None) -> Pairs:
        all_contrasts = self.contrasts(weights)
        n_rows = len(self.labels)
        rank = np.zeros(n_rows, np.int64)
        mass = np.zeros(n_rows)
        if all_contrasts:
            chosen = self._choose_representative(all_contrasts)
            rank[chosen.rows] = chosen.target.labels
            mass[chosen.rows] = 1.0 if weights is None else weights[chosen.rows]
        return _PairsOfManyColumns(rank, None, None, mass, tuple(all_contrasts))

    @property
    def n_positive(self) -> int:
        """Return the mean number of positive rows per class or label, rounded."""
        counts = [self.column(index, None).target.n_positive for index in range(self.n_scores)]
        return round(np.mean(counts))


def _count_rarer_class(contrast: Contrast) -> int:
    """Count the rows of the smaller class of a two-class problem, ignoring rows of weight 0."""
    positive = contrast.target.positive
    counted = positive if contrast.weights is None else positive[contrast.weights > 0]
    count = int(np.count_nonzero(counted))
    return min(count, len(counted) - count)


def _positive_weight(positive: Any, weights: Floats | None) -> float:
    return float(np.count_nonzero(positive) if weights is None else weights @ positive)


@dataclass(frozen=True, eq=False)
class AgainstTheRest(ManyTarget):
    """A multi-class target, judged one class against the rest.

    In score column j, the rows of class j should score above all other rows. `codes` holds each
    row's class, numbered from 0.
    """

    codes: Indices
    n_classes: int
    type = "ovr"
    terms = Terms(
        name="many classes",
        measure="mean AUC",
        baseline="logistic",
        usual_loss="log loss",
        counted=None,
        higher="more likely",
        sides=("rows of the rarest class", "rows of the other classes"),
        rule="one is of a class, in whose own score it should lead, and the other is not",
        definition="The mean AUC is that of each class against the rest, in its own column of "
        "scores. A softmax model is judged by its probabilities.",
    )

    @property
    def n_scores(self) -> int:
        return self.n_classes

    @property
    def strata(self) -> Indices:
        return self.codes

    def column(self, index: int, weights: Floats | None, by_size: bool = False) -> Contrast:
        positive = self.codes == index
        share = _positive_weight(positive, weights) if by_size else 1.0
        return Contrast(BinaryTarget(positive), weights, index, share)

    def columns(self) -> dict[str, Any]:
        return {"label": self.codes}

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any], within: Indices | None) -> Self:
        count = sum(name.startswith("score_") for name in columns)
        if not np.isin(columns["label"], range(count)).all():
            raise ValueError("the column label has an empty or impossible value")
        return cls(columns["label"].astype(np.int64), count)


class OneAgainstOne(AgainstTheRest):
    """A multi-class target, judged on each pair of classes, as by Hand and Till.

    All pairs of classes that share a score column are measured together. They form one problem of
    that column's class against the rest, with the rows reweighted so that each other class weighs
    the same.
    """

    type = "ovo"
    has_curves = False
    terms = AgainstTheRest.terms._replace(
        name="many classes, one against one",
        measure="one-against-one AUC",
        definition="The one-against-one AUC is Hand and Till's: the mean over ordered pairs of "
        "classes, in the first one's scores. A softmax model is judged by its probabilities.",
    )

    def column(self, index: int, weights: Floats | None, by_size: bool = False) -> Contrast:
        sizes = np.bincount(self.codes, weights, self.n_classes)
        # By size, a pair of classes weighs as much as both classes together.
        pair_weight = sizes + sizes[index] if by_size else 1.0
        wanted = np.where(sizes > 0, pair_weight, 0.0)
        mass = (wanted / np.where(sizes > 0, sizes, 1))[self.codes]
        if weights is not None:
            mass *= weights
        share = float(wanted.sum() - wanted[index])
        return Contrast(BinaryTarget(self.codes == index), mass, index, share, cells=self.codes)


@dataclass(frozen=True, eq=False)
class ManyLabels(ManyTarget):
    """A multi-label target, in which each row may have any number of the labels.

    `marks` has 1, 0 or `MISSING` for each row and label.
    """

    marks: Any
    type = "labels"
    terms = Terms(
        name="many labels",
        measure="mean AUC",
        baseline="logistic",
        usual_loss="log loss",
        counted=None,
        higher="more likely",
        sides=("rows with a label", "rows without it"),
        rule="one has a label, in whose own score it should lead, and the other does not",
        definition="The mean AUC is that of each label, among the rows for which it is known.",
    )

    @property
    def n_scores(self) -> int:
        return int(self.marks.shape[1])

    @cached_property
    def labels(self) -> Any:
        """Return a hash of each row's labels, so that rows with the same labels share a number."""
        mixed = np.zeros(len(self.marks), np.uint64)
        for marks in self.marks.T:
            mixed = (mixed + (marks + 2).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        return (mixed >> np.uint64(11)).astype(np.int64)

    @property
    def strata(self) -> Indices:
        """Stratify the rows by their rarest label, so that rare labels reach train and test."""
        has_label = self.marks == 1
        has_label = has_label[:, np.argsort(has_label.sum(axis=0), kind="stable")]
        rarest = np.where(has_label.any(axis=1), has_label.argmax(axis=1), -1)
        return np.unique(rarest, return_inverse=True)[1]

    def _choose_representative(self, contrasts: list[Contrast]) -> Contrast:
        """Return the best-balanced label, the only one that a split must have on both sides.

        A rare label is thus no reason to refuse a train-test split.
        """
        return max(contrasts, key=_count_rarer_class)

    def column(self, index: int, weights: Floats | None, by_size: bool = False) -> Contrast:
        marks = self.marks[:, index]
        rows: Any = np.flatnonzero(marks >= 0) if marks.min(initial=0) < 0 else slice(None)
        positive = marks[rows] == 1
        if weights is not None:
            weights = weights[rows]
        share = _positive_weight(positive, weights) if by_size else 1.0
        return Contrast(BinaryTarget(positive), weights, index, share, rows)

    def for_fitting(self) -> Any:
        is_missing = self.marks == MISSING
        if is_missing.any():
            return np.where(is_missing, np.nan, self.marks)
        return self.marks.astype(int)

    def columns(self) -> dict[str, Any]:
        return {f"label_{k}": np.ascontiguousarray(marks) for k, marks in enumerate(self.marks.T)}

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any], within: Indices | None) -> Self:
        count = sum(name.startswith("score_") for name in columns)
        marks = np.column_stack([columns[f"label_{k}"] for k in range(count)])
        if not np.isin(marks, (MISSING, 0, 1)).all():
            raise ValueError("a column of labels has an empty or impossible value")
        return cls(marks.astype(np.int8))


MULTI_CLASS: dict[str, type[AgainstTheRest]] = {"ovr": AgainstTheRest, "ovo": OneAgainstOne}
