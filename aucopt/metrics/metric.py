"""`Metric`, the base class of every measure by which a study can judge scores."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.target import Kind, Target

REPLICATES = 1000
# A function that takes how often a bootstrap resample draws each row or group, and returns the
# metric of that resample. It returns NaN if the resample has no pair.
Resampled = Callable[[Indices], float]


class Tally(NamedTuple):
    """A metric read as a share of hits among some independent `tries`.

    The metric is `lowest` with no hit, and 1 if every try is a hit.
    """

    tries: float
    lowest: float = 0.0

    def share(self, value: float) -> float:
        """Return the share of the tries that are hits, for a value of the metric."""
        return min(max((value - self.lowest) / (1 - self.lowest), 0.0), 1.0)


class Metric(ABC):
    """A measure of scores, in which higher is better. Subclass it to judge a study by your own.

    A subclass defines ``__call__(target, scores, weights)``, where `target.positive` marks the
    positive rows and `weights` may be None. Any target has `labels` and `within`, and a censored
    one `event`.

    Nothing else is required. The attributes and methods below are the rest of the interface through
    which studies, tests and reports use a metric. Each has a default, which a subclass may
    override. By default, intervals come from a bootstrap. To replace it with a formula, define
    `variance` for single fits on one test set, and `influences` for several splits or seeds.

    Attributes
    ----------
    title : str
        What reports call the metric; by default, the class's name.
    bounds : tuple of float
        The lowest and highest value, at which intervals are cut.
    curve_end : float or None
        The false-positive rate up to which a report draws its ROC curves; by default 1. With None,
        the report draws precision against recall instead.

    Examples
    --------
    >>> class Hits(Metric):
    ...     def __call__(self, target, scores, weights):
    ...         return target.positive[np.argsort(-scores)[:10]].mean()
    >>> study = compare("iris", ["logistic"], metric=Hits(), seeds=[0], progress=False)
    >>> study.summary()["metric"].tolist()
    ['Hits']
    """

    bounds = (-math.inf, math.inf)
    curve_end: float | None = 1.0

    @abstractmethod
    def __call__(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        """Return the metric's value for these scores. `weights` is None if the rows have none."""

    @property
    def name(self) -> str:
        """Return the metric's name in settings and summaries; by default, the class's name."""
        return type(self).__name__

    @property
    def key(self) -> str | None:
        """Return the name under which runs store this metric's value, or None to store none.

        The default is None, because the code of a user's metric could change between runs. A key
        must include every option that changes the value, as ``"ndcg@10"`` does.
        """
        return None

    @property
    def title(self) -> str:
        return self.name

    @property
    def short_title(self) -> str:
        """Return the metric's title without its options, for table headings and chart axes."""
        return self.title

    def check(self, kind: Kind) -> None:  # noqa: B027 (most metrics need no check)
        """Raise an error, before any fit, if the metric cannot judge this kind of target."""

    def chance(self, positive_share: float) -> float | None:
        """Return the metric's value for random scores, or None if that value is not known.

        `positive_share` is the share of the rows that are positive.
        """
        return None

    def chance_for(self, kind: Kind, positive_share: float) -> float | None:
        """Return the chance level that a report shows for this kind of target, or None if unknown.

        The default is `chance`. But within groups, or at a time horizon, the table's overall share
        of positives is not the share that counts. So if `chance` depends on that share, the default
        there is None.
        """
        depends_on_share = self.chance(0.25) != self.chance(0.75)
        if depends_on_share and (kind.is_within or kind.horizon):
            return None
        return self.chance(positive_share)

    def variance_method(self, target: Target, weighted: bool, grouped: bool) -> str:
        """Return the name that reports give the method behind `variance`, such as "bootstrap"."""
        if grouped:
            return "group bootstrap"
        return "weighted bootstrap" if weighted else "bootstrap"

    def degrees_of_freedom(
        self, target: Target, units: float, weighted: bool, grouped: bool
    ) -> float:
        """Return the degrees of freedom for a t-test of the metric on one test set.

        `units` is the effective sample size, from `independent_units`. The default is one less.
        """
        return units - 1

    def variance(
        self,
        target: Target,
        scores: Floats,
        weights: Floats | None,
        groups: Indices | None,
        subtract: Floats | None = None,
    ) -> float:
        """Return the sampling variance of the metric of `scores` on one test set.

        With `subtract`, a second model's scores for the same rows, return the variance of the
        difference between the two models. The default is a seeded bootstrap. It draws whole
        `groups` if there are any, and otherwise rows, which keep their weights.
        """
        if groups is None:
            unit = np.arange(len(scores))
        else:
            unit = np.unique(groups, return_inverse=True)[1]
        n_units = int(unit.max()) + 1
        terms = [(1.0, self.resampler(target, scores, weights, unit))]
        if subtract is not None:
            terms.append((-1.0, self.resampler(target, subtract, weights, unit)))
        return bootstrap_variance(terms, n_units)

    def influences(self, target: Target, scores: Floats, weights: Floats | None) -> Floats | None:
        """Return each row's influence on the metric, or None if there is no formula for it.

        A row's *influence* is its weight times the derivative of the metric by that weight. Over
        several splits or seeds, the variance that comes from the test rows is the sum of the
        squared influences, each averaged over the runs. With None, the default, a bootstrap through
        `resampler` gives that variance.
        """
        return None

    def _bias(
        self, target: Target, scores: Floats, weights: Floats | None, groups: Indices | None
    ) -> float:
        """Estimate how far the metric of these scores lies above the population's value.

        An interval is widened to cover the value less its bias, and a difference must be
        significant both as it stands and less its bias.
        """
        return 0.0

    def _tally(self, target: Target, units: float, n_test_sets: float) -> Tally | None:
        """Describe the metric as a count of hits, or return None if it is no such count.

        `target` is that of one test set. All the tested rows would fill `n_test_sets` such sets,
        and their effective sample size is `units`.
        """
        return None

    def _needed_pairs(self, target: Target, weights: Floats | None) -> Pairs:
        """Return the pairs of rows that the metric compares, of which it needs at least one."""
        return target.pairs(weights)

    def independent_units(
        self, target: Target, weights: Floats | None, groups: Indices | None
    ) -> float:
        """Return the effective sample size behind the metric. Below 10, there is no interval.

        A *unit* is one independent observation: a row, or a whole group if `groups` marks rows that
        depend on each other. The default counts the units on the scarcer side of the pairs, such as
        the positives, by Kish's formula for unequal weights.
        """
        return self._needed_pairs(target, weights).independent_units(groups)

    def level_interval(
        self, value: float, low: float, high: float, units: float, level: float
    ) -> tuple[float, float]:
        """Adjust the confidence interval of one model's value of the metric, and return its ends.

        `low` and `high` are the ends of the usual symmetric interval around `value`. `units` is the
        effective sample size, and `level` the coverage, such as 0.95. Override this where the
        symmetric interval is poor, as it is near a bound. It is not called for a difference between
        models.

        The default keeps the interval, but returns two NaNs if the interval has no width.
        """
        return (low, high) if low < high else (math.nan, math.nan)

    def resampler(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        """Return a function that computes the metric on one bootstrap resample of the rows.

        The bootstrap draws *units*, which are rows or whole groups, and `unit` gives each row's
        number among them. The function takes how many times each unit was drawn. It returns NaN
        if the resample cannot be measured, and the bootstrap then draws another.

        The default repeats the drawn rows and calls the metric. Override it to do shared work, such
        as sorting, only once.
        """
        draws_whole_groups = _keeps_groups_whole(unit, target.within)

        def measure_resample(draws: Indices) -> float:
            counts = draws[unit]
            rows = np.repeat(np.arange(len(scores)), counts)
            drawn = target.take(rows)
            drawn_weights = None if weights is None else weights[rows]
            if draws_whole_groups:
                # A group that is drawn twice becomes two groups, so that its copies make no pairs.
                copy = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
                names = drawn.within * counts.max() + copy
                drawn = replace(drawn, within=np.unique(names, return_inverse=True)[1])
            if not self._needed_pairs(drawn, drawn_weights).exist:
                return math.nan
            return self(drawn, scores[rows], drawn_weights)

        return measure_resample


def _keeps_groups_whole(unit: Indices, within: Indices | None) -> bool:
    """Tell whether the rows are grouped, and a bootstrap draws each group's rows together."""
    if within is None:
        return False
    n_combinations = np.unique(np.stack([within, unit]), axis=1).shape[1]
    return n_combinations == len(np.unique(within))


def bootstrap_variance(
    terms: Sequence[tuple[float, Resampled]], n_units: int, count: int = REPLICATES
) -> float:
    """Return the bootstrap variance of a weighted sum of metrics, such as a difference of two.

    Each term is a factor and a function from `Metric.resampler`. All terms see the same seeded
    resamples of `n_units` rows or groups. Return NaN if too few resamples can be measured.
    """
    rng = np.random.default_rng(0)
    replicates: list[float] = []
    for _ in range(20 * count):
        draws = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
        value = sum(factor * resampled(draws) for factor, resampled in terms)
        if not np.isnan(value):
            replicates.append(value)
        if len(replicates) == count:
            # Resampling n units shrinks a variance by (n − 1)/n, which matters with few groups.
            return float(np.var(replicates, ddof=1)) * n_units / (n_units - 1)
    return math.nan
