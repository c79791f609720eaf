"""J(w) = pairwise loss of X·w + (l2/2)·|w|², with its gradient and its Newton systems."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.compiled import vector_kernel
from aucopt.losses.base import Loss, PairSum, Sides, hessian_product

# Wider tables are solved by conjugate gradients, without a d×d matrix.
MAX_HESSIAN_WIDTH = 500
# Beyond this many rows, a fit on a sample supplies the starting point.
SAMPLE_FROM = 80_000
_BLOCK_CELLS = 1 << 16
_RIDGE = 1e-13

Solve = Callable[[Floats], Floats]


@dataclass
class Point:
    coef: Floats
    value: float
    gradient: Floats
    total: PairSum


@vector_kernel
def _scaled_rows(X: Floats, curvature: Floats, out: Floats) -> int:
    count = 0
    for i in range(len(X)):
        if curvature[i] > 0:
            root = np.sqrt(curvature[i])
            for j in range(X.shape[1]):
                out[count, j] = root * X[i, j]
            count += 1
    return count


class Problem:
    def __init__(self, X: Matrix, positive: Flags, weights: Floats | None, l2: float) -> None:
        self.X: Matrix = _without_large_offsets(X) if isinstance(X, np.ndarray) else X
        self.l2 = l2
        self.calls = 0
        self.rows: Sides[Indices] = Sides(np.flatnonzero(positive), np.flatnonzero(~positive))
        self.weights = Sides(*(_normalised(weights, rows) for rows in self.rows))
        self.has_hessian = isinstance(X, np.ndarray) and X.shape[1] <= MAX_HESSIAN_WIDTH

    def sample(self) -> "Problem | None":
        """The same problem on an eighth of the rows, if that makes a cheap and close start."""
        n_rows, width = self.X.shape
        if n_rows < max(SAMPLE_FROM, 400 * width):
            return None
        rng = np.random.default_rng(0)
        rows, weights = [], []
        for side, side_weights in zip(self.rows, self.weights, strict=True):
            kept = rng.random(len(side)) < max(1 / 8, 4000 / len(side))
            rows.append(side[kept])
            weights.append(side_weights[kept])
        positive = np.arange(len(rows[0]) + len(rows[1])) < len(rows[0])
        return Problem(self.X[np.concatenate(rows)], positive, np.concatenate(weights), self.l2)

    def scores(self, coef: Floats) -> Sides[Floats]:
        scores = self.X @ coef
        return Sides(scores.take(self.rows.pos), scores.take(self.rows.neg))

    def _by_row(self, vector: Sides[Floats]) -> Floats:
        merged = np.empty(self.X.shape[0])
        merged[self.rows.pos], merged[self.rows.neg] = vector
        return merged

    def to_features(self, vector: Sides[Floats]) -> Floats:
        """``X.T @ vector``."""
        return self._by_row(vector) @ self.X

    def evaluate(self, loss: Loss, coef: Floats) -> Point:
        self.calls += 1
        total = loss(self.scores(coef), self.weights)
        value = total.value + self.l2 / 2 * float(coef @ coef)
        return Point(coef, value, self.to_features(total.gradient) + self.l2 * coef, total)

    def inverse_hessian(self, total: PairSum) -> Solve:
        """A function that solves the Newton system at `total` for any right-hand side."""
        if not self.has_hessian:
            return lambda target: self._conjugate_gradients(total, target)
        gram = self._gram(self._by_row(total.curvature))
        cross = total.cross(self.X, self.rows)
        diagonal = gram.diagonal() + self.l2
        scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
        hessian = (gram - cross - cross.T) * scale * scale[:, None]
        hessian[np.diag_indices_from(hessian)] += self.l2 * scale**2 + _RIDGE
        root = _inverse_root(hessian) * scale
        return lambda target: root @ target @ root

    def _gram(self, curvature: Floats) -> Floats:
        n_rows, width = self.X.shape
        block = max(_BLOCK_CELLS // width, 1024)
        buffer = np.empty((min(block, n_rows), width))
        gram = np.zeros((width, width))
        for start in range(0, n_rows, block):
            span = slice(start, start + block)
            scaled = buffer[: _scaled_rows(self.X[span], curvature[span], buffer)]
            gram += scaled.T @ scaled
        return gram

    @cached_property
    def _squares(self) -> Matrix:
        return self.X.power(2)

    def _conjugate_gradients(self, total: PairSum, target: Floats) -> Floats:
        curvature = self._by_row(total.curvature)
        if isinstance(self.X, np.ndarray):
            diagonal = np.einsum("i,ij,ij->j", curvature, self.X, self.X) + self.l2
        else:
            diagonal = curvature @ self._squares + self.l2
        diagonal[diagonal <= 0] = 1.0
        solution, residual = np.zeros(len(target)), target.copy()
        direction = residual / diagonal
        size = start_size = residual @ direction
        for _ in range(1000):
            if size <= 1e-3 * start_size:
                break
            image = self.to_features(hessian_product(total, self.scores(direction)))
            image += self.l2 * direction
            if (bend := direction @ image) <= 0:
                return solution if solution.any() else direction
            solution += size / bend * direction
            residual -= size / bend * image
            preconditioned = residual / diagonal
            size, previous = residual @ preconditioned, size
            direction = preconditioned + size / previous * direction
        return solution


def _inverse_root(hessian: Floats) -> Floats:
    """R with ``R.T @ R`` the inverse, even if rounding has pushed an eigenvalue below zero."""
    try:
        return np.linalg.inv(np.linalg.cholesky(hessian))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(hessian)
        return (vectors / np.sqrt(np.maximum(np.abs(values), _RIDGE))).T


def _normalised(weights: Floats | None, rows: Indices) -> Floats:
    if weights is None:
        return np.full(len(rows), 1 / len(rows))
    relative = weights[rows] / weights[rows].max()
    return relative / relative.sum()


def _without_large_offsets(X: Floats) -> Floats:
    """Centre X, which changes no margin, if a column's offset would swamp its variation."""
    sample = X[:: max(1, len(X) // 200)]
    centre = sample[0]
    suspect = np.flatnonzero(np.abs(centre) > 1000 * np.ptp(sample, axis=0))
    # A rare indicator looks constant in the sample.
    if any(abs(centre[j]) > 1000 * np.ptp(X[:, j]) for j in suspect):
        return X - centre
    return X
