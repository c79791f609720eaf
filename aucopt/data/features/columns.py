"""How one column becomes features, as plain numbers that a model can store."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats
from aucopt.core.privacy import masked


@dataclass(frozen=True)
class Ranks:
    """Maps `values` to `ranks`, linearly in between, and flat beyond."""

    values: list[float]
    ranks: list[float]

    def __call__(self, x: Floats) -> Floats:
        return np.interp(x, self.values, self.ranks)


@dataclass(frozen=True)
class Spline(Ranks):
    """Expands the rank in B-splines."""

    knots: list[float]
    degree: int

    @property
    def width(self) -> int:
        return len(self.knots) - self.degree - 1

    def basis(self, x: Floats) -> Floats:
        from scipy.interpolate import BSpline

        return BSpline(self.knots, np.eye(self.width), self.degree)(self(x))


@dataclass(frozen=True)
class Seen:
    """A column in training: about its range, 1st and 99th percentile; its share of empty cells."""

    low: float
    bulk_low: float
    bulk_high: float
    high: float
    missing: float


class Column(ABC):
    """How one column of the table becomes features."""

    name: str

    @abstractmethod
    def feature_names(self) -> list[str]: ...

    @abstractmethod
    def signs(self) -> list[int]:
        """The sign that each feature's coefficient must have, or 0."""

    @abstractmethod
    def write(self, column: pd.Series, out: Floats) -> None: ...


@dataclass(frozen=True)
class NumericColumn(Column):
    """A curve in the value, then an indicator for missing and for each of `flagged_codes`.

    Missing cells and `codes` enter the curve as `fill`. The curve's features are the value, its
    `ranks`, its `spline` basis, or a step at each of `edges`. With a `direction`, each rises
    with the value, so coefficients of that sign make the score monotone.
    """

    name: str
    fill: float
    flag_missing: bool
    spline: Spline | None = None
    ranks: Ranks | None = None
    edges: list[float] | None = None
    codes: list[float] = field(default_factory=list)
    flagged_codes: list[float] = field(default_factory=list)
    direction: int = 0
    seen: Seen | None = None

    @property
    def is_plain(self) -> bool:
        return not self.spline and not self.ranks and self.edges is None

    def _curve_names(self) -> list[str]:
        if self.spline:
            return [
                f"{self.name} spline {k + 1}" for k in range(abs(self.direction), self.spline.width)
            ]
        return (
            [self.name] if self.edges is None else [f"{self.name} > {e:.10g}" for e in self.edges]
        )

    def feature_names(self) -> list[str]:
        flags = [f"{self.name}={code:.10g}" for code in self.flagged_codes]
        return self._curve_names() + ([f"{self.name} missing"] if self.flag_missing else []) + flags

    def signs(self) -> list[int]:
        n_flags = self.flag_missing + len(self.flagged_codes)
        return [self.direction] * len(self._curve_names()) + [0] * n_flags

    def write(self, column: pd.Series, out: Floats) -> None:
        values = column.to_numpy()
        missing = np.isnan(values)
        off_curve = missing | np.isin(values, self.codes) if self.codes else missing
        curve = self._curve(np.where(off_curve, self.fill, values) if off_curve.any() else values)
        out[:, : curve.shape[1]] = curve
        flags = ([missing] if self.flag_missing else []) + [
            values == code for code in self.flagged_codes
        ]
        for position, flag in enumerate(flags, curve.shape[1]):
            out[:, position] = flag

    def _curve(self, values: Floats) -> Any:
        if self.spline:
            basis = self.spline.basis(values)
            if not self.direction:
                return basis
            # Summed from the right, the parameters are the steps between B-spline coefficients.
            # Unrounded, a sum of 1 wobbles in its last digit, and a tree would split on that.
            return np.cumsum(basis[:, ::-1], axis=1)[:, -2::-1].round(10)
        if self.edges is not None:
            return values[:, None] > self.edges
        return (self.ranks(values) if self.ranks else values)[:, None]


@dataclass(frozen=True)
class CategoricalColumn(Column):
    """An indicator for each of `levels` (None is missing), and one that `pooled` levels share.

    Those are rare, so they are masked and not named.
    """

    name: str
    levels: list[str | None]
    pooled: list[str | None]
    missing: float | None = None

    def feature_names(self) -> list[str]:
        shown = ["(missing)" if level is None else level for level in self.levels]
        return [f"{self.name}={level}" for level in shown + (["(rare)"] if self.pooled else [])]

    def signs(self) -> list[int]:
        return [0] * (len(self.levels) + bool(self.pooled))

    def slots(self, column: pd.Series) -> Any:
        """Each row's indicator, or −1 for a category that has none."""
        pooled = dict.fromkeys(self.pooled, len(self.levels))
        slot = {level: k for k, level in enumerate(self.levels)}
        values = column.array
        by_code = [
            slot.get(level, pooled.get(level and masked(level), -1) if pooled else -1)
            for level in [*values.categories, None]
        ]
        return np.array(by_code)[values.codes]

    def write(self, column: pd.Series, out: Floats) -> None:
        slots = self.slots(column)
        out[:] = slots[:, None] == np.arange(out.shape[1])
        out[slots < 0] = np.nan


def stored_column(kind: type, stored: Any) -> Column:
    """msgspec's hook for a `Column`, since ``model.json`` does not tag its two kinds."""
    return msgspec.convert(stored, CategoricalColumn if "levels" in stored else NumericColumn)


def spans(columns: list[Column]) -> list[slice]:
    edges = np.cumsum([0] + [len(column.signs()) for column in columns]).tolist()
    return list(map(slice, edges, edges[1:]))


def expand(frame: pd.DataFrame, columns: list[Column]) -> Floats:
    """The frame as numbers, before scaling, stored by column. Unknown categories give NaN."""
    places = spans(columns)
    X = np.empty((len(frame), places[-1].stop), order="F")
    for column, span in zip(columns, places, strict=True):
        column.write(frame[column.name], X[:, span])
    return X
