"""Statistics that check predicted probabilities against the observed outcomes."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy import special

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.statistics.estimate import ALPHA, Estimate

Z = NormalDist().inv_cdf(1 - ALPHA / 2)


def wilson(rate: float, units: float) -> Estimate:
    """Return Wilson's 95% interval for a rate that was observed on a sample of size `units`.

    Unlike the normal interval, Wilson's holds also when there are few positives or none.
    """
    if not units > 0:
        return Estimate(rate)
    pull = Z**2 / units
    middle = (rate + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Estimate(rate, max(middle - margin, 0.0), min(middle + margin, 1.0))


def effective_units(n_rows: int, weights: Floats | None, groups: Indices | None) -> float:
    """Return Kish's effective sample size, counting each group of rows as one observation.

    Without `groups`, each row is an observation.
    """
    mass: Any = np.ones(n_rows) if weights is None else weights
    if groups is not None:
        mass = np.bincount(np.unique(groups, return_inverse=True)[1], mass)
    return float(mass.sum() ** 2 / (mass @ mass)) if mass.any() else 0.0


def calibration_slope(
    positive: Flags, probability: Floats, weights: Floats | None, groups: Indices | None
) -> tuple[float, float] | None:
    """Return the calibration slope of predicted probabilities, and its sandwich variance.

    The slope is that of a logistic regression of the labels on the predicted log-odds, fitted by
    Newton's method. A slope of 1 is right, and below 1 the probabilities are too extreme. Return
    None if the fit has no optimum, as when the classes do not overlap.
    """
    weights = np.ones(len(positive)) if weights is None else weights / weights.max()
    log_odds = special.logit(probability.clip(1e-6, 1 - 1e-6))
    pos, neg = log_odds[positive & (weights > 0)], log_odds[~positive & (weights > 0)]
    if not (len(pos) and len(neg) and pos.min() < neg.max() and neg.min() < pos.max()):
        return None
    design = np.stack([np.ones(len(log_odds)), log_odds - log_odds.mean()])
    coef = np.array([special.logit(np.average(positive, weights=weights)), 0.0])
    for _ in range(100):
        chance = special.expit(coef @ design)
        terms = design * (weights * (positive - chance))
        inverse = np.linalg.pinv((design * (weights * chance * (1 - chance))) @ design.T)
        step = inverse @ terms.sum(axis=1)
        change = np.abs(step @ design).max()
        if change < 1e-9:
            influence = inverse[1] @ terms
            if groups is not None:
                influence = np.bincount(np.unique(groups, return_inverse=True)[1], influence)
            return float(coef[1]), float(influence @ influence)
        coef += step * min(1, 4 / change)
    return None
