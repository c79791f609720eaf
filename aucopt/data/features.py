"""``features=``: learning an `Encoding` from training rows, with scikit-learn's transformers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.preprocessing import (
    QuantileTransformer,
    SplineTransformer,
)

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.compiled import kernel
from aucopt.core.errors import InputError, check_integer
from aucopt.data.encoding import CategoricalColumn, Column, Encoding, NumericColumn, Spline, expand
from aucopt.data.table import Table
from aucopt.metrics.auc import roc_auc

MAX_DENSE_WIDTH = 50_000
MAX_DENSE_CELLS = 1_000_000_000


@dataclass(frozen=True)
class Features:
    """Standardised features; `k` keeps the best single ones, and `n_knots` adds splines."""

    max_categories: int = 200
    k: int | None = None
    n_knots: int | None = None
    degree: int = 3
    min_count: int = 6

    def __post_init__(self) -> None:
        lowest = {"max_categories": 2, "k": 1, "n_knots": 2, "degree": 1, "min_count": 1}
        for name, least in lowest.items():
            if getattr(self, name) is not None:
                check_integer(f"features.{name}", getattr(self, name), least)

    def fit(self, table: Table, rows: Indices) -> Encoding:
        X, weights = table.features_of(rows), table.weights_of(rows)
        columns, sparse_indices = [], None
        if table.is_sparse:
            if self.n_knots:
                raise InputError("features=splines would make a sparse table dense; use standard.")
            sparse_indices = [table.first_index, table.first_index + X.shape[1]]
        else:
            columns = self._columns(X, weights)
            _check_size(columns, len(table.positive))
            X = expand(X, columns)
        selected = None
        if self.k is not None and self.k < X.shape[1]:
            distance = np.abs(column_aucs(X, table.positive[rows], weights) - 0.5)
            selected = np.argsort(-distance, kind="stable")[: self.k].tolist()
            X = X[:, selected]
        centre, scale = _centre_and_scale(X, weights)
        return Encoding(columns, sparse_indices, selected, centre, scale)

    def _columns(self, frame: pd.DataFrame, weights: Floats | None) -> list[Column]:
        if weights is not None and not weights.all():
            frame = frame[weights > 0]
        return [
            self._categorical(name, column)
            if column.dtype == "category"
            else self._numeric(name, column)
            for name, column in frame.items()
        ]

    def _numeric(self, name: str, column: pd.Series) -> NumericColumn:
        values = column.to_numpy()
        known = values[~np.isnan(values)]
        flagged = min(len(known), len(values) - len(known)) >= self.min_count
        fill = float(np.median(known)) if len(known) else 0.0
        return NumericColumn(name, fill, flagged, self._spline(column))

    def _spline(self, column: pd.Series) -> Spline | None:
        if self.n_knots is None or column.nunique() < 3:
            return None
        known = column.dropna().to_numpy()[:, None]
        quantiles = QuantileTransformer(n_quantiles=min(200, len(known)), subsample=None).fit(known)
        values = np.unique(quantiles.quantiles_)
        ranks = quantiles.transform(values[:, None]).ravel()
        splines = SplineTransformer(n_knots=self.n_knots, degree=self.degree).fit([[0.0], [1.0]])
        return Spline(values.tolist(), ranks.tolist(), splines.bsplines_[0].t.tolist(), self.degree)

    def _categorical(self, name: str, column: pd.Series) -> CategoricalColumn:
        """Rare levels share an indicator, or count as average if they are rare even together."""
        levels = [None, *column.cat.categories]
        counts = np.bincount(column.cat.codes.to_numpy() + np.int64(1), minlength=len(levels))
        common = counts >= self.min_count
        if common.sum() + (counts[~common].sum() > 0) > self.max_categories:
            common[np.argsort(counts, kind="stable")[: 1 - self.max_categories]] = False
        rare = (counts > 0) & ~common & (counts[~common].sum() >= self.min_count)
        return CategoricalColumn(
            name, *([levels[k] for k in np.flatnonzero(f)] for f in (common, rare))
        )


def _centre_and_scale(X: Matrix, weights: Floats | None) -> tuple[list[float] | None, list[float]]:
    """NaN is left out. A sparse table is not centred, and a constant column is not scaled."""
    with np.errstate(over="ignore", invalid="ignore"):
        if isinstance(X, np.ndarray):
            mean, variance = _moments(X, np.ones(len(X)) if weights is None else weights)
        else:
            from sklearn.utils.sparsefuncs import mean_variance_axis

            mean, variance = mean_variance_axis(X, 0, weights)
    if not np.isfinite(variance).all():
        raise InputError("A column holds numbers beyond 1e150; rescale it or mend the cells.")
    scale = np.sqrt(variance)
    scale[scale <= 1e-15 * np.abs(mean)] = 1.0
    return mean.tolist() if isinstance(X, np.ndarray) else None, scale.tolist()


@kernel
def _moments(X: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Two passes: the second, about the first's mean, is exact for a column with an offset."""
    mean, variance = np.zeros(X.shape[1]), np.zeros(X.shape[1])
    for _ in range(2):
        mass, first, second = np.zeros((3, X.shape[1]))
        for i in range(len(X)):
            for j in range(X.shape[1]):
                known = X[i, j] == X[i, j]
                weight, offset = weights[i] * known, X[i, j] - mean[j] if known else 0.0
                mass[j] += weight
                first[j] += weight * offset
                second[j] += weight * offset * offset
        mass[mass == 0] = 1.0
        mean += first / mass
        variance = np.maximum(second / mass - (first / mass) ** 2, 0.0)
    return mean, variance


def _check_size(columns: list[Column], n_rows: int) -> None:
    widths = {column.name: len(column.feature_names()) for column in columns}
    width = sum(widths.values())
    if not width:
        raise InputError(
            "No category occurs in enough training rows to be learnt. Add rows or columns, or "
            "lower features.min_count."
        )
    if width > MAX_DENSE_WIDTH or width * n_rows > MAX_DENSE_CELLS:
        widest = max(widths, key=widths.__getitem__)
        raise InputError(
            f"The encoded table would have {n_rows:,} rows and {width:,} columns; the limits are "
            f"{MAX_DENSE_WIDTH:,} columns and {MAX_DENSE_CELLS:,} cells. Drop columns ({widest!r} "
            f"takes {widths[widest]:,}), lower features.max_categories or use a LIBSVM file."
        )


def column_aucs(X: Matrix, positive: Flags, weights: Floats | None) -> Floats:
    """The AUC of each column taken as a score."""
    if isinstance(X, np.ndarray):
        return np.array(
            [roc_auc(positive, np.nan_to_num(c, nan=0.5), sample_weight=weights) for c in X.T]
        )
    X = X.tocsc()
    weights = np.ones(len(positive)) if weights is None else weights
    totals = np.bincount(positive, weights)
    aucs = np.full(X.shape[1], 0.5)
    for j in np.flatnonzero(np.diff(X.indptr)):
        # The zeros of each class stand as one row that carries their weight.
        span = slice(X.indptr[j], X.indptr[j + 1])
        labels, stored = positive[X.indices[span]], weights[X.indices[span]]
        zeros = np.maximum(totals - np.bincount(labels, stored, 2), 0)
        aucs[j] = roc_auc(
            np.append(labels, [False, True]),
            np.append(X.data[span], [0.0, 0.0]),
            sample_weight=np.append(stored, zeros),
        )
    return aucs
