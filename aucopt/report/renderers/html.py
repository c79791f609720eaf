"""One offline page, with its figures inside."""

import base64
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from aucopt.report.document import Chart, Document


def _breakable(text: str) -> Markup:
    """A name may wrap after an underscore, and a very long one anywhere."""
    return Markup("<wbr>").join(re.sub(r"_|[^\s_]{16}(?=\S)", "\\g<0>\0", text).split("\0"))


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("aucopt.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["breakable"] = _breakable
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template(template).render(**values)


def html(document: Document, images: dict[Chart, bytes]) -> str:
    return _render("report.html", document=document, images=images)


def notebook_html(document: Document) -> str:
    """The answer as a fragment, which takes its style from the notebook."""
    return _render("notebook.html", document=document)
