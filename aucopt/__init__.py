"""Exact, fast AUC training objectives and honest comparisons between them.

The names in ``__all__`` are the public interface. They load on first use, so importing the
package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aucopt.api.comparing import compare, load_study
    from aucopt.api.given_scores import compare_scores
    from aucopt.api.monitoring import monitor
    from aucopt.api.study import Study
    from aucopt.data.datasets.frames import table_from_frame
    from aucopt.data.table import Table
    from aucopt.estimators.adapters.base import Adapter
    from aucopt.estimators.boosting import PairwiseBoosting
    from aucopt.estimators.bounded import PairwiseSigmoid, PartialAUC
    from aucopt.estimators.concordance import ConcordanceRanker
    from aucopt.estimators.convex import (
        PairwiseHinge,
        PairwiseLogistic,
        PairwiseSquared,
        PairwiseSquaredHinge,
    )
    from aucopt.estimators.direct import AUCSearch, NelderMeadAUC
    from aucopt.estimators.network import NetworkRanker
    from aucopt.estimators.online import OnlinePairs
    from aucopt.estimators.pairwise import PairwiseRanker
    from aucopt.estimators.sampled import SampledPairs
    from aucopt.losses.boosting import boosting_metric, boosting_objective
    from aucopt.losses.by_row import pairwise_loss
    from aucopt.losses.margin import MarginLoss
    from aucopt.metrics.auc import roc_auc
    from aucopt.metrics.concordance import concordance, concordance_test
    from aucopt.metrics.delong import delong_interval, delong_test
    from aucopt.metrics.metric import Metric
    from aucopt.metrics.partial import partial_auc
    from aucopt.records.stored_models import load_model
    from aucopt.statistics.any_metric import interval, paired_test

__version__ = "0.4.0"

_HOME = {
    "Adapter": "estimators.adapters.base",
    "Metric": "metrics.metric",
    "AUCSearch": "estimators.direct",
    "MarginLoss": "losses.margin",
    "NetworkRanker": "estimators.network",
    "NelderMeadAUC": "estimators.direct",
    "OnlinePairs": "estimators.online",
    "PairwiseBoosting": "estimators.boosting",
    "PairwiseHinge": "estimators.convex",
    "PairwiseLogistic": "estimators.convex",
    "PairwiseRanker": "estimators.pairwise",
    "PairwiseSigmoid": "estimators.bounded",
    "PairwiseSquared": "estimators.convex",
    "PairwiseSquaredHinge": "estimators.convex",
    "PartialAUC": "estimators.bounded",
    "SampledPairs": "estimators.sampled",
    "Study": "api.study",
    "Table": "data.table",
    "boosting_objective": "losses.boosting",
    "compare_scores": "api.given_scores",
    "monitor": "api.monitoring",
    "concordance": "metrics.concordance",
    "concordance_test": "metrics.concordance",
    "boosting_metric": "losses.boosting",
    "ConcordanceRanker": "estimators.concordance",
    "compare": "api.comparing",
    "delong_interval": "metrics.delong",
    "delong_test": "metrics.delong",
    "interval": "statistics.any_metric",
    "paired_test": "statistics.any_metric",
    "load_model": "records.stored_models",
    "load_study": "api.comparing",
    "pairwise_loss": "losses.by_row",
    "partial_auc": "metrics.partial",
    "roc_auc": "metrics.auc",
    "table_from_frame": "data.datasets.frames",
}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name == "nn":
        return import_module("aucopt.nn")
    if name not in _HOME:
        raise AttributeError(f"module 'aucopt' has no attribute {name!r}")
    return getattr(import_module(f"aucopt.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
