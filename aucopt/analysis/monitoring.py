"""A stored model on later rows: what has shifted and, with labels, how well it still does."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from aucopt.analysis.calibration import CalibrationCheck, checked_reviews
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
from aucopt.statistics.changes import change, fall, levels_by_segment
from aucopt.statistics.estimate import Estimate, holm, verdict
from aucopt.statistics.intervals import Trial, tested

ALL = "all"
# Chance alone gives an index of about (bands − 1)/rows, which must stay well below 0.1.
FEWEST_ROWS_FOR_SHIFT = 200


POOLED = "pooled"


@dataclass(frozen=True)
class Past:
    """What later rows are compared with. `segments` has the figure by the column `segment`."""

    training: Training
    metric: Metric
    level: Estimate | None
    segment: str | None
    segments: dict[str, Estimate]


@dataclass(frozen=True)
class Slice:
    """All rows, one period or segment, or the periods before or after a fall, which are `pooled`.

    The figures that need labels are None without them. `then` is the level that `change` is from.
    """

    by: str
    name: str
    rows: int
    shift: float
    positives: int | None = None
    level: Estimate | None = None
    then: Estimate | None = None
    calibration: CalibrationCheck | None = None
    adjusted_p: float = math.nan

    @property
    def change(self) -> Estimate | None:
        return change(self.level, self.then) if self.level and self.then else None

    @property
    def verdict(self) -> str:
        return verdict(self.change, self.adjusted_p)

    @property
    def why_not_tested(self) -> str:
        if self.verdict != "not tested":
            return ""
        if self.level is None:
            return "its rows with a label make no pair"
        if self.level.units is not None:
            return f"one side of the pairs has fewer than {FEWEST_UNITS} independent rows"
        whose = "this segment" if self.by == "segment" else "when it was made"
        return f"the model has no tested figure from {whose}"


def past_of(model: Model, reference: LaterRows | None) -> Past | None:
    """A `reference` gives the spreads, and with labels the figures that the model lacks."""
    auc, interval = model.origin.get("test_auc"), model.origin.get("test_interval") or {}
    kind = model.pair_kind
    metric: Metric = Auc(kind.title)
    if own := model.origin.get("metric"):
        metric, auc, interval = metric_of(own["keys"]), own["test"], own["interval"] or {}
        metric = AucAt(kind.horizon) if metric == AucAt() else metric
    level = (
        None
        if auc is None
        else Estimate(auc, interval.get("low", math.nan), interval.get("high", math.nan))
    )
    column, levels = model.roles.get("segment"), model.origin.get("segments", {})
    training = model.training if reference is None else training_of(reference)
    if reference is not None and (described := reference.facts["segments"].get("segment")):
        known = reference.labelled
        if folded(described[0]) != folded(column) or not levels:
            levels = levels_by_segment(metric, [[known]], described[1].categories) if known else {}
        column = described[0]
    segments = {name: Estimate(*ends) for name, ends in levels.items()}
    return None if training is None else Past(training, metric, level, column, segments)


def slices(model: Model, past: Past, later: LaterRows) -> list[Slice]:
    """Holm's adjustment covers the periods and segments together. All rows stand alone."""
    known, spread = later.labelled, past.training.scores
    scores, metric = highest(later.scores), past.metric

    def sliced(
        by: str, name: str, inside: Flags, spread: Spread | None, then: Estimate | None
    ) -> Slice:
        weights = later.facts["weights"][inside] if "weights" in later.facts else None
        shift = spread.shift(scores[inside], weights) if spread else math.nan
        found = Slice(by, name, int(inside.sum()), shift, then=then)
        if known is None:
            return found
        return _measured(found, model, metric, known.take(inside[known.rows]))

    whole, parts = sliced(ALL, "all rows", np.ones(len(later.scores), bool), spread, past.level), []
    for kind, (column, values) in later.facts["segments"].items():
        has_past = folded(column) == folded(past.segment)
        for name in values.categories:
            own: tuple[Spread | None, Estimate | None] = (spread, past.level)
            if kind == "segment":  # Within one, scores are spread otherwise, and rank less well.
                own = (
                    (past.training.segments.get(name), past.segments.get(name))
                    if has_past
                    else (None, None)
                )
            parts.append(sliced(kind, str(name), np.asarray(values == name), *own))
    raw = np.array([part.change.p_value if part.change else np.nan for part in [whole, *parts]])
    found = [
        replace(s, adjusted_p=float(p))
        for s, p in zip([whole, *parts], [raw[0], *holm(raw[1:])], strict=True)
    ]
    periods = later.facts["segments"].get("period")
    if periods and known and known.suits(metric) and (fallen := fall(metric, [[known]])):
        values = periods[1]
        is_late, first = values.codes >= fallen.period, values.categories[fallen.period]
        for name, inside in ((f"before {first}", ~is_late), (f"from {first} on", is_late)):
            part = sliced(POOLED, name, inside, spread, past.level)
            # The cut was picked by looking, among all between two periods.
            p_value = (
                part.change.p_value * (len(values.categories) - 1) if part.change else math.nan
            )
            found.append(replace(part, adjusted_p=float(np.minimum(p_value, 1))))
    return found


