"""What undoes a verdict stands beside it, and what is not tested or not shown is said."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import aucopt
from aucopt.report.document import Cell, Column, Significance, Table
from aucopt.report.outline import outline
from aucopt.report.renderers.latex import latex
from aucopt.report.renderers.markdown import markdown
from aucopt.report.wording import one_verdict
from aucopt.statistics.estimate import Estimate

REGIONS = [f"The region of {name}" for name in "ABCDEFG"]
METHODS = [
    "logistic",
    "logistic_splines",
    "boosting",
    "svm",
    "pairwise_logistic",
    "pairwise_squared",
]


def invented_loans(n=5000):
    """`x` beats the existing score until the last quarter. The third quarter has no default."""
    rng = np.random.default_rng(0)
    day = pd.Series(pd.date_range("2023-01-01", "2025-12-31", periods=n).normalize())
    x, other = rng.normal(size=(2, n))
    is_last = day >= "2025-10-01"
    bad = rng.random(n) < special.expit(np.where(is_last, 2 * other, 2.5 * x + 0.4 * other) - 1.5)
    region = rng.choice(REGIONS, n, p=[0.165] * 6 + [0.01])
    bad &= ~day.between("2025-07-01", "2025-09-30")
    frame = pd.DataFrame({"x": x, "day": day, "region": region, "bad": bad, "current_score": other})
    frame.loc[n - 1 - 20 * np.arange(54), "current_score"] = np.nan
    return frame


OPTIONS = {
    "target": "bad",
    "time": "day",
    "segment": "region",
    "scores": "current_score",
    "seeds": [0],
    "split": {"name": "time", "at": "2024-10-01"},
    "baseline": "current_score",
    "progress": False,
}


@pytest.fixture(scope="module")
def study():
    with pytest.warns(UserWarning, match="In the latest period, 2025Q4, the gain is reversed"):
        return aucopt.compare(invented_loans(), METHODS, **OPTIONS)


@pytest.fixture(scope="module")
def text(study):
    return markdown(outline(study._results, study._comparisons))


def test_a_late_fall_stands_beside_the_verdict(study, text):
    latest = study.segments().query("segment == '2025Q4'").set_index("objective").test_metric
    said = " ".join(repr(study).split())
    assert "beat current_score" in said
    assert "Caution: In the latest period, 2025Q4, the gain is reversed" in said
    assert f"against {latest['current_score']:.3f} for current_score" in said
    assert "## By period: day\n\nIn the latest period, 2025Q4, test AUC is" in text


@pytest.mark.parametrize(
    "words",
    [
        "2025Q3 (0 of",
        "The region of G (",
        "54 rows in neither part: they would be tested, but lack an existing score",
        "One split (time)",
        "The test rows start at 2024-10-01",
        "have no such coefficients",
        "not a sum of one term for each column",
        "| current_score | an existing score",
        "| logistic_splines | logistic regression, on splines",
        "The figure shows the baseline and the best of 6 others",
    ],
)
def test_the_report_says(words, text):
    assert words in text


@pytest.mark.parametrize("words", ["Objective", "averaged over splits", "distinct", "Within ±"])
def test_the_report_does_not_say(words, text):
    assert words not in text


def test_an_existing_score_has_no_training_figure_or_fit(text):
    main, detail = (
        next(
            line
            for line in text.split(header)[1].splitlines()
            if line.startswith("| current_score")
        )
        for header in ("| Train AUC |", "| Converged |")
    )
    assert main.endswith("| baseline | – |")
    assert detail.endswith("| – | – |")


def test_every_segment_and_period_is_labelled_and_nothing_untested_is_drawn(study):
    figures = study.figures()
    regions, periods = (
        [t.get_text() for t in figures[k].axes[0].texts] for k in ("by-segment", "by-period")
    )
    assert regions == [*REGIONS[:6], "The region of G: not tested"]
    assert periods == ["2025Q4", "2025Q3: not tested", "2025Q2", "2025Q1", "2024Q4"]
    assert len(figures["by-segment"].axes[0].lines) == 6 * 4 * 2 + 1  # And the line of chance.


@pytest.mark.slow
def test_a_method_has_one_verdict_and_one_colour():
    study = aucopt.compare("credit", seeds=[0], split="reference", progress=False, max_rows=3000)
    assert len(study.summary()) == 12
    assert all(
        study.finding.count(f"{name} ") <= 1 for name in ("pairwise_hinge", "svm", "boosting")
    )
    loss, model = study.finding.split("Does another model help?")
    assert model.startswith(" Not detectably, against logistic.") and "nelder_mead" not in model
    assert "boosting" not in loss
    lines = study.figures()["time"].axes[0].lines
    assert len({line.get_color() for line in lines}) == 12


def test_a_small_sure_loss_is_one_verdict():
    gain = Estimate(-0.002, -0.003, -0.001, 0.001)
    assert one_verdict("worse", gain, 0.005) == "worse, by less than 0.005"
    assert one_verdict("worse", gain, 0.002) == "worse"
    assert one_verdict("not detectable", gain, 0.005) == "equivalent"


def test_the_paper_table_is_plain_and_starred(study):
    table = latex(outline(study._results, study._comparisons).leading, "loans")
    assert "parbox" not in table
    assert r"\begin{tabular}{@{}lrrrr@{}}" in table
    (line,) = (line for line in table.splitlines() if line.startswith("logistic &"))
    assert "$^{***}$ & +0." in line


@pytest.mark.parametrize(
    ("significance", "mark"),
    [
        (Significance(0.0009, is_detected=True, is_doubted=False), "$^{***}$"),
        (Significance(0.001, is_detected=True, is_doubted=False), "$^{**}$"),
        (Significance(0.0096, is_detected=True, is_doubted=False), "$^{*}$"),  # Printed as 0.010.
        (Significance(0.03, is_detected=True, is_doubted=True), r"$^{*\dagger}$"),
        (Significance(0.0001, is_detected=False, is_doubted=True), r"$^{\dagger}$"),
        (Significance(0.4, is_detected=False, is_doubted=False), ""),
    ],
)
def test_a_paper_goes_by_what_cells_and_columns_declare_and_not_by_headings(significance, mark):
    header = ["Method", Column("Remark", in_paper=False), "Verdict", "Gain"]
    table = Table(header, [["mine", "left out", "kept", Cell("0.1", significance=significance)]])
    lines = latex({"title": table}, "study").splitlines()
    assert r"Method & Verdict & Gain \\" in lines
    assert rf"mine & kept & 0.1{mark} \\" in lines


def test_the_verdict_on_calibration(study):
    row = study.calibration().set_index("objective").loc["logistic"]
    scored = study.scores("logistic", part="test")
    assert row.observed == pytest.approx(scored.label.mean())
    assert row.expected == pytest.approx(study.model("logistic").probability(scored.score).mean())
    assert row.verdict == "too high, too extreme and off in 5 of 10 bands"
    bands = study.bands("logistic")
    assert ((bands.low <= bands.bad_rate) & (bands.bad_rate <= bands.high)).all()
