"""The networks and the training methods that the study of images and text compares."""

import sys
from collections.abc import Callable, Iterator
from math import ceil
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import nn

from aucopt import NetworkRanker
from aucopt.estimators.base import generator
from aucopt.estimators.networks.batches import hold_out
from aucopt.pairs.target import BinaryTarget
from aucopt.solvers.result import keeping_paths

EPOCHS = 12
BATCH = 128
# A sampled batch holds this many positives.
POSITIVES = 25
# This share of the training rows is held out, to pick the learning rate and the epoch.
HELD_OUT = 0.25
_SAMPLED = {"positives_per_batch": POSITIVES}
_OURS: dict[str, dict[str, Any]] = {
    "cross-entropy": {},
    "weighted cross-entropy": {"class_weight": "balanced"},
    "sampled cross-entropy": _SAMPLED,
    "all pairs": {"loss": "logistic", **_SAMPLED},
    "mix": {"loss": {"cross_entropy": 1, "logistic": 1}, **_SAMPLED},
    "AUC margin": {"loss": "auc_margin", **_SAMPLED},
}
METHODS = [*_OURS, "LibAUC"]
# Each method's second learning rate is its optimiser's default, or the one that its authors advise.
RATES: dict[str, tuple[float, ...]] = dict.fromkeys(_OURS, (2.5e-4, 1e-3, 4e-3, 1.6e-2))
RATES["LibAUC"] = (0.025, 0.1, 0.4, 1.6)
# LibAUC mostly chose its highest rate, so it also gets a fifth rate, which the plan did not have.
FIFTH_RATE = "LibAUC at a fifth rate"
RATES[FIFTH_RATE] = (6.4,)


def head(width: int) -> nn.Module:
    """Return a network with one hidden layer, which turns `width` features into one score."""
    return nn.Sequential(nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 1))


def cnn() -> nn.Module:
    """Return a network with two convolutions, which turns a grey 28 × 28 image into one score."""
    return nn.Sequential(
        nn.Conv2d(1, 8, 4, 2, 1),
        nn.ReLU(),
        nn.Conv2d(8, 16, 4, 2, 1),
        nn.ReLU(),
        nn.Flatten(),
        head(16 * 7 * 7),
    )


def held_out(y: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the validation rows that `NetworkRanker` holds out under a seed, and the rest."""
    return hold_out(BinaryTarget(y), HELD_OUT, generator(seed))


def epochs(
    method: str, rate: float, module: Callable[[], nn.Module], X: Any, y: Any, seed: int
) -> Iterator[nn.Module]:
    """Train a network by the named method, and yield the network as it is after each epoch."""
    if method not in _OURS:
        yield from _train_with_libauc(rate, module, X, y, seed)
        return
    network = NetworkRanker(
        module=module,
        learning_rate=rate,
        batch_size=BATCH,
        max_epochs=EPOCHS,
        patience=None,
        start_at_base_rate=False,  # Every method, LibAUC too, starts from the same weights.
        validation_share=HELD_OUT,
        random_state=seed,
        device="cpu",
        **_OURS[method],
    )
    with keeping_paths():
        network.fit(X, y)
    for state in network.stages_:
        network.module_.load_state_dict(state)
        yield network.module_


def _train_with_libauc(
    rate: float, module: Callable[[], nn.Module], X: Any, y: Any, seed: int
) -> Iterator[nn.Module]:
    """Train as LibAUC's tutorial for AUCMLoss does, and yield the network after each epoch.

    The initial weights and the training rows are the same as for the other methods.
    """
    from libauc.losses import AUCMLoss
    from libauc.optimizers import PESG

    # LibAUC's sampler imports torchvision only to find a folder's labels. The labels are given
    # here, so an empty module can stand in for torchvision.
    sys.modules.setdefault("torchvision", ModuleType("torchvision"))
    from libauc.sampler import DualSampler

    rows = held_out(y, seed)[1]
    X, y = torch.from_numpy(X[rows]), torch.from_numpy(y[rows]).float()[:, None]
    torch.manual_seed(int(generator(seed).spawn(1)[0].integers(2**62)))
    network = module()
    loss = AUCMLoss(margin=1.0, device="cpu")
    optimiser = PESG(
        network.parameters(),
        loss_fn=loss,
        lr=rate,
        momentum=0.9,
        margin=1.0,
        epoch_decay=0.003,
        weight_decay=1e-4,
        device="cpu",
        verbose=False,
    )
    sampler = DualSampler(
        None, BATCH, labels=y[:, 0].numpy(), num_pos=POSITIVES, sampling_rate=None, random_seed=seed
    )
    for epoch in range(EPOCHS):
        if epoch in (ceil(EPOCHS / 2), ceil(0.75 * EPOCHS)):
            optimiser.update_regularizer(decay_factor=10)
        for batch in torch.tensor(list(sampler)).split(BATCH):
            optimiser.zero_grad()
            loss(network(X[batch]).sigmoid(), y[batch]).backward()
            optimiser.step()
        yield network
