"""A comparison broken down by a segment column, by period, or by class or label."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import Match, overlap_ratio, scores_on_test, trials_of
from aucopt.core.errors import one_line
from aucopt.metrics.scored import Scores
from aucopt.records.run import Run
from aucopt.statistics.changes import Fall, fall
from aucopt.statistics.estimate import ALPHA, Estimate, holm, verdict
from aucopt.statistics.intervals import tested

KINDS = ("segment", "period")
# One of many classes or labels.
CLASS = "class"


@dataclass
class Cell:
    """One method in one segment. `rows` and `positives` are test rows, averaged over splits."""

    segment: str
    label: str
    is_baseline: bool
    rows: float
    positives: float
    level: Estimate | None
    difference: Estimate | None
    # Why the metric gave nothing, if it raised.
    fault: str = ""
    adjusted_p: float = np.nan

    @property
    def verdict(self) -> str:
        return "baseline" if self.is_baseline else verdict(self.difference, self.adjusted_p)


def breakdown(comparison: Comparison, kind: str) -> list[Cell]:
    if kind not in comparison.breakdowns:
        comparison.breakdowns[kind] = _breakdown(comparison, kind)
    return comparison.breakdowns[kind]


def _breakdown(comparison: Comparison, kind: str) -> list[Cell]:
    """Holm's adjustment covers every segment and method at once."""
    described = comparison.panel.first.data.segments.get(kind)
    names = comparison.panel.first.data.outputs if kind == CLASS else described and described.levels
    if not names or comparison.part != "test":
        return []
    rows = [r for r in comparison.rows if kind == CLASS or kind in r.runs[0].record.data.segments]
    scores = {run: scores_on_test(run) for row in rows for run in row.method.runs}
    cells = []
    for code, name in enumerate(names):
        inside = {
            run: part.of_column(code) if kind == CLASS else part.take(getattr(part, kind) == code)
            for run, part in scores.items()
        }
        if any(len(part.rows) for part in inside.values()):
            cells += [_cell(name, row, inside) for row in rows]
    raw = np.array([cell.difference.p_value if cell.difference else np.nan for cell in cells])
    for cell, p_value in zip(cells, holm(raw), strict=True):
        cell.adjusted_p = float(p_value)
    return cells


def _cell(name: str, row: Row, inside: Mapping[Run, Scores]) -> Cell:
    def estimate(matches: list[Match]) -> Estimate | None:
        trials = [t for t in trials_of(matches, inside.__getitem__) if t.ours[0].suits(row.metric)]
        return tested(row.metric, trials, overlap_ratio(matches)).estimate if trials else None

    parts = [inside[ours[0]] for ours, _ in row.matches]
    sizes = np.mean([(len(part.rows), part.target.n_positive) for part in parts], axis=0).tolist()
    cell = Cell(name, row.label, row.is_baseline, sizes[0], sizes[1], None, None)
    paired = [match for match in row.matches if match[1] and match[1][0] in inside]
    try:
        cell.level, cell.difference = estimate([(m[0], []) for m in row.matches]), estimate(paired)
    except Exception as error:  # A user's metric may need more than one segment has.
        cell.fault = one_line(error)
    return cell


def falls(comparison: Comparison) -> dict[Row, Fall]:
    """The methods that have lost half of their lead over chance, from some period on."""
    if "falls" not in comparison.breakdowns:
        comparison.breakdowns["falls"] = found = []
        for row in comparison.rows:
            if row.has_test_rows and "period" in row.runs[0].record.data.segments:
                runs = [[*map(scores_on_test, ours)] for ours, _ in row.matches]
                with suppress(Exception):  # As for one segment.
                    fallen = fall(row.metric, runs, overlap_ratio(row.matches))
                    if fallen and _is_a_collapse(fallen, row.chance, len(comparison.rows)):
                        found.append((row, fallen))
    return dict(comparison.breakdowns["falls"])


def _is_a_collapse(fallen: Fall, chance: float | None, n_methods: int) -> bool:
    is_halved = chance is None or fallen.after.estimate < (fallen.before.estimate + chance) / 2
    return is_halved and fallen.p_value * n_methods < ALPHA
