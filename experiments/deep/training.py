"""The networks and the training methods that the study of images and text compares."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from libauc.losses import AUCMLoss
from libauc.optimizers import PESG
from torch import Tensor, nn

from aucopt import NetworkRanker
from aucopt.core.errors import InputError
from aucopt.estimators.base import generator
from aucopt.estimators.networks.batches import hold_out
from aucopt.pairs.target import BinaryTarget
from aucopt.solvers.result import keeping_paths

MakeModule = Callable[[], nn.Module]


class AUCMOnLogits(AUCMLoss):
    """LibAUC's loss, which expects probabilities, for a network that returns logits."""

    def forward(self, logits: Tensor, y: Tensor) -> Tensor:
        return super().forward(logits.sigmoid(), y)


EPOCHS = 12
BATCH = 128
# A sampled batch holds this many positives.
POSITIVES = 25
# This share of the training rows is held out, to pick the learning rate and the epoch.
HELD_OUT = 0.25
WARM_UP_RATE = 4e-3
_SAMPLED = {"positives_per_batch": POSITIVES}
# Each method's arguments of `NetworkRanker`.
METHODS: dict[str, dict[str, Any]] = {
    "cross-entropy": {},
    "weighted cross-entropy": {"class_weight": "balanced"},
    "sampled cross-entropy": _SAMPLED,
    "all pairs": {"loss": "logistic", **_SAMPLED},
    "mix": {"loss": {"cross_entropy": 1, "logistic": 1}, **_SAMPLED},
    "AUC margin": {"loss": "auc_margin", **_SAMPLED},
    "LibAUC v1": {"loss": AUCMOnLogits(version="v1", device="cpu"), **_SAMPLED},
    "LibAUC v2": {"loss": AUCMOnLogits(version="v2", device="cpu"), **_SAMPLED},
}
_WITH_PESG = ("LibAUC v1", "LibAUC v2")
# Each method's second learning rate is its optimiser's default, or the one that its authors advise.
RATES = dict.fromkeys(METHODS, (2.5e-4, 1e-3, 4e-3, 1.6e-2))
RATES |= dict.fromkeys(_WITH_PESG, (0.025, 0.1, 0.4, 1.6))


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


def warmed_up(module: MakeModule, X: Any, y: Any, seed: int) -> MakeModule:
    """Train a network under cross-entropy, and return a function that copies its best epoch."""
    ranker = _ranker("sampled cross-entropy", WARM_UP_RATE, module, y, seed)
    return partial(deepcopy, ranker.fit(X, y).module_)


def epochs(
    method: str, rate: float, module: MakeModule, X: Any, y: Any, seed: int
) -> Iterator[nn.Module]:
    """Train a network by the named method, and yield the network as it is after each epoch.

    A fit that diverges is repeated with fewer epochs, so that its sound epochs still count.
    """
    ranker = _ranker(method, rate, module, y, seed)
    for n_epochs in range(EPOCHS, 0, -1):
        try:
            with keeping_paths():
                ranker.set_params(max_epochs=n_epochs).fit(X, y)
        except InputError as error:
            if "became NaN" not in str(error):
                raise
            continue
        for state in ranker.stages_:
            ranker.module_.load_state_dict(state)
            yield ranker.module_
        return


def _ranker(method: str, rate: float, module: MakeModule, y: Any, seed: int) -> NetworkRanker:
    """Set a `NetworkRanker` up so that every method has the same start and number of steps."""
    settings = METHODS[method]
    trained = y[held_out(y, seed)[1]]
    n_batches = ceil(np.sum(~trained) / (BATCH - POSITIVES))
    is_sampled = "positives_per_batch" in settings
    return NetworkRanker(
        module=module,
        optimizer=partial(_pesg, n_batches) if method in _WITH_PESG else None,
        learning_rate=rate,
        batch_size=BATCH if is_sampled else ceil(len(trained) / n_batches),
        max_epochs=EPOCHS,
        patience=None,
        min_steps=0,
        start_at_base_rate=False,
        validation_share=HELD_OUT,
        random_state=seed,
        device="cpu",
        **settings,
    )


def _pesg(n_batches: int, module: nn.Module, loss: nn.Module, rate: float) -> PESG:
    """Return LibAUC's optimiser, with the settings and the schedule of its tutorial."""
    optimiser = PESG(
        module.parameters(),
        loss_fn=loss,
        lr=rate,
        momentum=0.9,
        epoch_decay=0.003,
        weight_decay=1e-4,
        device="cpu",
        verbose=False,
    )
    decay_steps = [n_batches * ceil(share * EPOCHS) for share in (0.5, 0.75)]

    def decay_when_due(*_: Any) -> None:
        if optimiser.steps in decay_steps:
            optimiser.update_regularizer(decay_factor=10)

    optimiser.register_step_post_hook(decay_when_due)
    return optimiser
