"""Simulate whole contests that have no winner, and count how often another loss is said to help.

    python -m experiments.simulations.fair_contests [FAMILY ...]

Each contest is a call of `aucopt.compare` with its default settings, untuned and then tuned. The
classes are Gaussian, so that the log odds are linear and log loss is the right loss. Each family
of contests has its own CSV file in results/fair_contests/, and report.md sums up all of them. The
argument `report` only writes that page again.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.tree import DecisionTreeClassifier

import aucopt
from experiments.common.pages import table_text, write_page
from experiments.common.paths import RESULTS

FOLDER = RESULTS / "fair_contests"

Rows = tuple[Any, Any]


def plain(rng: np.random.Generator, n_rows: int = 400) -> Rows:
    """Return rows with 6 independent columns, of which 30% are positive."""
    y = 1 * (rng.random(n_rows) < 0.3)
    return rng.standard_normal((n_rows, 6)) + 0.4 * y[:, None], y


def correlated(rng: np.random.Generator, n_rows: int = 600) -> Rows:
    """Return rows with 100 noisy readings of one quantity, which need a strong penalty."""
    y = rng.integers(2, size=n_rows)
    quantity = rng.standard_normal(n_rows) + 0.8 * y
    return 0.5 * quantity[:, None] + rng.standard_normal((n_rows, 100)), y


def rare(rng: np.random.Generator, n_rows: int = 1500) -> Rows:
    """Return rows with 10 independent columns, of which 4% are positive."""
    y = 1 * (rng.permutation(n_rows) < 0.04 * n_rows)
    return rng.standard_normal((n_rows, 10)) + 0.4 * y[:, None], y


def rare_labels(rng: np.random.Generator, n_rows: int = 1200) -> Rows:
    """Return rows with 8 labels, each of which 4% of the rows have, and a column for each label."""
    Y = 1 * np.column_stack([rng.permutation(n_rows) < 0.04 * n_rows for _ in range(8)])
    return rng.standard_normal(Y.shape) + 1.2 * Y, Y


def noise(rng: np.random.Generator, n_rows: int = 1500) -> Rows:
    """Return rows with 5 columns that say nothing about the 4% of positives."""
    return rng.standard_normal((n_rows, 5)), 1 * (rng.permutation(n_rows) < 0.04 * n_rows)


def noise_labels(rng: np.random.Generator, n_rows: int = 2000) -> Rows:
    """Return rows with 5 columns that say nothing about 40 labels, each on 2.5% of the rows."""
    Y = 1 * np.column_stack([rng.permutation(n_rows) < 0.025 * n_rows for _ in range(40)])
    return rng.standard_normal((n_rows, 5)), Y


class Contest(NamedTuple):
    """Some methods, of which the first is the baseline, and the tables on which they meet.

    `n_tables` counts the tables for the untuned and the tuned calls. With `n_test`, each table has
    a separate test set of that many rows.
    """

    methods: str
    table: Callable[..., Rows]
    n_tables: tuple[int, int]
    n_test: int = 0
    metric: str = "auc"

    @property
    def table_name(self) -> str:
        """Describe the contest's tables, and any metric but the AUC, in a few words."""
        name = self.table.__name__
        if self.n_test:
            name += f", {self.n_test:,} test rows"
        if self.metric != "auc":
            name += f", by {self.metric}"
        return name.replace("_", " ")


def methods_of(name: str) -> dict[str, Any]:
    """Return the arguments of `compare` that give a contest's methods."""
    if name == "tied scores":
        methods = {"stump": DecisionTreeClassifier(max_depth=1), "logistic": "logistic"}
        return {"methods": methods, "baseline": "stump", "grids": {"stump": {"max_depth": [1, 2]}}}
    copies = {
        "a linear copy": ("pairwise_logistic", aucopt.PairwiseLogistic()),
        "a copy of the trees": ("pairwise_boosting", aucopt.PairwiseBoosting()),
        "a copy of the network": ("network", aucopt.NetworkRanker(random_state=99)),
    }
    if name in copies:
        return {"methods": dict(zip(("named", "copy"), copies[name], strict=True))}
    rivals = {
        "linear losses": ["logistic", "pairwise_logistic", "pairwise_hinge", "svm"],
        "the sigmoid": ["logistic", "pairwise_sigmoid"],
        "pairwise logistic": ["logistic", "pairwise_logistic"],
        "splines": ["logistic_splines", "pairwise_logistic_splines"],
        "trees": ["lightgbm", "pairwise_boosting"],
        "networks": ["network", "network_pairwise"],
    }
    return {"methods": rivals[name]}


FAMILIES = {
    "linear": [
        Contest("linear losses", plain, (100, 30)),
        Contest("linear losses", correlated, (60, 20)),
        Contest("linear losses", correlated, (60, 0), n_test=4000),
        Contest("linear losses", rare, (100, 30)),
        Contest("the sigmoid", plain, (100, 30)),
        Contest("splines", plain, (100, 30)),
        Contest("a linear copy", correlated, (15, 15)),
    ],
    "trees": [
        Contest("trees", plain, (45, 15)),
        Contest("trees", rare, (45, 15)),
        Contest("a copy of the trees", plain, (5, 5)),
    ],
    "measures": [
        Contest("pairwise logistic", rare_labels, (45, 15), metric="average_precision"),
        Contest("tied scores", noise, (100, 30), metric="average_precision"),
        Contest("tied scores", noise_labels, (30, 4), metric="average_precision"),
    ],
    "networks": [
        Contest("networks", rare, (30, 4)),
        Contest("a copy of the network", rare, (15, 2)),
    ],
}


