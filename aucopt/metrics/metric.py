"""What a study may ask of the metric that judges it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.target import Kind, Target

REPLICATES = 1000
# From how often each row or group is drawn, to the metric of that resample; NaN if it has no pair.
Resampled = Callable[[Indices], float]


class Metric(ABC):
    """A measure of scores, in which higher is better. Subclass it to judge a study by your own.

    A subclass defines ``__call__(target, scores, weights)``, where `target.positive` marks the
    positive rows and `weights` may be None. Any target has `labels` and `within`, and a censored
    one `event`. Intervals on a single test set come from a bootstrap, unless it defines `variance`.

    Attributes
    ----------
    title : str
        What reports call it; by default, the class's name.
    bounds : tuple of float
        The lowest and highest value, at which intervals are cut.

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
    # The false-positive rate up to which a report draws ROC curves; None for precision and recall.
    curve_end: float | None = 1.0

    @abstractmethod
    def __call__(self, target: Target, scores: Floats, weights: Floats | None) -> float: ...

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def key(self) -> str | None:
        """The name under which records may keep its figures. None, if its code could change."""
        return None

    @property
    def title(self) -> str:
        return self.name

    @property
    def short_title(self) -> str:
        return self.title

    def check(self, kind: Kind) -> None:  # noqa: B027 (most metrics need no check)
        """Raise, before any fit, if it cannot judge that kind of pair."""

    def chance(self, positive_share: float) -> float | None:
        """The value of scores that know nothing, if that is known."""
        return None

    def chance_for(self, kind: Kind, positive_share: float) -> float | None:
        """Within groups, or at a horizon, another share of positives counts."""
        depends = self.chance(0.25) != self.chance(0.75)
        return None if depends and (kind.is_within or kind.horizon) else self.chance(positive_share)

    def variance_method(self, target: Target, weighted: bool, grouped: bool) -> str:
        if grouped:
            return "group bootstrap"
        return "weighted bootstrap" if weighted else "bootstrap"

    def degrees_of_freedom(
        self, target: Target, units: float, weighted: bool, grouped: bool
    ) -> float:
        return units - 1

    def variance(
        self,
        target: Target,
        scores: Floats,
        weights: Floats | None,
        groups: Indices | None,
        subtract: Floats | None = None,
    ) -> float:
        """Of the metric of `scores`, less that of `subtract`, over seeded resamples.

        Whole groups are drawn if there are any, and otherwise rows, which keep their weights.
        """
        unit = (
            np.arange(len(scores)) if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        n_units = int(unit.max()) + 1
        vectors = [scores] if subtract is None else [scores, subtract]
        sides = [self.resampler(target, vector, weights, unit) for vector in vectors]
        return bootstrap_variance(list(zip((1.0, -1.0), sides, strict=False)), n_units)

    def influences(self, target: Target, scores: Floats, weights: Floats | None) -> Floats | None:
        """How much each row moves the metric: its weight times the derivative by that weight."""
        return None

    def _pairs(self, target: Target, weights: Floats | None) -> Pairs:
        """Those that it rests on. Rows that make none cannot be measured."""
        return target.pairs(weights)

    def independent_units(
        self, target: Target, weights: Floats | None, groups: Indices | None
    ) -> float:
        return self._pairs(target, weights).independent_units(groups)

    def level_interval(
        self, value: float, low: float, high: float, units: float, level: float
    ) -> tuple[float, float]:
        """The interval of its own level, from the usual one. With no spread there is none."""
        return (low, high) if low < high else (math.nan, math.nan)

    def resampler(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        within = target.within
        are_whole = within is not None and len(
            np.unique(np.stack([within, unit]), axis=1).T
        ) == len(np.unique(within))

        def value(draws: Indices) -> float:
            counts = draws[unit]
            rows = np.repeat(np.arange(len(scores)), counts)
            drawn, mass = target.take(rows), None if weights is None else weights[rows]
            if are_whole:  # A group that is drawn twice is two groups.
                copy = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
                names = drawn.within * counts.max() + copy
                drawn = replace(drawn, within=np.unique(names, return_inverse=True)[1])
            return self(drawn, scores[rows], mass) if self._pairs(drawn, mass).exist else math.nan

        return value


def bootstrap_variance(
    terms: Sequence[tuple[float, Resampled]], n_units: int, count: int = REPLICATES
) -> float:
    """Of a sum of metrics, each times its factor, over seeded resamples that they share."""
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
