"""From the arguments of `aucopt.compare` to the settings that the command line would give."""

import itertools
import os
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.config.component import Component
from aucopt.config.compose import choose, compose, file_name
from aucopt.config.describing import default_name
from aucopt.config.settings import GROUPS, KEYS, Settings
from aucopt.core.errors import InputError, check_integer, listing
from aucopt.core.privacy import file_of
from aucopt.data.datasets.arrays import is_arrays, table_from_arrays
from aucopt.data.datasets.files import load_file
from aucopt.data.datasets.frames import frame_table
from aucopt.data.parsing.labels import likely_targets
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.roles import PER_ROW
from aucopt.data.table import Table
from aucopt.metrics.choice import shared_options

Labelled = list[tuple[str | None, Any]]
_MOST_SEEDS = 100_000


def _labelled(items: Any) -> Labelled:
    """One item, several, or a mapping from labels to items. A list may hold (label, item) pairs."""
    if isinstance(items, Mapping):
        return [(str(label), item) for label, item in items.items()]
    if _is_pair(items) or is_arrays(items) or not isinstance(items, list | tuple):
        items = [items]
    return [item if _is_pair(item) else (None, item) for item in items]


def _is_pair(item: Any) -> bool:
    two = isinstance(item, tuple) and len(item) == 2
    return two and isinstance(item[0], str) and not isinstance(item[1], str)


def _is_path(data: Any) -> bool:
    is_named = isinstance(data, str) and data not in defaults.options("dataset")
    return isinstance(data, os.PathLike) or (is_named and bool(Path(data).suffix))


def _dataset(label: str | None, data: Any, columns: Keys) -> Component:
    columns = dict(columns)
    test = columns.pop("test", None)
    if is_arrays(data):
        data = table_from_arrays(data[0], data[1], test, **columns)
    elif is_frame(data):
        data = as_pandas(data)
        if columns.get("target") is None:
            raise InputError(f"Name the column to predict with target=. {likely_targets(data)}")
        data = frame_table(data, columns, test=test)
    elif test is not None:
        if (
            not _is_path(data)
            or "test_path" in columns
            or not (_is_path(test) or isinstance(test, str) or is_frame(test))
        ):
            raise InputError("test is one DataFrame or path, and goes with a DataFrame or a path.")
        if is_frame(test):
            own = choose("dataset", "file", path=str(data), **columns)
            label, data = (
                label or file_name(str(data)),
                load_file(**own.options | {"test_path": test}),
            )
        else:
            columns["test_path"] = str(test)
    elif isinstance(data, Table) and columns:
        raise InputError(f"A Table has its roles already; give {min(columns)} to table_from_frame.")
    if isinstance(data, Table):
        data = replace(data)  # Its digest is taken afresh, since the caller may have changed it.
        data.identity  # noqa: B018 (computed once, before workers get their copies)
        return Component("dataset", {"name": label or "table"}, data)
    if _is_path(data):
        label, data = label or file_name(str(data)), {"name": "file", "path": str(data)}
    if not isinstance(data, str | Mapping):
        raise InputError(
            "The data must be a DataFrame, (X, y), a Table, a path or a bundled name, "
            f"not {type(data).__name__}."
        )
    return choose("dataset", data, **columns, **({"name": label} if label else {}))


def _method(label: str | None, method: Any) -> Component:
    if isinstance(method, Mapping) and method.keys() == {"method", "features"}:
        own = _method(label, method["method"])
        return own.with_keys(_features_=choose("features", method["features"]).keys)
    if isinstance(method, Mapping) and method.keys() == {"method", "_each_"}:
        return _method(label, method["method"]).with_keys(_each_=method["_each_"])
    if isinstance(method, str | Mapping):
        chosen = choose("objective", method)
        return replace(chosen.with_keys(name=label), is_labelled=True) if label else chosen
    if hasattr(method, "state_dict") and not hasattr(method, "fit"):
        raise InputError("For a PyTorch module, give NetworkRanker(module=what_makes_it).")
    if isinstance(method, type) or not hasattr(method, "fit"):
        raise InputError(
            "A method is an objective's name or an estimator, as in LogisticRegression(), "
            f"not {method!r:.80}."
        )
    from aucopt.estimators.adapters.base import Adapter

    keys: Keys = {}
    if isinstance(method, Adapter):
        keys, method = {"_adapter_": type(method)}, method.estimator
    keys = {"name": label or default_name(method), **keys}
    return Component("objective", keys, _copy(method), is_labelled=True)


def _copy(estimator: Any) -> Any:
    """As it is now, so that a later `refit` is not affected by changes to the caller's object."""
    from sklearn.base import clone

    try:
        return clone(estimator, safe=False)
    except (TypeError, RuntimeError, AttributeError):  # Its runs will fail, and say why.
        return estimator


def _features(choice: Any) -> Component:
    if hasattr(choice, "fit"):
        return Component("features", {"name": default_name(choice)}, _copy(choice))
    return choose("features", choice)


def _numbered(components: list[Component]) -> list[Component]:
    """Unlabelled objects of one class are numbered."""
    names = [component.name for component in components]
    return [
        component.with_keys(name=f"{component.name} {names[: index + 1].count(component.name)}")
        if component.holds_objects and names.count(component.name) > 1
        else component
        for index, component in enumerate(components)
    ]


