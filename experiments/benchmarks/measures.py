"""Benchmarks of the metrics on a million scores."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score

import aucopt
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
