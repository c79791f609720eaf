"""The tables that are made for a paper, which ``table.tex`` holds beside the report's main ones."""

import math
from dataclasses import replace

from aucopt.analysis import segments
from aucopt.analysis.across_datasets import Ranking
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.results import Results
from aucopt.core.grouping import grouped, natural
from aucopt.report import wording
from aucopt.report.document import Cell, Table
from aucopt.report.doubts import MOST_CAUTIONS, grave_cautions
from aucopt.report.numbers import NONE, capitalised, fixed, joined
from aucopt.report.outline import ranking_if_testable
from aucopt.report.references import references_in_words
from aucopt.report.sections.provenance import data_table, tuning_table
from aucopt.report.sections.tables import judged_parts
from aucopt.report.titles import selection_in_words
from aucopt.report.untuned import notes_on_untuned

# With more datasets than this, they are the rows of the main table, and the methods its columns.
_MOST_DATASET_COLUMNS = 3
_SIGNS = "▲ and ▼ mark a figure that is significantly higher or lower"


def paper_tables(
    results: Results, comparisons: list[Comparison], leading: dict[str, Table]
) -> dict[str, Table]:
    """Return all the tables of ``table.tex`` by title, given the report's `leading` ones."""
    if not comparisons:
        return {}
    main = _main_table(comparisons, ranking_if_testable(comparisons))
    tables = {"": main} | leading | _further_tables(comparisons)
    if not results.selected_settings:
        return tables
    # A label leaves out a setting that no longer varies, so the captions must name it.
    remark = f"Methods and datasets that have the setting ran with {selection_in_words(results)}."
    return {title: replace(t, caption=f"{t.caption} {remark}") for title, t in tables.items()}


def _main_table(comparisons: list[Comparison], ranking: Ranking | None) -> Table:
    """Tabulate each method's metric on each dataset, with its significance and any mean rank."""
    is_wide = len(comparisons) > _MOST_DATASET_COLUMNS
    rows = [row for comparison in comparisons for row in comparison.rows]
    baselines = {row.label for row in rows if row.is_baseline}
    labels = sorted({row.label for row in rows}, key=lambda x: (x not in baselines, natural(x)))
    lines: list[list[str | Cell]] = []
    for comparison in comparisons:
        cells = [_cell(comparison.row(label), comparison, 3 if is_wide else 4) for label in labels]
        lines.append([comparison.panel.label, *cells])
    if ranking:
        rank_of = dict(zip(ranking.labels, ranking.mean_ranks, strict=True))
        lines.append(["Mean rank", *(fixed(rank_of.get(label, math.nan), 2) for label in labels)])
    caption = _main_caption(comparisons)
    if is_wide:
        return Table(["Dataset", *labels], lines, caption, footer_rows=int(ranking is not None))
    header, *by_method = zip(["Method", *labels], *lines, strict=True)
    return Table([str(heading) for heading in header], by_method, caption)


def _cell(row: Row | None, comparison: Comparison, digits: int) -> Cell:
    if row is None:
        return Cell(NONE)

    def rounded_mean(each: Row) -> float:
        return round(each.mean(comparison.metric, comparison.part), digits)

    # All methods that print the same best figure are in bold. Means over different splits cannot
    # be compared, so there the comparison's own order decides.
    is_best = rounded_mean(row) == rounded_mean(comparison.rows[0])
    marks = "†" * bool(row.n_unconverged) + "‡" * _lacks_splits(row, comparison)
    spread = row.spread(row.metric)
    return Cell(
        fixed(row.mean(row.metric, comparison.part), digits),
        mark=_sign(row.verdict, row.reference_flaw) + marks,
        is_bold=is_best,
        spread="" if math.isnan(spread) else f"± {spread:.{digits}f}",
    )


def _lacks_splits(row: Row, comparison: Comparison) -> bool:
    return len(row.test_sets) < comparison.n_splits


