"""The bridge from PyTorch tensors to the exact sum over pairs on the CPU, and back."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aucopt.core.importing import locate
from aucopt.core.tensors import as_array
from aucopt.losses.tensors.derivatives import differentiable


@cache
def _host_sum() -> Any:
    """Import the class `HostSum` on first use, so that a loss on a GPU never loads Numba."""
    return locate("aucopt.losses.tensors.host_sum.HostSum")


def _to_tensor_like(scores: Tensor, values: np.ndarray) -> Tensor:
    if scores.dtype is torch.float32 and scores.is_cpu:  # NumPy casts a small array sooner.
        return torch.from_numpy(values.astype(np.float32))
    return torch.from_numpy(values).to(scores)


class _OnHost:
    """A wrapper that lets the CPU's sum over pairs, `HostSum`, take and return tensors."""

    def __init__(self, *settings: Any) -> None:
        self.settings = settings

    def first(self, scores: Tensor, *given: Any) -> tuple[Tensor, Tensor]:
        if torch.compiler.is_compiling():
            return _as_one_operator(scores, *given, *self.settings)
        return self.summed(scores, *given)

    def summed(self, scores: Tensor, *given: Any) -> tuple[Tensor, Tensor]:
        total = _host_sum()(*self.settings)
        value, gradient = total.first(as_array(scores).astype(float), *map(as_array, given))
        value = torch.scalar_tensor(value, dtype=scores.dtype, device=scores.device)
        return value, _to_tensor_like(scores, gradient)

    def second(self, scores: Tensor, vector: Tensor, *given: Any) -> Tensor:
        arrays = (as_array(values).astype(float) for values in (scores, vector))
        return _to_tensor_like(
            scores, _host_sum()(*self.settings).second(*arrays, *map(as_array, given))
        )


@torch.library.custom_op("aucopt::host_sum", mutates_args=())
def _as_one_operator(
    scores: Tensor,
    y: Tensor,
    weights: Tensor | None,
    within: Tensor | None,
    event: Tensor | None,
    loss: str,
    classes: str,
    ignore_index: int,
) -> tuple[Tensor, Tensor]:
    """Run the CPU's sum over pairs as one custom operator, which `torch.compile` need not trace."""
    return _OnHost(loss, classes, ignore_index).summed(scores, y, weights, within, event)


@_as_one_operator.register_fake
def _(scores: Tensor, *others: Any) -> tuple[Tensor, Tensor]:
    return scores.new_empty(()), scores.new_empty(scores.shape)


def on_host(loss: Any, classes: str, ignore_index: int, scores: Tensor, *given: Any) -> Tensor:
    """Return a batch's mean pairwise loss as a differentiable tensor, summed on the CPU.

    `loss`, `classes` and `ignore_index` are the fields of `HostSum`.
    """
    total = _OnHost(loss, classes, ignore_index)
    if torch.compiler.is_compiling():
        # A custom operator takes neither a function nor a NumPy array as an argument.
        are_tensors = all(values is None or isinstance(values, Tensor) for values in given)
        if not (isinstance(loss, str) and are_tensors):
            return torch.compiler.disable(differentiable)(total, scores, *given)
    return differentiable(total, scores, *given)
