"""The steps that train a network under one loss: its optimiser, and one epoch at a time."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor

from aucopt.core.arrays import Indices, Matrix
from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.estimators.networks.batch_loss import BatchLoss
from aucopt.estimators.networks.criteria import name_of
from aucopt.scorers.networks import Network

# It is called with the module, the criterion and the learning rate.
MakeOptimiser = Callable[[torch.nn.Module, torch.nn.Module, float], Any]


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch and turn gradients on for a `with` block, then restore the caller's state.

    A fit on the CPU leaves CUDA's generators alone, since reading them would start CUDA.
    """
    gpus = range(torch.cuda.device_count()) if device.type == "cuda" else []
    with torch.random.fork_rng(gpus), torch.inference_mode(False), torch.enable_grad():
        if device.type == "cpu":
            torch.default_generator.manual_seed(seed)
        else:
            torch.manual_seed(seed)
        yield


def adamw(weight_decay: float) -> MakeOptimiser:
    """Return a function that makes the default optimiser, for a module and its criterion."""

    def make(module: torch.nn.Module, loss: torch.nn.Module, learning_rate: float) -> Any:
        trained = _trainable(module) + _trainable(loss)
        return torch.optim.AdamW(trained, learning_rate, weight_decay=weight_decay, fused=True)

    return make


def _trainable(module: torch.nn.Module) -> list[Tensor]:
    return [part for part in module.parameters() if part.requires_grad]


class Training:
    """Trains a network under one loss with one optimiser, and refuses steps that teach nothing."""

    def __init__(
        self,
        network: Network,
        X: Matrix,
        loss: BatchLoss,
        make_optimiser: MakeOptimiser | str,
        learning_rate: float,
        device: torch.device,
    ) -> None:
        self._network, self._X, self._loss, self._device = network, X, loss, device
        self._parameters = _trainable(network.module)
        if not self._parameters:
            raise InputError("The module has no parameter that requires a gradient.")
        make = locate(make_optimiser) if isinstance(make_optimiser, str) else make_optimiser
        self._optimiser = make(network.module, loss.criterion, learning_rate)
        if not isinstance(self._optimiser, torch.optim.Optimizer):
            raise InputError(
                "optimizer(module, loss, learning_rate) must return a torch.optim.Optimizer, not "
                f"{type(self._optimiser).__name__}."
            )
        if not self._optimises_any(self._parameters):
            raise InputError(
                "The optimiser has none of this fit's parameters. Give it those of the module "
                "that optimizer(module, loss, learning_rate) is called with."
            )
        closure = inspect.signature(self._optimiser.step).parameters.get("closure")
        self._needs_closure = closure is not None and closure.default is closure.empty
        self._has_had_gradient = False
        self._criterion_at_start = [part.detach().clone() for part in _trainable(loss.criterion)]

    def _optimises_any(self, parameters: list[Tensor]) -> bool:
        groups = self._optimiser.param_groups
        return bool({id(part) for g in groups for part in g["params"]} & set(map(id, parameters)))

    def run_epoch(self, batch_rows: list[Indices]) -> None:
        """Take one step for each batch of rows."""
        self._network.module.train()
        for rows in batch_rows:
            if self._needs_closure:  # L-BFGS computes the loss several times in a step.
                self._optimiser.step(partial(self._compute_gradient, rows))
            else:
                self._compute_gradient(rows)
                self._optimiser.step()
        self._optimiser.zero_grad()
        self._check_epoch()

    def _compute_gradient(self, rows: Indices) -> Tensor:
        """Compute the loss on a batch and its gradient in the parameters, and return the loss."""
        self._optimiser.zero_grad()
        outputs = self._network.outputs(self._X, rows, self._device)
        value = self._loss(outputs, torch.from_numpy(rows).to(self._device))
        if value.requires_grad:  # A criterion may return a constant for a batch with no pair.
            value.backward()
        if not self._has_had_gradient:
            self._has_had_gradient = any(part.grad is not None for part in self._parameters)
        return value

    def _check_epoch(self) -> None:
        """Refuse a module or a criterion that an epoch has left untrained or full of NaN."""
        if not self._has_had_gradient:
            raise InputError(
                "No gradient reaches the module's parameters. Its forward and any criterion must "
                "compute from them with tensors, without detach(), no_grad() or NumPy."
            )
        criteria = self._loss.criteria
        if not criteria:
            return
        if idle := self._loss.without_gradient:
            raise InputError(
                f"The criterion {name_of(idle[0])} gave no gradient in a whole epoch. Compute it "
                "with tensors, without detach() or NumPy, and give each batch a pair."
            )
        names = " and ".join(map(name_of, criteria))
        if not torch.stack([part.isfinite().all() for part in self._parameters]).all():
            raise InputError(
                f"Under the criterion {names}, the weights became NaN or infinite. If it needs a "
                "positive in each batch, give positives_per_batch. Otherwise lower learning_rate."
            )
        # An optimiser may move a criterion's parameters by a rule of its own, as PESG does.
        own = _trainable(self._loss.criterion)
        is_unmoved = all(map(torch.equal, own, self._criterion_at_start))
        if own and is_unmoved and not self._optimises_any(own):
            raise InputError(
                f"The optimiser does not train the parameters of the criterion {names}. Give it "
                "loss.parameters() too, or freeze them with requires_grad_(False)."
            )
