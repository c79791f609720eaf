"""Arranging a study's report: the answer first, and then the sections that the study calls for."""

from collections.abc import Iterator
from typing import NamedTuple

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

# With more swept settings than this, the study is about its datasets, and they come first.
_MOST_LEADING_SWEEPS = 4


class _Analyses(NamedTuple):
    """The analyses that span a study's comparisons. Each is empty if it does not apply."""

    sweeps: list[Sweep]
    ranking: Ranking | None
    effects: list[Effect]


def _analyse(comparisons: list[Comparison]) -> _Analyses:
    ranking = rank_across(comparisons, "test")
    return _Analyses(sweeps(comparisons), ranking, loss_and_model_effects(comparisons))


def opening(results: Results, comparisons: list[Comparison]) -> Document:
    """Build only the start of a study's report: its answer and main tables, with no sections."""
    return _build_opening(results, comparisons, _analyse(comparisons))


def outline(results: Results, comparisons: list[Comparison]) -> Document:
    """Build a study's whole report as a document of plain data, with no figure drawn yet."""
    analyses = _analyse(comparisons)
    document = _build_opening(results, comparisons, analyses)
    palette = palette_of(comparisons)
    has_many_datasets = len(comparisons) > 1

    details: list[Section] = []
    for index, comparison in enumerate(comparisons):
        details += _dataset_sections(comparison, index, palette, has_many_datasets)
    if has_many_datasets:
        overview = _overview_sections(comparisons, analyses.ranking, palette)
    else:
        overview, details = details[:1], details[1:]
    # The opening already has the finding on a single swept setting.
    with_finding = len(analyses.sweeps) > 1
    settings = [sweep_section(sweep, palette, with_finding) for sweep in analyses.sweeps]

    sections = settings + overview if len(settings) <= _MOST_LEADING_SWEEPS else overview + settings
    if analyses.effects:
        sections.append(_loss_and_model_section(analyses.effects, comparisons, palette))
    training_ranking = rank_across(comparisons, "train") if analyses.ranking else None
    if training_ranking:
        sections.append(_ranking_section(training_ranking, comparisons, palette, with_finding=True))
    closing = _closing_sections(results, comparisons)
    # The details of many datasets are long, so they follow the closing sections as an appendix.
    sections += closing + details if has_many_datasets else details + closing

    for number, section in enumerate(sections, 1):
        section.anchor = section.anchor or f"section-{number}"
    document.sections = sections
    return document


def _build_opening(
    results: Results, comparisons: list[Comparison], analyses: _Analyses
) -> Document:
    notes = list(results.notes)
    if results.failures or results.unreadable:
        notes.append(
            f"{len(results.failures)} run(s) failed and {len(results.unreadable)} record(s) are "
            "unreadable; the report lists them."
        )
    paragraphs, leading = _answer_and_tables(comparisons, analyses)
    swept = analyses.sweeps
    if 0 < len(swept) <= _MOST_LEADING_SWEEPS:
        if _sweeps_cover_every_method(swept, comparisons):
            paragraphs = []
        paragraphs += [sweep_finding(sweep) for sweep in swept]
        sweep_tables = {f"{sweep.name} on {sweep.dataset}": sweep_table(sweep) for sweep in swept}
        leading = sweep_tables | leading
    title = f"{capitalised(results.metric.short_title)} comparison: {results.name}"
    return Document(title, with_doubts(comparisons, paragraphs), notes, [], leading)


def _answer_and_tables(
    comparisons: list[Comparison], analyses: _Analyses
) -> tuple[list[str], dict[str, Table]]:
    """Return the paragraphs that say which methods beat the baseline, and their tables by title."""
    if not comparisons:
        return ["No run of this study has succeeded, so there is nothing to compare."], {}
    if len(comparisons) == 1:
        (comparison,) = comparisons
        leading = {comparison.panel.label: tables.main_table(comparison)}
        if comparison.also:
            leading["Side by side"] = tables.measures_table(comparison)
        return finding.panel_finding(comparison, analyses.effects), leading

    leading = {"Datasets by methods": _linked_grid(comparisons)}
    ranking = analyses.ranking
    if ranking is None:
        return [finding.tally(comparisons)], leading
    leading["Across datasets"] = tables.ranking_table(ranking, comparisons)
    paragraphs = finding.ranking_finding(ranking, comparisons, analyses.effects)
    if len(ranking.figures) < ranking.datasets_needed:
        paragraphs.append(finding.tally(comparisons))
    return paragraphs, leading


def _sweeps_cover_every_method(swept: list[Sweep], comparisons: list[Comparison]) -> bool:
    """Tell whether every method but the baseline lies on the curve of some swept setting."""
    on_curves = {point.row for sweep in swept for curve in sweep.curves for point in curve.points}
    rows = [row for comparison in comparisons for row in comparison.rows]
    return all(row.is_baseline or row in on_curves for row in rows)


def _dataset_anchor(index: int) -> str:
    return f"dataset-{index + 1}"