def _with_each(objectives: list[Component], key: str, by_label: Any, where: str) -> list[Component]:
    """Give the objectives their value of `key`, from a dict by label."""
    names = [objective.name for objective in objectives]
    if unknown := set(by_label) - set(names):
        raise InputError(f"{where} names {listing(unknown)}, but the methods are {listing(names)}.")
    return [o.with_keys(**{key: by_label[o.name]}) if o.name in by_label else o for o in objectives]


def _seeds(seeds: Any) -> list[Any]:
    if not isinstance(seeds, list | range) or not seeds:
        raise InputError("seeds must list one seed or more, as in seeds=range(10) or seeds=[0].")
    if len(seeds) > _MOST_SEEDS:
        raise InputError(f"seeds lists {len(seeds):,}; the limit is {_MOST_SEEDS:,}.")
    return [int(s) if isinstance(s, Integral) and not isinstance(s, bool) else s for s in seeds]


def _by_size(split: Component, sizes: Any) -> list[Component]:
    if sizes is None:
        return [split]
    if {"splitter", "column"} & split.keys.keys():
        raise InputError("train_rows does not go with folds of your own; remove one of them.")
    sizes = sizes if isinstance(sizes, list) else [sizes]
    for size in sizes or [None]:
        check_integer("each of train_rows", size, 4)
    return [split.with_keys(train_rows=int(size)) for size in sizes]


def _objectives(methods: Any, grids: Any, version: Any) -> list[Component]:
    listed = _labelled(methods) or [(None, "none")]
    objectives = _with_each(_numbered([_method(*item) for item in listed]), "grid", grids, "grids")
    if version is not None and not isinstance(version, Mapping):
        version = {objective.name: version for objective in objectives}
    return _with_each(objectives, "version", version or {}, "version")


def jobs_of(data: Any, methods: Any, given: Keys, folder: Path | None) -> list[Settings]:
    """`given` holds the keyword arguments that the caller set."""
    given = dict(given)
    if "seed" in given:
        raise InputError("There is no setting seed. Did you mean seeds?")
    seeds = _seeds(given.pop("seeds"))
    objectives = _objectives(methods, given.pop("grids", {}), given.pop("version", None))
    options = {key: given.pop(key) for key in shared_options(given)}
    given["metric"] = choose("metric", given.get("metric"), **options)
    given["split"] = choose("split", given.get("split"))
    splits = _by_size(given["split"], given.pop("train_rows", None))
    features = given.pop("features", None)
    each_features = _numbered(
        [*map(_features, features if isinstance(features, list) else [features])]
    )
    columns = {key: given.pop(key) for key in list(given) if key not in KEYS or key in GROUPS[:2]}
    folds = {"folds": given["split"].keys["column"]} if "column" in given["split"].keys else {}
    if folds and "???" in map(str, folds.values()):
        raise InputError('Name the column of folds: split={"name": "column", "column": "fold"}.')
    datasets = _numbered(
        [
            _dataset(label, table, columns if isinstance(table, Table) else folds | columns)
            for label, table in _labelled(data)
        ]
    )
    if len(datasets) > 1 and "test" in columns:
        raise InputError("test goes with one table.")
    if not datasets:
        raise InputError("There is no table to compare on.")
    if folder is None:
        place = {"study": "comparison", "histogram": False, "scores_format": "parquet"}
    else:
        place = {"study": folder.resolve().name or "comparison", "results_dir": str(folder.parent)}
    methods_on_tables = [
        compose(place | given | dict(zip(GROUPS, parts, strict=False)), folder)
        for table, split, own in itertools.product(datasets, splits, each_features)
        for parts in ((objective, table, split, own) for objective in objectives)
    ]
    return [replace(settings, seed=seed) for settings in methods_on_tables for seed in seeds]


def call_text(data: Any, methods: Any, given: dict[str, Any]) -> str:
    """The call, as a report shows it."""

    def shown(value: Any) -> str:
        if is_frame(value) or isinstance(value, Table):
            return "frame" if is_frame(value) else "table"
        if is_arrays(value):
            return "(X, y)"
        if isinstance(value, os.PathLike):
            return repr(file_of(str(value)))
        if hasattr(value, "shape") and value.shape:
            return "X" if len(value.shape) > 1 else "array"
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{key!r}: {shown(v)}" for key, v in value.items()) + "}"
        if isinstance(value, list) and len(value) > 100:
            return "[...]"
        if isinstance(value, list):
            return f"[{', '.join(map(shown, value))}]"
        if isinstance(value, tuple):
            return f"({shown(value[0])},)" if len(value) == 1 else f"({shown(list(value))[1:-1]})"
        return " ".join(repr(value).split())

    words = [shown(data), *([] if methods is None else [shown(methods)])]
    for key, value in given.items():
        is_rows = key in (*PER_ROW, "segment") and not isinstance(value, str)
        words.append(f"{key}={'array' if is_rows else shown(value)}")
    return f"aucopt.compare({', '.join(words)})"
