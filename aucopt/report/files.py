"""Every file of a report, in memory."""

from collections.abc import Collection

from aucopt.analysis.comparison import compare_all
from aucopt.analysis.frames import classes_frame, measures_frame, segments_frame, summary_frame
from aucopt.analysis.results import Results
from aucopt.core.files import csv_bytes
from aucopt.core.privacy import handed_on
from aucopt.figures.style import png_and_pdf
from aucopt.report.document import Document
from aucopt.report.outline import outline
from aucopt.report.renderers.html import html
from aucopt.report.renderers.latex import latex
from aucopt.report.renderers.markdown import markdown
from aucopt.report.renderers.terminal import terminal
from aucopt.report.sections.tables import paper_table


def document_files(document: Document, paths: Collection[str] = ()) -> dict[str, bytes]:
    """The pages and figures, by their relative paths. Of the user's `paths` they show no folder."""
    document = handed_on(document, paths)
    names, images = document.figure_names(), {}
    files: dict[str, bytes] = {}
    for chart, name in names.items():
        image, vectors = png_and_pdf(chart.draw, *chart.arguments, **chart.options)
        document.notes += [text for text in image.warnings if text not in document.notes]
        images[chart] = image.content
        files |= {f"figures/{name}.png": image.content, f"figures/{name}.pdf": vectors}
    files["report.md"] = markdown(document).encode()
    return files | {"report.html": html(document, images).encode()}


def report_files(results: Results) -> tuple[dict[str, bytes], str]:
    """A study's files, and the summary for the terminal."""
    comparisons = compare_all(results)
    document = outline(results, comparisons)
    files = document_files(document, results.paths)
    files["summary.csv"] = csv_bytes(summary_frame(comparisons))
    files["table.tex"] = latex(
        document, results.name, paper_table(comparisons) if comparisons else None
    ).encode()
    for name, make in (("segments.csv", segments_frame), ("classes.csv", classes_frame)):
        if len(frame := make(comparisons)):
            files[name] = csv_bytes(frame)
    if any(comparison.also for comparison in comparisons):
        files["measures.csv"] = csv_bytes(measures_frame(comparisons))
    return files, terminal(document)
