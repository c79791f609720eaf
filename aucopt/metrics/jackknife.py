"""The variance of a concordance, or of a difference of two, by the infinitesimal jackknife.

A *unit* is an independent observation: a row, or a cluster of rows. A unit's *influence* is the
change in the estimate when the unit's weight grows a little. The variance is the sum of the units'
squared influences.

If pairs count only within groups, and the groups are many, each group is a unit. The estimate is
then a weighted mean of the groups' own concordances. Adding the rows' squared influences to those
of the groups would count each pair twice.
"""

from typing import Any, NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.concordance_counts import Counts
from aucopt.pairs.layout import Layout
from aucopt.pairs.pairs import MANY_GROUPS


class Jackknife(NamedTuple):
    """A jackknife variance, and the number of independent groups or clusters that it rests on.

    `units` is infinite where the variance rests on single rows, so that a test uses the normal
    distribution.
    """

    variance: float
    units: float


def jackknife(
    layout: Layout, counts: Counts, subtract: Counts | None, average: str, cluster: Indices | None
) -> Jackknife:
    """Estimate the variance of a concordance, or of its difference from that of `subtract`.

    Both counts come from ``count_pairs(..., with_credit=True)``. `cluster` numbers the sets of rows
    that depend on each other, in the table's row order.
    """
    assert counts.credit is not None
    credit = counts.credit
    won = counts.won + counts.tied / 2
    if subtract is not None:
        assert subtract.credit is not None
        credit = credit - subtract.credit
        won = won - subtract.won - subtract.tied / 2
    concordances, of_groups = _group_influences(layout, won, average)
    has_many_groups = np.count_nonzero(layout.has_pairs) >= MANY_GROUPS
    by_groups = _sum_squared_influences(of_groups[layout.has_pairs])
    if cluster is None and has_many_groups:
        return by_groups

    if cluster is not None:
        cluster = cluster[layout.order]
        cluster_of_group = cluster[layout.starts[:-1].clip(max=len(cluster) - 1)]
        if (cluster == cluster_of_group[layout.group]).all():
            # Each group lies within one cluster, so a cluster's influence is that of its groups.
            return _sum_by_cluster(of_groups[layout.has_pairs], cluster_of_group[layout.has_pairs])

    counted = layout.has_pairs[layout.group]
    of_rows = _row_influences(layout, credit, concordances, of_groups, average)[counted]
    if cluster is None:
        return Jackknife(_sum_squared_influences(of_rows).variance, np.inf)
    by_clusters = _sum_by_cluster(of_rows, cluster[counted])
    if not has_many_groups:
        return by_clusters

    # Clusters that cross the groups add what they share across groups, as in two-way clustering.
    inside = _sum_by_cluster(of_rows, (cluster * len(layout.starts) + layout.group)[counted])
    across = max(by_clusters.variance - inside.variance, 0.0)
    return Jackknife(by_groups.variance + across, min(by_groups.units, by_clusters.units))


def _group_influences(layout: Layout, won: Floats, average: str) -> tuple[Floats, Floats]:
    """Return each group's concordance, and each group's jackknife influence on their mean."""
    weights = layout.group_weights(average)
    shares = weights / weights.sum()
    concordances = won / np.where(layout.has_pairs, layout.pair_weights, 1)
    return concordances, shares * (concordances - shares @ concordances)


def _row_influences(
    layout: Layout, credit: Floats, concordances: Floats, of_groups: Floats, average: str
) -> Floats:
    """Return each row's jackknife influence on the mean concordance over the groups.

    The rows are in the layout's order. A row's weight changes its own group's concordance, and also
    that group's weight in the mean.
    """
    paired = layout.leading * layout.below + layout.weights * layout.above
    if len(concordances) == 1:
        return (credit - concordances * paired) / layout.pair_weights
    group = layout.group
    influence = layout.pair_factors(average)[group] * (credit - concordances[group] * paired)
    if average != "groups":
        part = paired if average == "pairs" else layout.weights
        whole = np.where(layout.has_pairs, layout.group_weights(average), 1)
        influence += part * (of_groups / whole)[group]
    return influence


def _sum_by_cluster(influences: Floats, cluster: Indices) -> Jackknife:
    """Return the jackknife variance when each cluster of rows is one independent observation."""
    return _sum_squared_influences(
        np.bincount(np.unique(cluster, return_inverse=True)[1], influences)
    )


def _sum_squared_influences(influences: Any) -> Jackknife:
    """Return the jackknife variance, n/(n − 1) times the sum of n squared influences, and n.

    The variance is NaN for a single observation.
    """
    count = len(influences)
    variance = float(influences @ influences) * count / (count - 1) if count > 1 else np.nan
    return Jackknife(variance, count)


def influences_by_row(layout: Layout, counts: Counts) -> Floats:
    """Return each row's jackknife influence on the concordance, in the table's row order.

    The influence is the row's weight times the concordance's derivative by that weight. The
    influences of a group's rows add up to the group's own influence.
    """
    assert counts.credit is not None
    concordances, of_groups = _group_influences(layout, counts.won + counts.tied / 2, "rows")
    return layout.by_row(_row_influences(layout, counts.credit, concordances, of_groups, "rows"))


def variance_from_influences(
    influences: Floats, groups: Indices | None, within: Indices | None
) -> float:
    """Return a metric's jackknife variance, from each row's influence on the metric.

    The independent observations are the rows, or the clusters in `groups`. If pairs count only
    `within` many groups, those groups are tried as the observations too, and the larger variance is
    returned. A single observation gives 0.
    """
    if groups is None:
        variance = _sum_squared_influences(influences).variance
    else:
        variance = _sum_by_cluster(influences, groups).variance
    if within is not None:
        by_within = _sum_by_cluster(influences, within)
        if by_within.units >= MANY_GROUPS:
            variance = max(variance, by_within.variance)
    return float(np.nan_to_num(variance))
