"""The cautions that qualify a study's verdict. The gravest come before it, and the others after."""

from collections.abc import Callable, Iterable, Iterator

from aucopt.analysis import segments
from aucopt.analysis.comparison import Comparison, Row
from aucopt.core.cautions import Caution, Warnings
from aucopt.core.grouping import grouped
from aucopt.report.numbers import NONE, fixed, joined, level_interval
from aucopt.report.references import reference_label
from aucopt.report.wording import with_verb
from aucopt.statistics.changes import Fall
from aucopt.statistics.estimate import Estimate

MOST_CAUTIONS = 4
# Further above chance than this, a wide interval means few rows, and not a useless method.
_NEAR_CHANCE = 0.05


def run_cautions(comparison: Comparison) -> list[Caution]:
    """Collect the cautions that the runs on one dataset stored, without repeats."""
    seen = Warnings()
    cautions = []
    for row in comparison.rows:
        for run in row.method.runs:
            cautions += [caution for caution in run.record.cautions if seen.is_new(caution.text)]
    return cautions


def with_doubts(comparisons: list[Comparison], verdict: list[str]) -> list[str]:
    """Surround the paragraphs of a study's verdict with the few cautions that matter most."""
    before, after = grave_cautions(comparisons), _as_cautions(comparisons, reversals)
    n_left_out = len(before) + len(after) - MOST_CAUTIONS
    if n_left_out > 0:
        before = before[:MOST_CAUTIONS]
        after = after[: MOST_CAUTIONS - len(before)]
        after.append(f"{n_left_out} more caution(s) are in the report.")
    return [*before, *verdict, *_note_on_unconverged_baseline(comparisons), *after]


def grave_cautions(comparisons: list[Comparison]) -> list[str]:
    """Return a sentence for each caution, on any dataset, that can overturn a study's verdict."""
    return _as_cautions(comparisons, _grave_cautions_on)


def _as_cautions(
    comparisons: list[Comparison], find: Callable[[Comparison], Iterable[str]]
) -> list[str]:
    """Return what `find` says of each dataset, each sentence headed "Caution on" that dataset."""
    sentences = []
    for comparison in comparisons:
        prefix = f"Caution on {comparison.panel.label}: " if len(comparisons) > 1 else "Caution: "
        sentences += [prefix + text for text in find(comparison)]
    return sentences


def _grave_cautions_on(comparison: Comparison) -> Iterator[str]:
    """Yield the cautions that can overturn a verdict, such as a leak or a reversed score."""
    already_explained = set()
    for row in comparison.rows:
        if row.runs_backwards:
            yield _explain_backwards(row)
            for run in row.runs:
                already_explained |= {c for c in run.record.cautions if c.kind == "reversed"}
    for caution in run_cautions(comparison):
        if caution.is_grave and caution not in already_explained:
            yield caution.text
    yield from collapses(comparison)
    useless = [row.label for row in comparison.rows if is_at_chance(row.level, row.chance)]
    if len(useless) == len(comparison.rows) > 1:
        yield "No method is detectably above chance."
    elif useless:
        yield f"{with_verb(useless, 'is not', 'are not')} detectably above chance."


def is_at_chance(level: Estimate, chance: float | None) -> bool:
    """Tell whether a metric is near that of random scores, and its interval includes that value."""
    if chance is None:
        return False
    return level.low <= chance <= level.high and level.estimate < chance + _NEAR_CHANCE


def _explain_backwards(row: Row) -> str:
    """Return a warning that a method ranks worse than chance, with a fix for a reversed score."""
    subject = f"The baseline, {row.label}," if row.is_baseline else row.label
    figure = f"a test {row.metric.short_title} of {fixed(row.level.estimate, 3)}"
    text = f"{subject} runs backwards, with {figure}"
    text += ", so there is no verdict against it." if row.is_baseline and row.flaw else "."
    if row.method.settings.get("objective.made_elsewhere"):
        text += " Change the sign of its scores."
    elif row.runs[0].record.is_existing_score:
        text += (
            " If a lower score means a higher risk, list its column in the setting decreasing. If "
            "not, leave it out of that setting."
        )
    return text


