"""Building the content of every file of a report, in memory."""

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
    """Render a document as HTML, Markdown and figures, and return each file by its relative path.

    Reports are handed to other people, so each of the user's `paths` is cut to its last name.
    """
    document = handed_on(document, paths)
    images = {}
    files: dict[str, bytes] = {}
    for chart, name in document.figure_names().items():
        image, pdf = png_and_pdf(chart.draw, *chart.arguments, **chart.options)
        document.notes += [text for text in image.warnings if text not in document.notes]
        images[chart] = image.content
        files[f"figures/{name}.png"] = image.content
        files[f"figures/{name}.pdf"] = pdf
    files["report.md"] = markdown(document).encode()
    files["report.html"] = html(document, images).encode()
    return files


def report_files(results: Results) -> tuple[dict[str, bytes], str]:
    """Build every file of a study's report, and the summary to print in the terminal."""
    comparisons = compare_all(results)
    document = outline(results, comparisons)
    files = document_files(document, results.paths)
    files["summary.csv"] = csv_bytes(summary_frame(comparisons))
    overview = paper_table(comparisons) if comparisons else None
    files["table.tex"] = latex(document, results.name, overview).encode()
    for name, tabulate in (("segments.csv", segments_frame), ("classes.csv", classes_frame)):
        frame = tabulate(comparisons)
        if len(frame):
            files[name] = csv_bytes(frame)
    if any(comparison.also for comparison in comparisons):
        files["measures.csv"] = csv_bytes(measures_frame(comparisons))
    return files, terminal(document)
