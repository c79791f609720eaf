"""How a stored threshold does on labelled rows: the shares of each class that it flags."""

import math
from typing import Any, NamedTuple

import scipy  # It loads `special` at first use, which a report that is current never makes.

from aucopt.core.arrays import Flags
from aucopt.metrics.scored import Scores
from aucopt.statistics.calibration import effective_units, wilson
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
    mass: Any = chosen * (1.0 if scored.weights is None else scored.weights)
    if not mass.any():
        return None
    share = min(float(mass @ (scored.scores > threshold) / mass.sum()), 1.0)
    return Rate(share, effective_units(len(mass), mass, scored.groups))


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
