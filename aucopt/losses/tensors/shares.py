"""From labels on a device to each row's or pair's share of the mean, with no value read."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor


class Classes(NamedTuple):
    """`sides` has the shares of the positive rows and of the negative ones, for each column.

    `columns` has each column's share of the mean. Rows that are not `counted` are left out, and the
    labels and weights are `sound` if all are allowed.
    """

    sides: Tensor
    columns: Tensor
    counted: Tensor
    sound: Tensor


def _known(y: Tensor, ignore_index: int | None) -> Tensor:
    if y.dtype == torch.bool:
        return torch.ones_like(y)
    if y.is_floating_point():
        return ~y.isnan() if ignore_index is None else ~y.isnan() & (y != ignore_index)
    return y.long() != ignore_index  # A narrow type would wrap the index around.


def _relative(weights: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """At most 1, so that their products cannot overflow; and whether they are allowed."""
    weights = weights.to(torch.promote_types(weights.dtype, dtype))
    sound = (weights.isfinite() & (weights >= 0)).all()
    return _over(weights, weights.max()).to(dtype), sound


def _over(part: Tensor, whole: Tensor) -> Tensor:
    return part / torch.where(whole > 0, whole, 1)


def class_shares(
    scores: Tensor, y: Tensor, weights: Tensor | None, ignore_index: int, multi_class: str
) -> Classes:
    """`scores` have a line for each column. `y` has one too, or else each row's class."""
    known = _known(y, ignore_index)
    if y.ndim == 2:
        positive = (y == 1) & known
        sound = (positive | (y == 0) | ~known).all()
    else:
        positive = (y == torch.arange(len(scores), device=y.device)[:, None]) & known
        sound = (positive.any(0) | ~known).all()
    sides = torch.stack([positive, known & ~positive]).to(scores.dtype)
    if weights is not None:
        weights, allowed = _relative(weights, scores.dtype)
        sides, known, sound = sides * weights, known & (weights > 0), sound & allowed
    if multi_class == "ovo":  # Each other class weighs the same.
        sides = _over(sides, (positive * sides[0].sum(-1, keepdim=True)).sum(0))
    totals = sides.sum(-1, keepdim=True)
    has_pairs = (totals > 0).all(0).to(scores.dtype)
    return Classes(_over(sides, totals), _over(has_pairs, has_pairs.sum()), known, sound)


def pair_shares(
    scores: Tensor, y: Tensor, weights: Tensor | None, within: Tensor | None, event: Tensor | None,
    ignore_index: int, binary: bool,
) -> tuple[Tensor, Tensor, Tensor]:  # fmt: skip
    """Of each pair under any rule; the rows that are counted; and whether the input is sound."""
    counted = _known(y, None if y.is_floating_point() and not binary else ignore_index)
    mass, sound = counted.to(scores.dtype), ~y.isinf().any()
    if weights is not None:
        weights, allowed = _relative(weights, scores.dtype)
        mass, counted, sound = mass * weights, counted & (weights > 0), sound & allowed
    if binary:
        sound = sound & ((y == 0) | (y == 1) | ~counted).all()
    if event is None:
        leads = y[:, None] > y
    else:
        happened = event == 1
        sound = sound & (((happened | (event == 0)) & (y >= 0)) | ~counted).all()
        leads = happened[:, None] & ((y[:, None] < y) | ((y[:, None] == y) & ~happened))
    if within is None:
        shares = leads * mass[:, None] * mass
        return _over(shares, shares.sum())[None], counted, sound
    together = within[:, None] == within
    shares = (leads & together) * mass[:, None] * mass
    # For each row, its group's pairs and rows. A group with a pair weighs as its rows do.
    of_pairs, of_rows = ((together * values).sum(1) for values in (shares.sum(1), mass))
    factors = _over(_over(of_rows, (mass * (of_pairs > 0)).sum()), of_pairs)
    return (shares * factors[:, None])[None], counted, sound & ~within.isnan().any()
