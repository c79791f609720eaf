"""Finding the libraries behind a run's settings, to decide whether a stored run may be reused.

A run is reused only if its settings are data. Data is plain values, aucopt's own code, and the
classes and functions of installed libraries at their versions, with arguments that are data in
turn. Nothing is inferred about anything else.
"""

import inspect
import platform
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata, util
from pathlib import Path
from typing import Any

import numpy as np

from aucopt.config.describing import described
from aucopt.config.parts import Form, Part
from aucopt.config.recipes import NoRecipe, importable_name
from aucopt.core.digests import digest

# These spare a slow search of all that is installed.
_DISTRIBUTIONS = {"sklearn": ["scikit-learn"], "xgboost": ["xgboost", "xgboost-cpu"]}
# Every record has the versions of these already.
_ALWAYS_NOTED = {"aucopt", "sklearn"}


def libraries_behind(value: Any) -> dict[str, str] | None:
    """Return the version of each library that some settings name, by package.

    The result is None if they hold the user's own code, or anything else that no release pins down.
    The libraries that every run uses are left out.
    """
    try:
        paths = [_path_to_code(part) for part in Part(value).walk()]
    except NoRecipe:
        return None
    packages = {path.partition(".")[0] for path in paths if path} - {"aucopt"}
    versions = {package: installed_version(package) for package in sorted(packages)}
    if None in versions.values():
        return None
    return {name: str(version) for name, version in versions.items() if name not in _ALWAYS_NOTED}


def _path_to_code(part: Part) -> str | None:
    """Return the dotted path of the class or function behind a setting, or None for plain data.

    It raises `NoRecipe` for a value that could not be rebuilt from a path and arguments.
    """
    value = part.value
    match part.form:
        case Form.PLAIN:
            return None
        case Form.PATH:
            return value
        case Form.CODE:
            return importable_name(value)
        case Form.ARRAY if type(value) is np.ndarray and value.dtype != object:
            return None
        case Form.LIST | Form.DICT if type(value) in (dict, list, tuple, range, set):
            return None
        case Form.OBJECT if _follows_from_its_arguments(part):
            return importable_name(type(value))
    raise NoRecipe


def _follows_from_its_arguments(part: Part) -> bool:
    """Tell whether an object is a library's, and equals one made anew from the same arguments."""
    kind = type(part.value)
    if part.arguments is None or not is_library(kind.__module__):
        return False
    try:
        attributes, fresh = vars(part.value), vars(kind(**part.arguments))
    except (TypeError, ValueError):
        return False
    return digest(described(attributes)) == digest(described(fresh))


def versions_behind(value: Any) -> dict[str, str]:
    """Return the versions of the libraries that the user's own code in some settings relies on.

    Those are the libraries of the classes and their bases, and what the user's modules import.
    """
    parts = Part(value).walk(with_state=True)
    modules = {name for part in parts for name in _modules_of(part)}
    for name in list(modules):
        if not is_library(name):
            modules |= _imported_by(name)
    packages = {name.partition(".")[0] for name in modules}
    packages -= _ALWAYS_NOTED | sys.stdlib_module_names
    versions = {package: installed_version(package) for package in sorted(packages)}
    return {name: v for name, v in versions.items() if v and v != "missing"}


def libraries_declared(value: Any) -> dict[str, str | None]:
    """Return the version of each library that an estimator in some settings says it needs."""
    classes = [part.code() for part in Part(value).walk()]
    needed = {name for kind in classes for name in getattr(kind, "needs_libraries", ())}
    return {name: installed_version(name) for name in sorted(needed)}


def _modules_of(part: Part) -> list[str]:
    """Return the names of the modules that define a setting's function, or its class and bases."""
    code = part.code()
    if code is None:
        return []
    return [str(getattr(base, "__module__", "")) for base in getattr(code, "__mro__", [code])]


def _imported_by(module: str) -> set[str]:
    imported = set()
    for item in list(getattr(sys.modules.get(module), "__dict__", {}).values()):
        if inspect.ismodule(item):
            imported.add(item.__name__)
        elif inspect.isclass(item) or inspect.isfunction(item):
            imported.add(str(item.__module__))
    return imported


def is_library(module: str) -> bool:
    """Tell whether a module belongs to aucopt or to an installed release of some library."""
    package = module.partition(".")[0]
    return package == "aucopt" or installed_version(package) is not None


def installed_version(package: str) -> str | None:
    """Return the version of an installed package, or "missing" if it is not installed.

    A package that did not come from a release gives None, since it can change under one version.
    """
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
