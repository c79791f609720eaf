"""Which settings make a method, which a panel, and what each is called."""

import json
from typing import Any

from aucopt.core.digests import digest
from aucopt.core.files import plain
from aucopt.metrics.metric import Metric

Flat = dict[str, Any]


def _flat(value: Any, prefix: str) -> Flat:
    if not isinstance(value, dict):
        return {prefix: plain(value)}
    return {k: v for key, item in value.items() for k, v in _flat(item, f"{prefix}.{key}").items()}


def method_settings(config: dict[str, Any]) -> Flat:
    objective = {k: v for k, v in config["objective"].items() if k != "grid" or config["tune"]}
    flat = _flat(objective, "objective")
    if objective.get("existing_score"):
        return flat
    if "_features_" not in objective:
        flat |= _flat(config["features"], "features")
    tuning = {**config["tuning"], "metric": Metric(**config.get("metric", {})).key}
    return flat | {"tune": config["tune"]} | (_flat(tuning, "tuning") if config["tune"] else {})


def panel_settings(config: dict[str, Any]) -> Flat:
    flat = _flat(config["dataset"], "dataset") | _flat(config["split"], "split")
    flat.pop("split.fold", None)
    if flat.get("dataset.positive") is not None:  # Version 1 stored a typed 1 as a number.
        flat["dataset.positive"] = str(flat["dataset.positive"]).casefold()
    return flat


def slot(config: dict[str, Any]) -> str:
    """The place of one run in a study, whatever its data or code."""
    place = [config.get("seed"), config["split"].get("fold")]
    return digest([method_settings(config), panel_settings(config), place])


def labels_for(settings: list[Flat], group: str) -> list[str]:
    """Each one's name in `group`, followed by the settings that tell it from the others."""
    name_key = f"{group}.name"
    keys = [repr(sorted(flat.items())) for flat in settings]
    distinct = dict(zip(keys, settings, strict=True))

    def label(flat: Flat) -> str:
        shown = []
        for key, value in flat.items():
            owner = f"{key.split('.')[0]}.name"
            # A group's own keys are only compared within one option of that group.
            rivals = [
                f for f in distinct.values() if key == owner or f.get(owner) == flat.get(owner)
            ]
            if key.startswith("tun") or key == "features.name":
                rivals = [other for other in rivals if key in other]
            if key != name_key and any(repr(other.get(key)) != repr(value) for other in rivals):
                short = key.removesuffix(".name").removeprefix(f"{group}.").removeprefix("split.")
                shown.append(f"{short}={value if isinstance(value, str) else json.dumps(value)}")
        return f"{flat[name_key]} ({', '.join(shown)})" if shown else str(flat[name_key])

    known = {key: label(flat) for key, flat in distinct.items()}
    return [known[key] for key in keys]
