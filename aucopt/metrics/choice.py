"""From a metric's settings to the metric."""

import inspect
from collections.abc import Mapping
from typing import Any

from aucopt.core.errors import InputError, call_checked, check_choice, check_keys
from aucopt.core.importing import locate
from aucopt.metrics.builtin import Auc, CurveMetric
from aucopt.metrics.measures.auc_at import AucAt
from aucopt.metrics.measures.average_precision import AveragePrecision
from aucopt.metrics.measures.ndcg import Ndcg
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.metrics.measures.precision_at_k import PrecisionAtK
from aucopt.metrics.measures.recall_at_fpr import RecallAtFpr
from aucopt.metrics.measures.uno import Uno
from aucopt.metrics.metric import Metric

_KINDS: list[Any] = [Auc, PartialAuc, AveragePrecision, RecallAtFpr, PrecisionAtK, Ndcg, Uno, AucAt]
BUILT_IN = {kind.name: kind for kind in _KINDS}
# The columns of every summary of two classes, beside Gini and KS.
SUMMARISED: dict[str, Any] = {
    "partial_auc": PartialAuc(0.2),
    "average_precision": AveragePrecision(),
}
# A run stores these, whichever metric judges it. So any metric's config may hold `max_fpr`.
_STORED: tuple[type[CurveMetric], ...] = (PartialAuc, AveragePrecision)
_SHARED = {"max_fpr"}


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
    if keys.get("name") in BUILT_IN and "_target_" not in keys:
        check_keys("metric.", keys.keys() - {"name"}, options_of(keys["name"]))
    return metric_of(keys)


def metric_label(keys: Mapping[str, Any]) -> str:
    """Tells metrics apart, without importing a user's class."""
    if "_target_" not in keys and keys["name"] in BUILT_IN:
        return str(metric_of(keys).key)
    options = [f"{k}={v}" for k, v in keys.items() if k not in ("name", "_target_", *_SHARED)]
    return " ".join([keys["name"], *options])


def options_of(name: str) -> list[str]:
    """Of a built-in metric; none for another."""
    kind = BUILT_IN.get(name, Auc)
    return [] if kind is Auc else list(inspect.signature(kind).parameters)


def keys_of_object(metric: Metric) -> dict[str, Any]:
    """A user's object may hold more than its description, so it is never rebuilt from its name."""
    if type(metric) not in _KINDS:
        return {"name": metric.name, "object": True}
    return {"name": metric.name} | {key: getattr(metric, key) for key in options_of(metric.name)}


def listed_metrics(also: Any, options: Mapping[str, Any]) -> list[Metric]:
    """One or several. A name may have options, as in ``ndcg:k=5``, and else takes these."""
    found = []
    items = also if isinstance(also, list | tuple) else [] if also is None else [also]
    for choice in (c for item in items for c in (item.split(",") if type(item) is str else [item])):
        if isinstance(choice, str):
            name, *pairs = choice.strip().split(":")
            choice = {"name": name} | dict(map(_option, pairs))
        if isinstance(choice, Mapping):
            own = options_of(choice.get("name", ""))
            choice = {key: options[key] for key in own if key in options} | dict(choice)
        found.append(as_metric(choice))
    return found


def _option(text: str) -> tuple[str, float]:
    key, _, value = text.partition("=")
    try:
        return key.replace("-", "_"), int(value) if value.isdigit() else float(value)
    except ValueError:
        raise InputError(f"A metric's option is written as in ndcg:k=5, not {text!r}.") from None
