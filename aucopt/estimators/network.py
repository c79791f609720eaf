"""One small network, so that losses can be compared with all else equal."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.errors import InputError, check_choice, check_integer, check_number
from aucopt.core.importing import locate
from aucopt.core.linear import linear_scores
from aucopt.estimators.base import Ranker, generator
from aucopt.losses.auc_margin import auc_margin
from aucopt.losses.by_row import paired_rows
from aucopt.losses.margin import as_loss
from aucopt.metrics.auc import roc_auc
from aucopt.pairs.target import Target
from aucopt.solvers.result import Trace, paths_wanted

# From a batch's labels, scores and weights to the gradient of its loss.
Gradient = Callable[[Flags, Floats, Floats], Floats]
Layers = list[tuple[Floats, Floats]]


class NetworkRanker(Ranker):
    """A perceptron with ReLU layers, fitted by AdamW. Needs the `torch` extra.

    A share of the training rows is held out, and the epoch with the best AUC on them is kept.
    The seed fixes those rows, the starting weights and the batches, whatever the loss.

    Parameters
    ----------
    loss : "cross_entropy", "auc_margin", or a loss of `pairwise_loss`, default "cross_entropy"
        The last is summed over all pairs of a batch.
    class_weight : "balanced", optional
        For cross-entropy. The other losses weigh both classes the same already.
    margin : float, optional
        For "auc_margin", which takes the sigmoid of each score. By default 1.
    hidden : sequence of int, default (64, 32)
        The width of each hidden layer.
    learning_rate : float, default 0.003
    weight_decay : float, default 0.01
    batch_size : int, default 256
        Batches keep the classes' shares, and grow if one would otherwise lack a class.
    max_epochs : int, default 200
    patience : int, default 10
        The fit stops after this many epochs without a better held-out AUC.
    validation_share : float, default 0.2
    random_state : int, RandomState or None, default 0
    """

    def __init__(
        self,
        loss: Any = "cross_entropy",
        *,
        class_weight: str | None = None,
        margin: float | None = None,
        hidden: Any = (64, 32),
        learning_rate: float = 0.003,
        weight_decay: float = 0.01,
        batch_size: int = 256,
        max_epochs: int = 200,
        patience: int = 10,
        validation_share: float = 0.2,
        random_state: Any = 0,
    ) -> None:
        self.loss = loss
        self.class_weight = class_weight
        self.margin = margin
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.patience = patience
        self.validation_share = validation_share
        self.random_state = random_state

    def _check_settings(self) -> None:
        for name, least in (("batch_size", 2), ("max_epochs", 1), ("patience", 1)):
            check_integer(name, getattr(self, name), least)
        if not isinstance(self.hidden, list | tuple):
            raise InputError(f"hidden must list the layers' widths, not {self.hidden!r}.")
        for width in self.hidden:
            check_integer("each width in hidden", width, 1)
        check_number("learning_rate", self.learning_rate)
        check_number("weight_decay", self.weight_decay, zero=True)
        check_number("validation_share", self.validation_share)
        if self.validation_share >= 1:
            raise InputError(f"validation_share must be below 1, not {self.validation_share}.")
        for name, loss in (("class_weight", "cross_entropy"), ("margin", "auc_margin")):
            if getattr(self, name) is not None and self.loss != loss:
                raise InputError(f'{name} applies to loss="{loss}" alone; remove it.')
        if self.class_weight is not None:
            check_choice("class_weight", self.class_weight, ["balanced"])
        if self.margin is not None:
            check_number("margin", self.margin)

    def _gradient(self) -> Gradient:
        if self.loss == "cross_entropy":
            return lambda positive, scores, w: w * (expit(scores) - positive) / w.sum()
        if self.loss == "auc_margin":

            def of_margin(positive: Flags, scores: Floats, weights: Floats) -> Floats:
                squashed = expit(scores)
                slope = auc_margin(positive, squashed, weights, self.margin or 1.0)[1]
                return slope * squashed * (1 - squashed)

            return of_margin
        loss = as_loss(self.loss)

        def of_pairs(positive: Flags, scores: Floats, weights: Floats) -> Floats:
            rows = paired_rows(positive, weights, None, None)
            return rows.merged(rows.pairs(loss, scores).gradient)

        return of_pairs

    def _fit_target(self, X: Matrix, target: Target, given: Floats | None) -> None:
        positive = target.positive
        weights = np.ones(len(positive)) if given is None else given
        if self.class_weight:
            weights = weights / np.bincount(positive, weights)[positive.astype(int)]
        with _one_thread():
            self._train(X, positive, weights)
        if not self.converged_:
            warnings.warn(
                "NetworkRanker was still improving at its last epoch. Raise max_epochs.",
                ConvergenceWarning,
                stacklevel=4,
            )
        self._set_intercept(X, target, given)

    def _train(self, X: Matrix, positive: Flags, weights: Floats) -> None:
        torch, rng, gradient = locate("torch"), generator(self.random_state), self._gradient()
        held_out, classes = _hold_out(positive, self.validation_share, rng)
        start = _random_layers([X.shape[1], *self.hidden, 1], rng)
        layers = [
            [torch.tensor(part).float().requires_grad_() for part in layer] for layer in start
        ]
        optimiser = torch.optim.AdamW(
            [part for layer in layers for part in layer],
            self.learning_rate,
            weight_decay=self.weight_decay,
            fused=True,
        )

        def forward(rows: Indices) -> Any:
            values = torch.from_numpy(X[rows] if isinstance(X, np.ndarray) else X[rows].toarray())
            values = values.float()
            for depth, layer in enumerate(layers):
                values = torch.nn.functional.linear(values.relu() if depth else values, *layer)
            return values[:, 0].double()

        trace, best, self.best_epoch_ = Trace(), -np.inf, 0
        self._stages: list[Layers] = []
        for epoch in range(1, self.max_epochs + 1):
            for rows in _batches(classes, self.batch_size, rng):
                optimiser.zero_grad()
                scores = forward(rows)
                slopes = gradient(positive[rows], _finite(scores), weights[rows])
                scores.backward(torch.from_numpy(slopes))
                optimiser.step()
            scores = _finite(forward(held_out))
            auc = roc_auc(positive[held_out], scores, sample_weight=weights[held_out])
            trace.add(np.empty(0), value=1 - auc)  # What early stopping minimises.
            now = [(_finite(w), _finite(b)) for w, b in layers]
            if paths_wanted.get():
                self._stages.append(now)
            if auc > best:
                best, self.best_epoch_, self.layers_ = auc, epoch, now
            self.n_iter_, self.converged_ = epoch, epoch - self.best_epoch_ >= self.patience
            if self.converged_:
                break
        self.trace_ = self._timed(trace)

    def _staged_scores(self, X: Matrix) -> Iterator[Floats]:
        return (_scores(layers, X) for layers in self._stages)

    def _scores(self, X: Matrix) -> Floats:
        return _scores(self.layers_, X)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threads slow so small a network down, and their number would change its rounding."""
    torch = locate("torch")
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


