"""What makes two runs the same run: their settings, their data and the code that fits them."""

import hashlib
import inspect
import json
import platform
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from aucopt import __version__
from aucopt.records.files import plain

_PACKAGE = Path(__file__).parents[1]
_FITTING_LAYERS = ("core", "metrics", "losses", "solvers", "estimators", "data", "records", "runs")
_FITTING_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


def digest(value: Any) -> str:
    """A hash of nested settings that ignores the order of keys.

    1 and 1.0 differ, as they do in scikit-learn's `max_features`.
    """
    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()[:16]


@cache
def library_versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in (*_FITTING_LIBRARIES, "hydra-core")}
    return {"aucopt": __version__, "python": platform.python_version(), **libraries}


def _files_hash(paths: Iterable[Path]) -> str:
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in paths])


@cache
def _own_code_hash() -> str:
    paths = [path for layer in _FITTING_LAYERS for path in sorted((_PACKAGE / layer).glob("*.py"))]
    versions = [library_versions()[name] for name in _FITTING_LIBRARIES]
    return digest([_files_hash(paths), versions])


@cache
def _foreign_code_hash(target: Any) -> str:
    """Hash the modules of a class and its bases, and the user's modules that those draw on."""
    modules = {inspect.getmodule(item) for item in getattr(target, "__mro__", [target])}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module is not None and not _is_installed(module):
            used = {inspect.getmodule(item) for item in vars(module).values()} - modules
            local = {found for found in used if not _is_installed(found)}
            modules |= local
            pending += local
    files = {m.__name__: Path(file) for m in modules if m and (file := getattr(m, "__file__", ""))}
    package = sys.modules[target.__module__.split(".")[0]]
    source = _files_hash(files[name] for name in sorted(files))
    return digest([source, getattr(package, "__version__", None)])


def _is_installed(module: Any) -> bool:
    path = Path(getattr(module, "__file__", None) or inspect.__file__)
    standard = Path(inspect.__file__).parent
    return "site-packages" in path.parts or any(map(path.is_relative_to, (standard, _PACKAGE)))


def code_hash(foreign_targets: Iterable[Any]) -> str:
    """A hash of this package's fitting code, its libraries' versions and the user's classes."""
    return digest([_own_code_hash(), *map(_foreign_code_hash, foreign_targets)])
