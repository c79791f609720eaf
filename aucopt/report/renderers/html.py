"""Rendering a document as one HTML page, which holds its figures and works offline."""

import base64
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from aucopt.report.document import Chart, Document


def _allow_line_breaks(text: str) -> Markup:
    """Escape a name, and let it wrap after each underscore and each 16 unbroken characters."""
    with_breaks = re.sub(r"_|[^\s_]{16}(?=\S)", "\\g<0>\0", text)
    return Markup("<wbr>").join(with_breaks.split("\0"))


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("aucopt.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["breakable"] = _allow_line_breaks
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template(template).render(**values)


def html(document: Document, images: dict[Chart, bytes]) -> str:
    """Render a report as one HTML page, with the PNG image of each chart embedded in it."""
    return _render("report.html", document=document, images=images)


def notebook_html(document: Document) -> str:
    """Render a report's answer and main tables as an HTML fragment for a notebook."""
    return _render("notebook.html", document=document)