def _sign(verdict: str, flaw: str) -> str:
    """Return ▲ or ▼ if a method is significantly above or below its baseline, and otherwise "".

    A win over a baseline that has a `flaw` gets no sign.
    """
    verdict = wording.discounted(verdict, flaw)
    return wording.MARKS[verdict] if verdict in wording.DETECTED else ""


def _main_caption(comparisons: list[Comparison]) -> str:
    """Write the caption of a paper's main table: its metric, weighting, runs and signs."""
    weighted = [each.panel.label for each in comparisons if each.panel.first.data.weighted]
    if not weighted:
        weighting = "unweighted"
    elif len(weighted) == len(comparisons):
        weighting = "weighted"
    else:
        weighting = f"weighted on {joined(weighted, 30)} alone"
    rows = [row for comparison in comparisons for row in comparison.rows]
    counts = sorted({len(row.runs) for row in rows})
    if counts == [1]:
        spread = "one run"
    else:
        runs = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        spread = (
            f"the mean ± the standard deviation of {runs} runs (splits or seeds), if they differ"
        )
    sentences = [
        f"{capitalised(judged_parts(comparisons))} {comparisons[0].metric.title}, {weighting}: "
        f"{spread}. The best figure on each dataset is in bold. Bold does not mean that its lead "
        "is significant."
    ]
    if any(comparison.is_swept(row) for comparison in comparisons for row in comparison.rows):
        sentences.append(
            "Where a method has several settings, the best of them is picked on the test rows, so "
            "its figure is optimistic."
        )
    if any(row.difference for row in rows):
        sentences.append(references_in_words(comparisons))
        sentences.append(f"{_SIGNS} (p < 0.05, with Holm's adjustment on each dataset).")
        sentences.append(f"Test: {joined(sorted({row.test_name for row in rows} - {''}))}.")
    if not all(comparison.is_even for comparison in comparisons):
        sentences.append(
            "‡ marks a mean over only some of a dataset's splits. On such a dataset, methods are "
            "ranked by their gain on the splits that they share with the baseline."
        )
    if any(row.n_unconverged for row in rows):
        sentences.append("† marks fits that did not converge.")
    sentences += notes_on_untuned(comparisons)
    return " ".join(sentences + grave_cautions(comparisons)[:MOST_CAUTIONS])


def _further_tables(comparisons: list[Comparison]) -> dict[str, Table]:
    """Return, by title, the tables of each class or label, of the datasets, and of any tuning."""
    tables = {}
    for comparison in comparisons:
        if cells := segments.breakdown(comparison, segments.CLASS):
            noun = "label" if comparison.panel.kind.target == "labels" else "class"
            tables[f"By {noun} on {comparison.panel.label}"] = _class_table(cells, comparison, noun)
    tables["Datasets"] = data_table(comparisons)
    if tuning := tuning_table(comparisons):
        tables["Tuning"] = tuning
    return tables


def _class_table(cells: list[segments.Cell], comparison: Comparison, noun: str) -> Table:
    """Tabulate each method's own test metric for each of many classes or labels."""
    methods = sorted(comparison.rows, key=lambda row: (not row.is_baseline, natural(row.label)))
    lines: list[list[str | Cell]] = []
    for same in grouped(cells, lambda cell: cell.segment):
        by_label = {cell.label: cell for cell in same}
        line: list[str | Cell] = [same[0].segment]
        for row in methods:
            cell = by_label[row.label]
            figure = fixed(cell.level.estimate, 3) if cell.level else NONE
            line.append(Cell(figure, mark=_sign(cell.verdict, row.reference_flaw)))
        lines.append(line)
    measure = "AUC" if comparison.metric.key == "auc" else comparison.metric.title
    caption = f"The test {measure} of each {noun}."
    if any(row.difference for row in methods):
        caption += (
            f" {references_in_words([comparison])} {_SIGNS} (p < 0.05, with Holm's adjustment over "
            "the whole table)."
        )
    return Table([capitalised(noun), *(row.label for row in methods)], lines, caption)
