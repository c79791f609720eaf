"""A stored model on later rows: what has shifted and, with labels, how well it still does."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.analysis.calibration import CalibrationCheck, checked_reviews
from aucopt.analysis.paired_runs import on_rows
from aucopt.core.arrays import Flags
from aucopt.core.privacy import FEWEST_SHOWN
from aucopt.metrics.builtin import AUC
from aucopt.models.later_rows import LaterRows
from aucopt.models.model import Model
from aucopt.models.training_spread import Training
from aucopt.pairs.target import BinaryTarget
from aucopt.records.reviews import review
from aucopt.records.scores import Scores
from aucopt.statistics.calibration import Z
from aucopt.statistics.estimate import Estimate, holm, t_estimate, verdict

ALL = "all"
# Chance alone gives an index of about (bands − 1)/rows, which must stay well below 0.1.
FEWEST_ROWS_FOR_SHIFT = 200


@dataclass(frozen=True)
class Slice:
    """All rows, or one period or segment. The figures that need labels are None without them."""

    by: str
    name: str
    rows: int
    shift: float
    positives: int | None = None
    auc: Estimate | None = None
    change: Estimate | None = None
    calibration: CalibrationCheck | None = None
    adjusted_p: float = math.nan

    @property
    def verdict(self) -> str:
        return verdict(self.change, self.adjusted_p)


def measured_auc(model: Model) -> Estimate | None:
    """On test rows, when the model was made."""
    auc, interval = model.origin.get("test_auc"), model.origin.get("test_interval")
    if auc is None:
        return None
    return Estimate(auc, interval["low"], interval["high"]) if interval else Estimate(auc)


def slices(model: Model, training: Training, later: LaterRows) -> list[Slice]:
    """Holm's adjustment covers the periods and segments together. All rows stand alone."""
    parts = [
        _slice(model, training, later, kind, str(name), np.asarray(values == name))
        for kind, (_, values) in later.facts["segments"].items()
        for name in values.categories
    ]
    whole = _slice(model, training, later, ALL, "all rows", np.ones(len(later.scores), bool))
    raw = np.array([part.change.p_value if part.change else np.nan for part in [whole, *parts]])
    adjusted = [raw[0], *holm(raw[1:])]
    return [replace(s, adjusted_p=float(p)) for s, p in zip([whole, *parts], adjusted, strict=True)]


def _slice(
    model: Model, training: Training, later: LaterRows, by: str, name: str, inside: Flags
) -> Slice:
    def among(rows: Flags, role: str) -> Any:
        return later.facts[role][rows] if role in later.facts else None

    shift = training.scores.shift(later.scores[inside], among(inside, "weights"))
    found = Slice(by, name, int(inside.sum()), shift)
    if later.labels is None:
        return found
    known = inside & later.labels.labelled
    target = BinaryTarget(later.labels.positive[inside[later.labels.labelled]])
    weights, groups = among(known, "weights"), among(known, "groups")
    scored = Scores(np.flatnonzero(known), target, later.scores[known], weights, groups)
    found = replace(found, positives=int(target.positive.sum()))
    if known.any() and (weights is None or weights.any()):
        checked = checked_reviews([review(scored, model.probability(scored.scores), "")])
        found = replace(found, calibration=checked)
    if not scored.has_pairs:
        return found
    auc = on_rows(AUC, scored, None).estimate
    return replace(found, auc=auc, change=_change(auc, measured_auc(model)))


def _change(now: Estimate, then: Estimate | None) -> Estimate | None:
    """The two sets of rows are independent, so their variances add."""
    if then is None:
        return None
    variance = sum(((auc.high - auc.low) / (2 * Z)) ** 2 for auc in (now, then))
    return t_estimate(now.estimate - then.estimate, variance, math.inf)


def slices_frame(found: list[Slice]) -> pd.DataFrame:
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
                **ends("auc", part.auc),
                **ends("change", part.change),
            }
            row |= {"p_holm": part.adjusted_p, "verdict": part.verdict}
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
