"""Parse a target column as two classes, positive and negative."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aucopt.core.arrays import Flags
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, counted, listing
from aucopt.core.messages import Message
from aucopt.core.privacy import FEWEST_SHOWN, common_names
from aucopt.core.spelling import NUMBER, loosely
from aucopt.data.error_parts import quoted_cell, quoted_cells
from aucopt.data.names import folded
from aucopt.data.numerals import LIKE_NUMBER, matches
from aucopt.data.parsing.cells import Cells, number_cells
from aucopt.data.parsing.class_names import refuse_lists_of_labels
from aucopt.pairs.target import BinaryTarget, Target

_SELF_EXPLAINING = ({"0", "1"}, {"-1", "1"}, {"false", "true"})
YES = {"1", "true", "t", "yes", "y"}
NO = {"0", "false", "f", "no", "n"}
# Among more values than this, as among the letters of the alphabet, Y need not mean yes.
_FEW_VALUES = 8


@dataclass(frozen=True)
class Labels:
    """A parsed target of any kind, with the names of its values and any cautions about it.

    `target` covers only the rows marked `labelled`. `names` are the negative and the positive
    class, or the two ends of a range. `classes` are the names in the column's own type. `order`
    lists the grades, classes or labels, if there are such. `positives` are the values that count as
    positive. `negatives` are the other values, if `all_there_are` finds that no more are to be
    expected.
    """

    labelled: Flags
    target: Target
    names: tuple[str, str]
    doubts: list[Caution]
    classes: list[Any] | None = None
    order: list[str] | None = None
    positives: list[str] = field(default_factory=list)
    negatives: list[str] = field(default_factory=list)


def label_key(label: object) -> str:
    """Normalise a label for comparison, ignoring letter case, spacing and a leading plus sign."""
    return folded(label).removeprefix("+")


def unpunctuated(key: str) -> str:
    """Strip closing punctuation from a label, unless nothing else would be left."""
    return key.rstrip(".,;:!?*'\"_ ") or key


def all_there_are(row_counts: Mapping[str, int]) -> list[str]:
    """Return training's negative labels, or [] if other rows may well hold further ones.

    That is so if the labels are many, or if there are several and one of them is rare.
    """
    counts = Counter[str]()
    for label, count in row_counts.items():
        counts[unpunctuated(label_key(label))] += count
    are_many = len(counts) >= _FEW_VALUES
    has_a_rare_one = len(counts) > 1 and min(counts.values()) < FEWEST_SHOWN
    return [] if are_many or has_a_rare_one else list(row_counts)


def refuse_new_labels(
    found: Iterable[str], trained_on: Sequence[str], subject: str, cells: Cells
) -> None:
    """Refuse a label that is none of those `trained_on`. `subject` says which column holds it.

    It would count as negative, although it may be another spelling of the positive class.
    """
    known = {unpunctuated(label_key(label)) for label in trained_on}
    if new := [label for label in found if unpunctuated(label_key(label)) not in known]:
        raise InputError(
            f"{subject} holds ",
            quoted_cells(new, 5),
            ", but the training rows had only ",
            quoted_cells(trained_on),
            ". Spell the labels as in training, and list an outcome that is still open in ",
            cells.setting("na_values"),
            ".",
        )


def refuse_notes_among_rows(
    frame: pd.DataFrame, target: pd.Series, categories: pd.Categorical, cells: Cells
) -> None:
    """Refuse rows that are notes or units rather than data, and would pass for a rare class.

    Such a row has a rare label, and its other cells hold no number and no value that ordinary rows
    hold.
    """
    if len(categories.categories) <= 2:
        return
    counts = np.bincount(categories.codes[categories.codes >= 0])
    rare = np.argsort(-counts, kind="stable")[2:]
    rare = rare[(counts[rare] <= 20) & (counts[rare] < counts.max())]
    suspects = np.isin(categories.codes, rare)
    notes = np.flatnonzero(suspects)
    for name, column in frame.items():
        if name != target.name and len(notes):
            text = cells.text(column.iloc[notes])
            is_odd = ~matches(text, f"{LIKE_NUMBER}|{NUMBER}")
            if is_odd.any():
                ordinary = cells.text(column[~suspects]).drop_null()
                is_odd &= ~np.asarray(pc.is_in(text, ordinary))
            notes = notes[is_odd]
    if 0 < len(notes) <= 20 and frame.shape[1] > 1:
        faulty = np.isin(np.arange(len(frame)), notes)
        advice = cells.skip_advice(list(frame.index[notes]), frame.index[-1])
        raise InputError(
            cells.describe(target, faulty),
            ", which does not look like a row of data.",
            advice or " Remove it.",
        )


def read_labels(
    column: pd.Series,
    categories: pd.Categorical,
    positive: object,
    cells: Cells,
    role: str = "target",
    known: Sequence[str] = (),
) -> Labels:
    """Parse a column as two classes: the `positive` value or values against all the others.

    `categories` are the column's cells, as `cells` parses them. `role` is "target" or "event
    column". `known` are labels that a model was trained on, which later rows need not all hold.
    """
    cells.refuse_errors(column, categories)
    labelled = categories.codes >= 0
    spelling, row_counts = _count_labels(categories, known)
    advice = cells.marker_advice(column, ~labelled)
    if len(spelling) < 2 and role == "target":
        raise _too_few_classes_error(column, spelling, labelled, advice)
    keys_by_value = [
        _positive_keys(column, value, spelling, cells, advice, role)
        for value in _positive_values(positive, spelling)
    ]
    positive_keys = set(chain.from_iterable(keys_by_value))
    _refuse_synonyms(column, positive_keys, spelling, cells, role)
    positives = list(dict.fromkeys(spelling[keys[0]] for keys in keys_by_value))
    name = " or ".join(positives)
    negatives = [label for key, label in spelling.items() if key not in positive_keys]
    refuse_lists_of_labels(column, negatives, positives, "the one that you want")
    if not negatives and role == "target":
        raise InputError(
            f"The target {column.name!r} holds only one class, ", quoted_cell(name), "."
        )

    notes = []
    twins = [spelling[key] for keys in keys_by_value for key in keys[1:]]
    if twins:
        notes.append(f"{name!r} includes {listing(twins)}, the same but for punctuation.")
    if len(negatives) > 1 and role == "target":
        others = common_names({label: row_counts[label] for label in negatives})
        notes.append(f"{name!r} is set against the rest: {others}.")
    if not labelled.all():
        notes.append(f"Left out {counted(int((~labelled).sum()), 'row')} with no label.{advice}")

    names = (_name_of_negatives(negatives, name), name)
    is_positive = np.array(
        [label_key(label) in positive_keys for label in categories.categories], bool
    )
    return Labels(
        labelled,
        BinaryTarget(is_positive[categories.codes[labelled]]),
        names,
        [Caution(text, "rows") for text in notes],
        typed_names(names, column),
        positives=positives,
        negatives=all_there_are({label: row_counts[label] for label in negatives}),
    )


def _count_labels(
    categories: pd.Categorical, known: Sequence[str]
) -> tuple[dict[str, str], Counter[str]]:
    """Map each normalised label to its commonest spelling, and count the rows of each label."""
    spelling: dict[str, str] = {}
    row_counts: Counter[str] = Counter()
    for label, count in pd.Series(categories).value_counts().items():
        commonest = spelling.setdefault(label_key(label), label)
        row_counts[commonest] += count
    spelling |= {label_key(label): label for label in known if label_key(label) not in spelling}
    return spelling, row_counts


def _too_few_classes_error(
    column: pd.Series, spelling: dict[str, str], labelled: Flags, advice: str
) -> InputError:
    held = Message("no labels")
    if spelling:
        held = Message("only one class, ", quoted_cells(spelling.values()))
        if not labelled.all():
            advice += " If the empty cells are the other class, fill them in."
    return InputError(
        f"The target {column.name!r} holds ", held, f"; AUC needs two classes.{advice}"
    )


def _name_of_negatives(negatives: list[str], positive_name: str) -> str:
    if not negatives:  # Only an event column can lack a negative value.
        return "censored"
    return negatives[0] if len(negatives) == 1 else f"not {positive_name}"


def _positive_values(positive: Any, spelling: dict[str, str]) -> list[Any]:
    """Turn the option ``positive`` into a list of values, which is [None] if there are none.

    A text such as "1,2" lists several values, unless it is a label itself.
    """
    if isinstance(positive, str):
        parts = positive.split(",")
        are_labels = all(label_key(part) in spelling for part in parts)
        if are_labels and label_key(positive) not in spelling:
            return list(parts)
        return [positive]
    if isinstance(positive, set):
        return sorted(positive, key=str) or [None]
    if np.ndim(positive) or isinstance(positive, frozenset):
        return list(positive) or [None]
    return [positive]


def _may_be_synonyms(positive: str, other: str) -> bool:
    """Tell whether two labels may mean the same, as "yes" and "y", or "1" and "true", do."""
    short, long = sorted((positive, other), key=len)
    if len(long) > 1 and long.isalpha() and short == long[0]:
        return True
    if positive.isdigit() and other.isdigit():
        return positive == loosely(other)  # A user who types 007 knows that the zeros count.
    are_single_letters = len(long) == 1 and (positive + other).isalpha()
    both = {positive, other}
    return (both <= YES or both <= NO) and not are_single_letters


def _refuse_synonyms(
    column: pd.Series, wanted: set[str], spelling: dict[str, str], cells: Cells, role: str
) -> None:
    """Refuse a negative label that may be another spelling of a positive label."""

    if not 2 < len(spelling) <= _FEW_VALUES:
        return
    for other in spelling.keys() - wanted:
        synonyms = [key for key in sorted(wanted) if _may_be_synonyms(key, other)]
        if synonyms:
            raise InputError(
                f"The {role} {column.name!r} holds ",
                quoted_cell(spelling[other]),
                ", which may mean the same as ",
                quoted_cell(spelling[synonyms[0]]),
                ". If so, list both in ",
                cells.setting("positive"),
                "; if not, rename it.",
            )


def _positive_keys(
    column: pd.Series,
    positive: object,
    spelling: dict[str, str],
    cells: Cells,
    advice: str,
    role: str,
) -> list[str]:
    """Return the labels in a column that match the user's positive value, the exact match first.

    The labels are normalised, and `spelling` maps them to the column's own. The other matches only
    add or lack closing punctuation, as ">50K." does in the adult data. Refuse a value that matches
    no label or is ambiguous, and None unless the labels explain themselves, as 0 and 1 do.
    """
    all_labels = quoted_cells(spelling.values())
    if positive is None:
        if set(spelling) in _SELF_EXPLAINING:
            return [max(spelling)]
        other_targets = Message(
            " To judge every class, set ",
            cells.setting("multi_class"),
            " to ovr or ovo. If they are grades or amounts, set ",
            cells.setting("ordered"),
            "; if they are times, name the column that tells events from censored times with ",
            cells.setting("event"),
            ".",
        )
        raise InputError(
            f"Say which value of {column.name!r} is the positive class with ",
            cells.setting("positive"),
            ". The values are ",
            all_labels,
            ".",
            other_targets if len(spelling) > 2 else "",
        )
    spelt = cells.categories(pd.Series([str(positive)]))[0]
    wanted = label_key(spelt)
    number = _as_number(wanted)
    equal = [key for key in spelling if number is not None and _as_number(key) == number]
    if len(equal) > 1 and not isinstance(positive, str):
        raise InputError(
            cells.setting("positive"),
            f" is the number {positive}, which could mean any of ",
            quoted_cells(spelling[key] for key in equal),
            ". Give it as text, in quotes.",
        )
    if wanted not in spelling and equal and (number_cells(column).any() or spelt != positive):
        wanted = equal[0]
    same = [key for key in spelling if unpunctuated(key) == unpunctuated(wanted)]
    if not same or pd.isna(spelt):
        raise InputError(
            f"The {role} {column.name!r} never holds {str(positive)!r}. Set ",
            cells.setting("positive"),
            " to one of ",
            all_labels,
            f".{advice}",
        )
    doubtful = [key for key in same if key.rstrip(".,;") != wanted.rstrip(".,;")]
    if doubtful:
        raise InputError(
            f"The {role} {column.name!r} holds ",
            quoted_cells(spelling[key] for key in doubtful),
            f", which differs from {str(positive)!r} only by punctuation. Spell them alike if they "
            "are one class, or rename one.",
        )
    return sorted(same, key=lambda key: key != wanted)


def _as_number(text: str) -> float | None:
    return float(text) if re.match(NUMBER, text) else None


def typed_names(names: Sequence[str], column: pd.Series) -> list[Any]:
    """Convert class names to numbers or booleans, if pandas would read the column as such."""
    if {name.lower() for name in names} == {"false", "true"}:
        return [name.lower() == "true" for name in names]
    from_file = column.dtype == pd.ArrowDtype(pa.string())
    if not (from_file or number_cells(column).any()):
        return list(names)
    if not all(re.match(NUMBER, name) for name in names):
        return list(names)
    values = [float(name) for name in names]
    if len(set(values)) < len(values) or not np.isfinite(values).all():
        return list(names)
    return [int(name) if name.lstrip("+-").isdigit() else float(name) for name in names]


def likely_targets(frame: pd.DataFrame) -> Message:
    """Suggest targets to a user who named none: the columns with two values, the last first."""
    cells = Cells()
    likely: list[Message] = []
    for name, column in list(frame.head(20_000).items())[::-1]:
        values = cells.categories(column).categories
        if len(values) == 2:
            opening = ", " if likely else "Likely columns, with two values: "
            likely.append(Message(f"{opening}{name!r} (", quoted_cells(values), ")"))
    all_columns = f"The columns are {listing(frame.columns, 30)}."
    return Message(*likely[:8], ". " if likely else "", all_columns)


def note_rows_left_out(column: pd.Series, kept: Flags, lack: str, cells: Cells) -> list[Caution]:
    """Return a list with one caution that counts the rows not `kept`, or [] if all are kept.

    `lack` says what those rows have, such as "no time".
    """
    if kept.all():
        return []
    advice = cells.marker_advice(column, ~kept)
    return [Caution(f"Left out {counted(int((~kept).sum()), 'row')} with {lack}.{advice}", "rows")]
