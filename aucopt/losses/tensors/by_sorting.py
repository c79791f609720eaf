"""A loss over all pairs of two classes on a GPU, with fixed shapes and memory linear in the rows.

The rows are sorted, and cut into blocks. Pairs inside a block are summed one by one. Between
blocks, a loss is a power of the distance plus a few decaying exponentials, and both pass from block
to block as running sums. Only distances between neighbours enter, and nothing is laid on a grid,
so neither a far score nor a wide spread costs any accuracy.
"""

import math
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import pad

from aucopt.losses.tensors.forms import FORMS, TERMS

_BLOCK = 16
# Over this distance, even a double decays to zero.
_OUT_OF_SIGHT = 750.0


class BySorting:
    """A sum of a loss over all pairs of two classes that sorts the scores and forms few pairs.

    `upper` and `lower` are the rows' weights as positives and as negatives. Like the scores, they
    have a line for each class or label.
    """

    def __init__(self, loss: str) -> None:
        self.loss = loss

    def first(self, scores: Tensor, upper: Tensor, lower: Tensor) -> tuple[Tensor, Tensor]:
        """Return the weighted sum of the loss over the pairs, and its gradient in the scores."""
        keys = self._sort_keys(scores, upper)
        (values, _), (as_lower, as_upper) = self._partner_sums(keys, upper, lower, (0, 1))
        gradient = lower * as_lower - upper * as_upper
        return (lower * values).sum().to(scores.dtype), gradient.to(scores.dtype)

    def second(self, scores: Tensor, vector: Tensor, upper: Tensor, lower: Tensor) -> Tensor:
        """Return the product of the loss's Hessian in the scores with a vector."""
        keys = self._sort_keys(scores, upper)
        # The running sums use logarithms, so the vector is shifted to be at least zero. A common
        # shift changes no margin.
        vector = vector - vector.amin(-1, keepdim=True)
        plain, moved = (
            self._partner_sums(keys, upper * factor, lower * factor, (2,))[0]
            for factor in (1, vector)
        )
        return (torch.stack([lower, upper]) * (vector * plain - moved)).sum(0).to(scores.dtype)

    def _sort_keys(self, scores: Tensor, upper: Tensor) -> Tensor:
        """Return sort keys: the scores, with the positives' lowered by any margin the loss wants.

        A pair exactly on the hinge's corner sorts as satisfied, since the derivatives there are
        those from the right.
        """
        shift = FORMS[self.loss].shift
        if not shift:
            return scores
        scores = scores.double()
        lowered = torch.nextafter(scores - shift, scores)
        return torch.where(upper > 0, lowered, scores)

    def _partner_sums(
        self, keys: Tensor, upper: Tensor, lower: Tensor, orders: Sequence[int]
    ) -> Tensor:
        """Return each row's sums of the loss's derivatives over its pairs, by sorting the scores.

        `orders` lists the derivatives that are wanted, where 0 is the loss itself. For each, the
        result has the sums as the lower row of a pair, and then as the upper row.
        """
        n_rows = keys.shape[-1]
        spare = -n_rows % _BLOCK  # Rows of no weight fill up the last block.
        keys, order = keys.sort(-1)
        keys = torch.cat([keys, keys[:, -1:].expand(-1, spare)], -1)
        upper, lower = (pad(side.gather(-1, order), (0, spare)) for side in (upper, lower))
        # With the keys negated and reversed, upper rows act as lower rows, so one pass serves both.
        keys = torch.stack([keys, -keys.flip(-1)])
        mass = torch.stack([upper, lower.flip(-1)])
        blocks = (part.unflatten(-1, (-1, _BLOCK)) for part in (keys, mass))
        sums = _sum_over_blocks(self.loss, *blocks, orders=orders).flatten(-2)
        sums = torch.stack([sums[:, 0], sums[:, 1].flip(-1)], 1)[..., :n_rows]
        return torch.empty_like(sums).scatter(-1, order.expand_as(sums), sums)


