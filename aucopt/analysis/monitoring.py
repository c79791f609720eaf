"""Checking a stored model on later rows: what has shifted, and how well the model still ranks."""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from aucopt.analysis.calibration import CalibrationCheck, checked_reviews
from aucopt.analysis.paired_runs import p_values_of
from aucopt.core.arrays import Flags
from aucopt.core.privacy import FEWEST_SHOWN
from aucopt.data.names import folded
from aucopt.metrics.builtin import AUC, Auc
from aucopt.metrics.choice import metric_of
from aucopt.metrics.measures.auc_at import AucAt
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.models.later_rows import LaterRows, training_of
from aucopt.models.model import Model
from aucopt.models.training_spread import Spread, Training, highest
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.records.reviews import review
from aucopt.statistics import by_class
from aucopt.statistics.changes import change, fall, levels_by_segment
from aucopt.statistics.estimate import Estimate, holm, verdict
from aucopt.statistics.intervals import tested
from aucopt.statistics.thresholds import Rate, flagged_shares, p_value_of_drift
from aucopt.statistics.trials import Trial

# Besides "period" and "segment", a slice is `by` one of these.
ALL = "all"
POOLED = "pooled"
# Chance alone gives a stability index of about (bands − 1)/rows, which must stay well below 0.1.
FEWEST_ROWS_FOR_SHIFT = 200
# By chance, the index times the number of independent rows is about 9, and hardly ever this.
_BEYOND_CHANCE = 50
# A threshold's rate is judged on all rows, since any fall, and in the latest period. Together those
# tests should raise a false alarm less often than one in twenty times.
_RATE_LEVEL = 0.01

_Figure = TypeVar("_Figure")


@dataclass(frozen=True)
class Past:
    """What a monitored model's later rows are compared with: its training data and test metric."""

    # How the scores and each column were distributed.
    training: Training
    metric: Metric
    # The model's test metric when it was made.
    level: Estimate | None
    # The name of the segment column, and the metric in each of its segments.
    segment: str | None
    segments: dict[str, Estimate]


@dataclass(frozen=True)
class Slice:
    """A model's figures on some of the monitored rows, such as one period or one segment.

    A slice `by` `ALL` has every row. Two slices `by` `POOLED` have the periods before and after a
    fall in the metric. The figures that need labels are None if there are no labels.
    """

    by: str
    name: str
    rows: int
    # The population stability index (PSI) of the scores, against those in training.
    shift: float
    positives: int | None = None
    # The metric on these rows, and the earlier figure that it is compared with.
    level: Estimate | None = None
    then: Estimate | None = None
    calibration: CalibrationCheck | None = None
    adjusted_p: float = math.nan
    # The number of groups among the rows, if some rows belong together.
    units: int | None = None
    # The shares of the negatives and of the positives that the model's threshold flags.
    false_positives: Rate | None = None
    recall: Rate | None = None
    # The adjusted p-value of a change in the false-positive rate that the threshold was set for.
    rate_p: float = math.nan
    # The classes or labels that the metric leaves out, as they have no pair here or had none then.
    left_out: tuple[str, ...] = ()

    @property
    def has_lost_its_rate(self) -> bool:
        """Tell whether the threshold detectably misses the false-positive rate it was set for."""
        return self.rate_p < _RATE_LEVEL

    def can_tell(self, index: float) -> bool:
        """Tell whether these rows are enough to read a stability index of this size.

        The rows of one group count as one. A few groups can still show a shift far beyond chance.
        """
        if self.rows < FEWEST_ROWS_FOR_SHIFT:
            return False
        units = self.rows if self.units is None else self.units
        return units >= FEWEST_ROWS_FOR_SHIFT or index >= _BEYOND_CHANCE / units

    @property
    def change(self) -> Estimate | None:
        """Return the model's metric now minus its metric when it was made, if both are known."""
        return change(self.level, self.then) if self.level and self.then else None

    @property
    def verdict(self) -> str:
        """Return the result of testing the change in the model's metric, such as "worse"."""
        return verdict(self.change, self.adjusted_p)

    @property
    def why_not_tested(self) -> str:
        """Return why a monitored model's change in metric was not tested, or "" if it was."""
        if self.verdict != "not tested":
            return ""
        if self.level is None:
            return "its rows with a label make no pair to rank"
        if self.level.units is not None:
            return f"one side of the pairs has fewer than {FEWEST_UNITS} independent rows"
        if self.left_out and self.then is None:
            return "the model has no earlier figure for the classes or labels that are left"
        whose = "this segment" if self.by == "segment" else "when it was made"
        return f"the model has no tested figure from {whose}"


