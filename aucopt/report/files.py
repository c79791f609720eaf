"""Every file of a report, in memory."""

from aucopt.analysis.comparison import compare_all
from aucopt.analysis.frames import segments_frame, summary_frame
from aucopt.analysis.results import Results
from aucopt.core.files import csv_bytes
from aucopt.figures.style import png
from aucopt.report.outline import outline
from aucopt.report.renderers.html import html
from aucopt.report.renderers.latex import latex
from aucopt.report.renderers.markdown import markdown
from aucopt.report.renderers.terminal import terminal


def report_files(results: Results) -> tuple[dict[str, bytes], str]:
    """The files by their relative paths, and the summary for the terminal."""
    comparisons = compare_all(results)
    document = outline(results, comparisons)
    names = document.figure_names()
    images = {chart: png(chart.draw, *chart.arguments, **chart.options) for chart in names}
    document.notes += dict.fromkeys(text for image in images.values() for text in image.warnings)
    files = {f"figures/{names[chart]}.png": image.content for chart, image in images.items()}
    files |= {
        "summary.csv": csv_bytes(summary_frame(comparisons)),
        "table.tex": latex(document).encode(),
        "report.md": markdown(document).encode(),
        "report.html": html(document, {c: image.content for c, image in images.items()}).encode(),
    }
    segments = segments_frame(comparisons)
    if len(segments):
        files["segments.csv"] = csv_bytes(segments)
    return files, terminal(document)
