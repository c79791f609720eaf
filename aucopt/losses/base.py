"""What a solver may ask of a pairwise loss."""

from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from aucopt.core.arrays import Floats, Indices

Item = TypeVar("Item")


class Sides(NamedTuple, Generic[Item]):
    """One thing for the positive rows and one for the negative rows."""

    pos: Item
    neg: Item


class PairSum(Protocol):
    """``Σ a_i b_j loss(s_i − t_j)`` at one pair of score vectors, with its derivatives.

    The weights a and b each sum to one. With ``h_ij = a_i b_j loss''(s_i − t_j)``, the Hessian
    in the scores has `curvature` on its diagonal and −h between the classes.
    """

    @property
    def value(self) -> float: ...

    gradient: Sides[Floats]
    curvature: Sides[Floats]

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        """``h @ vector.neg`` and ``h.T @ vector.pos``."""

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        """``X[rows.pos].T @ h @ X[rows.neg]``."""


# Takes scores and weights.
Loss: TypeAlias = Callable[[Sides[Floats], Sides[Floats]], PairSum]


def hessian_product(pairs: PairSum, vector: Sides[Floats]) -> Sides[Floats]:
    coupled = pairs.couple(vector)
    return Sides(
        pairs.curvature.pos * vector.pos - coupled.pos,
        pairs.curvature.neg * vector.neg - coupled.neg,
    )


def cross_by_columns(couple: Callable[[Floats], Floats], X: Floats, rows: Sides[Indices]) -> Floats:
    """`PairSum.cross` from a function that gives ``h @ vector``."""
    coupled = np.array([couple(column.take(rows.neg)) for column in X.T])
    return (coupled @ X.take(rows.pos, axis=0)).T


def class_shares(weights: Floats | None, rows: Indices) -> Floats:
    """The weights of one class's rows, summing to one."""
    if weights is None:
        return np.full(len(rows), 1 / len(rows))
    relative = weights[rows] / weights[rows].max()
    return relative / relative.sum()
