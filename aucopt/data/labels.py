"""From a target column to positive and negative rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags
from aucopt.core.errors import InputError, listing
from aucopt.data.cells import Cells
from aucopt.data.names import folded

_SELF_EXPLAINING = ({"0", "1"}, {"-1", "1"}, {"false", "true"})


@dataclass(frozen=True)
class Labels:
    """`positive` covers the `labelled` rows only; `names` are the negative's and the positive's."""

    labelled: Flags
    positive: Flags
    names: tuple[str, str]
    notes: list[str]


def _key(label: object) -> str:
    return folded(label).removeprefix("+")


def read_labels(column: pd.Series, positive: object, cells: Cells) -> Labels:
    values = pd.Series(cells.categories(column))
    labelled = values.notna().to_numpy()
    spelling: dict[str, str] = {}
    for label in values.value_counts().index:
        spelling.setdefault(_key(label), label)
    found = listing(spelling.values())
    if len(spelling) < 2:
        held = f"only one class, {found}" if spelling else "no labels"
        raise InputError(f"The target {column.name!r} holds {held}; AUC needs two classes.")
    if positive is not None:
        wanted = _key(cells.categories(pd.Series([str(positive)]))[0])
    elif set(spelling) in _SELF_EXPLAINING:
        wanted = max(spelling)
    else:
        raise InputError(
            f"Say which value of {column.name!r} is the positive class with "
            f"{cells.prefix}positive. The values are {found}."
        )
    if wanted not in spelling:
        raise InputError(
            f"The target {column.name!r} never holds {str(positive)!r}. Set "
            f"{cells.prefix}positive to one of {found}."
        )
    is_wanted = np.array([_key(label) == wanted for label in values.cat.categories])
    name = spelling.pop(wanted)
    rest = list(spelling.values())
    notes = []
    if len(rest) > 1:
        notes.append(f"{name!r} is set against the rest: {listing(rest)}.")
    if unlabelled := int((~labelled).sum()):
        notes.append(f"Left out {unlabelled:,} row{'s' * (unlabelled > 1)} with no label.")
    names = (rest[0] if len(rest) == 1 else f"not {name}", name)
    return Labels(labelled, is_wanted[values.cat.codes.to_numpy()[labelled]], names, notes)
