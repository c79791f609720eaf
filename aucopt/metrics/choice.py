"""From a metric's settings to the metric."""

import inspect
from collections.abc import Mapping
from typing import Any

from aucopt.core.errors import InputError, call_checked, check_choice
from aucopt.core.importing import locate
from aucopt.metrics.builtin import Auc, AveragePrecision, CurveMetric, PartialAuc
from aucopt.metrics.metric import Metric

BUILT_IN = {"auc": Auc, "partial_auc": PartialAuc, "average_precision": AveragePrecision}
# A run stores these, whichever metric judges it. So any metric's config may hold their options.
_STORED: tuple[type[CurveMetric], ...] = (PartialAuc, AveragePrecision)
_SHARED = {name for kind in _STORED for name in inspect.signature(kind).parameters}


def shared_options(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key in _SHARED}


def _made(kind: Any, options: Mapping[str, Any]) -> Any:
    unused = _SHARED - set(inspect.signature(kind).parameters)
    return call_checked("metric", kind, **{k: v for k, v in options.items() if k not in unused})


def stored_metrics(keys: Mapping[str, Any]) -> list[CurveMetric]:
    return [_made(kind, shared_options(keys)) for kind in _STORED]


def metric_of(keys: Mapping[str, Any]) -> Metric:
    if keys.get("object"):
        raise InputError("Only the caller has this metric.")
    stored_metrics(keys)  # They check their options.
    if "_target_" in keys:
        kind = locate(keys["_target_"])
        if not (isinstance(kind, type) and issubclass(kind, Metric)):
            raise InputError(f"{keys['_target_']} is not a subclass of aucopt.Metric.")
    else:
        check_choice("metric", keys["name"], BUILT_IN)
        kind = BUILT_IN[keys["name"]]
    return _made(kind, {k: v for k, v in keys.items() if k not in ("name", "_target_")})


def as_metric(choice: Any) -> Metric:
    """From a name, a dict of a name and its options, or a `Metric`."""
    if isinstance(choice, Metric):
        return choice
    keys = {"name": choice} if isinstance(choice, str) else choice
    if not isinstance(keys, Mapping) or not {"name", "_target_"} & keys.keys():
        raise InputError(
            "A metric is a name, a dict such as {'name': 'ndcg', 'k': 10}, or a Metric, not "
            f"{choice!r:.80}."
        )
    return metric_of(keys)


def metric_label(keys: Mapping[str, Any]) -> str:
    """Tells metrics apart, without importing a user's class."""
    if "_target_" not in keys and keys["name"] in BUILT_IN:
        return str(metric_of(keys).key)
    options = [f"{k}={v}" for k, v in keys.items() if k not in ("name", "_target_", *_SHARED)]
    return " ".join([keys["name"], *options])


def keys_of_object(metric: Metric) -> dict[str, Any]:
    """A user's object may hold more than its description, so it is never rebuilt from its name."""
    is_built_in = type(metric) in BUILT_IN.values()
    return {"name": metric.name} | (
        shared_options(vars(metric)) if is_built_in else {"object": True}
    )
