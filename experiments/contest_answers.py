"""Questions 1 to 4 of docs/study-plan.md, from the contest's stored runs.

    python experiments/contest_answers.py

Run experiment=contest and experiment=contest_partial first. Writes results/answers.md and its
figures.
"""

import numpy as np
import pandas as pd
from pages import RESULTS, table_text, write_page
from scipy import stats

from aucopt import load_study
from aucopt.analysis.comparison import compare_all
from aucopt.analysis.results import load_results
from aucopt.figures.curves import Series, curves
from aucopt.figures.rows import intervals
from aucopt.figures.style import png
from aucopt.records.store import Store
from aucopt.report.numbers import gain_interval, p_text, signed
from aucopt.report.palette import palette_of
from aucopt.report.sections.charts import mark
from aucopt.statistics.across_datasets import typical_gain
from aucopt.statistics.estimate import holm, verdict

Pairs = list[tuple[str, str]]
LINEAR = (
    "logistic_balanced pairwise_hinge pairwise_logistic nelder_mead pairwise_sigmoid partial_auc"
)
LOSSES: Pairs = [(method, "logistic") for method in LINEAR.split()]
WITHIN_SCORERS: Pairs = [
    (f"{loss}_{features}", f"logistic_{features}")
    for features in ("quantile", "splines")
    for loss in ("pairwise_logistic", "pairwise_sigmoid")
] + [("pairwise_boosting", "lightgbm")]
SCORERS = ("logistic_quantile", "logistic_splines", "lightgbm")
TOP_RIVALS = ("logistic", "logistic_balanced", "logistic_quantile", "lightgbm")
LARGE_LEAD = 0.03


def by_table(study: str, column: str) -> pd.DataFrame:
    runs = load_study(RESULTS / study).runs()
    return runs.pivot_table(index="dataset", columns="objective", values=column)


def gains_table(gains: dict[str, pd.Series]) -> str:
    """One family of tests."""
    found = [typical_gain(values.to_numpy()) for values in gains.values()]
    adjusted = holm(np.array([gain.p_value for gain in found]))
    rows = [
        [
            name, signed(gain.estimate), gain_interval(gain), signed(values.mean()),
            f"{(values > 0).sum()} of {len(values)}", p_text(p_value), verdict(gain, p_value),
        ]
        for (name, values), gain, p_value in zip(gains.items(), found, adjusted, strict=True)
    ]  # fmt: skip
    header = ["Comparison", "Typical gain", "95% interval", "Mean", "Ahead on", "Holm p", "Verdict"]
    return table_text(header, rows)


def pairs_table(figures: pd.DataFrame, pairs: Pairs) -> str:
    return gains_table({f"{a} − {b}": figures[a] - figures[b] for a, b in pairs})


def inner_aucs() -> pd.DataFrame:
    """The best cross-validated AUC that tuning saw, from training rows alone."""
    records = [run.record for run in Store(RESULTS / "contest").load()[0]]
    best = [
        (r.dataset, r.objective, max(c["validation_auc"] for c in r.tuning.candidates))
        for r in records
        if r.tuning
    ]
    return pd.DataFrame(best).pivot_table(index=0, columns=1, values=2)


def correlations(gain: pd.Series, leads: dict[str, pd.Series]) -> str:
    def spearman(x: np.ndarray, y: np.ndarray) -> float:
        return float(stats.spearmanr(x, y).statistic)

    adjusted = holm(np.array([stats.spearmanr(gain, lead).pvalue for lead in leads.values()]))
    rows = []
    for (name, lead), p_value in zip(leads.items(), adjusted, strict=True):
        ends = stats.bootstrap(
            (gain, lead), spearman, paired=True, n_resamples=2000, method="percentile", rng=0
        ).confidence_interval
        interval = f"{ends.low:.2f} to {ends.high:.2f}".replace("-", "−")
        rows.append([name, f"{spearman(gain, lead):.2f}", interval, p_text(p_value)])
    return table_text(["LightGBM's lead", "Spearman's correlation", "95% interval", "Holm p"], rows)


