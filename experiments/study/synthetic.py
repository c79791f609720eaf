"""Answer question 10 of docs/study-plan.md, on synthetic tables whose best score is known.

    python -m experiments.study.synthetic [SCENARIO ...]

The fits resume if they are stopped. Writes results/synthetic/. If scenarios are named, the figures
of the other scenarios stay as they are.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

import aucopt
from aucopt.core.files import csv_bytes, write_whole
from aucopt.data.datasets.synthetic import BEST
from aucopt.figures.curves import Series, curves
from aucopt.figures.style import png
from aucopt.report.numbers import fixed, gain_interval, p_text, signed
from aucopt.statistics.estimate import Estimate, corrected_t_test, holm, verdict
from experiments.common.pages import table_text, write_page
from experiments.common.paths import RESULTS

FOLDER = RESULTS / "synthetic"
SIZES = (100, 400, 1600, 6400)
DRAWS = range(8)
SCENARIOS: dict[str, dict[str, float]] = {
    "clean": {},
    "label noise": {"label_noise": 0.15},
    "outliers": {"outliers": 0.05},
    "heavy tails": {"tails": 1.5},
    "imbalance": {"positive_share": 0.05},
    "skewed columns": {"skew": 1.0},
    "unequal spreads": {"spread": 2.0},
}
METHODS = ("logistic", "pairwise_logistic", "pairwise_sigmoid", "partial_auc")
METRICS = {"auc": "AUC", "partial_auc": "partial AUC"}


def fit_scenarios(scenarios: list[str]) -> pd.DataFrame:
    """Fit every method, tuned for AUC, to each scenario, and return a row per run and metric."""
    tables = {
        f"{scenario}, {size}, {draw}": {
            "name": "synthetic",
            "n_rows": size,
            "n_test": 10_000,
            "draw": draw,
            **SCENARIOS[scenario],
        }
        for scenario in scenarios
        for size in SIZES
        for draw in DRAWS
    }
    study = aucopt.compare(
        tables,
        [f"study/{name}" for name in METHODS],
        seeds=[0],
        tune=True,
        tuning={"candidates": 7},
        folder=FOLDER,
        n_jobs=-1,
        histogram=False,
        review=False,
        scores_format="parquet",
        scores_rows="test",
    )
    runs = pd.concat([study.judged_by(name).runs().assign(metric=name) for name in METRICS])
    runs[["scenario", "rows", "draw"]] = runs["dataset"].str.split(", ", expand=True)
    return runs.astype({"rows": int})


def summarise_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Average the runs over the draws, and test each method's gain over logistic regression.

    The draws are independent, so the t-test needs no correction for overlap.
    """
    rows = []
    for (metric, scenario, size), same in runs.groupby(["metric", "scenario", "rows"]):
        values = same.pivot(index="draw", columns="objective", values="test_metric")
        for method in METHODS:
            gain = corrected_t_test((values[method] - values["logistic"]).to_numpy(), 0)
            gap = corrected_t_test((values[method] - values[BEST]).to_numpy(), 0)
            rows.append(
                {
                    "metric": metric,
                    "scenario": scenario,
                    "rows": size,
                    "objective": method,
                    "test": values[method].mean(),
                    "best": values[BEST].mean(),
                    "gap_low": gap.low,
                    "gap_high": gap.high,
                    "difference": gain.estimate,
                    "low": gain.low,
                    "high": gain.high,
                    "p_value": gain.p_value,
                }
            )
    return pd.DataFrame(rows)


def gains_table(summary: pd.DataFrame, metric: str, size: int) -> str:
    """Tabulate each method's gain over logistic regression, for one metric and training size."""
    chosen = summary[(summary["metric"] == metric) & (summary["rows"] == size)]
    keyed = chosen.set_index(["scenario", "objective"])
    tested = keyed.loc[[(scenario, method) for scenario in SCENARIOS for method in METHODS[1:]]]
    adjusted = holm(tested["p_value"].to_numpy())
    rows = []
    for ((scenario, method), row), p in zip(tested.iterrows(), adjusted, strict=True):
        gain = Estimate(row["difference"], row["low"], row["high"])
        levels = [fixed(row["best"]), fixed(keyed["test"][scenario, "logistic"])]
        test = [signed(gain.estimate), gain_interval(gain), p_text(p), verdict(gain, p)]
        rows.append([scenario, method, *levels, *test])
    header = ["Scenario", "Objective", "Best possible", "logistic", "Gain", "95% interval"]
    return table_text([*header, "Holm p", "Verdict"], rows, 2)


def learning_curve(summary: pd.DataFrame, scenario: str) -> str:
    """Draw a scenario's test AUC against the training size, and return a Markdown link to it."""
    own = summary[(summary["metric"] == "auc") & (summary["scenario"] == scenario)]
    lines: list[Any] = []
    for look, method in enumerate(METHODS, -1):
        row = own[own["objective"] == method]
        ends = (np.array(row["best"] + row[end]) for end in ("gap_low", "gap_high"))
        lines.append(Series(method, look, SIZES, np.array(row["test"]), *ends))
    lines.append(Series(BEST, len(METHODS), None, own["best"].mean()))
    name = f"{scenario.replace(' ', '-')}.png"
    image = png(curves, lines, f"training rows ({scenario})", "test AUC", log="x")
    write_whole(FOLDER / name, image.content)
    return f"![Learning curves: {scenario}]({name})"


def main() -> None:
    summary = summarise_runs(fit_scenarios(sys.argv[1:] or list(SCENARIOS)))
    if sys.argv[1:]:
        others = pd.read_csv(FOLDER / "summary.csv").query("scenario not in @summary.scenario")
        summary = pd.concat([others, summary]).sort_values(["metric", "scenario", "rows"])
    write_whole(FOLDER / "summary.csv", csv_bytes(summary.round(6)))
    settings = "; ".join(
        f"{name}: `{key}={value}`" for name, own in SCENARIOS.items() for key, value in own.items()
    )
    parts = [f"Means of {len(DRAWS)} draws of `dataset=synthetic`. {settings}."]
    for metric, title in METRICS.items():
        for size in (SIZES[-1], SIZES[0]):
            heading = f"## Test {title} with {size:,} training rows"
            parts += [heading, gains_table(summary, metric, size)]
    parts += [
        "## Learning curves",
        "Bars are 95% intervals of the gap to the best possible score.",
    ]
    parts += [learning_curve(summary, scenario) for scenario in SCENARIOS]
    write_page("synthetic/report.md", "Synthetic tables", parts)


if __name__ == "__main__":
    main()
