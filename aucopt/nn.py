"""A loss over all pairs for PyTorch. Needs the `torch` extra."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.losses.base import Loss, PairSum, Sides, hessian_product
from aucopt.losses.by_row import Classes
from aucopt.losses.margin import as_loss, summed
from aucopt.metrics.inputs import positive_rows, weight_vector

if TYPE_CHECKING:
    import torch
else:
    torch = locate("torch")

__all__ = ["AllPairsLoss"]


def _array(values: Any, n_rows: int, name: str) -> np.ndarray:
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values  # NumPy has no bfloat16.
        values = values.numpy()
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{name} must have shape ({n_rows},) or ({n_rows}, 1), not {np.shape(values)}."
        )
    return np.ravel(values)


def _like(tensor: Any, values: np.ndarray) -> Any:
    return torch.from_numpy(values).reshape(tensor.shape).to(tensor)


class _PairSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Any, classes: Classes, loss: Loss) -> Any:
        ctx.classes, ctx.pairs = classes, classes.pairs(loss, _array(scores, len(scores), "scores"))
        ctx.save_for_backward(scores)
        return scores.new_tensor(ctx.pairs.value)

    @staticmethod
    def backward(ctx: Any, upstream: Any) -> tuple[Any, None, None]:
        (scores,) = ctx.saved_tensors
        if torch.is_grad_enabled():  # The caller may differentiate the gradient.
            return _Gradient.apply(scores, ctx.classes, ctx.pairs) * upstream, None, None
        # Scaled before it is cast, or a loss scaler could not save half precision from underflow.
        return _like(scores, ctx.classes.merged(ctx.pairs.gradient) * upstream.item()), None, None


class _Gradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Any, classes: Classes, pairs: PairSum) -> Any:
        ctx.classes, ctx.pairs = classes, pairs
        return _like(scores, classes.merged(pairs.gradient))

    @staticmethod
    def backward(ctx: Any, vector: Any) -> tuple[Any, None, None]:
        if torch.is_grad_enabled():
            raise RuntimeError(
                "AllPairsLoss has two derivatives; the second cannot be differentiated."
            )
        values = _array(vector, len(vector), "the vector")
        product = hessian_product(ctx.pairs, Sides(*(values[rows] for rows in ctx.classes.rows)))
        return _like(vector, ctx.classes.merged(product)), None, None


class AllPairsLoss(torch.nn.Module):
    """The mean of a loss over all positive-negative pairs of a batch, in linear time.

    The sum runs on the CPU in double precision; the result has the scores' dtype and device. A
    batch of one class gives zero loss and zero gradient.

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
    def forward(self, scores: Any, y: Any, sample_weight: Any = None) -> Any:
        """The arguments have shape (n,) or (n, 1). The greater label is positive."""
        if (
            scores.dim() == 0
            or scores.shape[1:] not in ((), (1,))
            or not scores.is_floating_point()
        ):
            raise InputError(
                f"scores must be floats of shape (n,) or (n, 1), not {tuple(scores.shape)}."
            )
        labels, weights = _array(y, len(scores), "y"), None
        counted = labels
        if getattr(sample_weight, "requires_grad", False):
            warnings.warn("AllPairsLoss gives no gradient for sample_weight.", stacklevel=2)
        if sample_weight is not None and len(labels):
            weights = weight_vector(
                _array(sample_weight, len(scores), "sample_weight"), len(labels)
            )
            counted = labels[weights > 0]
        if (counted == counted[:1]).all():
            return scores.mul(0).sum()
        return _PairSum.apply(scores, Classes(positive_rows(labels), weights), summed(self.loss))
