"""An estimator that trains any PyTorch network under any loss, with all else kept equal."""

import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from aucopt.core.arrays import Floats, Indices, Matrix
from aucopt.core.errors import (
    InputError,
    check_choice,
    check_flag,
    check_integer,
    check_number,
    one_line,
)
from aucopt.core.importing import locate
from aucopt.core.tensors import as_array, as_columns, finite_items
from aucopt.estimators.base import Ranker, generator
from aucopt.estimators.networks.batches import batches, hold_out
from aucopt.estimators.networks.stopping import EarlyStopping, Epochs
from aucopt.estimators.traits import Traits
from aucopt.losses.margin import NAMED, as_loss
from aucopt.metrics.choice import as_metric
from aucopt.metrics.inputs import weight_vector
from aucopt.metrics.many import many_target
from aucopt.metrics.targets import target_of
from aucopt.pairs.many import AgainstTheRest
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import Kind, Target
from aucopt.scorers.portable import NetworkShape
from aucopt.solvers.result import Trace, paths_wanted

_USUAL_LOSSES = ("cross_entropy", "squared_error", "cox")
# These losses need positive and negative rows, and no groups.
_CURVE_LOSSES = ("auc_margin", "average_precision")
_HIDDEN = (64, 32)
# The perceptron is small, so it scores at least this many rows at a time.
_LEAST_SCORING_BATCH = 8192


