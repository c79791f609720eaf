"""A report's answer agrees with its tables and figures."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aucopt
from aucopt.figures import style
from aucopt.figures.classes import by_class
from aucopt.figures.rows import Mark, intervals
from aucopt.report.sections.charts import interval_chart
from experiments.simulations.collapses import collapse_rates

BOOK = Path(__file__).parents[2] / "docs/examples/book.csv"


@pytest.mark.parametrize("seed", [0, 2])
def test_a_collapse_has_one_date_and_spares_a_steady_score(seed):
    book, rng = pd.read_csv(BOOK), np.random.default_rng(seed)
    late = book.issued >= "2023-07-01"
    for name in ("income", "utilisation", "months_since_late"):
        book.loc[late, name] = rng.permutation(book.loc[late, name])
    finding = aucopt.compare(
        book,
        ["logistic", "pairwise_logistic"],
        target="bad",
        features="binned",
        scores="bureau",
        decreasing="bureau",
        time="issued",
        split={"name": "time", "at": "2023-01-01"},
        seeds=[0],
    ).finding
    assert finding.count("test AUC falls") == 1 and "from 2023Q3 on" in finding
    assert "for logistic (95% interval" in finding and "since) held" in finding
    assert "for bureau" not in finding.partition("held")[0]


@pytest.mark.slow
def test_collapses_are_seldom_false_and_mostly_dated():
    assert collapse_rates(1.0, 4, 1300, 100)[0] <= 0.03
    assert collapse_rates(0.0, 4, 1300, 100)[1] >= 0.8


def test_one_label_of_many_is_named_drawn_and_put_first(tmp_path):
    rng = np.random.default_rng(0)
    y = 1 * (rng.random((600, 40)) < 0.4)
    base = rng.normal(size=y.shape) + y
    base[:, 7] -= y[:, 7]
    narrow, broad = base + 1e-3 * rng.normal(size=y.shape), base + 0.15 * y
    narrow[:, 7] += 1.5 * y[:, 7]
    study = aucopt.compare_scores({"base": base, "narrow": narrow, "broad": broad}, y=y)
    before, after = (aucopt.roc_auc(y[:, 7], scores[:, 7]) for scores in (base, narrow))
    assert f"(+{after - before:.3f}, from {before:.3f} to {after:.3f})" in study.finding
    assert "broad gains most on" in study.finding
    text = study.report(tmp_path).with_suffix(".md").read_text().partition("By label")[2]
    assert "Beside it is the gain of narrow" in text and "The table shows 12 of 40" in text
    first, second = [line for line in text.splitlines() if line.startswith("|")][2:4]
    assert f"+{after - before:.3f} ▲" in first and "≈" in second


def test_the_largest_gain_is_named_though_it_could_be_chance():
    rng = np.random.default_rng(3)
    y = np.arange(200) % 2
    base = rng.normal(size=200) + y
    scores = {"base": base, "a": base + rng.normal(size=200) + 0.1 * y}
    scores["b"] = base + rng.normal(size=200) + 0.3 * y
    study = aucopt.compare_scores(scores, y=y)
    best = study.summary().sort_values("difference", ascending=False).iloc[0]
    assert best.verdict == "not detectable"
    assert (
        f"largest gain is that of {best.objective}, +{best.difference:.4f} over base"
        in study.finding
    )


@pytest.mark.parametrize("scale", [1e-5, 1e-3, 1, 1e6])
def test_tick_labels_do_not_overprint(scale):
    marks = [
        Mark("a long class name", 0, scale * x, scale * (x - 1), scale * (x + 1)) for x in (-3, 2)
    ]
    with style.styled():
        for figure in (intervals(marks, "gain"), by_class(marks, marks, ("level", "gain"))):
            style._with_ticks_apart(figure).draw_without_rendering()
            for axes in figure.axes:
                low, high = axes.get_xlim()
                shown = [t for t in axes.get_xticklabels() if low <= t.get_position()[0] <= high]
                boxes = [label.get_window_extent() for label in shown]
                assert boxes and all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_a_caption_promises_only_what_is_drawn():
    def caption(mark):
        return interval_chart("gains", "Gains", [("base", mark)], "AUC", 0.005).caption

    untested = caption(Mark("a", 0, 0.02, filled=False))
    assert "intervals" not in untested and "No point is significant" in untested
    assert "whole figure lies within" in caption(Mark("a", 0, 0.001, 0.0005, 0.002))
    assert "margin" not in caption(Mark("a", 0, 30, 20, 40))
