"""Read scores that were made elsewhere, given as arrays or tensors for the rows of one test set."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, counted, listing
from aucopt.core.row_order import check_row_order, index_of
from aucopt.core.spelling import loosely, spelt
from aucopt.core.tensors import as_array, as_columns
from aucopt.data.datasets.arrays import is_structured, label_columns
from aucopt.data.datasets.scored_table import (
    GivenSplit,
    LabelOptions,
    ScoredTable,
    table_of_labels,
    unknown_cautions,
)
from aucopt.data.datasets.two_columns import second_of_two_classes, seem_two_models
from aucopt.data.error_parts import quoted_cells
from aucopt.data.names import name_list
from aucopt.data.parsing import unknown_labels
from aucopt.data.readers.dataframes import as_pandas, as_series, is_frame
from aucopt.data.table import Table
from aucopt.metrics.column_names import own_names, places_by_name, stems
from aucopt.metrics.inputs import own_order
from aucopt.metrics.many import are_normalised, are_probabilities
from aucopt.metrics.targets import time_and_event

# This maps a method and a seed to its scores, with one column or several.
_Runs = dict[tuple[str, int], pd.DataFrame]
_IF_SEEDS = "If the columns are seeds, give a list with an array for each, as in list(scores.T)."


def scored_arrays(
    scores: Mapping[Any, Any], y: Any, facts: dict[str, Any], options: LabelOptions
) -> ScoredTable:
    """Check the labels `y` and each method's arrays of scores, and return them as one dataset.

    `facts` has further arrays with a value for each row, such as weight and group.
    """
    if is_structured(y):
        y, event = time_and_event(y, facts.get("event"))
        facts = facts | {"event": event}
    labels = _label_frame(y)
    columns = {role: _fact_column(role, values, len(labels)) for role, values in facts.items()}
    row_facts = pd.DataFrame(columns, labels.index)
    given = _arrays_by_run(scores, len(labels))
    runs = {key: _score_frame(array, len(labels), key) for key, array in given.items()}
    _check_indexes(y, facts, given)
    if labels.shape[1] > 1 or all(run.shape[1] == 1 for run in runs.values()):
        table = table_of_labels(labels, row_facts, options, labels.index)
        arrays = {key: _in_order(run, list(labels), key) for key, run in runs.items()}
    else:
        table, arrays = _read_classes(labels, row_facts, runs, options)
    _refuse_two_seeds_as_columns(runs, table)
    splits: dict[int, GivenSplit] = {}
    for (method, seed), values in arrays.items():
        split = splits.setdefault(seed, GivenSplit(seed, None, "y", {}))
        known = _finite_scores(values, table.rows, (method, seed))
        split.methods[method] = {"test": (np.arange(len(known)), known)}
    return ScoredTable("table", table, list(map(str, scores)), list(splits.values()))


def _as_values(given: Any, name: str) -> Any:
    """Convert a tensor, or a list that may hold tensors, to an array. Flatten the shape (n, 1)."""
    if isinstance(given, list | tuple):
        items = [as_array(item) for item in given]
        try:
            given = np.array(items)
        except ValueError:
            raise InputError(
                f"The items of {name} differ in length. If they are batches, concatenate them."
            ) from None
        if given.dtype.kind == "U":  # NumPy would turn None and numbers into text.
            given = np.array(items, object)
    return as_columns(as_pandas(given, with_index=False) if is_frame(given) else given)


def _label_frame(y: Any) -> pd.DataFrame:
    """Convert `y` to a DataFrame with a single column, or with one for each label."""
    y = _as_values(y, "y")
    if np.ndim(y) not in (1, 2) or not np.shape(y)[0]:
        raise InputError(
            "y must be an array with a label for each row, or with a column for each of many "
            f"labels, not {type(y).__name__} of shape {np.shape(y)}."
        )
    if np.ndim(y) == 2:
        return label_columns(y)
    return as_series(y).reset_index(drop=True).to_frame("y")


def _fact_column(role: str, values: Any, n_rows: int) -> pd.Series:
    values = _as_values(values, role)
    if np.shape(values) != (n_rows,):
        raise InputError(
            f"{role} must be an array with one value for each of the {n_rows:,} rows of y, not "
            f"{type(values).__name__} of shape {np.shape(values)}."
        )
    return as_series(values).reset_index(drop=True)


def _arrays_by_run(scores: Mapping[Any, Any], n_rows: int) -> dict[tuple[str, int], Any]:
    """Return each array of scores as it was given, by its method and its seed."""
    names = list(map(str, scores))
    if not names or len(set(names)) < len(names):
        raise InputError(
            "Give each method's scores under a name of its own, as in {'mine': array}."
        )
    runs: dict[tuple[str, int], Any] = {}
    for name, given in zip(names, scores.values(), strict=True):
        arrays = given if _is_list_of_seeds(given, n_rows) else [given]
        runs |= {(name, seed): array for seed, array in enumerate(arrays)}
    return runs


def _check_indexes(y: Any, facts: dict[str, Any], runs: dict[tuple[str, int], Any]) -> None:
    """Refuse labels, facts and scores whose pandas indexes have the rows in different orders."""
    scores = {
        f"the scores of {method}" + (f" (seed {seed})" if seed else ""): array
        for (method, seed), array in runs.items()
    }
    given = {"y": y} | facts | scores
    check_row_order({name: index_of(values) for name, values in given.items()}, scores)


def _is_list_of_seeds(given: Any, n_rows: int) -> bool:
    """Tell a list with an array for each seed from a list with the scores of each row."""
    if not isinstance(given, list | tuple) or not given:
        return False
    first_shape = np.shape(_as_values(given[0], "the scores"))
    if len(given) == n_rows:
        return first_shape[:1] == (n_rows,)
    return len(first_shape) > 0


def _scores_of(key: tuple[str, int]) -> str:
    method, seed = key
    return f"The scores of {method}" + (f", seed {seed}," if seed else "")


def _score_frame(given: Any, n_rows: int, key: tuple[str, int]) -> pd.DataFrame:
    """Convert one array of scores to a DataFrame of floats. Refuse another shape, and text."""
    values = _as_values(given, f"the scores of {key[0]}")
    shape = np.shape(values)
    if len(shape) not in (1, 2) or shape[0] != n_rows or 0 in shape:
        raise InputError(
            f"{_scores_of(key)} have the shape {shape}, but y has {counted(n_rows, 'row')}. Give "
            f"an array of shape ({n_rows},) or ({n_rows}, columns), or a list with one such array "
            "for each seed. Concatenate any batches."
        )
    values = values.toarray() if hasattr(values, "toarray") else values
    frame = pd.DataFrame(values if len(shape) == 2 else as_series(values).to_frame(0))
    if not own_names(given):  # Default names have become text, which could pass for classes.
        frame.columns = range(frame.shape[1])
    frame = frame.infer_objects()
    if any(dtype.kind not in "biuf" for dtype in frame.dtypes):
        raise InputError(f"{_scores_of(key)} must all be numbers.")
    return frame.astype(float)


def _in_order(run: pd.DataFrame, names: list[Any], key: tuple[str, int]) -> Floats:
    """Return scores as a vector, or as a matrix whose columns follow the classes or labels."""
    if run.shape[1] != len(names):
        raise InputError(
            f"{_scores_of(key)} have {counted(run.shape[1], 'column')}, but need {len(names)}: "
            f"one for each of {listing(names)}."
            + (f" {_IF_SEEDS}" if run.shape[1] > len(names) else "")
        )
    if len(names) == 1:
        return run.to_numpy()[:, 0]
    places = places_by_name(run, names, are_listed=False)
    return run.to_numpy() if places is None else run.to_numpy()[:, np.argsort(places)]


def _finite_scores(values: Floats, rows: Indices, key: tuple[str, int]) -> Floats:
    """Return the scores of the rows that have a label, and refuse NaN or infinity among them."""
    known = values[rows]
    is_faulty = ~np.isfinite(known).reshape(len(rows), -1).all(axis=1)
    if is_faulty.any():
        raise InputError(
            f"{_scores_of(key)} are NaN or infinite in {counted(int(is_faulty.sum()), 'row')}, "
            f"first in row {rows[is_faulty.argmax()]}. Every row with a label needs a finite score."
        )
    return known


def _read_classes(
    labels: pd.DataFrame, facts: pd.DataFrame, runs: _Runs, options: LabelOptions
) -> tuple[Table, dict[tuple[str, int], Floats]]:
    """Read a vector of classes whose scores have a column for each class.

    Return the table, and the scores in the order of its classes. Two classes get a single score.
    """
    widest = max(runs, key=lambda key: runs[key].shape[1])
    width = runs[widest].shape[1]
    if options.ordered or "event" in facts:
        raise InputError(
            f"{_scores_of(widest)} have {width} columns, but grades, amounts and times need a "
            f"single score for each row. {_IF_SEEDS}"
        )
    labels, cautions = _without_unknown_classes(labels, width, options)
    n_found = labels["y"].nunique()
    if n_found <= 2 < width and not _has_absent_classes(labels["y"], runs, options):
        raise InputError(
            f"{_scores_of(widest)} have {width} columns, but y holds only "
            f"{counted(n_found, 'value')}. {_IF_SEEDS} If they are classes, of which y lacks some, "
            "give each row's class by its number or name, and set multi_class to 'ovr'."
        )
    # If the methods differ in their columns, one that suits y is not the one at fault.
    model = next((key for key, run in runs.items() if 2 < run.shape[1] == n_found), widest)
    width = runs[model].shape[1]
    names = _class_names(labels["y"], runs[model], model)
    if width == 2 and options.multi_class is None:
        positive = names[1] if options.positive is None else options.positive
        options = replace(options, positive=positive, na_values=[])
        table = table_of_labels(labels, facts, options, labels.index)
        sign = -1 if spelt(str(names[0])) in map(spelt, name_list(positive)) else 1
        arrays = {key: _single_score(run, names, sign, key) for key, run in runs.items()}
    else:
        if options.positive is not None:
            raise InputError("positive does not go with a score for each class; remove it.")
        codes = pd.Index(names).get_indexer(labels["y"].astype(object))
        marks = pd.DataFrame(codes[:, None] == np.arange(width), columns=list(map(str, names)))
        marks = marks.astype("Int8").mask(np.broadcast_to(codes[:, None] < 0, marks.shape))
        options = replace(options, multi_class=options.multi_class or "ovr", na_values=[])
        table = table_of_labels(marks, facts, options, labels.index)
        arrays = {key: _in_order(run, names, key) for key, run in runs.items()}
    return replace(table, doubts=[*cautions, *table.doubts]), arrays


def _has_absent_classes(y: pd.Series, runs: _Runs, options: LabelOptions) -> bool:
    """Tell whether over two columns of scores are surely classes, though `y` holds only two."""
    width, *other_widths = {run.shape[1] for run in runs.values()}
    if other_widths or pd.api.types.infer_dtype(y) == "boolean":
        return False
    is_declared = options.multi_class is not None or len(own_order(y) or []) == width
    return is_declared or any(are_normalised(run.to_numpy()) for run in runs.values())


def _refuse_two_seeds_as_columns(runs: _Runs, table: Table) -> None:
    """Refuse two columns that were read as the logits of two classes, but seem to be two seeds."""
    for key, run in runs.items():
        if run.shape[1] != 2:
            continue
        target = table.target
        one_class = target.positive if target.n_scores == 1 else second_of_two_classes(target)
        if one_class is not None and seem_two_models(run.to_numpy()[table.rows], one_class):
            raise InputError(
                f"{_scores_of(key)} have two columns that rank the same class higher, unlike the "
                f"logits of two classes. {_IF_SEEDS} If they are logits, give their softmax."
            )


def _without_unknown_classes(
    labels: pd.DataFrame, n_classes: int, options: LabelOptions
) -> tuple[pd.DataFrame, list[Caution]]:
    """Blank the classes that mean "unknown". Refuse a −1 that could be one of `n_classes`."""
    markers = name_list(options.na_values)
    if options.na_values is None:
        markers = unknown_labels.markers_among_classes(labels, options.positive)
    known, found = unknown_labels.blanked(labels, markers)
    if options.na_values is None and "-1" in found and known["y"].nunique() + 1 == n_classes:
        raise InputError(
            "The label -1 could be the class of the first column of scores, or mean unknown. Give "
            "na_values=[-1, -100] to leave those rows out, or na_values=[] to count it as a class."
        )
    return known, unknown_cautions(found, options)


def _class_names(y: pd.Series, run: pd.DataFrame, key: tuple[str, int]) -> list[Any]:
    """Return the class that each column of scores stands for, unless the columns' names reorder it.

    The classes are in sorted order, or in that of a category. If `y` lacks some, it must hold the
    columns' numbers, as in PyTorch, or their names.
    """
    width = run.shape[1]
    values = y.dropna().convert_dtypes().unique().tolist()
    try:
        found = sorted(values)
    except TypeError:
        raise InputError("The classes in y mix text and numbers; give them one type.") from None
    order = own_order(y) or []
    by_spelling = {loosely(spelt(str(name))): name for name in found}
    columns = own_names(run)
    candidates = (
        [name for name in order if name in found],
        order,
        found,
        [by_spelling.get(loosely(column), column) for column in columns],
        [by_spelling.get(loosely(stem), stem) for stem in stems(columns)],
        list(range(width)),
    )
    for names in candidates:
        if len(names) == width and set(found) <= set(names):
            return names
    raise InputError(
        f"{_scores_of(key)} have {width} columns, but y holds {counted(len(found), 'value')}: ",
        quoted_cells(found),
        f". Give each row the number of its class's column, from 0 to {width - 1}, or list in "
        "na_values any label that means unknown.",
    )


def _single_score(run: pd.DataFrame, names: list[Any], sign: int, key: tuple[str, int]) -> Floats:
    """Return one score for each row of two classes, which ranks as the positive's probability does.

    `sign` is 1 if the second class is the positive one, and else −1.
    """
    if run.shape[1] == 1:
        return run.to_numpy()[:, 0]
    both = _in_order(run, names, key)[:, ::sign]
    # A difference of probabilities would round the smallest ones into ties.
    return both[:, 1] if are_probabilities(both) else both[:, 1] - both[:, 0]
