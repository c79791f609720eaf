"""The autograd functions that attach hand-written derivatives to a sum over pairs."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor


def differentiable(total: Any, scores: Tensor, *given: Any) -> Tensor:
    """Return a sum over pairs as a tensor that autograd and `torch.func` can differentiate twice.

    ``total.first(scores, *given)`` must return the value and the gradient, and
    ``total.second(scores, vector, *given)`` the Hessian's product with a vector.
    """
    if torch.compiler.is_compiling():  # Compiled code has one derivative.
        value, gradient = total.first(scores.detach(), *given)
        return value + (gradient * _zero_with_gradient(scores)).sum()
    return _Total.apply(total, scores, *given)[0]


def _zero_with_gradient(scores: Tensor) -> Tensor:
    """Return zeros through which a hand-made gradient can flow to the finite scores."""
    return torch.where(scores.isfinite(), scores - scores.detach(), 0)


class _Function(torch.autograd.Function):
    """The base class of autograd functions that support `vmap` by looping over the batch."""

    @classmethod
    def vmap(cls, info: Any, dims: Any, *inputs: Any) -> tuple[Any, Any]:
        found = []
        for k in range(info.batch_size):
            arguments = [
                value.select(dim, k) if isinstance(dim, int) else value
                for value, dim in zip(inputs, dims, strict=True)
            ]
            found.append(cls.apply(*arguments))
        if isinstance(found[0], Tensor):
            return torch.stack(found), 0
        return tuple(map(torch.stack, zip(*found, strict=True))), (0, 0)


class _Total(_Function):
    """The autograd function of a sum over pairs, which returns its value and its gradient.

    The gradient is an output so that it can be differentiated in turn.
    """

    @staticmethod
    def forward(*inputs: Any) -> tuple[Tensor, Tensor]:
        return inputs[0].first(*inputs[1:])

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.total, scores, *ctx.given = inputs
        ctx.save_for_backward(scores, output[1])
        ctx.save_for_forward(scores, output[1])
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, on_value: Tensor | None, on_gradient: Tensor | None) -> Any:
        scores, gradient = ctx.saved_tensors
        found = None if on_value is None else on_value * gradient
        if on_gradient is not None:
            product = _times_hessian(ctx, scores, on_gradient)
            found = product if found is None else found + product
        return None, found, *(None for _ in ctx.given)

    @staticmethod
    def jvp(ctx: Any, _: None, tangent: Tensor, *others: Any) -> Any:
        scores, gradient = ctx.saved_tensors
        return (gradient * tangent).sum(), _times_hessian(ctx, scores, tangent)


def _times_hessian(ctx: Any, scores: Tensor, vector: Tensor) -> Tensor:
    return _HessianProduct.apply(
        ctx.total, _RefuseThirdDerivative.apply(scores), vector, *ctx.given
    )


class _HessianProduct(_Function):
    """The autograd function that multiplies a pairwise loss's Hessian by a vector.

    The Hessian is symmetric, so the backward pass is the same product again.
    """

    @staticmethod
    def forward(*inputs: Any) -> Tensor:
        return inputs[0].second(*inputs[1:])

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.total, scores, _, *ctx.given = inputs
        ctx.save_for_backward(scores)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        return (
            None,
            None,
            _times_hessian(ctx, ctx.saved_tensors[0], upstream),
            *(None for _ in ctx.given),
        )


class _RefuseThirdDerivative(_Function):
    """An identity function whose backward pass raises an error, to refuse a third derivative."""

    @staticmethod
    def forward(scores: Tensor) -> Tensor:
        return scores.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, upstream: Any) -> Any:
        raise RuntimeError(
            "AllPairsLoss has two derivatives, so its second derivative cannot be differentiated "
            "again."
        )
