"""A loss over all pairs for PyTorch. Needs the `torch` extra."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.losses.base import PairSum, Sides, hessian_product
from aucopt.losses.by_row import Classes, paired_rows
from aucopt.losses.kernels.logistic import small_logistic_sum
from aucopt.losses.margin import NAMED, MarginLoss, as_loss
from aucopt.losses.ranked import RankedRows
from aucopt.metrics.inputs import weight_vector
from aucopt.pairs.layout import NoPairError

if TYPE_CHECKING:
    import torch
else:
    torch = locate("torch")

__all__ = ["AllPairsLoss"]


# Up to this many rows, a batch's cost lies in Python's calls, and not in the sum.
_SMALL = 20_000


def _array(values: Any, n_rows: int, name: str) -> np.ndarray:
    if not isinstance(values, torch.Tensor):
        values = np.asarray(values)
    elif values.dtype == torch.bfloat16:  # NumPy has no such type.
        values = values.float().numpy(force=True)
    else:
        values = values.numpy(force=True)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{name} must have shape ({n_rows},) or ({n_rows}, 1), not {values.shape}."
        )
    return values.reshape(n_rows)


def _like(tensor: Any, values: np.ndarray) -> Any:
    if tensor.dtype is torch.float32 and tensor.is_cpu:  # NumPy casts a small array sooner.
        return torch.from_numpy(values.astype(np.float32).reshape(tensor.shape))
    return torch.from_numpy(values.reshape(tensor.shape)).to(tensor)


class _Batch:
    """A batch's loss and gradient. The sum that second derivatives need is made when asked for."""

    def __init__(self, loss: MarginLoss, scores: np.ndarray, *given: Any) -> None:
        self._loss, self._scores, self._given = loss, scores.astype(float), given
        labels, weights, event, within = given
        found = None
        is_plain = (
            weights is None and event is None and within is None and labels.dtype.kind in "bif"
        )
        if is_plain and loss is NAMED["logistic"] and len(scores) <= _SMALL:
            found = small_logistic_sum(labels.astype(float), self._scores)
        self.value, self.gradient = found or (
            self.pairs.value,
            self.rows.merged(self.pairs.gradient),
        )

    @cached_property
    def rows(self) -> Classes | RankedRows:
        labels, weights, event, within = self._given
        counted = labels if weights is None else labels[weight_vector(weights, len(labels)) > 0]
        if not len(counted) or (event is None and (counted == counted[0]).all()):
            raise NoPairError
        return paired_rows(labels, weights, event, within)

    @cached_property
    def pairs(self) -> PairSum:
        return self.rows.pairs(self._loss, self._scores)


class _PairSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Any, batch: _Batch) -> Any:
        ctx.batch = batch
        ctx.save_for_backward(scores)
        return torch.scalar_tensor(batch.value, dtype=scores.dtype, device=scores.device)

    @staticmethod
    def backward(ctx: Any, upstream: Any) -> tuple[Any, None]:
        (scores,) = ctx.saved_tensors
        if torch.is_grad_enabled():  # The caller may differentiate the gradient.
            return _Gradient.apply(scores, ctx.batch) * upstream, None
        # Scaled before it is cast, or a loss scaler could not save half precision from underflow.
        return _like(scores, ctx.batch.gradient * upstream.item()), None


class _Gradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Any, batch: _Batch) -> Any:
        ctx.batch = batch
        return _like(scores, batch.gradient.copy())

    @staticmethod
    def backward(ctx: Any, vector: Any) -> tuple[Any, None]:
        if torch.is_grad_enabled():
            raise RuntimeError(
                "AllPairsLoss has two derivatives; the second cannot be differentiated."
            )
        values, rows = _array(vector, len(vector), "the vector").astype(float), ctx.batch.rows
        product = hessian_product(ctx.batch.pairs, Sides(*(values[side] for side in rows.rows)))
        return _like(vector, rows.merged(product)), None


class AllPairsLoss(torch.nn.Module):
    """The mean of a loss over all pairs of a batch: of two classes, ordered, grouped or censored.

    The sum runs on the CPU in double precision; the result has the scores' dtype and device. A
    batch with no pair gives zero loss and zero gradient.

    Parameters
    ----------
    loss : str, callable or MarginLoss, default "logistic"
        As for `aucopt.pairwise_loss`: a function takes and returns NumPy arrays.

    Attributes
    ----------
    loss : MarginLoss

    Examples
    --------
    >>> scores = torch.tensor([0.0, 0.0], requires_grad=True)
    >>> AllPairsLoss("logistic")(scores, torch.tensor([0, 1])).backward()
    >>> scores.grad
    tensor([ 0.5000, -0.5000])
    """

    def __init__(self, loss: Any = "logistic") -> None:
        super().__init__()
        self._given = loss if isinstance(loss, str) else as_loss(loss)
        as_loss(self._given)

    @property
    def loss(self) -> Any:
        return as_loss(self._given)

    @torch.compiler.disable  # The sum is Numba's work, which torch.compile cannot trace.
    def forward(
        self, scores: Any, y: Any, sample_weight: Any = None, within: Any = None, event: Any = None
    ) -> Any:
        """The arguments have shape (n,) or (n, 1), and are those of `aucopt.concordance`."""
        shape = scores.shape
        if not shape or shape[1:] not in ((), (1,)) or not scores.is_floating_point():
            raise InputError(f"scores must be floats of shape (n,) or (n, 1), not {tuple(shape)}.")
        if getattr(sample_weight, "requires_grad", False) and torch.is_grad_enabled():
            raise InputError(
                "AllPairsLoss gives no gradient for sample_weight. If the weights are meant to "
                "be fixed, give sample_weight.detach()."
            )
        given = {"y": y, "sample_weight": sample_weight, "event": event, "within": within}
        arrays = [v if v is None else _array(v, shape[0], name) for name, v in given.items()]
        if not shape[0]:
            return scores.sum()
        try:
            batch = _Batch(self.loss, _array(scores, shape[0], "scores"), *arrays)
        except NoPairError:
            return scores.mul(0).sum()
        return _PairSum.apply(scores, batch)
