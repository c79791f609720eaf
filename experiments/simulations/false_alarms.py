"""Simulate how often the report's tests find a difference between two equally good methods.

    python -m experiments.simulations.false_alarms

Each method fits a least-squares scorer to its own half of the features. The halves are equally
informative, so by symmetry the methods are equally good. Writes results/false_alarms.md.
"""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from aucopt import Table, roc_auc, table_from_frame
from aucopt.data.splits.split import Split
from aucopt.data.splits.splitters import Holdout, KFold
from aucopt.metrics.builtin import AUC
from aucopt.metrics.concordance_counts import concordance_by_row
from aucopt.metrics.measures.average_precision import AveragePrecision
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores, distinct_rows
from aucopt.pairs.layout import Layout
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import BinaryTarget
from aucopt.running.measuring import scored
from aucopt.statistics.calibration import Z
from aucopt.statistics.estimate import ALPHA, nadeau_bengio
from aucopt.statistics.intervals import tested
from aucopt.statistics.trials import Trial, row_variance
from experiments.common.pages import table_text, write_page
from experiments.simulations.collapses import collapses_table

N_TABLES = 2000


class Case(NamedTuple):
    """A simulated two-class table: its size, its share of positives, its signal and its groups.

    `shifts` says, for each of the two methods, how far the positives lie from the negatives in that
    method's three features.
    """

    n_rows: int
    share: float
    shifts: tuple[float, float]
    group_size: int = 1


EQUAL = {
    "pure noise": Case(300, 0.3, (0, 0)),
    "weak signal": Case(300, 0.3, (0.2, 0.2)),
    "clear signal": Case(300, 0.3, (0.5, 0.5)),
    "5% positives": Case(2000, 0.05, (0.5, 0.5)),
    "groups, pure noise": Case(1000, 0.3, (0, 0), 10),
    "groups, signal": Case(1000, 0.3, (0.5, 0.5), 10),
}
UNEQUAL = {"small gain": Case(1000, 0.3, (0.5, 0.35)), "large gain": Case(1000, 0.3, (0.5, 0.25))}


# `table_of_kind` makes these kinds of target. Each is run on pure noise, and with a signal.
KINDS = ("100 groups", "4 groups", "ordered", "censored", "censored, 100 groups")


def split_schemes(table: Table, only: tuple[str, ...] = ()) -> dict[str, list[Split]]:
    """Return the splits of each way to split a table, such as "5 folds", or of those in `only`."""

    def holdouts(count: int, size: float = 0.3) -> list[Split]:
        return [Holdout(size)(table, seed) for seed in range(count)]

    def folds(n_folds: int, repeats: int = 1) -> list[Split]:
        return [KFold(n_folds, k)(table, seed) for seed in range(repeats) for k in range(n_folds)]

    schemes = {
        "1 split": holdouts(1),
        **{f"{count} holdouts": holdouts(count) for count in (2, 3, 5, 10, 50)},
        "10 holdouts of 10%": holdouts(10, 0.1),
        **{f"{count} folds": folds(count) for count in (3, 5, 10)},
        "5 × 2 folds": folds(2, 5),
        "10 × 5 folds": folds(5, 10),
    }
    return {name: splits for name, splits in schemes.items() if not only or name in only}


def fit_two_methods(X: Any, y: Any, splits: list[Split]) -> Any:
    """Fit least squares to each half of the features, on all splits at once, and score every row.

    The axes of the result are the method, the split and the row.
    """
    trains = np.zeros((len(splits), len(y)))
    for marks, split in zip(trains, splits, strict=True):
        marks[split.train] = 1
    targets = trains * (y - (trains @ y / trains.sum(axis=1))[:, None])
    scores = []
    for half in np.hsplit(X, 2):
        grams = (trains @ (half[:, :, None] * half[:, None]).reshape(len(y), -1)).reshape(-1, 3, 3)
        scores.append(np.linalg.solve(grams, (targets @ half)[..., None])[..., 0] @ half.T)
    return np.array(scores)


