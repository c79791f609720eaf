"""PyTorch's tensors as arrays, without importing PyTorch."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def is_tensor(values: Any) -> bool:
    return isinstance(values, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(values: Any) -> Any:
    """A tensor from any device, with or without a gradient. Anything else stays as it is."""
    if not is_tensor(values):
        return values
    if values.dtype is sys.modules["torch"].bfloat16:  # NumPy has no such type.
        values = values.float()
    return values.numpy(force=True)


def as_columns(values: Any) -> Any:
    """A tensor of shape (n, 1), as a network gives it, is one vector."""
    if not is_tensor(values):
        return values
    return as_array(values[:, 0] if values.shape[1:] == (1,) else values)


def takes_tensors(function: Function) -> Function:
    @wraps(function)
    def on_arrays(*arguments: Any, **options: Any) -> Any:
        options = {name: as_columns(value) for name, value in options.items()}
        return function(*map(as_columns, arguments), **options)

    return cast(Function, on_arrays)
