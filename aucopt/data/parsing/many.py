"""From a target column to many classes, and from several columns to many labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, check_choice, counted, listing
from aucopt.core.grouping import natural
from aucopt.data.error_parts import check_setting, quoted_cells
from aucopt.data.limits import check_cells
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.labels import Labels, label_key, read_labels, typed_names, unpunctuated
from aucopt.pairs.many import MISSING, MOST_OUTPUTS, MULTI_CLASS, ManyLabels


def read_classes(column: pd.Series, found: pd.Categorical, how: str, cells: Cells) -> Labels:
    """Letter case tells no classes apart. They are in sorted order, numbers by their value."""
    check_setting(check_choice, cells.setting("multi_class"), how, MULTI_CLASS)
    cells.refuse_errors(column, found)
    about, labelled = f"The target {column.name!r}", found.codes >= 0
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
            ".",
        )
    stems = pd.Index([*map(unpunctuated, spelling)])
    if twins := [*np.array([*spelling.values()], object)[stems.duplicated(keep=False)]]:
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
    if alone := [name for name, count in zip(names, np.bincount(codes), strict=True) if count < 2]:
        raise InputError(
            f"{about} has only one row of ",
            quoted_cells(alone),
            ", which cannot both train and test. Merge each such class with another, or remove "
            "its row.",
        )
    doubts = _left_out(int((~labelled).sum()), cells.marker_advice(column, ~labelled))
    target, classes = MULTI_CLASS[how](codes, len(names)), [typed[name] for name in names]
    return Labels(labelled, target, (names[0], names[-1]), doubts, classes, order=names)


def read_many_labels(
    columns: pd.DataFrame, positive: object, cells: Cells, known: Sequence[str] = ()
) -> Labels:
    """They are read as one column, so that a value means the same in all.

    `known` are the positive values that a model was trained on.
    """
    positive = (known or None) if positive is None else positive
    names = list(columns)
    if len(names) > MOST_OUTPUTS:
        raise InputError(f"There are {len(names):,} labels; the limit is {MOST_OUTPUTS:,}.")
    each = [cells.categories(column) for _, column in columns.items()]
    values = pd.Index(list(dict.fromkeys(value for own in each for value in own.categories)))
    for name, own in zip(names, each, strict=True):
        cells.refuse_errors(columns[name], own)
    if positive is None and set(values) <= {"0", "1", "false", "true"}:
        positive = [value for value in values if value in ("1", "true")] or None
    elif positive is None and set(values) != {"-1", "1"}:
        raise InputError(
            "Say which value means that a row has a label, with ",
            cells.setting("positive"),
            f", and list any that means unknown in {cells.prefix}na_values. The values are ",
            quoted_cells(values),
            ".",
        )
    # One row for each value that occurs, and one for a blank, stand for all the cells.
    has_blank = any((own.codes < 0).any() for own in each)
    found = pd.Categorical([*values, *[None] * has_blank], values)
    stand_in = pd.Series(found, name=listing(names, 3).replace("'", "")).astype(object)
    read = read_labels(stand_in, found, positive, cells, known=known)
    meaning = np.append(read.target.labels, np.int8(MISSING))
    marks = np.array(
        [meaning[np.append(values.get_indexer(c.categories), -1)][c.codes] for c in each]
    )
    labelled = (marks != MISSING).any(axis=0)
    for name, own in zip(names, marks[:, labelled], strict=True):
        if (own == MISSING).any() and (own == 1).any() and not (own == 0).any():
            raise InputError(
                f"The label {name!r} is either positive or empty. If an empty cell means that the "
                "row lacks it, fill it in; if it means unknown, leave that label out."
            )
    doubts = _left_out(int((~labelled).sum()), "")
    if len(rest := set(values[read.target.labels == 0]) - {"false"}) > 1:
        text = (
            f"{read.names[1]!r} is set against the rest: {listing(sorted(rest))}. If one means "
            "unknown, "
            f"list it in {cells.prefix}na_values."
        )
        doubts.append(Caution(text, "rows"))
    if unknown := int((marks[:, labelled] == MISSING).sum()):
        text = f"{counted(unknown, 'empty label')}: each leaves its row out of that label alone."
        doubts.append(Caution(text, "rows"))
    target = ManyLabels(marks[:, labelled].T)
    return replace(read, labelled=labelled, target=target, doubts=doubts, classes=None, order=names)


def _left_out(count: int, advice: str) -> list[Caution]:
    text = f"Left out {counted(count, 'row')} with no label.{advice}"
    return [Caution(text, "rows")] if count else []
