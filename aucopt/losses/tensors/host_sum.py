"""A batch's exact loss on the CPU, by the kernels of `pairwise_loss`, in double precision."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.losses.base import Sides, hessian_product
from aucopt.losses.by_row import Classes, paired_rows
from aucopt.losses.kernels.logistic import small_logistic_sum
from aucopt.losses.kernels.precision import PrecisionSum
from aucopt.losses.margin import as_loss
from aucopt.metrics.inputs import weight_vector
from aucopt.pairs.layout import NoPairError

# Up to this many rows, a batch's cost lies in Python's calls, and not in the sum.
_SMALL = 20_000


class _InvalidBatch(Exception):
    """The error for a batch with a non-finite score, whose loss is then NaN."""


class _Column(NamedTuple):
    """The rows of a batch that count in the loss of one class or label, with their targets.

    `place` indexes their scores. The other fields are the arguments of `paired_rows`.
    """

    place: Any
    y: Any
    weights: Any = None
    event: Any = None
    within: Any = None


class HostSum(NamedTuple):
    """A sum of a loss over a batch's pairs on the CPU, on NumPy arrays, with its derivatives.

    `classes` is "ovr" or "ovo" if the labels are known to be classes, and otherwise empty.
    """

    loss: Any
    classes: str
    ignore_index: int

    def first(self, scores: Floats, y: Any, *given: Any) -> tuple[float, Floats]:
        """Return a batch's mean pairwise loss and its gradient in the scores.

        Classes or labels are averaged, leaving out those with no pair. A batch with no pair gives
        0, and one with a non-finite score gives NaN.
        """
        is_plain = all(values is None for values in given) and self.ignore_index not in (0, 1)
        if is_plain and scores.ndim == 1:
            found = self._try_small_logistic(scores, _Column(None, y))
            if found:
                return found
        values = []
        gradient = np.zeros(scores.shape)
        try:
            for column in self._columns(scores, y, *given):
                found = self._sum_column(scores[column.place], column)
                if found:
                    values.append(found[0])
                    gradient[column.place] = found[1]
        except _InvalidBatch:
            return np.nan, np.full(scores.shape, np.nan)
        if len(values) > 1:
            gradient /= len(values)
        return sum(values) / max(len(values), 1), gradient

    def second(self, scores: Floats, vector: Floats, *given: Any) -> Floats:
        """Return the product of the loss's Hessian in the scores with a vector."""
        if self.loss == "average_precision":
            raise InputError('"average_precision" has one derivative only.')
        count = 0
        product = np.zeros(scores.shape)
        try:
            for column in self._columns(scores, *given):
                rows = _pair_up(column)
                if rows:
                    pairs = rows.pairs(as_loss(self.loss), scores[column.place])
                    sides = Sides(*(vector[column.place][side] for side in rows.rows))
                    product[column.place] = rows.merged(hessian_product(pairs, sides))
                    count += 1
        except _InvalidBatch:
            return np.full(scores.shape, np.nan)
        return product / max(count, 1)

    def _try_small_logistic(self, scores: Floats, column: _Column) -> tuple[float, Floats] | None:
        """Return the logistic loss and gradient of a small, unweighted batch, by a fast path.

        Return None if the batch or the loss does not suit that path.
        """
        is_plain = all(values is None for values in column[2:]) and column.y.dtype.kind in "bif"
        if is_plain and self.loss == "logistic" and 0 < len(scores) <= _SMALL:
            return small_logistic_sum(column.y.astype(float), scores)
        return None

    def _sum_column(self, scores: Floats, column: _Column) -> tuple[float, Floats] | None:
        """Return one class's or label's pairwise loss and gradient, or None if it has no pair."""
        found = self._try_small_logistic(np.ascontiguousarray(scores), column)
        if found:
            return found
        rows = _pair_up(column)
        if not rows:
            return None
        pairs: Any
        if self.loss == "average_precision":
            assert isinstance(rows, Classes)
            sides = Sides(*(scores[side] for side in rows.rows))
            pairs = PrecisionSum(sides, rows.shares, rows.totals.neg / rows.totals.pos)
        else:
            pairs = rows.pairs(as_loss(self.loss), scores)
        return pairs.value, rows.merged(pairs.gradient)

    def _columns(
        self, scores: Floats, y: Any, weights: Any, within: Any, event: Any
    ) -> Iterator[_Column]:
        """Yield for each class or label of a batch the rows that have a label and some weight.

        Raise `_InvalidBatch` for a non-finite score, and refuse a label that is no class.
        """
        counted = y == y  # A NaN label is left out.
        if y.dtype.kind in "iuf":
            counted &= y != self.ignore_index
        if weights is not None:
            weights = weight_vector(weights, len(y))
            counted &= (weights > 0).reshape(-1, *[1] * (y.ndim - 1))
        has_codes = y.ndim < scores.ndim  # `y` holds each row's class, as a column number.
        if self.classes:
            allowed = np.isin(y, range(scores.shape[1])) if has_codes else (y == 0) | (y == 1)
            if (counted & ~allowed).any():
                wanted = f"the classes 0 to {scores.shape[1] - 1}" if has_codes else "0 and 1"
                raise InputError(
                    f"y holds the label {y[counted & ~allowed][0]}, but AllPairsLoss takes only "
                    f"{wanted} here. Round any smoothed labels, and mark an unknown one by NaN or "
                    "ignore_index."
                )
        if has_codes and self.classes == "ovo":  # Each other class weighs the same.
            codes = np.where(counted, y, 0).astype(int)
            weights = counted * (1.0 if weights is None else weights)
            weights = weights / np.where(counted, np.bincount(codes, weights)[codes], 1)
        for k in range(scores.shape[1] if scores.ndim == 2 else 1):
            kept, labels = (counted[:, k], y[:, k]) if y.ndim == 2 else (counted, y)
            rows = slice(None) if kept.all() else kept
            place = (rows, k) if scores.ndim == 2 else rows
            if not np.isfinite(scores[place]).all():
                raise _InvalidBatch
            given = (labels == k if has_codes else labels, weights, event, within)
            yield _Column(place, *(values if values is None else values[rows] for values in given))


def _pair_up(column: _Column) -> Any:
    """Return a batch's rows prepared for summing a pairwise loss, or None if they make no pair."""
    if not len(column.y) or (column.event is None and (column.y == column.y[0]).all()):
        return None
    try:
        return paired_rows(*column[1:])
    except NoPairError:
        return None
