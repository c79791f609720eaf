"""``tune=true``: choosing an objective's settings by cross-validation on the training rows."""

import time
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from aucopt.config.building import Keys
from aucopt.config.describing import described
from aucopt.core.arrays import Indices
from aucopt.core.grids import at_edge
from aucopt.data.splits import Split
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import metric_label
from aucopt.records.record import Search
from aucopt.running.trainer import Trainer


def _validate(trainer: Trainer, folds: list[Split], points: list[Keys]) -> list[dict[str, Any]]:
    """Each point's mean figures over the folds. Each fold is encoded once, for all points."""
    table, metrics = trainer.table, (AUC, trainer.settings.judge)
    figures = np.empty((len(points), len(metrics), len(folds)))
    converged = [True] * len(points)
    for index, fold in enumerate(folds):
        encoded = trainer.encoded_fold(fold)
        target, weights = table.target.take(fold.test), table.weights_of(fold.test)
        for k, point in enumerate(points):
            fit = trainer.fit(point, fold.train, encoded)
            scores = fit.scorer(encoded.test)
            figures[k, :, index] = [metric(target, scores, weights) for metric in metrics]
            converged[k] &= fit.converged is not False
    return [
        {
            "settings": described(point),
            "validation_auc": auc,
            "validation_metric": value,
            "converged": done,
        }
        for point, (auc, value), done in zip(
            points, figures.mean(axis=2).tolist(), converged, strict=True
        )
    ]


def tune(trainer: Trainer, train: Indices) -> tuple[Keys, Search]:
    """The chosen point, and the record of the search."""
    start, settings = time.perf_counter(), trainer.settings
    grid = settings.objective.keys["grid"]
    points, folds = trainer.points, trainer.inner_folds(train, settings.seed)
    trainer.uses_seed |= not folds[0].is_forward(trainer.table)
    results = _validate(trainer, folds, points)
    best = int(np.argmax([result["validation_metric"] for result in results]))
    return points[best], Search(
        chosen=described(points[best]),
        candidates=results,
        at_edge=at_edge(points[best], points),
        grid_size=len(ParameterGrid(grid)),
        metric=metric_label(settings.metric.stored),
        folds=len(folds),
        seconds=time.perf_counter() - start,
    )
