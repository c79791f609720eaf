"""Building the content of every file of a report, in memory."""

from dataclasses import replace

from aucopt.analysis.comparison import compare_all
from aucopt.analysis.frames import classes_frame, measures_frame, segments_frame, summary_frame
from aucopt.analysis.results import Results
from aucopt.core.files import csv_bytes
from aucopt.core.forks import map_in_forks
from aucopt.figures.style import Image, png, png_and_pdf
from aucopt.report.document import Chart, Document
from aucopt.report.outline import outline
from aucopt.report.paper import paper_tables
from aucopt.report.renderers.html import html
from aucopt.report.renderers.latex import latex
from aucopt.report.renderers.markdown import markdown
from aucopt.report.renderers.terminal import terminal


def document_files(document: Document, beside: dict[str, bytes]) -> dict[str, bytes]:
    """Render a document as HTML, Markdown and figures, and return each file by its relative path.

    The files that lie `beside` the report, such as ``summary.csv``, are linked and returned too.
    """
    document = replace(document, files=list(beside), notes=list(document.notes))
    without_pdf = [b for each in document.sections if not each.with_pdfs for b in each.blocks]

    def draw(chart: Chart) -> tuple[Image, bytes | None]:
        if any(chart is block for block in without_pdf):
            return png(chart.draw, *chart.arguments, **chart.options), None
        return png_and_pdf(chart.draw, *chart.arguments, **chart.options)

    names = document.figure_names()
    images, files = {}, dict(beside)
    for (chart, name), (image, pdf) in zip(
        names.items(), map_in_forks(draw, list(names)), strict=True
    ):
        if pdf is not None:
            files[f"figures/{name}.pdf"] = pdf
        document.notes += [text for text in image.warnings if text not in document.notes]
        images[chart] = files[f"figures/{name}.png"] = image.content
    files["report.md"] = markdown(document).encode()
    files["report.html"] = html(document, images).encode()
    return files


def report_files(results: Results) -> tuple[dict[str, bytes], str]:
    """Build every file of a study's report, and the summary to print in the terminal."""
    comparisons = compare_all(results)
    document = outline(results, comparisons)
    tables = paper_tables(results, comparisons, document.leading)
    beside = {
        "summary.csv": csv_bytes(summary_frame(comparisons, results.selected_settings)),
        "table.tex": latex(tables, results.name).encode(),
    }
    for name, tabulate in (("segments.csv", segments_frame), ("classes.csv", classes_frame)):
        frame = tabulate(comparisons)
        if len(frame):
            beside[name] = csv_bytes(frame)
    if any(comparison.also for comparison in comparisons):
        beside["measures.csv"] = csv_bytes(measures_frame(comparisons))
    return document_files(document, beside), terminal(document)
