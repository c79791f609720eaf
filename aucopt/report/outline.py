"""Arranging a study's report: the answer first, and then the sections that the study calls for.

One dataset gets all its sections in turn. A few datasets each get their own answer, and open the
report with their tables and histograms. Many datasets are tested together, and each one's details
follow as an appendix.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from aucopt.analysis.across_datasets import Ranking, families, rank_across
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.loss_vs_model import Effect, loss_and_model_effects
from aucopt.analysis.results import Results
from aucopt.analysis.setting_curves import Sweep, sweeps
from aucopt.core.grouping import grouped
from aucopt.report import finding, wording
from aucopt.report.document import Block, Bullets, Chart, Document, Section, Table, file_word
from aucopt.report.doubts import with_doubts
from aucopt.report.leaders import dataset_answer
from aucopt.report.numbers import capitalised, p_text
from aucopt.report.palette import Palette, palette_of
from aucopt.report.references import note_on_stand_ins
from aucopt.report.sections import charts, tables
from aucopt.report.sections.caveats import caveats, method_note
from aucopt.report.sections.methods import methods_section
from aucopt.report.sections.provenance import provenance
from aucopt.report.sections.review import review_sections
from aucopt.report.sections.roc_curves import curve_charts
from aucopt.report.sections.setting_curves import setting_section, sweep_table
from aucopt.report.sweep_wording import setting_tally, sweep_finding
from aucopt.report.titles import study_title, table_name
from aucopt.report.untuned import notes_on_untuned
from aucopt.report.unused_rows import notes_on_unused_rows

# With more curves of a setting on a dataset than this, the study is about its datasets.
_MOST_LEADING_SWEEPS = 4
# More datasets than this are summed up, even if they cannot be tested together.
_MOST_SEPARATE_ANSWERS = 12
# With more datasets than this, each keeps only its histograms among its figures.
_MOST_FULLY_DRAWN = 3


@dataclass
class _Analyses:
    """What a report is built from: each table's comparison, and the analyses across tables."""

    comparisons: list[Comparison]
    sweeps: list[Sweep]
    ranking: Ranking | None
    effects: list[Effect]

    @property
    def answers_each_dataset(self) -> bool:
        """Tell whether there are several datasets, but too few for a test across them."""
        return self.ranking is None and 1 < len(self.comparisons) <= _MOST_SEPARATE_ANSWERS

    @property
    def leading_sweeps(self) -> list[Sweep]:
        """Return the swept settings that the report opens with: all, or none if there are many."""
        return self.sweeps if len(self.sweeps) <= _MOST_LEADING_SWEEPS else []

    @property
    def opens_with_each_dataset(self) -> bool:
        """Tell whether the report opens with a table of methods for each dataset.

        It does not if the datasets are variants of one table, which a swept setting's curve shows.
        """
        are_on_curves = any(sweep.changes_the_rows for sweep in self.leading_sweeps)
        return self.answers_each_dataset and not are_on_curves


def _analyse(comparisons: list[Comparison]) -> _Analyses:
    ranking = ranking_if_testable(comparisons)
    effects = loss_and_model_effects(comparisons) if ranking or len(comparisons) == 1 else []
    return _Analyses(comparisons, sweeps(comparisons), ranking, effects)


def ranking_if_testable(comparisons: list[Comparison]) -> Ranking | None:
    """Rank the methods across datasets, if there are enough datasets for a test."""
    ranking = rank_across(comparisons)
    return ranking if ranking and ranking.has_enough_datasets else None


def opening(results: Results, comparisons: list[Comparison]) -> Document:
    """Build only the start of a study's report: its answer and main tables, with no sections."""
    return _build_opening(results, _analyse(comparisons))


def outline(results: Results, comparisons: list[Comparison]) -> Document:
    """Build a study's whole report as a document of plain data, with no figure drawn yet."""
    analyses = _analyse(comparisons)
    document = _build_opening(results, analyses)
    palette = palette_of(comparisons)
    # The opening already has the findings on a few swept settings.
    settings = [
        setting_section(same, palette, with_findings=not analyses.leading_sweeps)
        for same in grouped(analyses.sweeps, lambda sweep: sweep.key)
    ]
    effects = list(_loss_and_model_section(analyses.effects, comparisons, palette))
    closing = _closing_sections(results, comparisons)
    if len(comparisons) == 1:
        first, *details = sections_of_only_dataset(comparisons[0], palette)
        sections = [*settings, first, *effects, *details, *closing]
    elif analyses.opens_with_each_dataset:
        sections = [_dataset_section(comparisons, k, palette) for k in range(len(comparisons))]
        sections += settings + closing + _appendix(analyses, palette)
    else:
        overview = _overview_sections(comparisons, analyses.ranking, palette)
        sections = settings + overview if analyses.leading_sweeps else overview + settings
        sections += effects + closing + _appendix(analyses, palette)
    for number, section in enumerate(sections, 1):
        section.anchor = section.anchor or f"section-{number}"
    document.sections = sections
    return document


