"""Read scores that were made elsewhere, given in long form: a line per method, split and row.

Here a "line" is a row of that long DataFrame, and a "row" is a row of the table that was scored.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError, counted, listing
from aucopt.core.messages import CellValue
from aucopt.data.datasets.scored_table import (
    FACTS,
    PARTS,
    GivenSplit,
    LabelOptions,
    ScoreCells,
    ScoredTable,
    Sides,
    table_of_labels,
)
from aucopt.data.error_parts import quoted_cells
from aucopt.data.names import check_distinct, folded
from aucopt.data.parsing.special_columns import named_periods
from aucopt.data.readers.dataframes import as_pandas

_NEEDED = ("objective", "row", "label", "score")
_DEFAULTS = {"dataset": "table", "seed": 0, "fold": -1, "part": "test"}
# These belong to a row, and so must be the same whichever method scores it.
_OF_ROWS = (*FACTS, "period", "competing")
# These belong to a dataset. `Study.scores` gives them, so that its labels are read as they were.
_OF_DATASETS = ("ordered", "multi_class", "horizon", "variant_of")
_OPTIONAL = (*_DEFAULTS, "output", *_OF_ROWS, *_OF_DATASETS)
_KEYS = ["objective", "seed", "fold", "part", "row"]


def scored_tables(long: Any, options: LabelOptions) -> Iterator[ScoredTable]:
    """Check a long DataFrame of scores, and yield the labels and scores of each dataset in it."""
    frame = _checked_columns(long)
    has_names = frame["dataset"].nunique() > 1
    for name, lines in frame.groupby("dataset", sort=False, observed=True):
        try:
            yield _scored_table(str(name), _filled_in(lines), options)
        except InputError as error:
            if not has_names:
                raise
            raise InputError(f"In the dataset {name}: ", error.message) from None


def _checked_columns(long: Any) -> pd.DataFrame:
    """Check the names of the columns of a long DataFrame of scores, and name its dataset."""
    frame = as_pandas(long, with_index=False)
    check_distinct(list(frame.columns), "The scores")
    frame = frame.rename(columns=folded)
    lacking = [name for name in _NEEDED if name not in frame]
    if lacking:
        raise InputError(
            f"The scores need the columns {listing(_NEEDED)}, and lack {listing(lacking)}. If each "
            "column is a method's scores, give them as a dict, and the labels as y."
        )
    if not len(frame):
        raise InputError("The scores have no rows.")
    unknown = [name for name in frame if name not in (*_NEEDED, *_OPTIONAL)]
    if unknown:
        raise InputError(
            f"The scores have the column(s) {listing(unknown)}, whose meaning is unknown. Remove "
            f"each, or rename it to one of {listing(_OPTIONAL, 20)}; part says 'train' or 'test'."
        )
    return _with_values_of("dataset", frame)


def _with_values_of(name: str, lines: pd.DataFrame) -> pd.DataFrame:
    """Fill a column with its default if it is absent or empty. Refuse one that has gaps."""
    default = _DEFAULTS.get(name)
    if default is not None and (name not in lines or lines[name].isna().all()):
        return lines.assign(
            **{name: pd.Categorical.from_codes(np.zeros(len(lines), int), [default])}
        )
    if lines[name].isna().any():
        _refuse_gap(name, lines[lines[name].isna()])
    return lines


def _refuse_gap(name: str, faulty: pd.DataFrame) -> None:
    first = faulty.iloc[0]
    row = CellValue(f"{first['row']}")
    raise InputError(f"{name} is missing for row ", row, f" of {first['objective']}.")


def _filled_in(lines: pd.DataFrame) -> pd.DataFrame:
    """Return one dataset's lines with a method, seed, fold, part and row in each."""
    # Among several datasets, each leaves empty the columns that it does not have.
    unused = [name for name in _OPTIONAL if name in lines and lines[name].isna().all()]
    lines = lines.drop(columns=unused).reset_index(drop=True)
    for name in [*_KEYS, "output"] if "output" in lines else _KEYS:
        lines = _with_values_of(name, lines)
    if odd := set(lines["part"].unique()) - set(PARTS):
        raise InputError("part must be 'train' or 'test', not ", quoted_cells(odd), ".")
    lines = lines.astype(dict.fromkeys(("objective", "part"), "category"))
    return lines.assign(objective=lines["objective"].map(str))


