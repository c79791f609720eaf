"""Exact, fast AUC training objectives and honest comparisons between them.

The names in ``__all__`` are the public interface. They load on first use, so importing the
package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aucopt import names as _names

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

__version__ = "0.5.0"

__all__ = sorted(_names.PUBLIC)


def __getattr__(name: str) -> Any:
    if name == "nn":
        return import_module("aucopt.nn")
    if name not in _names.MODULES:
        raise AttributeError(f"module 'aucopt' has no attribute {name!r}")
    return getattr(import_module(f"aucopt.{_names.MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
