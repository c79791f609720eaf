"""Watching a PyTorch module as it runs, to see which numbers it takes for tokens."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_CASTS = {"long", "int", "short", "char", "byte", "to", "type", "type_as", "as_tensor", "tensor"}
_EMBEDDINGS = {"embedding", "embedding_bag"}
_TABLE_FIRST = {"__getitem__", "index_select", "gather", "take"}
_LOOKUPS = {*_EMBEDDINGS, *_TABLE_FIRST, "one_hot"}


class Lookups(TorchFunctionMode):
    """Runs a module on a batch, and notes the whole numbers that it used.

    `tokens` lists what it gave to an embedding, and the floats that it cut to whole numbers. If it
    failed in a lookup, such as ``table[numbers]``, then `missed` has those numbers.
    """

    def __init__(self, module: torch.nn.Module, batch: Tensor) -> None:
        super().__init__()
        self.tokens: list[Any] = []
        self.missed: Tensor | None = None
        self.has_failed = False
        # Compiled code would hide its steps. PyTorch 2.5 cannot yet turn compiling off.
        uncompiled = getattr(torch.compiler, "set_stance", nullcontext)
        with uncompiled("force_eager"), torch.no_grad(), self:
            try:
                module(batch)
            except Exception:  # A user's code may raise anything.
                self.has_failed = True

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        name, options = getattr(function, "__name__", ""), options or {}
        given = [*(arguments[1:] if name in _TABLE_FIRST else arguments), *options.values()]
        numbers = _indices_among(given) if name in _LOOKUPS else None
        if name in _EMBEDDINGS and numbers is not None:
            self.tokens.append(numbers.tolist())
        self.missed = numbers
        found = function(*arguments, **options)
        self.missed = None
        if name in _CASTS and _is_integer(found) and _is_float(next(iter(arguments), None)):
            self.tokens.append(found.tolist())
        return found


def _indices_among(arguments: list[Any]) -> Tensor | None:
    """Return the first tensor of integers among a lookup's arguments, or in a tuple of indices."""
    for argument in arguments:
        for item in argument if isinstance(argument, tuple) else [argument]:
            if _is_integer(item) and item.numel():
                return item
    return None


def _is_float(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point()


def _is_integer(value: Any) -> bool:
    return isinstance(value, Tensor) and not _is_float(value) and value.dtype != torch.bool
