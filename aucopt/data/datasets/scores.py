"""Scores made elsewhere, in long form: a line for each method, split and row."""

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
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.table import Table
from aucopt.pairs.many import MULTI_CLASS, ManyLabels

_NEEDED = ("objective", "row", "label", "score")
_DEFAULTS = {"dataset": "table", "seed": 0, "fold": -1, "part": "test"}
# What belongs to a row, and so must be the same whichever method scores it.
_FACTS = ("label", "weight", "group", "segment", "period", "event", "within")


PARTS = ("train", "test")
# For each part that a method scores, those rows of the table and their scores.
Sides = dict[str, tuple[Indices, Floats]]


class ScoredTable(NamedTuple):
    """`table` has no feature. `splits` holds each method's scores, by seed and fold."""

    name: str
    table: Table
    methods: list[str]
    splits: dict[tuple[int, int], dict[str, Sides]]


def scored_tables(long: Any, **options: Any) -> Iterator[ScoredTable]:
    for name, lines in _checked(long).groupby("dataset", sort=False, observed=True):
        lines = lines.reset_index(drop=True)
        lines["score"] = Cells(prefix="").numbers(lines["score"])
        labels, scores = lines[["label"]], lines["score"].to_numpy()
        if np.isnan(scores).any():
            raise InputError(f"In {name}, some scores are missing. Remove those rows.")
        if "output" in lines and lines["output"].notna().any():
            lines, labels, scores = _widened(lines, str(name))
        row = lines["row"].to_numpy()
        row = row.astype(np.int64) if row.dtype.kind in "iu" else pd.factorize(row)[0]
        # A test file numbers its rows anew, so the table has a row once for each of its parts.
        place = pd.factorize(2 * pd.factorize(row)[0] + (lines["part"] == "test").to_numpy())[0]
        first = np.empty(place.max() + 1, np.int64)
        first[place[::-1]] = np.arange(len(place))[::-1]
        lines["place"] = place
        methods = list(lines["objective"].unique())
        splits = {
            (int(seed), int(fold)): _sides(
                split, scores[split.index], methods, f"{name}, seed {seed}", fold
            )
            for (seed, fold), split in lines.groupby(["seed", "fold"])
        }
        _refuse_disagreement(lines, first[place], str(name))
        table = _table(lines.take(first), labels.take(first), options, str(name))
        yield ScoredTable(str(name), replace(table, rows=row[first]), methods, splits)


def _widened(lines: pd.DataFrame, name: str) -> tuple[pd.DataFrame, pd.DataFrame, Floats]:
    """A line for each row, with its labels and scores in a column for each `output`."""
    keys = ["objective", "seed", "fold", "part", "row"]
    line = lines.groupby(keys, sort=False, observed=True).ngroup().to_numpy()
    output, names = pd.factorize(lines["output"].astype(str))
    first, cell = np.unique(line, return_index=True)[1], line * len(names) + output
    if len(names) < 2 or (np.bincount(cell, minlength=len(first) * len(names)) != 1).any():
        raise InputError(
            f"In {name}, each row needs one line for each output, of which there are two or more: "
            f"{listing(names)}. Where a label is not known, leave its cell empty."
        )
    _refuse_disagreement(lines.drop(columns="label"), first[line], name)
    order = np.argsort(cell).reshape(len(first), -1)
    labels = pd.DataFrame({n: lines["label"].array[order[:, k]] for k, n in enumerate(names)})
    scores, each = lines["score"].to_numpy()[order], lines.take(first).reset_index(drop=True)
    pattern = pd.util.hash_pandas_object(labels, index=False)
    return each.assign(label=pattern, score=scores.sum(axis=1)), labels, scores


