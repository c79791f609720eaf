"""What a run gathers, and the figures and cautions that its record keeps."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from aucopt.config.settings import Settings
from aucopt.core.arrays import Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import SUMMARISED, stored_metrics
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.delong import delong_interval
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.models.model import Model
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.records.record import ROC_GRID, Interval, Record
from aucopt.records.scores import scores_bytes
from aucopt.statistics.bands import stability_index
from aucopt.statistics.intervals import Trial, tested


@dataclass
class Result:
    """`parts` are the scored rows, and `point` is what tuning chose."""

    record: Record
    is_reviewed: bool = False
    wants_stability: bool = False
    parts: dict[str, Scores] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    model: Model | None = None
    point: dict[str, Any] = field(default_factory=dict)
    used_seed: bool = False
    histogram: tuple[bytes, list[str]] | None = None

    def measure(self, settings: Settings) -> None:
        """Note the figures of its parts, and make the file of scores."""
        _measure(self.record, self.parts, settings.judge)
        stored, format = self.parts, settings.scores_format
        if settings.scores_rows == "test" and "test" in stored:
            stored = {"test": stored["test"]}
        self.files[f"scores.{format}"] = scores_bytes(stored, format)


def scored(table: Table, rows: Indices, scores: Floats) -> Scores:
    groups = None if table.groups is None else table.groups[rows]
    codes = {kind: v.codes[rows].astype(np.int64) for kind, (_, v) in table.segments.items()}
    return Scores(
        table.rows[rows], table.target.take(rows), scores, table.weights_of(rows), groups, **codes
    )


def _measure(record: Record, parts: dict[str, Scores], metric: Metric) -> None:
    """Note the AUCs, and the other metrics of the test rows, or else of the training rows."""
    last = "test" if "test" in parts else "train"
    aucs = {name: part.measured_by(AUC) for name, part in parts.items()}
    record.train_auc, record.test_auc = aucs.get("train"), aucs.get("test")
    record.test_interval = _interval(parts["test"]) if "test" in parts else None
    record.metrics = {"gini": 2 * aucs[last] - 1}
    record.measures = {}
    for name, part in parts.items():
        if metric != AUC and metric.key is not None:
            record.measures[name] = {metric.key: part.measured_by(metric)}
    if not parts[last].target.has_roc_curve:
        if parts[last].target.kind.has_curves:
            record.metrics |= {name: parts[last].measured_by(m) for name, m in SUMMARISED.items()}
        return
    curve = roc_curve(parts[last].target.positive, parts[last].scores, parts[last].weights)
    for other in stored_metrics(record.config["metric"]):
        record.measures.setdefault(last, {})[str(other.key)] = other.of_curve(curve)
    summarised = {name: other.of_curve(curve) for name, other in SUMMARISED.items()}
    record.metrics = summarised | record.metrics | {"ks": curve.ks()}
    record.roc = np.interp(ROC_GRID, curve.fpr, curve.tpr).round(6).tolist()


def _interval(test: Scores) -> Interval | None:
    method = AUC.variance_method(test.target, test.weights is not None, test.groups is not None)
    found: Any
    if method == "DeLong":
        with warnings.catch_warnings(action="ignore"):
            found = delong_interval(test.target.positive, test.scores)
    else:
        found = tested(AUC, [Trial([test])]).estimate
    if np.isnan(found.low):
        return None
    return Interval(max(found.low, 0.0), min(found.high, 1.0), method)


def split_cautions(table: Table, split: Split) -> list[Caution]:
    cautions = []
    if split.n_linked > len(table.rows) / 100:
        text = (
            f"{split.n_linked:,} rows are in neither part, since a copy of theirs, or a row of "
            "their group, is in the other."
        )
        cautions.append(Caution(text, "rows"))
    if table.order and table.target.has_many_scores:
        for rows, fate in (
            (split.train, "training rows, so no method learns it there"),
            (split.test, "test rows, so it is left out of the mean there"),
        ):
            paired = {c.column for c in table.target.take(rows).contrasts(table.weights_of(rows))}
            lacking = [name for k, name in enumerate(table.order) if k not in paired and len(rows)]
            cautions += [Caution(f"{name!r} has no pair in a split's {fate}.") for name in lacking]
    if split.trains_on_the_future(table):
        text = (
            "Some training rows are later than test rows, so a model may learn from the future. "
            "split=time tests on the latest rows."
        )
        cautions.append(Caution(text, "future"))
    if len(split.test) and table.units_among(split.test) < FEWEST_UNITS:
        kind = "rows" if table.groups is None else "groups"
        side = "One class" if table.target.has_classes else "One side of the pairs"
        text = (
            f"{side} has fewer than {FEWEST_UNITS} independent test {kind}, so a single run has "
            "no interval."
        )
        cautions.append(Caution(text, "few_units"))
    return cautions


def stability(table: Table, split: Split, train: Floats, test: Floats, untested: Floats) -> float:
    """Of the whole test side, so that gaps in an existing score shift no other method's."""
    later = np.append(split.test, split.untested)
    weights = split.restored_weights(table), table.weights_of(later)
    return stability_index(train, np.append(test, untested), *weights)


def reversed_score(name: str, scored: Scores) -> list[Caution]:
    if scored.measured_by(AUC) >= 0.5:
        return []
    kind = scored.target.kind
    figure = "an AUC" if kind.has_roc_curve else f"a {kind.title}"
    text = (
        f"The score {name!r} has {figure} below 0.5, so it may be given in the wrong direction. A "
        f"score is in dataset.decreasing if, and only if, lower means {kind.terms.higher}."
    )
    return [Caution(text, "reversed")]
