"""How a stored threshold does on labelled rows: the shares of each class that it flags."""

import math
from typing import NamedTuple

import numpy as np
import scipy  # It loads `special` at first use, which a report that is current never makes.

from aucopt.core.arrays import Flags
from aucopt.metrics.scored import Scores
from aucopt.statistics.calibration import wilson
from aucopt.statistics.estimate import Estimate

# A rate within this factor of the one that was set is kept, however many rows show the gap.
_TOLERATED_FACTOR = 1.2


class Rate(NamedTuple):
    """The share of one class that a threshold flags, and the independent rows behind it."""

    share: float
    units: float

    @property
    def interval(self) -> Estimate:
        """Return the share with Wilson's 95% interval."""
        return wilson(self.share, self.units)


def flagged_shares(scored: Scores, threshold: float) -> tuple[Rate | None, Rate | None]:
    """Return a threshold's false-positive rate and its recall. A class with no row gets None."""
    classes = scored.as_classes()
    positive = classes.target.positive
    return _flagged_share(classes, ~positive, threshold), _flagged_share(
        classes, positive, threshold
    )


def _flagged_share(scored: Scores, chosen: Flags, threshold: float) -> Rate | None:
    mass = chosen * (1.0 if scored.weights is None else scored.weights)
    if not mass.any():
        return None
    mass = mass / mass.sum()
    is_flagged = scored.scores > threshold
    share = min(float(mass @ is_flagged), 1.0)
    units = 1 / float(mass @ mass)
    if scored.groups is not None and 0 < share < 1:
        # The rows of a group count for less only as far as they are flagged together.
        by_group = np.bincount(
            np.unique(scored.groups, return_inverse=True)[1], mass * (is_flagged - share)
        )
        units = min(units, share * (1 - share) / max(float(by_group @ by_group), 1e-300))
    return Rate(share, float(units))


def p_value_of_drift(now: Rate, then: Rate) -> float:
    """Test whether a rate has left the one that was set, allowing for the noise in both.

    The p-value is 1 if the two are too close to matter. The test is the exact one for two Poisson
    counts, since there may be only a few false positives.
    """
    if then.share / _TOLERATED_FACTOR <= now.share <= then.share * _TOLERATED_FACTOR:
        return 1.0
    larger, smaller = sorted((now, then), reverse=True)
    count, other_count = larger.share * larger.units, smaller.share * smaller.units
    tail = scipy.special.betainc(count, other_count + 1, larger.units / (now.units + then.units))
    return 1.0 if math.isnan(tail) else min(2 * float(tail), 1.0)
