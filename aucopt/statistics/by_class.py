"""A model's test figure for each of many classes or labels, so that any of them can be averaged.

Later rows may lack some classes or labels. Their mean can then only be compared with an earlier
mean over the same ones.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.pairs.many import MISSING, AgainstTheRest, ManyLabels, OneAgainstOne

# Classes need a figure for each pair of them, which a model stores for no more than this many.
_MOST_CLASSES = 50


def figures_by_class(metric: Metric, runs: Sequence[Scores]) -> list[Any] | None:
    """Return each label's metric, or the AUC of each class against each other, averaged over runs.

    A figure that no run can measure is None. So is the result, if classes have another metric.
    """
    if isinstance(runs[0].target, ManyLabels):
        figures = np.array([_figures_of_labels(metric, run) for run in runs])
    elif metric == AUC and runs[0].target.n_scores <= _MOST_CLASSES:
        figures = np.array([_aucs_of_class_pairs(run) for run in runs])
    else:
        return None
    return list(np.ma.masked_invalid(figures).mean(axis=0).round(6).tolist())


def _figures_of_labels(metric: Metric, run: Scores) -> list[float]:
    labels = map(run.of_column, range(run.target.n_scores))
    return [label.measured_by(metric) if label.has_pairs else np.nan for label in labels]


def _aucs_of_class_pairs(run: Scores) -> Floats:
    """Return a matrix whose entry (i, j) is the AUC of class i against class j, in i's scores."""
    from aucopt.core.ordering import sort_with_order

    codes, n_classes = run.target.labels, run.target.n_scores
    weights = np.ones(len(codes)) if run.weights is None else run.weights
    sizes = np.bincount(codes, weights, n_classes)
    won = np.zeros((n_classes, n_classes))
    for index, scores in enumerate(run.scores.T):
        own = np.flatnonzero(codes == index)
        ordered, order = sort_with_order(scores[own])
        own = own[order]
        above = sizes[index] - np.append(0.0, np.cumsum(weights[own]))
        beaten_by = sum(above[ordered.searchsorted(scores, side)] for side in ("left", "right"))
        won[index] = np.bincount(codes, weights * beaten_by / 2, n_classes)
    pairs = np.outer(sizes, sizes)
    return np.divide(won, pairs, out=np.full_like(won, np.nan), where=pairs > 0)


def measurable(scored: Scores) -> Flags:
    """Mark the classes or labels that have both a positive and a negative among some rows."""
    columns = [contrast.column for contrast in scored.target.contrasts(scored.weights)]
    return np.isin(np.arange(scored.target.n_scores), columns)


def measured_then(figures: list[Any]) -> Flags:
    """Mark the classes or labels for which `figures_by_class` has a figure."""
    table = np.array(figures, float)
    return ~np.isnan(table if table.ndim == 1 else table.diagonal())


def only(scored: Scores, kept: Flags) -> Scores:
    """Return scored rows without the classes or labels that are not `kept`."""
    target = scored.target
    if isinstance(target, ManyLabels):
        marks = np.where(kept, target.marks, MISSING).astype(np.int8)
        return replace(scored, target=replace(target, marks=marks))
    return scored.take(kept[target.labels])


def mean_then(figures: list[Any], scored: Scores, kept: Flags) -> float:
    """Return a model's earlier mean over the `kept` classes or labels alone.

    Against the rest, each other class weighs as much as it does among the `scored` rows.
    """
    table = np.array(figures, float)
    target = scored.target
    if not isinstance(target, AgainstTheRest):
        return float(table[kept].mean())
    sizes: Any = np.bincount(target.codes, scored.weights, target.n_classes)[kept]
    if isinstance(target, OneAgainstOne):
        sizes = np.ones(len(sizes))
    rivals = sizes * (1 - np.eye(len(sizes)))
    return float(np.average(np.nan_to_num(table[kept][:, kept]), axis=1, weights=rivals).mean())
