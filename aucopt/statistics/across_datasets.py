"""Tests that compare methods over many datasets, with each dataset as one observation."""

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.statistics.estimate import ALPHA, NOISE, Estimate


def midranks(values: Floats) -> Floats:
    """Rank values from 1 for the smallest. Values equal but for rounding share their mean rank."""
    from scipy import stats

    return stats.rankdata(values.round(12), axis=-1)


def friedman(table: Floats) -> float:
    """Return the p-value of Friedman's test that all methods rank alike over the datasets.

    `table` has a row for each dataset and a column for each method.
    """
    from scipy import stats

    table = table.round(12)
    if not np.ptp(table, axis=1).any():
        return 1.0
    if table.shape[1] == 2:
        # SciPy needs three methods. For two, Friedman's test is the sign test.
        signs = np.sign(table[:, 0] - table[:, 1])
        return float(stats.binomtest(int((signs > 0).sum()), np.count_nonzero(signs)).pvalue)
    return float(stats.friedmanchisquare(*table.T).pvalue)


def wilcoxon(gains: Floats) -> float:
    """Return the two-sided p-value of Wilcoxon's signed-rank test, leaving out gains of zero."""
    from scipy import stats

    gains = gains[np.abs(gains) > NOISE].round(12)
    return float(stats.wilcoxon(gains).pvalue) if len(gains) > 1 else 1.0


def typical_gain(gains: Floats) -> Estimate:
    """Return the Hodges-Lehmann estimate of a gain over datasets, with its interval and p-value.

    The estimate is the median of the means of every two gains. The interval and the p-value are
    those of Wilcoxon's signed-rank test.
    """
    count = len(gains)
    means = np.sort(((gains[:, None] + gains) / 2)[np.triu_indices(count)])
    # SciPy does not expose the quantiles of the signed-rank sum, so its distribution is built here.
    chances = np.zeros(len(means) + 1)
    chances[0] = 1.0
    for rank in range(1, count + 1):
        chances = (chances + np.roll(chances, rank)) / 2
    outside = int(np.searchsorted(np.cumsum(chances), ALPHA / 2, "right"))
    low, high = (means[outside - 1], means[-outside]) if outside else (np.nan, np.nan)
    return Estimate(float(np.median(means)), float(low), float(high), wilcoxon(gains))
