"""The interface between the solvers and the sums of a loss over all pairs."""

from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from aucopt.core.arrays import Floats, Indices

Item = TypeVar("Item")


class Sides(NamedTuple, Generic[Item]):
    """Two values: `pos` for the positive or upper rows of the pairs, and `neg` for the others."""

    pos: Item
    neg: Item


class PairSum(Protocol):
    """A loss summed over all pairs at given scores, with its derivatives in the scores.

    The value is ``Σ a_i b_j loss(s_i − t_j)``, for the positives' scores s and weights a, and the
    negatives' scores t and weights b. The pairs' weights sum to one. With
    ``h_ij = a_i b_j loss''(s_i − t_j)``, the Hessian in the scores has `curvature` on its diagonal
    and −h between the classes.
    """

    @property
    def value(self) -> float: ...

    gradient: Sides[Floats]
    curvature: Sides[Floats]

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        """Multiply a vector by the pairwise loss's second derivatives, in both directions.

        With h the positives-by-negatives matrix of those derivatives, the results are
        ``h @ vector.neg`` and ``h.T @ vector.pos``.
        """

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        """Return the term of a linear model's Hessian that links positive and negative rows.

        It is ``X[rows.pos].T @ h @ X[rows.neg]``, where h holds the pairs' weighted second
        derivatives of the loss.
        """


# A function of the scores and the weights that sums a loss over all pairs.
Loss: TypeAlias = Callable[[Sides[Floats], Sides[Floats]], PairSum]


def hessian_product(pairs: PairSum, vector: Sides[Floats]) -> Sides[Floats]:
    """Return the product of a pairwise loss's Hessian in the scores with a vector."""
    coupled = pairs.couple(vector)
    return Sides(
        pairs.curvature.pos * vector.pos - coupled.pos,
        pairs.curvature.neg * vector.neg - coupled.neg,
    )


def cross_by_columns(couple: Callable[[Floats], Floats], X: Floats, rows: Sides[Indices]) -> Floats:
    """Return the term of a linear model's Hessian that links positive and negative rows.

    This computes `PairSum.cross` one feature column at a time. `couple` multiplies a vector over
    the negative rows by the pairs' second derivatives.
    """
    coupled = np.array([couple(column.take(rows.neg)) for column in X.T])
    return (coupled @ X.take(rows.pos, axis=0)).T


def class_shares(weights: Floats | None, rows: Indices) -> Floats:
    """Return the sample weights of the given rows, scaled to sum to one."""
    if weights is None:
        return np.full(len(rows), 1 / len(rows))
    relative = weights[rows] / weights[rows].max()
    return relative / relative.sum()
