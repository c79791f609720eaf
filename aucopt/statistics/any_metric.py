"""The public functions `interval` and `paired_test`, which work with any metric."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.errors import InputError, check_number, listing
from aucopt.core.tensors import takes_tensors
from aucopt.metrics.choice import as_metric
from aucopt.metrics.delong import AucTest, quantile, tested_difference
from aucopt.metrics.inputs import finite_scores, in_own_order
from aucopt.metrics.many import columns_of, too_rare_columns
from aucopt.metrics.targets import group_numbers, pairs_of
from aucopt.pairs.pairs import FEWEST_UNITS, MANY_GROUPS
from aucopt.pairs.target import OrderedTarget, Target
from aucopt.statistics.estimate import nearest_to_zero
from aucopt.statistics.few_hits import gain_variance, level_ends


@dataclass(frozen=True)
class Measured:
    """The result of `interval`: a metric's value, its confidence interval and its variance."""

    value: float
    low: float
    high: float
    variance: float


@takes_tensors
def interval(
    y: Any,
    scores: ArrayLike,
    metric: Any,
    *,
    event: ArrayLike | None = None,
    within: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    level: float = 0.95,
) -> Measured:
    """Return any metric of a model's scores, with its confidence interval.

    Parameters
    ----------
    y, scores, event, within, cluster, sample_weight, level
        As for `concordance`, or with a column of scores for each class or label as for `roc_auc`.
        Durations count in days.
    metric : str, dict or Metric
        A name, or a dict of `name` and options, such as ``{"name": "uno", "tau": 60}``.

    Returns
    -------
    Measured
        With `value`, `low`, `high` and `variance`. With under 10 independent rows on one side of
        the pairs, the ends are NaN.

    Examples
    --------
    >>> y = np.arange(200) % 4 == 0
    >>> found = interval(y, np.arange(200) % 7 + 3 * y, {"name": "recall_at_fpr", "max_fpr": 0.05})
    >>> found.value, found.low < 0.42 < found.high
    (0.42, True)
    """
    check_number("level", level, below=1)
    found = _Measurement(y, [scores], metric, event, within, cluster, sample_weight)
    value = found.values[0]
    margin = math.nan
    if found.units >= FEWEST_UNITS:
        margin = quantile((1 + level) / 2, found.freedom + 1) * math.sqrt(found.variance)
    ends = found.metric.level_interval(value, value - margin, value + margin, found.units, level)
    if not math.isnan(ends[0]):
        low, high = level_ends(found.tally, value, *ends, level)
        ends = low - max(found.bias, 0), high - min(found.bias, 0)
    low, high = np.clip(ends, *found.metric.bounds).tolist()
    return Measured(value, low, high, found.variance)


@takes_tensors
def paired_test(
    y: Any,
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    metric: Any,
    *,
    event: ArrayLike | None = None,
    within: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> AucTest:
    """Test whether two fixed models are equal in a metric, from their scores on the same rows.

    Parameters
    ----------
    y, scores_a, scores_b, metric, event, within, cluster, sample_weight
        As for `interval`.

    Returns
    -------
    AucTest
        With `difference` (a minus b), its `variance`, `z` and the two-sided `p_value`. The last
        two allow for the metric's bias with few positives.

    Examples
    --------
    >>> y, user = np.arange(400) % 5 == 0, np.arange(400) // 10
    >>> paired_test(y, y, np.arange(400) % 7, "ndcg", within=user).p_value < 0.001
    True
    """
    found = _Measurement(y, [scores_a, scores_b], metric, event, within, cluster, sample_weight)
    difference = found.values[0] - found.values[1]
    variance = gain_variance(found.tally, found.variance, *found.values)
    least = nearest_to_zero(difference, found.bias)
    test = tested_difference(least, variance, found.units, found.freedom + 1)
    return replace(test, difference=difference)


class _Measurement:
    """A metric's value for one or two models on the same rows, with what a t-test needs.

    `variance` and `bias` are those of the single value, or of the difference of the two. `units` is
    the effective sample size, and `freedom` the degrees of freedom.
    """

    def __init__(
        self,
        y: Any,
        scores: list[Any],
        metric: Any,
        event: Any,
        within: Any,
        cluster: Any,
        sample_weight: Any,
    ) -> None:
        self.metric = metric = as_metric(metric)
        if np.asarray(y).dtype.kind == "m":
            # Durations count in days, as they do when a table is read.
            y = np.asarray(y) / np.timedelta64(1, "D")
        target: Target
        if columns := columns_of(y, scores[0], sample_weight):
            if event is not None or within is not None:
                raise InputError(
                    "event and within need one score in each row, and not a matrix of scores."
                )
            target, weights = columns.target, columns.weights
            scores = [columns.checked(own) for own in scores]
        else:
            target, weights = pairs_of(y, event, within, sample_weight)
            scores = [finite_scores(own, len(target.labels)) for own in scores]
            values = np.asarray(in_own_order(y))
            if metric.name == "ndcg" and event is None and values.dtype.kind in "iuf":
                # NDCG takes the values as gains, so even two values must not become 0 and 1.
                target = OrderedTarget(values.astype(float), within=target.within)
        metric.check(target.kind)
        groups = None if cluster is None else group_numbers(cluster, len(scores[0]), "cluster")

        self.values = [float(metric(target, own, weights)) for own in scores]
        self.units = metric.independent_units(target, weights, groups)
        self.freedom = metric.degrees_of_freedom(
            target, self.units, weights is not None, groups is not None
        )
        if target.within is not None:
            n_groups = len(np.unique(target.within))
            if n_groups >= MANY_GROUPS:
                self.freedom = min(self.freedom, n_groups - 1)

        self.variance, self.bias, self.tally = math.nan, 0.0, None
        if self.units >= FEWEST_UNITS:
            ours, *theirs = (metric._bias(target, own, weights, groups) for own in scores)
            self.bias = ours - sum(theirs)
            self.tally = metric._tally(target, self.units, 1)
            self.variance = metric.variance(target, scores[0], weights, groups, *scores[1:])
        elif columns and (rare := too_rare_columns(target, weights, groups)):
            warnings.warn(
                f"There are too few independent rows of {listing(columns.names[k] for k in rare)}, "
                "so the mean's interval and p-value are NaN. The rest can be tested alone.",
                stacklevel=4,
            )
        else:
            warnings.warn(
                f"One side of the pairs has only {self.units:.0f} independent rows or clusters. "
                f"Below {FEWEST_UNITS}, no interval or p-value keeps its error rate, so they are "
                "NaN.",
                stacklevel=4,
            )
