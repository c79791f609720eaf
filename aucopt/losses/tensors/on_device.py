"""A batch's mean loss, computed on its own GPU without reading any value back to the CPU."""

from __future__ import annotations

import torch
from torch import Tensor

from aucopt.core.errors import InputError
from aucopt.losses.tensors.by_broadcast import ByBroadcast
from aucopt.losses.tensors.by_sorting import BySorting
from aucopt.losses.tensors.derivatives import differentiable
from aucopt.losses.tensors.shares import class_shares, pair_shares

# Declared classes are sorted when they make more pairs of rows than this, over all columns.
MOST_FORMED_PAIRS = 2048**2
# Other pairs are formed for up to this many rows.
MOST_PAIRED_ROWS = 4096


def of_classes(
    loss: str,
    scores: Tensor,
    y: Tensor,
    weights: Tensor | None,
    ignore_index: int,
    multi_class: str,
    margin: float,
) -> Tensor:
    """Return the mean pairwise loss of a batch with classes or labels, on the scores' device.

    `scores` has shape (n, k). `y` has the same shape for labels, or (n,) for each row's class.
    """
    scores = scores.T
    if y.ndim == 2:
        y = y.T
    sides, columns, counted, sound = class_shares(scores, y, weights, ignore_index, multi_class)
    scores = torch.where(counted, scores, 0)
    upper, lower = sides[0] * columns, sides[1]
    if loss in ("squared", "auc_margin"):
        spread, gap = _spread_and_gap(scores, sides)
        shortfall = 1 - gap if loss == "squared" else (margin - gap).relu()
        value = (columns * (spread + shortfall.square())).sum().to(scores.dtype)
    elif scores.numel() * scores.shape[1] <= MOST_FORMED_PAIRS:
        value = differentiable(ByBroadcast(loss), scores, upper[:, :, None] * lower[:, None, :])
    else:
        value = differentiable(BySorting(loss), scores, upper, lower)
    return _nan_unless_valid(value, scores, sound)


def of_any_pairs(
    loss: str,
    scores: Tensor,
    y: Tensor,
    weights: Tensor | None,
    within: Tensor | None,
    event: Tensor | None,
    ignore_index: int,
    binary: bool,
) -> Tensor:
    """Return the mean loss over a batch's grouped, ordered or censored pairs, forming each pair."""
    shares, counted, sound = pair_shares(scores, y, weights, within, event, ignore_index, binary)
    scores = torch.where(counted, scores, 0)[None]
    return _nan_unless_valid(differentiable(ByBroadcast(loss), scores, shares), scores, sound)


def _spread_and_gap(scores: Tensor, sides: Tensor) -> tuple[Tensor, Tensor]:
    """Return the variance and the mean of the margins of all positive-negative pairs."""
    scores, sides = scores.double(), sides.double()
    # Rounded shares that miss 1 would turn a common offset into a gap.
    sides = sides / sides.sum(-1, keepdim=True).clamp(min=0.5)
    means = (sides * scores).sum(-1, keepdim=True)
    return (sides * (scores - means).square()).sum(-1, keepdim=True).sum(0), means[0] - means[1]


def _nan_unless_valid(value: Tensor, scores: Tensor, sound: Tensor) -> Tensor:
    """Multiply a loss by NaN if its input was not valid, and otherwise by 1.

    As a factor, the NaN reaches the gradient too, which is what a loss scaler looks at. On the
    CPU, where reading a value costs nothing, labels and weights that are not valid raise an error.
    """
    if sound.is_cpu:
        sound = _raise_unless(sound)
    return value * torch.where(sound & scores.isfinite().all(), 1.0, torch.nan)


@torch.library.custom_op("aucopt::raise_unless", mutates_args=())
def _raise_unless(sound: Tensor) -> Tensor:
    """Raise unless a flag is true. As a custom operator, this also works in compiled code."""
    if not sound.all():
        raise InputError(
            "y holds a label that is none of the classes, or a sample_weight is negative or not "
            "finite. Round any smoothed labels, and mark an unknown one by NaN or ignore_index."
        )
    return sound.clone()


@_raise_unless.register_fake
def _(sound: Tensor) -> Tensor:
    return torch.empty_like(sound)


@_raise_unless.register_vmap
def _(info: object, dims: tuple[int], sound: Tensor) -> tuple[Tensor, int]:
    return _raise_unless(sound), dims[0]