def _linked_grid(comparisons: list[Comparison]) -> Table:
    """Make the table of datasets by methods, in which each row links to its dataset's section."""
    return tables.grid(comparisons, [_dataset_anchor(index) for index in range(len(comparisons))])


def _overview_sections(
    comparisons: list[Comparison], ranking: Ranking | None, palette: Palette
) -> list[Section]:
    """Build the sections that sum up a study of several datasets."""
    blocks: list[Block] = [_linked_grid(comparisons), finding.tally(comparisons)]
    sections = [Section("Datasets by methods", blocks)]
    if ranking:
        sections.append(_ranking_section(ranking, comparisons, palette, with_finding=False))
    return sections


def _closing_sections(results: Results, comparisons: list[Comparison]) -> list[Section]:
    """Build the sections on failures, the methods, how the study was made, and how to read it."""
    sections = []
    if results.failures or results.unreadable:
        sections.append(Section("Failed and unreadable runs", [tables.problem_table(results)]))
    sections += methods_section(comparisons)
    sections.append(provenance(results, comparisons))
    sections.append(Section("How to read this", [wording.how_to_read(comparisons)]))
    return sections


def _ranking_section(
    ranking: Ranking, comparisons: list[Comparison], palette: Palette, with_finding: bool
) -> Section:
    """Build the section that ranks and tests the methods across datasets."""
    explanation = (
        "Each dataset is one observation. The typical difference is Hodges and Lehmann's estimate, "
        "tested by Wilcoxon's signed-rank test, with Holm's adjustment over the comparisons with "
        "the baseline. Only methods that ran on every dataset are ranked. Friedman's test of all "
        f"ranks gives a p-value of {p_text(ranking.friedman_p)}."
    )
    for family in families(comparisons):
        if len(family) > 1:
            names = "; ".join(comparison.panel.label for comparison in family)
            explanation += f" These are variants of one table, and count as one: {names}."
    blocks: list[Block] = []
    if with_finding:
        blocks += finding.ranking_finding(ranking, comparisons, [])
    blocks += [tables.ranking_table(ranking, comparisons), explanation]
    blocks += charts.ranking_charts(ranking, comparisons[0], palette)
    return Section(f"Across datasets: {ranking.part} {comparisons[0].metric.short_title}", blocks)


def _loss_and_model_section(
    effects: list[Effect], comparisons: list[Comparison], palette: Palette
) -> Section:
    """Build the section on what changing only the loss adds, and what changing the model adds."""
    measure = f"test {comparisons[0].metric.short_title}"
    blocks: list[Block] = [finding.model_finding(effects, measure)]
    for of_loss in (True, False):
        if any(effect.of_loss == of_loss for effect in effects):
            blocks.append(tables.model_table(effects, comparisons, of_loss))
    marks = []
    for effect in effects:
        if effect.gain:
            label = f"{'loss' if effect.of_loss else 'model'}: {effect.label}"
            marks.append(charts.mark(label, palette[effect.label], effect.gain, effect.verdict))
    if marks:
        usual = wording.usual_loss(comparisons)
        what = f"What each loss adds to {usual} with the same model, and what each model adds"
        margin = comparisons[0].margin
        blocks.append(charts.interval_chart("scorers", what, marks, f"gain in {measure}", margin))
    return Section("Loss and model", blocks)


def _dataset_sections(
    comparison: Comparison, index: int, palette: Palette, is_one_of_many: bool
) -> Iterator[Section]:
    """Yield the sections about one dataset, starting with its comparison of the methods."""
    panel = comparison.panel
    subject = f"{file_word(panel.first.dataset)}-{panel.key}"
    blocks = _comparison_blocks(comparison, palette)
    detail_blocks: list[Block] = [
        tables.detail_table(comparison),
        *curve_charts(comparison, palette),
        *charts.detail_charts(comparison, palette),
    ]
    reviews = review_sections(comparison, palette)
    if is_one_of_many:
        answer = " ".join(with_doubts([comparison], finding.panel_finding(comparison, [])))
        blocks = [answer, *blocks, *detail_blocks]
        yield Section(panel.label, blocks, _dataset_anchor(index), panel.label, subject)
        for review in reviews:
            title = f"{panel.label}: {review.title}"
            yield Section(title, review.blocks, detail_of=panel.label, subject=subject)
    else:
        yield Section(panel.label, blocks, _dataset_anchor(index), subject=subject)
        for review in reviews:
            yield Section(review.title, review.blocks, subject=subject)
        yield Section("Curves, scores and fits", detail_blocks, subject=subject)


def _comparison_blocks(comparison: Comparison, palette: Palette) -> list[Block]:
    """Return one dataset's main table of methods, its caveats and its chart of differences."""
    blocks: list[Block] = [tables.main_table(comparison), method_note(comparison)]
    if comparison.also:
        blocks.append(tables.measures_table(comparison))
    if notes := caveats(comparison):
        blocks.append(Bullets(notes))
    blocks += charts.difference_chart(comparison, palette)
    return blocks
