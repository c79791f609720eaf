"""What undoes a verdict. The gravest stands before it, wherever it is given, and the rest after."""

from collections.abc import Iterator

from aucopt.analysis import segments
from aucopt.analysis.comparison import Comparison
from aucopt.core.cautions import Caution, Warnings
from aucopt.core.grouping import grouped
from aucopt.report.numbers import NONE, fixed, joined
from aucopt.report.wording import with_verb
from aucopt.statistics.estimate import Estimate

_MOST_SAID = 4
# Further above chance than this, a wide interval means few rows, and not a useless method.
_NEAR_CHANCE = 0.05


def run_cautions(comparison: Comparison) -> list[Caution]:
    records = [run.record for row in comparison.rows for run in row.method.runs]
    said = Warnings()
    return [c for record in records for c in record.cautions if said.is_new(c.text)]


def with_doubts(comparisons: list[Comparison], verdict: list[str]) -> list[str]:
    """The paragraphs of a verdict, among those that qualify it."""

    def placed(comparison: Comparison, text: str) -> str:
        return f"Caution{f' on {comparison.panel.label}' * (len(comparisons) > 1)}: {text}"

    before = [placed(c, text) for c in comparisons for text in _gravest(c)]
    after = [placed(c, text) for c in comparisons for text in reversals(c)]
    if (more := len(before) + len(after) - _MOST_SAID) > 0:
        before, after = before[:_MOST_SAID], after[: max(_MOST_SAID - len(before), 0)]
        after.append(f"{more} more caution(s) are in the report.")
    return [*before, *verdict, *_unconverged_baseline(comparisons), *after]


def _gravest(comparison: Comparison) -> Iterator[str]:
    explained = {
        caution
        for row in comparison.rows
        if row.runs_backwards
        for run in row.runs
        for caution in run.record.cautions
        if caution.kind == "reversed"
    }
    yield from _backwards(comparison)
    yield from (c.text for c in run_cautions(comparison) if c.is_grave and c not in explained)
    yield from collapses(comparison)
    if useless := [row.label for row in comparison.rows if is_at_chance(row.level, row.chance)]:
        who = (
            "No method is"
            if len(useless) == len(comparison.rows) > 1
            else with_verb(useless, "is not", "are not")
        )
        yield f"{who} detectably above chance."


def is_at_chance(level: Estimate, chance: float | None) -> bool:
    return (
        chance is not None
        and level.low <= chance <= level.high
        and level.estimate < chance + _NEAR_CHANCE
    )


def _backwards(comparison: Comparison) -> Iterator[str]:
    for row in (row for row in comparison.rows if row.runs_backwards):
        who = f"The baseline, {row.label}," if row.is_baseline else row.label
        figure = f"a test {row.metric.short_title} of {fixed(row.level.estimate, 3)}"
        text = f"{who} runs backwards, with {figure}"
        text += ", so there is no verdict against it." if row.is_baseline and row.flaw else "."
        if row.method.settings.get("objective.made_elsewhere"):
            text += " Change the sign of its scores."
        elif row.runs[0].record.is_existing_score:
            text += " A score is in decreasing if, and only if, a lower one means a higher risk."
        yield text


def collapses(comparison: Comparison) -> Iterator[str]:
    fallen = list(segments.falls(comparison).items())
    for same in grouped(fallen, lambda item: item[1].period):
        row, first = same[0]
        period = row.runs[0].record.data.segments["period"].levels[first.period]
        figures = [
            f"from {fixed(f.before.estimate, 3)} to {fixed(f.after.estimate, 3)} for {r.label}"
            for r, f in same
        ]
        is_useless = all(is_at_chance(f.after, r.chance) for r, f in same)
        remark = ", which is about chance" if is_useless else ""
        what = f"test {row.metric.short_title} falls {joined(figures, 4)}"
        yield f"In the latest rows, from {period} on, {what}{remark}."


def _unconverged_baseline(comparisons: list[Comparison]) -> list[str]:
    failing = [
        c for c in comparisons if any(r.reference and r.reference.n_unconverged for r in c.rows)
    ]
    if not failing:
        return []
    where = f" on {joined([c.panel.label for c in failing])}" if len(comparisons) > 1 else ""
    return [
        f"The baseline did not converge{where}, so a lead over it is no gain: give it a penalty "
        "or set tune=true, and compare again."
    ]


def reversals(comparison: Comparison) -> list[str]:
    """Where a method that wins overall is detectably worse, or trails in the latest period."""
    winners = {
        row.label for row in comparison.rows if row.verdict == "better" and not row.reference_flaw
    }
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
