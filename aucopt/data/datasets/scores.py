"""Scores made elsewhere, in long form: a line for each method, split and row."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aucopt.core.errors import CautionWarning, InputError, counted, listing
from aucopt.data.datasets.frames import table_from_frame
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
    if lacking := [name for name in _NEEDED if name not in frame]:
        raise InputError(
            f"The scores need the columns {listing(_NEEDED)}, and lack {listing(lacking)}."
        )
    if not len(frame):
        raise InputError("The scores have no rows.")
    if unknown := [name for name in frame if name not in (*_NEEDED, *_DEFAULTS, *_FACTS)]:
        warnings.warn(f"The columns {listing(unknown)} are not used.", CautionWarning, stacklevel=4)
    # Study.scores() leaves empty what a split or a table does not have.
    unused = [name for name in frame if name not in _NEEDED and frame[name].isna().all()]
    frame = frame.drop(columns=[*unknown, *set(unused) - set(unknown)])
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
