"""Sphinx's settings for the manual. build.py gathers the pages and runs Sphinx."""

from pathlib import Path

import aucopt

project = "aucopt"
release = aucopt.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]
default_role = "literal"  # Docstrings mark code as Markdown does.
# The manual is built without PyTorch. Sphinx's mock of it cannot evaluate `Tensor | None`, so the
# modules that use such annotations leave them unevaluated.
autodoc_mock_imports = ["torch"]
autodoc_typehints = "none"
autodoc_member_order = "bysource"
add_module_names = False
napoleon_google_docstring = False
napoleon_use_ivar = True
# Without this, a name such as coef_ would be read as a link and lose its underscore.
strip_signature_backslash = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"
smartquotes = False  # Smart quotes would turn the two hyphens of --target into a dash.

html_theme = "furo"
html_title = f"aucopt {release}"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_js_files = ["copy.js"]
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
html_show_copyright = html_show_sphinx = html_copy_source = False
