"""Read scores that were made elsewhere, given in long form: a line per method, split and row.

Here a "line" is a row of that long DataFrame, and a "row" is a row of the table that was scored.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError, check_choice, counted, listing
from aucopt.core.messages import CellValue
from aucopt.data.datasets.frames import frame_table
from aucopt.data.error_parts import quoted_cells
from aucopt.data.names import check_distinct, folded
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.special_columns import named_periods
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.table import Table
from aucopt.pairs.many import MULTI_CLASS, ManyLabels

_NEEDED = ("objective", "row", "label", "score")
_DEFAULTS = {"dataset": "table", "seed": 0, "fold": -1, "part": "test"}
# These belong to a row, and so must be the same whichever method scores it.
_FACTS = ("label", "weight", "group", "segment", "period", "event", "within")


PARTS = ("train", "test")
# This maps "train" and "test" to the rows that a method scores there, and their scores.
Sides = dict[str, tuple[Indices, Floats]]


class ScoredTable(NamedTuple):
    """One dataset's labels, with the scores that several methods gave its rows.

    `table` has no features. `splits` maps each seed and fold to each method's scores.
    """

    name: str
    table: Table
    methods: list[str]
    splits: dict[tuple[int, int], dict[str, Sides]]


def scored_tables(long: Any, **options: Any) -> Iterator[ScoredTable]:
    """Check a long DataFrame of scores, and yield the labels and scores of each dataset in it.

    `options` are roles, such as ``positive``, that say how to read the labels.
    """
    for name, lines in _checked_lines(long).groupby("dataset", sort=False, observed=True):
        yield _scored_table(str(name), lines.reset_index(drop=True), options)


def _scored_table(name: str, lines: pd.DataFrame, options: dict[str, Any]) -> ScoredTable:
    lines["score"] = Cells(prefix="").numbers(lines["score"])
    labels = lines[["label"]]
    scores = lines["score"].to_numpy()
    if np.isnan(scores).any():
        raise InputError(f"In {name}, some scores are missing. Remove those rows.")
    if "output" in lines and lines["output"].notna().any():
        lines, labels, scores = _gather_outputs(lines, name)
    row = lines["row"].to_numpy()
    row = row.astype(np.int64) if row.dtype.kind in "iu" else pd.factorize(row)[0]
    # A test file numbers its rows anew, so a row's number gets one place in the table for
    # training, and another for testing.
    is_test = (lines["part"] == "test").to_numpy()
    place = pd.factorize(2 * pd.factorize(row)[0] + is_test)[0]
    lines["place"] = place
    # The lines are assigned in reverse, so that the first line of each place is written last.
    first_line = np.empty(place.max() + 1, np.int64)
    first_line[place[::-1]] = np.arange(len(place))[::-1]
    methods = list(lines["objective"].unique())
    splits = {}
    for (seed, fold), split in lines.groupby(["seed", "fold"]):
        where = f"{name}, seed {seed}"
        if fold >= 0:
            where += f", fold {fold}"
        splits[int(seed), int(fold)] = _scores_by_method(split, scores[split.index], methods, where)
    _refuse_disagreement(lines, first_line[place], name)
    table = _table_of_labels(lines.take(first_line), labels.take(first_line), options, name)
    return ScoredTable(name, replace(table, rows=row[first_line]), methods, splits)


def _gather_outputs(lines: pd.DataFrame, name: str) -> tuple[pd.DataFrame, pd.DataFrame, Floats]:
    """Pivot a long table of scores, with a line per row and class, to a line per row.

    The column ``output`` names each line's class or label. Return the merged lines, and their
    labels and scores with a column for each output. Refuse missing or repeated outputs.
    """
    keys = ["objective", "seed", "fold", "part", "row"]
    line = lines.groupby(keys, sort=False, observed=True).ngroup().to_numpy()
    output, names = pd.factorize(lines["output"].astype(str))
    first = np.unique(line, return_index=True)[1]
    cell = line * len(names) + output
    if len(names) < 2 or (np.bincount(cell, minlength=len(first) * len(names)) != 1).any():
        raise InputError(
            f"In {name}, each row needs one line for each output, of which there are two or more: "
            f"{listing(names)}. Where a label is not known, leave its cell empty."
        )
    _refuse_disagreement(lines.drop(columns="label"), first[line], name)
    order = np.argsort(cell).reshape(len(first), -1)
    labels = pd.DataFrame({n: lines["label"].array[order[:, k]] for k, n in enumerate(names)})
    scores = lines["score"].to_numpy()[order]
    merged = lines.take(first).reset_index(drop=True)
    # Later checks compare one label and one score for each line, so a hash and a sum stand in.
    label_hashes = pd.util.hash_pandas_object(labels, index=False)
    return merged.assign(label=label_hashes, score=scores.sum(axis=1)), labels, scores


def _table_of_labels(
    rows: pd.DataFrame, labels: pd.DataFrame, options: dict[str, Any], name: str
) -> Table:
    """Build a table with no features from the scored rows' labels, weights and groups."""
    rows, labels = rows.reset_index(drop=True), labels.reset_index(drop=True)
    roles: dict[str, Any] = {
        role: role
        for role in ("weight", "group", "segment", "event", "within")
        # Among several tables, each has only some of these.
        if role in rows and rows[role].notna().any()
    }
    how = options["multi_class"]
    no_features = sparse.csr_matrix((len(rows), 0))
    if labels.shape[1] > 1:
        options = options | {"multi_class": None}
    elif how is not None:
        raise InputError(f"With multi_class, {name} needs a column output that names each class.")
    cells = pd.concat([labels, rows[list(roles)]], axis=1)
    table = frame_table(cells, {"target": list(labels), **options, **roles}, matrix=no_features)
    if how is not None and isinstance(table.target, ManyLabels):
        check_choice("multi_class", how, MULTI_CLASS)
        is_class = table.target.marks == 1
        if (is_class.sum(axis=1) != 1).any():
            raise InputError(
                f"With multi_class, each row of {name} has a label of 1 for one output."
            )
        table = replace(table, target=MULTI_CLASS[how](is_class.argmax(axis=1), is_class.shape[1]))
    if len(table.rows) < len(rows):
        raise InputError(f"In {name}, some rows have no label or no event. Remove them.")
    if "period" in rows:
        segments = table.segments | {"period": ("period", named_periods(rows["period"]))}
        table = replace(table, relations=replace(table.relations, segments=segments))
    return table


