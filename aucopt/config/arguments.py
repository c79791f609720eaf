"""From the arguments of `aucopt.compare` to the settings that the command line would give."""

import itertools
import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.config.component import Component
from aucopt.config.compose import choose, compose, file_name
from aucopt.config.default_methods import with_settings_optional
from aucopt.config.describing import default_name
from aucopt.config.searched_grid import with_users_grid
from aucopt.config.settings import KEYS, Settings
from aucopt.core.errors import InputError, check_integer, listing
from aucopt.data.datasets.arrays import is_arrays, table_from_arrays
from aucopt.data.datasets.files import load_file
from aucopt.data.datasets.frames import frame_table
from aucopt.data.parsing.labels import likely_targets
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.table import Table
from aucopt.metrics.choice import shared_options

Labelled = list[tuple[str | None, Any]]
_MOST_SEEDS = 100_000


def _labelled(items: Any) -> Labelled:
    """Return the methods or datasets that `compare` was given as (label or None, item) pairs."""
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
    """Return the dataset settings for one table that `compare` was given, in any of its forms.

    `columns` has the columns' roles, and any `test` set. Data of an unknown type raises.
    """
    columns = dict(columns)
    test = columns.pop("test", None)
    if is_arrays(data):
        return _in_memory(label, table_from_arrays(data[0], data[1], test, **columns))
    if is_frame(data):
        data = as_pandas(data)
        if columns.get("target") is None:
            raise InputError("Name the column to predict with target=. ", likely_targets(data))
        return _in_memory(label, frame_table(data, columns, test=test))
    if test is not None:
        return _file_with_test_set(label, data, columns, test)
    if isinstance(data, Table):
        if columns:
            raise InputError(
                f"A Table has its roles already; give {min(columns)} to table_from_frame."
            )
        return _in_memory(label, data)
    if _is_path(data):
        label, data = label or file_name(str(data)), {"name": "file", "path": str(data)}
    if not isinstance(data, str | Mapping):
        raise InputError(
            "The data must be a DataFrame, (X, y), a Table, a path or a bundled name, "
            f"not {type(data).__name__}."
        )
    return choose("dataset", data, **columns, **({"name": label} if label else {}))


def _in_memory(label: str | None, table: Table) -> Component:
    table = replace(table)  # Its hash is taken afresh, since the caller may have changed it.
    table.identity  # noqa: B018 (computed once, before workers get their copies)
    return Component("dataset", {"name": label or "table"}, table)


def _file_with_test_set(label: str | None, path: Any, columns: Keys, test: Any) -> Component:
    is_one_test_set = is_frame(test) or isinstance(test, str | os.PathLike)
    if not _is_path(path) or "test_path" in columns or not is_one_test_set:
        raise InputError(
            "test must be one DataFrame or path, and the training data must be a DataFrame or a "
            "path too."
        )
    if not is_frame(test):
        return _dataset(label, path, columns | {"test_path": str(test)})
    options = choose("dataset", "file", path=str(path), **columns).options
    return _in_memory(label or file_name(str(path)), load_file(**options | {"test_path": test}))


def _method(label: str | None, method: Any) -> Component:
    """Return the objective settings for one method that `compare` was given, or raise.

    The method may be a name, a dict, an estimator or an adapter.
    """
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
    """Copy an estimator, so that the caller's later changes to it do not reach a `refit`."""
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
    """Add numbers to objects that would otherwise share a name, as in "SVC 1" and "SVC 2"."""
    names = [component.name for component in components]
    numbered = []
    for index, component in enumerate(components):
        if component.holds_objects and names.count(component.name) > 1:
            number = names[: index + 1].count(component.name)
            component = component.with_keys(name=f"{component.name} {number}")
        numbered.append(component)
    return numbered


def _check_labels(by_label: Any, objectives: list[Component], where: str) -> None:
    """Raise if a dict by method label, the argument `where` of `compare`, has an unknown label."""
    names = [objective.name for objective in objectives]
    if unknown := set(by_label) - set(names):
        raise InputError(f"{where} names {listing(unknown)}, but the methods are {listing(names)}.")


def _seeds(seeds: Any) -> list[Any]:
    if not isinstance(seeds, list | range) or not seeds:
        raise InputError("seeds must list one seed or more, as in seeds=range(10) or seeds=[0].")
    if len(seeds) > _MOST_SEEDS:
        raise InputError(f"seeds lists {len(seeds):,}; the limit is {_MOST_SEEDS:,}.")
    return [int(s) if isinstance(s, Integral) and not isinstance(s, bool) else s for s in seeds]


