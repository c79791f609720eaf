"""A fitted preprocessing as plain numbers, so that a run and its stored model share one code."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Matrix


@dataclass(frozen=True)
class Spline:
    """Maps `values` to `ranks`, linearly in between, and expands the rank in B-splines."""

    values: list[float]
    ranks: list[float]
    knots: list[float]
    degree: int

    @property
    def width(self) -> int:
        return len(self.knots) - self.degree - 1

    def basis(self, x: Floats) -> Floats:
        from scipy.interpolate import BSpline

        ranks = np.interp(x, self.values, self.ranks)
        return BSpline(self.knots, np.eye(self.width), self.degree)(ranks)


@dataclass(frozen=True)
class NumericColumn:
    """Missing cells become `fill`, with an indicator if training had enough."""

    name: str
    fill: float
    flag_missing: bool
    spline: Spline | None = None

    def feature_names(self) -> list[str]:
        names = [self.name]
        if self.spline:
            names = [f"{self.name} spline {k + 1}" for k in range(self.spline.width)]
        return names + [f"{self.name} missing"] * self.flag_missing

    def write(self, column: pd.Series, out: Floats) -> None:
        missing = column.isna().to_numpy()
        filled = np.where(missing, self.fill, column.to_numpy())
        if self.spline:
            out[:, : self.spline.width] = self.spline.basis(filled)
        else:
            out[:, 0] = filled
        if self.flag_missing:
            out[:, -1] = missing


@dataclass(frozen=True)
class CategoricalColumn:
    """An indicator for each of `levels` (None is missing), and one that `pooled` levels share."""

    name: str
    levels: list[str | None]
    pooled: list[str | None]

    def feature_names(self) -> list[str]:
        shown = ["(missing)" if level is None else level for level in self.levels]
        return [f"{self.name}={level}" for level in shown + ["(rare)"] * bool(self.pooled)]

    def slots(self, column: pd.Series) -> Any:
        """Each row's indicator, or −1 for a category that training never saw."""
        slot = dict.fromkeys(self.pooled, len(self.levels))
        slot.update((level, k) for k, level in enumerate(self.levels))
        by_code = np.array([slot.get(level, -1) for level in [*column.cat.categories, None]])
        return by_code[column.cat.codes.to_numpy()]

    def write(self, column: pd.Series, out: Floats) -> None:
        slots = self.slots(column)
        out[:] = slots[:, None] == np.arange(out.shape[1])
        out[slots < 0] = np.nan


Column = NumericColumn | CategoricalColumn


def expand(frame: pd.DataFrame, columns: list[Column]) -> Floats:
    """The frame as numbers, before scaling. An unseen category's indicators are NaN."""
    edges = np.cumsum([0] + [len(column.feature_names()) for column in columns])
    X = np.empty((len(frame), edges[-1]))
    for column, start, stop in zip(columns, edges, edges[1:], strict=False):
        column.write(frame[column.name], X[:, start:stop])
    return X


@dataclass(frozen=True)
class Encoding:
    """Expand the columns, keep the `selected` features, subtract `centre`, divide by `scale`.

    Sparse input has no `columns` and no `centre`; `sparse_indices` is the range of its indices.
    """

    columns: list[Column]
    sparse_indices: list[int] | None
    selected: list[int] | None
    centre: list[float] | None
    scale: list[float]

    def feature_names(self) -> list[str]:
        names = [name for column in self.columns for name in column.feature_names()]
        if self.sparse_indices:
            names = [str(index) for index in range(*self.sparse_indices)]
        return names if self.selected is None else [names[k] for k in self.selected]

    def transform(self, features: Any) -> Matrix:
        if self.sparse_indices:
            X = features.copy() if self.selected is None else features[:, self.selected]
            X.data /= np.asarray(self.scale)[X.indices]
            return X
        X = expand(features, self.columns)
        if self.selected is not None:
            X = X.take(self.selected, axis=1)
        X -= np.asarray(self.centre)
        X /= self.scale
        X[np.isnan(X)] = 0.0  # An unseen category counts as the training average.
        return X

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Encoding":
        columns: list[Column] = []
        for column in stored["columns"]:
            if "levels" in column:
                columns.append(CategoricalColumn(**column))
            else:
                spline = column["spline"] and Spline(**column["spline"])
                columns.append(NumericColumn(**{**column, "spline": spline}))
        return cls(**{**stored, "columns": columns})
