"""The tests behind a report. docs/statistics.md explains when each applies."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from aucopt.core.arrays import Floats

ALPHA = 0.05


@dataclass(frozen=True)
class Difference:
    """An estimate with its 95% interval and two-sided p-value, NaN where none can be had."""

    estimate: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan


def corrected_t_test(differences: Floats, test_to_train: float) -> Difference:
    """Nadeau and Bengio's test for paired differences on overlapping splits."""
    count, mean = len(differences), float(differences.mean())
    if np.ptp(differences) < 1e-12:
        # With no spread to measure noise by, only "no difference at all" can be said.
        return Difference(0.0, 0.0, 0.0, 1.0) if abs(mean) < 1e-12 else Difference(mean)
    error = math.sqrt((1 / count + test_to_train) * differences.var(ddof=1))
    margin = float(special.stdtrit(count - 1, 1 - ALPHA / 2)) * error
    p_value = 2 * float(special.stdtr(count - 1, -abs(mean) / error))
    return Difference(mean, mean - margin, mean + margin, p_value)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. A NaN is no test, and stays NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def midranks(values: Floats) -> Floats:
    """Ranks from 1, smallest first; values equal but for rounding share their mean rank."""
    _, level, counts = np.unique(values.round(12), return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[level]


def friedman(ranks: Floats) -> float:
    """The p-value for a table of ranks, datasets by methods, corrected for ties."""
    n_methods = ranks.shape[1]
    centred = ranks - (n_methods + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (n_methods - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(special.chdtrc(n_methods - 1, statistic))


def wilcoxon(differences: Floats) -> float:
    """The exact two-sided p-value of the signed-rank test, with ties; zeros are dropped."""
    differences = differences[np.abs(differences) > 1e-12]
    doubled = (2 * midranks(np.abs(differences))).astype(int)
    chances = np.zeros(doubled.sum() + 1)
    chances[0] = 1.0
    for rank in doubled:
        chances = (chances + np.roll(chances, rank)) / 2
    smaller = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))
