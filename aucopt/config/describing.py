"""Python objects as plain values that a record can store."""

import hashlib
import inspect
from numbers import Number
from typing import Any

import numpy as np


def dotted_path(item: Any) -> str:
    module = "numpy" if isinstance(item, np.ufunc) else item.__module__
    return f"{module}.{getattr(item, '__qualname__', item.__name__)}"


def is_code(value: Any) -> bool:
    """Whether it is a class or a function, which a dotted path names."""
    return hasattr(value, "__qualname__") or isinstance(value, np.ufunc)


def parameters_of(item: Any) -> dict[str, Any] | None:
    """The arguments that made the object, if it keeps each under its own name."""
    if hasattr(item, "get_params"):
        return item.get_params(deep=False)
    try:
        return {name: getattr(item, name) for name in inspect.signature(type(item)).parameters}
    except (AttributeError, TypeError, ValueError):
        return None


def described(value: Any) -> Any:
    if isinstance(value, str | Number | np.generic | None):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, dict):
        return {str(key): described(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [described(item) for item in value]
    if isinstance(value, np.ndarray):
        if value.size <= 100 or value.dtype == object:
            return described(value.tolist())
        content = hashlib.sha256(value.tobytes()).hexdigest()[:16]
        return f"array of {value.dtype} {value.shape} {content}"
    if is_code(value):
        return dotted_path(value)
    parameters = parameters_of(value)
    if parameters is None:
        return dotted_path(type(value))
    return {"_target_": dotted_path(type(value)), **described(parameters)}


def default_name(item: Any) -> str:
    if hasattr(item, "named_steps"):  # Any estimator may have a setting called `steps`.
        return "+".join(map(default_name, item.named_steps.values()))
    return type(item).__name__
