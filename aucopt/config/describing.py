"""Python objects as settings: plain enough to store, and tied to the code behind them."""

from numbers import Number
from typing import Any

import numpy as np

from aucopt.config.settings import CODE, OBJECT, Group
from aucopt.core.files import plain
from aucopt.records.foreign_code import code_of


def _path(item: Any) -> str:
    return f"{item.__module__}.{item.__qualname__}"


def described(value: Any) -> Any:
    if isinstance(value, str | Number | np.generic | None):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, dict):
        return {str(key): described(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [described(item) for item in value]
    if isinstance(value, np.ndarray) and value.size <= 100:
        return plain(value)
    if hasattr(value, "__qualname__"):
        return _path(value)
    if hasattr(value, "get_params"):
        return {"_target_": _path(type(value)), **described(value.get_params(deep=False))}
    public = {
        k: v for k, v in getattr(value, "__dict__", {}).items() if k[0] != "_" and k[-1] != "_"
    }
    if not public or hasattr(value, "__array__"):
        return f"{_path(type(value))} {code_of(value)}"
    return {"_target_": _path(type(value)), **described(public)}


def default_name(item: Any) -> str:
    if hasattr(item, "named_steps"):  # Any estimator may have a setting called `steps`.
        return "+".join(map(default_name, item.named_steps.values()))
    return type(item).__name__


def with_objects(group: Group, item: Any = None) -> Group:
    """A group that can be stored. It keeps `item`, and any objects among its values, alive."""
    seen = described(group)
    if item is None and seen == group:
        return seen
    own = {} if item is None else described(item)
    own = own if isinstance(own, dict) else {"_target_": own}
    return {**own, **seen, OBJECT: (item, group), CODE: code_of([item, _objects_in(group)])}


def _objects_in(value: Any) -> Any:
    if isinstance(value, dict | list | tuple):
        members = value.values() if isinstance(value, dict) else value
        return [found for member in members for found in _objects_in(member)]
    return [] if isinstance(value, str | Number | None) else [value]
