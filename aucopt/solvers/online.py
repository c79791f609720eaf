"""An online learner of a linear ranking, which keeps a random pool of past rows of each class.

Each arriving row is first scored, which extends a running AUC. It is then paired with a few pooled
rows of the other class, for one AdaGrad step. Last, it may enter its own class's pool, by reservoir
sampling.
"""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel

LOSSES = ("hinge", "logistic")
_CURVE_POINTS = 512
# These are the positions in the array of running totals.
_STEPS, _WON, _PAIRS, _CURVE_SIZE, _CURVE_STRIDE = range(5)


@kernel
def _draw(seed: Indices, below: int) -> np.int64:
    """Return a random integer from 0 up to `below`, and advance the SplitMix64 state in `seed`.

    The state is one number, so a stream that comes in batches draws the same as a whole one.
    """
    state = np.uint64(seed[0]) + np.uint64(0x9E3779B97F4A7C15)
    seed[0] = np.int64(state)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((state ^ (state >> np.uint64(31))) % np.uint64(below))


@vector_kernel
def _share_below(score: float, scores: Floats, weights: Floats) -> float:
    """Return the weighted share of `scores` below `score`, with a tie counting one half."""
    below = total = 0.0
    for k in range(len(scores)):
        below += weights[k] * ((scores[k] < score) + (scores[k] <= score))
        total += weights[k]
    return below / (2 * total)


@kernel
def _slope(loss: int, margin: float) -> float:
    """Return the derivative of the hinge (`loss` 0) or the logistic loss (1) at a margin."""
    if loss == 0:
        return -1.0 if margin < 1 else 0.0
    return -1 / (1 + np.exp(margin))


@kernel
def _extend_curve(curve: Floats, totals: Floats, rows_seen: int) -> None:
    """Append the online learner's running AUC to its learning curve, at regular intervals.

    A full curve loses every second point, and the interval doubles.
    """
    if rows_seen % totals[_CURVE_STRIDE] or not totals[_PAIRS]:
        return
    size = int(totals[_CURVE_SIZE])
    curve[size, 0], curve[size, 1] = rows_seen, totals[_WON] / totals[_PAIRS]
    size += 1
    if size == len(curve):
        size //= 2
        for k in range(size):
            curve[k, 0], curve[k, 1] = curve[2 * k + 1, 0], curve[2 * k + 1, 1]
        totals[_CURVE_STRIDE] *= 2
    totals[_CURVE_SIZE] = size


@kernel
def _learn(
    X: Floats,
    positive: Flags,
    weights: Floats,
    loss: int,
    l2: float,
    rate: float,
    partners: int,
    pool: Floats,
    pool_score: Floats,
    pool_weight: Floats,
    seen: Indices,
    mass: Floats,
    vectors: Floats,
    totals: Floats,
    curve: Floats,
    seed: Indices,
) -> None:
    """Train an online linear ranker on a batch, by one AdaGrad step for each row.

    Each row is scored, paired with stored rows of the other class, and then perhaps stored in its
    own class's pool. Every argument from `pool` on is the learner's state, changed in place.
    """
    coef, average, squared_gradients, spread = vectors[0], vectors[1], vectors[2], vectors[3]
    capacity, width = pool.shape[1], X.shape[1]
    gradient = np.empty(width)
    for i in range(len(X)):
        row, own = X[i], 1 if positive[i] else 0
        other, sign = 1 - own, 2 * own - 1
        score = 0.0
        for j in range(width):
            score += row[j] * average[j]
        seen[own] += 1
        mass[own] += weights[i]
        filled = min(seen[other], capacity)
        if filled:
            below = _share_below(score, pool_score[other, :filled], pool_weight[other, :filled])
            totals[_WON] += weights[i] * mass[other] * (below if own else 1 - below)
            totals[_PAIRS] += weights[i] * mass[other]
            # Each class steers half of the descent, however rare it is.
            emphasis = weights[i] * (seen[0] + seen[1]) / (2 * mass[own] * partners)
            emphasis *= seen[other] / mass[other]
            totals[_STEPS] += 1
            gradient[:] = 0.0
            for _ in range(partners):
                k = _draw(seed, filled)
                margin = 0.0
                for j in range(width):
                    difference = row[j] - pool[other, k, j]
                    margin += sign * difference * coef[j]
                    spread[j] += difference * difference
                pull = sign * emphasis * pool_weight[other, k] * _slope(loss, margin)
                for j in range(width):
                    gradient[j] += pull * (row[j] - pool[other, k, j])
            for j in range(width):
                squared_gradients[j] += gradient[j] ** 2
                if squared_gradients[j] > 0:
                    # AdaGrad, in units of the column's spread, so that scaling does not matter.
                    variance = spread[j] / (totals[_STEPS] * partners)
                    step = rate / np.sqrt(squared_gradients[j] * variance)
                    coef[j] = (coef[j] - step * gradient[j]) / (1 + step * l2)
                average[j] += (coef[j] - average[j]) * 2 / (totals[_STEPS] + 1)
        slot = seen[own] - 1 if seen[own] <= capacity else _draw(seed, seen[own])
        if slot < capacity:
            for j in range(width):
                pool[own, slot, j] = row[j]
            pool_score[own, slot], pool_weight[own, slot] = score, weights[i]
        _extend_curve(curve, totals, seen[0] + seen[1])


class Stream:
    """The whole state of the online pairwise learner, whose size does not grow with the stream."""

    def __init__(self, width: int, pool_size: int, seed: int) -> None:
        self._pool = np.zeros((2, pool_size, width))
        self._pool_score, self._pool_weight = np.zeros((2, 2, pool_size))
        self._seen, self._mass = np.zeros(2, np.int64), np.zeros(2)
        # The lines hold the coefficients, their average, AdaGrad's sums and the columns' spreads.
        self._vectors = np.zeros((4, width))
        self._totals = np.zeros(5)
        self._totals[_CURVE_STRIDE] = 1
        self._curve = np.zeros((_CURVE_POINTS, 2))
        self._seed = np.array([seed], np.int64)

    def learn(
        self,
        X: Floats,
        positive: Flags,
        weights: Floats,
        *,
        loss: str,
        l2: float,
        rate: float,
        partners: int,
    ) -> None:
        """Update the online ranker row by row, pairing each with stored rows of the other class.

        Each row gets `partners` such pairs.
        """
        _learn(
            X,
            positive,
            weights,
            LOSSES.index(loss),
            l2,
            rate,
            partners,
            self._pool,
            self._pool_score,
            self._pool_weight,
            self._seen,
            self._mass,
            self._vectors,
            self._totals,
            self._curve,
            self._seed,
        )

    @property
    def coef(self) -> Floats:
        """Return the online ranker's mean coefficients, with later steps weighing more."""
        return self._vectors[1].copy()

    @property
    def rows_seen(self) -> int:
        return int(self._seen.sum())

    def pooled(self) -> tuple[Floats, Flags, Floats]:
        """Return the online learner's stored sample of past rows: features, classes and weights."""
        filled = np.arange(self._pool.shape[1]) < self._seen[:, None]
        return self._pool[filled], np.nonzero(filled)[0] == 1, self._pool_weight[filled]

    def curve(self) -> Floats:
        """Return the learning curve, as pairs of the number of rows seen and the AUC so far.

        Each row counts with the score that it got before it was learnt from.
        """
        points = self._curve[: int(self._totals[_CURVE_SIZE])]
        if not self._totals[_PAIRS]:
            return points.copy()
        latest = [self.rows_seen, self._totals[_WON] / self._totals[_PAIRS]]
        return np.vstack([points[points[:, 0] < self.rows_seen], latest])
