"""Comparing methods within each segment or period of the test rows, or for each class or label."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import Match, overlap_ratio, p_values_of, scores_on_test, trials_of
from aucopt.core.errors import InputError, one_line
from aucopt.metrics.scored import Scores
from aucopt.records.run import Run
from aucopt.statistics.collapses import Collapse, Watched, collapses
from aucopt.statistics.estimate import Estimate, holm, verdict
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
    def gain(self) -> float:
        """Return the difference from the baseline, or 0 if there are too few rows to show one."""
        difference = self.difference
        return difference.estimate if difference and difference.units is None else 0.0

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
    sizes = [(len(scores.rows), scores.as_classes().target.n_positive) for scores in test_sets]
    n_rows, n_positives = np.mean(sizes, axis=0).tolist()
    cell = Cell(name, row.label, row.is_baseline, n_rows, n_positives, None, None)
    paired = [(ours, theirs) for ours, theirs in row.matches if theirs and theirs[0] in inside]
    try:
        level = estimate([(ours, []) for ours, _ in row.matches])
        difference = estimate(paired)
    except Exception as error:  # A user's metric may raise anything on so few rows.
        is_ours = isinstance(error, InputError)  # Other errors may quote the table's cells.
        cell.fault = one_line(error, shows_cells=False) if is_ours else type(error).__name__
    else:
        cell.level, cell.difference = level, difference
    return cell


def extremes(comparison: Comparison) -> dict[Row, list[Cell]]:
    """Return each method's largest gain and largest loss in any one class or label.

    The method with the largest of them all comes first. One that never gains has only its loss.
    """
    found = {}
    cells = breakdown(comparison, CLASS)
    for row in comparison.rows:
        own = sorted((c for c in cells if c.label == row.label), key=lambda cell: -cell.gain)
        ends = [cell for cell in own[:1] if cell.gain > 0]
        ends += [cell for cell in own[-1:] if cell.gain < 0]
        if ends:
            found[row] = ends
    return dict(sorted(found.items(), key=lambda item: -max(abs(cell.gain) for cell in item[1])))


def collapses_in(comparison: Comparison) -> list[Collapse]:
    """Find the periods from which some methods on a table lose most of their lead over chance."""
    if "collapses" not in comparison.breakdowns:
        try:
            found = collapses(comparison.metric, list(_methods_with_periods(comparison)))
        except Exception:  # A user's metric may raise anything on the rows of a few periods.
            found = []
        comparison.breakdowns["collapses"] = found
    return comparison.breakdowns["collapses"]


def _methods_with_periods(comparison: Comparison) -> Iterator[Watched]:
    for row in comparison.rows:
        if row.has_test_rows and "period" in row.runs[0].record.data.segments:
            by_test_set = [[scores_on_test(run) for run in ours] for ours, _ in row.matches]
            yield Watched(row.label, by_test_set, row.chance, overlap_ratio(row.matches))
