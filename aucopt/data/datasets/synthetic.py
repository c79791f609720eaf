"""Generate two classes with known densities, so that the best possible score is known too."""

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
    """Generate a table of two classes whose features differ by a shift.

    conf/dataset/synthetic.yaml describes the options. With their defaults, the best possible AUC is
    Φ(separation/√2).
    """
    from scipy import stats

    check_integer("dataset.n_rows", n_rows, 2)
    check_integer("dataset.n_test", n_test, 0)
    check_integer("dataset.n_features", n_features, 1)
    check_integer("dataset.draw", draw, 0)
    check_cells("dataset=synthetic", n_rows + n_test, n_features)
    check_number("dataset.positive_share", positive_share, below=1)
    check_number("dataset.separation", separation, zero=True, below=100)
    check_number("dataset.label_noise", label_noise, zero=True, below=0.5)
    check_number("dataset.outliers", outliers, zero=True, below=1)
    check_number("dataset.skew", skew, zero=True, below=5)
    check_number("dataset.spread", spread)
    check_number("dataset.tails", 1 if tails is None else tails)
    check_flag("dataset.best", best)
    noise = stats.norm() if tails is None else stats.t(tails)
    shift = 1 / np.sqrt(np.arange(1, n_features + 1))
    shift *= separation / np.linalg.norm(shift)
    scale = np.where(np.arange(n_features) % 2, 1.0, spread)

    def sample(count: int, stream: int) -> tuple[Floats, Flags, Flags]:
        """Draw synthetic rows; return their features, true classes and a mask of label noise."""
        rng = np.random.default_rng([draw, stream])
        is_positive = rng.permutation(count) < round(positive_share * count)
        X = noise.rvs((count, n_features), random_state=rng)
        X[is_positive] = X[is_positive] * scale + shift
        is_outlier = rng.random(count) < outliers
        X[is_outlier] = rng.normal(0, _OUTLIER_SCALE, (is_outlier.sum(), n_features))
        return X, is_positive, rng.random(count) < label_noise

    train, test = sample(n_rows, 0), sample(n_test, 1)
    X, y, flips = (np.concatenate(both) for both in zip(train, test, strict=True))
    skewed = np.expm1(skew * X) / skew if skew else X
    frame = pd.DataFrame(skewed).rename(columns=lambda k: f"x{k + 1}")
    if not np.isfinite(frame.to_numpy()).all():
        raise InputError("dataset.skew overflows with these outliers or tails; lower one of them.")
    if best:
        # Flipped labels and skewed columns do not change which ranking is best.
        frame[BEST] = _log_likelihood_ratio(X, noise, shift, scale, outliers)
        options = options | {"scores": BEST}
    table = call_checked(
        "dataset", table_from_frame, frame.assign(target=y.astype(int)), "target", **options
    )
    is_test = np.arange(len(y)) >= n_rows if n_test else None
    if label_noise:
        table = replace(table, mislabelled=flips)
    return replace(table, is_test=is_test, origin="aucopt's generator of synthetic tables")


def _log_likelihood_ratio(
    X: Floats, noise: Any, shift: Floats, scale: Floats, outliers: float
) -> Floats:
    """Return each row's log density as a positive minus that as a negative: the best score."""
    from scipy import stats

    log_inlier_share = np.log1p(-outliers)
    negative = noise.logpdf(X).sum(axis=1) + log_inlier_share
    positive = (noise.logpdf((X - shift) / scale) - np.log(scale)).sum(axis=1) + log_inlier_share
    outlier = -np.inf
    if outliers:
        outlier = stats.norm.logpdf(X, 0, _OUTLIER_SCALE).sum(axis=1) + np.log(outliers)
    return np.logaddexp(positive, outlier) - np.logaddexp(negative, outlier)
