"""What makes two runs the same run: their settings, their data and the code that fits them."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

from aucopt import __version__
from aucopt.core.digests import digest

_PACKAGE = Path(__file__).parents[1]
_FITTING_CODE = (
    "core", "pairs", "metrics", "losses", "solvers", "estimators", "statistics", "data", "models",
    "records", "config", "running",
)  # fmt: skip
_FITTING_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


@cache
def library_versions() -> dict[str, str]:
    names = (*_FITTING_LIBRARIES, "pyarrow", "hydra-core")
    libraries = {name: metadata.version(name) for name in names}
    return {"aucopt": __version__, "python": platform.python_version(), **libraries}


@cache
def _own_code_hash() -> str:
    paths = [path for name in _FITTING_CODE for path in sorted((_PACKAGE / name).rglob("*.py"))]
    versions = [library_versions()[name] for name in _FITTING_LIBRARIES]
    return digest([[hashlib.sha256(path.read_bytes()).hexdigest() for path in paths], versions])


def code_hash(libraries: dict[str, str], code_version: str | None) -> str:
    """Of this package's fitting code, its own and further `libraries`, and the user's version."""
    return digest([_own_code_hash(), libraries, code_version])