def _of_segment(by_segment: dict[str, _Figure], name: str) -> _Figure | None:
    """Return a segment's earlier figure, although its name may now be in another letter case."""
    alike = [known for known in by_segment if folded(known) == folded(name)]
    return by_segment.get(alike[0] if len(alike) == 1 else name)


def past_of(model: Model, reference: LaterRows | None) -> Past | None:
    """Collect the earlier figures that monitoring compares a model's new rows with.

    Rows given as a `reference` replace the training rows' distributions. If they have labels, they
    also supply the metric by segment where the model lacks it. The result is None if the model
    remembers no distributions and there is no reference.
    """
    metric, level = _stored_test_figure(model)
    column = model.roles.get("segment")
    by_segment = model.origin.get("segments", {})
    training = model.training if reference is None else training_of(reference)
    if reference is not None and reference.facts.relations.segments.get("segment"):
        reference_column, values = reference.facts.relations.segments["segment"]
        if folded(reference_column) != folded(column) or not by_segment:
            by_segment = {}
            if labelled := reference.labelled:
                by_segment = levels_by_segment(metric, [[labelled]], values.categories)
        column = reference_column
    if training is None:
        return None
    segments = {name: Estimate(*figures) for name, figures in by_segment.items()}
    return Past(training, metric, level, column, segments)


def _stored_test_figure(model: Model) -> tuple[Metric, Estimate | None]:
    """Return the metric of a model's study, and the model's test value of it, if one is stored."""
    kind = model.pair_kind
    metric: Metric
    if stored := model.origin.get("metric"):
        metric = metric_of(stored["keys"])
        if metric == AucAt():
            metric = AucAt(kind.horizon)
        value, interval = stored["test"], stored["interval"] or {}
    else:
        metric = Auc(kind.title)
        value, interval = model.origin.get("test_auc"), model.origin.get("test_interval") or {}
    if value is None:
        return metric, None
    return metric, Estimate(value, interval.get("low", math.nan), interval.get("high", math.nan))


def slices(model: Model, past: Past, later: LaterRows) -> list[Slice]:
    """Measure a model on all the monitored rows, and in each period and segment.

    The slice of all rows comes first, and is tested by itself. Holm's adjustment covers the periods
    and segments together. If the metric fell at some period, the rows before and after come last.
    """
    slicer = _Slicer(model, past, later)
    whole = slicer.measure(ALL, "all rows", np.ones(len(later.scores), bool))
    parts = []
    for kind, (_, values) in later.facts.relations.segments.items():
        for name in values.categories:
            parts.append(slicer.measure(kind, name, np.asarray(values == name)))
    raw = p_values_of(part.change for part in [whole, *parts])
    adjusted = [raw[0], *holm(raw[1:])]
    of_rates = [whole.rate_p, *holm(np.array([part.rate_p for part in parts]))]
    found = [
        replace(part, adjusted_p=float(p_value), rate_p=float(rate_p))
        for part, p_value, rate_p in zip([whole, *parts], adjusted, of_rates, strict=True)
    ]
    return found + slicer.before_and_after_a_fall()


