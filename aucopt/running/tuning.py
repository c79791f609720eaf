"""``tune=true``: choosing an objective's settings by cross-validation on the training rows."""

import time
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from aucopt.config.building import Keys
from aucopt.config.describing import described
from aucopt.core.arrays import Indices
from aucopt.core.grids import at_edge
from aucopt.data.splits.split import Split
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import metric_label
from aucopt.records.record import Search
from aucopt.running.fitting import Trainer


def tune(trainer: Trainer, train: Indices) -> tuple[Keys, Search | None]:
    """Cross-validate a method's grid, and return the best settings and a record of the search.

    For a method that is not tuned, the result is ``({}, None)``.
    """
    points = trainer.points
    if not points:
        return {}, None
    start, settings = time.perf_counter(), trainer.settings
    folds = trainer.inner_folds(train, settings.seed)
    if not folds[0].is_forward(trainer.table):  # Other folds are drawn at random.
        trainer.uses_seed = True
    candidates = _validate(trainer, folds, points)
    best = points[int(np.argmax([candidate["validation_metric"] for candidate in candidates]))]
    return best, Search(
        chosen=described(best),
        candidates=candidates,
        at_edge=at_edge(best, points),
        grid_size=len(ParameterGrid(settings.objective.keys["grid"])),
        metric=metric_label(settings.metric.stored),
        folds=len(folds),
        seconds=time.perf_counter() - start,
    )


def _validate(trainer: Trainer, folds: list[Split], points: list[Keys]) -> list[dict[str, Any]]:
    """Cross-validate each tuning candidate, and return its settings and its mean metrics."""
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
