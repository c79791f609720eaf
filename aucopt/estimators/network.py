"""An estimator that trains any PyTorch network under any loss, with all else kept equal."""

import warnings
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from aucopt.core.arrays import Floats, Indices, Matrix
from aucopt.core.errors import InputError, Refusal
from aucopt.core.tensors import as_array, as_columns, finite_items
from aucopt.estimators.base import Ranker, generator
from aucopt.estimators.networks import loss_setting
from aucopt.estimators.networks.settings import HIDDEN, WEIGHT_DECAY, check_settings
from aucopt.estimators.networks.stopping import Epochs
from aucopt.estimators.traits import Traits
from aucopt.losses.unknown_labels import marked_unknown, refuse_unknown
from aucopt.metrics.inputs import weight_vector
from aucopt.metrics.many import many_target
from aucopt.metrics.targets import target_of
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import Kind, Target


class NetworkRanker(Ranker):
    """A neural network, yours or a perceptron, under any loss. Needs the `torch` extra.

    A share of the training rows is held out, and the epoch that does best on them is kept. The seed
    fixes those rows, the starting weights and the batches, whatever the loss. Many classes are
    scored by their softmax probabilities.

    Parameters
    ----------
    loss : str, callable, MarginLoss, torch.nn.Module, or a dict of these with their weights
        "cross_entropy", "squared_error" or "cox", of which the target's own is the default;
        "auc_margin"; "average_precision"; a loss of `pairwise_loss`, over a batch's pairs; or a
        criterion, which is called as ``loss(logits, y)``. Each fit trains a copy of a criterion. A
        grid reaches its arguments as ``loss__name``. A mix may also be a list of (loss, weight).
    module : callable or dotted path, optional
        ``module()`` makes a fresh `torch.nn.Module`. That gets a batch of X, and returns a logit
        for each row, or one for each class or label.
    optimizer : callable or dotted path, optional
        ``optimizer(module, loss, learning_rate)`` makes a `torch.optim.Optimizer`, where `loss` is
        the fit's copy of the criterion. By default AdamW trains the parameters of both.
    warm_up : int, default 0
        The number of epochs under the target's usual loss and AdamW, before `loss` takes over. They
        do not count towards `max_epochs`, and none of them can be the best epoch.
    warm_up_learning_rate : float, default 0.003
        It is apart from `learning_rate`, so that losses with different rates share one warm-up.
    positives_per_batch : int, optional
        Each batch gets this many positives or events, which are repeated as needed. With many
        classes or labels it gets that many of each, in turns if they do not all fit.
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
        For AdamW. An `optimizer` of your own sets its own.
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
    criteria_ : list of torch.nn.Module
        The fit's copies of the criteria in `loss`, as the last epoch left them.
    device_ : str
        The device on which it trained.
    best_epoch_ : int
    held_out_ : ndarray of int
        The positions in X of the rows that were held out to stop the training.
    n_iter_ : int
        The epochs that ran, after any warm-up.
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
        optimizer: Any = None,
        warm_up: int = 0,
        warm_up_learning_rate: float = 0.003,
        positives_per_batch: int | None = None,
        device: Any = "auto",
        class_weight: str | None = None,
        margin: float | None = None,
        hidden: Any = HIDDEN,
        learning_rate: float = 0.003,
        weight_decay: float = WEIGHT_DECAY,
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
        self.optimizer = optimizer
        self.warm_up = warm_up
        self.warm_up_learning_rate = warm_up_learning_rate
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

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        of_loss = loss_setting.parameters_of_loss(self.loss) if deep else {}
        return super().get_params(deep) | {f"loss__{key}": value for key, value in of_loss.items()}

    def set_params(self, **params: Any) -> Self:
        # A criterion and a mix have no `set_params` to which scikit-learn could hand their keys.
        keys = [key for key in params if key.startswith("loss__")]
        of_loss = {key.removeprefix("loss__"): params.pop(key) for key in keys}
        super().set_params(**params)
        if of_loss:
            self.loss = loss_setting.with_parameters(self.loss, of_loss)
        return self

    def traits(self) -> Traits:
        return Traits(
            family="network",
            uses_usual_loss=loss_setting.is_usual_alone(self.loss),
            needs_a_matrix=self.module is None,
            # It trains on the horizon's two classes, but early stopping needs the full times.
            takes_a_horizon=True,
            has_an_output_per_score=True,
            scores_log_hazards=loss_setting.is_cox_alone(self.loss),
            remedy="Raise its max_epochs, its patience or its learning_rate.",
            why_not_portable="The module's state_dict holds more than dense tensors.",
        )

    def refusal(self, target: Target) -> str | None:
        target, weights = loss_setting.training_target(self.loss, target, None)
        if reason := loss_setting.refusal(self.loss, target, weights):
            return reason
        if self.class_weight and not target.has_classes:
            return "has a class_weight"
        has_positives = target.has_classes or target.flags is not None
        if self.positives_per_batch and (not has_positives or target.within is not None):
            return "has positives_per_batch"
        return None

    def refusal_of_weights(self) -> str | None:
        return loss_setting.refusal_of_argument(self.loss, "sample_weight")

    def wants_raw_columns(self, frame: Any) -> bool:
        if self.module is None or not frame.shape[1]:
            return False
        from aucopt.estimators.networks.tokens import reads_tokens

        return reads_tokens(self.module, frame)

    def check_ready(self, kind: Kind) -> None:
        self._check_settings()  # This also reports a missing PyTorch.

    def _check_settings(self) -> None:
        check_settings(self)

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
        `ordered` is true. A study passes `target` instead. A class or label of −100 is unknown and
        is left out, and so is any that equals a criterion's `ignore_index`.
        """
        self._start_fit()
        self.__dict__.pop("classes_", None)
        X = self._checked_input(X, reset=True)
        weights = as_columns(sample_weight)
        weights = None if weights is None else weight_vector(weights, X.shape[0])
        if target is None:
            y = as_columns(y)
            if event is None and np.shape(y)[:1] == X.shape[:1]:
                y, weights = self._without_unknown_labels(y, weights, ordered)
            target = self._read_target(y, as_columns(event), as_columns(within), ordered)
        if reason := self.refusal(target):
            raise InputError(f"This NetworkRanker {reason}, and does not fit {target.kind}.")
        return self._fit_weighted(X, target, weights)

    def _without_unknown_labels(
        self, y: Any, weights: Floats | None, ordered: bool
    ) -> tuple[Any, Floats | None]:
        """Return `y` and the weights, changed so that no label which means "unknown" counts.

        Among many labels it becomes NaN. Otherwise its row gets a known label and no weight.
        """
        values = np.asarray(y)
        if values.dtype.kind not in "iuf":
            return y, weights
        is_unknown = np.isin(values, loss_setting.ignored_labels(self.loss))
        if ordered:
            refuse_unknown(np.where(is_unknown, 0, values), weights)
        is_unknown |= marked_unknown(values)
        if not is_unknown.any():
            return y, weights
        if values.ndim > 1:
            return np.where(is_unknown, np.nan, values), weights
        if is_unknown.all():
            raise InputError(f"Every label is {values[0]}, which means that it is unknown.")
        is_known: Floats = (~is_unknown).astype(float)
        values = np.where(is_unknown, values[~is_unknown][0], values)
        return values, is_known if weights is None else is_known * weights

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
            layout = {"accept_sparse": "csr", "dtype": [float, np.float32]}
            X = validate_data(self, X, reset=reset, ensure_all_finite=False, **layout)
            if not np.isfinite(X if isinstance(X, np.ndarray) else X.data).all():
                raise InputError(
                    "X holds NaN or infinity, which a network cannot take. Fill those cells, and "
                    "give a missing token a number of its own."
                )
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
        from aucopt.estimators.networks.fitting import fit_network

        reason = None if weights is None else self.refusal_of_weights()
        if reason := reason or loss_setting.refusal_of_missing_labels(self.loss, target):
            raise Refusal(f"This NetworkRanker {reason}.")
        fit = fit_network(self, X, target, weights, self._relations, generator(self.random_state))
        self.network_, self.module_ = fit.network, fit.network.module
        self.criteria_, self.device_ = fit.criteria, fit.device
        self.held_out_, self.stages_ = fit.held_out, fit.stages
        self.best_epoch_, self.n_iter_ = fit.best_epoch, fit.epochs
        self.trace_ = self._steps_since_start(fit.trace)
        self.converged_ = fit.flaw is None
        if fit.flaw:
            warnings.warn(f"NetworkRanker {fit.flaw}", ConvergenceWarning, stacklevel=5)
        self._set_intercept(X, target, weights)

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