def _checked_lines(long: Any) -> pd.DataFrame:
    """Check the columns of a long DataFrame of scores, and fill in those that have a default."""
    if not is_frame(long):
        raise InputError(f"The scores must be a DataFrame, not {type(long).__name__}.")
    frame = as_pandas(long, with_index=False)
    check_distinct(list(frame.columns), "The scores")
    frame = frame.rename(columns=folded)
    lacking = [name for name in _NEEDED if name not in frame]
    if lacking:
        raise InputError(
            f"The scores need the columns {listing(_NEEDED)}, and lack {listing(lacking)}."
        )
    if not len(frame):
        raise InputError("The scores have no rows.")
    unknown = [name for name in frame if name not in (*_NEEDED, *_DEFAULTS, *_FACTS, "output")]
    if unknown:
        raise InputError(
            f"The scores have the column(s) {listing(unknown)}, whose meaning is unknown. Remove "
            f"each, or rename it to one of {listing([*_DEFAULTS, *_FACTS[1:], 'output'], 20)}; "
            "part says 'train' or 'test'."
        )
    # Study.scores() leaves empty what a split or a table does not have.
    unused = [name for name in frame if name not in _NEEDED and frame[name].isna().all()]
    frame = frame.drop(columns=unused)
    for key, value in _DEFAULTS.items():
        if key in frame:
            continue
        if isinstance(value, str):
            frame[key] = pd.Categorical.from_codes(np.zeros(len(frame), np.int8), [value])
        else:
            frame[key] = value
    frame = frame.astype(dict.fromkeys(("objective", "dataset", "part"), "category"))
    for name in (*_NEEDED, *_DEFAULTS):
        if frame[name].isna().any() and not (name == "label" and "output" in frame):
            first = frame[frame[name].isna()].iloc[0]
            raise InputError(
                f"{name} is missing for row ",
                CellValue(f"{first['row']}"),
                f" of {first['objective']}.",
            )
    if odd := set(frame["part"].unique()) - set(PARTS):
        raise InputError("part must be 'train' or 'test', not ", quoted_cells(odd), ".")
    for name in ("seed", "fold"):
        if frame[name].dtype.kind not in "iu":
            frame[name] = pd.factorize(frame[name].infer_objects(), sort=True)[0]
    return frame.assign(objective=frame["objective"].map(str))


