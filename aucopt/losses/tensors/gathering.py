"""One batch from those of all processes."""

from __future__ import annotations

import torch
from torch import Tensor, distributed

from aucopt.core.errors import InputError


def gathered(scores: Tensor, *given: Tensor | None) -> list:
    """Only a process's own scores keep their gradient.

    That is multiplied by the number of processes, since DistributedDataParallel takes the mean.
    """
    tensors = [scores, *given]
    if not (distributed.is_available() and distributed.is_initialized()):
        return tensors
    layout = [0 if v is None else v.element_size() * v.shape[1:].numel() for v in tensors]
    headers = _from_all(torch.tensor([len(scores), *layout], device=scores.device))
    if any(header[1:].tolist() != layout for header in headers):
        raise InputError("With gather=True, all processes give the same arguments and types.")
    sizes = [int(header[0]) for header in headers]
    found: list[Tensor | None] = []
    for values in tensors:
        parts = None if values is None else _parts(values.detach(), sizes)
        if parts and not found:
            moves = torch.where(scores.isfinite(), scores - scores.detach(), 0)
            parts[distributed.get_rank()] = scores.detach() + len(sizes) * moves
        found.append(parts and torch.cat(parts))
    return found


def _parts(values: Tensor, sizes: list[int]) -> list[Tensor]:
    padded = values.new_zeros(max(*sizes, 1), *values.shape[1:])
    padded[: len(values)] = values
    # Every backend takes bytes.
    parts = (part.view(values.dtype) for part in _from_all(padded.view(torch.uint8)))
    return [part[:size] for part, size in zip(parts, sizes, strict=True)]


def _from_all(own: Tensor) -> list[Tensor]:
    parts = [torch.empty_like(own) for _ in range(distributed.get_world_size())]
    distributed.all_gather(parts, own)
    return parts
