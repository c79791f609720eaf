"""The weight of each row or pair in a batch's mean loss, computed on the GPU from the labels.

No value is read back to the CPU, which would stall the GPU. So input that is not valid cannot raise
an error, and is reported in a tensor `sound` instead.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor


class Classes(NamedTuple):
    """The weights of a batch's positive and negative rows, for each column of scores.

    `sides` has the positives' and the negatives' weights, which each sum to one. `columns` has each
    column's share of the mean. Rows that are not `counted` are left out. `sound` says whether all
    labels and weights are valid.
    """

    sides: Tensor
    columns: Tensor
    counted: Tensor
    sound: Tensor


def _has_label(y: Tensor, ignore_index: int) -> Tensor:
    """Return a mask of the labels that are neither NaN nor `ignore_index`."""
    if y.dtype == torch.bool:
        return torch.ones_like(y)
    if y.is_floating_point():
        return ~y.isnan() & (y != ignore_index)
    return y.long() != ignore_index  # A narrow type would wrap the index around.


def _scale_weights(weights: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Return sample weights scaled to at most 1, and whether all are finite and not negative."""
    weights = weights.to(torch.promote_types(weights.dtype, dtype))
    sound = (weights.isfinite() & (weights >= 0)).all()
    return _safe_divide(weights, weights.max()).to(dtype), sound


def _safe_divide(part: Tensor, whole: Tensor) -> Tensor:
    return part / torch.where(whole > 0, whole, 1)


def class_shares(
    scores: Tensor, y: Tensor, weights: Tensor | None, ignore_index: int, multi_class: str
) -> Classes:
    """Compute the weights of a batch's positive and negative rows, for each class or label.

    `scores` has a line for each class or label. `y` has such lines too, or else each row's class.
    """
    known = _has_label(y, ignore_index)
    if y.ndim == 2:
        positive = (y == 1) & known
        sound = (positive | (y == 0) | ~known).all()
    else:
        positive = (y == torch.arange(len(scores), device=y.device)[:, None]) & known
        sound = (positive.any(0) | ~known).all()
    sides = torch.stack([positive, known & ~positive]).to(scores.dtype)
    if weights is not None:
        weights, allowed = _scale_weights(weights, scores.dtype)
        sides = sides * weights
        known = known & (weights > 0)
        sound = sound & allowed
    if multi_class == "ovo":  # Each other class weighs the same.
        sides = _safe_divide(sides, (positive * sides[0].sum(-1, keepdim=True)).sum(0))
    totals = sides.sum(-1, keepdim=True)
    has_pairs = (totals > 0).all(0).to(scores.dtype)
    return Classes(
        _safe_divide(sides, totals), _safe_divide(has_pairs, has_pairs.sum()), known, sound
    )


def pair_shares(
    scores: Tensor,
    y: Tensor,
    weights: Tensor | None,
    within: Tensor | None,
    event: Tensor | None,
    ignore_index: int,
    binary: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """Compute the weight of every pair of rows in a batch, for any type of target.

    Return that matrix, a mask of the rows that count, and whether the input is valid.
    """
    counted = _has_label(y, ignore_index)
    mass = counted.to(scores.dtype)
    sound = ~y.isinf().any()
    if weights is not None:
        weights, allowed = _scale_weights(weights, scores.dtype)
        mass = mass * weights
        counted = counted & (weights > 0)
        sound = sound & allowed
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
        return _safe_divide(shares, shares.sum())[None], counted, sound
    together = within[:, None] == within
    shares = (leads & together) * mass[:, None] * mass
    # These give each row the total weight of its group's pairs, and of its group's rows. A group
    # that has a pair counts in the mean by the weight of its rows.
    of_pairs = (together * shares.sum(1)).sum(1)
    of_rows = (together * mass).sum(1)
    factors = _safe_divide(_safe_divide(of_rows, (mass * (of_pairs > 0)).sum()), of_pairs)
    return (shares * factors[:, None])[None], counted, sound & ~within.isnan().any()
