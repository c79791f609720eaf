"""DeLong's interval for one AUC and his paired test for two.

A row's placement is the share of the other class that it beats, which one sort gives for all rows.
The AUC is the mean placement of the positives. Its variance is that of each class's placements
over the class's size, summed; for two scores, the same holds of the placements' differences.
"""

import math
import warnings
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.errors import check_number
from aucopt.core.ordering import sort_with_order
from aucopt.core.tensors import takes_tensors
from aucopt.core.threads import both
from aucopt.metrics.few_rows import covering
from aucopt.metrics.inputs import checked, positive_rows
from aucopt.metrics.many import Columns, columns_of
from aucopt.metrics.many_auc import with_influences
from aucopt.pairs.many import pooled_units
from aucopt.pairs.pairs import FEWEST_UNITS


@dataclass(frozen=True)
class AucInterval:
    auc: float
    low: float
    high: float
    variance: float


@dataclass(frozen=True)
class AucTest:
    """`difference` is the first AUC minus the second; `p_value` is two-sided."""

    difference: float
    z: float
    p_value: float
    variance: float


@kernel
def _doubled_wins(ordered: Floats, order: Indices, positive: Flags) -> Indices:
    """For each row, twice the rows of the other class that it beats, and once those it ties."""
    wins = np.empty(len(order), np.int64)
    pos = neg = start = 0
    while start < len(order):
        stop, tied_pos = start, 0
        while stop < len(order) and ordered[stop] == ordered[start]:
            tied_pos += positive[order[stop]]
            stop += 1
        tied_neg = stop - start - tied_pos
        for k in range(start, stop):
            wins[order[k]] = 2 * neg + tied_neg if positive[order[k]] else 2 * pos + tied_pos
        pos, neg, start = pos + tied_pos, neg + tied_neg, stop
    return wins


def delong_variance(
    y: ArrayLike, scores: ArrayLike, subtract: ArrayLike | None = None
) -> tuple[float, float]:
    """The AUC of `scores`, less that of `subtract`, and its variance."""
    positive = positive_rows(y)

    def wins_of(vector: ArrayLike | None) -> Indices | int:
        if vector is None:
            return 0
        return _doubled_wins(*sort_with_order(checked(positive, vector)[1]), positive)

    wins = np.subtract(*both(lambda: wins_of(scores), lambda: wins_of(subtract), len(positive)))
    pos, neg = wins.compress(positive), wins.compress(~positive)
    n_pos, n_neg = len(pos), len(neg)
    mean = int(pos.sum()) / (2 * n_pos * n_neg)
    if min(n_pos, n_neg) < 2:
        return mean, math.nan
    variance = pos.var(ddof=1) / (4 * n_neg**2 * n_pos) + neg.var(ddof=1) / (4 * n_pos**2 * n_neg)
    return mean, float(variance)


def _rarer_rows(positive: Flags) -> int:
    """With a warning if they are too few."""
    count = np.count_nonzero(positive)
    fewer = int(min(count, len(positive) - count))
    if fewer < FEWEST_UNITS:
        warnings.warn(
            f"One class has only {fewer} row(s). Below {FEWEST_UNITS}, no interval or p-value "
            "keeps its error rate, so they are NaN.",
            stacklevel=4,
        )
    return fewer


def _units(columns: Columns) -> float:
    """The independent rows that the average rests on, with a warning if they are too few."""
    sizes = [(each.target.n_positive, len(each.target.labels)) for each in columns.contrasts]
    rarer = np.array([min(count, total - count) for count, total in sizes], float)
    shares = np.array([each.share for each in columns.contrasts])
    is_pooled = columns.average in ("micro", "samples")
    units = min(rarer.sum(), columns.shape[0]) if is_pooled else pooled_units(rarer, shares)
    if units < FEWEST_UNITS:
        name = columns.names[columns.contrasts[rarer.argmin()].column]
        warnings.warn(
            f"{name!r} has only {rarer.min():.0f} row(s) on one side. With so few, no interval or "
            "p-value keeps its error rate, so they are NaN. Leave it out, or use average='micro'.",
            stacklevel=4,
        )
    return float(units)


def quantile(share: float, units: float) -> float:
    """Student's, where a count of groups or clusters bounds the degrees of freedom."""
    if math.isinf(units):
        return NormalDist().inv_cdf(share)
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, share))


@takes_tensors
def delong_interval(
    y: ArrayLike,
    scores: ArrayLike,
    level: float = 0.95,
    *,
    average: str = "macro",
    multi_class: str = "ovr",
    labels: ArrayLike | None = None,
) -> AucInterval:
    """The AUC with its DeLong confidence interval.

    Parameters
    ----------
    y, scores, average, multi_class, labels
        As for `roc_auc`.
    level : float, default 0.95
        The interval's coverage.

    Returns
    -------
    AucInterval
        With `auc`, `variance`, and `low` and `high`, which lie in [0, 1]. Where few pairs
        are in the wrong order they are widened, and with under 10 rows of a class they are NaN.

    Examples
    --------
    >>> found = delong_interval([0, 1] * 20, range(40))
    >>> round(found.low, 3), found.auc, round(found.high, 3)
    (0.342, 0.525, 0.708)
    """
    check_number("level", level, below=1)
    if columns := columns_of(y, scores, None, average, multi_class, labels):
        (auc, moved), units = with_influences(columns, scores), _units(columns)
        variance = float(moved @ moved)
    else:
        positive = positive_rows(y)
        (auc, variance), units = delong_variance(positive, scores), _rarer_rows(positive)
    margin = quantile((1 + level) / 2, units if columns else math.inf) * math.sqrt(variance)
    low, high = covering(auc, auc - margin, auc + margin, units, level)
    return AucInterval(auc, low, high, variance)


@takes_tensors
def delong_test(
    y: ArrayLike,
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    average: str = "macro",
    multi_class: str = "ovr",
    labels: ArrayLike | None = None,
) -> AucTest:
    """Test whether two fixed scorers have the same AUC, from their scores on the same rows.

    Parameters
    ----------
    y, scores_a, scores_b, average, multi_class, labels
        As for `roc_auc`.

    Returns
    -------
    AucTest
        With `difference` (a minus b), its `variance`, `z` and the two-sided `p_value`.

    Examples
    --------
    >>> y = [0, 1] * 20
    >>> delong_test(y, y, range(40)).p_value < 0.001
    True
    """
    if columns := columns_of(y, scores_a, None, average, multi_class, labels):
        (a, on_a), (b, on_b) = (with_influences(columns, own) for own in (scores_a, scores_b))
        units = _units(columns)
        return tested_difference(a - b, float((on_a - on_b) @ (on_a - on_b)), units, units)
    positive = positive_rows(y)
    difference, variance = delong_variance(positive, scores_a, scores_b)
    return tested_difference(difference, variance, _rarer_rows(positive))


def tested_difference(
    difference: float, variance: float, fewest: float, units: float = math.inf
) -> AucTest:
    """By Student's t, if a count of `units` bounds the degrees of freedom."""
    if fewest < FEWEST_UNITS:
        return AucTest(difference, math.nan, math.nan, variance)
    if variance == 0:
        z = math.copysign(math.inf, difference) if difference else 0.0
    else:
        z = difference / math.sqrt(variance)
    if math.isinf(units):
        return AucTest(difference, z, math.erfc(abs(z) / math.sqrt(2)), variance)
    from scipy.special import stdtr

    return AucTest(difference, z, 2 * float(stdtr(units - 1, -abs(z))), variance)
