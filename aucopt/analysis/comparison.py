"""The methods of one panel, summarised and tested against the baseline."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from aucopt.analysis.labels import named_by
from aucopt.analysis.paired_runs import Match, estimated, matched, mean_of
from aucopt.analysis.results import Method, Panel, Results
from aucopt.metrics.metric import Metric
from aucopt.pairs.target import TWO_CLASSES
from aucopt.records.run import Run
from aucopt.statistics.estimate import Estimate, holm, verdict


@dataclass(eq=False)
class Row:
    """A method, and how it fared against its `reference`: the baseline that got the same care.

    Its figures are those of the `matches`, the test sets that it shares with that reference.
    """

    method: Method
    metric: Metric
    matches: list[Match]
    is_baseline: bool = False
    reference: "Row | None" = None
    test_name: str = ""
    difference: Estimate | None = None
    train_difference: float = math.nan
    adjusted_p: float = math.nan

    @property
    def label(self) -> str:
        return self.method.label

    @property
    def runs(self) -> list[Run]:
        return [run for ours, _ in self.matches for run in ours]

    @property
    def test_sets(self) -> set[str]:
        return {ours[0].record.split.test_id for ours, _ in self.matches}

    @property
    def n_paired(self) -> int:
        return sum(bool(theirs) for _, theirs in self.matches)

    @property
    def has_test_rows(self) -> bool:
        return bool(self.runs[0].record.split.n_test)

    def values(self, metric: Metric, part: str) -> list[float]:
        return [run.measure(metric, part) for run in self.runs]

    def mean(self, metric: Metric, part: str) -> float:
        return mean_of(self.matches, 0, metric, part)

    def reference_mean(self, part: str) -> float:
        return mean_of(self.matches, 1, self.metric, part) if self.n_paired else math.nan

    def spread(self, metric: Metric) -> float:
        values = self.values(metric, "test")
        return (
            float(np.std(values, ddof=1)) if np.ptp(values) or len(self.matches) > 1 else math.nan
        )

    def against(self, other: "Row") -> list[Match]:
        return matched(self.method.runs, other.method.runs)

    @cached_property
    def level(self) -> Estimate:
        """Its own test figure, with its interval."""
        if not self.has_test_rows:
            return Estimate(math.nan)
        return estimated([(ours, []) for ours, _ in self.matches], self.metric).estimate

    @property
    def chance(self) -> float | None:
        record = self.runs[0].record
        positives, rows = record.split.positives_test, record.split.n_test
        if positives is None or not rows:
            positives, rows = record.data.positives, record.data.rows
        return self.metric.chance_for(record.data.kind, positives / rows)

    @property
    def runs_backwards(self) -> bool:
        """Whether it is below chance, and not by luck."""
        chance = self.chance
        if chance is None or not self.mean(self.metric, "test") < chance:
            return False
        return self.level.high < chance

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
    def flaw(self) -> str:
        """Why a gain over it is no gain, in words that follow its name; empty if it is one."""
        if self.runs[0].record.is_existing_score and self.runs_backwards:
            return "runs backwards"
        return "did not converge" if self.n_unconverged else ""

    @property
    def reference_flaw(self) -> str:
        return self.reference.flaw if self.reference else ""

    @property
    def verdict(self) -> str:
        return "baseline" if self.is_baseline else verdict(self.difference, self.adjusted_p)

    def equivalence(self, margin: float) -> str:
        if self.is_baseline:
            return "baseline"
        return self.difference.equivalence(margin) if self.difference else "not tested"


@dataclass(eq=False)
class Comparison:
    """`rows` are ranked, best first. `also` are the same runs under further metrics."""

    panel: Panel
    rows: list[Row]
    baseline: Row | None
    wanted_baseline: str
    metric: Metric
    margin: float
    breakdowns: dict[str, list[Any]] = field(default_factory=dict)
    also: list["Comparison"] = field(default_factory=list)

    @property
    def part(self) -> str:
        return "test" if self.panel.first.split.n_test else "train"

    @property
    def is_even(self) -> bool:
        return all(row.test_sets == self.rows[0].test_sets for row in self.rows)

    @property
    def n_splits(self) -> int:
        return len(set().union(*(row.test_sets for row in self.rows)))

    @property
    def n_tests(self) -> int:
        return max(sum(not math.isnan(row.adjusted_p) for row in self.rows), 1)

    @property
    def baseline_flaw(self) -> str:
        return self.baseline.flaw if self.baseline else ""

    def row(self, label: str) -> Row | None:
        return next((row for row in self.rows if row.label == label), None)


def wanted_baseline(panel: Panel, results: Results) -> str:
    """The default, logistic, stands for the usual model of the panel's kind of target."""
    name = results.judging.baseline
    is_default = name == TWO_CLASSES.terms.baseline and all(m.name != name for m in panel.methods)
    return panel.kind.terms.baseline if is_default else name


