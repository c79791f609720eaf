"""Benchmarks of a loss that is given as a formula, and of the pairwise loss inside LightGBM."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import aucopt
from experiments.benchmarks.inputs import scored, synthetic
from experiments.benchmarks.timing import Line, agree, race


def formula_line() -> Line:
    """Time the logistic loss, written as a user's formula, against the built-in one."""
    y, scores = scored(1_000_000)
    loss = partial(aucopt.pairwise_loss, y, scores)

    def ours() -> Any:
        return loss(lambda margin: np.logaddexp(0, -margin))

    theirs = partial(loss, "logistic")
    agree("formula", ours().value, theirs().value, 1e-9)
    times = race(ours, theirs, rounds=11)
    return Line(
        "a loss from its formula, 1 million scores",
        "the built-in logistic",
        times[0],
        times[1],
        at_most=2,
    )


def boosting_line() -> Line:
    """Time LightGBM with aucopt's pairwise logistic loss against LightGBM's own log loss."""
    import lightgbm

    X, y = synthetic(250_000)

    def train(objective: Any) -> Any:
        settings = {"objective": objective, "verbose": -1}
        return lightgbm.train(settings, lightgbm.Dataset(X[:200_000], y[:200_000]), 100)

    def ours() -> Any:
        return train(aucopt.boosting_objective("logistic"))

    theirs = partial(train, "binary")
    own, other = (roc_auc_score(y[200_000:], fit().predict(X[200_000:])) for fit in (ours, theirs))
    agree("boosting's test AUC", own, other, 5e-3)
    times = race(ours, theirs, rounds=9)
    work = f"LightGBM on all pairs, 200,000 rows, 100 trees (test AUC {own:.4f})"
    return Line(work, f"its log loss ({other:.4f})", times[0], times[1], at_most=1.2)


def losses() -> Iterator[Line]:
    """Yield the benchmark lines for the losses."""
    yield formula_line()
    yield boosting_line()
