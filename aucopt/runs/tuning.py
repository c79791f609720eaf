"""``tune=true``: choosing an objective's settings by cross-validation on the training rows."""

from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from aucopt.core.arrays import Indices
from aucopt.core.errors import InputError
from aucopt.data.features import Features
from aucopt.data.splits import Split, forward_folds, has_both_classes, stratified_folds
from aucopt.data.table import Table
from aucopt.metrics.auc import roc_auc
from aucopt.runs.fitting import fit_estimator, make_estimator
from aucopt.runs.settings import Group, Settings


def candidates(grid: Any, budget: int) -> list[Group]:
    """The grid's points, or `budget` of them. The choice among them is the same in every run."""
    if not isinstance(grid, dict) or not all(isinstance(v, list) and v for v in grid.values()):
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


def tune(settings: Settings, features: Features, table: Table, train: Indices) -> dict[str, Any]:
    """The chosen settings, and each candidate's mean validation AUC."""
    points = candidates(settings.objective["grid"], settings.tuning["candidates"])
    folds = inner_folds(table, train, settings.tuning["folds"], settings.seed)
    aucs = np.empty((len(folds), len(points)))
    converged = np.empty(aucs.shape, bool)
    for i, fold in enumerate(folds):
        encoding = features.fit(table, fold.train)
        X, held_out = (encoding.transform(table.features_of(r)) for r in (fold.train, fold.test))
        for j, point in enumerate(points):
            estimator = make_estimator({**settings.objective, **point}, settings.seed)
            fit = fit_estimator(
                estimator, X, table.positive[fold.train], table.weights_of(fold.train)
            )
            aucs[i, j] = roc_auc(
                table.positive[fold.test],
                fit.scores(held_out),
                sample_weight=table.weights_of(fold.test),
            )
            converged[i, j] = fit.converged
    means = aucs.mean(axis=0)
    return {
        "chosen": points[int(means.argmax())],
        "folds": len(folds),
        "candidates": [
            {"settings": point, "validation_auc": float(auc), "converged": bool(by_fold.all())}
            for point, auc, by_fold in zip(points, means, converged.T, strict=True)
        ],
    }
