"""Building the object that a group of settings describes."""

import copy
import inspect
from collections.abc import Iterable
from typing import Any

from aucopt.core.errors import InputError, call_checked, check_keys
from aucopt.core.importing import locate
from aucopt.core.known_settings import lightgbm_settings, settings_of

Keys = dict[str, Any]
# Keys of a group that describe it and are not arguments of its `_target_`.
OWN_KEYS = ("_target_", "_args_", "_features_", "_adapter_", "_each_", "name", "grid", "version")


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
    if _is_lightgbm(made):  # It would ignore a mistyped keyword, silently if verbose is -1.
        _check_settings(where, made, arguments)
    return _with_params(where, made, later)


def _with_params(where: str, made: Any, settings: Keys) -> Any:
    """Apply settings through `set_params`, and answer an unknown one with the nearest known."""
    if not settings:
        return made
    if not hasattr(made, "set_params"):
        raise InputError(
            f"{type(made).__name__} has no set_params to take {where}.{next(iter(settings))}."
        )
    # The settings of a step that is itself being replaced are not known yet.
    known_now = [key for key in settings if "__" not in key or key.split("__")[0] not in settings]
    _check_settings(where, made, known_now)
    return made.set_params(**copy.deepcopy(settings))


def _check_settings(where: str, made: Any, keys: Iterable[str]) -> None:
    """Raise if `made`, or the part of it that a key addresses, is known to have no such setting."""
    known = settings_of(made)
    for key in keys:
        path, separator, _ = key.rpartition("__")
        owner = known.get(path, made)
        if _is_lightgbm(owner) and (names := lightgbm_settings()):
            check_keys(f"{where}.", [key], [path + separator + name for name in names])
        elif not _takes_any_setting(owner):
            check_keys(f"{where}.", [key], known)


def _takes_any_setting(estimator: Any) -> bool:
    """Tell whether an estimator takes settings that it does not list, as XGBoost's do."""
    parameters = inspect.signature(type(estimator).__init__).parameters.values()
    return hasattr(estimator, "set_params") and any(p.kind is p.VAR_KEYWORD for p in parameters)


def _is_lightgbm(made: Any) -> bool:
    return type(made).__module__ == "lightgbm.sklearn"


def built(where: str, value: Any) -> Any:
    """Return a setting's value with each dict in it that has a `_target_` built into its object."""
    if isinstance(value, list):
        return [built(where, item) for item in value]
    return build(where, value) if isinstance(value, dict) and "_target_" in value else value