def rejection_rates(case: Case, n_tables: int, only: tuple[str, ...] = ()) -> pd.DataFrame:
    """Return the share of simulated two-class tables with p < 0.05, for each way to split them.

    One column is for the report's test, and one for Nadeau and Bengio's original variance. The rows
    of a group share their label and half of their features' variance.
    """
    rng = np.random.default_rng(0)
    unit = np.arange(case.n_rows) // case.group_size
    y = unit < case.share * (unit[-1] + 1)
    groups = unit if case.group_size > 1 else None
    table = Table(
        pd.DataFrame(), BinaryTarget(y), np.arange(len(y)), ("0", "1"), relations=Relations(groups)
    )
    schemes = split_schemes(table, only)
    rejected = np.zeros((len(schemes), 2))
    for _ in range(n_tables):
        X = (rng.standard_normal((len(y), 6)) + rng.standard_normal((len(y), 6))[unit]) / np.sqrt(2)
        X += np.repeat(case.shifts, 3) * y[:, None]
        p_values = [_our_and_original_p_values(X, table, splits) for splits in schemes.values()]
        rejected += np.array(p_values) < ALPHA
    return pd.DataFrame(rejected / n_tables, list(schemes), ["ours", "original"])


def table_of_kind(kind: str) -> tuple[Table, Any]:
    """Return 600 grouped, ordered or censored rows, and the hidden quantity behind their target."""
    rng = np.random.default_rng(0)
    level = rng.standard_normal(600)
    watched = rng.exponential(1.5, 600)
    columns: dict[str, Any] = {"x": rng.random(600), "y": level > 0.5}
    roles: dict[str, Any] = {}
    if kind == "ordered":
        columns["y"] = np.digitize(level, [-1, 0, 0.5, 1.5])
        roles["ordered"] = True
    elif kind.startswith("censored"):
        columns |= {"y": np.minimum(np.exp(-level), watched), "e": np.exp(-level) <= watched}
        roles["event"] = "e"
    if n_groups := re.search(r"(\d+) groups", kind):
        columns["g"] = np.arange(600) % int(n_groups[1])
        roles["within"] = "g"
    return table_from_frame(pd.DataFrame(columns), "y", **roles), level


def rates_of_kind(kind: str, shift: float, n_tables: int, only: tuple[str, ...] = ()) -> pd.Series:
    """Return the false-alarm rate on a grouped, ordered or censored table, for each way to split.

    Where whole groups are the independent observations, each method is also stronger in some groups
    than in others.
    """
    table, level = table_of_kind(kind)
    rng = np.random.default_rng(1)
    schemes = split_schemes(table, only)
    layouts = {
        name: [Layout(table.pairs_among(split.test)) for split in splits]
        for name, splits in schemes.items()
    }
    rejected = np.zeros(len(schemes))
    for _ in range(n_tables):
        strength = np.full((600, 2), shift)
        if table.groups is not None:
            strength *= rng.normal(1, 0.7, (600, 2))[table.groups]
        X = rng.standard_normal((600, 6)) + strength.repeat(3, axis=1) * level[:, None]
        p_values = [
            _p_value_of_kind(X, level, table, splits, layouts[name])
            for name, splits in schemes.items()
        ]
        rejected += np.array(p_values) < ALPHA
    return pd.Series(rejected / n_tables, list(schemes))


def _p_value_of_kind(
    X: Any, level: Any, table: Table, splits: list[Split], layouts: list[Layout]
) -> float:
    """Fit both methods, and return the report's p-value for their difference in concordance."""
    scores = fit_two_methods(X, level, splits)
    figures = [
        [concordance_by_row(layout, own[split.test]) for own in scores[:, k]]
        for k, (split, layout) in enumerate(zip(splits, layouts, strict=True))
    ]
    return _report_p_value(table, splits, scores, float(np.diff(figures).mean()))


def _report_p_value(table: Table, splits: list[Split], scores: Any, gain: float) -> float:
    """Return the report's p-value for the two methods, whose mean gain is known."""
    trials = []
    for split, ours, theirs in zip(splits, *scores, strict=True):
        own = scored(table, split.test, ours[split.test])
        trials.append(Trial([own], [replace(own, scores=theirs[split.test])]))
    return p_value_if_small(trials, gain, len(splits[0].test) / len(splits[0].train))


def p_value_if_small(trials: list[Trial], gain: float, test_to_train: float) -> float:
    """Return the report's p-value for a mean gain in AUC, or 1 where it cannot be below 0.05.

    No interval is narrower than the test rows alone make it, and their variance is far quicker to
    find than the whole test.
    """
    rows = distinct_rows([trial.ours[0] for trial in trials])
    if gain**2 < Z**2 * row_variance(AUC, trials, rows):
        return 1.0
    return tested(AUC, trials, test_to_train).estimate.p_value


def kinds_table(n_tables: int) -> str:
    """Tabulate the false-alarm rates on grouped, ordered and censored targets."""
    cases = [(kind, shift) for kind in KINDS for shift in (0.0, 0.3)]
    found = Parallel(-1)(delayed(rates_of_kind)(*case, n_tables) for case in cases)
    rows = []
    for scheme in found[0].index:
        row = [scheme]
        for with_noise, with_signal in zip(found[::2], found[1::2], strict=True):
            row.append(f"{with_noise[scheme]:.1%}, {with_signal[scheme]:.1%}")
        rows.append(row)
    return table_text(["Splits", *KINDS], rows)


