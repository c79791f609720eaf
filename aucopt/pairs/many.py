"""Many classes and many labels: a column of scores for each, judged as two classes."""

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
class _OneOfMany(Pairs):
    """One contrast's pairs stand for all in a split, but all count towards a test."""

    every: tuple[Contrast, ...] = ()

    def independent_units(self, groups: Indices | None) -> float:
        own = [
            each.target.pairs(each.weights).independent_units(
                None if groups is None else groups[each.rows]
            )
            for each in self.every
        ]
        return pooled_units(np.array(own), np.ones(len(own))) if own else 0.0


def pooled_units(units: Floats, shares: Floats) -> float:
    """Of a mean, by Satterthwaite's rule, if each part's variance is one over its own units."""
    if units.min() <= 1:
        return float(units.min())
    variances = shares**2 / units
    return float(1 + variances.sum() ** 2 / (variances**2 / (units - 1)).sum())


class ManyTarget(Target):
    has_classes = has_curves = has_many_scores = True

    @abstractmethod
    def column(self, index: int, weights: Floats | None, by_size: bool = False) -> Contrast:
        """Its share is not yet scaled, and it may have no pair."""

    def contrasts(self, weights: Floats | None = None, by_size: bool = False) -> list[Contrast]:
        """They weigh the same, or else as their classes do."""
        found = (self.column(index, weights, by_size) for index in range(self.n_scores))
        kept = [each for each in found if _rarer_side(each)]
        total = sum(each.share for each in kept)
        return [each._replace(share=each.share / total) for each in kept]

    def _stands_for_all(self, contrasts: list[Contrast]) -> Contrast:
        return min(contrasts, key=_rarer_side)

    def pairs(self, weights: Floats | None = None) -> Pairs:
        every, n_rows = self.contrasts(weights), len(self.labels)
        rank, mass = np.zeros(n_rows, np.int64), np.zeros(n_rows)
        if every:
            chosen = self._stands_for_all(every)
            rank[chosen.rows] = chosen.target.labels
            mass[chosen.rows] = 1.0 if weights is None else weights[chosen.rows]
        return _OneOfMany(rank, None, None, mass, tuple(every))

    @property
    def n_positive(self) -> int:
        """Of a typical column."""
        counts = [self.column(index, None).target.n_positive for index in range(self.n_scores)]
        return round(np.mean(counts))


def _rarer_side(contrast: Contrast) -> int:
    positive = contrast.target.positive
    counted = positive if contrast.weights is None else positive[contrast.weights > 0]
    count = int(np.count_nonzero(counted))
    return min(count, len(counted) - count)


def _size(positive: Any, weights: Floats | None) -> float:
    return float(np.count_nonzero(positive) if weights is None else weights @ positive)


@dataclass(frozen=True, eq=False)
class AgainstTheRest(ManyTarget):
    """In column j, class j should score above all other rows."""

    codes: Indices
    n_classes: int
    type = "ovr"
    terms = Terms(
        "many classes", "mean AUC", "logistic", "log loss", counted=None, higher="more likely",
        sides=("rows of the rarest class", "rows of the other classes"),
        rule="one is of a class, in whose own score it should lead, and the other is not",
        definition="The mean AUC is that of each class against the rest, in its own column of "
        "scores. A softmax model is judged by its probabilities.",
    )  # fmt: skip

    @property
    def n_scores(self) -> int:
        return self.n_classes

    @property
    def strata(self) -> Indices:
        return self.codes

    def column(self, index: int, weights: Floats | None, by_size: bool = False) -> Contrast:
        positive = self.codes == index
        share = _size(positive, weights) if by_size else 1.0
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
    """Hand and Till's pairs of classes. Those in one column are a single contrast, in which each
    other class weighs the same.
    """

    type, has_curves = "ovo", False
    terms = AgainstTheRest.terms._replace(
        name="many classes, one against one",
        measure="one-against-one AUC",
        definition="The one-against-one AUC is Hand and Till's: the mean over ordered pairs of "
        "classes, in the first one's scores. A softmax model is judged by its probabilities.",
    )

    def column(self, index: int, weights: Floats | None, by_size: bool = False) -> Contrast:
        sizes = np.bincount(self.codes, weights, self.n_classes)
        wanted = np.where(sizes > 0, sizes + sizes[index] if by_size else 1.0, 0.0)
        mass = (wanted / np.where(sizes > 0, sizes, 1))[self.codes]
        mass *= 1.0 if weights is None else weights
        share = float(wanted.sum() - wanted[index])
        return Contrast(BinaryTarget(self.codes == index), mass, index, share, cells=self.codes)


@dataclass(frozen=True, eq=False)
class ManyLabels(ManyTarget):
    """`marks` has 1, 0 or `MISSING` for each row and label."""

    marks: Any
    type = "labels"
    terms = Terms(
        "many labels", "mean AUC", "logistic", "log loss", counted=None, higher="more likely",
        sides=("rows with a label", "rows without it"),
        rule="one has a label, in whose own score it should lead, and the other does not",
        definition="The mean AUC is that of each label, among the rows for which it is known.",
    )  # fmt: skip

    @property
    def n_scores(self) -> int:
        return int(self.marks.shape[1])

    @cached_property
    def labels(self) -> Any:
        """A number that rows share if all their labels are the same."""
        mixed = np.zeros(len(self.marks), np.uint64)
        for marks in self.marks.T:
            mixed = (mixed + (marks + 2).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        return (mixed >> np.uint64(11)).astype(np.int64)

    @property
    def strata(self) -> Indices:
        """By a row's rarest label, so that rare labels reach both sides of a split."""
        has = self.marks == 1
        has = has[:, np.argsort(has.sum(axis=0), kind="stable")]
        return np.unique(np.where(has.any(axis=1), has.argmax(axis=1), -1), return_inverse=True)[1]

    def _stands_for_all(self, contrasts: list[Contrast]) -> Contrast:
        """A rare label is no reason to refuse a split."""
        return max(contrasts, key=_rarer_side)

    def column(self, index: int, weights: Floats | None, by_size: bool = False) -> Contrast:
        marks = self.marks[:, index]
        rows: Any = np.flatnonzero(marks >= 0) if marks.min(initial=0) < 0 else slice(None)
        positive, weights = marks[rows] == 1, None if weights is None else weights[rows]
        share = _size(positive, weights) if by_size else 1.0
        return Contrast(BinaryTarget(positive), weights, index, share, rows)

    def for_fitting(self) -> Any:
        is_missing = self.marks == MISSING
        return (
            np.where(is_missing, np.nan, self.marks) if is_missing.any() else self.marks.astype(int)
        )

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
