"""Build the manual into site/, from the repository's Markdown and a reference made from the code.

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
    "CHANGELOG.md",
    "CITATION.cff",
    "LICENSE",
    "aucopt/data/tables/README.md",
    "docs/**/*.*",
    "experiments/study/tables.yaml",
    "results/study/*.csv",
)
# In the repository, a link into conf/ leads to a commented file. In the manual it leads to the
# reference instead.
_CONF_LINK = re.compile(r"\]\(((?:\.\./)*)conf/(?:(\w+)/)?[\w./]*\)")
# A link to the study's folder leads to the page that lists its CSV files.
_STUDY_LINK = re.compile(r"\]\(((?:\.\./)*)results/study/?\)")
_LINK = re.compile(r"""(?:\]\(|src=")(?!http)([^)#"]+)""")


def _link_to_reference(link: re.Match[str]) -> str:
    """Rewrite a Markdown link to a file in conf/ as a link to the matching reference page."""
    up, group = link.groups()
    page = "objectives.md" if group == "objective" else f"settings.md#{group or 'settings'}"
    return f"]({up}reference/{page})"


def gather(path: Path, source: Path) -> None:
    """Copy a file into Sphinx's source folder, along with any file of results/ that it links to."""
    copy = source / path.relative_to(ROOT)
    if copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix != ".md":
        shutil.copy(path, copy)
        return
    text = _CONF_LINK.sub(_link_to_reference, path.read_text(encoding="utf-8"))
    text = _STUDY_LINK.sub(r"](\1reference/study-files.md)", text)
    copy.write_text(_front_matter(path) + text, encoding="utf-8")
    for target in _LINK.findall(text):
        linked = (path.parent / target).resolve()
        if linked.is_relative_to(ROOT / "results") and linked.is_file():
            gather(linked, source)


def _front_matter(path: Path) -> str:
    """Return the header that keeps a page of results/ out of the menu, or "" for other pages."""
    if not path.is_relative_to(ROOT / "results"):
        return ""
    # A search should find the study's tables, but not each mention of a method in every report.
    if path.is_relative_to(ROOT / "results/study"):
        return "---\norphan: true\n---\n"
    return "---\norphan: true\nnosearch: true\n---\n"


def menu(readme: str, generated: list[str]) -> str:
    """Return the manual's menu, with a section for each README item ``- **Caption:** links``.

    The `generated` pages come first in the section "Reference".
    """
    trees = []
    for caption, links in re.findall(r"(?m)^- \*\*([\w -]+):\*\*(.*(?:\n  .*)*)", readme):
        pages = [
            f"{title} <{target}>"
            for title, target in re.findall(r"\[([^]]+)\]\(([^)]+)\.md\)", links)
        ]
        if caption == "Reference":
            pages = generated + pages
        lines = "\n".join(page[0].upper() + page[1:] for page in pages)
        trees.append(f"```{{toctree}}\n:caption: {caption}\n:hidden:\n\n{lines}\n```")
    return "\n\n".join(trees)


def write_reference(source: Path) -> list[str]:
    """Write the reference pages into Sphinx's source folder, and return their menu entries."""
    (source / "reference").mkdir()
    entries = []
    for name, text in reference.pages().items():
        (source / f"reference/{name}.md").write_text(text, encoding="utf-8")
        title = text.splitlines()[0].removeprefix("# ")
        entries.append(f"{title} <reference/{name}>")
    return entries


def build(site: Path) -> int:
    """Build the manual's HTML into the folder `site`, and return Sphinx's exit code."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"
        gather(ROOT / "README.md", source)
        for pattern in FILES:
            for path in ROOT.glob(pattern):
                gather(path, source)
        generated = write_reference(source)
        first = (source / "README.md").rename(source / "index.md")
        readme = first.read_text(encoding="utf-8")
        first.write_text(f"{readme}\n{menu(readme, generated)}\n", encoding="utf-8")
        # The search index shows that the folder holds an earlier build, which is safe to delete.
        if (site / "searchindex.js").exists():
            shutil.rmtree(site)
        folders = ["-c", str(ROOT / "manual"), "-d", f"{scratch}/trees", str(source), str(site)]
        return build_main(["--quiet", "--fail-on-warning", *folders])


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "site"))