class _Slicer:
    """Measures one model on subsets of the monitored rows."""

    def __init__(self, model: Model, past: Past, later: LaterRows) -> None:
        self._model = model
        self._past = past
        self._weights = later.facts.weights
        self._linked = later.facts.relations.linked
        self._segments = later.facts.relations.segments
        self._labelled = later.labelled
        self._scores = highest(later.scores)

    def measure(self, by: str, name: str, inside: Flags) -> Slice:
        """Return a model's score shift, metric and calibration on the monitored rows `inside`.

        Without labels, only the shift is measured.
        """
        spread, then = self._earlier_figures(by, name)
        weights = None if self._weights is None else self._weights[inside]
        shift = spread.shift(self._scores[inside], weights) if spread else math.nan
        units = None if self._linked is None else len(pd.unique(self._linked[inside]))
        part = Slice(by, str(name), int(inside.sum()), shift, then=then, units=units)
        if self._labelled is None:
            return part
        scored = self._labelled.take(inside[self._labelled.rows])
        part = replace(part, positives=scored.as_classes().target.n_positive)
        if _can_judge_classes(self._model, scored):
            part = self._with_calibration_and_rates(part, scored)
        metric = self._past.metric
        if scored.target.has_many_scores and scored.suits(metric):
            part, scored = self._on_the_same_classes(part, scored)
        level = tested(metric, [Trial([scored])]).estimate if scored.suits(metric) else None
        return replace(part, level=level)

    def _with_calibration_and_rates(self, part: Slice, scored: Scores) -> Slice:
        """Add to a slice how well the model's probabilities and its threshold do on its rows."""
        model = self._model
        assert model.threshold is not None
        check = checked_reviews([review(scored, model.probability(scored.scores), "")])
        false_positives, recall = flagged_shares(scored, model.threshold)
        part = replace(part, calibration=check, false_positives=false_positives, recall=recall)
        # A segment's own rate may always have differed from the overall one.
        if (was := model.threshold_rate) and false_positives and part.by != "segment":
            then = Rate(was["rate"], was["negatives"])
            part = replace(part, rate_p=p_value_of_drift(false_positives, then))
        return part

    def _on_the_same_classes(self, part: Slice, scored: Scores) -> tuple[Slice, Scores]:
        """Narrow a slice's earlier figure and its rows to the classes or labels that both have."""
        figures = None if part.by == "segment" else self._model.origin.get("by_class")
        kept = by_class.measurable(scored)
        if figures:
            kept &= by_class.measured_then(figures)
        if kept.all():
            return part, scored
        names = np.array(self._model.order, object)
        scored = by_class.only(scored, kept)
        then = None
        if figures and part.then and scored.suits(self._past.metric):
            value = by_class.mean_then(figures, scored, kept)
            # At worst, all the noise of the full mean came from those that are kept.
            reach = (part.then.high - part.then.low) / 2 / kept.mean()
            then = Estimate(value, value - reach, value + reach)
        return replace(part, then=then, left_out=tuple(names[~kept])), scored

    def _earlier_figures(self, by: str, name: str) -> tuple[Spread | None, Estimate | None]:
        """Return the earlier score distribution and metric to compare monitored rows with.

        A segment is compared with its own past, and gets None for whatever is not known of that.
        """
        past = self._past
        if by != "segment":
            return past.training.scores, past.level
        # Scores within a segment have another distribution than overall, and rank less well. So a
        # segment can only be compared with its own past.
        column, _ = self._segments["segment"]
        if folded(column) != folded(past.segment):
            return None, None
        return _of_segment(past.training.segments, name), _of_segment(past.segments, name)

    def before_and_after_a_fall(self) -> list[Slice]:
        """Measure the periods before and after a significant fall in the metric, if any."""
        labelled, metric = self._labelled, self._past.metric
        if not (self._segments.get("period") and labelled and labelled.suits(metric)):
            return []
        fallen = fall(metric, [[labelled]])
        if fallen is None:
            return []
        _, periods = self._segments["period"]
        is_late = periods.codes >= fallen.period
        first_late = periods.categories[fallen.period]
        # The cut was picked by looking, so the p-values allow for every possible cut.
        n_cuts = len(periods.categories) - 1
        found = []
        for name, inside in (
            (f"before {first_late}", ~is_late),
            (f"from {first_late} on", is_late),
        ):
            part = self.measure(POOLED, name, inside)
            p_value = part.change.p_value * n_cuts if part.change else math.nan
            adjusted_p, rate_p = np.minimum([p_value, part.rate_p * n_cuts], 1).tolist()
            found.append(replace(part, adjusted_p=adjusted_p, rate_p=rate_p))
        return found


