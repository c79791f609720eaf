"""Benchmarks of the metrics on a million scores, and of the two sorts that they may use."""

from collections.abc import Callable, Iterator
from functools import partial
from time import process_time
from typing import Any
from unittest.mock import patch

import numpy as np
from llvmlite.binding import get_host_cpu_name
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.core import ordering
from aucopt.core.bucket_sort import bucket_sort
from experiments.benchmarks.any_pairs import group_auc_task
from experiments.benchmarks.inputs import scored
from experiments.benchmarks.timing import Line, agree, race


def metrics() -> Iterator[Line]:
    """Time the AUC, its weighted and partial forms, and DeLong's test against other libraries."""
    import scors

    y, scores = scored(1_000_000)
    rng = np.random.default_rng(1)
    weights = rng.random(len(y))
    other = scores + rng.standard_normal(len(y))
    auc = partial(aucopt.roc_auc, y, scores)
    sklearn = partial(roc_auc_score, y, scores)
    for work, ours, peer, theirs, target in (
        ("roc_auc", auc, "scikit-learn", sklearn, 25),
        ("roc_auc", auc, "scors", partial(scors.roc_auc, y, scores), 3),
        (
            "weighted roc_auc",
            partial(auc, sample_weight=weights),
            "scikit-learn",
            partial(sklearn, sample_weight=weights),
            10,
        ),
        (
            "partial_auc",
            partial(aucopt.partial_auc, y, scores, max_fpr=0.1, standardized=True),
            "scikit-learn",
            partial(sklearn, max_fpr=0.1),
            25,
        ),
    ):
        agree(work, ours(), theirs(), 1e-10)
        times = race(ours, theirs, rounds=11)
        yield Line(f"{work}, 1 million scores", peer, times[0], times[1], faster=target)
    test = partial(aucopt.delong_test, y, scores, other)
    agree("delong_test", test().difference, auc() - aucopt.roc_auc(y, other), 1e-10)
    times = race(test, auc, rounds=11)
    yield Line("delong_test, 1 million scores", "one roc_auc", times[0], times[1], at_most=12)


def _sort_copy(values: Any) -> None:
    bucket_sort(values.copy())


def _sort_lines() -> Iterator[Line]:
    """Time the bucket sort against NumPy's sort, on several kinds of scores."""
    rng = np.random.default_rng(0)
    normal = rng.standard_normal(1_000_000)
    for kind, values in {
        "normal scores": normal,
        "heavy-tailed scores": rng.standard_cauchy(len(normal)),
        "probabilities near 0 and 1": 1 / (1 + np.exp(8 * normal)),
        "scores rounded to two decimals": normal.round(2),
    }.items():
        for size in (len(values), 5_000) if values is normal else (len(values),):
            ours, theirs = partial(_sort_copy, values[:size]), partial(np.sort, values[:size])
            times = race(ours, theirs, rounds=11, clock=process_time)
            peer = f"NumPy's sort on {get_host_cpu_name()}"
            yield Line(f"the bucket sort, {size:,} {kind}", peer, times[0], times[1])


def _with_sort(uses_buckets: bool, task: Callable[[], Any]) -> Any:
    """Run a task with the bucket sort or with NumPy's, whatever the processor."""
    with patch.object(ordering, "numpy_sorts_slowly", lambda: uses_buckets):
        return task()


def sorts() -> Iterator[Line]:
    """Time the bucket sort, then the AUCs with each of the two sorts, in processor time."""
    import scors

    bucket_sort(np.zeros(1))
    yield from _sort_lines()
    y, scores = scored(1_000_000)
    auc = partial(aucopt.roc_auc, y, scores)
    labels, columns = y.reshape(-1, 50), scores.reshape(-1, 50)
    of_groups, frame = group_auc_task(200_000)

    def loop_over_groups() -> float:
        return np.mean([roc_auc_score(g["y"], g["score"]) for _, g in frame.groupby("user")])

    contests: list[tuple[str, Callable[[], Any], str, Callable[[], Any], int]] = [
        ("roc_auc, 1 million scores", auc, "scikit-learn", partial(roc_auc_score, y, scores), 25),
        ("roc_auc, 1 million scores", auc, "scors", partial(scors.roc_auc, y, scores), 3),
        (
            "mean AUC of 50 labels, 20,000 rows",
            partial(aucopt.roc_auc, labels, columns),
            "scikit-learn",
            partial(roc_auc_score, labels, columns),
            10,
        ),
        (
            "group AUC, 200,000 rows in 2,000 groups",
            lambda: of_groups().value,
            "roc_auc_score in a loop",
            loop_over_groups,
            200,
        ),
    ]
    for work, ours, peer, theirs, target in contests:
        by_numpy, by_buckets = (partial(_with_sort, uses, ours) for uses in (False, True))
        agree(work, by_numpy(), by_buckets(), 0)
        agree(work, by_buckets(), theirs(), 1e-9)
        own = race(by_numpy, by_buckets, rounds=15, clock=process_time)
        (other,) = race(theirs, rounds=3, clock=process_time)
        for sort, seconds in zip(("NumPy's sort", "the bucket sort"), own, strict=True):
            yield Line(f"{work}, by {sort}", peer, seconds, other, faster=target)
