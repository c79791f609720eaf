"""What is predicted. A target makes the pairs, and only one of two classes has positives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError
from aucopt.pairs.kind import Kind, TargetType
from aucopt.pairs.pairs import Pairs

# An ordered target is stratified by this many quantiles.
_QUANTILES = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(ABC):
    """With `within`, only rows of the same group make pairs. Groups are numbered from 0."""

    within: Indices | None = None
    type: ClassVar[TargetType]
    # What messages call the rows that are the higher one of a pair, and those that are the lower.
    sides: ClassVar[tuple[str, str]]

    @property
    def kind(self) -> Kind:
        return Kind(self.type, self.within is not None)

    @property
    @abstractmethod
    def labels(self) -> Any:
        """A number for each row, as ``scores.csv`` stores it."""

    @property
    @abstractmethod
    def strata(self) -> Indices:
        """Kinds of row, numbered from 0, of which a split gives each side its share."""

    @abstractmethod
    def pairs(self, weights: Floats | None = None) -> Pairs: ...

    def take(self, rows: Indices | Flags) -> Self:
        arrays = {item.name: getattr(self, item.name) for item in fields(self)}
        return replace(self, **{name: v[rows] for name, v in arrays.items() if v is not None})

    def missing_side(self, weights: Floats | None) -> str:
        """What rows that make no pair lack, such as "positive row"."""
        return "comparable pair" if self.within is None else "comparable pair within a group"

    def for_fitting(self) -> Any:
        """The `y` of a fit."""
        return self.labels

    @property
    def is_two_classes(self) -> bool:
        """Whether every positive row pairs with every negative one, as for the AUC."""
        return self.kind.is_two_classes

    has_roc_curve = is_two_classes

    @property
    def positive(self) -> Flags:
        """ROC curves, thresholds and probabilities start from this."""
        raise InputError(f"This needs a target with two classes, not {self.kind}.")

    @property
    def n_positive(self) -> int:
        """The positive rows or the events. An ordered target has none."""
        return 0


@dataclass(frozen=True, eq=False)
class BinaryTarget(Target):
    """Each positive row should score above each negative one."""

    is_positive: Flags
    type, sides = "binary", ("positive rows", "negative rows")

    @property
    def n_positive(self) -> int:
        return int(np.count_nonzero(self.is_positive))

    @property
    def positive(self) -> Flags:
        return self.is_positive

    @property
    def labels(self) -> Any:
        return self.is_positive.view(np.int8)

    @property
    def strata(self) -> Indices:
        return self.labels

    def for_fitting(self) -> Any:
        return self.labels.astype(int)

    def pairs(self, weights: Floats | None = None) -> Pairs:
        return Pairs(self.labels, None, self.within, weights)

    def missing_side(self, weights: Floats | None) -> str:
        counted = self.is_positive if weights is None else self.is_positive[weights > 0]
        if counted.any() and not counted.all():
            return super().missing_side(weights)
        return "negative row" if counted.any() else "positive row"


@dataclass(frozen=True, eq=False)
class OrderedTarget(Target):
    """A row with a larger value should score above one with a smaller."""

    values: Floats
    type, sides = "ordered", ("rows above the lowest value", "rows below the highest value")

    @property
    def labels(self) -> Any:
        return self.values

    @property
    def strata(self) -> Indices:
        edges = np.quantile(self.values, np.arange(1, _QUANTILES) / _QUANTILES, method="lower")
        # A value that fills a quantile, as zero often does, has a stratum to itself.
        return np.unique(np.searchsorted(edges, self.values), return_inverse=True)[1]

    def pairs(self, weights: Floats | None = None) -> Pairs:
        from aucopt.pairs.ranks import dense_ranks

        return Pairs(dense_ranks(self.values), None, self.within, weights)


@dataclass(frozen=True, eq=False)
class CensoredTarget(Target):
    """An event should score above every later time. One censored at its time counts as later."""

    times: Floats
    event: Flags
    type, sides = "censored", ("events before another time", "rows that outlast an event")

    @property
    def n_positive(self) -> int:
        return int(np.count_nonzero(self.event))

    @property
    def labels(self) -> Any:
        return self.times

    @property
    def strata(self) -> Indices:
        return self.event.view(np.int8)

    def pairs(self, weights: Floats | None = None) -> Pairs:
        from aucopt.pairs.ranks import later_events

        return Pairs(later_events(self.times, self.event), self.event, self.within, weights)


def target_from(flags: Flags | None, values: Floats | None, within: Indices | None) -> Target:
    """Flags alone are two classes, values alone are ordered, and both are events and times."""
    if values is None:
        assert flags is not None
        return BinaryTarget(flags, within=within)
    if flags is None:
        return OrderedTarget(values, within=within)
    return CensoredTarget(values, flags, within=within)
