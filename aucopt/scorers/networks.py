"""Scoring arrays with a PyTorch module, and storing its weights as plain arrays."""

import copy
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aucopt.core.arrays import Floats, Indices, Matrix
from aucopt.core.digests import equal_items
from aucopt.core.errors import InputError, one_line
from aucopt.core.importing import locate
from aucopt.scorers.portable import NetworkShape


def chosen_device(device: Any) -> torch.device:
    """Return the PyTorch device that a setting names, where "auto" means CUDA if available."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(
            f'device={device!r} cannot be used ({one_line(error)[:150]}). Give "auto" or "cpu".'
        ) from None


def made_by(factory: Any) -> torch.nn.Module:
    """Call a user's factory function or dotted path, and return a copy of the module it makes.

    The copy matters because a factory may hand out the same backbone again and again. Refuse a
    result that is no PyTorch module, or that ends in a sigmoid or a softmax.
    """
    module = (locate(factory) if isinstance(factory, str) else factory)()
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"module() must return a torch.nn.Module, not {type(module).__name__}.")
    last = module
    while isinstance(last, torch.nn.Sequential) and len(last):
        last = last[-1]
    if isinstance(last, torch.nn.Sigmoid | torch.nn.Softmax):
        raise InputError(f"The module must return logits; remove its last layer, {last}.")
    return copy.deepcopy(module)


def perceptron(shape: NetworkShape, rng: np.random.Generator) -> torch.nn.Module:
    """Build a multilayer perceptron with PyTorch's usual starting weights, drawn from `rng`."""
    layers: list[torch.nn.Module] = [torch.nn.Flatten()]
    widths = [int(np.prod(shape.inputs)), *(shape.hidden or []), shape.outputs]
    for inputs, outputs in pairwise(widths):
        layer = torch.nn.Linear(inputs, outputs, device="meta")
        for name, size in (("weight", (outputs, inputs)), ("bias", outputs)):
            start = torch.tensor(rng.uniform(-1, 1, size) / inputs**0.5).float()
            setattr(layer, name, torch.nn.Parameter(start))
        layers += [layer, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


class Network:
    """A PyTorch module wrapped as a function from arrays of rows to scores.

    Between uses the module stays on the CPU, so that a study's many fits do not fill a GPU.
    """

    def __init__(self, module: torch.nn.Module, shape: NetworkShape, device: Any = "auto") -> None:
        self.module = module
        self.shape = shape
        self._device = device
        floats = (part.dtype for part in module.parameters() if part.is_floating_point())
        self._dtype = next(floats, torch.float32)

    @contextmanager
    def at_work(self) -> Iterator[torch.device]:
        """Move the module to its device for the length of a `with` block, and yield that device.

        A perceptron gets one thread. More would slow it down, and change its rounding.
        """
        device = chosen_device(self._device)
        threads = torch.get_num_threads()
        torch.set_num_threads(threads if self.shape.hidden is None else 1)
        try:
            self.module.to(device)
            yield device
        finally:
            torch.set_num_threads(threads)
            self.module.cpu().eval()

    def outputs(self, X: Matrix, rows: Indices, device: torch.device) -> Tensor:
        """Run the network on some rows of X, and return a tensor of their logits.

        A single output gives a vector, and two logits for two classes give their difference. Refuse
        a result of the wrong shape.
        """
        batch = X[rows] if isinstance(X, np.ndarray) else X[rows].toarray()
        found = self.module(torch.from_numpy(batch).to(device, self._dtype))
        width = self.shape.outputs
        size = tuple(getattr(found, "shape", ()))
        if width == 1 and size == (len(rows), 2):  # A logit for each of two classes.
            return found[:, 1] - found[:, 0]
        is_flat = width == 1 and size == (len(rows),)
        if size != (len(rows), width) and not is_flat:
            raise InputError(
                f"For {len(rows)} rows the module must return a tensor of shape "
                f"({len(rows)}, {width}), not {size or type(found).__name__}. Mend its last layer."
            )
        return found if width > 1 else found.reshape(-1)

    def set_output_bias(self, logits: Tensor, X: Matrix, device: torch.device) -> None:
        """Set the trainable bias that is added to the module's outputs, if it has such a bias.

        A module's layers may be listed in any order, so each bias of the right size is tried on two
        rows of X. It is the output's if the outputs move by as much as it does.
        """
        self.module.eval()
        rows = np.arange(2)
        with torch.no_grad():
            before = self.outputs(X, rows, device).clone()
            for name, bias in reversed(list(self.module.named_parameters())):
                has_two_logits = len(logits) == 1 and bias.shape == (2,)
                fits = has_two_logits or bias.shape == logits.shape
                if not (name.endswith("bias") and bias.requires_grad and fits):
                    continue
                old = bias.clone()
                bias.copy_(torch.cat([-logits, logits]) / 2 if has_two_logits else logits)
                shift = (bias - old).diff() if has_two_logits else bias - old
                moved = self.outputs(X, rows, device) - before
                if (moved - shift).abs().max() <= 0.05 * shift.abs().max():
                    return
                bias.copy_(old)

    def scores_of(self, X: Matrix, rows: Indices, device: torch.device) -> Floats:
        """Return the network's scores for some rows of X, computed in batches without gradients.

        Refuse scores that have overflowed.
        """
        self.module.eval()
        parts = np.array_split(rows, ceil(len(rows) / self.shape.batch_size))
        with torch.no_grad():
            found = torch.cat([self.outputs(X, part, device) for part in parts]).cpu().double()
        if not found.isfinite().all():
            raise InputError("The network overflowed. Scale the features, or lower learning_rate.")
        return (found.softmax(1) if self.shape.softmax else found).numpy()

    def __call__(self, X: Matrix) -> Floats:
        """Return the network's scores for all rows, giving equal rows exactly equal scores.

        Equal rows are scored once, since a row's rounding depends on its position in a batch.
        """
        first, copies = equal_items(X)
        with self.at_work() as device:
            return self.scores_of(X, first, device)[copies]

    def state(self) -> dict[str, Any]:
        """Return a copy of the module's current weights and buffers."""
        return copy.deepcopy(self.module.state_dict())

    def weights(self) -> bytes | None:
        """Return the module's weights as the bytes of an ``.npz`` file.

        Return None if its state holds anything but dense tensors.
        """
        state = self.module.state_dict()
        if not all(isinstance(v, Tensor) and v.layout == torch.strided for v in state.values()):
            return None
        # NumPy has no bfloat16.
        wide = {k: v.float() if v.dtype == torch.bfloat16 else v for k, v in state.items()}
        file = io.BytesIO()
        np.savez(file, **{name: values.numpy(force=True) for name, values in wide.items()})
        return file.getvalue()


def with_weights(shape: NetworkShape, weights: bytes, module: Any) -> Network:
    """Rebuild a stored network from its shape and the bytes of its weights file.

    `module` is a PyTorch module to load the weights into, or a factory that makes one. The built-in
    perceptron needs neither.
    """
    if shape.hidden is not None:
        module = perceptron(shape, np.random.default_rng(0))
    elif not isinstance(module, torch.nn.Module):
        with torch.random.fork_rng(devices=[]):
            module = made_by(module)
    arrays = np.load(io.BytesIO(weights), allow_pickle=False)
    try:
        module.load_state_dict({name: torch.from_numpy(arrays[name]) for name in arrays})
    except RuntimeError as error:
        raise InputError(
            f"The stored weights are those of {shape.module}, and do not fit this module: "
            f"{' '.join(str(error).split())[:300]}"
        ) from None
    return Network(module.eval(), shape)
