"""``dataset=synthetic``: two classes of known densities, so that the best score is known too."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError, call_checked, check_flag, check_integer, check_number
from aucopt.data.datasets.frames import table_from_frame
from aucopt.data.limits import check_cells
from aucopt.data.table import Table

BEST = "best possible"
_OUTLIER_SCALE = 20.0


def load_synthetic(
    n_rows: int = 2000,
    n_test: int = 0,
    n_features: int = 10,
    positive_share: float = 0.3,
    separation: float = 1.5,
    label_noise: float = 0.0,
    outliers: float = 0.0,
    tails: float | None = None,
    skew: float = 0.0,
    spread: float = 1.0,
    best: bool = True,
    draw: int = 0,
    **options: Any,
) -> Table:
    """Its YAML file describes the options. With their defaults the best AUC is Φ(separation/√2)."""
    from scipy import stats

    for name, count, least in (
        ("n_rows", n_rows, 2),
        ("n_test", n_test, 0),
        ("n_features", n_features, 1),
        ("draw", draw, 0),
    ):
        check_integer(f"dataset.{name}", count, least)
    check_cells("dataset=synthetic", n_rows + n_test, n_features)
    check_number("dataset.positive_share", positive_share, below=1)
    for name, size, limit in (
        ("separation", separation, 100),
        ("label_noise", label_noise, 0.5),
        ("outliers", outliers, 1),
        ("skew", skew, 5),
    ):
        check_number(f"dataset.{name}", size, zero=True, below=limit)
    check_number("dataset.spread", spread)
    check_number("dataset.tails", 1 if tails is None else tails)
    check_flag("dataset.best", best)
    noise = stats.norm() if tails is None else stats.t(tails)
    shift = 1 / np.sqrt(np.arange(1, n_features + 1))
    shift *= separation / np.linalg.norm(shift)
    scale = np.where(np.arange(n_features) % 2, 1.0, spread)

    def sample(count: int, stream: int) -> tuple[Floats, Flags, Flags]:
        rng = np.random.default_rng([draw, stream])
        truth = rng.permutation(count) < round(positive_share * count)
        X = noise.rvs((count, n_features), random_state=rng)
        X[truth] = X[truth] * scale + shift
        wild = rng.random(count) < outliers
        X[wild] = rng.normal(0, _OUTLIER_SCALE, (wild.sum(), n_features))
        return X, truth, rng.random(count) < label_noise

    train, test = sample(n_rows, 0), sample(n_test, 1)
    X, y, flips = (np.concatenate(both) for both in zip(train, test, strict=True))
    frame = pd.DataFrame(np.expm1(skew * X) / skew if skew else X).rename(
        columns=lambda k: f"x{k + 1}"
    )
    if not np.isfinite(frame.to_numpy()).all():
        raise InputError("dataset.skew overflows with these outliers or tails; lower one of them.")
    if best:
        # Flipping labels and bending columns leave the ranking by the likelihood ratio the best.
        densities = [noise.logpdf(X), noise.logpdf((X - shift) / scale) - np.log(scale)]
        negative, positive = (density.sum(axis=1) + np.log1p(-outliers) for density in densities)
        stray = (
            stats.norm.logpdf(X, 0, _OUTLIER_SCALE).sum(axis=1) + np.log(outliers)
            if outliers
            else -np.inf
        )
        frame[BEST] = np.logaddexp(positive, stray) - np.logaddexp(negative, stray)
        options = options | {"scores": BEST}
    table = call_checked(
        "dataset", table_from_frame, frame.assign(target=y.astype(int)), "target", **options
    )
    is_test = np.arange(len(y)) >= n_rows if n_test else None
    table = replace(table, mislabelled=flips) if label_noise else table
    return replace(table, is_test=is_test, origin="aucopt's generator of synthetic tables")
