"""The methods that ran on one table, each summarised and tested against the baseline."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from aucopt.analysis.labels import named_by
from aucopt.analysis.paired_runs import (
    OURS,
    THEIRS,
    Match,
    estimated,
    matched,
    mean_of,
    p_values_of,
)
from aucopt.analysis.results import Method, Panel, Results
from aucopt.core.forks import map_in_forks
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.metrics.metric import Metric
from aucopt.pairs.target import TWO_CLASSES
from aucopt.records.run import Run
from aucopt.statistics.estimate import Estimate, holm, verdict

# A method is tested against the variant of the baseline that agrees with it in these settings,
# of which the first matters most.
SETTINGS_TO_MATCH = ("tune", "tuning.metric", "tuning.candidates", "tuning.folds", "objective.l2")


@dataclass(eq=False)
class Row:
    """One method's results on one table, and its test against the baseline.

    The baseline may have run in several variants. The `reference` is the variant that was tuned or
    penalised as this method was. The method's figures are those of the `matches`, the test sets
    that it shares with its reference.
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
        """Return the method's name, with the settings that tell it from the study's others."""
        return self.method.label

    @property
    def runs(self) -> list[Run]:
        """Return the method's runs on the splits that it shares with the baseline."""
        return [run for ours, _ in self.matches for run in ours]

    @property
    def test_sets(self) -> set[str]:
        """Return the ids of the test sets from which the method's figures come."""
        return {ours[0].record.split.test_id for ours, _ in self.matches}

    @property
    def n_paired(self) -> int:
        """Count the test sets on which both the method and its baseline ran."""
        return sum(bool(theirs) for _, theirs in self.matches)

    @property
    def has_test_rows(self) -> bool:
        """Tell whether the method's splits hold out any rows for testing."""
        return bool(self.runs[0].record.split.n_test)

    def values(self, metric: Metric, part: str) -> list[float]:
        """Return a metric's value in each of the method's runs, on the "train" or "test" rows."""
        return [run.measure(metric, part) for run in self.runs]

    def mean(self, metric: Metric, part: str) -> float:
        """Average a metric over the method's splits, on the "train" or "test" rows."""
        return mean_of(self.matches, OURS, metric, part)

    def reference_mean(self, part: str) -> float:
        """Average the baseline's metric over the splits that it shares with this method."""
        return mean_of(self.matches, THEIRS, self.metric, part) if self.n_paired else math.nan

    def spread(self, metric: Metric) -> float:
        """Return the standard deviation of a test metric over the method's runs.

        It is NaN with no test rows, or if all runs are on one test set and give the same value.
        """
        if not self.has_test_rows:
            return math.nan
        values = self.values(metric, "test")
        if np.ptp(values) or len(self.matches) > 1:
            return float(np.std(values, ddof=1))
        return math.nan

    def against(self, other: "Row") -> list[Match]:
        """Pair this method's runs with another method's, on the splits that both have."""
        return matched(self.method.runs, other.method.runs)

    @cached_property
    def level(self) -> Estimate:
        """Return the method's own test metric, with its 95% interval."""
        if not self.has_test_rows:
            return Estimate(math.nan)
        return estimated([(ours, []) for ours, _ in self.matches], self.metric).estimate

    @property
    def chance(self) -> float | None:
        """Return the metric that random scores would get on the test rows, or None if unknown."""
        record = self.runs[0].record
        positives, rows = record.split.positives_test, record.split.n_test
        if positives is None or not rows:
            positives, rows = record.data.positives, record.data.rows
        return self.metric.chance_for(record.data.kind, positives / rows)

    @property
    def runs_backwards(self) -> bool:
        """Tell whether the method's test metric is significantly below that of random scores."""
        chance = self.chance
        if chance is None:
            return False
        # The interval is slow to compute, so the mean is looked at first.
        return self.mean(self.metric, "test") < chance and self.level.high < chance

    @property
    def seconds(self) -> float:
        """Return the median time of one fit of the method, in seconds."""
        return float(np.median([run.record.fit_seconds or 0.0 for run in self.method.runs]))

    @property
    def n_converged(self) -> int:
        """Count the method's runs whose solver reported that it converged."""
        return sum(run.record.converged is True for run in self.method.runs)

    @property
    def n_unconverged(self) -> int:
        """Count the method's runs whose solver reported that it did not converge."""
        return sum(run.record.converged is False for run in self.method.runs)

    @property
    def flaw(self) -> str:
        """Say why beating this method would prove nothing, such as "did not converge".

        The text is empty if the method is sound.
        """
        if self.runs[0].record.is_existing_score and self.runs_backwards:
            return "runs backwards"
        return "did not converge" if self.n_unconverged else ""

    @property
    def reference_flaw(self) -> str:
        """Return the flaw of this method's baseline, such as "did not converge", or else ""."""
        return self.reference.flaw if self.reference else ""

    @property
    def is_favoured(self) -> bool:
        """Tell whether the method was tuned, and the baseline that it is tested against was not."""
        return self.reference is not None and self.method.was_tuned_unlike(self.reference.method)

    @property
    def verdict(self) -> str:
        """Return the result of the method's test against the baseline, such as "better"."""
        return "baseline" if self.is_baseline else verdict(self.difference, self.adjusted_p)

    def equivalence(self, margin: float) -> str:
        """Say whether the method's difference from the baseline is surely within a margin."""
        if self.is_baseline:
            return "baseline"
        return self.difference.equivalence(margin) if self.difference else "not tested"


