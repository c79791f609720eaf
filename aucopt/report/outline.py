"""From a study's results to its document: the answer first, whatever the study's shape."""

from collections.abc import Iterator

from aucopt.analysis.across_datasets import Ranking, families, rank_across
from aucopt.analysis.comparison import Comparison
from aucopt.analysis.loss_vs_model import Effect, loss_and_model_effects
from aucopt.analysis.results import Results
from aucopt.analysis.setting_curves import Sweep, sweeps
from aucopt.report import finding, wording
from aucopt.report.document import Block, Bullets, Document, Section, Table, file_word
from aucopt.report.doubts import with_doubts
from aucopt.report.numbers import capitalised, p_text
from aucopt.report.palette import Palette, palette_of
from aucopt.report.sections import charts, tables
from aucopt.report.sections.caveats import caveats, method_note
from aucopt.report.sections.methods import methods_section
from aucopt.report.sections.provenance import provenance
from aucopt.report.sections.review import review_sections
from aucopt.report.sections.roc_curves import curve_charts
from aucopt.report.sections.setting_curves import sweep_section, sweep_table
from aucopt.report.sweep_wording import sweep_finding

# With more sweeps than this, the study is about its tables, and they lead.
_MOST_LEADING_SWEEPS = 4


def opening(results: Results, comparisons: list[Comparison]) -> Document:
    """The answer alone, with no sections."""
    ranking = rank_across(comparisons, "test")
    return _opening(
        results, comparisons, sweeps(comparisons), ranking, loss_and_model_effects(comparisons)
    )


def _opening(
    results: Results,
    comparisons: list[Comparison],
    swept: list[Sweep],
    ranking: Ranking | None,
    effects: list[Effect],
) -> Document:
    notes, leading = list(results.notes), {}
    if results.failures or results.unreadable:
        notes.append(
            f"{len(results.failures)} run(s) failed and {len(results.unreadable)} record(s) are "
            "unreadable; the report lists them."
        )
    if not comparisons:
        said = ["No run of this study has succeeded, so there is nothing to compare."]
    elif len(comparisons) == 1:
        said = finding.panel_finding(comparisons[0], effects)
        leading[comparisons[0].panel.label] = tables.main_table(comparisons[0])
        if comparisons[0].also:
            leading["Side by side"] = tables.measures_table(comparisons[0])
    else:
        said = [finding.tally(comparisons)]
        leading["Datasets by methods"] = _grid(comparisons)
        if ranking:
            is_decided = len(ranking.figures) >= ranking.datasets_needed
            said = finding.ranking_finding(ranking, comparisons, effects) + said * (not is_decided)
            leading["Across datasets"] = tables.ranking_table(ranking, comparisons)
    if 0 < len(swept) <= _MOST_LEADING_SWEEPS:
        points = {p.row for s in swept for curve in s.curves for p in curve.points}
        rows = [row for c in comparisons for row in c.rows if not row.is_baseline]
        # The sentences on a setting say all, unless some method ran without it.
        said = said * (not points.issuperset(rows)) + [*map(sweep_finding, swept)]
        leading = {f"{s.name} on {s.dataset}": sweep_table(s) for s in swept} | leading
    measure = capitalised(results.metric.short_title)
    return Document(
        f"{measure} comparison: {results.name}", with_doubts(comparisons, said), notes, [], leading
    )


def _anchor(index: int) -> str:
    return f"dataset-{index + 1}"


def _grid(comparisons: list[Comparison]) -> Table:
    return tables.grid(comparisons, [*map(_anchor, range(len(comparisons)))])


