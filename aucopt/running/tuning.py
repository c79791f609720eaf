"""``tune=true``: choosing an objective's settings by cross-validation on the training rows."""

import time
from typing import Any

import numpy as np

from aucopt.config.building import Keys
from aucopt.config.describing import described
from aucopt.core.arrays import Indices
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.core.grids import at_edge, grid_size
from aucopt.core.grouping import grouped
from aucopt.data.splits.split import Split
from aucopt.metrics.builtin import AUC, BuiltIn
from aucopt.metrics.choice import metric_label
from aucopt.records.record import Search
from aucopt.running.fitting import Trainer

# Validation figures that differ by less than this are tied.
_TIE = 1e-5


def tune(trainer: Trainer, train: Indices) -> tuple[Keys, Search | None]:
    """Cross-validate a method's grid, and return the best settings and a record of the search.

    For a method that is not tuned, the result is ``({}, None)``.
    """
    points = trainer.points
    if not points:
        return {}, None
    start, settings = time.perf_counter(), trainer.settings
    grid = settings.objective.keys["grid"]
    folds = trainer.inner_folds(train, settings.seed, lambda rows: _can_be_measured(trainer, rows))
    if not folds[0].is_forward(trainer.table):  # Other folds are drawn at random.
        trainer.uses_seed = True
    candidates = _validate(trainer, folds, points)
    best = _best_point(points, [candidate["validation_metric"] for candidate in candidates], grid)
    return best, Search(
        chosen=described(best),
        candidates=candidates,
        at_edge=at_edge(best, grid),
        grid_size=grid_size(grid),
        metric=metric_label(settings.metric.stored),
        folds=len(folds),
        seconds=time.perf_counter() - start,
    )


def _can_be_measured(trainer: Trainer, rows: Indices) -> bool:
    """Tell whether the study's metric is defined on some rows, which may lack an early event."""
    table, metric = trainer.table, trainer.settings.judge
    if metric == AUC or not isinstance(metric, BuiltIn):
        return True
    target = table.target.take(rows)
    scores = np.zeros(len(rows) if target.n_scores == 1 else (len(rows), target.n_scores))
    try:
        return bool(np.isfinite(metric(target, scores, table.weights_of(rows))))
    except InputError:
        return False


def _best_point(points: list[Keys], figures: list[float], grid: Any) -> Keys:
    """Return the first of the best settings, preferring those inside the grid to those at its edge.

    So a choice at the edge means that the figure was still rising there.
    """
    enough = max(figures) - _TIE
    tied = [point for point, value in zip(points, figures, strict=True) if not value < enough]
    return min(tied, key=lambda point: len(at_edge(point, grid)))


def _validate(trainer: Trainer, folds: list[Split], points: list[Keys]) -> list[dict[str, Any]]:
    """Cross-validate each tuning candidate, and return its settings and its mean metrics."""
    table, metrics = trainer.table, (AUC, trainer.settings.judge)
    figures = np.empty((len(points), len(metrics), len(folds)))
    converged = [True] * len(points)
    paths = _penalty_paths(points)
    for index, fold in enumerate(folds):
        encoded = trainer.encoded_fold(fold)
        target, weights = table.target.take(fold.test), table.weights_of(fold.test)
        for path in paths:
            fit = None
            for k in path:
                fit = trainer.fit(points[k], fold.train, encoded, warm_start=fit)
                scores = fit.scorer(encoded.test)
                figures[k, :, index] = [metric(target, scores, weights) for metric in metrics]
                converged[k] &= fit.converged is not False
    means = figures.mean(axis=2).tolist()
    return [
        {
            "settings": described(point),
            "validation_auc": auc,
            "validation_metric": value,
            "converged": has_converged,
        }
        for point, (auc, value), has_converged in zip(points, means, converged, strict=True)
    ]


def _penalty_paths(points: list[Keys]) -> list[list[int]]:
    """Group the numbers of the points that differ only in `l2`, from the strongest penalty down.

    Along such a path, each fit is a good start for the next.
    """

    def other_settings(k: int) -> Any:
        if not isinstance(points[k].get("l2"), int | float):
            return k
        return digest(described({key: v for key, v in points[k].items() if key != "l2"}))

    paths = grouped(range(len(points)), other_settings)
    return [p if len(p) == 1 else sorted(p, key=lambda k: -points[k]["l2"]) for p in paths]
