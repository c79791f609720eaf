"""Making a user's criterion anew with other arguments, so that a grid can tune them."""

import inspect
from contextlib import suppress
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from aucopt.core.errors import InputError, listing
from aucopt.estimators.networks.criteria import arguments_of

# Every module has these attributes. A user may also set the last on any criterion.
_NOT_ARGUMENTS = {*vars(nn.Module()), "takes_missing_labels"}


def remade(criterion: nn.Module, changes: dict[str, Any]) -> nn.Module:
    """Return a new criterion of the same class, with some constructor arguments changed.

    Setting an attribute would miss whatever the constructor derives from it. So the constructor is
    called, and what the user did afterwards, such as to set or freeze a parameter, is done again.
    Refuse a criterion of which anything else would be lost.
    """
    kind, arguments = type(criterion), _arguments_behind(criterion)
    if arguments is not None:
        new = _made(kind, arguments | changes)
        unchanged = _made(kind, arguments), _made(kind, arguments, seed=1)
        are_kept = all(hasattr(criterion, name) for name in changes)
        if _carry_over(criterion, new, *unchanged, are_kept):
            return new
    raise InputError(
        f"To change {listing(changes)}, {kind.__name__} is made anew, but its attributes do not "
        "show how it was made. Keep each argument of __init__ under its own name, or list whole "
        'criteria, as in the grid {"loss": [first, second]}.'
    )


def _made(kind: type, arguments: dict[str, Any], seed: int = 0) -> Any:
    """Call a criterion's class under a seed, so that two random starts can be compared."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return kind(**arguments)


def _arguments_behind(criterion: nn.Module) -> dict[str, Any] | None:
    """Return arguments that give a criterion all its plain attributes again, or else None."""
    arguments = arguments_of(criterion)
    if any(value is inspect.Parameter.empty for value in arguments.values()):
        return None
    with suppress(TypeError):  # This is what a constructor says to a name that it does not take.
        if lost := _lost_attributes(criterion, arguments):
            # They may have come through ``**kwargs``.
            arguments |= {name: vars(criterion)[name] for name in lost & vars(criterion).keys()}
            lost = _lost_attributes(criterion, arguments)
        return None if lost else arguments
    return None


def _lost_attributes(criterion: nn.Module, arguments: dict[str, Any]) -> set[str]:
    """Return the names of the plain attributes that a criterion made from these arguments lacks.

    An attribute that differs each time, such as a random number or a function, is passed over.
    """
    made = [_made(type(criterion), arguments, seed) for seed in (0, 1)]
    given, first, second = map(_plain_attributes, (criterion, *made))
    return {key for key in given | first if given.get(key) != first.get(key) == second.get(key)}


def _plain_attributes(criterion: nn.Module) -> dict[str, str]:
    """Describe the attributes of a criterion and its layers, without their tensors' values."""
    found = dict.fromkeys(_tensors_of(criterion), "a parameter or a buffer")
    for path, layer in criterion.named_modules():
        for name in vars(layer).keys() - _NOT_ARGUMENTS:
            found[f"{path}.{name}".lstrip(".")] = repr(vars(layer)[name])
    return found


def _tensors_of(criterion: nn.Module) -> dict[str, Tensor]:
    named = chain(criterion.named_parameters(), criterion.named_buffers())
    return {name: tensor for name, tensor in named if not is_lazy(tensor)}


def _carry_over(given: Any, new: Any, unchanged: Any, reseeded: Any, are_kept: bool) -> bool:
    """Do to a `new` criterion what the user did to the `given` one, and tell if that is possible.

    `unchanged` and `reseeded` are made from the given one's arguments, under two seeds. `are_kept`
    says whether the old values of the changed arguments are known.
    """
    after, before, again = map(_tensors_of, (new, unchanged, reseeded))
    for name, tensor in _tensors_of(given).items():
        if name not in after:
            continue
        if not _equal(tensor, before[name]):
            if are_kept and _equal(after[name], before[name]):
                after[name].data = tensor.detach().clone()
            elif _equal(before[name], again[name]):  # Only a random start may be drawn anew.
                return False
        if tensor.requires_grad != before[name].requires_grad:
            after[name].requires_grad_(tensor.requires_grad)
    modes = {path: layer.training for path, layer in given.named_modules()}
    for path, layer in new.named_modules():
        layer.training = modes.get(path, layer.training)
    if "takes_missing_labels" in vars(given).keys() - vars(unchanged).keys():
        new.takes_missing_labels = given.takes_missing_labels
    return True


def _equal(first: Tensor, second: Tensor) -> bool:
    return first.dtype == second.dtype and torch.equal(first.cpu(), second.cpu())
