"""The README's figures are those of results/."""

import re

import pandas as pd
import pytest

from aucopt.report.numbers import fixed, signed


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


def test_the_sample_output(root):
    shown = section(root, "Get a report").partition("```text")[2].replace("(-", "(−")
    summary = pd.read_csv(root / "results/credit/summary.csv", index_col="objective")
    expected = [fixed(summary.test_auc[name]) for name in ("boosting", "logistic")]
    named = re.findall(r"(\w+) \([−+][\d.]+(,?)", shown)
    for name, has_interval in named:
        columns = ["difference", "low", "high"] if has_interval else ["difference"]
        expected += map(signed, summary.loc[name, columns])
        # So far below 0.05 that no machine's rounding changes the verdict.
        assert summary.p_value[name] * len(named) < 0.02
    assert figures(shown.replace(f"less than {summary.margin.iloc[0]}", "")) == expected


def test_the_sweeps_answer(root):
    quoted = re.search(r"> (On credit.*?chance\.)", section(root, "Get a report"))[1]
    assert quoted.replace("> ", "") in (root / "results/sweep/report.md").read_text().replace(
        "\\", ""
    )


def test_the_answer(root):
    answer, expected = section(root, "Does it pay?"), []
    for comparison in ("pairwise_sigmoid", "logistic_splines", "lightgbm"):
        expected += cells(root, "study/answers.md", f"{comparison} − logistic")[1:3]
    assert figures(answer) == figures(" ".join(expected))
    rows = (root / "results/study/tables.md").read_text()
    assert f"On {len(re.findall(r'[|] (?:old|new) [|]', rows))} real tables" in answer
    assert pd.read_csv(root / "results/study/deep.csv").task.nunique() == 10
    assert "ten tasks" in answer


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
