"""From a target column to positive and negative rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aucopt.core.arrays import Flags
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, counted, listing
from aucopt.core.messages import Message
from aucopt.core.privacy import common_names
from aucopt.core.spelling import NUMBER, loosely
from aucopt.data.error_parts import quoted_cell, quoted_cells
from aucopt.data.names import folded
from aucopt.data.numerals import LIKE_NUMBER, matches
from aucopt.data.parsing.cells import Cells, number_cells
from aucopt.pairs.target import BinaryTarget, Target

_SELF_EXPLAINING = ({"0", "1"}, {"-1", "1"}, {"false", "true"})
YES, NO = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
# Among more values than this, as among the letters of the alphabet, Y need not mean yes.
_FEW_VALUES = 8


@dataclass(frozen=True)
class Labels:
    """`target` covers the `labelled` rows only; `names` are the negative's and the positive's.

    `classes` are the names in the target's own type. Ordered words are places in `order`.
    `positives` are the values that count as positive.
    """

    labelled: Flags
    target: Target
    names: tuple[str, str]
    doubts: list[Caution]
    classes: list[Any] | None = None
    order: list[str] | None = None
    positives: list[str] = field(default_factory=list)


def label_key(label: object) -> str:
    return folded(label).removeprefix("+")


def unpunctuated(key: str) -> str:
    return key.rstrip(".,;:!?*'\"_ ") or key


def refuse_notes_among_rows(
    frame: pd.DataFrame, target: pd.Series, categories: pd.Categorical, cells: Cells
) -> None:
    """A note or a row of units would pass for a rare class.

    It gives itself away: beside its label it holds no number, and nothing that other rows hold.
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
            own = cells.text(column.iloc[notes])
            maybe = ~matches(own, f"{LIKE_NUMBER}|{NUMBER}")
            if maybe.any():
                maybe &= ~np.asarray(pc.is_in(own, cells.text(column[~suspects]).drop_null()))
            notes = notes[maybe]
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
    """`categories` are the column's cells, as `cells` reads them.

    `known` are labels that a model was trained on, which later rows need not all hold.
    """
    cells.refuse_errors(column, categories)
    labelled = categories.codes >= 0
    spelling: dict[str, str] = {}
    rows: Counter[str] = Counter()
    for label, count in pd.Series(categories).value_counts().items():
        rows[spelling.setdefault(label_key(label), label)] += count
    spelling |= {label_key(label): label for label in known if label_key(label) not in spelling}
    advice = cells.marker_advice(column, ~labelled)
    if len(spelling) < 2 and role == "target":
        held = (
            Message("only one class, ", quoted_cells(spelling.values()))
            if spelling
            else "no labels"
        )
        if spelling and not labelled.all():
            advice += " If the empty cells are the other class, fill them in."
        raise InputError(
            f"The target {column.name!r} holds ", held, f"; AUC needs two classes.{advice}"
        )
    found = [
        _positive_keys(column, value, spelling, cells, advice, role)
        for value in _positive_values(positive, spelling)
    ]
    wanted = {key for keys in found for key in keys}
    _refuse_synonyms(column, wanted, spelling, cells, role)
    positives = [*dict.fromkeys(spelling[keys[0]] for keys in found)]
    name, rest = " or ".join(positives), [v for key, v in spelling.items() if key not in wanted]
    if not rest and role == "target":
        raise InputError(
            f"The target {column.name!r} holds only one class, ", quoted_cell(name), "."
        )
    said = []
    if twins := [spelling[key] for keys in found for key in keys[1:]]:
        said.append(f"{name!r} includes {listing(twins)}, the same but for punctuation.")
    if len(rest) > 1:
        others = common_names({label: rows[label] for label in rest})
        said.append(f"{name!r} is set against the rest: {others}.")
        if role != "target":
            said[-1] += " All of those count as censored, also if one is a competing event."
    if unlabelled := int((~labelled).sum()):
        said.append(f"Left out {counted(unlabelled, 'row')} with no label.{advice}")
    names = (rest[0] if len(rest) == 1 else f"not {name}" if rest else "censored", name)
    is_wanted = np.array([label_key(label) in wanted for label in categories.categories], bool)
    doubts = [Caution(text, "rows") for text in said]
    is_positive = is_wanted[categories.codes[labelled]]
    return Labels(
        labelled,
        BinaryTarget(is_positive),
        names,
        doubts,
        typed_names(names, column),
        positives=positives,
    )