def _scored_table(name: str, lines: pd.DataFrame, options: LabelOptions) -> ScoredTable:
    declared = {key: _only_value(lines[key]) for key in _OF_DATASETS if key in lines}
    source = declared.pop("variant_of", None)
    is_from_study = "multi_class" in lines and bool(lines["multi_class"].notna().all())
    if "ordered" in declared and options.na_values is None:
        options = replace(options, na_values=[])  # A study's grades are all known, −1 included.
    options = replace(options, **{k: v for k, v in declared.items() if getattr(options, k) is None})

    row, objective = lines["row"].to_numpy(), lines["objective"].array
    cells = ScoreCells(where=lambda line: f"row {row[line]} of {objective[line]}")
    lines["score"] = cells.finite_numbers(lines["score"])
    _refuse_repeats(lines)
    # A test file numbers its rows anew, so a row's number gets one place in the table for
    # training, and another for testing.
    is_test = (lines["part"] == "test").to_numpy()
    lines["place"] = pd.factorize(2 * pd.factorize(row)[0] + is_test)[0]
    _refuse_disagreement(lines)
    labels, scores = lines[["label"]], lines["score"].to_numpy()
    if "output" in lines:
        lines, labels, scores = _gather_outputs(lines)

    first = _first_of_each(lines["place"].to_numpy())
    rows, labels = (frame.take(first).reset_index(drop=True) for frame in (lines, labels))
    facts = rows[[fact for fact in _OF_ROWS if fact in rows]]
    table = table_of_labels(labels, facts, options, rows["row"])
    # Rows with no known label have left the table, so the others move up.
    new_place = np.full(len(rows), -1)
    new_place[table.rows] = np.arange(len(table.rows))
    lines["place"] = new_place[lines["place"]]
    methods = list(lines["objective"].unique())
    splits = _splits(lines[lines["place"] >= 0], scores)
    _refuse_unpaired_methods(splits, methods, rows["row"].to_numpy()[table.rows])
    numbers = rows["row"].to_numpy()
    numbers = numbers.astype(np.int64) if numbers.dtype.kind in "iu" else pd.factorize(numbers)[0]
    table = replace(table, rows=numbers[table.rows])
    return ScoredTable(name, table, methods, splits, source and str(source), is_from_study)


def _only_value(column: pd.Series) -> Any:
    """Return the value of a column that describes a whole dataset. Refuse one that has several."""
    values = column.dropna().unique().tolist()
    if len(values) > 1:
        raise InputError(
            f"The column {column.name} must have one value for each dataset, not {listing(values)}."
        )
    return values[0]


def _first_of_each(codes: Indices) -> Indices:
    """Return the position at which each code, from 0 to the largest, first occurs."""
    first = np.zeros(codes.max() + 1, np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]  # In reverse, the first is written last.
    return first


def _name_of_split(seed: Any, fold: Any) -> str:
    words = [str(value).removesuffix(".0") for value in (seed, fold)]
    return f"seed {words[0]}" + ("" if words[1] == "-1" else f", fold {words[1]}")


def _refuse_repeats(lines: pd.DataFrame) -> None:
    """Refuse a long table of scores in which a method scores a row twice in one split."""
    repeats = lines[lines.duplicated([*_KEYS, "output"] if "output" in lines else _KEYS)]
    if len(repeats):
        first = repeats.iloc[0]
        own = repeats[(repeats[_KEYS[:3]] == first[_KEYS[:3]]).all(axis=1)]
        raise InputError(
            f"In {_name_of_split(first['seed'], first['fold'])}, {first['objective']} scores the "
            "rows ",
            quoted_cells(own["row"].unique(), 5),
            " twice. Tell splits apart with the columns seed and fold, and classes or labels with "
            "the column output.",
        )


def _refuse_disagreement(lines: pd.DataFrame) -> None:
    """Refuse a long table of scores whose lines disagree on a row's label, weight or group."""
    place = lines["place"].to_numpy()
    for fact in ("label", *_OF_ROWS):
        if fact not in lines:
            continue
        about = place
        if fact == "label" and "output" in lines:
            output, names = pd.factorize(lines["output"])
            about = pd.factorize(place * len(names) + output)[0]
        first = _first_of_each(about)[about]
        codes = pd.factorize(lines[fact])[0]
        differs = codes != codes[first]
        if not differs.any():
            continue
        both = lines.iloc[[first[differs.argmax()], differs.argmax()]]
        methods = list(both["objective"])
        values = [CellValue(f"{value}") for value in both[fact]]
        output = f" for {str(both['output'].iloc[1])!r}" if "output" in lines else ""
        advice = ""
        if len(both[["seed", "fold"]].drop_duplicates()) > 1:
            advice = (
                " If the row numbers start again in each seed or fold, give each row its number "
                "in the whole table."
            )
        raise InputError(
            f"The {fact} differs between methods or splits for the rows ",
            quoted_cells(lines["row"][differs].unique(), 5),
            f". For the first, {methods[0]} has ",
            values[0],
            f", {methods[1]} has ",
            values[1],
            f"{output}.{advice}",
        )


def _gather_outputs(lines: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, Floats]:
    """Pivot a long table of scores, with a line per row and class, to a line per row.

    The column ``output`` names each line's class or label. Return the merged lines, and their
    labels and scores with a column for each output. Refuse missing outputs.
    """
    line = lines.groupby(_KEYS, sort=False, observed=True).ngroup().to_numpy()
    output, names = pd.factorize(lines["output"].astype(str))
    first = _first_of_each(line)
    cell = line * len(names) + output
    if len(names) < 2 or (np.bincount(cell, minlength=len(first) * len(names)) != 1).any():
        raise InputError(
            "Each row needs one line for each output, of which there are two or more: "
            f"{listing(names)}. Where a label is not known, leave its cell empty."
        )
    order = np.argsort(cell).reshape(len(first), -1)
    labels = pd.DataFrame({n: lines["label"].array[order[:, k]] for k, n in enumerate(names)})
    scores = lines["score"].to_numpy()[order]
    merged = lines.take(first).reset_index(drop=True)
    # `_refuse_overlap` compares one label and one score a line, so a hash and a sum stand in.
    label_hashes = pd.util.hash_pandas_object(labels, index=False)
    return merged.assign(label=label_hashes, score=scores.sum(axis=1)), labels, scores


