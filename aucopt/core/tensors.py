"""PyTorch's tensors as arrays, without importing PyTorch."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from aucopt.core.errors import InputError
from aucopt.core.row_order import check_row_order, index_of

Function = TypeVar("Function", bound=Callable[..., Any])


def is_tensor(values: Any) -> bool:
    return isinstance(values, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_module(value: Any) -> bool:
    """Tell whether a value is a `torch.nn.Module`, such as a network or a criterion."""
    return isinstance(value, getattr(sys.modules.get("torch.nn"), "Module", ()))


def as_array(values: Any) -> Any:
    """Return a PyTorch tensor as a NumPy array, from any device, and any other value as it is."""
    if not is_tensor(values):
        return values
    if values.dtype is sys.modules["torch"].bfloat16:  # NumPy has no such type.
        values = values.float()
    return values.numpy(force=True)


def as_columns(values: Any) -> Any:
    """Return a PyTorch tensor as an array, and flatten the shape (n, 1) of any array to (n,)."""
    values = as_array(values)
    if getattr(values, "shape", ())[1:] != (1,) or hasattr(values, "tocsr"):
        return values
    return values[values.columns[0]] if hasattr(values, "columns") else values[:, 0]


def takes_tensors(function: Function) -> Function:
    """Wrap a function of arrays so that it takes PyTorch tensors, and checks pandas' indexes."""
    names = list(inspect.signature(function).parameters)
    scores = [name for name in names if name.startswith("scores")]

    @wraps(function)
    def on_arrays(*arguments: Any, **options: Any) -> Any:
        if any(hasattr(value, "index") for value in (*arguments, *options.values())):
            given = dict(zip(names, arguments, strict=False)) | options
            check_row_order({name: index_of(given.get(name)) for name in names}, scores)
        options = {name: as_columns(value) for name, value in options.items()}
        return function(*map(as_columns, arguments), **options)

    return cast(Function, on_arrays)


def finite_items(X: Any, name: str) -> Any:
    """Return input of any shape, such as images, as an array; raise unless it is finite numbers."""
    X = np.asarray(as_array(X))
    if X.dtype.kind not in "biuf" or not X.size:
        raise InputError(f"{name} must hold numbers, not {X.dtype} of shape {X.shape}.")
    if not np.isfinite([X.min(), X.max()]).all():
        place = next(k for k, item in enumerate(X) if not np.isfinite(item).all())
        raise InputError(f"{name}[{place}] holds NaN or infinity. Fill those values, or drop it.")
    return X
