"""The comparisons that the study's plan lists, and their tests. Each table is one observation.

A *family* is a list of comparisons whose p-values are adjusted together. Each comparison is a
method and its rival.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from aucopt.statistics.across_datasets import typical_gain
from aucopt.statistics.estimate import Estimate, holm, verdict

Pairs = list[tuple[str, str]]


def _cross(methods: str, rivals: str) -> Pairs:
    """Pair each method with each rival. Both are given as names separated by spaces."""
    return [(method, rival) for method in methods.split() for rival in rivals.split()]


LINEAR_LOSSES = _cross(
    "logistic_balanced pairwise_hinge pairwise_logistic pairwise_sigmoid nelder_mead", "logistic"
)
MODELS = _cross("logistic_splines lightgbm", "logistic pairwise_sigmoid")
LOSSES_ON_MODELS = [
    *_cross("pairwise_logistic_splines pairwise_sigmoid_splines", "logistic_splines"),
    ("pairwise_boosting", "lightgbm"),
]
PARTIAL = _cross("partial_auc", "logistic logistic_balanced lightgbm")
ALL_ROWS = [
    *_cross("pairwise_logistic pairwise_sigmoid logistic_splines lightgbm", "logistic"),
    ("pairwise_boosting", "lightgbm"),
]
NETWORKS = _cross("network_pairwise network_aucm", "network network_balanced")
GROUPED = [
    ("pairwise_logistic", "pooled_linear"),
    *_cross("pairwise_boosting", "lambdarank pooled_trees"),
]
ORDERED = [
    *_cross("pairwise_logistic", "ridge ridge_ranks"),
    *_cross("pairwise_boosting", "lightgbm lightgbm_ranks"),
]
CENSORED = [("pairwise_logistic", "cox"), ("pairwise_boosting", "cox_boosting")]
MANY = [
    *_cross("pairwise_logistic", "logistic_each logistic"),
    ("pairwise_boosting", "lightgbm_each"),
    ("network_pairwise", "network"),
]
PRECISION = _cross("average_precision", "logistic logistic_balanced lightgbm")
HORIZON = [
    *_cross("pairwise_logistic", "cox logistic"),
    *_cross("pairwise_boosting", "cox_boosting lightgbm"),
]


class Answer(NamedTuple):
    """The result of one comparison: its gain on each table, the typical gain and Holm's p-value."""

    gains: pd.Series
    typical: Estimate
    adjusted_p: float

    @property
    def verdict(self) -> str:
        """Return the comparison's verdict, such as "better" or "not detectable"."""
        return verdict(self.typical, self.adjusted_p)


def tested(gains: Mapping[str, pd.Series]) -> dict[str, Answer]:
    """Test a family of comparisons, from each one's gain on each table, with Holm's adjustment."""
    typical = {name: typical_gain(values.to_numpy()) for name, values in gains.items()}
    adjusted = holm(np.array([gain.p_value for gain in typical.values()]))
    return {
        name: Answer(gains[name], typical[name], p_value)
        for name, p_value in zip(gains, adjusted, strict=True)
    }


def compared(figures: pd.DataFrame, pairs: Pairs) -> dict[str, Answer]:
    """Test each method against its rival over the tables, with Holm's adjustment.

    `figures` has a row for each table and a column for each method.
    """
    return tested({f"{a} − {b}": figures[a] - figures[b] for a, b in pairs})
