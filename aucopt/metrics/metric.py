"""What a study may ask of the metric that judges it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.pairs.kind import Kind
from aucopt.pairs.target import Target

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
        sides = [self._resampled(target, vector, weights, unit) for vector in vectors]
        rng = np.random.default_rng(0)
        replicates: list[float] = []
        for _ in range(20 * REPLICATES):
            draws = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
            first, *rest = (side(draws) for side in sides)
            if not np.isnan(first):
                replicates.append(first - sum(rest))
            if len(replicates) == REPLICATES:
                # Resampling n units shrinks a variance by (n − 1)/n, which matters with few groups.
                return float(np.var(replicates, ddof=1)) * n_units / (n_units - 1)
        return math.nan

    def _resampled(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        def value(draws: Indices) -> float:
            rows = np.repeat(np.arange(len(scores)), draws[unit])
            drawn, mass = target.take(rows), None if weights is None else weights[rows]
            return self(drawn, scores[rows], mass) if drawn.pairs(mass).exist else math.nan

        return value