def _our_and_original_p_values(X: Any, table: Table, splits: list[Split]) -> tuple[float, float]:
    """Fit both methods, and return the report's p-value and that of Nadeau and Bengio's test."""
    y = table.positive
    scores = fit_two_methods(X, y, splits)
    aucs = [
        [roc_auc(y[split.test], own[split.test]) for own in scores[:, k]]
        for k, split in enumerate(splits)
    ]
    gains = -np.diff(aucs).ravel()
    ours = _report_p_value(table, splits, scores, gains.mean())
    if len(splits) == 1:
        return ours, ours
    ratio = len(splits[0].test) / len(splits[0].train)
    return ours, nadeau_bengio(gains, ratio).p_value


def seeds_rate(n_seeds: int, n_rows: int, spread: float, gain: float, n_tables: int) -> float:
    """Return how often the test over several seeds on one test set finds a difference.

    The first method's signal is stronger by `gain`. Each seed's signal varies with the standard
    deviation `spread`. Each method, and each seed, also adds noise of its own to the rows.
    """
    rng = np.random.default_rng(n_seeds)
    rows = np.arange(n_rows)
    target = BinaryTarget(rows < 0.3 * n_rows)
    p_values = []
    for _ in range(n_tables):
        shared_noise = rng.standard_normal(n_rows)
        runs = []
        for strength in (1.5 + gain, 1.5):
            method_noise = 0.2 * rng.standard_normal(n_rows)
            seed_noise = 0.2 * rng.standard_normal((n_seeds, n_rows))
            by_seed = shared_noise + method_noise + seed_noise
            by_seed += rng.normal(strength, spread, (n_seeds, 1)) * target.positive
            runs.append([Scores(rows, target, scores) for scores in by_seed])
        p_values.append(tested(AUC, [Trial(runs[0], runs[1], is_paired=True)]).estimate.p_value)
    return float(np.mean(np.array(p_values) < ALPHA))


def seeds_table(n_tables: int) -> str:
    """Tabulate the false-alarm rate and the power of the test over seeds on one test set."""
    counts = (2, 3, 5, 10)
    cases = [(1000, 0.03), (1000, 0.15), (5000, 0.15)]
    jobs = [(count, *case, gain) for count in counts for case in cases for gain in (0, 0.3)]
    found = Parallel(-1)(delayed(seeds_rate)(*job, n_tables) for job in jobs)
    rates = np.reshape(found, (len(counts), len(cases), 2))
    header = ["Seeds", *(f"{rows:,} rows, seeds differ by {spread}" for rows, spread in cases)]
    rows = []
    for count, by_case in zip(counts, rates, strict=True):
        rows.append([str(count), *(f"{alarms:.1%}; {power:.0%}" for alarms, power in by_case)])
    return table_text(header, rows)


def few_training_rate(
    share: float, count: int, shifts: tuple[float, float], n_tables: int
) -> float:
    """Return how often `count` holdouts find a difference, if only `share` of the rows train."""
    rng = np.random.default_rng(count)
    y = np.arange(1000) < 300
    table = Table(pd.DataFrame(), BinaryTarget(y), np.arange(1000), ("0", "1"))
    splits = [Holdout(1 - share)(table, seed) for seed in range(count)]
    rejected = []
    for _ in range(n_tables):
        X = rng.standard_normal((1000, 6)) + np.repeat(shifts, 3) * y[:, None]
        rejected.append(_our_and_original_p_values(X, table, splits)[0] < ALPHA)
    return float(np.mean(rejected))


def few_training_table(n_tables: int) -> str:
    """Tabulate the false-alarm rate and the power when under half of the rows train."""
    shares = (0.02, 0.05, 0.1, 0.2, 0.3, 0.45)
    counts = (3, 10, 20)
    # In the first three cases the methods are equally good. The last case measures the power.
    cases = [(0.0, 0.0), (0.2, 0.2), (0.5, 0.5), (0.5, 0.25)]
    jobs = [(share, count, shifts) for share in shares for count in counts for shifts in cases]
    found = Parallel(-1)(delayed(few_training_rate)(*job, n_tables) for job in jobs)
    rates = np.reshape(found, (len(shares), len(counts), len(cases)))
    rows = []
    for share, by_count in zip(shares, rates, strict=True):
        cells = [f"{by_case[:3].max():.1%}; {by_case[3]:.0%}" for by_case in by_count]
        rows.append([f"{share:.0%}", *cells])
    return table_text(["Rows that train", *(f"{count} holdouts" for count in counts)], rows)


