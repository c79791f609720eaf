"""Fit the preprocessing of a table's features to its training rows, for ``features=``."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.binning import bin_edges, blurred, distinct_masses, rounded_edges
from aucopt.core.compiled import vector_kernel
from aucopt.core.errors import InputError, check_flag, check_integer, check_number
from aucopt.core.privacy import rounded
from aucopt.data.features.columns import (
    CategoricalColumn,
    Column,
    NumericColumn,
    Ranks,
    Seen,
    Spline,
)
from aucopt.data.features.encoding import Encoding
from aucopt.data.features.lone_amounts import lone_features
from aucopt.data.features.nystroem import Nystroem
from aucopt.data.limits import MAX_DENSE_CELLS, MAX_DENSE_WIDTH, check_cells
from aucopt.data.table import Table
from aucopt.metrics.auc import roc_auc
from aucopt.metrics.concordance_counts import concordance_by_row
from aucopt.pairs.layout import Layout
from aucopt.pairs.target import Target

_MINIMUMS = {
    "max_categories": 2,
    "k": 1,
    "n_knots": 2,
    "degree": 1,
    "min_count": 1,
    "n_quantiles": 2,
    "n_bins": 2,
    "n_components": 1,
}


@dataclass(frozen=True)
class Features:
    """The settings for preprocessing. By default it imputes, one-hot encodes and standardises.

    The files in conf/features/ explain the variations.
    """

    max_categories: int = 200
    k: int | None = None
    n_knots: int | None = None
    degree: int = 3
    min_count: int = 6
    scale: bool = True
    n_quantiles: int | None = None
    n_bins: int | None = None
    n_components: int | None = None
    gamma: float | None = None
    transformer: Any = None
    by_name: bool = False

    def __post_init__(self) -> None:
        for name, least in _MINIMUMS.items():
            if getattr(self, name) is not None:
                check_integer(f"features.{name}", getattr(self, name), least)
        check_flag("features.scale", self.scale)
        if self.gamma is not None:
            check_number("features.gamma", self.gamma)
        curves = [count for count in (self.n_knots, self.n_quantiles, self.n_bins) if count]
        if len(curves) > 1:
            raise InputError("Set only one of features.n_knots, n_quantiles and n_bins.")

    @property
    def bends_columns(self) -> bool:
        """Tell whether numeric columns are transformed by splines, quantiles or bins."""
        return bool(self.n_knots or self.n_quantiles or self.n_bins)

    @property
    def mixes_columns(self) -> bool:
        """Tell whether a feature may depend on several columns, as with a kernel."""
        return bool(self.n_components or self.transformer is not None or self.by_name)

    @property
    def may_use_labels(self) -> bool:
        """Tell whether fitting the preprocessing may look at the target, as selection does."""
        return self.k is not None or self.transformer is not None

    def fit(self, table: Table, rows: Indices) -> Encoding:
        """Fit the preprocessing to some rows of a table."""
        return self.fit_transform(table, rows)[0]

    def fit_transform(self, table: Table, rows: Indices) -> tuple[Encoding, Matrix]:
        """Fit the preprocessing to some rows of a table, and return it with those rows encoded."""
        self._check_suits(table)
        X = table.features_of(rows)
        weights = table.fit_weights_of(rows)
        columns = self._fit_columns(table, X, weights) if table.has_columns else []
        indices = [table.first_index, table.first_index + X.shape[1]] if table.is_sparse else None
        encoding = Encoding(columns, indices, None, None, [], shape=table.item_shape)
        if self.by_name:
            encoding = replace(encoding, by_name=not table.item_shape)
        else:
            if columns:
                _check_size(columns, len(table.rows))
            X = encoding.as_matrix(X)
            selected = None
            if self.k is not None and self.k < X.shape[1]:
                concordances = _column_concordances(X, table.target.take(rows), weights)
                selected = np.argsort(-np.abs(concordances - 0.5), kind="stable")[: self.k].tolist()
                X = X[:, selected]
            centre, scale, average = self._fit_scaling(X, weights)
            encoding = replace(
                encoding, selected=selected, centre=centre, scale=scale, average=average
            )
            X = encoding.scaled(X)
        if self.n_components:
            dense = X if isinstance(X, np.ndarray) else X.toarray()
            encoding = replace(encoding, kernel=Nystroem.fit(dense, self.n_components, self.gamma))
        elif self.transformer is not None:
            from aucopt.estimators.foreign import fitted_transformer

            fitted, X = fitted_transformer(self.transformer, X, table.target.take(rows), weights)
            return replace(encoding, transformer=fitted), X
        return encoding, encoding.finish(X)

    def _check_suits(self, table: Table) -> None:
        """Refuse preprocessing that cannot be applied to this kind or size of table."""
        if table.is_sparse and self.bends_columns:
            raise InputError(
                "Splines, quantiles and bins make a sparse table dense; use features=standard."
            )
        if table.item_shape and self.bends_columns:
            raise InputError(
                "Splines, quantiles and bins are for columns of a table, and not for images or "
                "other arrays. Use features=standard."
            )
        if table.item_shape and not self.by_name:
            advice = "It is too large to be flattened; give it to a network with module=."
            check_cells("X", len(table.rows), table.features[0].size, advice=advice)
        if self.n_components and math.prod(table.features.shape) > MAX_DENSE_CELLS // 10:
            raise InputError("This table is too large for features=kernel; use fewer columns.")

    def _fit_scaling(self, X: Matrix, weights: Floats | None) -> tuple[Any, list[float], Any]:
        """Return the lists that standardise the features: centres, scales and fills for NaN.

        NaN marks an unknown category. The centres and fills may be None, which means all zeros. A
        constant feature is not scaled. Refuse numbers so large that their variance overflows.
        """
        is_dense = isinstance(X, np.ndarray)
        if is_dense:
            mean, variance = _means_and_variances(
                X.T, np.ones(len(X)) if weights is None else weights
            )
        else:
            from sklearn.utils.sparsefuncs import mean_variance_axis

            mean, variance = mean_variance_axis(X, 0, weights)
        if not np.isfinite(variance).all():
            raise InputError("A column holds numbers beyond 1e150; rescale it or mend the cells.")
        for feature in lone_features(X):
            # Exact moments would give away the few amounts that differ from all the others.
            spread = math.sqrt(variance[feature])
            mean[feature] = rounded(mean[feature], spread / 10)
            variance[feature] = rounded(spread, spread / 10) ** 2
        if not self.scale or self.transformer is not None:
            zeros, ones = [0.0] * len(mean), [1.0] * len(mean)
            return (zeros, ones, mean.tolist()) if is_dense else (None, ones, None)
        scale = np.sqrt(variance)
        scale[scale <= 1e-15 * np.abs(mean)] = 1.0
        if not is_dense:  # Centring a column that is mostly filled costs little sparsity.
            mean *= np.bincount(X.indices, minlength=len(mean)) > X.shape[0] / 2
        centre = mean.tolist() if is_dense or mean.any() else None
        return centre, scale.tolist(), None

    def _fit_columns(
        self, table: Table, frame: pd.DataFrame, weights: Floats | None
    ) -> list[Column]:
        """Fit an encoding to each column of the training rows, ignoring rows of weight zero."""
        if weights is not None and not weights.all():
            frame = frame[weights > 0]
        columns: list[Column] = []
        for name, column in frame.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                columns.append(self._fit_categorical(name, column.array))
            else:
                columns.append(self._fit_numeric(name, column.to_numpy(), table))
        return columns

    def _fit_numeric(self, name: str, values: Floats, table: Table) -> NumericColumn:
        """Fit the encoding of a numeric column to its training values.

        That is the median that fills missing cells, any bins or spline, and the indicators of
        missing cells and special codes that are common enough.
        """

        def deserves_indicator(count: Any) -> bool:
            return bool(min(count, len(values) - count) >= self.min_count)

        ordered = np.sort(values)
        known = ordered[: np.searchsorted(ordered, np.nan)]
        n_missing = len(values) - len(known)
        codes = table.special.get(name, [])
        flagged = [code for code in codes if deserves_indicator((known == code).sum())]
        if codes:
            known = known[~np.isin(known, codes)]
        is_too_sparse = 0 < len(known) < min(self.min_count, len(values) / 2)
        if is_too_sparse or not len(known):
            known = np.zeros(1)
        *ends, median = _quantiles(known, np.array([0, 0.01, 0.99, 1, 0.5])).tolist()
        fill = median
        if not n_missing and not codes:
            # No training row uses the fill, so it can be rounded to hide a single row's value.
            fill = blurred(np.array([median]), known)[0]
        return NumericColumn(
            name,
            fill,
            deserves_indicator(n_missing),
            # So few values teach nothing, and would show in the model. Their curve is flat.
            **({"ranks": Ranks([0.0], [0.0])} if is_too_sparse else self._fit_curve(known)),
            codes=codes,
            flagged_codes=flagged,
            direction=table.directions.get(name, 0),
            seen=None
            if is_too_sparse
            else _rounded_summary(ends, median, n_missing / len(values), _is_flag(known)),
        )

    def _fit_curve(self, ordered: Floats) -> dict[str, Any]:
        """Fit bins, ranks or a spline to a column's sorted values, for `NumericColumn`.

        Return keyword arguments. They are empty if no such transform is asked for, or if the column
        has under three distinct values.
        """
        if not self.bends_columns or np.count_nonzero(np.diff(ordered)) < 2:
            return {}
        if self.n_bins:
            edges = bin_edges(*distinct_masses(ordered, None), self.n_bins)
            edges = rounded_edges(edges, ordered)
            return {"edges": _drop_edges_of_small_bins(edges, ordered, self.min_count)}
        values, ranks = _fit_ranks(ordered, self.n_quantiles or 200)
        if self.n_knots is None:
            return {"ranks": Ranks(values, ranks)}
        knots = np.arange(-self.degree, self.n_knots + self.degree) / (self.n_knots - 1)
        return {"spline": Spline(values, ranks, knots.tolist(), self.degree)}

    def _fit_categorical(self, name: str, values: pd.Categorical) -> CategoricalColumn:
        """Fit a categorical column's one-hot encoding, in which rare levels share one indicator.

        If those are rare even together, they get no indicator, and count as the average.
        """
        levels = [None, *values.categories]
        counts = np.bincount(values.codes + np.int64(1), minlength=len(levels))
        common = counts >= self.min_count
        has_rare_levels = counts[~common].sum() > 0
        if common.sum() + has_rare_levels > self.max_categories:
            # The commonest levels stay, and leave room for the shared indicator.
            common[np.argsort(counts, kind="stable")[: 1 - self.max_categories]] = False
        own = [levels[k] for k in np.flatnonzero(common)]
        n_pooled = 0
        if counts[~common].sum() >= self.min_count:
            n_pooled = int(np.count_nonzero(counts[~common]))
        shares = counts / len(values)
        return CategoricalColumn(name, own, n_pooled, float(shares[0]), shares[common].tolist())


def _rounded_summary(ends: list[float], median: float, missing_share: float, is_flag: bool) -> Seen:
    """Round a column's extremes and outer percentiles, so that they reveal no row's value."""
    low, bulk_low, bulk_high, high = ends
    grain = (bulk_high - bulk_low or high - low) / 10

    def round_end(end: float, way: int) -> float:
        return rounded(end, max(grain, abs(end - median) / 10), way)

    return Seen(
        round_end(low, -1),
        round_end(bulk_low, 0),
        round_end(bulk_high, 0),
        round_end(high, 1),
        missing_share,
        is_flag,
    )


def _is_flag(ordered: Floats) -> bool:
    """Tell whether some sorted values are zeros and ones, with some of each."""
    n_zeros = int(ordered.searchsorted(0, "right"))
    return bool(ordered[0] == 0 and ordered[-1] == 1 and ordered[n_zeros] == 1)


def _quantiles(ordered: Floats, shares: Floats) -> Floats:
    """Return quantiles of values that are already sorted, interpolating linearly."""
    place = shares * (len(ordered) - 1)
    below, above = ordered[np.floor(place).astype(int)], ordered[np.ceil(place).astype(int)]
    return below + (above - below) * (place % 1)


def _fit_ranks(ordered: Floats, count: int) -> tuple[list[float], list[float]]:
    """Return up to `count` quantiles of sorted values, and the rank of each, from 0 to 1.

    As in scikit-learn's QuantileTransformer, ties take their middle rank.
    """
    shares = np.linspace(0, 1, min(count, len(ordered)))
    values, level = np.unique(_quantiles(ordered, shares), return_inverse=True)
    ranks = np.bincount(level, shares) / np.bincount(level)
    ranks[[0, -1]] = 0, 1
    return blurred(values, ordered), ranks.tolist()


def _drop_edges_of_small_bins(edges: Floats, ordered: Floats, least: int) -> list[float]:
    """Drop bin edges until each bin holds `least` of the sorted values, and return the rest."""
    kept = []
    start = 0
    for edge, stop in zip(edges.tolist(), ordered.searchsorted(edges, "right"), strict=True):
        if min(stop - start, len(ordered) - stop) >= least:
            kept.append(edge)
            start = stop
    return kept


@vector_kernel
def _means_and_variances(columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weighted mean and variance of each row of `columns`, leaving out NaN.

    A second pass, centred on the first pass's mean, stays exact when the values have a large
    offset.
    """
    mean, variance = np.zeros(len(columns)), np.zeros(len(columns))
    for j in range(len(columns)):
        for _ in range(2):
            mass = first = second = 0.0
            centre = mean[j]
            for i in range(len(weights)):
                known = not np.isnan(columns[j, i])
                weight, offset = weights[i] * known, columns[j, i] - centre if known else 0.0
                mass, first = mass + weight, first + weight * offset
                second += weight * offset * offset
            mass = mass or 1.0
            mean[j] += first / mass
            variance[j] = abs(second / mass - (first / mass) ** 2)
    return mean, variance