def _positive_values(positive: Any, spelling: dict[str, str]) -> list[Any]:
    """A text such as 1,2 lists several values, unless it is a value itself."""
    if isinstance(positive, str):
        parts = positive.split(",")
        is_list = label_key(positive) not in spelling and all(
            label_key(part) in spelling for part in parts
        )
        return list(parts) if is_list else [positive]
    if np.ndim(positive) or isinstance(positive, set | frozenset):
        values = list(positive)
        return (sorted(values, key=str) if isinstance(positive, set) else values) or [None]
    return [positive]


def _refuse_synonyms(
    column: pd.Series, wanted: set[str], spelling: dict[str, str], cells: Cells, role: str
) -> None:
    """Two exports that were joined may spell the positive value in two ways."""

    def alike(a: str, b: str) -> bool:
        short, long = sorted((a, b), key=len)
        if len(long) > 1 and long.isalpha() and short == long[0]:
            return True
        if a.isdigit() and b.isdigit():
            return a == loosely(b)  # One who types 007 knows that the zeros count.
        return ({a, b} <= YES or {a, b} <= NO) and not (len(long) == 1 and (a + b).isalpha())

    if not 2 < len(spelling) <= _FEW_VALUES:
        return
    for other in spelling.keys() - wanted:
        if same := next((key for key in sorted(wanted) if alike(key, other)), None):
            raise InputError(
                f"The {role} {column.name!r} holds ",
                quoted_cell(spelling[other]),
                ", which may mean the same as ",
                quoted_cell(spelling[same]),
                ". If so, list both in ",
                cells.setting("positive"),
                "; if not, rename it.",
            )


def _positive_keys(
    column: pd.Series, positive: object, spelling: dict[str, str], cells: Cells, advice: str,
    role: str,
) -> list[str]:  # fmt: skip
    """The positive label, then those that only add or lack a closing mark, as adult's test file."""
    found = quoted_cells(spelling.values())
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
            found,
            ".",
            other_targets if len(spelling) > 2 else "",
        )
    spelt = cells.categories(pd.Series([str(positive)]))[0]
    wanted = label_key(spelt)
    equal = [key for key in spelling if _number(key) == _number(wanted) is not None]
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
            found,
            f".{advice}",
        )
    if doubtful := [key for key in same if key.rstrip(".,;") != wanted.rstrip(".,;")]:
        raise InputError(
            f"The {role} {column.name!r} holds ",
            quoted_cells(spelling[key] for key in doubtful),
            f", which differs from {str(positive)!r} only by punctuation. Spell them alike if they "
            "are one class, or rename one.",
        )
    return sorted(same, key=lambda key: key != wanted)


def _number(text: str) -> float | None:
    return float(text) if re.match(NUMBER, text) else None


def typed_names(names: Sequence[str], column: pd.Series) -> list[Any]:
    """The names as the numbers or booleans that pandas would give for this target."""
    if {name.lower() for name in names} == {"false", "true"}:
        return [name.lower() == "true" for name in names]
    from_file = column.dtype == pd.ArrowDtype(pa.string())
    if not (from_file or number_cells(column).any()):
        return list(names)
    values = [_number(name) for name in names]
    if None in values or len(set(values)) < len(values) or not np.isfinite(values).all():  # type: ignore[arg-type]
        return list(names)
    return [int(n) if n.lstrip("+-").isdigit() else float(n) for n in names]


def likely_targets(frame: pd.DataFrame) -> Message:
    """For a user who has named no target: the columns with two values, last first."""
    cells = Cells()
    likely: list[Message] = []
    for name, column in list(frame.head(20_000).items())[::-1]:
        values = cells.categories(column).categories
        if len(values) == 2:
            opening = ", " if likely else "Likely columns, with two values: "
            likely.append(Message(f"{opening}{name!r} (", quoted_cells(values), ")"))
    all_columns = f"The columns are {listing(frame.columns, 30)}."
    return Message(*likely[:8], ". " if likely else "", all_columns)
