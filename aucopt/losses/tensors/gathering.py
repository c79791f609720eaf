"""The joining of all distributed processes' batches into one, so that pairs can span them."""

from __future__ import annotations

import torch
from torch import Tensor, distributed

from aucopt.core.errors import InputError


def gathered(scores: Tensor, *given: Tensor | None) -> list:
    """Concatenate the scores and the other tensors across all processes of `torch.distributed`.

    Only a process's own scores keep their gradient. That gradient is multiplied by the number of
    processes, since DistributedDataParallel takes the mean.
    """
    tensors = [scores, *given]
    if not (distributed.is_available() and distributed.is_initialized()):
        return tensors
    row_bytes = [0 if v is None else v.element_size() * v.shape[1:].numel() for v in tensors]
    headers = _all_gather(torch.tensor([len(scores), *row_bytes], device=scores.device))
    if any(header[1:].tolist() != row_bytes for header in headers):
        raise InputError("With gather=True, all processes must give the same arguments and types.")
    sizes = [int(header[0]) for header in headers]
    score_parts = _gather_uneven(scores.detach(), sizes)
    zero_with_gradient = torch.where(scores.isfinite(), scores - scores.detach(), 0)
    score_parts[distributed.get_rank()] = scores.detach() + len(sizes) * zero_with_gradient
    joined: list[Tensor | None] = [torch.cat(score_parts)]
    for values in given:
        joined.append(None if values is None else torch.cat(_gather_uneven(values.detach(), sizes)))
    return joined


def _gather_uneven(values: Tensor, sizes: list[int]) -> list[Tensor]:
    """Gather a tensor from every distributed process into a list; `sizes` are their lengths."""
    padded = values.new_zeros(max(*sizes, 1), *values.shape[1:])
    padded[: len(values)] = values
    # Every backend takes bytes.
    parts = (part.view(values.dtype) for part in _all_gather(padded.view(torch.uint8)))
    return [part[:size] for part, size in zip(parts, sizes, strict=True)]


def _all_gather(own: Tensor) -> list[Tensor]:
    parts = [torch.empty_like(own) for _ in range(distributed.get_world_size())]
    distributed.all_gather(parts, own)
    return parts