def _check_size(columns: list[Column], n_rows: int) -> None:
    """Refuse an encoding that would give no features, or a matrix too large to hold."""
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


def _column_concordances(X: Matrix, target: Target, weights: Floats | None) -> Floats:
    """Return the AUC or concordance of each column of X, taken as a score for the target.

    With many classes or labels, a column gets its figure for the one that it separates best.
    """
    if target.has_many_scores:
        by_class = [
            _column_concordances(X[contrast.rows], contrast.target, contrast.weights)
            for contrast in target.contrasts(weights)
        ]
        return 0.5 + np.abs(np.array(by_class) - 0.5).max(axis=0)
    if target.has_roc_curve:
        return column_aucs(X, target.positive, weights)
    layout = Layout(target.pairs(weights))
    columns = X.T if isinstance(X, np.ndarray) else (row.toarray()[0] for row in X.T.tocsr())
    return np.array([concordance_by_row(layout, np.nan_to_num(c, nan=0.5)) for c in columns])


def column_aucs(X: Matrix, positive: Flags, weights: Floats | None) -> Floats:
    """Return the AUC of each column of a dense or sparse matrix, taken as a score."""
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
        labels = positive[X.indices[span]]
        stored = weights[X.indices[span]]
        zeros = np.maximum(totals - np.bincount(labels, stored, 2), 0)
        aucs[j] = roc_auc(
            np.append(labels, [False, True]),
            np.append(X.data[span], [0.0, 0.0]),
            sample_weight=np.append(stored, zeros),
        )
    return aucs
