"""Builds the manual into site/, from the repository's Markdown and a reference made from the code.

    python manual/build.py [FOLDER]

The README is the first page, and its list of docs is the menu. Any warning fails the build.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import reference
from sphinx.cmd.build import build_main

ROOT = Path(__file__).parents[1]
FILES = (
    "CHANGELOG.md", "CITATION.cff", "LICENSE", "aucopt/data/tables/README.md", "docs/**/*.*",
    "experiments/study/tables.yaml",
)  # fmt: skip
# In the repository these links lead to the commented files. Here they lead to the reference.
_CONF_LINK = re.compile(r"\]\(((?:\.\./)*)conf/(?:(\w+)/)?[\w./]*\)")
_LINK = re.compile(r"""(?:\]\(|src=")(?!http)([^)#"]+)""")


def _to_reference(link: re.Match[str]) -> str:
    up, group = link.groups()
    page = "objectives.md" if group == "objective" else f"settings.md#{group or 'settings'}"
    return f"]({up}reference/{page})"


def gather(path: Path, source: Path) -> None:
    """Copies a file, and the results that it links to."""
    copy = source / path.relative_to(ROOT)
    if copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix != ".md":
        shutil.copy(path, copy)
        return
    text = _CONF_LINK.sub(_to_reference, path.read_text(encoding="utf-8"))
    is_result = path.is_relative_to(ROOT / "results")  # They are linked, but not in the menu.
    # Search finds the study's tables, but not each mention of a method in every report.
    hidden = "" if path.is_relative_to(ROOT / "results/study") else "nosearch: true\n"
    head = f"---\norphan: true\n{hidden}---\n" if is_result else ""
    copy.write_text(head + text, encoding="utf-8")
    for target in _LINK.findall(text):
        linked = (path.parent / target).resolve()
        if linked.is_relative_to(ROOT / "results") and linked.is_file():
            gather(linked, source)


def menu(readme: str, generated: list[str]) -> str:
    """From each item ``- **Caption:** links`` of the README."""
    trees = []
    for caption, links in re.findall(r"(?m)^- \*\*([\w -]+):\*\*(.*(?:\n  .*)*)", readme):
        pages = [f"{a} <{b}>" for a, b in re.findall(r"\[([^]]+)\]\(([^)]+)\.md\)", links)]
        pages = generated + pages if caption == "Reference" else pages
        lines = "\n".join(page[0].upper() + page[1:] for page in pages)
        trees.append(f"```{{toctree}}\n:caption: {caption}\n:hidden:\n\n{lines}\n```")
    return "\n\n".join(trees)


def build(site: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"
        for path in [ROOT / "README.md", *(p for pattern in FILES for p in ROOT.glob(pattern))]:
            gather(path, source)
        (source / "reference").mkdir()
        generated = []
        for name, text in reference.pages().items():
            (source / f"reference/{name}.md").write_text(text, encoding="utf-8")
            generated.append(f"{text.splitlines()[0].removeprefix('# ')} <reference/{name}>")
        first = (source / "README.md").rename(source / "index.md")
        readme = first.read_text(encoding="utf-8")
        first.write_text(f"{readme}\n{menu(readme, generated)}\n", encoding="utf-8")
        if (site / "searchindex.js").exists():  # An earlier build, and no folder of another use.
            shutil.rmtree(site)
        folders = ["-c", str(ROOT / "manual"), "-d", f"{scratch}/trees", str(source), str(site)]
        return build_main(["--quiet", "--fail-on-warning", *folders])


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "site"))
