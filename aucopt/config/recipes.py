"""Python objects as JSON from which they can be made again, exactly.

A record's `config` only describes them: it tells no tuple from a list, and no 1 from "1" as a key.
"""

import math
import pkgutil
from numbers import Real
from typing import Any

import numpy as np

from aucopt.config.parts import Form, Part, stored_name
from aucopt.core.importing import locate

_MOST_CELLS = 10_000


class NoRecipe(Exception):
    """Raised for a setting that cannot be stored as JSON and then rebuilt exactly."""


def recipe_of(value: Any) -> Any:
    """Encode a setting as JSON from which `made_from` rebuilds it exactly, or raise `NoRecipe`."""
    return _recipe(Part(value))


def _recipe(part: Part) -> Any:
    value = part.value
    match part.form:
        case Form.PLAIN | Form.PATH:
            return _plain_recipe(value.item() if isinstance(value, np.generic) else value)
        case Form.CODE:
            return {"code": importable_name(value)}
        case Form.ARRAY if value.size <= _MOST_CELLS:
            return {"array": [recipe_of(value.tolist()), value.dtype.str]}
        case Form.LIST if type(value) in (list, tuple, range, set):
            kind = "list" if isinstance(value, range) else type(value).__name__
            return {kind: [_recipe(member) for member in part.members()]}
        case Form.DICT:
            return {"dict": [[recipe_of(member.key), _recipe(member)] for member in part.members()]}
    if part.arguments is None or _is_fitted(value):
        raise NoRecipe
    return {"call": [importable_name(type(value)), recipe_of(part.arguments)]}


def _plain_recipe(value: Any) -> Any:
    if isinstance(value, Real) and not math.isfinite(value):
        return {"float": str(value)}
    if not isinstance(value, str | int | float | None):
        raise NoRecipe
    return value


def _is_fitted(item: Any) -> bool:
    """Tell whether an estimator has learnt attributes, whose names end in an underscore."""
    names = getattr(item, "__dict__", ())
    return hasattr(item, "fit") and any(name[-1] == "_" and name[0] != "_" for name in names)


def importable_name(code: Any) -> str:
    """Return the dotted path that imports a given class or function, or raise `NoRecipe`.

    A closure or a bound method has no such name.
    """
    try:
        name = stored_name(code)
        if pkgutil.resolve_name(name) is code:
            return name
    except (ImportError, AttributeError, ValueError):
        pass
    raise NoRecipe


def made_from(recipe: Any) -> Any:
    """Rebuild a Python value from the JSON in which `recipe_of` encoded it."""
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
