"""A comparison broken down by a segment column, or by period."""

from dataclasses import dataclass

import numpy as np

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import on_rows, overlap_ratio, scores_on_test
from aucopt.metrics.metric import Metric
from aucopt.records.scores import Scores
from aucopt.statistics.estimate import Estimate, holm, verdict
from aucopt.statistics.paired_tests import over_splits

KINDS = ("segment", "period")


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
    if not described or comparison.part != "test":
        return []
    rows = [r for r in comparison.rows if kind in r.runs[0].record.data.segments]
    scores = {row: {key: scores_on_test(run) for key, run in row.by_split.items()} for row in rows}
    cells = []
    for code, name in enumerate(described.levels):
        inside = {
            row: {key: s.take(getattr(s, kind) == code) for key, s in by_split.items()}
            for row, by_split in scores.items()
        }
        if any(len(s.rows) for by_split in inside.values() for s in by_split.values()):
            cells += [_cell(comparison, name, row, inside) for row in rows]
    raw = np.array([cell.difference.p_value if cell.difference else np.nan for cell in cells])
    for cell, p_value in zip(cells, holm(raw), strict=True):
        cell.adjusted_p = float(p_value)
    return cells


def _cell(
    comparison: Comparison, name: str, row: Row, inside: dict[Row, dict[tuple[str, str], Scores]]
) -> Cell:
    metric, ratio = comparison.metric, overlap_ratio(row.runs)

    def estimate(pairs: list[tuple[Scores, Scores | None]]) -> Estimate | None:
        if len(pairs) < 2:
            return on_rows(metric, *pairs[0]).estimate if pairs else None
        values = np.array([_gain(metric, ours, theirs) for ours, theirs in pairs])
        return over_splits(values, ratio, _units([ours for ours, _ in pairs])).estimate

    own = {key: part for key, part in inside[row].items() if part.has_pairs}
    base = (
        inside.get(comparison.baseline, {}) if comparison.baseline and not row.is_baseline else {}
    )
    return Cell(
        name,
        row.label,
        row.is_baseline,
        float(np.mean([len(part.rows) for part in inside[row].values()])),
        float(np.mean([part.target.n_positive for part in inside[row].values()])),
        estimate([(part, None) for part in own.values()]),
        estimate([(part, base[key]) for key, part in own.items() if key in base]),
    )


def _gain(metric: Metric, ours: Scores, theirs: Scores | None) -> float:
    return ours.measured_by(metric) - (theirs.measured_by(metric) if theirs else 0)


def _units(parts: list[Scores]) -> int:
    """The distinct rows or groups that were ever tested, on the rarer side of the pairs."""
    higher, lower = [], []
    for part in parts:
        unit = part.rows if part.groups is None else part.groups
        above, below = part.target.pairs(part.weights).sides()
        higher.append(unit[above])
        lower.append(unit[below])
    return min(len(np.unique(np.concatenate(side))) for side in (higher, lower))