def _build_opening(results: Results, analyses: _Analyses) -> Document:
    comparisons, swept = analyses.comparisons, analyses.leading_sweeps
    notes = list(results.notes)
    if results.failures or results.unreadable:
        notes.append(
            f"{len(results.failures)} run(s) failed and {len(results.unreadable)} record(s) are "
            "unreadable; the report lists them."
        )
    paragraphs, leading = _answer_and_tables(analyses)
    if swept:
        if _sweeps_cover_every_method(swept, comparisons):
            paragraphs = []
        paragraphs += [sweep_finding(sweep) for sweep in swept]
        sweep_tables = {f"{sweep.name} on {sweep.dataset}": sweep_table(sweep) for sweep in swept}
        leading = sweep_tables | leading
    else:
        for same in grouped(analyses.sweeps, lambda sweep: sweep.key):
            paragraphs += setting_tally(same)
    if provisos := notes_on_untuned(comparisons) + notes_on_unused_rows(comparisons):
        paragraphs.append(" ".join(provisos))
    paragraphs = with_doubts(comparisons, paragraphs + note_on_stand_ins(comparisons))
    title = study_title(results, comparisons, analyses.sweeps)
    return Document(title, paragraphs, notes, [], leading)


def _answer_and_tables(analyses: _Analyses) -> tuple[list[str], dict[str, Table]]:
    """Return a report's opening paragraphs on which methods win, and its main tables by title."""
    comparisons, ranking = analyses.comparisons, analyses.ranking
    if not comparisons:
        return ["No run of this study has succeeded, so there is nothing to compare."], {}
    if len(comparisons) == 1:
        (comparison,) = comparisons
        leading = {_heading(comparison): tables.main_table(comparison)}
        if comparison.also:
            leading["Side by side"] = tables.measures_table(comparison)
        return finding.panel_finding(comparison, analyses.effects), leading

    leading = {"Datasets by methods": _linked_grid(comparisons)}
    if ranking:
        leading["Across datasets"] = tables.ranking_table(ranking, comparisons)
        return finding.ranking_finding(ranking, comparisons, analyses.effects), leading
    if not analyses.answers_each_dataset:
        return [finding.tally(comparisons)], leading
    on_curves = _rows_on_curves(analyses.leading_sweeps)
    if analyses.opens_with_each_dataset:
        # Beside the tables of a swept setting, these are left to the report if they are too wide.
        leading = {
            _heading(each): replace(tables.main_table(each), grows_wide=bool(on_curves))
            for each in comparisons
        }
    answers = [dataset_answer(each, on_curves) for each in comparisons]
    return answers + _note_on_few(comparisons), leading


def _note_on_few(comparisons: list[Comparison]) -> list[str]:
    """Say how many datasets a test across them would need, if more would make one possible."""
    ranking = rank_across(comparisons)
    if ranking is None:
        return []
    return [
        "Each answer holds for its own dataset alone. "
        f"Testing {len(ranking.labels)} methods across datasets takes at least "
        f"{ranking.datasets_needed} datasets."
    ]


def _rows_on_curves(swept: list[Sweep]) -> set[Row]:
    return {point.row for sweep in swept for point in sweep.points}


def _sweeps_cover_every_method(swept: list[Sweep], comparisons: list[Comparison]) -> bool:
    """Tell whether every method but the baseline lies on the curve of some swept setting."""
    on_curves = _rows_on_curves(swept)
    rows = [row for comparison in comparisons for row in comparison.rows]
    return all(row.is_baseline or row in on_curves for row in rows)


def _heading(comparison: Comparison) -> str:
    name = table_name(comparison.panel)
    return name if name == comparison.panel.label else capitalised(name)


def _subject(comparison: Comparison) -> str:
    """Return the start of the file names of one dataset's figures."""
    return f"{file_word(comparison.panel.first.dataset)}-{comparison.panel.key}"


def _dataset_anchor(index: int) -> str:
    return f"dataset-{index + 1}"


def _linked_grid(comparisons: list[Comparison]) -> Table:
    """Make the table of datasets by methods, in which each row links to its dataset's section."""
    return tables.grid(comparisons, [_dataset_anchor(index) for index in range(len(comparisons))])


def _overview_sections(
    comparisons: list[Comparison], ranking: Ranking | None, palette: Palette
) -> list[Section]:
    """Build the sections that sum up a study of many datasets."""
    if not comparisons:
        return []
    blocks: list[Block] = [_linked_grid(comparisons), finding.tally(comparisons)]
    sections = [Section("Datasets by methods", blocks)]
    if ranking:
        sections.append(_ranking_section(ranking, comparisons, palette))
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