def _scores_by_method(
    split: pd.DataFrame, scores: Floats, methods: list[str], where: str
) -> dict[str, Sides]:
    """Return each method's training and test scores in one split of a long table of scores.

    Each part is a pair of row positions and scores. Refuse methods that do not all score the same
    test rows, each of them once. `where` names the split in errors.
    """
    is_test = (split["part"] == "test").to_numpy()
    if not is_test.any():
        raise InputError(f"There are no test rows in {where}.")
    place = split["place"].to_numpy()
    found: dict[str, Sides] = {}
    for method in methods:
        is_own = (split["objective"] == method).to_numpy()
        times_scored = np.bincount(place[is_own], minlength=place.max() + 1)[place]
        if (times_scored > 1).any():
            raise InputError(
                f"In {where}, {method} scores the rows ",
                quoted_cells(split["row"][times_scored > 1].unique(), 5),
                " twice. Tell splits apart with seed and fold.",
            )
        lacking = split["row"][is_test & (times_scored == 0)].unique()
        if len(lacking):
            raise InputError(
                f"In {where}, {method} lacks {counted(len(lacking), 'test row')} that other "
                "methods score: ",
                quoted_cells(sorted(lacking), 5),
                ". All must score the same rows.",
            )
        found[method] = {}
        for part, in_part in (("train", is_own & ~is_test), ("test", is_own & is_test)):
            if in_part.any():
                found[method][part] = (place[in_part], scores[in_part])
    if not is_test.all():
        _refuse_overlap(split[~is_test], split[is_test], where)
    return found


def _refuse_disagreement(lines: pd.DataFrame, first: Indices, dataset: str) -> None:
    """Refuse a long table of scores whose lines disagree on a row's label, weight or group.

    `first` gives, for each line, the first line about the same row.
    """
    for fact in _FACTS:
        if fact not in lines:
            continue
        codes = pd.factorize(lines[fact])[0]
        differs = codes != codes[first]
        if differs.any():
            both = lines.iloc[[first[differs.argmax()], differs.argmax()]]
            methods = list(both["objective"])
            values = [CellValue(f"{value}") for value in both[fact]]
            raise InputError(
                f"In {dataset}, the {fact} differs between methods or splits for the rows ",
                quoted_cells(lines["row"][differs].unique(), 5),
                f". For the first, {methods[0]} has ",
                values[0],
                f", {methods[1]} has ",
                values[1],
                ".",
            )


def _refuse_overlap(train: pd.DataFrame, test: pd.DataFrame, where: str) -> None:
    """Refuse a split in which the same rows, or the same groups, both train and test."""
    # A test file numbers its rows anew, so a shared number is one row only if it scores the same.
    both = train.merge(test, on=["objective", "row"], suffixes=("", " in test"))
    is_same = (both["label"] == both["label in test"]) & (both["score"] == both["score in test"])
    shared = is_same.groupby(both["row"]).all()
    if shared.any() and shared.mean() > 0.9:
        raise InputError(
            f"In {where}, the rows ",
            quoted_cells(shared.index[shared], 5),
            " both train and test. Give each one part.",
        )
    # The groups of `within` may have earlier rows that train and later ones that test.
    if "group" in train and "within" not in train and not _tests_later(train, test):
        groups = test["group"][test["group"].isin(train["group"].dropna())]
        if len(groups):
            raise InputError(
                f"In {where}, {counted(groups.nunique(), 'group')} both train and test, which "
                "flatters a model that remembers them. Split by group and fit again, or remove "
                "those test rows. If they return later in time, give each row's period."
            )


def _tests_later(train: pd.DataFrame, test: pd.DataFrame) -> bool:
    """Tell whether the periods show a split by time, in which a group may return to be tested."""
    if "period" not in train:
        return False
    codes = named_periods(pd.concat([train["period"], test["period"]])).codes
    earlier, later = codes[: len(train)], codes[len(train) :]
    return bool(earlier.min() < later.max() and earlier.max() <= later.min())
