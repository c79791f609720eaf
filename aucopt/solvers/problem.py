"""The objective of a linear ranker, with its gradient and solvers for its Newton systems.

The objective is J(w) = the pairwise loss of the scores X·w, plus (l2/2)·|w|².
"""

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

# A function that multiplies a vector by the inverse Hessian.
Solve = Callable[[Floats], Floats]


@dataclass
class Point:
    """A solver's coefficients, with the objective's value, gradient and `PairSum` there."""

    coef: Floats
    value: float
    gradient: Floats
    pairs: PairSum


@vector_kernel
def _scaled_rows(X: Floats, curvature: Floats, out: Floats) -> int:
    """Write the rows of X, each times the root of its curvature, to `out`, for a Gram matrix.

    Rows without positive curvature are skipped. Return the number of rows written.
    """
    count = 0
    for i in range(len(X)):
        if curvature[i] > 0:
            root = np.sqrt(curvature[i])
            for j in range(X.shape[1]):
                out[count, j] = root * X[i, j]
            count += 1
    return count


class Problem:
    """The L2-penalised objective of a linear score on two classes, for any pairwise loss.

    `calls` counts the evaluations. `has_hessian` says whether X is dense and narrow enough to form
    the Hessian, and otherwise Newton systems are solved by conjugate gradients.
    """

    def __init__(self, X: Matrix, positive: Flags, weights: Floats | None, l2: float) -> None:
        self.X: Matrix = without_large_offsets(X)
        self.l2 = l2
        self.calls = 0
        self.rows: Sides[Indices] = Sides(np.flatnonzero(positive), np.flatnonzero(~positive))
        self.weights = Sides(*(class_shares(weights, rows) for rows in self.rows))
        self.has_hessian = isinstance(X, np.ndarray) and X.shape[1] <= MAX_HESSIAN_WIDTH

    def sample(self) -> "Problem | None":
        """Return this fitting problem on a random sample of the rows, or None for a small table.

        The sample is an eighth of each class, or about 4,000 rows if that is more. Its fit is a
        cheap and close start for the whole fit.
        """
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
        """Return a function from scores and weights to a loss's `PairSum` over all training pairs.

        Any corners of the loss, such as the hinge's, are smoothed over margins of that `width`.
        """
        return summed(loss, width)

    def smoothed_hinge(self, width: float) -> Loss:
        """Return a function from scores and weights to the smoothed hinge loss over all pairs.

        The corner is rounded over `width`. The function's results also have the methods `hinge`,
        for the exact loss, and `least_margin`.
        """
        return partial(smoothed_hinge, width=width)

    def scores(self, coef: Floats) -> Sides[Floats]:
        """Return the linear scores of the positive rows and of the negative rows."""
        scores = self.X @ coef
        return Sides(scores.take(self.rows.pos), scores.take(self.rows.neg))

    def spread(self, coef: Floats) -> float:
        """Return the standard deviation of the linear scores, weighing both classes equally."""
        scores, weights = np.concatenate(self.scores(coef)), np.concatenate(self.weights) / 2
        return float(np.sqrt(weights @ (scores - weights @ scores) ** 2))

    def _merge_sides(self, vector: Sides[Floats]) -> Floats:
        merged = np.empty(self.X.shape[0])
        merged[self.rows.pos], merged[self.rows.neg] = vector
        return merged

    def to_features(self, vector: Sides[Floats]) -> Floats:
        """Return ``X.T @ vector``: the gradient in the coefficients, from that in the scores."""
        return self._merge_sides(vector) @ self.X

    def with_l2(self, l2: float) -> "Problem":
        """Return a copy of the problem with another L2 penalty, which shares the same rows."""
        changed = copy(self)
        changed.l2 = l2
        return changed

    def of_columns(self, columns: Indices) -> "Problem":
        """Return a copy of the problem that has only the given columns of the feature matrix."""
        if len(columns) == self.X.shape[1] and len(columns) > _MOST_EXACT_COLUMNS:
            return self
        part = copy(self)
        vars(part).pop("_squares", None)
        X = self.X[:, columns]
        if sparse.issparse(X) and len(columns) <= _MOST_EXACT_COLUMNS:
            X = X.toarray()
        else:
            X = dense_if_narrow(X)
        part.X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
        part.has_hessian = isinstance(X, np.ndarray) and len(columns) <= MAX_HESSIAN_WIDTH
        return part

    def evaluate(self, loss: Loss, coef: Floats) -> Point:
        """Return the penalised loss and its gradient at the given coefficients."""
        self.calls += 1
        pairs = loss(self.scores(coef), self.weights)
        value = pairs.value + self.l2 / 2 * float(coef @ coef)
        return Point(coef, value, self.to_features(pairs.gradient) + self.l2 * coef, pairs)

    def times_hessian(self, pairs: PairSum, vector: Floats) -> Floats:
        """Return the product of the objective's Hessian with a vector, without forming it."""
        return self.to_features(hessian_product(pairs, self.scores(vector))) + self.l2 * vector

    def scaled_hessian(self, pairs: PairSum) -> tuple[Floats, Floats]:
        """Return the objective's Hessian rescaled to a diagonal near 1, and the scaling factors."""
        gram = self._gram(self._merge_sides(pairs.curvature))
        cross = pairs.cross(self.X, self.rows)
        diagonal = gram.diagonal() + self.l2
        scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
        hessian = (gram - cross - cross.T) * scale * scale[:, None]
        hessian[np.diag_indices_from(hessian)] += self.l2 * scale**2 + _RIDGE
        return hessian, scale

    def inverse_hessian(self, pairs: PairSum, within: float | None = None) -> Solve:
        """Return a function that multiplies any vector by the objective's inverse Hessian.

        `pairs` is the loss's `PairSum` at the current coefficients. Wide or sparse tables use
        conjugate gradients. Their result is rough, unless `within` bounds the error that is allowed
        in the Newton decrement.
        """
        if not self.has_hessian:
            scale = self.diagonal_scale(pairs)
            rtol, atol = 0.03, 0.0
            if within is not None:  # A residual r hides a decrement of at most |r|²/l2.
                rtol, atol = 1e-7, np.sqrt(within * self.l2) * scale.min()
            return partial(
                self._conjugate_gradients, pairs, self._preconditioner(pairs, scale), rtol, atol
            )
        hessian, scale = self.scaled_hessian(pairs)
        root = inverse_root(hessian)
        blurred = np.abs(root).max() > _ILL_CONDITIONED and self.l2 > 0
        root *= scale
        if blurred:  # Forming the matrix rounded away a difference of nearly equal columns.
            return partial(self._conjugate_gradients, pairs, root, 1e-3, 0.0)
        return lambda target: root @ target @ root

    def _gram(self, curvature: Floats) -> Floats:
        """Return ``X.T @ diag(curvature) @ X``, computed in blocks of rows to save memory."""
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
        """Return a preconditioner: roughly 1 over the root of the Hessian's diagonal."""
        curvature = self._merge_sides(pairs.curvature)
        if isinstance(self.X, np.ndarray):
            squares = np.einsum("i,ij,ij->j", curvature, self.X, self.X)
        else:
            squares = curvature @ self._squares
        # Only differences between rows bend the loss, so a column counts by its variance.
        centred = squares - (curvature @ self.X) ** 2 / (curvature.sum() or 1.0)
        diagonal = np.maximum(centred, 1e-10 * squares) + self.l2
        return 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))

    def _preconditioner(self, pairs: PairSum, scale: Floats) -> Matrix:
        """Return a preconditioner for conjugate gradients, mostly from the Hessian's diagonal.

        It is exact among the few columns of far larger scale. Those are often nearly equal, as two
        timestamps are, which no diagonal can express.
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
        """Return the inverse Hessian times `target`, by preconditioned conjugate gradients.

        ``root.T @ root`` approximates the inverse. If the solve fails, that approximation is used.
        """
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
    """Return a matrix R for which ``R.T @ R`` is the inverse of a Hessian.

    This works even if rounding has pushed an eigenvalue below zero.
    """
    try:
        return np.linalg.inv(np.linalg.cholesky(hessian))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(hessian)
        return (vectors / np.sqrt(np.maximum(np.abs(values), _RIDGE))).T


def dense_if_narrow(X: Matrix) -> Matrix:
    """Convert a sparse matrix to a dense array if it is small, or narrow enough for a Hessian."""
    if isinstance(X, np.ndarray):
        return X
    cells = X.shape[0] * X.shape[1]
    narrow = X.shape[1] <= MAX_HESSIAN_WIDTH and cells <= max(20_000_000, 4 * X.nnz)
    return X.toarray() if narrow or cells <= 20_000 else X


class RankedProblem(Problem):
    """The L2-penalised objective of a linear score on grouped, ordered or censored pairs.

    X is kept in order of group and then of rank. Any row can be the upper or the lower row of a
    pair, so both sides list every row.
    """

    def __init__(self, X: Matrix, pairs: Pairs, average: str, l2: float) -> None:
        self.ranked = RankedRows(pairs, average)
        self.average = average
        self.l2 = l2
        self.calls = 0
        layout = self.ranked.layout
        X = X[layout.order]
        if isinstance(X, np.ndarray) and len(layout.starts) > 2:
            X -= X[layout.starts[layout.group]]  # What a group's rows share changes no margin.
        self.X = without_large_offsets(X)
        every = np.arange(X.shape[0])
        self.rows = Sides(every, every)
        self.weights = self.ranked.shares
        self.has_hessian = isinstance(X, np.ndarray) and X.shape[1] <= MAX_HESSIAN_WIDTH

    def sample(self) -> "Problem | None":
        """Return this fitting problem on a random eighth of the groups or rows, as a warm start.

        Return None if the table is small, or the sample has too few pairs.
        """
        layout = self.ranked.layout
        n_rows, width = self.X.shape
        if n_rows < max(SAMPLE_FROM, 400 * width):
            return None
        # Whole groups are drawn if there are many, and otherwise single rows.
        unit = layout.group if layout.has_pairs.sum() >= 800 else self.rows.pos
        kept = np.flatnonzero(np.random.default_rng(0).random(unit[-1] + 1)[unit] < 1 / 8)
        leads = layout.leading[kept] > 0
        pairs = Pairs(layout.level[kept], leads, layout.group[kept], layout.weights[kept])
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

    def _merge_sides(self, vector: Sides[Floats]) -> Floats:
        return vector.pos + vector.neg
