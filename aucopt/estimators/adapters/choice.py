"""Which adapter an estimator gets. What is known of a class does not hold for its subclasses."""

import warnings
from collections.abc import Sequence
from typing import Any

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.lightgbm import LightGbm, LightGbmSubclass
from aucopt.estimators.adapters.own import OwnBoosting, OwnLinear
from aucopt.estimators.adapters.scikit_learn import (
    HistogramBoosting,
    LinearSvm,
    Logistic,
    ScikitLearn,
)
from aucopt.estimators.pipelines import steps_of, weight_arguments


class PipelineAdapter(Adapter):
    """Its last step must take weights, and every step that does gets them."""

    @property
    def _last(self) -> Adapter:
        return adapter_for(steps_of(self.estimator)[-1][1])

    @property
    def takes_weights(self) -> bool:
        return self._last.takes_weights

    def fit(self, X: Matrix, y: Any, weights: Floats | None) -> None:
        extra = weight_arguments(self.estimator, weights)
        if weights is not None:
            extra[f"{steps_of(self.estimator)[-1][0]}sample_weight"] = weights.copy()
        self.estimator.fit(X, y, **extra)

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        return self._last.converged(caught)


# By package and class; None stands for the package's other classes.
_ADAPTERS: dict[tuple[str, str | None], type[Adapter]] = {
    ("aucopt", "PairwiseBoosting"): OwnBoosting,
    ("aucopt", None): OwnLinear,
    ("lightgbm", "LGBMClassifier"): LightGbm,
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
