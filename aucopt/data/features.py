"""``features=``: learning an `Encoding` from training rows, with scikit-learn's transformers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    OneHotEncoder,
    QuantileTransformer,
    SplineTransformer,
    StandardScaler,
)

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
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

    def __post_init__(self) -> None:
        for name, least in (("max_categories", 2), ("k", 1), ("n_knots", 2), ("degree", 1)):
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
            columns = self._columns(X)
            _check_size(columns, len(table.positive))
            X = expand(X, columns)
        selected = None
        if self.k is not None and self.k < X.shape[1]:
            distance = np.abs(column_aucs(X, table.positive[rows], weights) - 0.5)
            selected = np.argsort(-distance, kind="stable")[: self.k].tolist()
            X = X[:, selected]
        scaler = StandardScaler(with_mean=not table.is_sparse, copy=False)
        with np.errstate(over="ignore", invalid="ignore"):
            scaler.fit(X, sample_weight=weights)
        if not np.isfinite(scaler.var_).all():
            raise InputError("A column holds numbers beyond 1e150; rescale it or mend the cells.")
        centre = None if table.is_sparse else scaler.mean_.tolist()
        return Encoding(columns, sparse_indices, selected, centre, scaler.scale_.tolist())

    def _columns(self, frame: pd.DataFrame) -> list[Column]:
        numeric = frame.select_dtypes(float)
        medians = {}
        if numeric.shape[1]:
            imputer = SimpleImputer(strategy="median", keep_empty_features=True)
            medians = dict(zip(numeric, imputer.fit(numeric.to_numpy()).statistics_, strict=True))
        return [
            NumericColumn(name, float(medians[name]), bool(column.hasnans), self._spline(column))
            if name in medians
            else self._categorical(name, column)
            for name, column in frame.items()
        ]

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
        encoder = OneHotEncoder(max_categories=self.max_categories)
        encoder.fit(column.cat.codes.to_numpy()[:, None])
        rare = encoder.infrequent_categories_[0]
        rare = [] if rare is None else rare
        level = [*column.cat.categories, None]
        common = np.setdiff1d(encoder.categories_[0], rare).astype(int)
        return CategoricalColumn(name, [level[c] for c in common], [level[c] for c in rare])


def _check_size(columns: list[Column], n_rows: int) -> None:
    widths = {column.name: len(column.feature_names()) for column in columns}
    width = sum(widths.values())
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
        return np.array([roc_auc(positive, column, sample_weight=weights) for column in X.T])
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