def one_call(contest: Contest, tune: bool, seed: int) -> pd.DataFrame:
    """Compare a contest's methods on one simulated table, and return the rivals' summary rows."""
    rng = np.random.default_rng(seed)
    data = contest.table(rng)
    test = contest.table(rng, contest.n_test) if contest.n_test else None
    arguments = methods_of(contest.methods)
    if not tune:
        arguments.pop("grids", None)
    with warnings.catch_warnings(action="ignore"):
        study = aucopt.compare(
            data, test=test, metric=contest.metric, tune=tune, progress=False, **arguments
        )
        summary = study.summary().query("verdict != 'baseline'")
    which = {"methods": contest.methods, "table": contest.table_name, "tune": tune, "draw": seed}
    columns = [*which, "objective", "difference", "low", "high", "verdict"]
    return summary.assign(**which)[columns]


def run_family(family: str) -> None:
    """Run every call of a family's contests, and store their rows."""
    calls = [
        delayed(one_call)(contest, tune, seed)
        for contest in FAMILIES[family]
        for tune, n_tables in zip((False, True), contest.n_tables, strict=True)
        for seed in range(n_tables)
    ]
    FOLDER.mkdir(exist_ok=True)
    found = pd.concat(Parallel(-1, verbose=1)(calls))
    found.to_csv(FOLDER / f"{family}.csv", index=False, float_format="%.6g")


def false_alarms(found: pd.DataFrame) -> int:
    """Count the tables on which some rival is called better than the baseline."""
    return found[found["verdict"] == "better"]["draw"].nunique()


def worst_coverage(found: pd.DataFrame) -> float:
    """Return the lowest share of a rival's intervals that hold its mean gain."""
    found = found.assign(truth=found.groupby("objective")["difference"].transform("mean"))
    found = found.dropna(subset=["low", "high"])
    is_covered = found["truth"].between(found["low"], found["high"])
    return float(is_covered.groupby(found["objective"]).mean().min())


def _cells(found: pd.DataFrame) -> list[str]:
    if found.empty:
        return ["not run", "", ""]
    n_tables, n_alarms = found["draw"].nunique(), false_alarms(found)
    best_gain = found.groupby("objective")["difference"].mean().max()
    alarms = f"{n_alarms} of {n_tables} ({n_alarms / n_tables:.0%})"
    return [alarms, f"{worst_coverage(found):.0%}", f"{best_gain:+.4f}"]


def write_report() -> None:
    """Sum up the stored rows of every family in one table."""
    stored = [path for family in FAMILIES if (path := FOLDER / f"{family}.csv").exists()]
    rows = []
    for names, found in pd.concat(map(pd.read_csv, stored)).groupby(
        ["methods", "table"], sort=False
    ):
        rows.append([*names, *_cells(found[~found["tune"]]), *_cells(found[found["tune"]])])
    header = ["Methods", "Table", "Untuned: a winner", "Covered", "Gain"]
    header += ["Tuned: a winner", "Covered", "Gain"]
    method = (
        "Each simulated table gets one call of `aucopt.compare` with the default settings: ten "
        "holdouts, or ten seeds on a separate test set. There is **a winner** if any rival's "
        "verdict is `better`, however small its gain. A rival's true gain is its mean gain over "
        "all the tables. **Covered** is the share of 95% intervals that hold it, for the rival "
        "whose share is lowest. **Gain** is the highest true gain of any rival. With so few "
        "tables, these counts can show a gross fault, but cannot tell 5% from 10%."
    )
    tables = (
        "The classes are Gaussian with equal covariances. A plain table has 400 rows of 6 columns, "
        "30% positive. A correlated one has 600 rows of 100 noisy readings of one quantity. A rare "
        "one has 1,500 rows of 10 columns, 4% positive. Rare labels are 8, each on 4% of 1,200 "
        "rows. Nothing predicts the 4% positives of the noise, or the 40 noise labels, each of "
        "which is on 50 of 2,000 rows."
    )
    methods = (
        "The linear losses are `pairwise_logistic`, `pairwise_hinge` and `svm`. They and the "
        "sigmoid meet `logistic`. On splines, trees and networks, the pairwise logistic loss meets "
        "log loss. A copy is our estimator as an object, which meets the same estimator by name; "
        "the network's copy has another seed. For tied scores, the baseline is a decision stump, "
        "which gives only two scores, and its rival is `logistic`, which gives no ties. The "
        "gain in those rows is the bias of average precision, which the test must not call a win."
    )
    one_training_set = (
        "The contest with separate test rows is not a default one. All its fits share one training "
        "set, so its verdict is about those fits, one of which is truly the luckier. Its row shows "
        "how misleading it is to read such a verdict as one about the methods."
    )
    parts = [method, table_text(header, rows, text_columns=2), tables, methods, one_training_set]
    write_page("fair_contests/report.md", "False alarms in whole contests", parts)


def main() -> None:
    families = sys.argv[1:] or list(FAMILIES)
    for family in [] if families == ["report"] else families:
        run_family(family)
    write_report()


if __name__ == "__main__":
    main()
