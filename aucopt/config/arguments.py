"""From the arguments of `aucopt.compare` to the settings that the command line would give."""

import itertools
import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from aucopt.config import defaults
from aucopt.config.describing import default_name, described, with_objects
from aucopt.config.settings import OBJECT, Group, Settings, file_name
from aucopt.core.errors import InputError, call_checked, listing
from aucopt.data.datasets.frames import table_from_frame
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.table import Table

Labelled = list[tuple[str | None, Any]]


def _labelled(items: Any) -> Labelled:
    """One item, several, or a mapping from labels to items. A list may hold (label, item) pairs."""
    if isinstance(items, Mapping):
        return [(str(label), item) for label, item in items.items()]
    if _is_pair(items) or not isinstance(items, list | tuple):
        items = [items]
    return [item if _is_pair(item) else (None, item) for item in items]


def _is_pair(item: Any) -> bool:
    two = isinstance(item, tuple) and len(item) == 2
    return two and isinstance(item[0], str) and not isinstance(item[1], str)


def _chosen(group: str, choice: Any, default: str | None = None) -> Group:
    """An option of ``conf/`` by name, or a dict of its `name` and the keys to change."""
    if not isinstance(choice, str | Mapping):
        raise InputError(f"{group} must be a name or a dict, not {type(choice).__name__}.")
    changes = {"name": choice} if isinstance(choice, str) else dict(choice)
    if "_target_" in changes:
        return {"name": str(changes["_target_"]).rpartition(".")[2], **changes}
    if (name := changes.pop("name", default)) is None:
        known = listing(defaults.options(group), 8)
        raise InputError(f"A dict that describes the {group} needs a 'name', such as {known}")
    option = defaults.option(group, name)
    return option | {"name": option.get("name") or name} | changes


def _dataset(label: str | None, data: Any, columns: dict[str, Any]) -> Group:
    if is_frame(data):
        data = as_pandas(data)
        if columns.get("target") is None:
            known = listing(data.columns, 30)
            raise InputError(f"Name the column to predict with target=. The columns are {known}.")
        data = call_checked("", table_from_frame, data, **columns)
    elif isinstance(data, Table) and columns:
        raise InputError(f"A Table has its roles already; give {min(columns)} to table_from_frame.")
    if isinstance(data, Table):
        data.fingerprint  # noqa: B018 (computed once, before workers get their copies)
        group = {"name": label or "table"}
        return {**group, OBJECT: (data, group)}
    if isinstance(data, os.PathLike) or (
        isinstance(data, str) and data not in defaults.options("dataset") and Path(data).suffix
    ):
        label, data = label or file_name(str(data)), {"name": "file", "path": str(data)}
    if not isinstance(data, str | Mapping):
        raise InputError(
            "The data must be a DataFrame, a Table, a path or a bundled name, "
            f"not {type(data).__name__}."
        )
    group = _chosen("dataset", data) | columns | ({"name": label} if label else {})
    return with_objects(group)


def _method(label: str | None, method: Any, grids: Mapping[str, Any], max_fpr: float) -> Group:
    if isinstance(method, type) or not (
        isinstance(method, str | Mapping) or hasattr(method, "fit")
    ):
        raise InputError(
            "A method is an objective's name or an estimator, as in LogisticRegression(), "
            f"not {method!r:.80}."
        )
    is_named = isinstance(method, str | Mapping)
    group = _chosen("objective", method) if is_named else {"name": default_name(method)}
    group = {
        k: max_fpr if isinstance(v, str) and v == "${metric.max_fpr}" else v
        for k, v in group.items()
    }
    group["name"] = label or group["name"]
    if group["name"] in grids:
        group["grid"] = grids[group["name"]]
    return with_objects(group, None if is_named else method)


def _features(choice: Any, default: str) -> Group:
    if hasattr(choice, "fit"):
        return with_objects({"name": default_name(choice)}, choice)
    return with_objects(_chosen("features", choice, default))


def _told_apart(groups: list[Group]) -> list[Group]:
    """Unlabelled objects of one class are numbered."""
    names = [group["name"] for group in groups]
    for index, group in enumerate(groups):
        if OBJECT in group and names.count(names[index]) > 1:
            group["name"] = f"{names[index]} {names[: index + 1].count(names[index])}"
    return groups


def _seeds(seeds: Any) -> list[Any]:
    if not isinstance(seeds, Iterable) or isinstance(seeds, str) or not (seeds := list(seeds)):
        raise InputError("seeds must list one seed or more, as in seeds=range(10) or seeds=[0].")
    return [int(s) if isinstance(s, Integral) and not isinstance(s, bool) else s for s in seeds]


def jobs_of(data: Any, methods: Any, given: dict[str, Any], folder: Path | None) -> list[Settings]:
    """`given` holds the keyword arguments that the caller set."""
    values, chosen = defaults.top_level()
    swept = defaults.swept_by("compare")
    given = dict(given)
    seeds, grids = _seeds(given.pop("seeds")), given.pop("grids", {})
    metric = _chosen("metric", given.pop("metric", chosen["metric"]), chosen["metric"])
    metric["max_fpr"] = given.pop("max_fpr", metric["max_fpr"])
    split = _chosen("split", given.pop("split", chosen["split"]), chosen["split"])
    features = given.pop("features", chosen["features"])
    tuning = values["tuning"] | given.pop("tuning", {})
    if "seed" in given:
        raise InputError("There is no setting seed. Did you mean seeds?")
    for key in ("dataset", "n_jobs"):
        del values[key]
    columns = {key: given.pop(key) for key in list(given) if key not in values}

    methods = swept["objective"].split(",") if methods is None else methods
    listed = _labelled(methods) or [(None, "none")]
    objectives = _told_apart([_method(*item, grids, metric["max_fpr"]) for item in listed])
    names = [group["name"] for group in objectives]
    if unknown := set(grids) - set(names):
        raise InputError(f"grids names {listing(unknown)}, but the methods are {listing(names)}.")
    if not (datasets := _told_apart([_dataset(*item, columns) for item in _labelled(data)])):
        raise InputError("There is no table to compare on.")
    if folder is None:
        values |= {"study": "comparison", "histogram": False, "scores_format": "parquet"}
    else:
        values |= {
            "study": folder.resolve().name or "comparison",
            "results_dir": str(folder.parent),
        }
    values |= given | {"tuning": tuning, "metric": described(metric), "split": with_objects(split)}
    each_features = [
        _features(f, chosen["features"])
        for f in (features if isinstance(features, list) else [features])
    ]
    return [
        Settings.checked(
            values | {"dataset": dataset, "objective": objective, "features": own, "seed": seed},
            folder,
        )
        for dataset, own, objective, seed in itertools.product(
            datasets, _told_apart(each_features), objectives, seeds
        )
    ]


def call_text(data: Any, methods: Any, given: dict[str, Any]) -> str:
    """The call, as a report shows it."""

    def shown(value: Any) -> str:
        if is_frame(value) or isinstance(value, Table):
            return "frame" if is_frame(value) else "table"
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{key!r}: {shown(v)}" for key, v in value.items()) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(shown, value))}]"
        if isinstance(value, tuple):
            return f"({', '.join(map(shown, value))}{',' * (len(value) == 1)})"
        return " ".join(repr(str(value) if isinstance(value, os.PathLike) else value).split())

    words = [shown(data), *([] if methods is None else [shown(methods)])]
    return f"aucopt.compare({', '.join(words + [f'{k}={shown(v)}' for k, v in given.items()])})"
