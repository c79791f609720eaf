"""The training loss of a network: a weighted sum of losses on one batch."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aucopt.core.arrays import Floats, Indices
from aucopt.core.tensors import is_module
from aucopt.estimators.networks.criteria import uncompiled
from aucopt.estimators.networks.criterion_calls import CriterionCall
from aucopt.estimators.networks.loss_setting import Mix
from aucopt.losses.tensors.module import AllPairsLoss
from aucopt.pairs.many import MISSING, AgainstTheRest, ManyLabels
from aucopt.pairs.target import CensoredTarget, Target


class BatchLoss:
    """A network's training loss, which is called with a batch's outputs and its row numbers.

    `mix` lists the losses with their weights. The target and the sample weights of all rows are
    copied to the device once. `criteria` has this fit's copies of the user's criteria.
    """

    def __init__(
        self,
        mix: Mix,
        target: Target,
        weights: Floats | None,
        is_balanced: bool,
        margin: float | None,
        device: torch.device,
    ) -> None:
        self._dtype = torch.float64 if device.type == "cpu" else torch.float32

        def to_device(values: Any) -> Any:
            if values is None:
                return None
            dtype = self._dtype if values.dtype.kind == "f" else None
            return torch.tensor(np.ascontiguousarray(values), dtype=dtype, device=device)

        self._are_classes = isinstance(target, AgainstTheRest)
        self._n_outputs = target.n_scores
        self._has_classes = target.has_classes
        self._y = to_device(_numeric_labels(target))
        self._y_as_given = self._y if target.has_classes else to_device(target.labels)
        self._weights = to_device(weights)
        self._within = to_device(target.within)
        self._event = to_device(target.event if isinstance(target, CensoredTarget) else None)
        self._mass = to_device(_usual_loss_weights(target, weights, is_balanced))
        usual = {
            "cross_entropy": self._cross_entropy,
            "squared_error": self._squared,
            "cox": self._cox,
        }
        multi_class = target.type if self._are_classes else "ovr"
        self._calls: list[CriterionCall] = []
        self._terms: list[tuple[Any, float]] = []
        for loss, weight in mix:
            term: Any
            if isinstance(loss, str) and loss in usual:
                term = partial(self._on_logits, usual[loss])
            elif type(uncompiled(loss)) is AllPairsLoss:
                term = partial(self._on_logits, partial(self._over_pairs, loss))
            elif is_module(loss):
                self._calls.append(CriterionCall(loss, device))
                term = partial(self._by_criterion, self._calls[-1])
            else:
                own_margin = margin if loss == "auc_margin" else None
                mean = AllPairsLoss(loss, multi_class=multi_class, margin=own_margin)
                term = partial(self._on_logits, partial(self._over_pairs, mean))
            self._terms.append((term, weight))
        self.criteria = [call.criterion for call in self._calls]

    @property
    def without_gradient(self) -> list[torch.nn.Module]:
        """Return the criteria that have not yet given a gradient."""
        return [call.criterion for call in self._calls if not call.has_given_gradient]

    @property
    def criterion(self) -> torch.nn.Module:
        """Return the one criterion of the mix, or else a `ModuleList` of its several or none."""
        return self.criteria[0] if len(self.criteria) == 1 else torch.nn.ModuleList(self.criteria)

    def __call__(self, outputs: Tensor, rows: Tensor) -> Tensor:
        return sum(weight * term(outputs, rows) for term, weight in self._terms)

    def _on_logits(self, loss: Any, outputs: Tensor, rows: Tensor) -> Tensor:
        """Call one of our own losses, with one logit for each row, class or label."""
        if self._n_outputs == 1 and outputs.ndim == 2:
            outputs = outputs[:, 1] - outputs[:, 0]
        return loss(outputs.to(self._dtype), rows)

    def base_rate_logits(self, rows: Indices) -> Tensor:
        """Return the constant outputs that have the least cross-entropy on these rows."""
        y, mass = self._y[rows].cpu(), self._mass[rows].cpu()
        is_member = functional.one_hot(y, self._n_outputs) if self._are_classes else y == 1
        mass = mass.reshape(len(rows), -1)
        shares = (mass * is_member.reshape(len(rows), -1)).sum(0) / mass.sum(0).clamp(min=1e-30)
        least = 0.5 / len(rows)  # A class that these rows lack still needs a finite logit.
        return shares.clamp(min=least).log() if self._are_classes else shares.logit(least)

    def _weighted_mean(self, losses: Tensor, rows: Tensor) -> Tensor:
        mass = self._mass[rows]
        return (mass * losses).sum() / mass.sum().clamp(min=1e-30)

    def _cross_entropy(self, outputs: Tensor, rows: Tensor) -> Tensor:
        if self._are_classes:
            losses = functional.cross_entropy(outputs, self._y[rows], reduction="none")
        else:
            y = (self._y[rows] == 1).to(self._dtype)
            losses = functional.binary_cross_entropy_with_logits(outputs, y, reduction="none")
        return self._weighted_mean(losses, rows)

    def _squared(self, outputs: Tensor, rows: Tensor) -> Tensor:
        return self._weighted_mean((outputs - self._y[rows]).square(), rows)

    def _cox(self, outputs: Tensor, rows: Tensor) -> Tensor:
        """Return Cox's loss with Breslow's ties, where only the batch's rows are at risk."""
        times, mass = self._y[rows], self._mass[rows]
        at_risk = times >= times[:, None]
        if self._within is not None:
            at_risk &= self._within[rows] == self._within[rows, None]
        totals = torch.where(at_risk, outputs + mass.log(), -torch.inf).logsumexp(1)
        events = mass * self._event[rows]
        return (events * (totals - outputs)).sum() / events.sum().clamp(min=1e-30)

    def _over_pairs(self, mean: AllPairsLoss, outputs: Tensor, rows: Tensor) -> Tensor:
        """Return the mean of a pairwise loss over a batch's pairs."""
        # Logits of many classes cannot be compared across rows, so they are normalised. The
        # AUC-margin loss needs scores between 0 and 1.
        if self._are_classes:
            outputs = outputs.softmax(1) if mean.needs_probabilities else outputs.log_softmax(1)
        elif mean.needs_probabilities:
            outputs = outputs.sigmoid()
        given = (self._y, self._weights, self._within, self._event)
        return mean(outputs, *(None if values is None else values[rows] for values in given))

    def _by_criterion(self, call: CriterionCall, outputs: Tensor, rows: Tensor) -> Tensor:
        """Call a user's criterion with a batch's labels as given, and all its extras."""
        outputs = outputs.to(torch.promote_types(outputs.dtype, torch.float32))
        y = self._y_as_given[rows]
        if outputs.ndim > y.ndim and not self._has_classes:
            outputs = outputs[:, 1] - outputs[:, 0]
        extras = {"index": rows}
        if self._weights is not None:
            extras["sample_weight"] = self._weights[rows].to(outputs.dtype)
        if self._within is not None:
            extras["within"] = self._within[rows].long()
        if self._event is not None:
            extras["event"] = self._event[rows]
        return call(outputs, y, extras)


