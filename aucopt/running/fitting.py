"""Fitting an estimator through its adapter, and scoring with it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.clock import working_seconds
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.choice import adapter_for
from aucopt.pairs.target import Target
from aucopt.scorers.portable import Portable

_MOST_CHECKED_ROWS = 2000


@dataclass(frozen=True)
class Scorer:
    """`plain` is set if plain numbers alone give the estimator's scores."""

    estimator: Any
    plain: Portable | None = None
    own_adapter: Adapter | None = None

    @property
    def coef(self) -> Floats | None:
        return self.plain.coef if self.plain else None

    @property
    def adapter(self) -> Adapter:
        return self.own_adapter or adapter_for(self.estimator)

    @property
    def gives_probabilities(self) -> bool:
        return self.adapter.gives_probabilities

    def __call__(self, X: Matrix) -> Floats:
        if self.plain:
            return self.plain.scores(X)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            scores = np.asarray(self.adapter.scores(self.adapter.as_input(X)), float)
        return scores.ravel() if scores.size == X.shape[0] else scores


@dataclass(frozen=True)
class Fit:
    """`converged` is None if the estimator does not say."""

    scorer: Scorer
    seconds: float
    converged: bool | None
    warnings: list[str]


def fit_estimator(adapter: Adapter, X: Matrix, target: Target, weights: Floats | None) -> Fit:
    rows = adapter.as_input(X)
    # Adapters address each argument themselves, whatever the caller's own setting.
    unrouted = config_context(enable_metadata_routing=False)
    with unrouted, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # `objective.C` is our own setting, so its users cannot act on this advice.
        warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)
        # scikit-learn 1.8 says this of its own way to ask for no penalty, C=inf.
        warnings.filterwarnings("ignore", "Setting penalty=None will ignore")
        start = working_seconds()
        adapter.fit(rows, target, weights)
        seconds = max(working_seconds() - start, 0.0)
    others = [w for w in caught if not issubclass(w.category, ConvergenceWarning)]
    said = dict.fromkeys(" ".join(str(warning.message).split()) for warning in others)
    return Fit(_plainest(adapter, X), seconds, adapter.converged(caught), list(said))


def _plainest(adapter: Adapter, X: Matrix) -> Scorer:
    """A scorer of plain numbers if it agrees with the estimator, and otherwise the estimator.

    They must agree on rows from all over the table, and on rows far outside it.
    """
    own = Scorer(adapter.estimator, own_adapter=adapter)
    plain = None if hasattr(X, "columns") or X.ndim > 2 else adapter.portable(X.shape[1])
    if plain is None:
        return own
    sample = X[:: X.shape[0] // _MOST_CHECKED_ROWS + 1]
    for rows in (
        [sample] if adapter.family == "linear" else [sample, 30 * sample[:50], -30 * sample[:50]]
    ):
        try:
            expected = own(rows)
        except ValueError:  # It refuses rows that plain numbers would score.
            return own
        if not np.abs(plain.scores(rows) - expected).max() <= 1e-9 * np.abs(expected).max():
            return own
    return Scorer(adapter.estimator, plain, adapter)
