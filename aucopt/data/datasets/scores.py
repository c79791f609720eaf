"""Scores made elsewhere, in long form: a line for each method, split and row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError, counted, listing
from aucopt.data.datasets.frames import table_from_frame
from aucopt.data.names import check_distinct, folded
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.table import Table

_NEEDED = ("objective", "row", "label", "score")
_DEFAULTS = {"dataset": "table", "seed": 0, "fold": -1, "part": "test"}
# What belongs to a row, and so must be the same whichever method scores it.
_FACTS = ("label", "weight", "group", "segment", "period", "event", "within")


class ScoredTable(NamedTuple):
    """`table` has a row for each line of `lines`, whose `row` is a number, and no feature."""

    name: str
    lines: pd.DataFrame
    table: Table


def scored_tables(long: Any, positive: object, ordered: Any = None) -> Iterator[ScoredTable]:
    for name, lines in _checked(long).groupby("dataset", sort=False):
        lines = lines.reset_index(drop=True)
        _refuse_disagreement(lines, str(name))
        roles: dict[str, Any] = {
            role: role
            for role in ("weight", "group", "segment", "event", "within")
            # Among several tables, each has only some of these.
            if role in lines and lines[role].notna().any()
        }
        cells = lines[["label", "score", *roles]]
        table = table_from_frame(
            cells, "label", positive=positive, ordered=ordered, scores="score", **roles
        )
        if len(table.rows) < len(lines):
            raise InputError(f"In {name}, some rows have no label or no event. Remove them.")
        if "period" in lines:
            table.segments["period"] = ("period", pd.Categorical(lines["period"].astype(str)))
        if lines["row"].dtype.kind not in "iu":
            lines["row"] = pd.factorize(lines["row"])[0]
        yield ScoredTable(str(name), lines, replace(table, rows=lines["row"].to_numpy(np.int64)))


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
    if unknown := [name for name in frame if name not in (*_NEEDED, *_DEFAULTS, *_FACTS)]:
        raise InputError(
            f"The scores have the column(s) {listing(unknown)}, whose meaning is unknown. Remove "
            f"each, or rename it to one of {listing([*_DEFAULTS, *_FACTS[1:]])}; part says "
            "'train' or 'test'."
        )
    # Study.scores() leaves empty what a split or a table does not have.
    unused = [name for name in frame if name not in _NEEDED and frame[name].isna().all()]
    frame = frame.drop(columns=unused)
    frame = frame.assign(**{key: value for key, value in _DEFAULTS.items() if key not in frame})
    for name in (*_NEEDED, *_DEFAULTS):
        if frame[name].isna().any():
            first = frame[frame[name].isna()].iloc[0]
            raise InputError(f"{name} is missing for row {first['row']} of {first['objective']}.")
    if odd := set(frame["part"]) - {"train", "test"}:
        raise InputError(f"part must be 'train' or 'test', not {listing(odd)}.")
    for name in ("seed", "fold"):
        if frame[name].dtype.kind not in "iu":
            frame[name] = pd.factorize(frame[name].infer_objects(), sort=True)[0]
    return frame.astype({"objective": str})


def _refuse_disagreement(lines: pd.DataFrame, dataset: str) -> None:
    methods = set(lines["objective"])
    for (seed, fold), split in lines.groupby(["seed", "fold"]):
        where = f"{dataset}, seed {seed}" + (f", fold {fold}" if fold >= 0 else "")
        twice = split[split.duplicated(["objective", "part", "row"])]
        if len(twice):
            raise InputError(
                f"In {where}, {twice['objective'].iloc[0]} scores the rows "
                f"{listing(twice['row'].unique(), 5)} twice. Tell splits apart with seed and fold."
            )
        test = split[split["part"] == "test"]
        tested = set(test["row"])
        if not tested:
            raise InputError(f"There are no test rows in {where}.")
        if len(test) < len(split):
            _refuse_overlap(split[split["part"] == "train"], test, where)
        for method in sorted(methods):
            if lacking := tested - set(test["row"][test["objective"] == method]):
                raise InputError(
                    f"In {where}, {method} lacks {counted(len(lacking), 'test row')} that other "
                    f"methods score: {listing(sorted(lacking), 5)}. All must score the same rows."
                )
    for fact in (name for name in _FACTS if name in lines):
        values = lines.groupby(["part", "row"])[fact].transform("nunique")
        if (values > 1).any():
            odd = lines[values > 1]
            first = odd[odd["row"] == odd["row"].iloc[0]].drop_duplicates(fact)
            said = ", ".join(
                f"{o} has {v}" for o, v in zip(first["objective"], first[fact], strict=True)
            )
            raise InputError(
                f"In {dataset}, the {fact} differs between methods or splits for the rows "
                f"{listing(odd['row'].unique(), 5)}. For the first, {said}."
            )


def _refuse_overlap(train: pd.DataFrame, test: pd.DataFrame, where: str) -> None:
    """A test file numbers its rows anew, so a row is on both sides only if it scores the same."""
    both = train.merge(test, on=["objective", "row"], suffixes=("", " in test"))
    is_same = (both["label"] == both["label in test"]) & (both["score"] == both["score in test"])
    shared = is_same.groupby(both["row"]).all()
    if shared.any() and shared.mean() > 0.9:
        raise InputError(
            f"In {where}, the rows {listing(shared.index[shared], 5)} both train and test. Give "
            "each one part."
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