def collapses(comparison: Comparison) -> Iterator[str]:
    """Yield sentences on which methods collapsed, from when and how far, and which held."""
    for collapse in segments.collapses_in(comparison):
        period = comparison.panel.first.data.segments["period"].levels[collapse.period]
        measure = f"test {comparison.metric.short_title}"
        text = f"In the latest rows, from {period} on, {measure} falls {_falls(collapse.fell)}"
        chance = comparison.rows[0].chance
        if all(is_at_chance(fallen.after, chance) for fallen in collapse.fell.values()):
            text += ", which is about chance"
        if collapse.held:
            levels = [
                f"{label} ({fixed(held.before.estimate, 3)} before, "
                f"{fixed(held.after.estimate, 3)} since)"
                for label, held in collapse.held.items()
            ]
            text += f". {joined(levels, 4)} held, with no detectable fall"
        yield f"{text}."


def _falls(falls: dict[str, Fall]) -> str:
    """Return a phrase on how far some methods fell: each by itself, or many of them as a range."""
    if len(falls) <= 3:
        return joined(
            [
                f"from {fixed(fallen.before.estimate, 3)} to {fixed(fallen.after.estimate, 3)} for "
                f"{label} (95% interval {level_interval(fallen.after, 3)})"
                for label, fallen in falls.items()
            ]
        )
    before = [fallen.before.estimate for fallen in falls.values()]
    after = [fallen.after for fallen in falls.values()]
    return (
        f"for {joined(list(falls), 12)}: from {_span(before)} to "
        f"{_span([level.estimate for level in after])}, with 95% intervals inside "
        f"{_span([end for level in after for end in (level.low, level.high)])}"
    )


def _span(values: list[float]) -> str:
    return f"{fixed(min(values), 3)}–{fixed(max(values), 3)}"


def _note_on_unconverged_baseline(comparisons: list[Comparison]) -> list[str]:
    datasets = [
        comparison.panel.label
        for comparison in comparisons
        if any(row.reference and row.reference.n_unconverged for row in comparison.rows)
    ]
    if not datasets:
        return []
    where = f" on {joined(datasets)}" if len(comparisons) > 1 else ""
    return [
        f"The baseline did not converge{where}, so a lead over it is no gain. Give it a penalty "
        "or set tune=true, and compare again."
    ]


def reversals(comparison: Comparison) -> list[str]:
    """Write a sentence for each segment or period in which an overall winner trails the baseline.

    In the latest period, trailing by more than the margin is enough. Elsewhere the method must be
    detectably worse.
    """
    winners = {
        row.label: reference_label(row)
        for row in comparison.rows
        if row.verdict == "better" and not row.reference_flaw
    }
    if not winners:
        return []
    sentences = []
    for kind in segments.KINDS:
        measured = [cell for cell in segments.breakdown(comparison, kind) if cell.level]
        for cells in reversed(grouped(measured, lambda cell: cell.segment)):
            name = cells[0].segment
            is_latest = kind == "period" and name == measured[-1].segment
            behind = [
                cell
                for cell in cells
                if cell.label in winners and _is_behind(cell, is_latest, comparison.margin)
            ]
            place = f"the latest period, {name}" if is_latest else f"the {kind} {name}"
            for same in grouped(behind, lambda cell: winners[cell.label]):
                (reference,) = (cell for cell in cells if cell.label == winners[same[0].label])
                figures = _figures_against_baseline(same, reference)
                sentences.append(f"In {place}, the gain is reversed: {figures}.")
    return sentences


def _is_behind(cell: segments.Cell, is_latest: bool, margin: float) -> bool:
    trails = cell.difference is not None and cell.difference.estimate < -margin
    return cell.verdict == "worse" or (is_latest and trails)


def _figures_against_baseline(behind: list[segments.Cell], baseline: segments.Cell) -> str:
    """Return a clause with the metrics of the baseline and of those that trail it in a segment."""
    levels = {cell.label: cell.level.estimate for cell in behind if cell.level}
    if len(levels) > 3:
        span = f"{fixed(min(levels.values()), 3)} to {fixed(max(levels.values()), 3)}"
        theirs = f"{joined(list(levels), 4)} have {span}"
    else:
        theirs = joined([f"{label} has {fixed(value, 3)}" for label, value in levels.items()])
    baseline_level = fixed(baseline.level.estimate, 3) if baseline.level else NONE
    text = f"{theirs}, against {baseline_level} for {baseline.label}"
    is_significant = any(cell.verdict == "worse" for cell in behind)
    return text if is_significant else f"{text}, though that could be chance"
