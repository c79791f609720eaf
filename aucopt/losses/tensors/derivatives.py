"""Gives a sum that works out its own two derivatives to autograd and to `torch.func`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor


def differentiable(total: Any, scores: Tensor, *given: Any) -> Tensor:
    """``total.first(scores, *given)`` gives the value and the gradient, and
    ``total.second(scores, vector, *given)`` the Hessian's product with a vector.
    """
    if torch.compiler.is_compiling():  # Compiled code has one derivative.
        value, gradient = total.first(scores.detach(), *given)
        return value + (gradient * _moves(scores)).sum()
    if torch._C._are_functorch_transforms_active():
        return _Total.apply(total, scores, *given)[0]
    # Skips the argument binding in `Function.apply`, which takes as long as a small batch's sum.
    return super(torch.autograd.Function, _Total).apply(total, scores, *given)[0]


def _moves(scores: Tensor) -> Tensor:
    """Zero with a slope of 1, but for the infinite scores of rows that are left out."""
    return torch.where(scores.isfinite(), scores - scores.detach(), 0)


class _Function(torch.autograd.Function):
    @classmethod
    def vmap(cls, info: Any, dims: Any, *inputs: Any) -> tuple[Any, Any]:
        def one(k: int) -> Any:
            pairs = zip(inputs, dims, strict=True)
            return cls.apply(*(v.select(d, k) if isinstance(d, int) else v for v, d in pairs))

        found = [one(k) for k in range(info.batch_size)]
        if isinstance(found[0], Tensor):
            return torch.stack(found), 0
        return tuple(map(torch.stack, zip(*found, strict=True))), (0, 0)


class _Total(_Function):
    """The gradient is an output too, so that it can be differentiated in turn."""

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
            bent = _bent(ctx, scores, on_gradient)
            found = bent if found is None else found + bent
        return None, found, *(None for _ in ctx.given)

    @staticmethod
    def jvp(ctx: Any, _: None, tangent: Tensor, *others: Any) -> Any:
        scores, gradient = ctx.saved_tensors
        return (gradient * tangent).sum(), _bent(ctx, scores, tangent)


def _bent(ctx: Any, scores: Tensor, vector: Tensor) -> Tensor:
    return _HessianProduct.apply(ctx.total, _NoFurther.apply(scores), vector, *ctx.given)


class _HessianProduct(_Function):
    """It is linear in the vector, and symmetric."""

    @staticmethod
    def forward(*inputs: Any) -> Tensor:
        return inputs[0].second(*inputs[1:])

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.total, scores, _, *ctx.given = inputs
        ctx.save_for_backward(scores)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        return None, None, _bent(ctx, ctx.saved_tensors[0], upstream), *(None for _ in ctx.given)


class _NoFurther(_Function):
    """Autograd comes here only if it is asked for a third derivative in the scores."""

    @staticmethod
    def forward(scores: Tensor) -> Tensor:
        return scores.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, upstream: Any) -> Any:
        raise RuntimeError("AllPairsLoss has two derivatives; the second cannot be differentiated.")
