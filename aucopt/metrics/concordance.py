"""`concordance` and its paired test, for two classes, groups, grades or censored times."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Indices
from aucopt.core.errors import check_number
from aucopt.core.tensors import takes_tensors
from aucopt.metrics.concordance_counts import Counts, count_pairs, mean_concordance
from aucopt.metrics.delong import AucTest, quantile, tested_difference
from aucopt.metrics.few_rows import widen_auc_interval
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.jackknife import jackknife
from aucopt.metrics.targets import group_numbers, pairs_of
from aucopt.pairs.layout import Layout
from aucopt.pairs.pairs import FEWEST_UNITS


@dataclass(frozen=True)
class Concordance:
    """The result of `concordance`: the value, its interval, and the counts behind it.

    `concordant`, `discordant` and `tied` are total weights of pairs. `groups` counts the groups
    that have a pair, and `groups_left_out` those that have none.
    """

    value: float
    low: float
    high: float
    variance: float
    concordant: float
    discordant: float
    tied: float
    groups: int
    groups_left_out: int


@takes_tensors
def concordance(
    y: Any,
    scores: ArrayLike,
    event: ArrayLike | None = None,
    within: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    average: str = "rows",
    level: float = 0.95,
) -> Concordance:
    """Return the share of pairs that `scores` orders as `y` does: AUC, group AUC or Harrell's C.

    Tied scores count a half, and pairs with tied targets do not count. Somers' D is 2C − 1.

    Parameters
    ----------
    y : array-like of shape (n,)
        Two labels, numbers, or an ordered categorical. With `event`, times.
    scores : array-like of shape (n,)
        Higher means a larger `y`; with `event`, an earlier event.
    event : array-like of shape (n,), optional
        1 for an event, and 0 for a time that is censored.
    within : array-like of shape (n,), optional
        Only rows of the same group make pairs. With 30 groups or more, the interval treats them as
        a sample of groups; with fewer, it holds for these groups alone.
    cluster : array-like of shape (n,), optional
        Rows of one cluster are not independent. This changes the interval alone.
    sample_weight : array-like of shape (n,), optional
        A pair weighs the product of its rows' weights.
    average : {"rows", "pairs", "groups"}, default "rows"
        A group weighs as its rows do, as its pairs do, or the same as any other.
    level : float, default 0.95
        The interval's coverage.

    Returns
    -------
    Concordance
        With `value`, `low`, `high` and `variance`; the `concordant`, `discordant` and `tied` pairs;
        and the numbers of `groups` with a pair and of `groups_left_out`.

    Examples
    --------
    >>> found = concordance(range(40), np.arange(40) % 20)
    >>> round(found.value, 3), found.concordant, found.discordant, found.tied
    (0.744, 570.0, 190.0, 20.0)
    """
    check_number("level", level, below=1)
    layout, clusters, fewest = _prepare_pairs(y, event, within, cluster, sample_weight, average)
    counts = _count_checked_scores(layout, scores)
    value = mean_concordance(layout, counts, average)
    variance, units = jackknife(layout, counts, None, average, clusters)
    margin = quantile((1 + level) / 2, units) * math.sqrt(variance)
    low, high = widen_auc_interval(value, value - margin, value + margin, fewest, level)
    won, tied, total = (
        float(weights.sum()) * layout.unit * layout.unit
        for weights in (counts.won, counts.tied, layout.pair_weights)
    )
    lost = max(total - won - tied, 0.0)
    groups = int(layout.has_pairs.sum())
    return Concordance(value, low, high, variance, won, lost, tied, groups, layout.groups_left_out)


@takes_tensors
def concordance_test(
    y: Any,
    a: ArrayLike,
    b: ArrayLike,
    event: ArrayLike | None = None,
    within: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    average: str = "rows",
) -> AucTest:
    """Test whether two fixed models have the same concordance, from their scores on the same rows.

    Parameters
    ----------
    y, event, within, cluster, sample_weight, average
        As for `concordance`.
    a, b : array-like of shape (n,)
        The two models' scores.

    Returns
    -------
    AucTest
        With `difference` (a minus b), its `variance`, `z` and the two-sided `p_value`.

    Examples
    --------
    >>> concordance_test(range(40), range(40), np.arange(40) % 20).p_value < 0.001
    True
    """
    layout, clusters, fewest = _prepare_pairs(y, event, within, cluster, sample_weight, average)
    first, second = _count_checked_scores(layout, a), _count_checked_scores(layout, b)
    value_a = mean_concordance(layout, first, average)
    value_b = mean_concordance(layout, second, average)
    variance, units = jackknife(layout, first, second, average, clusters)
    return tested_difference(value_a - value_b, variance, fewest, units)


def _prepare_pairs(
    y: Any, event: Any, within: Any, cluster: Any, sample_weight: Any, average: str
) -> tuple[Layout, Indices | None, int]:
    """Check a caller's inputs, and return the sorted rows, the clusters and the sample size.

    The sample size counts the rows on the scarcer side of the pairs, or the clusters if those are
    fewer. Warn if it is too small for an interval.
    """
    target, weights = pairs_of(y, event, within, sample_weight)
    layout = Layout(target.pairs(weights))
    layout.group_weights(average)  # This call raises if `average` is unknown or there is no pair.
    clusters = None if cluster is None else group_numbers(cluster, layout.n_rows, "cluster")
    sides = (layout.leading * layout.below, layout.weights * layout.above)
    fewest = min(np.count_nonzero(side) for side in sides)
    if clusters is not None:
        fewest = min(fewest, np.count_nonzero(np.bincount(clusters[layout.order])))
    if fewest < FEWEST_UNITS:
        warnings.warn(
            f"One side of the pairs has only {fewest} independent rows or clusters. Below "
            f"{FEWEST_UNITS}, no interval or p-value keeps its error rate, so they are NaN.",
            stacklevel=4,
        )
    return layout, clusters, int(fewest)


def _count_checked_scores(layout: Layout, scores: ArrayLike) -> Counts:
    return count_pairs(layout, finite_scores(scores, layout.n_rows)[layout.order], with_credit=True)
