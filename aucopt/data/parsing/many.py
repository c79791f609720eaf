"""Parse multi-class targets from one column, and multi-label targets from several."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, check_choice, counted, listing
from aucopt.core.grouping import natural
from aucopt.data.error_parts import quoted_cells
from aucopt.data.limits import check_cells
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.class_names import refuse_lists_of_labels
from aucopt.data.parsing.labels import Labels, label_key, read_labels, typed_names, unpunctuated
from aucopt.pairs.many import MISSING, MOST_OUTPUTS, MULTI_CLASS, ManyLabels


def read_classes(column: pd.Series, found: pd.Categorical, how: str, cells: Cells) -> Labels:
    """Parse a column as three or more classes, in sorted order and ignoring letter case.

    `found` are the column's cells as categories. `how` is "ovr" (each class against the rest) or
    "ovo" (one against one). Numbers are sorted by their value. Refuse too few or too many classes,
    and classes that differ only by punctuation.
    """
    check_choice(cells.setting("multi_class"), how, MULTI_CLASS)
    cells.refuse_errors(column, found)
    about = f"The target {column.name!r}"
    labelled = found.codes >= 0
    if len(found.categories) > MOST_OUTPUTS:
        raise InputError(
            f"{about} has {len(found.categories):,} values, and the limit is {MOST_OUTPUTS:,} "
            "classes. If it is an id, name another target; if an amount, set ",
            cells.setting("ordered"),
            ".",
        )
    spelling: dict[str, str] = {}
    for name in pd.Series(found).value_counts().index:
        spelling.setdefault(label_key(name), name)
    if not spelling:
        raise InputError(f"{about} is empty.")
    if len(spelling) < 3:
        raise InputError(
            f"{about} holds only ",
            quoted_cells(spelling.values()),
            ". For two classes, remove ",
            cells.setting("multi_class"),
            f".{cells.marker_advice(column, ~labelled)}",
        )
    refuse_lists_of_labels(column, spelling.values(), spelling.values(), "those columns")
    stem_counts = Counter(map(unpunctuated, spelling))
    twins = [name for key, name in spelling.items() if stem_counts[unpunctuated(key)] > 1]
    if twins:
        raise InputError(
            f"{about} holds ",
            quoted_cells(twins),
            ", which differ only by punctuation. Spell them alike if they are one class, or "
            "rename one.",
        )
    typed = dict(zip(spelling.values(), typed_names([*spelling.values()], column), strict=True))
    names = sorted(typed, key=lambda name: natural(name) if typed[name] is name else typed[name])
    places = np.array([names.index(spelling[label_key(name)]) for name in found.categories])
    codes = places[found.codes[labelled]]
    check_cells(f"The scores of {len(names):,} classes", len(codes), len(names))
    alone = [name for name, count in zip(names, np.bincount(codes), strict=True) if count < 2]
    if alone:
        raise InputError(
            f"{about} has only one row of ",
            quoted_cells(alone),
            ", which cannot both train and test. Merge each such class with another, or remove "
            "its row.",
        )
    doubts = _note_unlabelled_rows(int((~labelled).sum()), cells.marker_advice(column, ~labelled))
    target = MULTI_CLASS[how](codes, len(names))
    classes = [typed[name] for name in names]
    return Labels(labelled, target, (names[0], names[-1]), doubts, classes, order=names)


def read_many_labels(
    columns: pd.DataFrame, positive: object, cells: Cells, known: Sequence[str] = ()
) -> Labels:
    """Parse several columns as a multi-label target, in which each label is yes, no or unknown.

    The columns' values are interpreted together, so that a value means the same in all of them.
    `known` are the positive values that a model was trained on.
    """
    if positive is None and known:
        positive = known
    names = list(columns)
    if len(names) > MOST_OUTPUTS:
        raise InputError(f"There are {len(names):,} labels; the limit is {MOST_OUTPUTS:,}.")
    parsed = [cells.categories(column) for _, column in columns.items()]
    for name, categories in zip(names, parsed, strict=True):
        cells.refuse_errors(columns[name], categories)
    every_value = chain.from_iterable(categories.categories for categories in parsed)
    values = pd.Index(list(dict.fromkeys(every_value)))
    if positive is None:
        positive = _default_positive(values, cells)

    # A short column, with each value once and a blank if there is any, stands for all the cells.
    has_blank = any((categories.codes < 0).any() for categories in parsed)
    distinct = pd.Categorical([*values, None] if has_blank else list(values), values)
    stand_in = pd.Series(distinct, name=listing(names, 3).replace("'", "")).astype(object)
    of_values = read_labels(stand_in, distinct, positive, cells, known=known)
    # A blank cell has the code −1, which picks the entry that is appended to each array.
    mark_of_value = np.append(of_values.target.labels, np.int8(MISSING))
    marks_by_label = []
    for categories in parsed:
        places = np.append(values.get_indexer(categories.categories), -1)
        marks_by_label.append(mark_of_value[places][categories.codes])
    marks = np.array(marks_by_label)
    labelled = (marks != MISSING).any(axis=0)
    marks = marks[:, labelled]
    _refuse_labels_without_negatives(names, marks)

    doubts = _note_unlabelled_rows(int((~labelled).sum()), "")
    negatives = set(values[of_values.target.labels == 0]) - {"false"}
    if len(negatives) > 1:
        text = (
            f"{of_values.names[1]!r} is set against the rest: {listing(sorted(negatives))}. If one "
            f"means unknown, list it in {cells.prefix}na_values."
        )
        doubts.append(Caution(text, "rows"))
    n_unknown = int((marks == MISSING).sum())
    if n_unknown:
        text = f"{counted(n_unknown, 'empty label')}: each leaves its row out of that label alone."
        doubts.append(Caution(text, "rows"))
    target = ManyLabels(marks.T)
    return replace(
        of_values, labelled=labelled, target=target, doubts=doubts, classes=None, order=names
    )


def _default_positive(values: pd.Index, cells: Cells) -> list[str] | None:
    """Return the values that mean "has the label" in columns of 0/1 or true/false.

    Return None, which leaves the choice to `read_labels`, for −1/1 or if no cell is positive.
    Refuse any other values.
    """
    if set(values) <= {"0", "1", "false", "true"}:
        return [value for value in values if value in ("1", "true")] or None
    if set(values) == {"-1", "1"}:
        return None  # `read_labels` knows this pair of values.
    raise InputError(
        "Say which value means that a row has a label, with ",
        cells.setting("positive"),
        f", and list any that means unknown in {cells.prefix}na_values. The values are ",
        quoted_cells(values),
        ".",
    )


def _refuse_labels_without_negatives(names: list[str], marks: np.ndarray) -> None:
    """Refuse a label that is only ever positive or empty, since empty might mean negative."""
    for name, of_label in zip(names, marks, strict=True):
        if (of_label == MISSING).any() and (of_label == 1).any() and not (of_label == 0).any():
            raise InputError(
                f"The label {name!r} is either positive or empty. If an empty cell means that the "
                "row lacks it, fill it in; if it means unknown, leave that label out."
            )


def _note_unlabelled_rows(count: int, advice: str) -> list[Caution]:
    text = f"Left out {counted(count, 'row')} with no label.{advice}"
    return [Caution(text, "rows")] if count else []
