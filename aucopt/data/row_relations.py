"""Work out which rows belong together: as the user says, or else by a unit or as copies.

Studies, `compare_scores` and `monitor` all get their `Relations` from `relate_rows`.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, check_flag, listing
from aucopt.data.copies import HashedRows, find_copies
from aucopt.data.roles import Roles
from aucopt.data.row_shapes import holds_counts
from aucopt.data.rows_to_relate import Rows
from aucopt.data.units import Unit, find_units
from aucopt.pairs.pairs import MANY_GROUPS
from aucopt.pairs.relations import Relations

# If a larger share of the rows are copies, each set of them counts as one observation.
_MANY_COPIES = 0.01


@dataclass
class Related:
    """Some rows' `Relations`, with any `unit` that was found, and what the user must be told."""

    relations: Relations
    unit: Unit | None = None
    notes: list[str] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)

    def keep_together(self, numbers: Indices, text: str, are_copies: bool = False) -> None:
        """Make the rows that share a number one observation, and say so in `text`."""
        self.relations = replace(
            self.relations, groups=numbers, linked=numbers, are_copies=are_copies
        )
        self.cautions.append(Caution(text, "rows"))


def relate_rows(rows: Rows, roles: Roles) -> Related:
    """Return the relations that the user declared, and those that can be found without doing harm.

    Nothing is looked for if the user has named the groups, or says that the rows are independent.
    """
    related = Related(rows.facts.relations)
    if roles.independent is not None:
        check_flag(f"{rows.cells.prefix}independent", roles.independent)
    has_features = rows.matrix is None or rows.matrix.shape[1] > 0
    if has_features and not roles.independent and not rows.named["group"]:
        hashed = rows.hashed(without=[])
        _keep_a_unit_together(related, rows, hashed.equal)
        if related.unit is None and not _keep_outcomes_together(related, rows):
            _keep_copies_together(related, rows, hashed)
    if rows.facts.within is not None:
        _keep_lists_together(related, rows)
    return related


def _keep_a_unit_together(related: Related, rows: Rows, equal: Indices) -> None:
    """Group the rows by the column that most likely names their unit, if there is such a column."""
    found, restarting = find_units(rows.columns, rows.candidates, equal, rows.is_test)
    prefix = rows.cells.prefix
    for name in restarting:
        text = (
            f"Values of {name!r} recur in the test set, but their rows do not agree in other "
            f"columns, so they are taken to be different units. If not, name it as {prefix}group."
        )
        related.cautions.append(Caution(text, "rows"))
    related.unit = unit = next((each for each in found if _is_worth_keeping(each, rows)), None)
    if unit is not None:
        text = (
            f"Rows that share {unit.name!r} are taken to be one unit's, since "
            f"{_evidence_for(unit)}. They count as one observation, and a random split keeps them "
            f"on one side. If that is wrong, name another column as {prefix}group, or set "
            f"{prefix}independent to true."
        )
        related.keep_together(unit.numbers, text)
    for other in found:
        if other.is_named and (unit is None or not _lies_inside(other.numbers, unit.numbers)):
            text = (
                f"Rows that share {other.name!r} may be on both sides of a split. If its values "
                f"must be new in testing, name it as {prefix}group."
            )
            related.cautions.append(Caution(text, "rows"))


def _evidence_for(unit: Unit) -> str:
    if unit.is_named:
        return "it is named like an id"
    evidence = ["its values come in runs"] if unit.comes_in_runs else []
    if unit.fixes:
        evidence.append(f"it fixes {listing(unit.fixes, 3)}")
    if unit.counted_by is not None:
        evidence.append(f"it has one row for each {unit.counted_by!r}")
    return " and ".join(evidence[:2])


def _lies_inside(finer: Indices, coarser: Indices) -> bool:
    """Tell whether all the rows of each finer group are in one coarser group."""
    return len(pd.unique(finer * (coarser.max() + 1) + coarser)) == len(pd.unique(finer))


def _is_worth_keeping(unit: Unit, rows: Rows) -> bool:
    """Tell whether a guessed unit should be kept whole, in view of what the user has asked for.

    It should not if the user wants it as a feature, or if it would cut the many groups of `within`,
    as an item that many users see would. But a unit that fixes the target would surely leak.
    """
    if set(rows.named["target"]) & set(unit.fixes):
        return True
    if unit.name in rows.kept_features:
        return False
    within = rows.facts.within
    if within is None or _count_groups(within, rows) < MANY_GROUPS:
        return True
    return _merged(within, unit.numbers, rows) is not None


