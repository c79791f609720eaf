"""DeLong's interval for one AUC and his paired test for two."""

import math
import warnings
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import check_number
from aucopt.core.ordering import sort_with_order
from aucopt.metrics.inputs import checked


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


def _doubled_wins(ordered: Floats, order: Indices, others: Floats) -> Indices:
    wins = np.empty(len(order), np.int64)
    wins[order] = others.searchsorted(ordered, "left") + others.searchsorted(ordered, "right")
    return wins


def _placements(y: ArrayLike, scores: ArrayLike) -> tuple[Indices, Indices]:
    """For each positive, then each negative: twice the rows of the other class that it beats."""
    positive, values, _ = checked(y, scores)
    pos, pos_order = sort_with_order(values[positive])
    neg, neg_order = sort_with_order(values[~positive])
    return _doubled_wins(pos, pos_order, neg), _doubled_wins(neg, neg_order, pos)


def _mean_and_variance(pos: Indices, neg: Indices) -> tuple[float, float]:
    n_pos, n_neg = len(pos), len(neg)
    mean = int(pos.sum()) / (2 * n_pos * n_neg)
    if min(n_pos, n_neg) < 2:
        warnings.warn("DeLong's variance needs two rows of each class; it is NaN.", stacklevel=3)
        return mean, math.nan
    variance = pos.var(ddof=1) / (4 * n_neg**2 * n_pos) + neg.var(ddof=1) / (4 * n_pos**2 * n_neg)
    return mean, float(variance)


def normal_margin(variance: float, level: float = 0.95) -> float:
    """Half the width of a two-sided normal interval."""
    return NormalDist().inv_cdf((1 + level) / 2) * math.sqrt(variance)


def normal_interval(auc: float, variance: float, level: float = 0.95) -> AucInterval:
    margin = normal_margin(variance, level)
    low, high = np.clip([auc - margin, auc + margin], 0, 1).tolist()
    return AucInterval(auc, low, high, variance)


def normal_test(difference: float, variance: float) -> AucTest:
    if variance == 0:
        z = math.copysign(math.inf, difference) if difference else 0.0
    else:
        z = difference / math.sqrt(variance)
    return AucTest(difference, z, math.erfc(abs(z) / math.sqrt(2)), variance)


def delong_interval(y: ArrayLike, scores: ArrayLike, level: float = 0.95) -> AucInterval:
    """The AUC with its DeLong confidence interval, clipped to [0, 1]."""
    check_number("level", level, below=1)
    auc, variance = _mean_and_variance(*_placements(y, scores))
    if variance == 0:
        warnings.warn(
            "The scores separate the classes or are all equal, so DeLong's interval has no "
            "width and understates the uncertainty.",
            stacklevel=2,
        )
    return normal_interval(auc, variance, level)


def delong_test(y: ArrayLike, scores_a: ArrayLike, scores_b: ArrayLike) -> AucTest:
    """Test whether two fixed scorers have the same AUC, from their scores on the same rows."""
    (pos_a, neg_a), (pos_b, neg_b) = _placements(y, scores_a), _placements(y, scores_b)
    return normal_test(*_mean_and_variance(pos_a - pos_b, neg_a - neg_b))
