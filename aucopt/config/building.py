"""From a group of settings to the object that it describes, and from an object back."""

import copy
import hashlib
import inspect
from numbers import Number
from typing import Any

import numpy as np

from aucopt.core.errors import InputError, call_checked, check_keys
from aucopt.core.importing import locate

Keys = dict[str, Any]
# Keys of a group that describe it and are not arguments of its `_target_`.
OWN_KEYS = ("_target_", "_args_", "_features_", "_adapter_", "name", "grid", "version")


def build(where: str, group: Keys, changes: Keys | None = None, instance: Any = None) -> Any:
    """Call the group's `_target_` with its other keys; those with ``__`` go to `set_params`.

    Hydra's `instantiate` would interpolate users' text a second time and bury their errors.
    """
    keys = {**group, **(changes or {})}
    arguments = {k: built(f"{where}.{k}", v) for k, v in keys.items() if k not in OWN_KEYS}
    if instance is not None:
        from sklearn.base import clone

        return _with_params(where, clone(instance, safe=False), arguments)
    if "_target_" not in group:
        raise InputError(f"The {where} config needs a _target_ that names what to build.")
    target = locate(group["_target_"])
    if "version" in group and "version" in inspect.signature(target).parameters:
        arguments["version"] = group["version"]
    later = {key: arguments.pop(key) for key in list(arguments) if "__" in key.strip("_")}
    if "_args_" in group or "steps" in group:  # A grid may swap a whole step.
        later |= {key: arguments.pop(key) for key in changes or {} if key in arguments}
    made = call_checked(where, target, *built(where, group.get("_args_", [])), **arguments)
    return _with_params(where, made, later)


def _with_params(where: str, made: Any, settings: Keys) -> Any:
    if not settings:
        return made
    if not hasattr(made, "set_params"):
        raise InputError(
            f"{type(made).__name__} has no set_params to take {where}.{next(iter(settings))}."
        )
    # The settings of a step that is itself being replaced are not known yet.
    known_now = [key for key in settings if "__" not in key or key.split("__")[0] not in settings]
    known = made.get_params()
    closed = [key for key in known_now if not _takes_any(known.get(key.rpartition("__")[0], made))]
    check_keys(f"{where}.", closed, known)
    return made.set_params(**copy.deepcopy(settings))


def _takes_any(estimator: Any) -> bool:
    """LightGBM's and XGBoost's estimators take more settings than `get_params` lists."""
    parameters = inspect.signature(type(estimator).__init__).parameters.values()
    return hasattr(estimator, "set_params") and any(p.kind is p.VAR_KEYWORD for p in parameters)


def built(where: str, value: Any) -> Any:
    if isinstance(value, list):
        return [built(where, item) for item in value]
    return build(where, value) if isinstance(value, dict) and "_target_" in value else value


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
