"""From a metric's settings to the metric."""

import inspect
from collections.abc import Mapping
from typing import Any

from aucopt.core.errors import InputError, call_checked, check_choice
from aucopt.core.importing import locate
from aucopt.metrics.builtin import Auc, AveragePrecision, PartialAuc
from aucopt.metrics.inputs import check_max_fpr
from aucopt.metrics.metric import Metric

BUILT_IN = {"auc": Auc, "partial_auc": PartialAuc, "average_precision": AveragePrecision}


def metric_of(keys: Mapping[str, Any]) -> Metric:
    """Every metric's config has `max_fpr`, which only goes to a class that takes it."""
    options = {key: value for key, value in keys.items() if key not in ("name", "_target_")}
    if "_target_" in keys:
        kind = locate(keys["_target_"])
        if not (isinstance(kind, type) and issubclass(kind, Metric)):
            raise InputError(f"{keys['_target_']} is not a subclass of aucopt.Metric.")
    else:
        check_choice("metric", keys["name"], BUILT_IN)
        kind = BUILT_IN[keys["name"]]
    check_max_fpr(options.get("max_fpr", 1), "metric.max_fpr")
    if "max_fpr" not in inspect.signature(kind).parameters:
        options.pop("max_fpr", None)
    return call_checked("metric", kind, **options)


def metric_label(keys: Mapping[str, Any]) -> str:
    """Tells metrics apart, without importing a user's class."""
    if "_target_" not in keys and keys["name"] in BUILT_IN:
        return str(metric_of(keys).key)
    options = [f"{k}={v}" for k, v in keys.items() if k not in ("name", "_target_", "max_fpr")]
    return " ".join([keys["name"], *options])


def keys_of_object(metric: Metric) -> dict[str, Any]:
    """A user's object may hold more than its description, so it is never rebuilt from its name."""
    return {} if type(metric) in BUILT_IN.values() else {"object": True}
