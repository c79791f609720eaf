"""The choice of an adapter for an estimator, and the adapters of estimators that wrap others."""

import warnings
from collections.abc import Sequence
from typing import Any

from sklearn import config_context

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.lightgbm import LightGbm, LightGbmSubclass
from aucopt.estimators.adapters.own import own_adapter_class
from aucopt.estimators.adapters.scikit_learn import (
    HistogramBoosting,
    LinearSvm,
    Logistic,
    ScikitLearn,
    ScikitSurvival,
)
from aucopt.estimators.base import Estimator
from aucopt.estimators.pipelines import (
    candidates_of,
    complete_stacks,
    is_pipeline,
    is_search,
    parts_of,
    steps_of,
    weight_arguments,
)
from aucopt.estimators.routing import (
    can_route_weights,
    members_needing_weights,
    needs_routing,
    request_metadata,
    weights_need_routing,
)
from aucopt.pairs.target import Kind, Target


class _Wrapper(Adapter):
    """The base adapter of pipelines and searches, whose properties are the inner estimator's."""

    @property
    def _inner(self) -> Adapter:
        raise NotImplementedError

    @property
    def takes_weights(self) -> bool:
        return self._inner.takes_weights

    @property
    def is_classifier(self) -> bool:
        return self._inner.is_classifier

    @property
    def is_ranker(self) -> bool:
        return self._inner.is_ranker

    @property
    def gives_scores(self) -> bool:
        return self._inner.gives_scores

    @property
    def score_sign(self) -> int:
        return self._inner.score_sign

    def refusal(self, target: Target) -> str | None:
        return self._inner.refusal(target)

    def labels(self, target: Target) -> Any:
        return self._inner.labels(target)

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        _fit_by_routing_if_needed(self, X, target, weights)


def _without_step_names(keywords: dict[str, Any]) -> dict[str, Any]:
    """Strip the ``step__`` prefixes from the keyword arguments of a pipeline's fit."""
    return {key.rpartition("__")[2]: value for key, value in keywords.items()}


def _fit_by_routing_if_needed(
    adapter: Adapter, X: Matrix, target: Target, weights: Floats | None
) -> None:
    """Fit an adapter's estimator, with metadata routing if only that takes all keywords inside."""
    keywords = _without_step_names(adapter.fit_keywords(target, weights))
    if not needs_routing(adapter.estimator, keywords):
        Adapter.fit(adapter, X, target, weights)
        return
    with config_context(enable_metadata_routing=True):
        request_metadata(adapter.estimator, keywords)
        adapter.estimator.fit(X, adapter.labels(target), **keywords)


class EnsembleAdapter(ScikitLearn):
    """The adapter of scikit-learn's other estimators that fit models of the user's choice.

    Examples are voting, stacking, calibration and one against the rest. A weighted fit needs all
    of those models to take weights.
    """

    @property
    def takes_weights(self) -> bool:
        if weights_need_routing(self.estimator) and not can_route_weights(self.estimator):
            return False
        members = members_needing_weights(self.estimator)
        return all(adapter_for(member).takes_weights for member in members)

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        _fit_by_routing_if_needed(self, X, target, weights)


class SearchAdapter(_Wrapper):
    """The adapter of a hyperparameter search, such as `GridSearchCV`."""

    @property
    def _inner(self) -> Adapter:
        return self._candidates[0]

    @property
    def _candidates(self) -> list[Adapter]:
        return [adapter_for(candidate) for candidate in candidates_of(self.estimator)]

    @property
    def takes_weights(self) -> bool:
        return all(candidate.takes_weights for candidate in self._candidates)

    @property
    def gives_scores(self) -> bool:
        return all(candidate.gives_scores for candidate in self._candidates)

    def refusal(self, target: Target) -> str | None:
        if not self.estimator.refit:
            return "is a search that keeps no model to score with (set refit=True)"
        if self.is_ranker:
            return "is a search, which cannot cut a ranker's groups into folds (tune=true can)"
        for candidate in self._candidates:
            if reason := candidate.refusal(target):
                return reason
        passed = _without_step_names(self.fit_keywords(target, None))
        if "target" in passed:
            return "is a search over a classifier (search a ConcordanceRanker, or use tune=true)"
        if passed and self.estimator.scoring is not None:
            return f"is a search whose scoring would not get {min(passed)} (remove scoring)"
        return None

    def fit_keywords(self, target: Target, weights: Floats | None) -> dict[str, Any]:
        return self._inner.fit_keywords(target, weights)


