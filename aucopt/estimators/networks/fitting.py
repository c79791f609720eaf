"""One fit of a `NetworkRanker`: make the network, warm it up, and train it with early stopping."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch

from aucopt.core.arrays import Floats, Indices, Matrix
from aucopt.estimators.networks import trials
from aucopt.estimators.networks.batch_loss import BatchLoss
from aucopt.estimators.networks.batches import batches, hold_out
from aucopt.estimators.networks.loss_setting import mix_of, training_target, usual_loss
from aucopt.estimators.networks.stopping import EarlyStopping
from aucopt.estimators.networks.training import Training, adamw, seeded
from aucopt.metrics.choice import as_metric
from aucopt.pairs.many import AgainstTheRest
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import Target
from aucopt.scorers.fresh_modules import made_by
from aucopt.scorers.networks import Network, chosen_device, perceptron
from aucopt.scorers.portable import NetworkShape
from aucopt.solvers.result import Trace, paths_wanted

# The perceptron is small, so it scores at least this many rows at a time.
_LEAST_SCORING_BATCH = 8192


@dataclass
class NetworkFit:
    """A network at its best epoch, and how its training went.

    `flaw` says why the fit has not converged, if it has not. `stages` has the weights after each
    epoch, if the caller keeps paths.
    """

    network: Network
    held_out: Indices
    device: str
    criteria: list[torch.nn.Module] = field(default_factory=list)
    trace: Trace = field(default_factory=Trace)
    stages: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    epochs: int = 0
    flaw: str | None = None


def fit_network(
    ranker: Any,
    X: Matrix,
    target: Target,
    weights: Floats | None,
    relations: Relations,
    rng: np.random.Generator,
) -> NetworkFit:
    """Train a network by the settings of a `NetworkRanker`, and keep its best held-out epoch."""
    metric = as_metric(ranker.metric or ("auc_at" if target.kind.horizon else "auc"))
    metric.check(target.kind)
    device = chosen_device(ranker.device)
    train_target, train_weights = training_target(ranker.loss, target, weights)
    # PyTorch's seed fixes a module's starting weights and its dropout.
    with seeded(int(rng.spawn(1)[0].integers(2**62)), device):
        held_out, train = hold_out(train_target, ranker.validation_share, rng, relations)
        judge = partial(metric, target.take(held_out))
        held_out_weights = None if weights is None else weights[held_out]
        fit = NetworkFit(_new_network(ranker, X, train_target, rng), held_out, str(device))
        next_batches = partial(
            batches, train_target, train, ranker.batch_size, ranker.positives_per_batch, rng
        )
        with fit.network.at_work():
            stages = _Stages(ranker, fit, X, train_target, train_weights, next_batches, device)
            stages.prepare()
            stages.warm_up()
            stages.train(lambda scores: judge(scores, held_out_weights))
    return fit


def _new_network(ranker: Any, X: Matrix, target: Target, rng: np.random.Generator) -> Network:
    """Return an untrained network for this input: the perceptron, or the user's module."""
    shape = partial(
        NetworkShape,
        inputs=list(X.shape[1:]),
        outputs=target.n_scores,
        softmax=isinstance(target, AgainstTheRest),
    )
    if ranker.module is None:
        batch_size = max(int(ranker.batch_size), _LEAST_SCORING_BATCH)
        own = shape(batch_size=batch_size, hidden=list(map(int, ranker.hidden)), module=None)
        return Network(perceptron(own, rng), own, ranker.device)
    name = getattr(ranker.module, "__name__", str(ranker.module).split("(")[0])
    own = shape(batch_size=int(ranker.batch_size), hidden=None, module=name)
    return Network(made_by(ranker.module), own, ranker.device)


