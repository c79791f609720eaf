"""From a group of settings to the object that it describes."""

import copy
from collections.abc import Iterator
from typing import Any

from aucopt.config.settings import CODE, OBJECT, Group
from aucopt.core.errors import InputError, call_checked, check_keys
from aucopt.core.importing import locate
from aucopt.records.foreign_code import code_of, package_version

# Keys of a group that describe it and are not arguments of its `_target_`.
_OWN_KEYS = ("_target_", "_args_", "_features_", "name", "grid")
# Keys whose text may be the dotted path of a function.
_PATH_KEYS = ("loss", "function")
_VERSIONED = ("lightgbm", "xgboost", "torch")


def given(group: Group) -> tuple[Any, Group]:
    """The Python object that stands for the group, if any, and its keys with their live values."""
    return group.get(OBJECT, (None, group))


def build(where: str, group: Group, changes: Group | None = None) -> Any:
    """Call the group's `_target_` with its other keys; those with ``__`` go to `set_params`.

    Hydra's `instantiate` would interpolate users' text a second time and bury their errors.
    """
    item, group = given(group)
    keys = {**group, **(changes or {})}
    arguments = {k: _built(f"{where}.{k}", v) for k, v in keys.items() if k not in _OWN_KEYS}
    if item is not None:
        from sklearn.base import clone

        return _with_params(where, clone(item, safe=False), arguments)
    if "_target_" not in group:
        raise InputError(f"The {where} config needs a _target_ that names what to build.")
    target = locate(group["_target_"])
    later = {key: arguments.pop(key) for key in list(arguments) if "__" in key.strip("_")}
    if "_args_" in group or "steps" in group:  # A grid may swap a whole step.
        later |= {key: arguments.pop(key) for key in changes or {} if key in arguments}
    made = call_checked(where, target, *_built(where, group.get("_args_", [])), **arguments)
    return _with_params(where, made, later)


def _with_params(where: str, made: Any, settings: Group) -> Any:
    if not settings:
        return made
    if not hasattr(made, "set_params"):
        raise InputError(
            f"{type(made).__name__} has no set_params to take {where}.{next(iter(settings))}."
        )
    check_keys(
        f"{where}.",
        [key for key in settings if key.split("__")[0] not in settings.keys() - {key}],
        made.get_params(),
    )
    return made.set_params(**copy.deepcopy(settings))


def _built(where: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_built(where, item) for item in value]
    return build(where, value) if isinstance(value, dict) and "_target_" in value else value


def foreign_code(value: Any, key: str = "") -> Iterator[Any]:
    """Describes each piece of code that the settings name, bar ours and scikit-learn's."""
    if isinstance(value, dict) and CODE in value:
        yield value[CODE]
        yield from foreign_code(given(value)[1])
    elif isinstance(value, dict):
        for name in sorted(value, key=str):
            yield from foreign_code(value[name], name)
    elif isinstance(value, list):
        for item in value:
            yield from foreign_code(item, key)
    elif isinstance(value, str) and "." in value and key in ("_target_", *_PATH_KEYS):
        if (package := _package(value)) in _VERSIONED:  # Known without the cost of importing it.
            yield package_version(package)
        elif package not in ("aucopt", "sklearn"):
            yield _code_at(value, required=key == "_target_")


def _package(path: str) -> str:
    return "lightgbm" if path == "aucopt.PairwiseBoosting" else path.split(".")[0]


_known_code: dict[str, tuple[Any, str]] = {}


def _code_at(path: str, required: bool) -> str | None:
    try:
        target = locate(path)
    except InputError:
        if required:
            raise
        return None
    if path not in _known_code or _known_code[path][0] is not target:
        _known_code[path] = target, code_of(target)
    return _known_code[path][1]


def extra_versions(objective: Group) -> dict[str, str]:
    package = _package(str(objective.get("_target_")))
    return {package: str(package_version(package))} if package in _VERSIONED else {}
