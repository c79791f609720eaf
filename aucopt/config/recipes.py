"""Python objects as JSON from which they can be made again, exactly.

A record's `config` only describes them: it tells no tuple from a list, and no 1 from "1" as a key.
"""

import math
import pkgutil
from numbers import Real
from typing import Any

import numpy as np

from aucopt.config.describing import dotted_path, is_code, parameters_of
from aucopt.core.importing import locate

_MOST_CELLS = 10_000


class NoRecipe(Exception):
    """The object is more than its class and its arguments."""


def recipe_of(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Real) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, str | int | float | None):
        return value
    if type(value) in (list, tuple, range, set):
        kind = "list" if isinstance(value, range) else type(value).__name__
        return {kind: [*map(recipe_of, value)]}
    if isinstance(value, dict):
        return {"dict": [[recipe_of(key), recipe_of(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray) and value.size <= _MOST_CELLS:
        return {"array": [recipe_of(value.tolist()), value.dtype.str]}
    if is_code(value):
        return {"code": path_of(value)}
    parameters = parameters_of(value)
    is_fitted = any(k.endswith("_") and k[0] != "_" for k in getattr(value, "__dict__", ()))
    if parameters is None or (is_fitted and hasattr(value, "fit")):
        raise NoRecipe
    return {"call": [path_of(type(value)), recipe_of(parameters)]}


def path_of(code: Any) -> str:
    """A closure or a bound method is more than its path."""
    try:
        if pkgutil.resolve_name(path := dotted_path(code)) is code:
            return path
    except (ImportError, AttributeError, ValueError):
        pass
    raise NoRecipe


def made_from(recipe: Any) -> Any:
    if not isinstance(recipe, dict):
        return recipe
    ((kind, content),) = recipe.items()
    match kind:
        case "float":
            return float(content)
        case "dict":
            return {made_from(key): made_from(item) for key, item in content}
        case "array":
            return np.array(made_from(content[0]), content[1])
        case "code":
            return locate(content)
        case "call":
            return locate(content[0])(**made_from(content[1]))
    return {"list": list, "tuple": tuple, "set": set}[kind](map(made_from, content))
