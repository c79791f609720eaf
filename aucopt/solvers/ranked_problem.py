"""A `Problem` over grouped, ordered or censored pairs."""

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.offsets import without_large_offsets
from aucopt.losses.base import Loss, Sides
from aucopt.losses.margin import NAMED, MarginLoss
from aucopt.losses.ranked import RankedRows
from aucopt.pairs.pairs import Pairs
from aucopt.solvers.problem import MAX_HESSIAN_WIDTH, SAMPLE_FROM, Problem


class RankedProblem(Problem):
    """X is kept in the layout's order, and each of its rows is on both sides of the pairs."""

    def __init__(self, X: Matrix, pairs: Pairs, average: str, l2: float) -> None:
        self.ranked, self.average, self.l2, self.calls = RankedRows(pairs, average), average, l2, 0
        layout = self.ranked.layout
        X = X[layout.order]
        if isinstance(X, np.ndarray) and len(layout.starts) > 2:
            X -= X[layout.starts[layout.group]]  # What a group's rows share changes no margin.
        self.X = without_large_offsets(X)
        every = np.arange(X.shape[0])
        self.rows, self.weights = Sides(every, every), self.ranked.shares
        self.has_hessian = isinstance(X, np.ndarray) and X.shape[1] <= MAX_HESSIAN_WIDTH

    def sample(self) -> "Problem | None":
        """An eighth of the groups if they are many, and otherwise of the rows."""
        layout, (n_rows, width) = self.ranked.layout, self.X.shape
        if n_rows < max(SAMPLE_FROM, 400 * width):
            return None
        unit = layout.group if layout.has_pairs.sum() >= 800 else self.rows.pos
        kept = np.flatnonzero(np.random.default_rng(0).random(unit[-1] + 1)[unit] < 1 / 8)
        leads, weights = layout.leading[kept] > 0, layout.weights[kept]
        pairs = Pairs(layout.level[kept], leads, layout.group[kept], weights)
        if not len(kept) or np.count_nonzero(pairs.sides()[0]) < 500:
            return None
        return RankedProblem(self.X[kept], pairs, self.average, self.l2)

    def summed(self, loss: MarginLoss, width: float = 0.0) -> Loss:
        return self.ranked.summed(loss, width)

    def smoothed_hinge(self, width: float) -> Loss:
        return self.summed(NAMED["hinge"], width)

    def scores(self, coef: Floats) -> Sides[Floats]:
        scores = self.X @ coef
        return Sides(scores, scores)

    def _by_row(self, vector: Sides[Floats]) -> Floats:
        return vector.pos + vector.neg