def _finite(tensor: Any) -> Floats:
    values = tensor.detach().numpy().astype(float)
    if not np.isfinite(values).all():
        raise InputError("The network overflowed. Scale the features, or lower learning_rate.")
    return values


def _hold_out(
    positive: Flags, share: float, rng: np.random.Generator
) -> tuple[Indices, list[Indices]]:
    """The held-out rows, and the other rows of each class."""
    held_out, classes = [], []
    for side in (~positive, positive):
        rows = rng.permutation(np.flatnonzero(side))
        if len(rows) < 2:
            raise InputError("A network needs two training rows of each class, to hold one out.")
        count = min(ceil(share * len(rows)), len(rows) - 1)
        held_out.append(rows[:count])
        classes.append(rows[count:])
    return np.concatenate(held_out), classes


def _batches(classes: list[Indices], size: int, rng: np.random.Generator) -> Iterator[Indices]:
    count = min(ceil(sum(map(len, classes)) / size), *map(len, classes))
    parts = [np.array_split(rng.permutation(rows), count) for rows in classes]
    return (np.concatenate(batch) for batch in zip(*parts, strict=True))


def _random_layers(widths: list[int], rng: np.random.Generator) -> Layers:
    """PyTorch's usual start, drawn here so that its global generator is left alone."""
    return [
        (
            rng.uniform(-1, 1, (outputs, inputs)) / inputs**0.5,
            rng.uniform(-1, 1, outputs) / inputs**0.5,
        )
        for inputs, outputs in pairwise(widths)
    ]


def _scores(layers: Layers, X: Matrix) -> Floats:
    """Unit by unit, so that equal rows get equal scores."""
    for depth, (weights, biases) in enumerate(layers):
        inputs = np.maximum(X, 0) if depth else X
        X = np.column_stack([linear_scores(inputs, unit) for unit in weights]) + biases
    return X[:, 0]
