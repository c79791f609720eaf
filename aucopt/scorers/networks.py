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
from aucopt.core.errors import InputError, cause_of, one_line
from aucopt.core.messages import CellValue
from aucopt.scorers.fresh_modules import made_by
from aucopt.scorers.lookups import Lookups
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


def dense_rows(X: Matrix, rows: Indices) -> Any:
    """Return some rows of X as a dense array, laid out in order, as `Tensor.view` needs."""
    return np.ascontiguousarray(X[rows] if isinstance(X, np.ndarray) else X[rows].toarray())


def are_whole(X: Matrix) -> bool:
    """Tell whether a dense or sparse array holds whole numbers alone."""
    values = X if isinstance(X, np.ndarray) else X.data
    return values.dtype.kind != "f" or bool((values == np.trunc(values)).all())


def type_of_weights(module: torch.nn.Module) -> torch.dtype:
    floats = (part.dtype for part in module.parameters() if part.is_floating_point())
    return next(floats, torch.float32)


def one_logit_each(outputs: Tensor, shape: NetworkShape) -> Tensor:
    """Return a network's outputs, with the difference in place of two logits for two classes."""
    return outputs[:, 1] - outputs[:, 0] if shape.outputs == 1 and outputs.ndim == 2 else outputs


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
        self.own_type = type_of_weights(module)

    @contextmanager
    def at_work(self) -> Iterator[torch.device]:
        """Move the module to its device for the length of a `with` block, and yield that device.

        A perceptron gets one thread. More would slow it down, and change its rounding. The caller's
        autocast is turned off, so that a network's scores do not depend on where it is called.
        """
        device = chosen_device(self._device)
        threads = torch.get_num_threads()
        torch.set_num_threads(threads if self.shape.hidden is None else 1)
        try:
            self.module.to(device)
            with torch.autocast(device.type, enabled=False):
                yield device
        finally:
            torch.set_num_threads(threads)
            self.module.cpu().eval()

    def outputs(self, X: Matrix, rows: Indices, device: torch.device) -> Tensor:
        """Run the network on some rows of X, and return a tensor of their logits.

        A single output gives a vector. Two classes may have a logit each, which `one_logit_each`
        joins. Refuse a result of the wrong shape.
        """
        batch = dense_rows(X, rows)
        dtype = getattr(torch, self.shape.input_type) if self.shape.input_type else self.own_type
        if not dtype.is_floating_point and not are_whole(batch):
            raise InputError("This network was fitted to whole numbers, but X holds fractions.")
        # A module's own autocast keeps its rounded weights until the outermost autocast ends, and
        # so would miss every step of the optimiser.
        torch.clear_autocast_cache()
        inputs = torch.from_numpy(batch).to(device, dtype)
        try:
            found = self.module(inputs)
        except (IndexError, RuntimeError) as error:
            _refuse_failed_lookup(self.module, inputs, error)
            raise
        width = self.shape.outputs
        size = tuple(getattr(found, "shape", ()))
        if width == 1 and size in ((len(rows),), (len(rows), 1)):
            return found.reshape(-1)
        if size != (len(rows), max(width, 2)):
            raise InputError(
                f"For {len(rows)} rows the module must return a tensor of shape "
                f"({len(rows)}, {width}), not {size or type(found).__name__}. Mend its last layer."
            )
        return found

    def _logits(self, X: Matrix, rows: Indices, device: torch.device) -> Tensor:
        """Return one logit for each of some rows, or one for each class or label."""
        if len(rows) == 1:  # A final `squeeze()` or a batch norm cannot take a row alone.
            return self._logits(X, rows.repeat(2), device)[:1]
        return one_logit_each(self.outputs(X, rows, device), self.shape)

    def set_output_bias(self, logits: Tensor, X: Matrix, device: torch.device) -> None:
        """Set the trainable bias that is added to the module's outputs, if it has such a bias.

        A module's layers may be listed in any order, so each bias of the right size is tried on two
        rows of X. It is the output's if the outputs move by as much as it does.
        """
        self.module.eval()
        rows = np.arange(2)
        with torch.no_grad():
            before = self._logits(X, rows, device).clone()
            for name, bias in reversed(list(self.module.named_parameters())):
                has_two_logits = len(logits) == 1 and bias.shape == (2,)
                fits = has_two_logits or bias.shape == logits.shape
                if not (name.endswith("bias") and bias.requires_grad and fits):
                    continue
                old = bias.clone()
                bias.copy_(torch.cat([-logits, logits]) / 2 if has_two_logits else logits)
                shift = (bias - old).diff() if has_two_logits else bias - old
                moved = self._logits(X, rows, device) - before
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
            found = torch.cat([self._logits(X, part, device) for part in parts]).cpu().double()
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


def _refuse_failed_lookup(module: torch.nn.Module, inputs: Tensor, error: Exception) -> None:
    """Name the cause if a module raised this error because it has no such token."""
    numbers = Lookups(module, inputs).missed
    if numbers is None:
        return
    advice = "Renumber the tokens, or enlarge the table."
    if (inputs % 1 != 0).any(dim=0).all():
        advice = 'X holds fractions. If a study has standardised its tokens, give features="raw".'
    raise InputError(
        "The module failed to look up ",
        CellValue(f"numbers from {numbers.min()} to {numbers.max()}", "some numbers"),
        f". A table of n tokens takes the numbers from 0 to n - 1. {advice} It raised ",
        cause_of(error),
    ) from error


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
