"""Fitting any scikit-learn classifier to encoded training rows, and scoring with it."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import event
from sklearn.exceptions import ConvergenceWarning

from aucopt.core.arrays import Flags, Floats, Matrix
from aucopt.core.errors import InputError
from aucopt.core.linear import linear_scores
from aucopt.runs.settings import Group, build


@dataclass(frozen=True)
class Fit:
    """`linear` holds the coefficients and the intercept, if they alone give the scores."""

    estimator: Any
    seconds: float
    converged: bool
    warnings: list[str]
    linear: tuple[Floats, float] | None

    def scores(self, X: Matrix) -> Floats:
        if self.linear:
            return linear_scores(X, self.linear[0]) + self.linear[1]
        if hasattr(self.estimator, "decision_function"):
            return np.asarray(self.estimator.decision_function(X), float).ravel()
        return np.asarray(self.estimator.predict_proba(X)[:, 1], float)


def make_estimator(objective: Group, seed: int) -> Any:
    estimator = build("objective", objective)
    if not (hasattr(estimator, "decision_function") or hasattr(estimator, "predict_proba")):
        raise InputError(
            f"{objective['_target_']} gives no scores to rank. An objective is a classifier with "
            "decision_function or predict_proba."
        )
    if objective.get("random_state") is None and hasattr(estimator, "get_params"):
        own = {"random_state": seed} if "random_state" in estimator.get_params() else {}
        unseeded = {
            key: seed
            for key, value in estimator.get_params().items()
            if key.endswith("__random_state") and value is None
        }
        estimator.set_params(**own, **unseeded)
    return estimator


def fit_estimator(estimator: Any, X: Matrix, positive: Flags, weights: Floats | None) -> Fit:
    extra = {} if weights is None else {"sample_weight": weights}
    compiling: list[float] = []
    with (
        warnings.catch_warnings(record=True) as caught,
        # Compiling or loading kernels happens once in a process and is no part of a fit's time.
        event.install_timer("numba:compiler_lock", compiling.append),
    ):
        warnings.simplefilter("always", UserWarning)
        start = time.perf_counter()
        estimator.fit(X, positive.astype(int), **extra)
        seconds = time.perf_counter() - start
    capped = [w for w in caught if issubclass(w.category, ConvergenceWarning)]
    others = dict.fromkeys(" ".join(str(w.message).split()) for w in caught if w not in capped)
    converged = bool(getattr(estimator, "converged_", not capped))
    seconds = max(seconds - sum(compiling), 0.0)
    return Fit(estimator, seconds, converged, list(others), _linear_part(estimator, X[:200]))


def _linear_part(estimator: Any, sample: Matrix) -> tuple[Floats, float] | None:
    coef = getattr(estimator, "coef_", None)
    if not isinstance(coef, np.ndarray) or not hasattr(estimator, "decision_function"):
        return None
    if coef.size != sample.shape[1]:
        return None
    coef = coef.astype(float).ravel()
    intercept = float(np.ravel(getattr(estimator, "intercept_", 0.0))[0])
    expected = np.ravel(estimator.decision_function(sample))
    error = np.abs(linear_scores(sample, coef) + intercept - expected).max()
    return (coef, intercept) if error <= 1e-9 * max(np.abs(expected).max(), 1e-300) else None