def _sum_over_blocks(loss: str, keys: Tensor, mass: Tensor, *, orders: Sequence[int]) -> Tensor:
    """Sum derivatives f of a loss over all pairs of sorted scores, without forming most pairs.

    Row i gets ``Σ_j mass[j] · f(keys[i] − keys[j])``. The last two axes of the sorted `keys` are
    blocks and the rows of a block. Only the pairs inside a block are formed.
    """
    form = FORMS[loss]
    # A block ends where the next begins.
    starts = keys[..., :1]
    ends = torch.cat([starts[..., 1:, :], keys[..., -1:, -1:]], -2)
    distances = torch.stack([keys - starts, ends - keys])
    widths = ends - starts
    powers = _earlier_powers(distances, widths, mass, form.power)
    if form.tails:
        decays = _decays_from_outside(distances, widths, mass)
        if torch.compiler.is_compiling():
            tails = _tails(loss, keys.device, keys.dtype)
        else:
            tails = _cached_tails(loss, keys.device, keys.dtype)
    differences = keys[..., :, None] - keys[..., None, :]
    found = []
    for order in orders:
        total = (form.derivatives[order](differences) * mass[..., None, :]).sum(-1)
        if order <= form.power:
            total = total + math.perm(form.power, order) * powers[form.power - order]
        if form.tails:
            decay, incoming = decays
            factors = tails[order].view(2, 1, 1, 1, TERMS, 1)
            total = total + (decay * (incoming * factors)).sum((0, -2))
        found.append(total)
    return torch.stack(found)


def _shift_to_next_block(values: Tensor) -> Tensor:
    """Shift a tensor one step along its last axis but one, filling the first step with zeros."""
    return pad(values[..., :-1, :], (0, 0, 1, 0))


def _earlier_powers(distances: Tensor, widths: Tensor, mass: Tensor, power: int) -> list[Tensor]:
    """Return the polynomial part of a pairwise loss between blocks of score-sorted rows.

    Entry k of the list, from 0 to `power`, has for each row the sum of weight times (difference in
    score)**k over the rows of earlier blocks.
    """

    def running(added: Tensor) -> Tensor:
        return _shift_to_next_block(added[..., 0].cumsum(-1)[..., None])

    inside, to_the_end = distances
    total = running(mass.sum(-1, keepdim=True))
    found = [total]
    if power >= 1:
        own = mass * to_the_end
        first = running(own.sum(-1, keepdim=True) + widths * total)
        found.append(first + inside * total)
    if power >= 2:
        own = (own * to_the_end).sum(-1, keepdim=True)
        second = running(own + widths * (2 * first + widths * total))
        found.append(second + inside * (first + found[1]))
    return found


def _decays_from_outside(distances: Tensor, widths: Tensor, mass: Tensor) -> tuple[Tensor, Tensor]:
    """Return two factors whose product sums a loss's exponential tails between blocks of rows.

    The rows are sorted by score. For each rate r, the first factor is exp(−r·distance) from a
    block's two ends to its rows. The second is the weight of all other blocks' rows, decayed
    likewise on the way to those ends.
    """
    rates = torch.arange(1, TERMS + 1, device=mass.device, dtype=mass.dtype)[:, None]
    decay = (distances[..., None, :] * -rates).exp()
    backward, forward = (decay * mass[..., None, :]).sum(-1)
    # Both directions run forward, along the last axis. Blocks are few, so doubles cost little.
    leaving = torch.stack([forward, backward.flip(-2)]).transpose(-1, -2).double()
    widths = torch.stack([widths, widths.flip(-2)]).transpose(-1, -2).double()
    way = widths.clamp(max=_OUT_OF_SIGHT).cumsum(-1) * rates
    passed = ((leaving.log() + way).logcumsumexp(-1) - way).exp()
    forward, backward = _shift_to_next_block(passed.transpose(-1, -2).to(mass.dtype))
    return decay, torch.stack([forward, backward.flip(-2)])[..., None]


def _tails(loss: str, device: torch.device, dtype: torch.dtype) -> Tensor:
    # A blocking copy would wait for the device.
    return torch.tensor(FORMS[loss].tails, dtype=dtype).to(device, non_blocking=True)


_cached_tails = cache(_tails)
