"""Whether settings are data, so that a stored run may stand for them.

Data is plain values, aucopt's own code, and the classes and functions of installed libraries at
their versions, with parameters that are data in turn. Nothing is inferred about anything else.
"""

import inspect
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata, util
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from aucopt.config.describing import described, is_code, parameters_of
from aucopt.config.recipes import NoRecipe, path_of
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.core.importing import locate

# Keys whose text may be the dotted path of a class or function.
_PATH_KEYS = ("_target_", "_adapter_", "loss", "function", "module")
# These spare a slow search of all that is installed.
_DISTRIBUTIONS = {"sklearn": ["scikit-learn"], "xgboost": ["xgboost", "xgboost-cpu"]}
_ALSO_USES = {"PairwiseBoosting": "lightgbm", "NetworkRanker": "torch"}


def libraries_behind(value: Any) -> dict[str, str] | None:
    """The version of each library that the settings name; None if they are not all data."""
    try:
        paths = list(_paths(value, ""))
    except NoRecipe:
        return None
    packages = {path.partition(".")[0] for path in paths} - {"aucopt"}
    packages |= {uses for name, uses in _ALSO_USES.items() if any(p.endswith(name) for p in paths)}
    versions = {package: installed_version(package) for package in sorted(packages)}
    if None in versions.values():
        return None
    return {package: str(version) for package, version in versions.items() if package != "sklearn"}


def versions_behind(value: Any) -> dict[str, str]:
    """The libraries of its classes, their bases and arguments, and of its modules' imports."""
    modules = set(_modules(value, "", 0))
    for name in [name for name in modules if not is_library(name)]:
        for item in list(getattr(sys.modules.get(name), "__dict__", {}).values()):
            if inspect.ismodule(item):
                modules.add(item.__name__)
            elif inspect.isclass(item) or inspect.isfunction(item):
                modules.add(str(item.__module__))
    packages = {name.partition(".")[0] for name in modules} - {
        "aucopt",
        "sklearn",
        *sys.stdlib_module_names,
    }
    versions = {package: installed_version(package) for package in sorted(packages)}
    return {name: v for name, v in versions.items() if v and v != "missing"}


def _modules(value: Any, key: str, depth: int) -> Iterator[str]:
    if depth > 12 or _is_plain(value):
        return
    if isinstance(value, str):
        for path in dotted_paths(value, key):
            with suppress(InputError):
                yield from _modules(locate(path), key, depth + 1)
    elif isinstance(value, dict | list | tuple):
        for name, item in value.items() if isinstance(value, dict) else ((key, v) for v in value):
            yield from _modules(item, name, depth + 1)
    elif is_code(value):
        yield from (str(getattr(c, "__module__", "")) for c in getattr(value, "__mro__", [value]))
    else:
        yield from _modules([type(value), getattr(value, "__dict__", None)], key, depth + 1)


def dotted_paths(value: Any, key: str = "") -> Iterator[str]:
    """The code that the settings name in text."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from dotted_paths(item, name)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from dotted_paths(item, key)
    elif isinstance(value, str) and "." in value and str(key).split("__")[-1] in _PATH_KEYS:
        yield value


def _paths(value: Any, key: str) -> Iterator[str]:
    if type(value) in (dict, list, tuple, range):
        members = value.items() if isinstance(value, dict) else ((key, item) for item in value)
        for name, item in members:
            yield from _paths(item, name)
    elif isinstance(value, str):
        yield from dotted_paths(value, key)
    elif is_code(value):
        yield path_of(value)
    elif not _is_plain(value):
        yield path_of(type(value))
        yield from _paths(_whole_state(value), key)


def _is_plain(value: Any) -> bool:
    if type(value) is np.ndarray:
        return value.dtype != object
    return value is None or isinstance(value, Number | np.generic)


def _whole_state(item: Any) -> dict[str, Any]:
    """The object's attributes, if making it anew from its parameters gives the same ones."""
    parameters = parameters_of(item)
    if parameters is None or not is_library(type(item).__module__):
        raise NoRecipe
    try:
        ours, fresh = vars(item), vars(type(item)(**parameters))
    except (TypeError, ValueError):
        raise NoRecipe from None
    if digest(described(ours)) != digest(described(fresh)):
        raise NoRecipe
    return ours


def is_library(module: str) -> bool:
    package = module.partition(".")[0]
    return package == "aucopt" or installed_version(package) is not None


def installed_version(package: str) -> str | None:
    """None unless it came from a release. A local or editable install changes under one version."""
    try:
        spec = util.find_spec(package) if package != "__main__" else None
    except (ValueError, ImportError):  # A module that was made in memory, or no module's name.
        return None
    if spec is None:  # Runs that need a missing package fail, and are never reused.
        return None if package in sys.modules else "missing"
    return spec.origin and _version_at(package, spec.origin)


@cache
def _version_at(package: str, origin: str) -> str | None:
    in_python = origin in ("built-in", "frozen") or origin.startswith(sys.base_prefix)
    if package in sys.stdlib_module_names and in_python:
        return platform.python_version()
    for distribution in _distributions(package):
        holds_it = Path(origin).is_relative_to(str(distribution.locate_file("")))
        if holds_it and distribution.read_text("INSTALLER"):
            return None if _is_local(distribution) else distribution.version
    return None


def _is_local(distribution: metadata.Distribution) -> bool:
    from_conda = "conda" in (distribution.read_text("INSTALLER") or "")
    return not from_conda and distribution.read_text("direct_url.json") is not None


def _distributions(package: str) -> Iterator[metadata.Distribution]:
    for name in _DISTRIBUTIONS.get(package, [package]):
        yield from metadata.distributions(name=name)
    for name in metadata.packages_distributions().get(package, []):
        yield from metadata.distributions(name=name)