def foresight(aucs: pd.DataFrame) -> list[str]:
    inner, gain = inner_aucs(), aucs["pairwise_sigmoid"] - aucs["logistic"]
    lead = inner["lightgbm"] - inner["logistic"]
    leads = {"in test AUC": aucs["lightgbm"] - aucs["logistic"], "on training rows alone": lead}
    halves = {
        f"inner lead above {LARGE_LEAD}": gain[lead > LARGE_LEAD],
        f"inner lead up to {LARGE_LEAD}": gain[lead <= LARGE_LEAD],
    }
    axes = ("LightGBM's lead on the training rows", "the sigmoid's gain in test AUC")
    points = [Series("one table", 0, lead.to_numpy(), gain.to_numpy())]
    image = png(curves, points, *axes, guide="zero", joined=False)
    (RESULTS / "foresight.png").write_bytes(image.content)
    return [correlations(gain, leads), gains_table(halves), "![Gain against lead](foresight.png)"]


def headline_figure(aucs: pd.DataFrame) -> str:
    """Filled points follow the contest's report, which adjusts for all of its methods."""
    palette = palette_of(compare_all(load_results(RESULTS / "contest")))
    gains = {
        m: typical_gain((aucs[m] - aucs["logistic"]).to_numpy()) for m in aucs if m != "logistic"
    }
    adjusted = dict(zip(gains, holm(np.array([g.p_value for g in gains.values()])), strict=True))
    shown = [*LINEAR.split(), *SCORERS, "pairwise_boosting"]
    marks = [mark(m, palette[m], gains[m], verdict(gains[m], adjusted[m])) for m in shown]
    image = png(intervals, marks, f"test AUC minus logistic's, {len(aucs)} tables")
    (RESULTS / "answer.png").write_bytes(image.content)
    return "![Typical gains over logistic regression](answer.png)"


def diagnostics(study: str) -> str:
    """An edge matters only if the inner folds clearly prefer it to every other value."""
    counts = []
    for record in (run.record for run in Store(RESULTS / study).load()[0]):
        at_edge = clear = False
        if record.tuning and (at_edge := bool(record.tuning.at_edge)):
            values = sorted(c["validation_metric"] for c in record.tuning.candidates)
            clear = values[-1] - values[-2] > 0.001
        counts.append((record.objective, 1, at_edge, clear, not record.converged))
    totals = pd.DataFrame(counts).groupby(0).sum()
    header = [study, "Runs", "At the grid's edge", "There by over 0.001", "Not converged"]
    return table_text(header, [[*map(str, row)] for row in totals.itertuples()])


def main() -> None:
    aucs = by_table("contest", "test_auc")
    top, cost = (by_table("contest_partial", column) for column in ("test_metric", "test_auc"))
    at_the_top = [("partial_auc", rival) for rival in TOP_RIVALS]
    beyond_weights = [(method, "logistic_balanced") for method, _ in LOSSES[1:]]
    parts = [
        "The tests are those of [the plan](../docs/study-plan.md).",
        headline_figure(aucs),
        "## 1. Losses with a linear scorer",
        pairs_table(aucs, LOSSES),
        "## 2. Better scorers",
        pairs_table(aucs, WITHIN_SCORERS),
        pairs_table(aucs, [(scorer, "pairwise_sigmoid") for scorer in SCORERS]),
        "## 3. The linear sigmoid's gain, and how wrong the linear model is",
        *foresight(aucs),
        "## 4. Training for partial AUC",
        "In partial AUC up to a false-positive rate of 0.1, standardised. Times 1.9, a gain is in "
        "mean true-positive rate.",
        pairs_table(top, at_the_top),
        "In full AUC:",
        pairs_table(cost, at_the_top),
        "## Exploratory",
        "The linear losses against class weights:",
        pairs_table(aucs, beyond_weights),
        "Better scorers against logistic regression:",
        pairs_table(aucs, [(scorer, "logistic") for scorer in SCORERS]),
        "## Tuning and convergence",
        diagnostics("contest"),
        diagnostics("contest_partial"),
    ]
    write_page("answers.md", "The contest's answers", parts)


if __name__ == "__main__":
    main()
