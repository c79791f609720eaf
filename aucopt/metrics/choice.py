"""Functions that build a `Metric` from a name or from its settings, and the reverse.

A metric's settings, called `keys` here, are a dict of its `name` and its options. A user's own
class is named by its import path, under `_target_`.
"""

import inspect
from collections.abc import Mapping
from typing import Any

from aucopt.core.errors import InputError, call_checked, check_choice, check_keys, parameters_of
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

_BUILT_IN_CLASSES: list[Any] = [
    Auc,
    PartialAuc,
    AveragePrecision,
    RecallAtFpr,
    PrecisionAtK,
    Ndcg,
    Uno,
    AucAt,
]
BUILT_IN = {kind.name: kind for kind in _BUILT_IN_CLASSES}
# Every summary of a two-class study has a column for each of these, beside Gini and KS.
SUMMARISED: dict[str, Any] = {
    "partial_auc": PartialAuc(0.2),
    "average_precision": AveragePrecision(),
}
# A run stores these metrics, whichever metric judges it. Partial AUC needs `max_fpr`, so the
# settings of any metric may hold that option.
_STORED: tuple[type[CurveMetric], ...] = (PartialAuc, AveragePrecision)
_SHARED = {"max_fpr"}


def shared_options(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Pick from a metric's settings the options that every metric accepts: only `max_fpr`."""
    return {key: value for key, value in keys.items() if key in _SHARED}


def _construct(kind: Any, options: Mapping[str, Any]) -> Any:
    """Create a metric from its class and options, dropping `max_fpr` if the class lacks it."""
    unused = _SHARED - set(parameters_of(kind))
    return call_checked("metric", kind, **{k: v for k, v in options.items() if k not in unused})


def stored_metrics(keys: Mapping[str, Any]) -> list[CurveMetric]:
    """Build the metrics that every run stores: partial AUC and average precision."""
    return [_construct(kind, shared_options(keys)) for kind in _STORED]


def metric_of(keys: Mapping[str, Any]) -> Metric:
    """Build a `Metric` from its settings: a built-in name or a class's path, and options."""
    if keys.get("object"):
        raise InputError("Only the caller has this metric.")
    stored_metrics(keys)  # Building these metrics checks the shared options.
    if "_target_" in keys:
        kind = locate(keys["_target_"])
        if not (isinstance(kind, type) and issubclass(kind, Metric)):
            raise InputError(f"{keys['_target_']} is not a subclass of aucopt.Metric.")
    else:
        check_choice("metric", keys["name"], BUILT_IN)
        kind = BUILT_IN[keys["name"]]
    return _construct(kind, {k: v for k, v in keys.items() if k not in ("name", "_target_")})


def as_metric(choice: Any) -> Metric:
    """Return a `Metric` for a name, a dict of a name and options, or an existing `Metric`."""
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
    """Return a text that identifies a metric and its options, without importing a user's class."""
    if "_target_" not in keys and keys["name"] in BUILT_IN:
        return str(metric_of(keys).key)
    options = [f"{k}={v}" for k, v in keys.items() if k not in ("name", "_target_", *_SHARED)]
    return " ".join([keys["name"], *options])


def options_of(name: str) -> list[str]:
    """Return the names of a built-in metric's options, or an empty list for any other metric."""
    kind = BUILT_IN.get(name, Auc)
    return [] if kind is Auc else list(inspect.signature(kind).parameters)


def keys_of_object(metric: Metric) -> dict[str, Any]:
    """Return a dict of a `Metric` object's name and options, to be stored with a run.

    A user's own metric may hold more than its name says. So its dict has only the name and the flag
    `object`, and `metric_of` refuses to rebuild it.
    """
    if type(metric) not in _BUILT_IN_CLASSES:
        return {"name": metric.name, "object": True}
    return {"name": metric.name} | {key: getattr(metric, key) for key in options_of(metric.name)}


def listed_metrics(also: Any, options: Mapping[str, Any]) -> list[Metric]:
    """Build the extra metrics that a user lists: one metric, a list, or names joined by commas.

    A name may carry options, as in ``ndcg:k=5``. A built-in metric takes any option that is not
    given that way from `options`.
    """
    metrics = []
    for choice in _split_choices(also):
        if isinstance(choice, str):
            name, *written_options = choice.strip().split(":")
            choice = {"name": name} | dict(map(_parse_option, written_options))
        if isinstance(choice, Mapping):
            taken = options_of(choice.get("name", ""))
            choice = {key: options[key] for key in taken if key in options} | dict(choice)
        metrics.append(as_metric(choice))
    return metrics


def _split_choices(listed: Any) -> list[Any]:
    """Return a flat list of metrics from None, one metric, or a list, splitting text at commas."""
    if listed is None:
        return []
    items = listed if isinstance(listed, list | tuple) else [listed]
    choices = []
    for item in items:
        if type(item) is str:
            choices.extend(item.split(","))
        else:
            choices.append(item)
    return choices


def _parse_option(text: str) -> tuple[str, float]:
    """Parse a metric's option, such as ``k=5``, into its name and its number."""
    key, _, value = text.partition("=")
    try:
        return key.replace("-", "_"), int(value) if value.isdigit() else float(value)
    except ValueError:
        raise InputError(f"A metric's option is written as in ndcg:k=5, not {text!r}.") from None
