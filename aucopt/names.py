"""The stable names of aucopt's classes and functions, and the module that holds each today.

Configs and records say ``aucopt.Holdout``, and never a module's path, so that code can move. A name
that records hold must stay here for good, or be migrated.
"""

# The Python interface.
PUBLIC = {
    "AUCSearch": "estimators.direct",
    "Adapter": "estimators.adapters.base",
    "ConcordanceRanker": "estimators.concordance",
    "MarginLoss": "losses.margin",
    "Metric": "metrics.metric",
    "NelderMeadAUC": "estimators.direct",
    "NetworkRanker": "estimators.network",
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
    "boosting_metric": "losses.boosting",
    "boosting_objective": "losses.boosting",
    "compare": "api.comparing",
    "compare_scores": "api.given_scores",
    "concordance": "metrics.concordance",
    "concordance_test": "metrics.concordance",
    "delong_interval": "metrics.delong",
    "delong_test": "metrics.delong",
    "interval": "statistics.any_metric",
    "load_model": "records.stored_models",
    "load_study": "api.comparing",
    "monitor": "api.monitoring",
    "paired_test": "statistics.any_metric",
    "pairwise_loss": "losses.by_row",
    "partial_auc": "metrics.partial",
    "roc_auc": "metrics.auc",
    "table_from_frame": "data.datasets.frames",
}
# These are used through their options in conf/, and are no part of the Python interface.
_CONFIGURED = {
    "AllTest": "data.splits.splitters",
    "AllTrain": "data.splits.splitters",
    "ByGroup": "data.splits.splitters",
    "ByTime": "data.splits.splitters",
    "Holdout": "data.splits.splitters",
    "KFold": "data.splits.splitters",
    "NoSplit": "data.splits.splitters",
    "Reference": "data.splits.splitters",
    "load_bundled": "data.datasets.bundled",
    "load_credit": "data.datasets.bundled",
    "load_file": "data.datasets.files",
    "load_synthetic": "data.datasets.synthetic",
    "CoxRegression": "estimators.regression",
    "RidgeRegression": "estimators.regression",
    "PrecisionRanker": "estimators.bounded",
    "LightGbmOnRanks": "estimators.adapters.lightgbm",
}
MODULES = PUBLIC | _CONFIGURED


def stable_name(path: str) -> str:
    """Return the path to store for a class or function: ``aucopt.<name>`` if it is one of ours.

    That name survives a move between modules. A path with no such stable name is returned as it is.
    """
    name = path.rpartition(".")[2]
    return f"aucopt.{name}" if path.startswith("aucopt.") and name in MODULES else path