class NetworkRanker(Ranker):
    """A neural network, yours or a perceptron, trained by AdamW. Needs the `torch` extra.

    A share of the training rows is held out, and the epoch that does best on them is kept. The seed
    fixes those rows, the starting weights and the batches, whatever the loss. Many classes are
    scored by their softmax probabilities.

    Parameters
    ----------
    loss : str, callable, MarginLoss, or a dict of these with their weights, optional
        "cross_entropy", "squared_error" or "cox", of which the target's own is the default;
        "auc_margin"; "average_precision"; or a loss of `pairwise_loss`, over a batch's pairs.
    module : callable or dotted path, optional
        ``module()`` makes a fresh `torch.nn.Module`. That gets a batch of X as floats, and returns
        a logit for each row, or one for each class or label.
    positives_per_batch : int, optional
        Each batch gets this many positives or events, which are repeated as needed.
    device : str, default "auto"
        By default, a CUDA device if there is one.
    class_weight : "balanced", optional
        For cross-entropy. The losses on pairs weigh both classes the same already.
    margin : float, optional
        For "auc_margin", which takes the sigmoid or the softmax of the logits. By default 1.
    hidden : sequence of int, default (64, 32)
        The widths of the perceptron's ReLU layers, where there is no `module`.
    learning_rate : float, default 0.003
    weight_decay : float, default 0.01
    batch_size : int, default 256
        Batches keep the shares of two classes, and the rows of a group together.
    max_epochs : int or "auto", default "auto"
        "auto" is 200 epochs or 1,000 steps, whichever is longer. Each batch is one step.
    patience : int, "auto" or None, default "auto"
        The fit stops after this many epochs without a better one. "auto" is 10 epochs or 100 steps,
        whichever is longer. With None, every epoch runs.
    min_steps : int, default 30
        An epoch that ends before this step cannot be the best, since its lead would be luck.
    start_at_base_rate : bool, default True
        Under cross-entropy, set the bias of the output layer, if there is one, to the log odds of
        the classes before the first step. Give False to keep a bias that your module has learnt.
    validation_share : float, default 0.2
    metric : str, dict or Metric, optional
        What judges an epoch: by default the study's metric, or else the AUC.
    random_state : int or RandomState, optional
        Leave it unset in a study, whose seeds then reach it.

    Attributes
    ----------
    module_ : torch.nn.Module
        At its best epoch, on the CPU.
    best_epoch_ : int
    held_out_ : ndarray of int
        The positions in X of the rows that were held out to stop the training.
    n_iter_ : int
        The epochs that ran.
    converged_ : bool
        False, with a warning that says why, if the fit may have stopped before it had learnt.

    Examples
    --------
    >>> X, y = np.arange(60.0)[:, None] / 30 - 1, np.arange(60) >= 40
    >>> network = NetworkRanker({"cross_entropy": 1, "logistic": 0.5}, random_state=0).fit(X, y)
    >>> roc_auc(y, network.decision_function(X)) > 0.99
    True
    """

    fits_any_pairs = True
    stops_by_metric = True
    needs_libraries = ("torch",)
    _relations = Relations()
    default_grid: ClassVar[dict[str, list[Any]] | None] = {
        "learning_rate": [3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3]
    }

    def __init__(
        self,
        loss: Any = None,
        *,
        module: Any = None,
        positives_per_batch: int | None = None,
        device: Any = "auto",
        class_weight: str | None = None,
        margin: float | None = None,
        hidden: Any = _HIDDEN,
        learning_rate: float = 0.003,
        weight_decay: float = 0.01,
        batch_size: int = 256,
        max_epochs: Epochs = "auto",
        patience: Epochs | None = "auto",
        min_steps: int = 30,
        start_at_base_rate: bool = True,
        validation_share: float = 0.2,
        metric: Any = None,
        random_state: Any = None,
    ) -> None:
        self.loss = loss
        self.module = module
        self.positives_per_batch = positives_per_batch
        self.device = device
        self.class_weight = class_weight
        self.margin = margin
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.patience = patience
        self.min_steps = min_steps
        self.start_at_base_rate = start_at_base_rate
        self.validation_share = validation_share
        self.metric = metric
        self.random_state = random_state

    def traits(self) -> Traits:
        losses = [loss for loss, weight in _loss_weights(self.loss).items() if weight]
        return Traits(
            family="network",
            uses_usual_loss=len(losses) == 1 and losses[0] in _USUAL_LOSSES,
            needs_a_matrix=self.module is None,
            # It trains on the horizon's two classes, but early stopping needs the full times.
            takes_a_horizon=True,
            has_an_output_per_score=True,
            remedy="Raise its max_epochs, its patience or its learning_rate.",
            why_not_portable="The module's state_dict holds more than dense tensors.",
        )

    def refusal(self, target: Target) -> str | None:
        target = _training_target(self.loss, target, None)[0]
        usual = _usual_loss(target)
        has_curves = target.kind.has_curves or target.type == "ovo"
        for loss, _ in _weighted_losses(self.loss, usual):
            lacks_curves = loss in _CURVE_LOSSES and not has_curves
            is_for_another_target = loss in _USUAL_LOSSES and loss != usual
            if lacks_curves or is_for_another_target:
                return f"has the loss {loss}"
        if self.class_weight and not target.has_classes:
            return "has a class_weight"
        if self.positives_per_batch and (target.flags is None or target.within is not None):
            return "has positives_per_batch"
        return None

    def check_ready(self, kind: Kind) -> None:
        self._check_settings()  # This also reports a missing PyTorch.

    def _check_settings(self) -> None:
        locate("torch")  # If it is missing, this names the extra.
        check_integer("batch_size", self.batch_size, 2)
        _check_epochs("max_epochs", self.max_epochs)
        if self.patience is not None:
            _check_epochs("patience", self.patience)
        check_integer("min_steps", self.min_steps, 0)
        check_flag("start_at_base_rate", self.start_at_base_rate)
        if self.positives_per_batch is not None:
            check_integer("positives_per_batch", self.positives_per_batch, 1)
            check_number("positives_per_batch", self.positives_per_batch, below=self.batch_size)
        check_number("learning_rate", self.learning_rate)
        check_number("weight_decay", self.weight_decay, zero=True)
        check_number("validation_share", self.validation_share, below=1)
        losses = [loss for loss, _ in _weighted_losses(self.loss)]
        for name, loss in (("class_weight", "cross_entropy"), ("margin", "auc_margin")):
            if getattr(self, name) is not None and loss not in losses:
                raise InputError(f'{name} applies to loss="{loss}" alone; remove it.')
        if self.class_weight is not None:
            check_choice("class_weight", self.class_weight, ["balanced"])
        self._check_module()

    def _check_module(self) -> None:
        if not isinstance(self.hidden, list | tuple):
            raise InputError(f"hidden must list the layers' widths, not {self.hidden!r}.")
        for width in self.hidden:
            check_integer("each width in hidden", width, 1)
        if self.module is None:
            return
        is_made = isinstance(self.module, locate("torch.nn.Module"))
        if is_made or not (callable(self.module) or isinstance(self.module, str)):
            raise InputError(
                "module is a function or a class that makes a fresh module for each fit, as in "
                f"module=lambda: Net(), not a {type(self.module).__name__}."
            )
        if tuple(self.hidden) != _HIDDEN:
            raise InputError("hidden is for the perceptron; with module=, remove it.")

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        event: ArrayLike | None = None,
        within: ArrayLike | None = None,
        ordered: bool = False,
        target: Target | None = None,
    ) -> Self:
        """Train the network on X, an array of any shape with one item for each row.

        `y` holds classes, or a column for each label, or times if `event` is given, or amounts if
        `ordered` is true. A study passes `target` instead.
        """
        self._start_fit()
        self.__dict__.pop("classes_", None)
        X = self._checked_input(X, reset=True)
        if target is None:
            target = self._read_target(
                as_columns(y), as_columns(event), as_columns(within), ordered
            )
        if reason := self.refusal(target):
            raise InputError(f"This NetworkRanker {reason}, and does not fit {target.kind}.")
        if sample_weight is not None:
            sample_weight = weight_vector(as_columns(sample_weight), X.shape[0])
        return self._fit_weighted(X, target, sample_weight)

    def _read_target(self, y: Any, event: Any, within: Any, ordered: bool) -> Target:
        """Build the `Target` that the arguments of `fit` describe, and set `classes_` if any."""
        if np.shape(y)[1:] == (1,):
            y = np.ravel(y)
        is_structured = getattr(getattr(y, "dtype", None), "names", None)
        if ordered or event is not None or is_structured:
            return target_of(y, event, within)
        values = np.asarray(y)
        if values.ndim == 1 and values.dtype.kind == "f" and (values % 1 != 0).any():
            raise InputError("y holds fractions or NaN. If it is an amount, give ordered=True.")
        width = values.shape[1] if values.ndim == 2 else len(set(values.ravel().tolist()))
        many, classes = many_target(y, width)
        if values.ndim == 1:
            self.classes_ = np.array(classes)
            if width <= 2:
                return target_of(many.labels, None, within)
        if within is not None:
            raise InputError("within needs one score for each row. For grades, give ordered=True.")
        return many

    def _checked_input(self, X: Any, reset: bool) -> Matrix:
        X = as_array(X)
        if np.ndim(X) > 2:
            X = finite_items(X, "X")
        else:
            X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[float, np.float32])
        if not reset and list(X.shape[1:]) != self.network_.shape.inputs:
            fitted = tuple(self.network_.shape.inputs)
            raise InputError(f"It was fitted to items of shape {fitted}, not {X.shape[1:]}.")
        return X

    def _check_new_rows(self, X: Matrix) -> Matrix:
        return self._checked_input(X, reset=False)

    def split_by(self, relations: Relations) -> None:
        self._relations = relations

    def _fit_weighted(self, X: Matrix, target: Target, weights: Floats | None) -> Self:
        if weights is not None:
            self._relations = self._relations.take(weights > 0)
        try:
            super()._fit_weighted(X, target, weights)
        finally:
            self.__dict__.pop("_relations", None)
        if weights is not None:  # The fit did not see the rows of zero weight.
            self.held_out_: Indices = np.flatnonzero(weights)[self.held_out_]
        return self

    def _fit_target(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        import torch

        rng = generator(self.random_state)
        # The seed fixes the starting weights and dropout. Forking leaves the caller's random state
        # as it was.
        with torch.random.fork_rng(range(torch.cuda.device_count())), torch.enable_grad():
            torch.manual_seed(int(rng.spawn(1)[0].integers(2**62)))
            flaw = self._train(X, target, weights, rng)
        self.module_ = self.network_.module
        self.converged_ = flaw is None
        if flaw:
            warnings.warn(f"NetworkRanker {flaw}", ConvergenceWarning, stacklevel=5)
        self._set_intercept(X, target, weights)

    def _new_network(self, X: Matrix, target: Target, rng: np.random.Generator) -> Any:
        """Return an untrained network for this input: the perceptron, or the user's module."""
        from aucopt.scorers import networks

        if self.module is None:
            batch_size = max(int(self.batch_size), _LEAST_SCORING_BATCH)
            hidden = [int(width) for width in self.hidden]
            name = None
        else:
            batch_size = int(self.batch_size)
            hidden = None
            name = getattr(self.module, "__name__", str(self.module).split("(")[0])
        shape = NetworkShape(
            inputs=list(X.shape[1:]),
            outputs=target.n_scores,
            softmax=isinstance(target, AgainstTheRest),
            batch_size=batch_size,
            hidden=hidden,
            module=name,
        )
        if self.module is None:
            return networks.Network(networks.perceptron(shape, rng), shape, self.device)
        return networks.Network(networks.made_by(self.module), shape, self.device)

    def _train(
        self, X: Matrix, target: Target, weights: Floats | None, rng: np.random.Generator
    ) -> str | None:
        """Train with early stopping, and leave the network at its best epoch on held-out rows.

        Return why the fit has not converged, or None if it has.
        """
        from aucopt.estimators.networks.batch_loss import BatchLoss

        metric = as_metric(self.metric or ("auc_at" if target.kind.horizon else "auc"))
        metric.check(target.kind)
        train_target, train_weights = _training_target(self.loss, target, weights)
        held_out, train = hold_out(train_target, self.validation_share, rng, self._relations)
        held_out_target = target.take(held_out)
        held_out_weights = None if weights is None else weights[held_out]
        self.held_out_ = held_out
        self.network_ = network = self._new_network(X, train_target, rng)
        self.stages_ = []
        trace = Trace()
        next_batches = partial(
            batches, train_target, train, self.batch_size, self.positives_per_batch, rng
        )
        rows = next_batches()
        stopping = EarlyStopping(self.patience, self.max_epochs, self.min_steps, len(rows))
        with network.at_work() as device:
            optimiser = self._new_optimiser(X, device)
            mix = _weighted_losses(self.loss, _usual_loss(train_target))
            is_balanced = bool(self.class_weight)
            loss = BatchLoss(mix, train_target, train_weights, is_balanced, self.margin, device)
            # A loss on pairs ignores a common shift of the scores. Cross-entropy would spend its
            # first steps on that shift, and bend the ranking to get there.
            if self.start_at_base_rate and any(name == "cross_entropy" for name, _ in mix):
                network.set_output_bias(loss.base_rate_logits(np.concatenate(rows)), X, device)
            # Only the perceptron's start is known to be noise: a user's module may come trained.
            untrained = network.scores_of(X, held_out, device) if self.module is None else None
            while True:
                self._train_one_epoch(X, rows, loss, optimiser, device)
                scores = network.scores_of(X, held_out, device)
                figure = metric(held_out_target, scores, held_out_weights)
                trace.add(np.empty(0), value=1 - figure)  # A trace's value is minimised.
                if paths_wanted.get():
                    self.stages_.append(network.state())
                if stopping.add_epoch(figure):
                    best_state, best_scores = network.state(), scores
                if stopping.is_over:
                    break
                rows = next_batches()
            network.module.load_state_dict(best_state)
            optimiser.zero_grad()
        self.best_epoch_ = stopping.best_epoch
        self.n_iter_ = stopping.epoch
        self.trace_ = self._steps_since_start(trace)
        flaw = stopping.why_unconverged()
        if flaw is None and untrained is not None and _has_hardly_moved(untrained, best_scores):
            return "still ranks the rows much as its random start did. Raise learning_rate."
        return flaw

    def _train_one_epoch(
        self, X: Matrix, batch_rows: list[Indices], loss: Any, optimiser: Any, device: Any
    ) -> None:
        import torch

        self.network_.module.train()
        for rows in batch_rows:
            optimiser.zero_grad()
            outputs = self.network_.outputs(X, rows, device)
            loss(outputs, torch.from_numpy(rows).to(device)).backward()
            optimiser.step()

    def _new_optimiser(self, X: Matrix, device: Any) -> Any:
        """Return an AdamW optimiser for the network, after trying the network on two rows.

        The trial reveals a wrong input shape, and gives any lazy layer its weights.
        """
        import torch

        try:
            self.network_.scores_of(X, np.arange(2), device)
        except (RuntimeError, TypeError) as error:
            raise InputError(
                f"The module cannot take a batch of floats of shape {(2, *X.shape[1:])}: "
                f"{one_line(error)}"
            ) from error
        trained = [part for part in self.network_.module.parameters() if part.requires_grad]
        if not trained:
            raise InputError("The module has no parameter that requires a gradient.")
        return torch.optim.AdamW(
            trained, self.learning_rate, weight_decay=self.weight_decay, fused=True
        )

    def staged_scores(self, X: Matrix) -> Iterator[Floats]:
        best = self.network_.state()
        try:
            for state in self.stages_:
                self.module_.load_state_dict(state)
                yield self._scores(X)
        finally:
            self.module_.load_state_dict(best)

    def _scores(self, X: Matrix) -> Floats:
        return self.network_(X)


def _check_epochs(name: str, value: Any) -> None:
    """Refuse a number of epochs that is neither "auto" nor a positive integer."""
    if isinstance(value, str):
        if value != "auto":
            raise InputError(f'{name} must be a number of epochs or "auto", not {value!r}.')
    else:
        check_integer(name, value, 1)


def _has_hardly_moved(before: Floats, after: Floats) -> bool:
    """Tell whether training changed the scores by less than half of their spread at the start."""
    return bool((after - before).std(axis=0).mean() < before.std(axis=0).mean() / 2)


def _loss_weights(setting: Any, default: str = "cross_entropy") -> Mapping[Any, Any]:
    """Return a network's `loss` setting as a mapping from each loss to its weight."""
    return setting if isinstance(setting, Mapping) else {setting or default: 1.0}


def _weighted_losses(setting: Any, default: str = "cross_entropy") -> list[tuple[Any, float]]:
    """Check a network's `loss` setting, and return its losses with their positive weights."""
    given = _loss_weights(setting, default)
    for loss, weight in given.items():
        check_number(f"The weight of {loss} in loss", weight, zero=True)
        if isinstance(loss, str) and "." not in loss:
            check_choice("loss", loss, [*_USUAL_LOSSES, *_CURVE_LOSSES, *NAMED])
        else:
            as_loss(loss)
    if not any(given.values()):
        raise InputError("loss needs a weight above 0, as in {'logistic': 1}.")
    return [(loss, float(weight)) for loss, weight in given.items() if weight]


def _training_target(
    loss_setting: Any, target: Target, weights: Floats | None
) -> tuple[Target, Floats | None]:
    """Return the target and the weights on which a network with this loss trains.

    Censored times with a horizon become two weighted classes, except under Cox's loss.
    """
    if any(loss == "cox" for loss, _ in _weighted_losses(loss_setting)):
        return target, weights
    return target.as_classes(weights)


def _usual_loss(target: Target) -> str:
    """Return the name of the loss that is usually fitted to this type of target."""
    if target.has_classes:
        return "cross_entropy"
    return "squared_error" if target.type == "ordered" else "cox"
