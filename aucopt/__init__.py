"""Exact, fast AUC training objectives and honest comparisons between them.

The names in ``__all__`` are the public interface. They load on first use, so importing the
package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aucopt.data.frames import table_from_frame
    from aucopt.data.table import Table
    from aucopt.estimators.convex import (
        PairwiseHinge,
        PairwiseLogistic,
        PairwiseSquared,
        PairwiseSquaredHinge,
    )
    from aucopt.estimators.direct import AUCSearch, NelderMeadAUC
    from aucopt.estimators.online import OnlinePairs
    from aucopt.estimators.sampled import SampledPairs
    from aucopt.metrics.auc import roc_auc
    from aucopt.metrics.curves import partial_auc
    from aucopt.metrics.delong import delong_interval, delong_test
    from aucopt.records.model import load_model

__version__ = "0.1.0"

__all__ = [
    "AUCSearch",
    "NelderMeadAUC",
    "OnlinePairs",
    "PairwiseHinge",
    "PairwiseLogistic",
    "PairwiseSquared",
    "PairwiseSquaredHinge",
    "SampledPairs",
    "Table",
    "delong_interval",
    "delong_test",
    "load_model",
    "partial_auc",
    "roc_auc",
    "table_from_frame",
]

_HOME = {
    "AUCSearch": "estimators.direct",
    "NelderMeadAUC": "estimators.direct",
    "OnlinePairs": "estimators.online",
    "PairwiseHinge": "estimators.convex",
    "PairwiseLogistic": "estimators.convex",
    "PairwiseSquared": "estimators.convex",
    "PairwiseSquaredHinge": "estimators.convex",
    "SampledPairs": "estimators.sampled",
    "Table": "data.table",
    "delong_interval": "metrics.delong",
    "delong_test": "metrics.delong",
    "load_model": "records.model",
    "partial_auc": "metrics.curves",
    "roc_auc": "metrics.auc",
    "table_from_frame": "data.frames",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'aucopt' has no attribute {name!r}")
    return getattr(import_module(f"aucopt.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
