"""Benchmarks of a loss that is given as a formula, and of the pairwise loss inside LightGBM."""

from collections.abc import Iterator
from functools import partial
from time import process_time
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.losses.base import Sides
from aucopt.losses.by_row import Classes
from aucopt.losses.kernels.direct import DirectSum, choose_step
from aucopt.losses.kernels.one_block import OneBlockSum
from experiments.benchmarks.inputs import scored, synthetic
from experiments.benchmarks.timing import Line, agree, race

KINKED = {
    "max(0, 1 − m)³": aucopt.MarginLoss(lambda m: np.maximum(0, 1 - m) ** 3, [1]),
    "max(0, 1 − m)^1.5": aucopt.MarginLoss(lambda m: np.maximum(0, 1 - m) ** 1.5, [1]),
    "the logistic loss clipped at 2": aucopt.MarginLoss(
        lambda m: np.minimum(np.logaddexp(0, -m), 2)
    ),
    "distance-weighted discrimination": aucopt.MarginLoss(
        lambda m: np.where(m < 0.5, 1 - m, 1 / (4 * m)), [0.5]
    ),
}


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


def direct_sum_line(name: str) -> Line:
    """Time a loss with kinks, summed by its polynomial pieces, against its sum pair by pair."""
    y, scores = scored(5_000)
    loss, classes = KINKED[name], Classes(y == 1, None)
    sides = Sides(*(scores[rows] for rows in classes.rows))
    direct = DirectSum(loss.formula, choose_step(loss.formula, -4, 4))
    ours = partial(aucopt.pairwise_loss, y, scores, loss)
    theirs = partial(OneBlockSum, sides, classes.shares, direct)
    agree(name, ours().value, theirs().value, 1e-9)
    times = race(ours, theirs, rounds=3, clock=process_time)
    millions = len(sides.pos) * len(sides.neg) / 1e6
    peer = f"the direct sum of {millions:.1f} million pairs"
    return Line(f"{name}, 5,000 scores", peer, times[0], times[1], faster=10)


def sort_line(name: str) -> Line:
    """Time a loss with kinks on a million scores against sorting those scores."""
    y, scores = scored(1_000_000)
    ours = partial(aucopt.pairwise_loss, y, scores, KINKED[name])
    ours()
    times = race(ours, lambda: scores[np.argsort(scores)], rounds=3, clock=process_time)
    return Line(f"{name}, 1 million scores", "NumPy's argsort and gather", times[0], times[1])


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


def kinks() -> Iterator[Line]:
    """Yield the benchmark lines for losses with kinks, in processor time."""
    yield from map(direct_sum_line, KINKED)
    yield from map(sort_line, KINKED)


def losses() -> Iterator[Line]:
    """Yield the benchmark lines for the losses."""
    yield formula_line()
    yield boosting_line()
