"""The tables and scores on which the benchmarks run."""

from typing import Any

import numpy as np

from aucopt.data.datasets.bundled import load_credit
from aucopt.data.features.learning import Features
from aucopt.data.splits.splitters import Reference


def credit(all_columns: bool) -> tuple[Any, Any]:
    """Return the standardised features and the labels of the credit table's training rows."""
    table = load_credit(all_columns)
    rows = Reference()(table, 0).train
    X = Features().fit(table, rows).transform(table.features_of(rows))
    return X, table.positive[rows].astype(int)


def synthetic(n_rows: int, width: int = 20, share: float = 0.22) -> tuple[Any, Any]:
    """Return normal features, and noisy 0/1 labels of which `share` are positive."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, width))
    return X, labels_for(X, share)


def labels_for(X: Any, share: float = 0.22) -> Any:
    """Return 0/1 labels that follow a random linear score of `X`, with logistic noise."""
    rng = np.random.default_rng(1)
    signal = X @ rng.standard_normal(X.shape[1])
    noisy = signal / np.quantile(np.abs(signal), 0.68) + rng.logistic(size=X.shape[0])
    return (noisy > np.quantile(noisy, 1 - share)).astype(int)


def scored(n_rows: int) -> tuple[Any, Any]:
    """Return random 0/1 labels, and normal scores that are higher by 1 for the positives."""
    rng = np.random.default_rng(0)
    y = (rng.random(n_rows) < 0.22).astype(np.uint8)
    return y, rng.standard_normal(n_rows) + y
