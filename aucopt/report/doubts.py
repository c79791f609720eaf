"""Whatever undoes a verdict, to stand beside it wherever it is given."""

from aucopt.analysis import segments
from aucopt.analysis.comparison import Comparison
from aucopt.core.cautions import Caution, Warnings
from aucopt.core.grouping import grouped
from aucopt.report.numbers import NONE, fixed, joined

_MOST_SAID = 4


def run_cautions(comparison: Comparison) -> list[Caution]:
    records = [run.record for row in comparison.rows for run in row.method.runs]
    said = Warnings()
    return [c for record in records for c in record.cautions if said.is_new(c.text)]


def beside_the_verdict(comparisons: list[Comparison]) -> str:
    """Sentences that follow a finding; empty if there are none."""
    found = []
    for comparison in comparisons:
        where = f"on {comparison.panel.label}: " if len(comparisons) > 1 else ""
        grave = [caution.text for caution in run_cautions(comparison) if caution.is_grave]
        found += [where + text for text in grave + reversals(comparison)]
    if len(found) > _MOST_SAID:
        found[_MOST_SAID - 1 :] = [
            f"{len(found) - _MOST_SAID + 1} more cautions are in the report."
        ]
    return _unconverged_baseline(comparisons) + (f" Caution: {' '.join(found)}" if found else "")


def _unconverged_baseline(comparisons: list[Comparison]) -> str:
    """What must stand beside any gain over a baseline that did not converge."""
    failing = [c for c in comparisons if c.baseline and not c.baseline_converged]
    if not failing or all(len(c.rows) == 1 for c in failing):
        return ""
    where = f" on {joined([c.panel.label for c in failing])}" if len(comparisons) > 1 else ""
    penalty = (
        "alpha=1 for cox" if failing[0].panel.kind.target == "censored" else "C=1 for logistic"
    )
    return (
        f" The baseline did not converge{where}, so a gain over it is no gain: give it a penalty "
        f"({penalty}) or set tune=true, and compare again."
    )


def reversals(comparison: Comparison) -> list[str]:
    """Where a method that wins overall is detectably worse, or trails in the latest period."""
    winners = {row.label for row in comparison.rows if row.verdict == "better"}
    found = []
    for kind in segments.KINDS if winners else ():
        cells = [cell for cell in segments.breakdown(comparison, kind) if cell.level]
        latest = cells[-1].segment if cells and kind == "period" else None
        for same in grouped(cells, lambda cell: cell.segment)[::-1]:
            name = same[0].segment
            behind = [
                cell
                for cell in same
                if cell.label in winners and _is_behind(cell, name == latest, comparison.margin)
            ]
            if behind:
                place = f"the latest period, {name}" if name == latest else f"the {kind} {name}"
                found.append(f"In {place}, the gain is reversed: {_figures(behind, same)}.")
    return found


def _is_behind(cell: segments.Cell, is_latest: bool, margin: float) -> bool:
    trails = cell.difference is not None and cell.difference.estimate < -margin
    return cell.verdict == "worse" or (is_latest and trails)


def _figures(behind: list[segments.Cell], same: list[segments.Cell]) -> str:
    (baseline,) = (cell for cell in same if cell.is_baseline)
    levels = {cell.label: cell.level.estimate for cell in behind if cell.level}
    own = [f"{label} has {fixed(value, 3)}" for label, value in levels.items()]
    if len(own) > 3:
        span = f"{fixed(min(levels.values()), 3)} to {fixed(max(levels.values()), 3)}"
        own = [f"{joined(list(levels), 4)} have {span}"]
    level = fixed(baseline.level.estimate, 3) if baseline.level else NONE
    is_sure = any(cell.verdict == "worse" for cell in behind)
    text = f"{joined(own, 4)}, against {level} for {baseline.label}"
    return text if is_sure else f"{text}, though that could be chance"
