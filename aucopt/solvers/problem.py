"""J(w) = pairwise loss of X·w + (l2/2)·|w|², with its gradient and its Newton systems."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.compiled import vector_kernel
from aucopt.core.linear import without_large_offsets
from aucopt.losses.base import Loss, PairSum, Sides, class_shares, hessian_product
from aucopt.losses.kernels.ramp import smoothed_hinge
from aucopt.losses.margin import NAMED, MarginLoss, summed
from aucopt.losses.ranked import RankedRows
from aucopt.pairs.pairs import Pairs

# Wider tables are solved by conjugate gradients, without a d×d matrix.
MAX_HESSIAN_WIDTH = 500
# Beyond this many rows, a fit on a sample supplies the starting point.
SAMPLE_FROM = 80_000
_BLOCK_CELLS = 1 << 16
_RIDGE = 1e-13
_MOST_EXACT_COLUMNS = 16
# An entry of the inverse root this large means an eigenvalue near the ridge.
_ILL_CONDITIONED = 3e5

Solve = Callable[[Floats], Floats]


@dataclass
class Point:
    coef: Floats
    value: float
    gradient: Floats
    pairs: PairSum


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
        self.X: Matrix = without_large_offsets(X)
        self.l2 = l2
        self.calls = 0
        self.rows: Sides[Indices] = Sides(np.flatnonzero(positive), np.flatnonzero(~positive))
        self.weights = Sides(*(class_shares(weights, rows) for rows in self.rows))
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

    def summed(self, loss: MarginLoss, width: float = 0.0) -> Loss:
        """The loss's sum over these pairs, with any corners rounded over `width`."""
        return summed(loss, width)

    def smoothed_hinge(self, width: float) -> Loss:
        """Its sums also have `hinge` and `least_margin`."""
        return partial(smoothed_hinge, width=width)

    def scores(self, coef: Floats) -> Sides[Floats]:
        scores = self.X @ coef
        return Sides(scores.take(self.rows.pos), scores.take(self.rows.neg))

    def spread(self, coef: Floats) -> float:
        """The standard deviation of the scores, with the two classes weighing the same."""
        scores, weights = np.concatenate(self.scores(coef)), np.concatenate(self.weights) / 2
        return float(np.sqrt(weights @ (scores - weights @ scores) ** 2))

    def _by_row(self, vector: Sides[Floats]) -> Floats:
        merged = np.empty(self.X.shape[0])
        merged[self.rows.pos], merged[self.rows.neg] = vector
        return merged

    def to_features(self, vector: Sides[Floats]) -> Floats:
        """``X.T @ vector``."""
        return self._by_row(vector) @ self.X

    def with_l2(self, l2: float) -> "Problem":
        """The same rows, not copied, under another penalty."""
        changed = copy(self)
        changed.l2 = l2
        return changed

    def of_columns(self, columns: Indices) -> "Problem":
        """The problem in some of the coefficients, for a Newton system."""
        if len(columns) == self.X.shape[1] > _MOST_EXACT_COLUMNS:
            return self
        part = copy(self)
        vars(part).pop("_squares", None)
        X = self.X[:, columns]
        X = (
            X.toarray()
            if sparse.issparse(X) and len(columns) <= _MOST_EXACT_COLUMNS
            else dense_if_narrow(X)
        )
        part.X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
        part.has_hessian = isinstance(X, np.ndarray) and len(columns) <= MAX_HESSIAN_WIDTH
        return part

    def evaluate(self, loss: Loss, coef: Floats) -> Point:
        self.calls += 1
        pairs = loss(self.scores(coef), self.weights)
        value = pairs.value + self.l2 / 2 * float(coef @ coef)
        return Point(coef, value, self.to_features(pairs.gradient) + self.l2 * coef, pairs)

    def times_hessian(self, pairs: PairSum, vector: Floats) -> Floats:
        return self.to_features(hessian_product(pairs, self.scores(vector))) + self.l2 * vector

    def scaled_hessian(self, pairs: PairSum) -> tuple[Floats, Floats]:
        """``scale · H · scale``, whose diagonal is near one, and `scale`."""
        gram = self._gram(self._by_row(pairs.curvature))
        cross = pairs.cross(self.X, self.rows)
        diagonal = gram.diagonal() + self.l2
        scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
        hessian = (gram - cross - cross.T) * scale * scale[:, None]
        hessian[np.diag_indices_from(hessian)] += self.l2 * scale**2 + _RIDGE
        return hessian, scale

    def inverse_hessian(self, pairs: PairSum, within: float | None = None) -> Solve:
        """A function that solves the Newton system at `pairs` for any right-hand side.

        Without a Hessian the solution is rough, unless the decrement is needed `within` a bound.
        """
        if not self.has_hessian:
            scale = self.diagonal_scale(pairs)
            rtol, atol = 0.03, 0.0
            if within is not None:  # A residual r hides a decrement of at most |r|²/l2.
                rtol, atol = 1e-7, np.sqrt(within * self.l2) * scale.min()
            return partial(
                self._conjugate_gradients, pairs, self._rough_root(pairs, scale), rtol, atol
            )
        hessian, scale = self.scaled_hessian(pairs)
        root = inverse_root(hessian)
        blurred = np.abs(root).max() > _ILL_CONDITIONED and self.l2 > 0
        root *= scale
        if blurred:  # Forming the matrix rounded away a difference of nearly equal columns.
            return partial(self._conjugate_gradients, pairs, root, 1e-3, 0.0)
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

    def diagonal_scale(self, pairs: PairSum) -> Floats:
        """One over the root of the Hessian's diagonal, roughly."""
        curvature = self._by_row(pairs.curvature)
        if isinstance(self.X, np.ndarray):
            squares = np.einsum("i,ij,ij->j", curvature, self.X, self.X)
        else:
            squares = curvature @ self._squares
        # Only differences between rows bend the loss, so a column counts by its variance.
        centred = squares - (curvature @ self.X) ** 2 / (curvature.sum() or 1.0)
        diagonal = np.maximum(centred, 1e-10 * squares) + self.l2
        return 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))

    def _rough_root(self, pairs: PairSum, scale: Floats) -> Matrix:
        """A preconditioner: the diagonal, but exact among the few columns of far larger scale.

        Those are often nearly equal, as two timestamps are, which no diagonal can express.
        """
        large = np.flatnonzero(scale < np.median(scale) / 100)
        if len(large) < 2:
            return sparse.diags_array(scale)
        large = large[np.argsort(scale[large])[:_MOST_EXACT_COLUMNS]]
        hessian, block_scale = self.of_columns(large).scaled_hessian(pairs)
        block = inverse_root(hessian) * block_scale - np.diag(scale[large])
        cells = (block.ravel(), (large.repeat(len(large)), np.tile(large, len(large))))
        return sparse.diags_array(scale) + sparse.csr_array(cells, (len(scale), len(scale)))

    def _conjugate_gradients(
        self, pairs: PairSum, root: Matrix, rtol: float, atol: float, target: Floats
    ) -> Floats:
        """Solve in the coordinates of `root`, in which the residual's length means something."""
        back = root.T
        system = LinearOperator(
            root.shape, lambda vector: root @ self.times_hessian(pairs, back @ vector), dtype=float
        )
        most = 1000 if not self.has_hessian else 20
        with np.errstate(all="ignore"):
            solution = back @ cg(system, root @ target, rtol=rtol, atol=atol, maxiter=most)[0]
        # With no penalty the system can be singular, and the solution then points nowhere.
        usable = np.isfinite(solution).all() and solution @ target >= 0
        return solution if usable else back @ (root @ target)


def inverse_root(hessian: Floats) -> Floats:
    """R with ``R.T @ R`` the inverse, even if rounding has pushed an eigenvalue below zero."""
    try:
        return np.linalg.inv(np.linalg.cholesky(hessian))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(hessian)
        return (vectors / np.sqrt(np.maximum(np.abs(values), _RIDGE))).T


def dense_if_narrow(X: Matrix) -> Matrix:
    """A sparse table as an array, where that is cheap and allows exact Newton steps."""
    if isinstance(X, np.ndarray):
        return X
    cells = X.shape[0] * X.shape[1]
    narrow = X.shape[1] <= MAX_HESSIAN_WIDTH and cells <= max(20_000_000, 4 * X.nnz)
    return X.toarray() if narrow or cells <= 20_000 else X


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
