"""The commands and files in the docs, run as written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import julia_post
import pandas as pd


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def follow(page, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(blocks(page, "bash"))
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env={**os.environ, "PATH": path}, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


def test_the_tutorial(root, tmp_path, python):
    shutil.copytree(root / "docs/examples", tmp_path / "docs/examples")
    follow(root / "docs/tutorial.md", tmp_path)
    assert list(pd.read_csv(tmp_path / "results/loans/summary.csv")["splits"]) == [10] * 7
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores["Loan ID"]) == list(range(1601, 1609))
    done = python("-c", *blocks(root / "docs/tutorial.md", "python"))
    assert f"{scores['score'][0]:.8f}"[:6] in done.stdout, done.stderr


def test_extending(root, tmp_path):
    page = root / "docs/extending.md"
    for name, content in re.findall(r"`(\S+)`\n\n```\w+\n(.*?)```", page.read_text(), re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    follow(page, tmp_path)
    summary = pd.read_csv(tmp_path / "results/wine/summary.csv", index_col="objective")
    assert summary.test_auc["forest"] > 0.95


def test_the_post_script(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["julia_post.py", str(tmp_path)])
    monkeypatch.setattr(julia_post, "N_SPLITS", 2)
    julia_post.main()
    assert "| Pairs won, of 5,000 | 4156 | 4156 |" in (tmp_path / "report.md").read_text()
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_links_lead_somewhere(root):
    for page in (root / "README.md", *root.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
