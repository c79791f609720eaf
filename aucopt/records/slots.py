"""Which settings make a method, which a panel, and so a run's place in its study."""

import re
from typing import Any

from aucopt.core.digests import digest
from aucopt.core.files import plain
from aucopt.data.roles import ROLES
from aucopt.metrics.choice import metric_label

Flat = dict[str, Any]
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.[\w<>]+)+")


def _flat(value: Any, prefix: str) -> Flat:
    if not isinstance(value, dict):
        return {prefix: plain(value)}
    return {k: v for key, item in value.items() for k, v in _flat(item, f"{prefix}.{key}").items()}


def _objective_settings(config: dict[str, Any]) -> Flat:
    """A new `version` is new code for the same method, which replaces the old."""
    unused = ["version"] if config["tune"] else ["version", "grid"]
    return _flat({k: v for k, v in config["objective"].items() if k not in unused}, "objective")


def definition(config: dict[str, Any], code_version: str | None) -> str:
    """What a label stands for, whatever the table and the features."""
    return digest([_objective_settings(config), code_version])


def method_settings(config: dict[str, Any]) -> Flat:
    objective, flat = config["objective"], _objective_settings(config)
    if objective.get("existing_score"):
        return flat
    if "_features_" not in objective:
        flat |= _flat(config["features"], "features")
    tuning = {**config["tuning"], "metric": metric_label(config["metric"])}
    return flat | {"tune": config["tune"]} | (_flat(tuning, "tuning") if config["tune"] else {})


def panel_settings(config: dict[str, Any]) -> Flat:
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
    """The place of one run in a study, whatever its data or code."""
    place = [config.get("seed"), config["split"].get("fold")]
    return digest([method_settings(config), panel_settings(config), place])


def paths_in(config: dict[str, Any]) -> list[str]:
    given = [*map(config["dataset"].get, ("path", "test_path")), config.get("results_dir")]
    return [str(path) for path in given if path]


def code_named(config: dict[str, Any]) -> tuple[str, ...]:
    """An objective's name, and the dotted paths among its settings."""
    texts = [value for value in _objective_settings(config).values() if isinstance(value, str)]
    return (config["objective"]["name"], *sorted(t for t in texts if _DOTTED.fullmatch(t)))