def _keep_outcomes_together(related: Related, rows: Rows) -> bool:
    """Group equal rows that come once for each outcome, with a weight. Tell if there are such.

    Refuse a table of counts, since no split of its rows is one of the people whom they count.
    """
    weights, named = rows.facts.weights, rows.named
    if weights is None:
        return False
    outcome_columns = named["target"] + named["event"]
    unused = [name for name in named["drop"] if name not in rows.row_ids]
    equal = rows.hashed(without=outcome_columns + named["weight"] + unused).equal
    outcomes = HashedRows(len(equal), [rows.columns[name] for name in outcome_columns]).equal
    if not holds_counts(equal, outcomes, weights):
        return False
    if _are_whole(weights) and rows.to_be_split:
        column = named["weight"][0]
        needless = [column, *unused, *rows.row_ids]
        raise InputError(
            f"This is a table of counts: equal rows, one for each outcome, counted in {column!r}. "
            "A split must divide the single rows, so repeat each row by its count, as in "
            f"frame.loc[frame.index.repeat(frame[{column!r}])].drop(columns={needless}), and "
            "remove ",
            rows.cells.setting("weight"),
            f" and {rows.cells.prefix}drop." if named["drop"] else ".",
        )
    text = "Equal rows come once for each outcome, with a weight. They stay on one side of a split."
    related.keep_together(equal, text)
    return True


def _are_whole(numbers: Floats) -> bool:
    return not (numbers % 1).any()


def _keep_copies_together(related: Related, rows: Rows, hashed: HashedRows) -> None:
    copies = find_copies(hashed)
    if copies is None:
        return
    n_copies = len(copies) - copies.max() - 1
    text = (
        f"{n_copies:,} of {len(copies):,} rows are copies of others, in every column but a row id. "
        "No row trains while its copy is tested. If they are different observations, set "
        f"{rows.cells.prefix}independent to true."
    )
    if n_copies > _MANY_COPIES * len(copies):
        related.keep_together(copies, text, are_copies=True)
    else:
        related.relations = replace(related.relations, linked=copies, are_copies=True)
        related.notes.append(text)


def _keep_lists_together(related: Related, rows: Rows) -> None:
    """Let random splits keep the groups of `within` whole, if there are enough of them."""
    within, groups = rows.facts.within, related.relations.groups
    assert within is not None
    column, count = rows.named["within"][0], _count_groups(within, rows)
    if count < MANY_GROUPS:
        related.notes.append(
            f"{column!r} has only {count} group(s) with a pair, fewer than {MANY_GROUPS}, so rows "
            "are split inside them. The results hold for these groups, not for new ones."
        )
        return
    if groups is None:
        whole: Indices | None = within
    elif rows.named["group"]:  # The user's own groups are never joined.
        whole = groups if _lies_inside(within, groups) else None
    else:
        whole = _merged(within, groups, rows)
    if whole is None:
        related.notes.append(
            f"Splits keep the groups of another column whole, so a group of {column!r} may have "
            "rows on both sides."
        )
        return
    related.relations = replace(related.relations, groups=whole, are_copies=False)
    related.notes.append(f"Random splits keep each group of {column!r} on one side.")


def _count_groups(groups: Indices, rows: Rows) -> int:
    """Count the groups that have a row in some pair."""
    return len(pd.unique(groups if rows.paired is None else groups[rows.paired]))


def _merged(within: Indices, groups: Indices, rows: Rows) -> Indices | None:
    """Join the rows that share either kind of group. Return None if too few groups would remain."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    offset = within.max() + 1
    size = offset + groups.max() + 1
    links = sparse.coo_matrix((np.ones(len(within)), (within, offset + groups)), (size, size))
    merged = connected_components(links, directed=False)[1][within].astype(np.int64)
    are_enough = _count_groups(merged, rows) >= min(MANY_GROUPS, _count_groups(groups, rows))
    has_giant = np.bincount(merged).max() > max(len(merged) / 2, np.bincount(within).max())
    return merged if are_enough and not has_giant else None
