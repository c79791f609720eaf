"""Comparing methods within each segment or period of the test rows, or for each class or label."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import Match, overlap_ratio, p_values_of, scores_on_test, trials_of
from aucopt.core.errors import one_line
from aucopt.metrics.scored import Scores
from aucopt.records.run import Run
from aucopt.statistics.changes import Fall, fall
from aucopt.statistics.estimate import ALPHA, Estimate, holm, verdict
from aucopt.statistics.intervals import tested

# The two ways in which a table's rows may be divided.
KINDS = ("segment", "period")
# A breakdown of this kind has a part for each of many classes or labels.
CLASS = "class"


@dataclass
class Cell:
    """One method's test metric, and its difference from the baseline, in one segment.

    `rows` and `positives` count test rows, averaged over splits.
    """

    segment: str
    label: str
    is_baseline: bool
    rows: float
    positives: float
    level: Estimate | None
    difference: Estimate | None
    # The error message, if the metric raised an error in this segment.
    fault: str = ""
    adjusted_p: float = np.nan

    @property
    def verdict(self) -> str:
        """Return the result of the test against the baseline in this segment, such as "worse"."""
        return "baseline" if self.is_baseline else verdict(self.difference, self.adjusted_p)


def breakdown(comparison: Comparison, kind: str) -> list[Cell]:
    """Test each method against the baseline within each segment, period or class.

    `kind` is one of `KINDS`, or `CLASS`. Holm's adjustment covers every segment and method at
    once. The result is cached in the comparison.
    """
    if kind not in comparison.breakdowns:
        comparison.breakdowns[kind] = _compute_breakdown(comparison, kind)
    return comparison.breakdowns[kind]


def _segment_names(comparison: Comparison, kind: str) -> list[str]:
    data = comparison.panel.first.data
    if kind == CLASS:
        return data.outputs
    return data.segments[kind].levels if kind in data.segments else []


def _scores_in_segment(scores: Scores, kind: str, code: int) -> Scores:
    if kind == CLASS:
        return scores.of_column(code)
    return scores.take(getattr(scores, kind) == code)


def _compute_breakdown(comparison: Comparison, kind: str) -> list[Cell]:
    names = _segment_names(comparison, kind)
    if not names or comparison.part != "test":
        return []
    rows = comparison.rows
    if kind != CLASS:
        rows = [row for row in rows if kind in row.runs[0].record.data.segments]
    test_scores = {run: scores_on_test(run) for row in rows for run in row.method.runs}
    cells = []
    for code, name in enumerate(names):
        inside = {run: _scores_in_segment(own, kind, code) for run, own in test_scores.items()}
        if any(len(scores.rows) for scores in inside.values()):
            cells += [_measure_cell(name, row, inside) for row in rows]
    adjusted = holm(p_values_of(cell.difference for cell in cells))
    for cell, p_value in zip(cells, adjusted, strict=True):
        cell.adjusted_p = float(p_value)
    return cells


def _measure_cell(name: str, row: Row, inside: Mapping[Run, Scores]) -> Cell:
    """Return one method's test metric in one segment, and its difference from the baseline.

    `inside` has each run's test scores in that segment. An error is noted in the result's `fault`.
    """

    def estimate(matches: list[Match]) -> Estimate | None:
        trials = trials_of(matches, read=lambda run: inside[run])
        trials = [trial for trial in trials if trial.ours[0].suits(row.metric)]
        return tested(row.metric, trials, overlap_ratio(matches)).estimate if trials else None

    test_sets = [inside[ours[0]] for ours, _ in row.matches]
    sizes = [(len(scores.rows), scores.target.n_positive) for scores in test_sets]
    n_rows, n_positives = np.mean(sizes, axis=0).tolist()
    cell = Cell(name, row.label, row.is_baseline, n_rows, n_positives, None, None)
    paired = [(ours, theirs) for ours, theirs in row.matches if theirs and theirs[0] in inside]
    try:
        level = estimate([(ours, []) for ours, _ in row.matches])
        difference = estimate(paired)
    except Exception as error:  # A user's metric may raise anything on so few rows.
        cell.fault = one_line(error)
    else:
        cell.level, cell.difference = level, difference
    return cell


def falls(comparison: Comparison) -> dict[Row, Fall]:
    """Find the methods that lose over half of their lead over chance, from some period on."""
    if "falls" not in comparison.breakdowns:
        found = [(row, _find_collapse(row, len(comparison.rows))) for row in comparison.rows]
        comparison.breakdowns["falls"] = [(row, fallen) for row, fallen in found if fallen]
    return dict(comparison.breakdowns["falls"])


def _find_collapse(row: Row, n_methods: int) -> Fall | None:
    """Return the drop in a method's test metric over time if it is severe, or else None.

    A severe drop is significant, and takes over half of the method's lead over random scores.
    """
    if not row.has_test_rows or "period" not in row.runs[0].record.data.segments:
        return None
    by_test_set = [[scores_on_test(run) for run in ours] for ours, _ in row.matches]
    try:
        fallen = fall(row.metric, by_test_set, overlap_ratio(row.matches))
        chance = row.chance if fallen else None
    except Exception:  # A user's metric may raise anything on the rows of a few periods.
        return None
    if fallen is None:
        return None
    is_halved = chance is None or fallen.after.estimate < (fallen.before.estimate + chance) / 2
    is_significant = fallen.p_value * n_methods < ALPHA
    return fallen if is_halved and is_significant else None