def _numeric_labels(target: Target) -> Any:
    """Return a target as the numbers on which a network's losses are computed.

    Those are classes, labels with NaN where unknown, ranks of censored times, or z-scores.
    """
    if isinstance(target, ManyLabels):
        return np.where(target.marks == MISSING, np.nan, target.marks)
    if target.has_classes:
        return target.labels if target.has_many_scores else target.positive
    if isinstance(target, CensoredTarget):  # Single precision would merge close times.
        return np.unique(target.times, return_inverse=True)[1]
    return (target.labels - target.labels.mean()) / target.labels.std()


def _usual_loss_weights(target: Target, weights: Floats | None, is_balanced: bool) -> Floats:
    """Return the sample weights for a network's loss on single rows, such as cross-entropy.

    Many labels get a column each. With `is_balanced`, all classes weigh the same in total.
    """
    row_weights = np.ones(len(target.labels)) if weights is None else weights
    if not isinstance(target, ManyLabels):
        return _balance_classes(target.labels, row_weights) if is_balanced else row_weights
    columns = []
    for marks in target.marks.T:
        column = row_weights * (marks != MISSING)
        columns.append(_balance_classes(1 * (marks == 1), column) if is_balanced else column)
    return np.column_stack(columns)


def _balance_classes(classes: Any, weights: Floats) -> Floats:
    """Scale the rows' weights so that each class has a total weight of 1."""
    return weights / np.bincount(classes, weights).clip(1e-300)[classes]
