"""Run the tutorials' code as it is written, and copy the figures that they show into docs/.

python -m experiments.tutorials.figures
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from experiments.common.paths import DOCS

TUTORIALS = ("tutorial.md", "new-loss.md", "other-targets.md")


def blocks(page: Path, language: str) -> str:
    """Return all the fenced code blocks of one language in a Markdown page, joined together."""
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S))


def in_shell(script: str, folder: Path) -> None:
    """Run a Bash script in a folder, with this Python environment's commands first on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, check=True)


def main() -> None:
    for page in (DOCS / name for name in TUTORIALS):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            shutil.copytree(DOCS / "examples", folder / "docs/examples")
            in_shell(blocks(page, "bash"), folder)
            subprocess.run([sys.executable, "-c", blocks(page, "python")], cwd=folder, check=True)
            for study, name in re.findall(r"\]\(figures/(\w+)/(.+?)\)", page.read_text("utf-8")):
                # Take the shortest name, since "roc-differences" matches "differences" too.
                found = folder.glob(f"results/{study}/figures/*{Path(name).stem}*.png")
                drawn = min(found, key=lambda path: len(path.name))
                (DOCS / "figures" / study).mkdir(parents=True, exist_ok=True)
                shutil.copy(drawn, DOCS / "figures" / study / name)


if __name__ == "__main__":
    main()
