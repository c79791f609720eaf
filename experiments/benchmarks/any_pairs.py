"""Benchmarks of the metrics and models for grouped, ordered and censored targets."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import aucopt
from experiments.benchmarks.timing import Line, agree, race


def _draw_rows(n_rows: int, width: int = 20) -> tuple[Any, Any]:
    """Return normal features, and a noisy quantity that the features partly explain."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, width))
    return X, X @ rng.normal(0, 1 / np.sqrt(width), width) + rng.standard_normal(n_rows)


def _censor_times(risk: Any) -> tuple[Any, Any]:
    """Turn risks into randomly censored survival times, and return the times and the events."""
    times, ends = np.exp(-risk), np.random.default_rng(1).exponential(3, len(risk))
    return np.minimum(times, ends), times <= ends


def _cut_into_grades(quantity: Any) -> Any:
    return np.digitize(quantity, np.quantile(quantity, [0.2, 0.4, 0.6, 0.8]))


def harrell_task(n_rows: int) -> tuple[Callable[[], Any], tuple[Any, ...]]:
    """Return a call of aucopt's C-index on random rows, and the same arguments for lifelines."""
    X, risk = _draw_rows(n_rows, 1)
    times, event = _censor_times(risk)
    return partial(aucopt.concordance, times, X[:, 0], event), (times, -X[:, 0], event)


def harrell_line() -> Line:
    """Time the C-index of a million rows against lifelines."""
    from lifelines.utils import concordance_index

    ours, given = harrell_task(1_000_000)
    agree("C-index", ours().value, concordance_index(*given), 1e-9)
    times = race(ours, rounds=5) + race(partial(concordance_index, *given), rounds=1)
    return Line(
        "concordance with its variance, 1 million censored rows",
        "lifelines",
        times[0],
        times[1],
        faster=30,
    )


def horizon() -> Iterator[Line]:
    """Time Uno's C and the AUC at a time horizon against scikit-survival."""
    from sksurv.metrics import concordance_index_ipcw, cumulative_dynamic_auc
    from sksurv.util import Surv

    X, risk = _draw_rows(50_000, 1)
    times, event = _censor_times(risk)
    scores = X[:, 0]
    y = Surv.from_arrays(event, times)
    their_uno = partial(concordance_index_ipcw, y, y, scores, 2, 0)
    their_auc_at = partial(cumulative_dynamic_auc, y, y, scores, [1], 0)
    for metric, peer, target in (
        ({"name": "uno", "tau": 2}, their_uno, 30),
        ({"name": "auc_at", "horizon": 1}, their_auc_at, 1),
    ):
        ours = partial(aucopt.interval, times, scores, metric, event=event)
        agree(str(metric), ours().value, float(np.ravel(peer()[0])[0]), 1e-9)
        own, other = race(ours, peer, rounds=3 if target > 1 else 21)
        work = f"{metric['name']} with its interval, 50,000 censored rows"
        yield Line(work, f"scikit-survival's {peer.func.__name__}", own, other, faster=target)


def group_auc_task(n_rows: int) -> tuple[Callable[[], Any], pd.DataFrame]:
    """Return a call of aucopt's group AUC on random groups of 100 rows, and those rows."""
    X, quantity = _draw_rows(n_rows, 1)
    users = np.random.default_rng(1).permutation(n_rows) // 100
    frame = pd.DataFrame({"y": quantity > 0.5, "score": X[:, 0], "user": users})
    return partial(aucopt.concordance, frame["y"], frame["score"], within=frame["user"]), frame


def group_line() -> Line:
    """Time the group AUC against a loop over scikit-learn's `roc_auc_score`."""
    ours, frame = group_auc_task(200_000)

    def theirs() -> float:
        return np.mean([roc_auc_score(g["y"], g["score"]) for _, g in frame.groupby("user")])

    agree("group AUC", ours().value, theirs(), 1e-9)
    times = race(ours, rounds=15) + race(theirs, rounds=3)
    return Line(
        "group AUC, 200,000 rows in 2,000 groups",
        "roc_auc_score in a loop",
        times[0],
        times[1],
        faster=200,
    )


