"""Passing weights, events and groups through scikit-learn's wrappers by its metadata routing."""

import copy
from collections.abc import Collection
from inspect import signature
from typing import Any

from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from aucopt.estimators.pipelines import final_estimators, is_a, is_pipeline, is_search, parts_of

# These need no weights in their members: bagging draws rows by weight, and a frozen one is fitted.
_NEED_NO_WEIGHTS_INSIDE = ("BaseBagging", "FrozenEstimator")
# These pass weights on to their members only if routing is on.
_PASS_WEIGHTS_BY_ROUTING = (
    "BaseThresholdClassifier",
    "ClassifierChain",
    "OneVsOneClassifier",
    "OneVsRestClassifier",
    "RFECV",
    "SelfTrainingClassifier",
)
# Under routing, AdaBoost refuses weights, and bagging gets them only if its member takes them.
_CANNOT_ROUTE = ("BaseBagging", "BaseWeightBoosting")


def members_needing_weights(estimator: Any) -> list[Any]:
    """Return the models directly inside an ensemble or wrapper, which its weights must reach."""
    if is_a(estimator, *_NEED_NO_WEIGHTS_INSIDE):
        return []
    members = [member for _, member in getattr(estimator, "estimators", [])]
    members += [getattr(estimator, key, None) for key in ("estimator", "final_estimator")]
    members.append(getattr(estimator, "regressor", None))
    return [member for member in members if hasattr(member, "fit")]


def weights_need_routing(estimator: Any) -> bool:
    """Tell whether weights reach all models inside an ensemble or wrapper only by routing."""
    if not _is_scikit_learns(estimator):
        return False
    if is_a(estimator, *_PASS_WEIGHTS_BY_ROUTING):
        return True
    for member in members_needing_weights(estimator):
        is_wrapper = is_pipeline(member) or bool(members_needing_weights(member))
        if is_wrapper and not has_fit_parameter(member, "sample_weight"):
            return True
        if weights_need_routing(member):
            return True
    return False


def can_route_weights(estimator: Any) -> bool:
    """Tell whether every part of an estimator that needs weights can ask for them by routing."""
    for part in [estimator, *parts_of(estimator)]:
        if is_a(part, *_CANNOT_ROUTE):
            return False
        if has_fit_parameter(part, "sample_weight"):
            if not hasattr(part, "set_fit_request"):
                return False
        # Routing would pass over a model that takes weights only through **kwargs.
        elif hasattr(part, "predict") and not (_is_scikit_learns(part) or is_pipeline(part)):
            return False
    return True


def _is_scikit_learns(estimator: Any) -> bool:
    return type(estimator).__module__.partition(".")[0] == "sklearn"


def needs_routing(estimator: Any, keywords: Collection[str]) -> bool:
    """Tell whether some of a fit's keywords would not reach all who need them without routing.

    A search, for one, would not pass `event` or `within` on to its scoring.
    """
    if "event" in keywords or "within" in keywords:
        return any(map(is_search, [estimator, *parts_of(estimator)]))
    finals = final_estimators(estimator)
    return "sample_weight" in keywords and any(map(weights_need_routing, finals))


def request_metadata(estimator: Any, keywords: Collection[str]) -> None:
    """Ask scikit-learn to route to each part of an estimator the keywords that the part takes."""
    for part in [estimator, *parts_of(estimator)]:
        for method in ("fit", "score"):
            request = getattr(part, f"set_{method}_request", None)
            if request is None:
                continue
            wanted = {key: True for key in keywords if key in signature(request).parameters}
            if wanted:
                request(**wanted)
        if "sample_weight" in keywords and hasattr(part, "cv") and hasattr(part, "scoring"):
            _weigh_scoring(part)


def _weigh_scoring(estimator: Any) -> None:
    """Make an estimator that cross-validates itself ask for the weights of its held-out rows."""
    from sklearn.metrics import get_scorer, get_scorer_names

    scoring = estimator.scoring
    # With no scoring given, these two make a scorer of their own, which asks for no weights.
    if scoring in (None, "warn") and is_a(estimator, "RFECV", "LogisticRegressionCV"):
        scoring = "accuracy" if is_classifier(estimator) else "r2"
    if scoring in get_scorer_names():
        scoring = get_scorer(scoring)
    if hasattr(scoring, "set_score_request"):
        estimator.scoring = copy.deepcopy(scoring).set_score_request(sample_weight=True)