@dataclass(eq=False)
class Comparison:
    """All methods on one table and split, ranked best first and tested against the baseline."""

    panel: Panel
    rows: list[Row]
    baseline: Row | None
    # The name of the baseline that was asked for, whether or not it ran.
    wanted_baseline: str
    metric: Metric
    # A difference smaller than this is too small to matter.
    margin: float
    # The objective that was named first, if it is the baseline because the default one did not run.
    stand_in: str | None
    # The partial AUC that is tabulated, whether or not it judges the study.
    partial_auc: PartialAuc
    # `segments.py` keeps its results here, since several parts of a report ask for them.
    breakdowns: dict[str, list[Any]] = field(default_factory=dict)
    # The same runs, compared under each further metric.
    also: list["Comparison"] = field(default_factory=list)

    @property
    def part(self) -> str:
        """Return which rows judge the methods: "test", or "train" if none are held out."""
        return "test" if self.panel.first.split.n_test else "train"

    @property
    def is_even(self) -> bool:
        """Tell whether all methods' figures come from the same test sets."""
        return all(row.test_sets == self.rows[0].test_sets for row in self.rows)

    @property
    def n_splits(self) -> int:
        """Count the distinct test sets among all the methods."""
        return len({test_set for row in self.rows for test_set in row.test_sets})

    @property
    def n_tests(self) -> int:
        """Count the tests against the baseline that Holm's adjustment covers, as at least 1."""
        return max(sum(not math.isnan(row.adjusted_p) for row in self.rows), 1)

    @property
    def baseline_flaw(self) -> str:
        """Return the baseline's flaw on this table, such as "did not converge", or else ""."""
        return self.baseline.flaw if self.baseline else ""

    @property
    def leaders(self) -> list[Row]:
        """Return the best method, and any that tie with it in the four decimals that are shown."""
        best = round(self.rows[0].mean(self.metric, self.part), 4)
        return [row for row in self.rows if round(row.mean(self.metric, self.part), 4) == best]

    def is_swept(self, row: Row) -> bool:
        """Tell whether a method's objective also ran on this table with other settings."""
        return sum(other.method.name == row.method.name for other in self.rows) > 1

    def row(self, label: str) -> Row | None:
        """Return the results of the method with a given label, or None if it did not run here."""
        return next((row for row in self.rows if row.label == label), None)


def wanted_baseline(panel: Panel, results: Results) -> str:
    """Return the name of the method that should be a table's baseline.

    If the default, logistic, did not run, it stands for the usual model of the table's kind of
    target, such as Cox regression for censored times. That model may have run under a display name.
    """
    name, usual = results.judging.baseline, panel.kind.terms.baseline
    names = [method.name for method in panel.methods]
    if name != TWO_CLASSES.terms.baseline or name in names:
        return name
    if usual in names:
        return usual
    return next((method.name for method in panel.methods if method.is_renamed(usual)), usual)


def stand_in(panel: Panel, results: Results) -> str | None:
    """Return the name of the objective that replaces a default baseline that did not run.

    It is the objective that the user named first. The result is None if none is needed.
    """
    if results.judging.baseline != TWO_CLASSES.terms.baseline or len(panel.methods) < 2:
        return None
    if _methods_named(wanted_baseline(panel, results), panel):
        return None
    # An older study has no note of the order of naming, but its runs were made in that order.
    by_age = sorted(panel.methods, key=lambda method: method.runs[0].record.created)
    names = [method.name for method in by_age]
    return next((name for name in results.judging.objectives if name in names), names[0])


def baseline_name(comparisons: list[Comparison]) -> str:
    """Name a study's baseline in words, such as "logistic or cox" if its tables differ in that."""
    names = (comparison.stand_in or comparison.wanted_baseline for comparison in comparisons)
    return " or ".join(dict.fromkeys(names))


def _methods_named(name: str, panel: Panel) -> list[Method]:
    """Return the methods on a table that match the name which was given for the baseline.

    An exact label or name comes first, then any letter case, and then a unique part of a label.
    """
    methods = panel.methods
    if exact := [method for method in methods if name in (method.label, method.name)]:
        return exact
    if any_case := [method for method in methods if name.casefold() == method.name.casefold()]:
        return any_case
    # A missing default must not be mistaken for a longer name, such as pairwise_logistic.
    if name == panel.kind.terms.baseline:
        return []
    labels = named_by(name, {method.label: method.name for method in methods})
    return [method for method in methods if method.label in labels] if len(labels) == 1 else []


