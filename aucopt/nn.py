"""A loss over all pairs for PyTorch. Needs the `torch` extra."""

from typing import TYPE_CHECKING, Any

import numpy as np

from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.losses.base import Loss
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


class _PairSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Any, classes: Classes, loss: Loss) -> Any:
        pairs = classes.pairs(loss, _array(scores, len(scores), "scores"))
        ctx.gradient = torch.from_numpy(classes.merged(pairs.gradient)).reshape(scores.shape)
        ctx.like = scores.new_empty(0)
        return scores.new_tensor(pairs.value)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Any) -> tuple[Any, None, None]:
        # Scaled before it is cast, or a loss scaler could not save half precision from underflow.
        return (ctx.gradient * upstream.item()).to(ctx.like), None, None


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
        if sample_weight is not None and len(labels):
            weights = weight_vector(
                _array(sample_weight, len(scores), "sample_weight"), len(labels)
            )
            counted = labels[weights > 0]
        if (counted == counted[:1]).all():
            return scores.mul(0).sum()
        return _PairSum.apply(scores, Classes(positive_rows(labels), weights), summed(self.loss))
