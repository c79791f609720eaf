"""The averages of AUC over classes or labels, for `roc_auc` and DeLong's functions."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.metrics.concordance_counts import count_pairs
from aucopt.metrics.many import Columns, Measure, influences_of, mean_of, of_each
from aucopt.metrics.placements import auc_and_influences
from aucopt.pairs.layout import Layout
from aucopt.pairs.target import Contrast, Target


def averaged(measure: Measure, columns: Columns, given: ArrayLike) -> Any:
    """With no average, a figure for each column; NaN for one with no pair."""
    scores, weights = columns.checked(given), columns.weights
    if columns.average is None:
        figures = np.full(scores.shape[1], np.nan)
        places = [each.column for each in columns.contrasts]
        figures[places] = of_each(measure, columns.contrasts, scores)
        return figures
    if columns.average == "micro":
        target, flat, rows = columns.cells(scores)
        return measure(target, flat, None if weights is None else weights[rows])
    if columns.average == "samples":
        return _within_rows(columns, scores)[0]
    return mean_of(measure, columns.contrasts, scores)


def _within_rows(columns: Columns, scores: Floats) -> tuple[float, Floats]:
    """The mean of each row's AUC over its own labels, and the rows' influences on it."""
    target, flat, rows = columns.cells(scores)
    layout = Layout(replace(target, within=rows).pairs())
    counts, paired = count_pairs(layout, flat[layout.order]), np.flatnonzero(layout.has_pairs)
    own = (counts.won + counts.tied / 2)[paired] / layout.pair_weights[paired]
    mass = np.ones(len(own)) if columns.weights is None else columns.weights[paired]
    if not mass.any():
        raise InputError("No row has both a positive and a negative label.")
    value = float(np.average(own, weights=mass))
    return value, np.bincount(paired, mass * (own - value) / mass.sum(), len(scores)).astype(float)


def with_influences(columns: Columns, given: ArrayLike) -> tuple[float, Floats]:
    """The average AUC of rows that have no weights, and each row's influence on it."""
    scores, contrasts = columns.checked(given), columns.contrasts
    if columns.average is None:
        raise InputError("An interval or a test needs an average; for one class, give its column.")
    if columns.average == "samples":
        return _within_rows(columns, scores)
    if columns.average == "micro":
        target, flat, rows = columns.cells(scores)
        value, moved = auc_and_influences(target.positive, flat, None)
        return value, np.bincount(rows, moved, len(scores)).astype(float)
    found: list[tuple[float, Any]] = []

    def measure(target: Target, own: Floats, weights: Floats | None) -> Floats:
        auc, moved = auc_and_influences(target.positive, own, weights)
        cells = contrasts[len(found)].cells
        found.append((auc, None if cells is None else np.bincount(cells, moved)))
        return moved

    total = influences_of(measure, contrasts, scores)
    value = float(sum(each.share * auc for each, (auc, _) in zip(contrasts, found, strict=True)))
    if columns.average == "weighted":
        for each, (auc, by_cell) in zip(contrasts, found, strict=True):
            total[each.rows] += each.share * _through_sizes(each, auc - value, by_cell)
    return value, total


def _through_sizes(contrast: Contrast, lead: float, by_cell: Floats | None) -> Floats:
    """A row adds to its class's size, and so to the share of a contrast with this `lead`.

    One against one, a pair of classes weighs as both do. `by_cell` sums each class's influences.
    """
    positive, cells = contrast.target.positive, contrast.cells
    if cells is None or by_cell is None:
        return positive * lead / np.count_nonzero(positive)
    sizes = np.bincount(cells)
    both = np.where(sizes > 0, sizes + sizes[contrast.column], 0.0)
    both[contrast.column] = 0
    by_class = np.where(both > 0, lead / both.sum() + by_cell / np.maximum(both, 1), 0.0)
    by_class[contrast.column] = by_class.sum()
    return by_class[cells]
