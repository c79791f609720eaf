"""Trying a user's module on a few rows, to learn what it takes and whether it returns logits."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aucopt.core.arrays import Matrix
from aucopt.core.errors import InputError, one_line
from aucopt.core.messages import CellValue, Message
from aucopt.scorers.networks import Network, are_whole, dense_rows, one_logit_each

_MOST_TRIED_ROWS = 32
_SHAKES = 30
# Single precision holds every whole number up to this one.
_LARGEST_EXACT = 2**24
# What PyTorch raises for an input of the wrong type, shape or range.
_WRONG_INPUT = (RuntimeError, TypeError, IndexError)


def _tried_rows(network: Network, X: Matrix) -> Any:
    return np.arange(min(X.shape[0], network.shape.batch_size, _MOST_TRIED_ROWS))


def _embeddings_of(module: torch.nn.Module) -> list[torch.nn.Module]:
    kinds = torch.nn.Embedding | torch.nn.EmbeddingBag
    return [layer for layer in module.modules() if isinstance(layer, kinds)]


def choose_input_type(network: Network, X: Matrix, device: torch.device) -> None:
    """Find the type of tensor in which a module takes X, and note it in the network's shape.

    The types that round nothing are tried first. The trial also gives any lazy layer its weights.
    Refuse a module that takes none of the types.
    """
    rows, errors = _tried_rows(network, X), {}
    for name in _input_types(network, X):
        network.shape = replace(network.shape, input_type=name)
        try:
            network.scores_of(X, rows, device)
        except _WRONG_INPUT as error:
            errors[name] = error
        else:
            _refuse_rounded_tokens(network, X)
            return
    # An embedding's complaint about floats would hide what goes wrong with integers.
    causes = [
        Message(f" As {name}: ", CellValue(one_line(error).rstrip("."), type(error).__name__), ".")
        for name, error in errors.items()
    ]
    advice = ""
    if _embeddings_of(network.module) and not are_whole(dense_rows(X, rows)):
        advice = ' If X holds token numbers, they must not be standardised: give features="raw".'
    raise InputError(
        f"The module cannot take a batch of shape {(len(rows), *X.shape[1:])}.", *causes, advice
    ) from next(iter(errors.values()))


def _input_types(network: Network, X: Matrix) -> Iterator[Any]:
    """Yield the names of the types in which a module might take X, from the best to the worst."""
    own = str(network.own_type).removeprefix("torch.")
    has_huge_numbers = max(abs(float(X.min())), abs(float(X.max()))) > _LARGEST_EXACT
    if has_huge_numbers and are_whole(X):
        yield "int64"
    if network.own_type.itemsize < 4:
        yield "float32"
    yield own
    if not has_huge_numbers and are_whole(X):
        yield "int64"


def _refuse_rounded_tokens(network: Network, X: Matrix) -> None:
    """Refuse a module with an embedding that takes only a type which rounds X's whole numbers."""
    name = network.shape.input_type
    if name not in ("bfloat16", "float16") or X.ndim != 2 or not _embeddings_of(network.module):
        return
    values = dense_rows(X, _tried_rows(network, X))
    tokens = torch.from_numpy(values[:, (values % 1 == 0).all(axis=0)]).double()
    if (tokens.to(network.own_type) != tokens).any():
        raise InputError(
            f"The module takes only {name}, which would round the token numbers in X. Let its "
            "forward take float32, and convert the other columns there."
        )


def refuse_unless_logits(
    network: Network, X: Matrix, device: torch.device, needs_both_signs: bool
) -> None:
    """Refuse a module whose outputs are constant, or bounded as after a sigmoid or a softmax.

    A logit can take any value. So the weights are shaken until the outputs leave the range from −1
    to 1, at both ends if `needs_both_signs`. That works on any code, even if it is compiled.
    """
    low, high, n_told = np.inf, -np.inf, 0
    for outputs in _shaken_outputs(network, X, device):
        values = outputs[~outputs.isnan()].tolist()
        n_told += bool(values)
        low, high = min([low, *values]), max([high, *values])
        if (low < -1 and high > 1) if needs_both_signs else (low < -1 or high > 1):
            return
    rows = dense_rows(X, _tried_rows(network, X))
    has_weights = any(part.requires_grad for part in network.module.parameters())
    if low == high and n_told == _SHAKES and has_weights and (rows != rows[0]).any():
        raise InputError(
            f"The module must return logits, but its output is {low + 0.0:.3g} for every row, "
            "whatever its weights are. Remove any softmax or log_softmax of a single output."
        )
    is_bounded = max(-low, high) <= 1 or low >= 0 or high <= 0
    if low < high and is_bounded:
        raise InputError(
            f"The module must return logits, but its outputs stay between {low:.3g} and "
            f"{high:.3g} whatever its weights are. Remove the sigmoid, softmax, tanh or ReLU at "
            "its end. A criterion that needs probabilities can compute them itself."
        )


def _shaken_outputs(network: Network, X: Matrix, device: torch.device) -> Iterator[Tensor]:
    """Yield a module's outputs for a few rows, each time under other large, random weights.

    The weights are put back each time. Every other shake moves the biases alone, since large
    weights make a deep network overflow.
    """
    rows, generator = _tried_rows(network, X), torch.Generator().manual_seed(0)
    named = [item for item in network.module.named_parameters() if item[1].requires_grad]
    named = [item for item in named if not torch.nn.parameter.is_lazy(item[1])]
    for shake in range(_SHAKES):
        parts = [part for name, part in named if shake % 2 or name.endswith("bias")]
        saved = [part.detach().clone() for part in parts]
        with torch.no_grad():
            try:
                for part in parts:
                    part.add_(10 * torch.randn(part.shape, generator=generator).to(part))
                outputs = one_logit_each(network.outputs(X, rows, device), network.shape).clone()
            except (*_WRONG_INPUT, ValueError, AssertionError):
                return  # A module may refuse such weights, which tells nothing about its outputs.
            finally:
                for part, before in zip(parts, saved, strict=True):
                    part.copy_(before)
        yield outputs
