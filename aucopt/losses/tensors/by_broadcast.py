"""A loss over the pairs of a small batch, each one formed. That takes the fewest launches."""

from torch import Tensor

from aucopt.losses.tensors.forms import FORMS


class ByBroadcast:
    """``shares[c, i, j]`` is the share of the pair in which row i should score above row j."""

    def __init__(self, loss: str) -> None:
        self.loss = loss

    def first(self, scores: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        wrong, (value, slope, _) = self._wrong(scores), FORMS[self.loss].derivatives
        return (value(wrong) * shares).sum(), _by_row(slope(wrong) * shares)

    def second(self, scores: Tensor, vector: Tensor, shares: Tensor) -> Tensor:
        bends = FORMS[self.loss].derivatives[2](self._wrong(scores)) * shares
        return _by_row(bends * _differences(vector))

    def _wrong(self, scores: Tensor) -> Tensor:
        if not (shift := FORMS[self.loss].shift):
            return _differences(scores)
        return _differences(scores) + shift


def _differences(values: Tensor) -> Tensor:
    return values[:, None, :] - values[:, :, None]


def _by_row(slopes: Tensor) -> Tensor:
    return slopes.sum(1) - slopes.sum(2)