def _measured(found: Slice, model: Model, metric: Metric, scored: Scores) -> Slice:
    found, kind = replace(found, positives=scored.target.n_positive), model.pair_kind
    is_known = len(scored.rows) and (scored.weights is None or scored.weights.any())
    if kind.horizon:  # Rows that are all younger than it say nothing of the risk by then.
        is_known = is_known and scored.target.labels.max() >= kind.horizon
    if is_known and kind.has_probabilities:
        checked = checked_reviews([review(scored, model.probability(scored.scores), "")])
        found = replace(found, calibration=checked)
    if not scored.suits(metric):
        return found
    return replace(found, level=tested(metric, [Trial([scored])]).estimate)


def slices_frame(found: list[Slice], metric: Metric) -> pd.DataFrame:
    figure = "auc" if metric == AUC else "metric"

    def ends(name: str, estimate: Estimate | None) -> dict[str, float]:
        e = estimate or Estimate(math.nan)
        return {name: e.estimate, f"{name}_low": e.low, f"{name}_high": e.high}

    rows = []
    for part in found:
        row = {"by": part.by, "segment": part.name, "rows": part.rows, "stability": part.shift}
        if part.positives is not None:
            check = part.calibration
            row |= {
                "positives": part.positives,
                "measure": metric.title,
                **ends(figure, part.level),
                f"{figure}_then": part.then.estimate if part.then else math.nan,
                **ends("change", part.change),
            }
            row |= {
                "p_holm": part.adjusted_p,
                "verdict": part.verdict,
                "reason": part.why_not_tested,
            }
            row |= {"expected": check.expected if check else math.nan}
            row |= ends("observed", check.observed if check else None)
            row |= ends("slope", check.slope if check else None)
            row |= {"calibration": check.verdict if check else "not tested"}
        rows.append(row)
    return pd.DataFrame(rows)


def columns_frame(model: Model, training: Training, later: LaterRows) -> pd.DataFrame:
    """The most shifted first."""
    rows, weights = [], later.facts.get("weights")
    for name, spread in zip(model.columns, training.columns, strict=True):
        values = later.features[name].values
        new = [] if spread.levels is None else spread.new_levels(values)
        before, after = spread.compared(values, weights)
        in_new = int(values.isin(new).sum()) if new else 0
        counts = values.value_counts() if new else {}
        named = [level for level in new if counts[level] >= FEWEST_SHOWN]
        rows.append([name, spread.shift(values, weights), before[-1], after[-1], named, in_new])
    names = [
        "column",
        "stability",
        "missing_before",
        "missing_now",
        "new_categories",
        "rows_in_new",
    ]
    frame = pd.DataFrame(rows, columns=names)
    return frame.sort_values("stability", ascending=False, kind="stable", ignore_index=True)
