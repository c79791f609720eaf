"""Find the rows that are not independent of each other, so that a split keeps them together."""

from dataclasses import replace

import numpy as np
import pandas as pd

from aucopt.core.arrays import Indices
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, listing
from aucopt.core.messages import Setting
from aucopt.data.repeats import equal_rows, find_copies
from aucopt.data.row_shapes import holds_counts
from aucopt.data.table import Table
from aucopt.pairs.pairs import MANY_GROUPS, Pairs


def with_ids(table: Table, ids: dict[str, Indices], prefix: str) -> Table:
    """Return the table with the rows that share a recurring id, such as a customer's, grouped.

    `ids` maps each id column's name to a number for each row. `prefix` precedes an option's name in
    messages. Refuse ids that join over half of the rows into one group.
    """
    groups = None
    for numbers in ids.values():
        groups = merge_groups(numbers, groups)
    if groups is None:
        return table
    if np.bincount(groups).max() > len(groups) / 2:
        raise InputError(
            f"Rows recur in {listing(ids)}, and no split can keep each id on one side. Name the "
            "column whose values must be new in testing with ",
            Setting(f"{prefix}group"),
            ", or list one that is a feature in ",
            Setting(f"{prefix}categorical"),
            ".",
        )
    text = (
        f"Rows that share {listing(ids)} stay on one side of each split, and that id is no "
        f"feature. If it is one, list it in {prefix}categorical or {prefix}numeric."
    )
    roles = table.roles
    if len(ids) == 1:
        roles = roles | {"group": next(iter(ids))}
    return replace(table, groups=groups, roles=roles).with_cautions(Caution(text, "rows"))


def with_rows_linked(table: Table, heeds_few_copies: bool = True) -> Table:
    """Return the table with its dependent rows marked, so that a split keeps them on one side.

    This sets `linked` and `groups` from the table's own groups, from copied rows, and from the
    groups within which rows are paired. Without `heeds_few_copies`, a few equal rows count as
    different observations.
    """
    table = _with_copies_linked(replace(table, linked=table.groups), heeds_few_copies)
    if table.within is None:
        return table
    pairs = table.target.pairs(table.weights)
    groups, note = _groups_for_splitting(pairs, table.groups, table.pair_columns["within"])
    if groups is not table.groups:
        table = replace(table, groups=groups, group_names=None, groups_are_copies=False)
    return replace(table, notes=[*table.notes, note])


def _with_copies_linked(table: Table, heeds_few_copies: bool) -> Table:
    """Return the table with copied rows linked. Many copies also become groups, with a caution."""
    if not table.features.shape[1]:
        return table
    equal = equal_rows(table.features)
    if table.within is not None:  # One item, shown to many users, is in many groups by design.
        equal = pd.factorize(equal * (table.within.max() + 1) + table.within)[0]
    if equal.max() + 1 == len(equal):
        return table
    labels = pd.factorize(table.target.labels)[0]
    if table.weights is not None and holds_counts(equal, labels, table.weights):
        numbers, are_many = equal, True
        text = (
            "This looks like a table of counts: equal rows, one for each outcome, with a weight. "
            "Equal rows stay on one side of each split, and a weight is no count of independent "
            "rows. For the figures of single rows, repeat each row by its count."
        )
    else:
        copies = find_copies(table.features, equal, labels, table.target.strata)
        if copies is None:
            return table
        numbers, are_many = copies
        text = (
            f"{len(numbers) - numbers.max() - 1:,} of {len(numbers):,} rows are copies of others, "
            "beyond what chance explains. No row trains while its copy is tested."
        )
    if not (are_many or heeds_few_copies):
        return table
    linked = merge_groups(numbers, table.linked)
    if not are_many:
        return replace(table, linked=linked, notes=[*table.notes, text])
    table = replace(table, group_names=None, groups_are_copies=table.groups is None)
    return replace(table, linked=linked, groups=linked).with_cautions(Caution(text, "rows"))


def _groups_for_splitting(
    pairs: Pairs, given: Indices | None, column: str
) -> tuple[Indices | None, str]:
    """Return the groups that a train-test split keeps whole, and a sentence on the choice.

    This is for a target whose rows pair only within the groups of `column`. Those groups are kept
    whole if there are enough of them. Otherwise the table's groups so far, `given`, are returned.
    """
    assert pairs.within is not None
    paired = pairs.sides()[0]
    count = len(np.unique(pairs.within[paired]))
    if count < MANY_GROUPS:
        return given, (
            f"{column!r} has only {count} group(s) with a pair, fewer than {MANY_GROUPS}, so rows "
            "are split inside them. The results hold for these groups, not for new ones."
        )
    groups = merge_groups(pairs.within, given)
    needed = MANY_GROUPS if given is None else min(MANY_GROUPS, len(np.unique(given[paired])))
    if len(np.unique(groups[paired])) >= needed:
        return groups, f"Random splits keep each group of {column!r} on one side."
    return given, (
        f"The groups of {column!r} cross those of the group column. Splits keep the latter whole, "
        f"so a group of {column!r} may have rows on both sides."
    )


def merge_groups(first: Indices, second: Indices | None) -> Indices:
    """Merge two groupings of rows, so that rows which share a group in either end up together."""
    if second is None:
        return first
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = sparse.coo_matrix((np.ones(len(first)), (first, offset + second)), (size, size))
    return connected_components(links, directed=False)[1][first].astype(np.int64)
