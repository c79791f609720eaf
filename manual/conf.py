"""Sphinx's settings. build.py gathers the pages."""

import aucopt

project, release = "aucopt", aucopt.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
myst_enable_extensions = ["html_image"]
default_role = "literal"  # Docstrings mark code as Markdown does.
# Its stand-in has no `Tensor | None`, so modules that say so leave their annotations unevaluated.
autodoc_mock_imports = ["torch"]
autodoc_typehints = "none"
autodoc_member_order = "bysource"
add_module_names = False
napoleon_google_docstring = False
napoleon_use_ivar = True
strip_signature_backslash = True  # Or coef_ would be read as a link, and lose its underscore.
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"
smartquotes = False  # They would turn --target into a dash.

html_theme = "furo"
html_title = f"aucopt {release}"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_show_copyright = html_show_sphinx = html_copy_source = False
