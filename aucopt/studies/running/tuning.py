"""``tune=true``: choosing an objective's settings by cross-validation on the training rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError
from aucopt.data.splits import Split, forward_folds, has_both_classes, stratified_folds
from aucopt.data.table import Table
from aucopt.metrics.metric import Metric
from aucopt.studies.describing import described
from aucopt.studies.grids import at_edge
from aucopt.studies.running.building import given
from aucopt.studies.running.trainer import Trainer
from aucopt.studies.settings import Group


def candidates(grid: Any, budget: int) -> list[Group]:
    """The grid's points, or `budget` of them. The choice among them is the same in every run."""
    if not isinstance(grid, dict) or not all(
        isinstance(v, list | tuple | range | np.ndarray) and len(v) for v in grid.values()
    ):
        raise InputError("objective.grid must map each setting to a list, as in l2: [0.1, 0.01].")
    points = ParameterGrid(grid)
    if len(points) <= budget:
        return list(points)
    if len(grid) == 1:
        return [points[round(i)] for i in np.linspace(0, len(points) - 1, budget)]
    return [points[i] for i in sorted(np.random.default_rng(0).choice(len(points), budget, False))]


def inner_folds(table: Table, train: Indices, n_folds: int, seed: int) -> list[Split]:
    folds = []
    if table.times is not None:
        folds = forward_folds(table, train, n_folds)
    elif (rarer := int(np.bincount(table.positive[train]).min())) >= 2:
        folds = stratified_folds(table, train, min(n_folds, rarer), seed)
    folds = [
        f for f in folds if has_both_classes(table, f.train) and has_both_classes(table, f.test)
    ]
    if not folds:
        raise InputError(
            "Cannot tune: no inner fold has both classes on both sides. Add rows of the rarer "
            "class, lower tuning.folds or set tune=false."
        )
    return folds


@dataclass(frozen=True)
class HeldOut:
    """One candidate's scores for the validation rows of every inner fold.

    A linear score has no fixed scale, so `scores` are then in units of the fold's training scores.
    """

    rows: Indices
    scores: Floats
    standardised: bool
    auc: float
    value: float
    converged: bool


def cross_validate(
    trainer: Trainer, train: Indices, points: list[Group]
) -> tuple[list[HeldOut], int]:
    """Each point's results, and the number of folds."""
    settings, table = trainer.settings, trainer.table
    folds = inner_folds(table, train, settings.tuning["folds"], settings.seed)
    trainer.uses_seed |= table.times is None
    metric, found = Metric(**settings.metric), []
    for index, fold in enumerate(folds):
        encoded = trainer.encoded(fold, (settings.seed, settings.tuning["folds"], index))
        positive, weights = table.positive[fold.test], table.weights_of(fold.test)
        for point in points:
            fit = trainer.fit(point, fold, encoded)
            scores = fit.scorer(encoded.test)
            auc, value = (m(positive, scores, weights) for m in (Metric(), metric))
            if is_linear := fit.scorer.coef is not None:
                own = fit.scorer(encoded.train)
                scores = (scores - own.mean()) / (own.std() or 1.0)
            found.append(HeldOut(fold.test, scores, is_linear, auc, value, fit.converged))
    return [_joined(found[k :: len(points)]) for k in range(len(points))], len(folds)


def _joined(by_fold: list[HeldOut]) -> HeldOut:
    return HeldOut(
        np.concatenate([fold.rows for fold in by_fold]),
        np.concatenate([fold.scores for fold in by_fold]),
        by_fold[0].standardised,
        float(np.mean([fold.auc for fold in by_fold])),
        float(np.mean([fold.value for fold in by_fold])),
        all(fold.converged for fold in by_fold),
    )


def tune(trainer: Trainer, train: Indices) -> tuple[Group, HeldOut, dict[str, Any]]:
    """The chosen point, its held-out scores, and the record of the search."""
    start, settings = time.perf_counter(), trainer.settings
    grid = given(settings.objective)[1]["grid"]
    points = candidates(grid, settings.tuning["candidates"])
    results, n_folds = cross_validate(trainer, train, points)
    best = int(np.argmax([result.value for result in results]))
    record = {
        "chosen": described(points[best]),
        "metric": Metric(**settings.metric).key,
        "folds": n_folds,
        "grid_size": len(ParameterGrid(grid)),
        "at_edge": at_edge(points[best], points),
        "candidates": [
            {
                "settings": described(point),
                "validation_auc": r.auc,
                "validation_metric": r.value,
                "converged": r.converged,
            }
            for point, r in zip(points, results, strict=True)
        ],
        "seconds": time.perf_counter() - start,
    }
    return points[best], results[best], record
