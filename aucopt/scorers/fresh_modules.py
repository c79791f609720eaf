"""Getting a PyTorch module that no other fit shares, from a user's factory or by copying."""

import copy
import inspect
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from torch.nn.parameter import is_lazy

from aucopt.core.errors import InputError, one_line
from aucopt.core.importing import locate


def made_by(factory: Any) -> torch.nn.Module:
    """Call a user's factory function or dotted path, and return a module that is safe to train.

    A factory may hand out the same backbone again and again, which would carry one fit's training
    into the next. A second call reveals that. Only then is the module copied, since many modules
    do not survive a copy.
    """
    factory = locate(factory) if isinstance(factory, str) else factory
    module = factory()
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"module() must return a torch.nn.Module, not {type(module).__name__}.")
    with torch.random.fork_rng(devices=[]):
        another = factory()
    if not _memory_of(module) & _memory_of(another):
        return module
    return copy_of(
        module,
        "module() hands out the same weights at each call, so each fit needs a copy",
        "Make every layer inside module(), and load any trained weights with load_state_dict.",
    )


def _memory_of(module: torch.nn.Module) -> set[int]:
    """Return the addresses of a module's weights and buffers."""
    addresses = set()
    for tensor in chain(module.parameters(), module.buffers()):
        addresses.add(id(tensor))
        if not is_lazy(tensor) and tensor.layout == torch.strided:
            addresses.add(tensor.untyped_storage().data_ptr())
    return addresses - {0}  # Every empty tensor has this address.


def copy_of(module: torch.nn.Module, why: str, remedy: str) -> torch.nn.Module:
    """Return a deep copy of a module, or refuse one whose copy would not work by itself.

    A refusal opens with `why` the copy is needed, and ends with the `remedy`.
    """
    computed = {}
    for layer in module.modules():
        # A function is not copied, so it would go on using the original's weights. The wrapper that
        # `torch.compile(module)` returns has no such fault, since it compiles its copy anew.
        is_wrapped = inspect.isfunction(vars(layer).get("forward"))
        if is_wrapped and _memory_of(layer) and not hasattr(layer, "_orig_mod"):
            raise InputError(
                f"{why}, but a copy's wrapped or compiled forward would still run the original. "
                f"{remedy}"
            )
        # PyTorch refuses to copy a tensor that is computed from the weights, as by `weight_norm`.
        for value in vars(layer).values():
            if isinstance(value, Tensor) and not value.is_leaf:
                computed[id(value)] = value.detach().clone()
    try:
        return copy.deepcopy(module, computed)
    except (RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{why}, which failed ({one_line(error)[:150]}). {remedy}") from error
