"""The plan's families of comparisons, and their tests. A table is one observation."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from aucopt.statistics.across_datasets import typical_gain
from aucopt.statistics.estimate import Estimate, holm, verdict

Pairs = list[tuple[str, str]]


def _each(methods: str, rivals: str) -> Pairs:
    return [(method, rival) for method in methods.split() for rival in rivals.split()]


LINEAR_LOSSES = _each(
    "logistic_balanced pairwise_hinge pairwise_logistic pairwise_sigmoid nelder_mead", "logistic"
)
MODELS = _each("logistic_splines lightgbm", "logistic pairwise_sigmoid")
LOSSES_ON_MODELS = [
    *_each("pairwise_logistic_splines pairwise_sigmoid_splines", "logistic_splines"),
    ("pairwise_boosting", "lightgbm"),
]
PARTIAL = _each("partial_auc", "logistic logistic_balanced lightgbm")
ALL_ROWS = [
    *_each("pairwise_logistic pairwise_sigmoid logistic_splines lightgbm", "logistic"),
    ("pairwise_boosting", "lightgbm"),
]
NETWORKS = _each("network_pairwise network_aucm", "network network_balanced")
GROUPED = [
    ("pairwise_logistic", "pooled_linear"),
    *_each("pairwise_boosting", "lambdarank pooled_trees"),
]
ORDERED = [
    *_each("pairwise_logistic", "ridge ridge_ranks"),
    *_each("pairwise_boosting", "lightgbm lightgbm_ranks"),
]
CENSORED = [("pairwise_logistic", "cox"), ("pairwise_boosting", "cox_boosting")]
MANY = [
    *_each("pairwise_logistic", "logistic_each logistic"),
    ("pairwise_boosting", "lightgbm_each"),
    ("network_pairwise", "network"),
]
PRECISION = _each("average_precision", "logistic logistic_balanced lightgbm")
HORIZON = [
    *_each("pairwise_logistic", "cox logistic"),
    *_each("pairwise_boosting", "cox_boosting lightgbm"),
]


class Answer(NamedTuple):
    gains: pd.Series
    typical: Estimate
    adjusted_p: float

    @property
    def verdict(self) -> str:
        return verdict(self.typical, self.adjusted_p)


def tested(gains: Mapping[str, pd.Series]) -> dict[str, Answer]:
    """One family: each comparison's gain on each table."""
    typical = {name: typical_gain(values.to_numpy()) for name, values in gains.items()}
    adjusted = holm(np.array([gain.p_value for gain in typical.values()]))
    return {
        name: Answer(gains[name], typical[name], p_value)
        for name, p_value in zip(gains, adjusted, strict=True)
    }


def compared(figures: pd.DataFrame, pairs: Pairs) -> dict[str, Answer]:
    """`figures` has a row for each table and a column for each method."""
    return tested({f"{a} − {b}": figures[a] - figures[b] for a, b in pairs})
