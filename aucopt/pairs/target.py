"""What is predicted. A target makes the pairs, and only a binary one has classes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError
from aucopt.pairs.pairs import Pairs


class Target(ABC):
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

    @abstractmethod
    def take(self, rows: Indices | Flags) -> Self: ...

    @abstractmethod
    def missing_side(self, weights: Floats | None) -> str:
        """What rows that make no pair lack, such as "positive row"."""

    def for_fitting(self) -> Any:
        """The `y` of a fit."""
        return self.labels.astype(int)

    @property
    def positive(self) -> Flags:
        """ROC curves, thresholds and probabilities start from this."""
        raise InputError("This needs a target with two classes.")


@dataclass(frozen=True, eq=False)
class BinaryTarget(Target):
    """Each positive row should score above each negative one."""

    is_positive: Flags

    @property
    def positive(self) -> Flags:
        return self.is_positive

    @property
    def labels(self) -> Any:
        return self.is_positive.view(np.int8)

    @property
    def strata(self) -> Indices:
        return self.labels

    def pairs(self, weights: Floats | None = None) -> Pairs:
        return Pairs(self.labels, weights=weights)

    def take(self, rows: Indices | Flags) -> Self:
        return replace(self, is_positive=self.is_positive[rows])

    def missing_side(self, weights: Floats | None) -> str:
        counted = self.is_positive if weights is None else self.is_positive[weights > 0]
        return "negative row" if counted.any() else "positive row"
