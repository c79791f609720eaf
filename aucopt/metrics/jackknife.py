"""The variance of a concordance, or of a difference of two, by the infinitesimal jackknife.

A unit's influence is the change in the estimate when its weight grows a little, and the variance
is the sum of the squared influences of independent units. Those are rows, or clusters of rows. If
pairs count only within many groups, the groups are the units: the estimate is then a weighted mean
of the groups' own concordances. Adding up the rows' influences there would count each pair twice.
"""

from typing import Any, NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.concordance_counts import Counts
from aucopt.pairs.layout import Layout
from aucopt.pairs.pairs import MANY_GROUPS


class Jackknife(NamedTuple):
    """`units` counts the groups or clusters that the variance rests on; infinite for rows."""

    variance: float
    units: float


def jackknife(
    layout: Layout, counts: Counts, subtract: Counts | None, average: str, cluster: Indices | None
) -> Jackknife:
    """`cluster` is by row."""
    assert counts.credit is not None
    credit, won = counts.credit, counts.won + counts.tied / 2
    if subtract is not None:
        assert subtract.credit is not None
        credit, won = credit - subtract.credit, won - subtract.won - subtract.tied / 2
    shares = layout.group_weights(average) / layout.group_weights(average).sum()
    own = won / np.where(layout.has_pairs, layout.pair_weights, 1)
    of_groups = shares * (own - shares @ own)
    has_many = np.count_nonzero(layout.has_pairs) >= MANY_GROUPS
    by_groups = _of_units(of_groups[layout.has_pairs])
    if cluster is None and has_many:
        return by_groups
    counted = layout.has_pairs[layout.group]
    if cluster is not None:
        cluster = cluster[layout.order]
        of_group = cluster[layout.starts[:-1].clip(max=len(cluster) - 1)]
        if (cluster == of_group[layout.group]).all():  # Each group lies within one cluster.
            return clustered(of_groups[layout.has_pairs], of_group[layout.has_pairs])
    of_rows = _row_influences(layout, credit, own, of_groups, average)[counted]
    if cluster is None:
        return Jackknife(_of_units(of_rows).variance, np.inf)
    by_clusters = clustered(of_rows, cluster[counted])
    if not has_many:
        return by_clusters
    # Clusters that cross the groups add what they share across them, as in two-way clustering.
    inside = clustered(of_rows, (cluster * len(layout.starts) + layout.group)[counted])
    across = max(by_clusters.variance - inside.variance, 0.0)
    return Jackknife(by_groups.variance + across, min(by_groups.units, by_clusters.units))


def _row_influences(
    layout: Layout, credit: Floats, own: Floats, of_groups: Floats, average: str
) -> Floats:
    """A row moves its group's concordance, and what that group weighs."""
    paired = layout.leading * layout.below + layout.weights * layout.above
    if len(own) == 1:
        return (credit - own * paired) / layout.pair_weights
    group = layout.group
    influence = layout.pair_factors(average)[group] * (credit - own[group] * paired)
    if average != "groups":
        part = paired if average == "pairs" else layout.weights
        whole = np.where(layout.has_pairs, layout.group_weights(average), 1)
        influence += part * (of_groups / whole)[group]
    return influence


def clustered(influences: Floats, cluster: Indices) -> Jackknife:
    return _of_units(np.bincount(np.unique(cluster, return_inverse=True)[1], influences))


def _of_units(influences: Any) -> Jackknife:
    count = len(influences)
    variance = float(influences @ influences) * count / (count - 1) if count > 1 else np.nan
    return Jackknife(variance, count)


def influences_by_row(layout: Layout, counts: Counts) -> Floats:
    """Those of a group's rows add up to the group's own."""
    assert counts.credit is not None
    shares = layout.group_weights("rows") / layout.group_weights("rows").sum()
    own = (counts.won + counts.tied / 2) / np.where(layout.has_pairs, layout.pair_weights, 1)
    return layout.by_row(
        _row_influences(layout, counts.credit, own, shares * (own - shares @ own), "rows")
    )


def variance_of(influences: Floats, groups: Indices | None, within: Indices | None) -> float:
    """Over rows or `groups`; or over the groups of `within`, if they are many and give more."""
    found = [(_of_units(influences) if groups is None else clustered(influences, groups)).variance]
    if within is not None and (by_within := clustered(influences, within)).units >= MANY_GROUPS:
        found.append(by_within.variance)
    return float(np.nan_to_num(max(found)))