def _one_split_for_each_size(split: Component, sizes: Any) -> list[Component]:
    if sizes is None:
        return [split]
    if {"splitter", "column"} & split.keys.keys():
        raise InputError("train_rows does not go with folds of your own; remove one of them.")
    sizes = sizes if isinstance(sizes, list) else [sizes]
    for size in sizes or [None]:
        check_integer("each of train_rows", size, 4)
    return [split.with_keys(train_rows=int(size)) for size in sizes]


def _objectives(methods: Any, grids: Any, version: Any) -> list[Component]:
    if methods is None:
        return [_default_methods(grids, version)]
    listed = _labelled(methods) or [(None, "none")]
    objectives = _numbered([_method(*item) for item in listed])
    versions = version
    if not isinstance(version, Mapping):
        versions = {} if version is None else {each.name: version for each in objectives}
    _check_labels(grids, objectives, "grids")
    _check_labels(versions, objectives, "version")
    completed = []
    for objective in objectives:
        if objective.name in grids:
            objective = with_users_grid(objective, grids[objective.name])
        if objective.name in versions:
            objective = objective.with_keys(version=versions[objective.name])
        completed.append(objective)
    return completed


def _default_methods(grids: Any, version: Any) -> Component:
    """Return the placeholder objective that planning expands into a table's default methods.

    It carries the grids and versions that the caller gave for those methods.
    """
    by_method: dict[str, Keys] = {name: {"grid": grid} for name, grid in grids.items()}
    objective = choose("objective", "default_methods")
    if isinstance(version, Mapping):
        for name, own in version.items():
            by_method.setdefault(name, {})["version"] = own
    elif version is not None:
        objective = objective.with_keys(version=version)
    return objective.with_keys(_by_method_=by_method)


def _datasets(data: Any, columns: Keys, split: Component) -> list[Component]:
    folds = {"folds": split.keys["column"]} if "column" in split.keys else {}
    if str(folds.get("folds")) == "???":
        raise InputError('Name the column of folds: split={"name": "column", "column": "fold"}.')
    datasets, labelled = [], _labelled(data)
    for number, (label, table) in enumerate(labelled, 1):
        own = columns if isinstance(table, Table) else folds | columns
        try:
            datasets.append(_dataset(label, table, own))
        except InputError as error:
            if len(labelled) == 1:
                raise
            raise InputError(f"{label or f'Table {number}'}: ", error.message) from None
    if len(datasets) > 1 and "test" in columns:
        raise InputError("test goes with one table.")
    if not datasets:
        raise InputError("There is no table to compare on.")
    return _numbered(datasets)


def jobs_of(data: Any, methods: Any, given: Keys, folder: Path | None) -> list[Settings]:
    """Expand the arguments of `compare` into a list of `Settings`, one for each combination.

    A combination is a table, a training size, features, a method and a seed. `given` holds the
    keyword arguments that the caller set, and `folder` is the study's.
    """
    given = dict(given)
    if "seed" in given:
        raise InputError("There is no setting seed. Did you mean seeds?")
    seeds = _seeds(given.pop("seeds"))
    if given.get("grids") and not given.get("tune"):
        warnings.warn("grids is not used without tune=True.", UserWarning, stacklevel=3)
    objectives = _objectives(methods, given.pop("grids", {}), given.pop("version", None))
    options = {key: given.pop(key) for key in shared_options(given)}
    given["metric"] = choose("metric", given.get("metric"), **options)
    split = choose("split", given.pop("split", None))
    splits = _one_split_for_each_size(split, given.pop("train_rows", None))
    features = given.pop("features", None)
    features = features if isinstance(features, list) else [features]
    each_features = _numbered([_features(choice) for choice in features])
    # Whatever is left, and is no setting of a run, describes the table.
    of_table = [key for key in given if key not in KEYS or key in ("objective", "dataset")]
    datasets = _datasets(data, {key: given.pop(key) for key in of_table}, split)
    if folder is None:
        place = {"study": "comparison", "histogram": False, "scores_format": "parquet"}
    else:
        place = {"study": folder.resolve().name or "comparison", "results_dir": str(folder.parent)}
    jobs = []
    for choices in itertools.product(datasets, splits, each_features, objectives):
        settings = compose(place | given | {choice.group: choice for choice in choices}, folder)
        if settings.wants_default_methods:
            settings = with_settings_optional(settings)
        jobs += [replace(settings, seed=seed) for seed in seeds]
    return jobs
