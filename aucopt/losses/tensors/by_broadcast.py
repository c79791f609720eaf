"""A loss over a small batch's pairs, all formed as a matrix, which takes few GPU launches."""

from torch import Tensor

from aucopt.losses.tensors.forms import FORMS


class ByBroadcast:
    """A sum of a loss over an explicit matrix of pairs, with its first and second derivatives.

    ``shares[c, i, j]`` is the weight, in score column c, of the pair in which row i should score
    above row j.
    """

    def __init__(self, loss: str) -> None:
        self.loss = loss

    def first(self, scores: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        """Return the weighted sum of the loss over the pairs, and its gradient in the scores."""
        violations = self._violations(scores)
        value, slope, _ = FORMS[self.loss].derivatives
        return (value(violations) * shares).sum(), _net_by_row(slope(violations) * shares)

    def second(self, scores: Tensor, vector: Tensor, shares: Tensor) -> Tensor:
        """Return the product of the loss's Hessian in the scores with a vector."""
        bends = FORMS[self.loss].derivatives[2](self._violations(scores)) * shares
        return _net_by_row(bends * _differences(vector))

    def _violations(self, scores: Tensor) -> Tensor:
        """Return a matrix of how badly each pair is ordered: minus its margin, plus any shift.

        The shift is 1 for the hinges and the squared loss, and otherwise 0.
        """
        shift = FORMS[self.loss].shift
        if not shift:
            return _differences(scores)
        return _differences(scores) + shift


def _differences(values: Tensor) -> Tensor:
    return values[:, None, :] - values[:, :, None]


def _net_by_row(slopes: Tensor) -> Tensor:
    """Turn a matrix of the pairs' slopes into a gradient by row: column sums less row sums."""
    return slopes.sum(1) - slopes.sum(2)