class PipelineAdapter(_Wrapper):
    """The adapter of a scikit-learn pipeline.

    A weighted fit needs the last step to take weights, and every step that takes them gets them.
    """

    @property
    def _inner(self) -> Adapter:
        return adapter_for(steps_of(self.estimator)[-1][1])

    def for_kind(self, kind: Kind, is_named: bool) -> Adapter:
        self._inner.for_kind(kind, is_named=False)
        return self

    def fit_keywords(self, target: Target, weights: Floats | None) -> dict[str, Any]:
        keywords: dict[str, Any] = weight_arguments(self.estimator, weights)
        last_prefix = steps_of(self.estimator)[-1][0]
        last_weights = None if weights is None else weights.copy()
        for key, value in self._inner.fit_keywords(target, last_weights).items():
            keywords[last_prefix + key] = value
        return keywords

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        return self._inner.converged(caught)


# Other libraries' classes cannot declare traits, so they are listed here by package and class.
# None stands for the package's other classes.
_LIBRARY_ADAPTERS: dict[tuple[str, str | None], type[Adapter]] = {
    ("lightgbm", "LGBMClassifier"): LightGbm,
    ("lightgbm", "LGBMRanker"): LightGbm,
    ("lightgbm", "LGBMRegressor"): LightGbm,
    ("sksurv", None): ScikitSurvival,
    ("sklearn", "HistGradientBoostingRegressor"): HistogramBoosting,
    ("sklearn", "HistGradientBoostingClassifier"): HistogramBoosting,
    ("sklearn", "LinearSVC"): LinearSvm,
    ("sklearn", "LogisticRegression"): Logistic,
    ("sklearn", None): ScikitLearn,
}


def adapter_for(estimator: Any, declared: type[Adapter] | str | None = None) -> Adapter:
    """Return the adapter through which a study fits and scores `estimator`.

    `declared` is an adapter class or its dotted path, from an objective's ``_adapter_`` key. It
    overrules the automatic choice.
    """
    complete_stacks(estimator)
    if declared is not None:
        chosen = locate(declared) if isinstance(declared, str) else declared
        if not (isinstance(chosen, type) and issubclass(chosen, Adapter)):
            raise InputError(f"_adapter_ must be a subclass of aucopt.Adapter, not {declared}.")
        return chosen(estimator)
    if is_pipeline(estimator):
        return PipelineAdapter(estimator)
    if is_search(estimator):
        return SearchAdapter(estimator)
    if any(base.__name__ == "LGBMClassifier" for base in type(estimator).__mro__[1:]):
        return LightGbmSubclass(estimator)
    chosen = adapter_class(type(estimator))
    if chosen is ScikitLearn and parts_of(estimator):
        return EnsembleAdapter(estimator)
    return chosen(estimator)


def adapter_class(kind: Any) -> type[Adapter]:
    """Return the adapter class for the estimator class `kind`.

    The choice goes by the package that defines the class, so a user's subclass inherits nothing
    of what is known of its parent.
    """
    if isinstance(kind, type) and issubclass(kind, Estimator):
        return own_adapter_class(kind)
    package = str(getattr(kind, "__module__", "")).partition(".")[0]
    of_package = _LIBRARY_ADAPTERS.get((package, None), Adapter)
    return _LIBRARY_ADAPTERS.get((package, getattr(kind, "__name__", "")), of_package)
