"""A weighted mix of losses on one batch. The target is moved to the device once."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aucopt.core.arrays import Floats
from aucopt.losses.tensors.module import AllPairsLoss
from aucopt.pairs.many import MISSING, AgainstTheRest, ManyLabels
from aucopt.pairs.target import CensoredTarget, Target


class BatchLoss:
    """`mix` lists losses with their weights. Call it with a batch's outputs and its rows."""

    def __init__(
        self, mix: list[tuple[Any, float]], target: Target, weights: Floats | None,
        is_balanced: bool, margin: float | None, device: torch.device,
    ) -> None:  # fmt: skip
        self._dtype = torch.float64 if device.type == "cpu" else torch.float32

        def moved(values: Any) -> Any:
            if values is None:
                return None
            dtype = self._dtype if values.dtype.kind == "f" else None
            return torch.tensor(np.ascontiguousarray(values), dtype=dtype, device=device)

        self._are_classes = isinstance(target, AgainstTheRest)
        self._y, self._weights, self._within = map(moved, (_labels(target), weights, target.within))
        self._event = moved(target.event if isinstance(target, CensoredTarget) else None)
        self._mass = moved(_masses(target, weights, is_balanced))
        usual = {
            "cross_entropy": self._cross_entropy,
            "squared_error": self._squared,
            "cox": self._cox,
        }
        multi_class = target.type if self._are_classes else "ovr"
        self._terms = [
            (usual[loss], weight)
            if isinstance(loss, str) and loss in usual
            else (self._of_pairs(loss, multi_class, margin), weight)
            for loss, weight in mix
        ]

    def __call__(self, outputs: Tensor, rows: Tensor) -> Tensor:
        outputs = outputs.to(self._dtype)
        return sum(weight * term(outputs, rows) for term, weight in self._terms)

    def _mean(self, losses: Tensor, rows: Tensor) -> Tensor:
        mass = self._mass[rows]
        return (mass * losses).sum() / mass.sum().clamp(min=1e-30)

    def _cross_entropy(self, outputs: Tensor, rows: Tensor) -> Tensor:
        if self._are_classes:
            losses = functional.cross_entropy(outputs, self._y[rows], reduction="none")
        else:
            y = (self._y[rows] == 1).to(self._dtype)
            losses = functional.binary_cross_entropy_with_logits(outputs, y, reduction="none")
        return self._mean(losses, rows)

    def _squared(self, outputs: Tensor, rows: Tensor) -> Tensor:
        return self._mean((outputs - self._y[rows]).square(), rows)

    def _cox(self, outputs: Tensor, rows: Tensor) -> Tensor:
        """With the batch as the rows at risk, and Breslow's ties."""
        times, mass = self._y[rows], self._mass[rows]
        at_risk = times >= times[:, None]
        if self._within is not None:
            at_risk &= self._within[rows] == self._within[rows, None]
        totals = torch.where(at_risk, outputs + mass.log(), -torch.inf).logsumexp(1)
        events = mass * self._event[rows]
        return (events * (totals - outputs)).sum() / events.sum().clamp(min=1e-30)

    def _of_pairs(self, loss: Any, multi_class: str, margin: float | None) -> Any:
        is_margin = loss == "auc_margin"
        mean = AllPairsLoss(loss, multi_class=multi_class, margin=margin if is_margin else None)

        def term(outputs: Tensor, rows: Tensor) -> Tensor:
            # Logits of many classes cannot be compared across rows. The margin needs a range.
            if self._are_classes:
                outputs = outputs.softmax(1) if is_margin else outputs.log_softmax(1)
            elif is_margin:
                outputs = outputs.sigmoid()
            given = (self._y, self._weights, self._within, self._event)
            return mean(outputs, *(None if values is None else values[rows] for values in given))

        return term


def _labels(target: Target) -> Any:
    if isinstance(target, ManyLabels):
        return np.where(target.marks == MISSING, np.nan, target.marks)
    if target.has_classes:
        return target.labels if target.has_many_scores else target.positive
    if isinstance(target, CensoredTarget):  # Single precision would merge close times.
        return np.unique(target.times, return_inverse=True)[1]
    return (target.labels - target.labels.mean()) / target.labels.std()


def _masses(target: Target, weights: Floats | None, is_balanced: bool) -> Floats:
    """What each row, or each of its labels, weighs under the usual loss."""
    mass = np.ones(len(target.labels)) if weights is None else weights

    def of_column(codes: Any, own: Floats) -> Floats:
        return own / np.bincount(codes, own).clip(1e-300)[codes] if is_balanced else own

    if isinstance(target, ManyLabels):
        return np.column_stack(
            [of_column(1 * (m == 1), mass * (m != MISSING)) for m in target.marks.T]
        )
    return of_column(target.labels, mass)
