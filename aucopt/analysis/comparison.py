"""The methods of one panel, summarised and tested against the baseline."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from aucopt.analysis.paired_runs import paired
from aucopt.analysis.results import Method, Panel, Results
from aucopt.core.grouping import grouped
from aucopt.metrics.metric import Metric
from aucopt.pairs.kind import Kind
from aucopt.records.run import Run
from aucopt.statistics.estimate import Estimate, holm, verdict


@dataclass(eq=False)
class Row:
    """A method with one run for each distinct test set."""

    method: Method
    by_split: dict[tuple[str, str], Run]
    is_baseline: bool = False
    n_paired: int = 0
    test_name: str = ""
    difference: Estimate | None = None
    train_difference: float = math.nan
    adjusted_p: float = math.nan
    baseline_converged: bool = True

    @property
    def label(self) -> str:
        return self.method.label

    @property
    def runs(self) -> list[Run]:
        return list(self.by_split.values())

    def values(self, metric: Metric, part: str) -> list[float]:
        return [run.measure(metric, part) for run in self.runs]

    def mean(self, metric: Metric, part: str) -> float:
        return float(np.mean(self.values(metric, part)))

    def spread(self, metric: Metric) -> float:
        values = self.values(metric, "test")
        return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan

    def pairs_with(self, other: "Row") -> list[tuple[Run, Run]]:
        return [(run, other.by_split[k]) for k, run in self.by_split.items() if k in other.by_split]

    @property
    def seconds(self) -> float:
        return float(np.median([run.record.fit_seconds or 0.0 for run in self.method.runs]))

    @property
    def n_converged(self) -> int:
        return sum(run.record.converged is True for run in self.method.runs)

    @property
    def n_unconverged(self) -> int:
        return sum(run.record.converged is False for run in self.method.runs)

    @property
    def verdict(self) -> str:
        return "baseline" if self.is_baseline else verdict(self.difference, self.adjusted_p)

    def equivalence(self, margin: float) -> str:
        if self.is_baseline:
            return "baseline"
        return self.difference.equivalence(margin) if self.difference else "not tested"


@dataclass(eq=False)
class Comparison:
    """`rows` are ranked, best first."""

    panel: Panel
    rows: list[Row]
    baseline: Row | None
    wanted_baseline: str
    metric: Metric
    margin: float
    breakdowns: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def part(self) -> str:
        return "test" if self.panel.first.split.n_test else "train"

    @property
    def is_even(self) -> bool:
        return all(row.by_split.keys() == self.rows[0].by_split.keys() for row in self.rows)

    @property
    def baseline_converged(self) -> bool:
        return self.baseline is None or not self.baseline.n_unconverged

    def row(self, label: str) -> Row | None:
        return next((row for row in self.rows if row.label == label), None)


def _row(method: Method) -> Row:
    # Runs that share their test rows are no new evidence; the lowest seed stands for them.
    firsts = [same[0] for same in grouped(method.runs, lambda run: run.record.split.test_id)]
    return Row(method, {(r.record.split.train_id, r.record.split.test_id): r for r in firsts})


def wanted_baseline(panel: Panel, results: Results) -> str:
    """The default, logistic, stands for the usual model of the panel's kind of target."""
    name = results.judging.baseline
    is_default = name == Kind().baseline and all(m.name != name for m in panel.methods)
    return panel.kind.baseline if is_default else name


def baseline_name(comparisons: list[Comparison]) -> str:
    return " or ".join(dict.fromkeys(comparison.wanted_baseline for comparison in comparisons))


def baseline_among(panel: Panel, results: Results) -> Method | None:
    """The one with that label, or else its objective's latest, plainest variant; never the best."""
    name, wanted = wanted_baseline(panel, results), results.judging.baseline_definition
    methods = panel.methods
    named = [m for m in methods if name in (m.label, m.name)]
    named = named or [m for m in methods if name.casefold() == m.name.casefold()]

    def departures(method: Method) -> tuple[bool, ...]:
        get = method.settings.get
        return (
            method.label != name,
            method.definition != wanted,
            get("features.name") != "standard",
            bool(get("tune")),
            get("tuning.metric", results.metric.key) != results.metric.key,
        )

    return min(named, key=departures, default=None)


def _test_against(row: Row, baseline: Row, metric: Metric) -> None:
    pairs = row.pairs_with(baseline)
    row.n_paired, row.baseline_converged = len(pairs), not baseline.n_unconverged
    if pairs:
        gains = [a.measure(metric, "train") - b.measure(metric, "train") for a, b in pairs]
        row.train_difference = float(np.mean(gains))
        if pairs[0][0].record.split.n_test:
            row.test_name, row.difference = paired(pairs, metric)


def compare_panel(panel: Panel, results: Results) -> Comparison:
    judging, metric = results.judging, results.metric
    rows = [_row(method) for method in panel.methods]
    chosen = baseline_among(panel, results)
    baseline = next((row for row in rows if row.method is chosen), None)
    wanted = wanted_baseline(panel, results)
    comparison = Comparison(panel, rows, baseline, wanted, metric, judging.margin)
    others = [row for row in rows if row is not baseline]
    if baseline:
        baseline.is_baseline = True
        for row in others:
            _test_against(row, baseline, metric)
        raw = np.array([row.difference.p_value if row.difference else np.nan for row in others])
        for row, adjusted in zip(others, holm(raw), strict=True):
            row.adjusted_p = float(adjusted)
    if baseline and all(row.difference for row in others):
        # Unlike means, paired differences stay fair when methods ran on different splits.
        rows.sort(key=lambda row: -row.difference.estimate if row.difference else 0.0)
    else:
        rows.sort(key=lambda row: -row.mean(metric, comparison.part))
    return comparison


def compare_all(results: Results) -> list[Comparison]:
    return [compare_panel(panel, results) for panel in results.panels]