def _ranking_section(ranking: Ranking, comparisons: list[Comparison], palette: Palette) -> Section:
    """Build the section that ranks and tests the methods across datasets."""
    explanation = (
        "Each dataset is one observation, and only methods that ran on every dataset are ranked. "
        f"Friedman's test of all ranks gives a p-value of {p_text(ranking.friedman_p)}."
    )
    for family in families(comparisons):
        if len(family) > 1:
            names = "; ".join(comparison.panel.label for comparison in family)
            explanation += f" These are variants of one table, and count as one: {names}."
    blocks: list[Block] = [tables.ranking_table(ranking, comparisons), explanation]
    blocks += charts.ranking_charts(ranking, comparisons[0], palette)
    return Section(f"Across datasets: test {comparisons[0].metric.short_title}", blocks)


def _loss_and_model_section(
    effects: list[Effect], comparisons: list[Comparison], palette: Palette
) -> Iterator[Section]:
    """Yield the section on what changing only the loss adds, and what changing the model adds."""
    if not effects:
        return
    measure = f"test {comparisons[0].metric.short_title}"
    blocks: list[Block] = [finding.model_finding(effects, measure)]
    for of_loss in (True, False):
        if any(effect.of_loss == of_loss for effect in effects):
            blocks.append(tables.model_table(effects, comparisons, of_loss))
    gains = []
    for effect in effects:
        if effect.gain:
            label = f"{'loss' if effect.of_loss else 'model'}: {effect.label}"
            mark = charts.mark(label, palette[effect.label], effect.gain, effect.verdict)
            gains.append((effect.reference, mark))
    if gains:
        usual = wording.usual_loss(comparisons)
        what = f"What each loss adds to {usual} with the same model, and what each model adds"
        blocks.append(charts.interval_chart("scorers", what, gains, measure, comparisons[0].margin))
    yield Section("Loss and model", blocks)


def sections_of_only_dataset(comparison: Comparison, palette: Palette) -> list[Section]:
    """Build every section about one dataset, as if the study had no other."""
    subject = _subject(comparison)
    blocks = [*_table_blocks(comparison), *charts.difference_chart(comparison, palette)]
    details: list[Block] = [
        tables.detail_table(comparison),
        *curve_charts(comparison, palette),
        *charts.score_charts(comparison, palette),
        *charts.fit_charts(comparison, palette),
    ]
    return [
        Section(_heading(comparison), blocks, _dataset_anchor(0), subject=subject),
        *(
            Section(s.title, s.blocks, subject=subject)
            for s in review_sections(comparison, palette)
        ),
        Section("Curves, scores and fits", details, subject=subject),
    ]


def _dataset_section(comparisons: list[Comparison], index: int, palette: Palette) -> Section:
    """Build the main section on one of several datasets: its table of methods and its scores."""
    comparison = comparisons[index]
    blocks = [*_table_blocks(comparison), *charts.score_charts(comparison, palette)]
    is_fully_drawn = len(comparisons) <= _MOST_FULLY_DRAWN
    if is_fully_drawn:
        blocks += charts.difference_chart(comparison, palette)
    anchor, subject = _dataset_anchor(index), _subject(comparison)
    return Section(_heading(comparison), blocks, anchor, subject, with_pdfs=is_fully_drawn)


def _appendix(analyses: _Analyses, palette: Palette) -> list[Section]:
    """Build a report's appendix, which has the detailed sections on each of several datasets."""
    comparisons, sections = analyses.comparisons, []
    is_fully_drawn = len(comparisons) <= _MOST_FULLY_DRAWN
    for index, comparison in enumerate(comparisons):
        details: list[Block] = [tables.detail_table(comparison)]
        if is_fully_drawn:
            details += [*curve_charts(comparison, palette), *charts.fit_charts(comparison, palette)]
        effects = [] if analyses.ranking else loss_and_model_effects([comparison])
        further = [*review_sections(comparison, palette)]
        further += _loss_and_model_section(effects, [comparison], palette)
        if not is_fully_drawn:
            for section in further:
                section.blocks = [block for block in section.blocks if not isinstance(block, Chart)]
        if analyses.opens_with_each_dataset:
            further.append(Section("Other measures and fits", details))
        else:
            main = _dataset_section(comparisons, index, palette)
            answer = " ".join(with_doubts([comparison], finding.panel_finding(comparison, effects)))
            main.blocks = [answer, *main.blocks, *details]
            sections.append(main)
        for section in further:
            title = f"{_heading(comparison)}: {section.title}"
            sections.append(Section(title, section.blocks, subject=_subject(comparison)))
    return [replace(each, is_in_appendix=True, with_pdfs=is_fully_drawn) for each in sections]


def _table_blocks(comparison: Comparison) -> list[Block]:
    """Return one dataset's main table of methods, with how it was made and its caveats."""
    blocks: list[Block] = [tables.main_table(comparison), method_note(comparison)]
    if comparison.also:
        blocks.append(tables.measures_table(comparison))
    if notes := caveats(comparison):
        blocks.append(Bullets(notes))
    return blocks
