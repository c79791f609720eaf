"""The averages of AUC over classes or labels, for `roc_auc` and DeLong's functions."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.metrics.concordance_counts import count_pairs
from aucopt.metrics.many import (
    Columns,
    Measure,
    influences_over_contrasts,
    mean_over_contrasts,
    measure_contrasts,
)
from aucopt.metrics.placements import auc_and_influences
from aucopt.pairs.layout import Layout
from aucopt.pairs.target import Contrast, Target


def average_over_columns(measure: Measure, columns: Columns, given: ArrayLike) -> Any:
    """Average a two-class measure over the classes or labels, as `columns.average` asks.

    If the average is None, return a value for each column, with NaN for a column that has no pair.
    """
    scores, weights = columns.checked(given), columns.weights
    if columns.average is None:
        figures = np.full(scores.shape[1], np.nan)
        places = [each.column for each in columns.contrasts]
        figures[places] = measure_contrasts(measure, columns.contrasts, scores)
        return figures
    if columns.average == "micro":
        target, flat, rows = columns.cells(scores)
        return measure(target, flat, None if weights is None else weights[rows])
    if columns.average == "samples":
        return _average_within_rows(columns, scores)[0]
    return mean_over_contrasts(measure, columns.contrasts, scores)


def _average_within_rows(columns: Columns, scores: Floats) -> tuple[float, Floats]:
    """Return the multi-label "samples" average of the AUC, and each row's influence on it.

    Each row's AUC ranks its own labels. Rows without both a positive and a negative label are left
    out, and if all are, the input is refused.
    """
    target, flat, rows = columns.cells(scores)
    layout = Layout(replace(target, within=rows).pairs())
    counts = count_pairs(layout, flat[layout.order])
    paired = np.flatnonzero(layout.has_pairs)
    aucs = (counts.won + counts.tied / 2)[paired] / layout.pair_weights[paired]
    mass = np.ones(len(aucs)) if columns.weights is None else columns.weights[paired]
    if not mass.any():
        raise InputError("No row has both a positive and a negative label.")
    value = float(np.average(aucs, weights=mass))
    influences = np.bincount(paired, mass * (aucs - value) / mass.sum(), len(scores))
    return value, influences.astype(float)


def average_auc_and_influences(columns: Columns, given: ArrayLike) -> tuple[float, Floats]:
    """Return the AUC averaged over classes or labels, and each row's jackknife influence on it.

    The rows must be unweighted. Refuse ``average=None``.
    """
    scores = columns.checked(given)
    if columns.average is None:
        raise InputError(
            "An interval or a test needs an average over the classes. To test one class, give "
            "only its column."
        )
    if columns.average == "samples":
        return _average_within_rows(columns, scores)
    if columns.average == "micro":
        target, flat, rows = columns.cells(scores)
        value, influences = auc_and_influences(target.positive, flat, None)
        return value, np.bincount(rows, influences, len(scores)).astype(float)
    return _average_over_contrasts(columns.contrasts, scores, columns.average == "weighted")


def _average_over_contrasts(
    contrasts: list[Contrast], scores: Floats, by_size: bool
) -> tuple[float, Floats]:
    """Return the mean AUC over classes or labels, and each row's jackknife influence on it.

    With `by_size`, the mean is weighted by the classes' sizes, which each row changes too.
    """
    aucs: list[float] = []
    sums_by_cell: list[Any] = []

    def measure(target: Target, own_scores: Floats, weights: Floats | None) -> Floats:
        # One sort gives both the AUC and the influences, so the AUC is kept along the way.
        auc, influences = auc_and_influences(target.positive, own_scores, weights)
        cells = contrasts[len(aucs)].cells
        aucs.append(auc)
        sums_by_cell.append(None if cells is None else np.bincount(cells, influences))
        return influences

    total = influences_over_contrasts(measure, contrasts, scores)
    value = float(sum(contrast.share * auc for contrast, auc in zip(contrasts, aucs, strict=True)))
    if by_size:
        for contrast, auc, by_cell in zip(contrasts, aucs, sums_by_cell, strict=True):
            through_sizes = _influences_through_class_sizes(contrast, auc - value, by_cell)
            total[contrast.rows] += contrast.share * through_sizes
    return value, total


def _influences_through_class_sizes(
    contrast: Contrast, lead: float, by_cell: Floats | None
) -> Floats:
    """Return the part of each row's influence on a weighted mean AUC that acts by class size.

    The mean weighs each class by its rows, so a row also changes its class's weight. `lead` is this
    class's AUC minus the mean. For one class against one, a pair of classes weighs as much as both
    classes, and `by_cell` holds the sum of each class's influences.
    """
    positive, cells = contrast.target.positive, contrast.cells
    if cells is None or by_cell is None:
        return positive * lead / np.count_nonzero(positive)
    sizes = np.bincount(cells)
    pair_sizes = np.where(sizes > 0, sizes + sizes[contrast.column], 0.0)
    pair_sizes[contrast.column] = 0
    by_class = np.where(
        pair_sizes > 0, lead / pair_sizes.sum() + by_cell / np.maximum(pair_sizes, 1), 0.0
    )
    by_class[contrast.column] = by_class.sum()
    return by_class[cells]
