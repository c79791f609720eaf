"""Simulate how often an interval over splits covers the true gain of one method over another.

    python -m experiments.simulations.gain_coverage

The methods really differ, and some are unstable. The true gain is the mean gain over all the
simulated tables. Writes results/gain_coverage.md.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from aucopt import Table
from aucopt.data.splits.split import Split
from aucopt.data.splits.splitters import Holdout, KFold
from aucopt.metrics.builtin import AUC
from aucopt.metrics.scored import Scores, distinct_rows
from aucopt.pairs.target import BinaryTarget
from aucopt.statistics.estimate import Estimate, nadeau_bengio
from aucopt.statistics.intervals import tested
from aucopt.statistics.over_splits import by_spread
from aucopt.statistics.trials import Trial, row_variance
from experiments.common.pages import table_text, write_page

N_TABLES = 500
# A method takes the training features and labels, and the test features, which it scores.
Method = Callable[[Any, Any, Any, np.random.Generator], Any]


def ridge(n_columns: int, penalty: float = 0.0) -> Method:
    """Return least squares on the first columns, with a penalty for each row."""

    def score(X: Any, y: Any, new: Any, rng: np.random.Generator) -> Any:
        X = X[:, :n_columns] - X[:, :n_columns].mean(axis=0)
        gram = X.T @ X + penalty * len(X) * np.eye(n_columns)
        return new[:, :n_columns] @ np.linalg.solve(gram, X.T @ y)

    return score


def trees(X: Any, y: Any, new: Any, rng: np.random.Generator) -> Any:
    """Fit LightGBM's boosted trees to the first four columns."""
    settings = {"objective": "binary", "num_leaves": 6, "learning_rate": 0.2, "max_bin": 31}
    settings |= {"verbose": -1, "num_threads": 1}
    return lightgbm.train(settings, lightgbm.Dataset(X[:, :4], y), 25).predict(new[:, :4])


def best_column(X: Any, y: Any, new: Any, rng: np.random.Generator) -> Any:
    """Score by the one column that goes best with the training labels."""
    return new[:, np.argmax((y - y.mean()) @ X)]


def by_luck(X: Any, y: Any, new: Any, rng: np.random.Generator) -> Any:
    """Fit least squares to a random five of the first six columns."""
    columns = rng.permutation(6)[:5]
    return ridge(5)(X[:, columns], y, new[:, columns], rng)


class Setting(NamedTuple):
    """Two methods, and the tables on which they meet.

    `correlation` is that of any two features, and `crossing` the weight of a product of two.
    """

    ours: Method
    theirs: Method
    is_stable: bool
    n_rows: int = 1200
    correlation: float = 0.0
    crossing: float = 0.0


SETTINGS = {
    "nested models: 4 columns against 3": Setting(ridge(4), ridge(3), True),
    "two penalties, on 20 correlated columns": Setting(ridge(20, 1), ridge(20), True, 250, 0.7),
    "boosted trees against a linear model": Setting(trees, ridge(4), False, crossing=1.3),
    "one best column against two given ones": Setting(best_column, ridge(2), False),
    "a method whose seed matters much": Setting(by_luck, ridge(2), False),
}
SCHEMES = ("10 holdouts", "3 holdouts", "5 folds")
TESTS = ("the report's test", "the t-test by spread", "Nadeau and Bengio")


def intervals_on_one_table(setting: Setting, seed: int) -> list[list[Estimate]]:
    """Draw a table, and return the interval of each of `TESTS` under each of `SCHEMES`."""
    rng = np.random.default_rng(seed)
    n_rows, shared = setting.n_rows, setting.correlation
    X = np.sqrt(1 - shared) * rng.standard_normal((n_rows, 20))
    X += np.sqrt(shared) * rng.standard_normal((n_rows, 1))
    log_odds = X[:, :4] @ [0.5, 0.45, 0.4, 0.4] + setting.crossing * X[:, 0] * X[:, 1] - 0.9
    y = rng.logistic(size=n_rows) < log_odds
    table = Table(pd.DataFrame(), BinaryTarget(y), np.arange(n_rows), ("0", "1"))

    def trial(split: Split) -> Trial:
        ours, theirs = (
            method(X[split.train], 1.0 * y[split.train], X[split.test], rng)
            for method in (setting.ours, setting.theirs)
        )
        scored = Scores(split.test, BinaryTarget(y[split.test]), ours)
        return Trial([scored], [replace(scored, scores=theirs)])

    holdouts = [trial(Holdout(0.3)(table, split_seed)) for split_seed in range(10)]
    folds = [trial(KFold(5, fold)(table, 0)) for fold in range(5)]
    return [
        _intervals(*each) for each in ((holdouts, 3 / 7), (holdouts[:3], 3 / 7), (folds, 1 / 4))
    ]


def _intervals(trials: list[Trial], ratio: float) -> list[Estimate]:
    gains = np.array([t.ours[0].measured_by(AUC) - t.theirs[0].measured_by(AUC) for t in trials])
    of_rows = row_variance(AUC, trials, distinct_rows([trial.ours[0] for trial in trials]))
    return [
        tested(AUC, trials, ratio).estimate,
        by_spread(gains, ratio, (of_rows, np.inf)),
        nadeau_bengio(gains, ratio),
    ]


def coverage_and_power(setting: Setting, n_tables: int) -> tuple[Any, Any, Any]:
    """Return the true gain by scheme, and the coverage and the power by scheme and test."""
    found = [intervals_on_one_table(setting, seed) for seed in range(n_tables)]
    ends = [[[[e.estimate, e.low, e.high] for e in tests] for tests in table] for table in found]
    estimates, lows, highs = np.moveaxis(np.array(ends), -1, 0)
    truth = estimates.mean(axis=0)
    coverage = ((lows <= truth) & (truth <= highs)).mean(axis=0)
    return truth[:, 0], coverage, np.where(truth > 0, lows > 0, highs < 0).mean(axis=0)


def main() -> None:
    found = Parallel(-1)(delayed(coverage_and_power)(each, N_TABLES) for each in SETTINGS.values())
    parts = [
        f"Each cell gives the share of {N_TABLES} tables on which the 95% interval covers the true "
        "gain (standard error 1% at 95%), and after the semicolon the share on which it detects "
        "that gain. Tables have 1,200 rows, or 250 for the penalties. "
        "The t-test by spread is the one that serves "
        "splits which train on under half of the rows."
    ]
    for index, scheme in enumerate(SCHEMES):
        rows = []
        for (name, setting), (truth, coverage, power) in zip(SETTINGS.items(), found, strict=True):
            cells = [
                f"{c:.1%}; {p:.0%}" for c, p in zip(coverage[index], power[index], strict=True)
            ]
            fits = "stable" if setting.is_stable else "unstable"
            rows.append([name, fits, f"{truth[index]:+.3f}", *cells])
        parts += [f"## {scheme}", table_text(["Methods", "Fits", "True gain", *TESTS], rows)]
    write_page("gain_coverage.md", "Coverage of a true gain, and power", parts)


if __name__ == "__main__":
    main()
