"""From what a user gave to checked settings, for the command line and for Python alike."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.config.component import Component
from aucopt.config.describing import described
from aucopt.config.parts import Part
from aucopt.config.penalties import without_replaced_l2
from aucopt.config.searched_grid import given_in, with_grid_to_search
from aucopt.config.settings import GROUPS, KEYS, Budget, Settings
from aucopt.core.errors import InputError, call_checked, check_keys, listing
from aucopt.data.names import name_list
from aucopt.data.roles import ROLES
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import keys_of_object
from aucopt.metrics.measures.auc_at import AucAt
from aucopt.metrics.metric import Metric
from aucopt.names import stable_name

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
    """Return checked `Settings` from the given values, with defaults from ``conf/`` for the rest.

    An unknown key or a bad value raises. Each config group takes whatever `choose` does. `folder`
    is the study's, if it is given whole.
    """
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
    values["metric"] = metric.with_keys(**base["metric"] | metric.keys)
    column = values["split"].keys.get("column")
    if column == "???":
        raise InputError("split=column needs the name of its column, as split.column.")
    if column is not None and values["dataset"].instance is None:
        values["dataset"] = values["dataset"].with_keys(folds=str(column))
    settings = Settings(**values, folder=folder)
    settings.judge  # noqa: B018 (a metric that cannot be built is refused now)
    settings.further_metrics  # noqa: B018
    return with_objective(settings, settings.objective)


def with_objective(settings: Settings, objective: Component) -> Settings:
    """Return a run's settings with another objective, adapted to the run's metric and tuning."""
    objective = _with_the_metrics_options(objective, settings.metric)
    objective = _with_stopping_metric(objective, settings)
    if settings.tune:
        objective = with_grid_to_search(objective)
    return _without_needless_version(replace(settings, objective=objective))


def _without_needless_version(settings: Settings) -> Settings:
    """Drop the `version` of a run that has none of the user's code, so that it stays reusable.

    A sweep gives its version to every objective, also to the baselines.
    """
    if settings.version is None or settings.wants_default_methods:
        return settings
    if any(part.libraries is None for part in settings.code):
        return settings
    objective = settings.objective
    kind = Part(objective.target, "_target_").code()
    if kind is not None and "version" in inspect.signature(kind).parameters:
        return settings
    keys = {key: value for key, value in objective.keys.items() if key != "version"}
    return replace(settings, objective=replace(objective, keys=keys))


def _chosen_metric(metric: Component, dataset: Component) -> Component:
    """Resolve the metric "auto" to "auc", or to "auc_at" if the dataset has a horizon."""
    if metric.name != "auto" or metric.instance:
        return metric
    return choose("metric", "auc" if _horizon(dataset) is None else "auc_at", **metric.options)


def _horizon(dataset: Component) -> Any:
    table = dataset.instance
    return dataset.keys.get("horizon") if table is None else table.target.kind.horizon


def _with_the_metrics_options(objective: Component, metric: Component) -> Component:
    """Fill in an objective's references to the metric, such as ``${metric.max_fpr}``."""
    keys = dict(objective.keys)
    for key, value in objective.keys.items():
        reference = rf"\${{(oc.select:)?metric.{key}(,null)?}}"
        if isinstance(value, str) and re.fullmatch(reference, value):
            keys[key] = metric.keys.get(key)
    if keys.get("min_tpr", 0) is None:
        del keys["min_tpr"]
    return replace(objective, keys=keys)


def _with_stopping_metric(objective: Component, settings: Settings) -> Component:
    """Return the objective with the study's metric set on each estimator that stops early.

    An estimator keeps a metric of its own, and nothing changes under the default metric. The metric
    becomes a setting of the objective, so no run is reused under another metric.
    """
    if settings.judge == (AUC if _horizon(settings.dataset) is None else AucAt()):
        return objective
    prefixes = _prefixes_lacking_a_metric(objective)
    if not prefixes:
        return objective
    is_users_own = settings.metric.instance is not None or "_target_" in settings.metric.keys
    metric = settings.judge if is_users_own else keys_of_object(settings.judge)
    return objective.with_keys(**{f"{prefix}metric": metric for prefix in prefixes})


def _prefixes_lacking_a_metric(objective: Component) -> list[str]:
    """Return the `set_params` prefix of each estimator that stops early but has no metric set.

    The prefix is such as ``step__``, or "" for the objective's own estimator.
    """
    if objective.instance is None:
        kind = Part(objective.target, "_target_").code()
        lacks_one = getattr(kind, "stops_by_metric", False) and not objective.keys.get("metric")
        return [""] if lacks_one else []
    inside: Keys = getattr(objective.instance, "get_params", dict)()
    estimators = {"": objective.instance} | {f"{key}__": part for key, part in inside.items()}
    return [
        prefix
        for prefix, estimator in estimators.items()
        if getattr(estimator, "stops_by_metric", False) and estimator.metric is None
    ]


def choose(group: str, choice: Any, /, **changes: Any) -> Component:
    """Return the component of a config group that a user's choice describes.

    The choice is an option's name, a dict of that `name` and the keys to change, a dict with a
    `_target_` of its own, a metric or splitter object, or None for the group's default.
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
        return replace(complete(group, {"name": name} | keys | changes), given=given_in(keys))
    if "name" not in keys and group in ("objective", "dataset") and choice is not None:
        known = listing(defaults.options(group), 8)
        raise InputError(f"A dict that describes the {group} needs a 'name', such as {known}")
    name = defaults.option_name(group, keys.pop("name", None) or defaults.top_level()[1][group])
    option = defaults.option(group, name)
    chosen = complete(group, option | {"name": option.get("name") or name} | keys | changes)
    return replace(chosen, given=given_in(keys))


def complete(group: str, keys: Keys) -> Component:
    """Return a config group's settings in canonical form, so that equal settings hash alike."""
    keys = dict(keys)
    for key in ("_target_", "_adapter_"):
        if isinstance(keys.get(key), str):
            keys[key] = stable_name(keys[key])
    if isinstance(keys.get("_features_"), str):
        keys["_features_"] = choose("features", keys["_features_"]).keys
    for penalty in ("l2", "l1", "C"):
        if group == "objective" and type(keys.get(penalty)) is int:
            keys[penalty] = float(keys[penalty])
    if group == "objective":
        keys = without_replaced_l2(keys)
    if keys.get("_target_") == FILE_LOADER and keys.get("positive") is not None:
        values = name_list(keys["positive"])  # As text, 250.1 is not 250.10.
        keys["positive"] = values[0] if len(values) == 1 else values
    implied = _IMPLIED.get(group, {}) | _IMPLIED.get(str(keys.get("_target_")), {})
    for key, default in implied.items():
        if key in keys and described(keys[key]) in (default, []):
            del keys[key]
    return Component(group, keys)


def file_name(path: str) -> str:
    """Return the name that a dataset takes from its file: the file's name without suffixes."""
    return Path(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", path)).stem or "file"


def check_n_jobs(n_jobs: object) -> None:
    """Raise unless `n_jobs` is None, "auto", or a number of processes as joblib takes it."""
    if n_jobs not in (None, "auto") and (type(n_jobs) is not int or n_jobs == 0):
        raise InputError(
            f"n_jobs must be a number of processes, -1 for all cores, or auto, not {n_jobs!r}."
        )