def _can_judge_classes(model: Model, scored: Scores) -> bool:
    """Tell whether a model has probabilities and a threshold, and some rows can judge them."""
    kind = model.pair_kind
    has_weight = len(scored.rows) > 0 and (scored.weights is None or scored.weights.any())
    if not has_weight or not kind.has_probabilities:
        return False
    # Rows that were all followed for less than the horizon say nothing of the risk by then.
    return not kind.horizon or bool(scored.target.labels.max() >= kind.horizon)


def slices_frame(found: list[Slice], metric: Metric) -> pd.DataFrame:
    """Tabulate a monitored model's figures on all rows, and in each period and segment."""
    lines = []
    for part in found:
        line = {"by": part.by, "segment": part.name, "rows": part.rows, "stability": part.shift}
        if part.positives is not None:
            line |= _columns_that_need_labels(part, metric)
        lines.append(line)
    return pd.DataFrame(lines)


def _columns_that_need_labels(part: Slice, metric: Metric) -> dict[str, object]:
    figure = "auc" if metric == AUC else "metric"
    check = part.calibration
    return {
        "positives": part.positives,
        "measure": metric.title,
        **_interval_columns(figure, part.level),
        f"{figure}_then": part.then.estimate if part.then else math.nan,
        **_interval_columns("change", part.change),
        "p_holm": part.adjusted_p,
        "verdict": part.verdict,
        "reason": part.why_not_tested,
        "expected": check.expected if check else math.nan,
        **_interval_columns("observed", check.observed if check else None),
        **_interval_columns("slope", check.slope if check else None),
        "calibration": check.verdict if check else "not tested",
        **_interval_columns("fpr", _interval_of(part.false_positives)),
        **_interval_columns("recall", _interval_of(part.recall)),
    }


def _interval_of(rate: Rate | None) -> Estimate | None:
    return rate.interval if rate else None


def _interval_columns(name: str, estimate: Estimate | None) -> dict[str, float]:
    estimate = estimate or Estimate(math.nan)
    return {name: estimate.estimate, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def columns_frame(model: Model, training: Training, later: LaterRows) -> pd.DataFrame:
    """Tabulate how far each of a model's columns has shifted since training, most shifted first."""
    weights = later.facts.weights
    lines = []
    for name, spread in zip(model.columns, training.columns, strict=True):
        values = later.features[name].values
        # The last share of each distribution is that of the missing values.
        before, now = spread.compared(values, weights)
        new_levels = [] if spread.levels is None else spread.new_levels(values)
        shown_levels, rows_in_new = [], 0
        if new_levels:
            counts = values.value_counts()
            # A rare category could point to a person, so it is counted but not named.
            shown_levels = [level for level in new_levels if counts[level] >= FEWEST_SHOWN]
            rows_in_new = int(values.isin(new_levels).sum())
        shift = spread.shift(values, weights)
        lines.append([name, shift, before[-1], now[-1], shown_levels, rows_in_new])
    columns = ["column", "stability", "missing_before", "missing_now"]
    columns += ["new_categories", "rows_in_new"]
    frame = pd.DataFrame(lines, columns=columns)
    return frame.sort_values("stability", ascending=False, kind="stable", ignore_index=True)