def _baseline_variants(panel: Panel, results: Results) -> list[Method]:
    """Return the variants of the baseline that ran on a table, with the main variant first.

    The main variant is the latest and plainest. Picking the best would bias the tests.
    """
    name = stand_in(panel, results) or wanted_baseline(panel, results)

    def departures(method: Method) -> tuple[bool, ...]:
        settings = method.settings
        return (
            method.label != name,
            not method.has_definition(results.judging.baseline_definition),
            settings.get("features.name") != "standard",
            bool(settings.get("tune")),
            settings.get("tuning.metric", results.metric.key) != results.metric.key,
        )

    return sorted(_methods_named(name, panel), key=departures)


def baseline_among(panel: Panel, results: Results) -> Method | None:
    """Return the method that is a table's baseline, or None if it did not run there."""
    variants = _baseline_variants(panel, results)
    return variants[0] if variants else None


def _choose_reference(method: Method, variants: list[Method]) -> Method:
    """Choose the variant of the baseline that was tuned or penalised most like a method."""
    if method in variants:  # The baseline's other variants are tested against the main one.
        return variants[0]

    def mismatches(variant: Method) -> list[bool]:
        return [
            key in method.settings and variant.settings.get(key) != method.settings[key]
            for key in SETTINGS_TO_MATCH
        ]

    return min(variants, key=mismatches)


def _pair_with(row: Row, reference: Row) -> None:
    """Pair the runs of one method with those of a variant of the baseline, and note that in `row`.

    Only their shared splits count from then on. If they share none, nothing changes.
    """
    matches = row.against(reference)
    if not matches:
        return
    row.matches = matches
    row.reference = reference
    row.train_difference = row.mean(row.metric, "train") - row.reference_mean("train")


def _test_against_references(rows: list[Row]) -> None:
    """Test each method that is paired with a reference, and note the result in its row.

    Its own interval is computed in the same go, while its scores are at hand.
    """
    tested = [row for row in rows if row.reference and row.has_test_rows]
    found = map_in_forks(lambda row: (estimated(row.matches, row.metric), row.level), tested)
    for row, (test, level) in zip(tested, found, strict=True):
        row.test_name, row.difference = test
        row.level = level


def _narrow_to_paired_runs(baseline: Row, others: list[Row]) -> None:
    """Limit the baseline's figures to the runs that are paired with another method's runs.

    If no run is paired, all are kept.
    """
    paired = {run for row in others for _, theirs in row.matches for run in theirs}
    shared = [run for run in baseline.runs if run in paired]
    if shared:
        baseline.matches = matched(shared, None)


def compare_panel(panel: Panel, results: Results, metric: Metric | None = None) -> Comparison:
    """Test each method on one table against the baseline, and rank the methods."""
    metric = metric or results.metric
    row_of = {method: Row(method, metric, matched(method.runs, None)) for method in panel.methods}
    variants = _baseline_variants(panel, results)
    baseline = row_of[variants[0]] if variants else None
    rows = list(row_of.values())
    others = [row for row in rows if row is not baseline]
    if baseline:
        baseline.is_baseline = True
        for row in others:
            _pair_with(row, row_of[_choose_reference(row.method, variants)])
        _test_against_references(others)
        _narrow_to_paired_runs(baseline, others)
        _adjust_p_values(others)

    comparison = Comparison(
        panel,
        rows,
        baseline,
        wanted_baseline(panel, results),
        metric,
        results.judging.margin,
        stand_in(panel, results),
        results.partial_auc_beside(metric),
    )
    if baseline and all(row.difference and row.reference is baseline for row in others):
        # Unlike means, paired differences stay fair when methods ran on different splits.
        comparison.rows.sort(key=lambda row: -row.difference.estimate if row.difference else 0.0)
    else:
        comparison.rows.sort(key=lambda row: -row.mean(metric, comparison.part))
    return comparison


def compare_all(results: Results) -> list[Comparison]:
    """Compare the methods on each table of a study, under its main metric and any further ones.

    On each table, Holm's adjustment covers the main metric's tests, and separately all the tests
    of the further metrics.
    """
    comparisons = [compare_panel(panel, results) for panel in results.panels]
    for comparison in comparisons:
        metrics = results.further_metrics(comparison.panel.kind)
        comparison.also = [compare_panel(comparison.panel, results, metric) for metric in metrics]
        _adjust_p_values([row for further in comparison.also for row in further.rows])
    return comparisons


def _adjust_p_values(rows: list[Row]) -> None:
    """Set each row's adjusted p-value, by Holm's method over all the rows."""
    adjusted = holm(p_values_of(row.difference for row in rows))
    for row, p_value in zip(rows, adjusted, strict=True):
        row.adjusted_p = float(p_value)
