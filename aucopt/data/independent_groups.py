"""Which rows a split keeps together, when pairs count only within groups."""

import numpy as np

from aucopt.core.arrays import Indices
from aucopt.metrics.jackknife import MANY_GROUPS
from aucopt.pairs.pairs import Pairs


def kept_together(pairs: Pairs, given: Indices | None, column: str) -> tuple[Indices | None, str]:
    """The groups for splits and tests, and a note that says which. `given` are the user's own."""
    assert pairs.within is not None
    paired = pairs.sides()[0]
    count = len(np.unique(pairs.within[paired]))
    if count < MANY_GROUPS:
        return given, (
            f"{column!r} has only {count} group(s) with a pair, fewer than {MANY_GROUPS}, so rows "
            "are split inside them. The results hold for these groups, not for new ones."
        )
    groups = pairs.within if given is None else _joined(pairs.within, given)
    needed = MANY_GROUPS if given is None else min(MANY_GROUPS, len(np.unique(given[paired])))
    if len(np.unique(groups[paired])) >= needed:
        return groups, f"Random splits keep each group of {column!r} on one side."
    return given, (
        f"The groups of {column!r} cross those of the group column. Splits keep the latter whole, "
        f"so a group of {column!r} may have rows on both sides."
    )


def _joined(first: Indices, second: Indices) -> Indices:
    """The finest groups that divide neither kind."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = sparse.coo_matrix((np.ones(len(first)), (first, offset + second)), (size, size))
    return connected_components(links, directed=False)[1][first].astype(np.int64)