def boosting_lines() -> Iterator[Line]:
    """Time LightGBM with aucopt's pairwise loss against its own L2 and LambdaRank losses."""
    import lightgbm

    X, quantity = _draw_rows(200_000)
    grades = _cut_into_grades(quantity)

    def train(objective: Any, size: int) -> Any:
        objective = aucopt.boosting_objective() if objective is None else objective
        data = lightgbm.Dataset(X, grades, group=[size] * (len(X) // size))
        return lightgbm.train({"objective": objective, "verbose": -1, "metric": "None"}, data, 100)

    for size in (20, 200, 200_000):
        contestants = [partial(train, None, size), partial(train, "l2", size)]
        # LightGBM's ranker refuses a group of more than 10,000 rows.
        if size <= 10_000:
            contestants.append(partial(train, "lambdarank", size))
        own, other = (aucopt.concordance(grades, fit().predict(X)).value for fit in contestants[:2])
        agree("boosting's concordance", own, other, 1e-2)
        times = race(*contestants, rounds=3)
        work = f"LightGBM on all pairs of 5 grades, 200,000 × 20, in groups of {size:,}"
        yield Line(work, "its L2 loss", times[0], times[1], at_most=3)
        if len(times) > 2:
            yield Line(work, "its lambdarank", times[0], times[2])


def ranker_task(n_rows: int) -> tuple[Callable[[], Any], tuple[Any, ...]]:
    """Return a call that fits a linear ranker to random censored rows, and those rows."""
    X, risk = _draw_rows(n_rows)
    times, event = _censor_times(risk)
    fit = partial(aucopt.ConcordanceRanker("squared_hinge").fit, X, times, event=event)
    return fit, (X, times, event)


def ranker_line() -> Line:
    """Time the squared-hinge ranker on censored rows against scikit-survival's SVM."""
    from sksurv.svm import FastSurvivalSVM

    ours, (X, times, event) = ranker_task(100_000)
    found = aucopt.concordance(times, X[:, 0], event)
    # FastSurvivalSVM minimises |w|²/2 + (alpha/2)·Σ loss, and its scores rise with the time.
    alpha = 2 / (1e-3 * (found.concordant + found.discordant + found.tied))
    theirs = partial(
        FastSurvivalSVM(alpha=alpha, random_state=0).fit, X, np.rec.fromarrays([event, times])
    )
    own, other = (
        aucopt.pairwise_loss(times, X @ w, "squared_hinge", event=event).value + 5e-4 * w @ w
        for w in (ours().coef_, -theirs().coef_)
    )
    agree("the objective", max(own, other), other, 1e-9)
    agree("the peer's objective", other, own, 1e-3)
    work = f"squared-hinge ranker, 100,000 × 20 censored rows (objective {own:.8f})"
    seconds = race(ours, theirs, rounds=3)
    return Line(work, f"FastSurvivalSVM ({other:.8f})", seconds[0], seconds[1], faster=10)


def graded_loss_task(n_rows: int) -> tuple[Callable[[], Any], None]:
    """Return a call of the pairwise logistic loss on five grades, shaped like the other tasks."""
    X, quantity = _draw_rows(n_rows, 1)
    return partial(aucopt.pairwise_loss, _cut_into_grades(quantity), X[:, 0], "logistic"), None


def _peak_megabytes(task: Callable[[], Any]) -> float:
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak


def growth_lines() -> Iterator[Line]:
    """Measure how time and memory grow with ten times the rows, beside the growth of a sort."""
    cases: dict[str, tuple[Callable[[int], Any], int]] = {
        "C-index": (harrell_task, 1_000_000),
        "group AUC": (group_auc_task, 200_000),
        "the loss of 5 grades": (graded_loss_task, 200_000),
        "squared-hinge ranker": (ranker_task, 100_000),
    }
    for name, (make, n_rows) in cases.items():
        small, large = make(n_rows)[0], make(10 * n_rows)[0]
        memory_growth = _peak_megabytes(large) / _peak_megabytes(small)
        values = [np.random.default_rng(0).random(count) for count in (n_rows, 10 * n_rows)]
        sorts = [partial(lambda v: v[np.argsort(v)], v) for v in values]
        small_time, large_time, small_sort, large_sort = race(small, large, *sorts, rounds=3)
        time_growth = large_time / small_time
        sort_growth = large_sort / small_sort
        work = f"{name}: from {n_rows:,} rows to ten times as many"
        yield Line(f"{work}, time", "a sort", time_growth, sort_growth, at_most=1, unit="×")
        yield Line(f"{work}, memory", "linear", memory_growth, 10, at_most=1.01, unit="×")


def any_pairs() -> Iterator[Line]:
    """Yield the benchmark lines for grouped, ordered and censored targets."""
    yield harrell_line()
    yield group_line()
    yield from boosting_lines()
    yield ranker_line()
    yield from growth_lines()