def outline(results: Results, comparisons: list[Comparison]) -> Document:
    swept, ranking = sweeps(comparisons), rank_across(comparisons, "test")
    effects = loss_and_model_effects(comparisons)
    document = _opening(results, comparisons, swept, ranking, effects)
    palette, many = palette_of(comparisons), len(comparisons) > 1
    sweeps_lead = len(swept) <= _MOST_LEADING_SWEEPS
    curves = [sweep_section(s, palette, len(swept) > 1) for s in swept]
    overview = []
    if many:
        blocks: list[Block] = [_grid(comparisons), finding.tally(comparisons)]
        overview.append(Section("Datasets by methods", blocks))
    if ranking:
        overview.append(_across(ranking, comparisons, palette, False))
    details = [
        section
        for index, comparison in enumerate(comparisons)
        for section in _panel(comparison, index, palette, many)
    ]
    if not many:
        overview, details = details[:1], details[1:]
    sections = curves + overview if sweeps_lead else overview + curves
    sections += _loss_by_model(effects, comparisons, palette)
    if trained := ranking and rank_across(comparisons, "train"):
        sections.append(_across(trained, comparisons, palette, True))
    closing = [
        *methods_section(comparisons),
        provenance(results, comparisons),
        Section("How to read this", [wording.reading(comparisons)]),
    ]
    if results.failures or results.unreadable:
        closing.insert(0, Section("Failed and unreadable runs", [tables.problem_table(results)]))
    document.sections = sections + (closing + details if many else details + closing)
    for number, section in enumerate(document.sections, 1):
        section.anchor = section.anchor or f"section-{number}"
    return document


def _across(
    ranking: Ranking, comparisons: list[Comparison], palette: Palette, with_finding: bool
) -> Section:
    method = (
        "Each dataset is one observation. The typical difference is Hodges and Lehmann's estimate, "
        "tested by Wilcoxon's signed-rank test, with Holm's adjustment over the comparisons with "
        "the baseline. Only methods that ran on every dataset are ranked. Friedman's test of all "
        f"ranks gives a p-value of {p_text(ranking.friedman_p)}."
    )
    for family in families(comparisons):
        if len(family) > 1:
            names = "; ".join(comparison.panel.label for comparison in family)
            method += f" These are variants of one table, and count as one: {names}."
    blocks: list[Block] = (
        [*finding.ranking_finding(ranking, comparisons, [])] if with_finding else []
    )
    blocks += [tables.ranking_table(ranking, comparisons), method]
    blocks += charts.ranking_charts(ranking, comparisons[0], palette)
    return Section(f"Across datasets: {ranking.part} {comparisons[0].metric.short_title}", blocks)


def _loss_by_model(
    found: list[Effect], comparisons: list[Comparison], palette: Palette
) -> Iterator[Section]:
    if not found:
        return
    measure = f"test {comparisons[0].metric.short_title}"
    marks = [
        charts.mark(
            f"{'loss' if c.of_loss else 'model'}: {c.label}", palette[c.label], c.gain, c.verdict
        )
        for c in found
        if c.gain
    ]
    usual = wording.usual_loss(comparisons)
    what = f"What each loss adds to {usual} with the same model, and what each model adds"
    blocks: list[Block] = [finding.model_finding(found, measure)]
    blocks += [
        tables.model_table(found, comparisons, of_loss)
        for of_loss in sorted({c.of_loss for c in found}, reverse=True)
    ]
    if marks:
        margin = comparisons[0].margin
        blocks.append(charts.interval_chart("scorers", what, marks, f"gain in {measure}", margin))
    yield Section("Loss and model", blocks)


def _panel(comparison: Comparison, index: int, palette: Palette, many: bool) -> Iterator[Section]:
    label = comparison.panel.label
    owner = label if many else None
    subject = f"{file_word(comparison.panel.first.dataset)}-{comparison.panel.key}"
    said = with_doubts([comparison], finding.panel_finding(comparison, [])) if many else []
    blocks: list[Block] = [" ".join(said)] if said else []
    blocks += [tables.main_table(comparison), method_note(comparison)]
    blocks += [tables.measures_table(comparison)] if comparison.also else []
    if notes := caveats(comparison):
        blocks.append(Bullets(notes))
    blocks += charts.difference_chart(comparison, palette)
    rest: list[Block] = [
        tables.detail_table(comparison),
        *curve_charts(comparison, palette),
        *charts.detail_charts(comparison, palette),
    ]
    yield Section(label, blocks + rest if many else blocks, _anchor(index), owner, subject)
    for section in review_sections(comparison, palette):
        yield Section(
            (f"{label}: " if many else "") + section.title, section.blocks, "", owner, subject
        )
    if not many:
        yield Section("Curves, scores and fits", rest, subject=subject)
