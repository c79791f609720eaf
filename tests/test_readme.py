"""The README's outputs are those of its commands, and its other figures are those of results/."""

import re
import shlex
import shutil
import subprocess

import pandas as pd
import pytest


def section(root, title):
    text = (root / "README.md").read_text().partition(f"## {title}\n")[2].partition("\n## ")[0]
    return " ".join(text.split())


def cells(root, page, *starts):
    """Of the first row of a table that starts so."""
    for line in (root / "results" / page).read_text().splitlines():
        row = [cell.strip() for cell in line.split("|")[1:-1]]
        if row and all(map(str.startswith, row, starts)):
            return row
    raise LookupError(starts)


def figures(text):
    return re.findall(r"[−+]?\d+\.\d+", text)


def examples(root):
    """Each command, as a list of words, with the output that stands directly below it."""
    pattern = r"```bash\n([^`]*)```\n\n```text\n([^`]*)```"
    found = re.findall(pattern, (root / "README.md").read_text())
    assert len(found) == 3
    return [(shlex.split(command.replace("\\\n", "")), output) for command, output in found]


def test_no_command_writes_into_a_published_folder(root):
    listed = subprocess.run(["git", "ls-files", "results"], cwd=root, capture_output=True)
    if listed.returncode:
        pytest.skip("This is no git checkout.")
    for _, output in examples(root):
        assert re.findall(r"results/\w+/", output)[-1] not in listed.stdout.decode()


@pytest.mark.long
@pytest.mark.parametrize("number", range(3))
def test_each_command_prints_what_is_shown(number, root, tmp_path, python):
    """This is a long test, since another machine's rounding may change a search's last digit."""
    shutil.copytree(root / "docs/examples", tmp_path / "docs/examples")
    words, shown = examples(root)[number]
    done = python(*(words[1:] if words[0] == "python" else ["-m", *words]))
    printed = " ".join(done.stdout.split())
    for part in shown.split("…"):
        assert " ".join(part.split()) in printed, done.stderr


def test_the_answer(root):
    answer, expected = section(root, "Does it pay?"), []
    for comparison in ("pairwise_logistic", "logistic_splines", "lightgbm"):
        expected += cells(root, "study/answers.md", f"{comparison} − logistic")[1:3]
    assert figures(answer) == figures(" ".join(expected))
    rows = (root / "results/study/tables.md").read_text()
    assert f"On {len(re.findall(r'[|] (?:old|new) [|]', rows))} real tables" in answer
    assert pd.read_csv(root / "results/study/deep.csv").task.nunique() == 10
    assert "ten tasks" in answer


def test_each_interval_of_the_findings_is_in_the_results(root):
    answers = "".join(page.read_text() for page in (root / "results/study").glob("*.md"))
    findings = " ".join((root / "docs/findings.md").read_text().replace("**", "").split())
    quoted = re.findall(r"([−+][\d.]+) \(([−+][\d.]+ to [−+][\d.]+)\)", findings)
    assert len(quoted) > 5
    assert [pair for pair in quoted if " | ".join(pair) not in answers] == []


SPEEDS = [
    ("metrics", "roc_auc", "scikit-learn"),
    ("metrics", "roc_auc", "scors"),
    ("losses", "a loss from its formula", ""),
    ("peers", "pairwise_hinge, credit", "dlib"),
    ("peers", "pairwise_logistic, credit", "LogisticRegression"),
    ("losses", "LightGBM", ""),
    ("torch_cpu", "8,192 scores, eager", "broadcast, compiled"),
]


def test_the_speeds(root):
    shown = re.findall(r"([\d.]+)×", section(root, "Speed and limits"))
    for ratio, (page, *work) in zip(shown, SPEEDS, strict=True):
        measured = float(cells(root, f"benchmarks/{page}.md", *work)[4].partition("×")[0])
        last_digit = 10 ** -len(ratio.partition(".")[2])
        assert float(ratio) == pytest.approx(measured, abs=last_digit / 2), work
