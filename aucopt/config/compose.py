"""From what a user gave to checked settings, for the command line and for Python alike."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.config.component import Component
from aucopt.config.describing import described
from aucopt.config.settings import GROUPS, KEYS, Budget, Settings
from aucopt.core.errors import InputError, call_checked, check_keys, listing
from aucopt.data.names import name_list
from aucopt.data.roles import ROLES
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import keys_of_object
from aucopt.metrics.measures.auc_at import AucAt
from aucopt.metrics.metric import Metric

FILE_LOADER = "aucopt.load_file"
# These are left out while they have their default, so that a run that spells one out matches a
# run that does not, and a user's own dataset function is not handed them.
_IMPLIED: dict[str, Keys] = {
    "dataset": dict.fromkeys(ROLES),
    "features": {"min_count": 6},
    "metric": {"min_tpr": None},
    "split": {"train_rows": None, "label_noise": None},
    FILE_LOADER: {
        "header": None,
        "skiprows": 0,
        "skipfooter": 0,
        "quoting": None,
        "keep_default_na": True,
    },
    "aucopt.ByTime": {"at": None},
    "aucopt.Holdout": {"at": None},
}


def compose(given: Mapping[str, Any], folder: Path | None = None) -> Settings:
    """What is not given comes from ``conf/``. Each group takes whatever `choose` does."""
    check_keys("", given, KEYS)
    base = defaults.top_level()[0]
    values = {key: given.get(key, base.get(key)) for key in KEYS}
    values |= {group: choose(group, given.get(group)) for group in GROUPS}
    for key in ("study", "results_dir", "baseline"):
        if values[key] in (None, "") or isinstance(values[key], list | dict):
            raise InputError(f"{key} must be a name, not {values[key]!r}.")
        values[key] = str(values[key])
    if not isinstance(values["tuning"], Mapping):
        raise InputError(f"tuning must hold candidates and folds, not {values['tuning']!r}.")
    values["tuning"] = call_checked("tuning", Budget, **base["tuning"] | dict(values["tuning"]))
    metric = _chosen_metric(values["metric"], values["dataset"])
    metric = values["metric"] = metric.with_keys(**base["metric"] | metric.keys)
    values["objective"] = _with_the_metrics_options(values["objective"], metric)
    column = values["split"].keys.get("column")
    if column == "???":
        raise InputError("split=column needs the name of its column, as split.column.")
    if column is not None and values["dataset"].instance is None:
        values["dataset"] = values["dataset"].with_keys(folds=str(column))
    settings = Settings(**values, folder=folder)
    settings.judge  # noqa: B018 (a metric that cannot be built is refused now)
    settings.further_metrics  # noqa: B018
    return _stopping_by_the_metric(settings)


def _chosen_metric(metric: Component, dataset: Component) -> Component:
    """`auto` becomes the metric that it stands for, which is the one that runs store."""
    if metric.name != "auto" or metric.instance:
        return metric
    return choose("metric", "auc" if _horizon(dataset) is None else "auc_at", **metric.options)


def _horizon(dataset: Component) -> Any:
    table = dataset.instance
    return dataset.keys.get("horizon") if table is None else table.target.kind.horizon


def _with_the_metrics_options(objective: Component, metric: Component) -> Component:
    """As Hydra would fill them in. One that the metric lacks is left out."""
    keys = dict(objective.keys)
    for key, value in objective.keys.items():
        if isinstance(value, str) and re.fullmatch(
            rf"\${{(oc.select:)?metric.{key}(,null)?}}", value
        ):
            keys[key] = metric.keys.get(key)
    if keys.get("min_tpr", 0) is None:
        del keys["min_tpr"]
    return replace(objective, keys=keys)


def _stopping_by_the_metric(settings: Settings) -> Settings:
    """A network's metric is one of its settings, so that no run stands for one under another."""
    objective, metric = settings.objective, settings.metric
    if settings.judge == (AUC if _horizon(settings.dataset) is None else AucAt()):
        return settings
    unset = []
    if objective.instance is not None:
        inside: Keys = getattr(objective.instance, "get_params", dict)()
        parts = {"": objective.instance} | {f"{key}__": part for key, part in inside.items()}
        unset = [k for k, v in parts.items() if hasattr(v, "stops_by_metric") and v.metric is None]
    elif str(objective.target).endswith(".NetworkRanker") and not objective.keys.get("metric"):
        unset = [""]
    is_own = metric.instance is not None or "_target_" in metric.keys
    chosen = {
        f"{key}metric": settings.judge if is_own else keys_of_object(settings.judge)
        for key in unset
    }
    return replace(settings, objective=objective.with_keys(**chosen)) if chosen else settings


def choose(group: str, choice: Any, /, **changes: Any) -> Component:
    """From an option's name, a dict of its `name` and the keys to change, or None for the default.

    A dict with a `_target_` stands alone.
    """
    if isinstance(choice, Component):
        return choice
    if isinstance(choice, Metric):
        return Component(group, {"name": choice.name, **changes}, choice)
    if group == "split" and hasattr(choice, "get_n_splits"):
        return Component(group, {"name": type(choice).__name__, "splitter": choice})
    if not isinstance(choice, str | Mapping | None):
        raise InputError(f"{group} must be a name or a dict, not {type(choice).__name__}.")
    keys = {"name": choice} if isinstance(choice, str) else dict(choice or {})
    if "_target_" in keys:
        name = str(keys["_target_"]).rpartition(".")[2]
        return complete(group, {"name": name} | keys | changes)
    if "name" not in keys and group in ("objective", "dataset") and choice is not None:
        known = listing(defaults.options(group), 8)
        raise InputError(f"A dict that describes the {group} needs a 'name', such as {known}")
    name = keys.pop("name", None) or defaults.top_level()[1][group]
    option = defaults.option(group, name)
    return complete(group, option | {"name": option.get("name") or name} | keys | changes)


def complete(group: str, keys: Keys) -> Component:
    """From all of a group's keys. Two spellings of one thing become one, and so one run."""
    keys = dict(keys)
    if isinstance(keys.get("_features_"), str):
        keys["_features_"] = choose("features", keys["_features_"]).keys
    for penalty in ("l2", "l1", "C"):
        if group == "objective" and type(keys.get(penalty)) is int:
            keys[penalty] = float(keys[penalty])
    if group == "objective":
        _drop_replaced_l2(keys)
    if keys.get("_target_") == FILE_LOADER and keys.get("positive") is not None:
        values = name_list(keys["positive"])  # As text, 250.1 is not 250.10.
        keys["positive"] = values[0] if len(values) == 1 else values
    implied = _IMPLIED.get(group, {}) | _IMPLIED.get(str(keys.get("_target_")), {})
    for key, default in implied.items():
        if key in keys and described(keys[key]) in (default, []):
            del keys[key]
    return Component(group, keys)


def _drop_replaced_l2(keys: Keys) -> None:
    """In `logistic` and `cox`, the estimator's own penalty replaces `l2`."""
    for name, own in (("logistic", "C"), ("cox", "alpha")):
        usual = defaults.option("objective", name)
        is_replaced = keys.get("_target_") == usual["_target_"] and keys.get(own) is not None
        if is_replaced and keys.pop("l2", usual["l2"]) != usual["l2"]:
            raise InputError(f"objective.{own} replaces objective.l2; give one of them.")


def file_name(path: str) -> str:
    """What a dataset is called after its file."""
    return Path(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", path)).stem or "file"


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (type(n_jobs) is not int or n_jobs == 0):
        raise InputError(
            f"n_jobs must be a number of processes, or -1 for all cores, not {n_jobs!r}."
        )
