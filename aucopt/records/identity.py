"""The hashes and flat settings that say when two runs have the same code, method or table."""

import hashlib
import platform
import re
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from aucopt import __version__
from aucopt.core.digests import digest
from aucopt.core.files import plain
from aucopt.data.roles import ROLES
from aucopt.metrics.choice import metric_label

Flat = dict[str, Any]
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.[\w<>]+)+")
_PACKAGE = Path(__file__).parents[1]
_FITTING_CODE = (
    "core",
    "pairs",
    "metrics",
    "losses",
    "solvers",
    "scorers",
    "estimators",
    "statistics",
    "data",
    "models",
    "records",
    "config",
    "running",
)
_FITTING_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


@cache
def library_versions() -> dict[str, str]:
    """Return the versions of aucopt, Python and the libraries that every run uses."""
    names = (*_FITTING_LIBRARIES, "pyarrow", "hydra-core")
    libraries = {name: metadata.version(name) for name in names}
    return {"aucopt": __version__, "python": platform.python_version(), **libraries}


@cache
def _own_code_hash() -> str:
    paths = [path for name in _FITTING_CODE for path in sorted((_PACKAGE / name).rglob("*.py"))]
    versions = [library_versions()[name] for name in _FITTING_LIBRARIES]
    return digest([[hashlib.sha256(path.read_bytes()).hexdigest() for path in paths], versions])


def code_hash(libraries: dict[str, str], code_version: str | None) -> str:
    """Hash aucopt's fitting code together with the versions of libraries and of the user's code."""
    return digest([_own_code_hash(), libraries, code_version])


def _flat(value: Any, prefix: str) -> Flat:
    if not isinstance(value, dict):
        return {prefix: plain(value)}
    return {k: v for key, item in value.items() for k, v in _flat(item, f"{prefix}.{key}").items()}


def _used_objective(config: dict[str, Any]) -> dict[str, Any]:
    """Return an objective's settings, without those that do not change the method.

    A new `version` is new code for the same method, and an unused grid changes nothing.
    """
    unused = ["version"] if config["tune"] else ["version", "grid"]
    return {key: value for key, value in config["objective"].items() if key not in unused}


def _objective_settings(config: dict[str, Any]) -> Flat:
    return _flat(_used_objective(config), "objective")


def definition(config: dict[str, Any], code_version: str | None) -> str:
    """Hash the settings and code that a method's label stands for, whatever the table."""
    return digest([_objective_settings(config), code_version])


def method_settings(config: dict[str, Any]) -> Flat:
    """Return the flat settings that tell methods apart: the objective, features and tuning."""
    objective, flat = config["objective"], _objective_settings(config)
    if objective.get("existing_score"):
        return flat
    if "_features_" not in objective:
        flat |= _flat(config["features"], "features")
    tuning = {**config["tuning"], "metric": metric_label(config["metric"])}
    return flat | {"tune": config["tune"]} | (_flat(tuning, "tuning") if config["tune"] else {})


def panel_settings(config: dict[str, Any]) -> Flat:
    """Return the flat settings of a run's table and of the way in which it is split."""
    flat = _flat(config["dataset"], "dataset") | _flat(config["split"], "split")
    flat = {
        key: value
        for key, value in flat.items()
        if key not in ("split.fold", "split.rows")
        and not (key.removeprefix("dataset.") in ROLES and value in (None, []))
    }
    if flat.get("dataset.positive") is not None:  # It is matched in any letter case.
        flat["dataset.positive"] = str(flat["dataset.positive"]).casefold()
    return flat


def slot(config: dict[str, Any]) -> str:
    """Hash a run's method, table, split and seed settings, which outlast new data or code."""
    place = [config.get("seed"), config["split"].get("fold")]
    return digest([method_settings(config), panel_settings(config), place])


def paths_in(config: dict[str, Any]) -> list[str]:
    """Return the paths of the user's data files and results folder in a run's settings."""
    given = [*map(config["dataset"].get, ("path", "test_path")), config.get("results_dir")]
    return [str(path) for path in given if path]


def code_named(config: dict[str, Any]) -> tuple[str, ...]:
    """Return an objective's name, and the dotted paths of the code that its settings name."""
    return (config["objective"]["name"], *sorted(dotted_paths(_used_objective(config))))


def dotted_paths(settings: Any) -> set[str]:
    """Return the dotted paths, such as my_losses.ramp, among stored settings of any depth."""
    if isinstance(settings, dict):
        return dotted_paths([*settings, *settings.values()])  # A mix of losses has them as keys.
    if isinstance(settings, list | tuple):
        return set().union(*map(dotted_paths, settings))
    return {settings} if isinstance(settings, str) and _DOTTED.fullmatch(settings) else set()