def small_test_set(count: int, grouped: bool, metric: Metric) -> str:
    """Return the false-alarm rate on one small test set, as the text of a table cell.

    The test set has `count` groups of 20 rows, or else `count` positives and 200 negatives.
    """
    rng = np.random.default_rng(count)
    groups = np.arange(count).repeat(20) if grouped else None
    y = np.arange(20 * count) % 20 < 6 if grouped else np.arange(count + 200) < count
    p_values = []
    for _ in range(N_TABLES // 4):
        # Each method is stronger in some groups than in others.
        strength = 1.0 if groups is None else rng.normal(1, 0.7, (2, count))[:, groups]
        ours, theirs = rng.standard_normal((2, len(y))) + strength * y
        sides = [
            [Scores(np.arange(len(y)), BinaryTarget(y), s, None, groups)] for s in (ours, theirs)
        ]
        p_values.append(tested(metric, [Trial(sides[0], sides[1])], fewest=2).estimate.p_value)
    rate = f"{np.mean(np.array(p_values) < ALPHA):.1%}"
    return rate if count >= FEWEST_UNITS else f"no verdict ({rate})"


def rates_table(cases: dict[str, Case], n_tables: int) -> str:
    """Tabulate how often each way to split finds a difference, for each simulated table."""
    found = Parallel(-1)(delayed(rejection_rates)(case, n_tables) for case in cases.values())
    rows = [
        [scheme, *(f"{rates.ours[scheme]:.1%} ({rates.original[scheme]:.1%})" for rates in found)]
        for scheme in found[0].index
    ]
    return table_text(["Splits", *cases], rows)


def main() -> None:
    tests = {
        "Groups: group jackknife": (True, AUC),
        "Positives: DeLong": (False, AUC),
        "Positives: bootstrap of partial AUC": (False, PartialAuc()),
        "Positives: bootstrap of average precision": (False, AveragePrecision()),
    }
    few = [
        [str(n), *(small_test_set(n, *test) for test in tests.values())]
        for n in (2, 3, 5, 10, 20, 40)
    ]

    def method(count: int) -> str:
        error = np.sqrt(ALPHA * (1 - ALPHA) / count)
        return f"The share of {count:,} tables with p < {ALPHA} (standard error {error:.1%} at 5%)."

    parts = [
        f"{method(N_TABLES)} The 95% interval misses zero on the same tables. In brackets is the "
        "rate of Nadeau and Bengio's test. Tables have 300 rows, 30% positive, "
        "unless they have 5% positives (2,000 rows) or groups (100 of 10 rows).",
        rates_table(EQUAL, N_TABLES),
        "## Other kinds of pair",
        f"{method(N_TABLES // 2)} Tables have 600 rows: two classes within groups, five grades, or "
        "times of which about half are censored. Each cell is for pure noise, then for a signal.",
        kinds_table(N_TABLES // 2),
        "## Power",
        f"The same for {N_TABLES // 2:,} tables of 1,000 rows on which one method is better: its "
        "features are shifted by 0.5, and the other's by 0.35 or 0.25.",
        rates_table(UNEQUAL, N_TABLES // 2),
        "## Seeds on one test set",
        f"{method(N_TABLES // 2)} Both methods shift the positives by 1.5, give or take what the "
        "seed adds. After the semicolon is the power, where one shifts them by 0.3 more.",
        seeds_table(N_TABLES // 2),
        "## Few training rows",
        f"{method(N_TABLES // 4)} Tables have 1,000 rows, and all that do not train are tested. "
        "Each cell has the highest rate of three: for pure noise, a weak signal and a clear one. "
        "After the semicolon is the power for the large gain.",
        few_training_table(N_TABLES // 4),
        "## Collapses over time",
        f"The share of {N_TABLES // 4:,} test sets on which a report says that a method collapsed. "
        "12% of the rows are positive. Three methods have an AUC of 0.76, and may change from the "
        "middle period on. An existing score stays at 0.69. Two columns are false alarms.",
        collapses_table(N_TABLES // 4),
        "## One small test set",
        f"{method(N_TABLES // 4)} Below {FEWEST_UNITS} the report gives no verdict; the rate that "
        "its test would have had is in brackets.",
        table_text(["Groups or positives", *tests], few),
    ]
    write_page("false_alarms.md", "False alarms between equally good methods", parts)


if __name__ == "__main__":
    main()
