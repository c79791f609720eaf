"""Which adapter an estimator gets. What is known of a class does not hold for its subclasses."""

import warnings
from collections.abc import Sequence
from typing import Any

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.lightgbm import LightGbm, LightGbmSubclass
from aucopt.estimators.adapters.own import (
    OwnBoosting,
    OwnConcordance,
    OwnCox,
    OwnLinear,
    OwnNetwork,
    OwnRidge,
)
from aucopt.estimators.adapters.scikit_learn import (
    HistogramBoosting,
    LinearSvm,
    Logistic,
    ScikitLearn,
    ScikitSurvival,
)
from aucopt.estimators.pipelines import steps_of, weight_arguments
from aucopt.pairs.kind import Kind
from aucopt.pairs.target import Target


class PipelineAdapter(Adapter):
    """Its last step says what it can fit. That must take weights, and all that do get them."""

    @property
    def _last(self) -> Adapter:
        return adapter_for(steps_of(self.estimator)[-1][1])

    @property
    def takes_weights(self) -> bool:
        return self._last.takes_weights

    @property
    def is_ranker(self) -> bool:
        return self._last.is_ranker

    @property
    def score_sign(self) -> int:
        return self._last.score_sign

    def for_kind(self, kind: Kind, is_named: bool) -> Adapter:
        prefix, step = steps_of(self.estimator)[-1]
        other = self._last.for_kind(kind, is_named=False).estimator
        if other is not step:
            self.estimator.set_params(**{prefix.removesuffix("__"): other})
        return self

    def refusal(self, target: Target) -> str | None:
        return self._last.refusal(target)

    def labels(self, target: Target) -> Any:
        return self._last.labels(target)

    def fit_keywords(self, target: Target, weights: Floats | None) -> dict[str, Any]:
        prefix = steps_of(self.estimator)[-1][0]
        own = self._last.fit_keywords(target, None if weights is None else weights.copy())
        return weight_arguments(self.estimator, weights) | {prefix + k: v for k, v in own.items()}

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        return self._last.converged(caught)


# By package and class; None stands for the package's other classes.
_ADAPTERS: dict[tuple[str, str | None], type[Adapter]] = {
    ("aucopt", "PairwiseBoosting"): OwnBoosting,
    ("aucopt", "ConcordanceBoosting"): OwnBoosting,
    ("aucopt", "ConcordanceRanker"): OwnConcordance,
    ("aucopt", "CoxRegression"): OwnCox,
    ("aucopt", "NetworkRanker"): OwnNetwork,
    ("aucopt", "RidgeRegression"): OwnRidge,
    ("aucopt", None): OwnLinear,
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
    """`declared` is an objective's ``_adapter_``."""
    if declared is not None:
        own = locate(declared) if isinstance(declared, str) else declared
        if not (isinstance(own, type) and issubclass(own, Adapter)):
            raise InputError(f"_adapter_ must be a subclass of aucopt.Adapter, not {declared}.")
        return own(estimator)
    if isinstance(getattr(estimator, "steps", None), list):
        return PipelineAdapter(estimator)
    if any(base.__name__ == "LGBMClassifier" for base in type(estimator).__mro__[1:]):
        return LightGbmSubclass(estimator)
    package, name = type(estimator).__module__.partition(".")[0], type(estimator).__name__
    kind = _ADAPTERS.get((package, name)) or _ADAPTERS.get((package, None), Adapter)
    return kind(estimator)