def baseline_name(comparisons: list[Comparison]) -> str:
    return " or ".join(dict.fromkeys(comparison.wanted_baseline for comparison in comparisons))


def _baselines(panel: Panel, results: Results) -> list[Method]:
    """The variants that the name stands for: the latest and plainest first, and never the best."""
    name, wanted = wanted_baseline(panel, results), results.judging.baseline_definition
    methods = panel.methods
    named = [m for m in methods if name in (m.label, m.name)]
    named = named or [m for m in methods if name.casefold() == m.name.casefold()]
    if not named and name != panel.kind.terms.baseline:
        labels = named_by(name, {m.label: m.name for m in methods})
        named = [m for m in methods if m.label in labels and len(labels) == 1]

    def departures(method: Method) -> tuple[bool, ...]:
        get = method.settings.get
        return (
            method.label != name,
            method.definition != wanted,
            get("features.name") != "standard",
            bool(get("tune")),
            get("tuning.metric", results.metric.key) != results.metric.key,
        )

    return sorted(named, key=departures)


def baseline_among(panel: Panel, results: Results) -> Method | None:
    return next(iter(_baselines(panel, results)), None)


def _reference_for(method: Method, baselines: list[Method]) -> Method:
    """The variant that was tuned as it was, or has its penalty. Variants meet the first."""
    if method in baselines:
        return baselines[0]

    def differs(other: Method) -> list[bool]:
        keys = ("tune", "tuning.metric", "tuning.candidates", "tuning.folds", "objective.l2")
        return [
            key in method.settings and other.settings.get(key) != method.settings[key]
            for key in keys
        ]

    return min(baselines, key=differs)


def _test_against(row: Row, reference: Row) -> None:
    if matches := row.against(reference):
        row.matches, row.reference = matches, reference
        row.train_difference = row.mean(row.metric, "train") - row.reference_mean("train")
        if row.has_test_rows:
            row.test_name, row.difference = estimated(matches, row.metric)


def compare_panel(panel: Panel, results: Results, metric: Metric | None = None) -> Comparison:
    judging, metric = results.judging, metric or results.metric
    row_of = {method: Row(method, metric, matched(method.runs, None)) for method in panel.methods}
    rows, baselines = list(row_of.values()), _baselines(panel, results)
    baseline = row_of[baselines[0]] if baselines else None
    wanted = wanted_baseline(panel, results)
    comparison = Comparison(panel, rows, baseline, wanted, metric, judging.margin)
    others = [row for row in rows if row is not baseline]
    if baseline:
        baseline.is_baseline = True
        for row in others:
            _test_against(row, row_of[_reference_for(row.method, baselines)])
        met = {run for row in others for _, theirs in row.matches for run in theirs}
        if shared := [run for run in baseline.runs if run in met]:
            baseline.matches = matched(shared, None)
        _adjust(others)
    if all(row.difference and row.reference is baseline for row in others) and baseline:
        # Unlike means, paired differences stay fair when methods ran on different splits.
        rows.sort(key=lambda row: -row.difference.estimate if row.difference else 0.0)
    else:
        rows.sort(key=lambda row: -row.mean(metric, comparison.part))
    return comparison


def compare_all(results: Results) -> list[Comparison]:
    """Holm's adjustment covers a panel's further metrics together, and its own metric apart."""
    comparisons = [compare_panel(panel, results) for panel in results.panels]
    for each in comparisons:
        metrics = results.further_metrics(each.panel.kind)
        each.also = [compare_panel(each.panel, results, metric) for metric in metrics]
        _adjust([row for further in each.also for row in further.rows])
    return comparisons


def _adjust(rows: list[Row]) -> None:
    raw = np.array([row.difference.p_value if row.difference else np.nan for row in rows])
    for row, adjusted in zip(rows, holm(raw), strict=True):
        row.adjusted_p = float(adjusted)
