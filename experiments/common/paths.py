"""The folders that the scripts read and write, and the command that started the running script.

This module imports only the standard library, because the GPU benchmark uses it on machines that
lack most of aucopt's dependencies.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"
DOCS = ROOT / "docs"
# Downloads and slow fits are kept here. Git ignores the folder.
CACHE = ROOT / ".cache"


def written_by() -> str:
    """Return the sentence with which a page of results names the command that wrote the page."""
    script = Path(sys.argv[0]).resolve()
    return f"Written by `python -m experiments.{script.parent.name}.{script.stem}`."
