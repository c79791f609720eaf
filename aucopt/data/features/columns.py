"""The fitted encodings of single columns, held as plain numbers that a model can store."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats
from aucopt.core.spelling import loosely


@dataclass(frozen=True)
class Ranks:
    """A quantile transform: it maps `values` to `ranks`, linearly in between and flat beyond."""

    values: list[float]
    ranks: list[float]

    def __call__(self, x: Floats) -> Floats:
        return np.interp(x, self.values, self.ranks)


@dataclass(frozen=True)
class Spline(Ranks):
    """A quantile transform of a numeric column, followed by a B-spline basis."""

    knots: list[float]
    degree: int

    @property
    def width(self) -> int:
        """Return the number of basis functions of the spline."""
        return len(self.knots) - self.degree - 1

    def basis(self, x: Floats) -> Floats:
        """Return the B-spline basis of the values' quantile ranks, with a row for each value."""
        from scipy.interpolate import BSpline

        return BSpline(self.knots, np.eye(self.width), self.degree)(self(x))


@dataclass(frozen=True)
class Seen:
    """A summary of a numeric column in training, by which unusual new values are noticed.

    `low` and `high` are its range, and `bulk_low` and `bulk_high` its 1st and 99th percentiles, all
    rounded. `missing` is its share of empty cells. It `is_flag` if it held just 0 and 1.
    """

    low: float
    bulk_low: float
    bulk_high: float
    high: float
    missing: float
    is_flag: bool = False


class Column(ABC):
    """The fitted encoding of one column of a table as numeric features."""

    name: str

    @abstractmethod
    def feature_names(self) -> list[str]:
        """Return the names of the numeric features that this column is encoded as."""

    @abstractmethod
    def signs(self) -> list[int]:
        """Return the sign that each encoded feature's coefficient must have, or 0 if free."""

    @abstractmethod
    def write(self, column: pd.Series, out: Floats) -> None:
        """Encode a column's values into `out`, which has a column for each feature."""


@dataclass(frozen=True)
class NumericColumn(Column):
    """The fitted encoding of a numeric column: features of its value, then indicators.

    The features of the value, called the curve, are one of these: the value itself, its `ranks`,
    its `spline` basis, or a step at each of `edges`. Missing cells and special `codes` enter the
    curve as `fill`. The indicators are one for a missing cell, if `flag_missing`, and one for each
    of `flagged_codes`.

    With a `direction`, each feature of the curve rises with the value, so coefficients of that sign
    make the score monotone.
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
        """Tell whether the column's value is used as it is, without splines, ranks or bins."""
        return not self.spline and not self.ranks and self.edges is None

    def _curve_names(self) -> list[str]:
        if self.spline:
            first = abs(self.direction)  # A monotone spline leaves out its first, constant feature.
            return [f"{self.name} spline {k + 1}" for k in range(first, self.spline.width)]
        if self.edges is not None:
            return [f"{self.name} > {edge:.10g}" for edge in self.edges]
        return [self.name]

    def feature_names(self) -> list[str]:
        names = self._curve_names()
        if self.flag_missing:
            names.append(f"{self.name} missing")
        return names + [f"{self.name}={code:.10g}" for code in self.flagged_codes]

    def signs(self) -> list[int]:
        n_flags = self.flag_missing + len(self.flagged_codes)
        return [self.direction] * len(self._curve_names()) + [0] * n_flags

    def write(self, column: pd.Series, out: Floats) -> None:
        values = column.to_numpy()
        missing = np.isnan(values)
        off_curve = missing | np.isin(values, self.codes) if self.codes else missing
        curve = self._curve(np.where(off_curve, self.fill, values) if off_curve.any() else values)
        out[:, : curve.shape[1]] = curve
        flags = [missing] if self.flag_missing else []
        flags += [values == code for code in self.flagged_codes]
        for position, flag in enumerate(flags, curve.shape[1]):
            out[:, position] = flag

    def _curve(self, values: Floats) -> Any:
        """Encode a numeric column as a matrix: a spline basis, bin steps, ranks or itself."""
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
    """The fitted one-hot encoding of a categorical column.

    Each of `levels` has an indicator, and the level None stands for a missing cell. If training had
    enough rows of rarer levels, `n_pooled` counts those levels. Every value that is not among
    `levels` then shares one more indicator, so a model need not know what the rare levels were.

    `shares` has each level's share of the training rows, and `missing` that of the empty cells.
    """

    name: str
    levels: list[str | None]
    n_pooled: int
    missing: float | None = None
    shares: list[float] | None = None
    # A model of format 4 or earlier pools only the levels whose hashes it lists here.
    pooled_hashes: list[str | None] | None = None

    def feature_names(self) -> list[str]:
        shown = ["(missing)" if level is None else level for level in self.levels]
        if self.n_pooled:
            shown.append("(rare)")
        return [f"{self.name}={level}" for level in shown]

    def signs(self) -> list[int]:
        return [0] * (len(self.levels) + bool(self.n_pooled))

    def slots(self, column: pd.Series) -> Any:
        """Return the position of each row's one-hot indicator, or −1 if its category has none."""
        slot_of = {level: k for k, level in enumerate(self.levels)}
        hashes = None if self.pooled_hashes is None else set(self.pooled_hashes)
        values = column.array
        by_code = []
        for level in [*values.categories, None]:  # A missing cell's code, −1, picks the last.
            if level in slot_of:
                by_code.append(slot_of[level])
                continue
            if hashes is None:
                is_pooled = self.n_pooled and (level is not None or self.missing)
            else:
                is_pooled = former_hash(level) in hashes
            by_code.append(len(self.levels) if is_pooled else -1)
        return np.array(by_code)[values.codes]

    def write(self, column: pd.Series, out: Floats) -> None:
        slots = self.slots(column)
        out[:] = slots[:, None] == np.arange(out.shape[1])
        out[slots < 0] = np.nan


def former_hash(level: str | None) -> str | None:
    """Return the hash by which a model of format 4 knew a rare category. None stays None."""
    return level and hashlib.blake2b(loosely(level).encode(), digest_size=6).hexdigest()


def stored_column(kind: type, stored: Any) -> Column:
    """Decode a column's encoding from ``model.json``, which does not say which kind it is.

    This is msgspec's hook for the type `Column`.
    """
    return msgspec.convert(stored, CategoricalColumn if "levels" in stored else NumericColumn)


def spans(columns: list[Column]) -> list[slice]:
    """Return the slice of the encoded matrix's features that each column fills."""
    edges = np.cumsum([0] + [len(column.signs()) for column in columns]).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]


def expand(frame: pd.DataFrame, columns: list[Column]) -> Floats:
    """Encode a DataFrame as an unscaled, column-major matrix. Unknown categories give NaN."""
    places = spans(columns)
    X = np.empty((len(frame), places[-1].stop), order="F")
    for column, span in zip(columns, places, strict=True):
        column.write(frame[column.name], X[:, span])
    return X
