"""Grouped, ordered and censored pairs."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import aucopt
from experiments.benchmarks.timing import Line, agree, race


def _rows(n_rows: int, width: int = 20) -> tuple[Any, Any]:
    """Features, and a noisy quantity that they partly explain."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, width))
    return X, X @ rng.normal(0, 1 / np.sqrt(width), width) + rng.standard_normal(n_rows)


def _censored(risk: Any) -> tuple[Any, Any]:
    times, ends = np.exp(-risk), np.random.default_rng(1).exponential(3, len(risk))
    return np.minimum(times, ends), times <= ends


def _grades(quantity: Any) -> Any:
    return np.digitize(quantity, np.quantile(quantity, [0.2, 0.4, 0.6, 0.8]))


def harrell(n_rows: int) -> tuple[Callable[[], Any], tuple[Any, ...]]:
    X, risk = _rows(n_rows, 1)
    times, event = _censored(risk)
    return partial(aucopt.concordance, times, X[:, 0], event), (times, -X[:, 0], event)


def harrell_line() -> Line:
    from lifelines.utils import concordance_index

    ours, given = harrell(1_000_000)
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
    from sksurv.metrics import concordance_index_ipcw, cumulative_dynamic_auc
    from sksurv.util import Surv

    X, risk = _rows(50_000, 1)
    (times, event), scores = _censored(risk), X[:, 0]
    y = Surv.from_arrays(event, times)
    for metric, peer, target in (
        ({"name": "uno", "tau": 2}, partial(concordance_index_ipcw, y, y, scores, 2, 0), 30),
        (
            {"name": "auc_at", "horizon": 1},
            partial(cumulative_dynamic_auc, y, y, scores, [1], 0),
            1,
        ),
    ):
        ours = partial(aucopt.interval, times, scores, metric, event=event)
        agree(str(metric), ours().value, float(np.ravel(peer()[0])[0]), 1e-9)
        own, other = race(ours, peer, rounds=3 if target > 1 else 21)
        work = f"{metric['name']} with its interval, 50,000 censored rows"
        yield Line(work, f"scikit-survival's {peer.func.__name__}", own, other, faster=target)


def group_auc(n_rows: int) -> tuple[Callable[[], Any], pd.DataFrame]:
    X, quantity = _rows(n_rows, 1)
    users = np.random.default_rng(1).permutation(n_rows) // 100
    frame = pd.DataFrame({"y": quantity > 0.5, "score": X[:, 0], "user": users})
    return partial(aucopt.concordance, frame["y"], frame["score"], within=frame["user"]), frame


def group_line() -> Line:
    ours, frame = group_auc(200_000)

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
    import lightgbm

    X, quantity = _rows(200_000)
    grades = _grades(quantity)

    def train(objective: Any, size: int) -> Any:
        objective = aucopt.boosting_objective() if objective is None else objective
        data = lightgbm.Dataset(X, grades, group=[size] * (len(X) // size))
        return lightgbm.train({"objective": objective, "verbose": -1, "metric": "None"}, data, 100)

    for size in (20, 200, 200_000):
        # LightGBM's ranker refuses a group of more than 10,000 rows.
        contestants = [partial(train, name, size) for name in (None, "l2", "lambdarank")][
            : 3 if size <= 10_000 else 2
        ]
        own, other = (aucopt.concordance(grades, fit().predict(X)).value for fit in contestants[:2])
        agree("boosting's concordance", own, other, 1e-2)
        times = race(*contestants, rounds=3)
        work = f"LightGBM on all pairs of 5 grades, 200,000 × 20, in groups of {size:,}"
        yield Line(work, "its L2 loss", times[0], times[1], at_most=3)
        if len(times) > 2:
            yield Line(work, "its lambdarank", times[0], times[2])


def ranker(n_rows: int) -> tuple[Callable[[], Any], tuple[Any, ...]]:
    X, risk = _rows(n_rows)
    times, event = _censored(risk)
    return partial(aucopt.ConcordanceRanker("squared_hinge").fit, X, times, event=event), (
        X,
        times,
        event,
    )


def ranker_line() -> Line:
    from sksurv.svm import FastSurvivalSVM

    ours, (X, times, event) = ranker(100_000)
    found = aucopt.concordance(times, X[:, 0], event)
    # Its objective is |w|²/2 + (alpha/2)·Σ loss, and its scores rise with the time.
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


def gradient(n_rows: int) -> tuple[Callable[[], Any], None]:
    X, quantity = _rows(n_rows, 1)
    return partial(aucopt.pairwise_loss, _grades(quantity), X[:, 0], "logistic"), None


def _peak(task: Callable[[], Any]) -> float:
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak


def growth_lines() -> Iterator[Line]:
    """Ten times the rows, beside what that does to a sort with its gather."""
    cases: dict[str, tuple[Callable[[int], Any], int]] = {
        "C-index": (harrell, 1_000_000),
        "group AUC": (group_auc, 200_000),
        "the loss of 5 grades": (gradient, 200_000),
        "squared-hinge ranker": (ranker, 100_000),
    }
    for name, (make, n_rows) in cases.items():
        small, large = make(n_rows)[0], make(10 * n_rows)[0]
        peaks = _peak(large), _peak(small)
        values = [np.random.default_rng(0).random(count) for count in (n_rows, 10 * n_rows)]
        sorts = [partial(lambda v: v[np.argsort(v)], v) for v in values]
        times = race(small, large, *sorts, rounds=3)
        work = f"{name}: from {n_rows:,} rows to ten times as many"
        yield Line(
            f"{work}, time", "a sort", times[1] / times[0], times[3] / times[2], None, 1, "×"
        )
        yield Line(f"{work}, memory", "linear", peaks[0] / peaks[1], 10, None, 1.01, "×")


def any_pairs() -> Iterator[Line]:
    yield harrell_line()
    yield group_line()
    yield from boosting_lines()
    yield ranker_line()
    yield from growth_lines()
