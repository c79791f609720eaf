"""Wider intervals for a metric that counts a handful of hits, such as the positives in the top 10.

The usual variance comes from the sample. A model that happens to have no hit then shows no noise,
and seems surely worse than one whose tied scores earn a steady fraction of a hit. So with few hits,
or few misses, the variance that a binomial count would have is used too.
"""

import scipy  # It loads `special` at first use, which a report that is current never makes.

from aucopt.metrics.metric import Tally

# With this many hits and as many misses, the sample's own variance can be trusted.
_ENOUGH_HITS = 10


def _has_few_hits(tally: Tally, value: float) -> bool:
    share = tally.share(value)
    return tally.tries * min(share, 1 - share) < _ENOUGH_HITS


def gain_variance(tally: Tally | None, variance: float, ours: float, theirs: float) -> float:
    """Return the variance of the difference of two values, raised if either rests on few hits.

    If the models were equal, the quieter would be as noisy as the other. The variance is scaled up
    by that ratio, but not beyond the variance of one binomial count.
    """
    if tally is None or not (_has_few_hits(tally, ours) or _has_few_hits(tally, theirs)):
        return variance
    quiet, noisy = sorted(share * (1 - share) for share in map(tally.share, (ours, theirs)))
    raised = noisy / tally.tries * (1 - tally.lowest) ** 2
    if variance * noisy < raised * quiet:
        raised = variance * noisy / quiet
    return max(variance, raised)


def level_ends(
    tally: Tally | None, value: float, low: float, high: float, level: float
) -> tuple[float, float]:
    """Widen the interval of a value that rests on few hits, to cover Jeffreys' binomial one."""
    if tally is None or not _has_few_hits(tally, value):
        return low, high
    hits = tally.share(value) * tally.tries
    tails = [(1 - level) / 2, (1 + level) / 2]
    shares = scipy.special.betaincinv(hits + 0.5, tally.tries - hits + 0.5, tails)
    ends = tally.lowest + (1 - tally.lowest) * shares
    return min(low, float(ends[0])), max(high, float(ends[1]))