def _table(rows: pd.DataFrame, labels: pd.DataFrame, options: dict[str, Any], name: str) -> Table:
    rows, labels = rows.reset_index(drop=True), labels.reset_index(drop=True)
    roles: dict[str, Any] = {
        role: role
        for role in ("weight", "group", "segment", "event", "within")
        # Among several tables, each has only some of these.
        if role in rows and rows[role].notna().any()
    }
    how, no_features = options["multi_class"], sparse.csr_matrix((len(rows), 0))
    if labels.shape[1] > 1:
        options = options | {"multi_class": None}
    elif how is not None:
        raise InputError(f"With multi_class, {name} needs a column output that names each class.")
    cells = pd.concat([labels, rows[list(roles)]], axis=1)
    table = frame_table(cells, {"target": list(labels), **options, **roles}, matrix=no_features)
    if how is not None and isinstance(table.target, ManyLabels):
        check_choice("multi_class", how, MULTI_CLASS)
        has = table.target.marks == 1
        if (has.sum(axis=1) != 1).any():
            raise InputError(
                f"With multi_class, each row of {name} has a label of 1 for one output."
            )
        table = replace(table, target=MULTI_CLASS[how](has.argmax(axis=1), has.shape[1]))
    if len(table.rows) < len(rows):
        raise InputError(f"In {name}, some rows have no label or no event. Remove them.")
    if "period" in rows:
        table.segments["period"] = ("period", pd.Categorical(rows["period"].astype(str)))
    return table


def _checked(long: Any) -> pd.DataFrame:
    if not is_frame(long):
        raise InputError(f"The scores must be a DataFrame, not {type(long).__name__}.")
    frame = as_pandas(long)
    check_distinct(list(frame.columns), "The scores")
    frame = frame.rename(columns=folded)
    if lacking := [name for name in _NEEDED if name not in frame]:
        raise InputError(
            f"The scores need the columns {listing(_NEEDED)}, and lack {listing(lacking)}."
        )
    if not len(frame):
        raise InputError("The scores have no rows.")
    if unknown := [name for name in frame if name not in (*_NEEDED, *_DEFAULTS, *_FACTS, "output")]:
        raise InputError(
            f"The scores have the column(s) {listing(unknown)}, whose meaning is unknown. Remove "
            f"each, or rename it to one of {listing([*_DEFAULTS, *_FACTS[1:], 'output'], 20)}; "
            "part says "
            "'train' or 'test'."
        )
    # Study.scores() leaves empty what a split or a table does not have.
    unused = [name for name in frame if name not in _NEEDED and frame[name].isna().all()]
    frame = frame.drop(columns=unused)
    for key, value in _DEFAULTS.items():
        if key not in frame:
            codes = np.zeros(len(frame), np.int8)
            is_word = isinstance(value, str)
            frame[key] = pd.Categorical.from_codes(codes, [value]) if is_word else value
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


def _sides(
    split: pd.DataFrame, scores: Floats, methods: list[str], where: str, fold: int
) -> dict[str, Sides]:
    where += f", fold {fold}" if fold >= 0 else ""
    is_test = (split["part"] == "test").to_numpy()
    if not is_test.any():
        raise InputError(f"There are no test rows in {where}.")
    place = split["place"].to_numpy()
    found: dict[str, Sides] = {}
    for method in methods:
        is_own = (split["objective"] == method).to_numpy()
        times = np.bincount(place[is_own], minlength=place.max() + 1)[place]
        if (times > 1).any():
            raise InputError(
                f"In {where}, {method} scores the rows ",
                quoted_cells(split["row"][times > 1].unique(), 5),
                " twice. Tell splits apart with seed and fold.",
            )
        if len(lacking := split["row"][is_test & (times == 0)].unique()):
            raise InputError(
                f"In {where}, {method} lacks {counted(len(lacking), 'test row')} that other "
                "methods score: ",
                quoted_cells(sorted(lacking), 5),
                ". All must score the same rows.",
            )
        parts = zip(PARTS, (is_own & ~is_test, is_own & is_test), strict=True)
        found[method] = {p: (place[on], scores[on]) for p, on in parts if on.any()}
    if not is_test.all():
        _refuse_overlap(split[~is_test], split[is_test], where)
    return found


def _refuse_disagreement(lines: pd.DataFrame, first: Indices, dataset: str) -> None:
    """`first` is the first line of each line's row."""
    for fact in (name for name in _FACTS if name in lines):
        codes = pd.factorize(lines[fact])[0]
        if (differs := codes != codes[first]).any():
            both = lines.iloc[[first[differs.argmax()], differs.argmax()]]
            methods, values = list(both["objective"]), [CellValue(f"{v}") for v in both[fact]]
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
    """A test file numbers its rows anew, so a row is on both sides only if it scores the same."""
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
    if "group" in train and "within" not in train:
        groups = test["group"][test["group"].isin(train["group"].dropna())]
        if len(groups):
            raise InputError(
                f"In {where}, {counted(groups.nunique(), 'group')} both train and test, which "
                "flatters a model that remembers them. Split by group and fit again, or remove "
                "those test rows."
            )