def _whole_numbers(column: pd.Series) -> dict[Any, int]:
    """Map each seed or fold to a whole number: its own if all are such, and else its rank."""
    values = pd.Series(column.unique().tolist())
    if values.dtype.kind in "iuf" and not (values % 1).any():
        return {value: int(value) for value in values}
    return dict(zip(values, pd.factorize(values, sort=True)[0].tolist(), strict=True))


def _splits(lines: pd.DataFrame, scores: Floats) -> list[GivenSplit]:
    """Sort one dataset's lines by seed and fold. Their index gives their places in `scores`."""
    seeds, folds = _whole_numbers(lines["seed"]), _whole_numbers(lines["fold"])
    splits = []
    for (seed, fold), split in lines.groupby(["seed", "fold"], observed=True):
        name, own_scores = _name_of_split(seed, fold), scores[split.index]
        is_missing = np.isnan(own_scores).reshape(len(split), -1).any(axis=1)
        if is_missing.any():
            _refuse_gap("score", split[is_missing])
        number = None if folds[fold] < 0 else folds[fold]
        splits.append(
            GivenSplit(seeds[seed], number, name, _scores_by_method(split, own_scores, name))
        )
    return splits


def _scores_by_method(split: pd.DataFrame, scores: Floats, where: str) -> dict[str, Sides]:
    """Return the training and test scores of each method that has one split of a long table.

    Each part is a pair of row positions and scores. Refuse methods that do not all score the same
    test rows. `where` names the split in errors.
    """
    is_test = (split["part"] == "test").to_numpy()
    if not is_test.any():
        raise InputError(f"There are no test rows with a label in {where}.")
    place = split["place"].to_numpy()
    found: dict[str, Sides] = {}
    for method in split["objective"].unique():
        is_own = (split["objective"] == method).to_numpy()
        is_scored = np.bincount(place[is_own], minlength=place.max() + 1)[place] > 0
        if (is_test & ~is_scored).any():
            _refuse_lacking_rows(where, method, split["row"][is_test & ~is_scored].unique())
        found[method] = {}
        for part, in_part in (("train", is_own & ~is_test), ("test", is_own & is_test)):
            if in_part.any():
                found[method][part] = (place[in_part], scores[in_part])
    if not is_test.all():
        _refuse_overlap(split[~is_test], split[is_test], where)
    return found


def _refuse_lacking_rows(where: str, method: str, lacking: Any) -> None:
    raise InputError(
        f"In {where}, {method} lacks {counted(len(lacking), 'test row')} that other methods "
        "score: ",
        quoted_cells(sorted(lacking), 5),
        ". Methods may have different seeds, but are compared only on the same test rows.",
    )


def _refuse_unpaired_methods(splits: list[GivenSplit], methods: list[str], names: Any) -> None:
    """Refuse a method that shares no test set with another. `names` has each row's own name."""
    scored_by: dict[bytes, set[str]] = {}
    for split in splits:
        scored_by.setdefault(split.rows_in("test").tobytes(), set()).update(split.methods)
    for method in methods if len(methods) > 1 else []:
        if any(method in sharing and len(sharing) > 1 for sharing in scored_by.values()):
            continue
        own = next((split for split in splits if method in split.methods), None)
        if own is None:
            raise InputError(f"{method} scores no row that has a label.")
        other = next((split for split in splits if method not in split.methods), own)
        for fewer, more in ((own, other), (other, own)):
            lacking = np.setdiff1d(more.rows_in("test"), fewer.rows_in("test"))
            if len(lacking):
                _refuse_lacking_rows(fewer.name, next(iter(fewer.methods)), names[lacking])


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
            " both train and test. Put each row in one part only.",
        )
    # The groups of `within` may have earlier rows that train and later ones that test.
    if "group" in train and "within" not in train and not _tests_later(train, test):
        groups = test["group"][test["group"].isin(train["group"].dropna())]
        if len(groups):
            raise InputError(
                f"In {where}, {counted(groups.nunique(), 'group')} both train and test, so a "
                "model that remembers them would seem better than it is. Split by group and fit "
                "again, or remove those test rows. If they return later in time, give each row's "
                "period."
            )


def _tests_later(train: pd.DataFrame, test: pd.DataFrame) -> bool:
    """Tell whether the periods show a split by time, in which a group may return to be tested."""
    if "period" not in train:
        return False
    codes = named_periods(pd.concat([train["period"], test["period"]])).codes
    earlier, later = codes[: len(train)], codes[len(train) :]
    return bool(earlier.min() < later.max() and earlier.max() <= later.min())
