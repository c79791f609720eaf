"""Checks that the spelling of a target's values neither merges classes nor hides any."""

import re
from collections.abc import Collection

import pandas as pd

from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError
from aucopt.core.grouping import grouped
from aucopt.core.privacy import common_names
from aucopt.core.spelling import loosely
from aucopt.data.error_parts import quoted_cell, quoted_cells
from aucopt.data.names import folded

# In a code this short, such as a genotype or a rating, letter case may carry meaning.
_LONGEST_CODE = 3
_WORDS = ("yes", "no", "y", "n")
# A spelling that fewer of a class's rows have is a slip.
_SLIP_SHARE = 0.1


def cautions_on_spelling(column: pd.Series, found: pd.Categorical) -> list[Caution]:
    """Say which values are merged for their letter case, or kept apart despite leading zeros.

    Refuse short codes, such as AA and Aa, that are both common and may be different classes.
    """
    counts = found.value_counts()
    counts = counts[counts > 0]
    merged = grouped(counts.index, folded)
    cautions = []
    for same in merged:
        if len(same) == 1:
            continue
        is_a_code = len(same[0]) <= _LONGEST_CODE and folded(same[0]) not in _WORDS
        are_common = counts[same].nlargest(2).min() >= _SLIP_SHARE * counts[same].sum()
        if is_a_code and are_common and len(merged) != 2:
            raise InputError(
                f"The target {column.name!r} holds ",
                quoted_cells(same),
                ", which differ only in letter case. Spell them alike if they are one class, or "
                "rename one.",
            )
        names = common_names(counts[same].to_dict())
        cautions.append(Caution(f"These differ only in letter case, and are one class: {names}."))
    for same in grouped([each[0] for each in merged], loosely):
        if len(same) > 1:
            names = common_names(counts[same].to_dict())
            cautions.append(Caution(f"These are equal as numbers, but different classes: {names}."))
    return cautions


def refuse_lists_of_labels(
    column: pd.Series, values: Collection[str], hidden: Collection[str], fix: str
) -> None:
    """Refuse any of a target's `values` that lists several labels, one of which is in `hidden`.

    Such a cell would count as a class of its own, and not as having that label.
    """
    wanted, known = set(map(folded, hidden)), set(map(folded, values)) | set(map(folded, hidden))
    for value in values:
        parts = {folded(part) for part in re.split(r"[|;,]", value)}
        # A comma is also ordinary punctuation, so it separates only labels that occur alone too.
        is_a_list = len(parts) > 1 and (bool(re.search("[|;]", value)) or parts <= known)
        if is_a_list and parts & wanted:
            raise InputError(
                f"The target {column.name!r} has cells that list several labels, such as ",
                quoted_cell(value),
                ". Make a column of 0 and 1 for each label, as pandas' str.get_dummies does, and "
                f"name {fix} as the target.",
            )