class _Stages:
    """The stages of one fit, which share its network, its rows and its stream of batches."""

    def __init__(
        self,
        ranker: Any,
        fit: NetworkFit,
        X: Matrix,
        target: Target,
        weights: Floats | None,
        next_batches: Any,
        device: torch.device,
    ) -> None:
        self._ranker, self._fit, self._network = ranker, fit, fit.network
        self._X, self._target, self._weights = X, target, weights
        self._next_batches, self._device = next_batches, device
        self._batches: list[Indices] = next_batches()
        self._usual = usual_loss(target)
        self._mix = mix_of(ranker.loss, self._usual)
        self._untrained_scores: Floats | None = None

    def prepare(self) -> None:
        """Check a user's module, and set the output bias if the first loss is cross-entropy."""
        ranker, network = self._ranker, self._network
        first_losses = [self._usual] if ranker.warm_up else [loss for loss, _ in self._mix]
        starts_with_entropy = "cross_entropy" in first_losses
        if ranker.module is not None:
            trials.choose_input_type(network, self._X, self._device)
            needs_both_signs = starts_with_entropy and not network.shape.softmax
            trials.refuse_unless_logits(network, self._X, self._device, needs_both_signs)
        # A loss on pairs ignores a common shift of the scores. Cross-entropy would spend its first
        # steps on that shift, and bend the ranking to get there.
        if ranker.start_at_base_rate and starts_with_entropy:
            loss = self._usual_loss(is_balanced=bool(ranker.class_weight) and not ranker.warm_up)
            logits = loss.base_rate_logits(np.concatenate(self._batches))
            network.set_output_bias(logits, self._X, self._device)
        # Only the perceptron's start is known to be noise: a user's module may come trained.
        if ranker.module is None:
            self._untrained_scores = self._held_out_scores()

    def warm_up(self) -> None:
        """Train for the epochs of the warm-up, in a way that depends on no setting of the loss."""
        ranker = self._ranker
        if not ranker.warm_up:
            return
        loss, rate = self._usual_loss(is_balanced=False), ranker.warm_up_learning_rate
        optimiser = adamw(ranker.weight_decay)
        training = Training(self._network, self._X, loss, optimiser, rate, self._device)
        for _ in range(ranker.warm_up):
            training.run_epoch(self._batches)
            self._batches = self._next_batches()

    def train(self, judge: Any) -> None:
        """Train under the ranker's own loss, and keep the epoch that `judge` rates highest."""
        ranker, network, fit = self._ranker, self._network, self._fit
        is_balanced = bool(ranker.class_weight)
        loss = BatchLoss(
            self._mix, self._target, self._weights, is_balanced, ranker.margin, self._device
        )
        optimiser = ranker.optimizer or adamw(ranker.weight_decay)
        training = Training(network, self._X, loss, optimiser, ranker.learning_rate, self._device)
        stopping = EarlyStopping(
            ranker.patience, ranker.max_epochs, ranker.min_steps, len(self._batches)
        )
        while True:
            training.run_epoch(self._batches)
            scores = self._held_out_scores()
            figure = judge(scores)
            fit.trace.add(np.empty(0), value=1 - figure)  # A trace's value is minimised.
            if paths_wanted.get():
                fit.stages.append(network.state())
            if stopping.add_epoch(figure):
                best_state, best_scores = network.state(), scores
            if stopping.is_over:
                break
            self._batches = self._next_batches()
        network.module.load_state_dict(best_state)
        fit.criteria = [criterion.cpu() for criterion in loss.criteria]
        fit.best_epoch, fit.epochs = stopping.best_epoch, stopping.epoch
        fit.flaw = stopping.why_unconverged()
        if np.ptp(best_scores, axis=0).max() <= 1e-6 * np.abs(best_scores).max():
            fit.flaw = (
                "gives all held-out rows the same score. Check that its module's output depends on "
                "X, or lower learning_rate."
            )
        if fit.flaw is None and self._has_hardly_moved(best_scores):
            fit.flaw = "still ranks the rows much as its random start did. Raise learning_rate."

    def _usual_loss(self, is_balanced: bool) -> BatchLoss:
        mix = [(self._usual, 1.0)]
        return BatchLoss(mix, self._target, self._weights, is_balanced, None, self._device)

    def _held_out_scores(self) -> Floats:
        return self._network.scores_of(self._X, self._fit.held_out, self._device)

    def _has_hardly_moved(self, scores: Floats) -> bool:
        """Tell whether training changed the scores by less than half of their starting spread."""
        before = self._untrained_scores
        if before is None:
            return False
        return bool((scores - before).std(axis=0).mean() < before.std(axis=0).mean() / 2)
