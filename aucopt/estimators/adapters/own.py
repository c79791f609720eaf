"""The adapters of aucopt's own estimators, which pass on what each estimator declares.

No class is named here. A new estimator overrides `Estimator.traits` in its own file.
"""

from typing import Any

from aucopt.core.arrays import Floats, Matrix
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.lightgbm import trees_of
from aucopt.estimators.adapters.scikit_learn import MOST_ROWS_BINNED_WHOLE
from aucopt.estimators.base import Estimator
from aucopt.pairs.target import Kind, Target
from aucopt.scorers.portable import Portable


def declares(estimator: Any, flag: str) -> bool:
    """Tell whether an estimator's class sets a Boolean class attribute, such as `takes_a_target`.

    The class is asked and not the object, since a wrapper may forward the attributes it lacks.
    """
    return bool(getattr(type(estimator), flag, False))


class TargetPassing(Adapter):
    """An adapter for estimators whose `fit` takes groups, grades or times as ``target=``.

    It assumes nothing else, so it also serves a user's subclass of `Ranker`.
    """

    is_survival_model = False

    def _needs_target_keyword(self, target: Target) -> bool:
        return declares(self.estimator, "takes_a_target") and not target.has_roc_curve

    def refusal(self, target: Target) -> str | None:
        if not self._needs_target_keyword(target):
            return super().refusal(target)
        if not self.estimator.fits_any_pairs:
            return "pairs every positive row with every negative one"
        return None if self.fit_takes("target") else "has a fit that takes no target="

    def fit_keywords(self, target: Target, weights: Floats | None) -> dict[str, Any]:
        if not self._needs_target_keyword(target):
            return super().fit_keywords(target, weights)
        keywords: dict[str, Any] = {"target": target}
        if weights is not None:
            keywords["sample_weight"] = weights
        return keywords


class OwnAdapter(TargetPassing):
    """The adapter of any aucopt estimator, which answers from the estimator's `Traits`."""

    def __init__(self, estimator: Estimator) -> None:
        super().__init__(estimator)
        self._traits = traits = estimator.traits()
        self.family = traits.family
        self.uses_usual_loss = traits.uses_usual_loss
        self.needs_a_matrix = traits.needs_a_matrix
        self.takes_a_horizon = traits.takes_a_horizon
        self.has_an_output_per_score = traits.has_an_output_per_score
        self.scores_log_hazards = traits.scores_log_hazards

    @property
    def learns_an_offset(self) -> bool:
        return self._traits.learns_an_offset

    @property
    def takes_weights(self) -> bool:
        return super().takes_weights and not self.estimator.refusal_of_weights()

    @property
    def why_no_weights(self) -> str:
        return self.estimator.refusal_of_weights() or super().why_no_weights

    @property
    def takes_directions(self) -> bool:
        return super().takes_directions and not self._traits.refuses_directions

    @property
    def remedy(self) -> str:
        return self._traits.remedy or super().remedy

    @property
    def why_not_portable(self) -> str:
        return self._traits.why_not_portable or super().why_not_portable

    def is_random(self, shape: tuple[int, int]) -> bool:
        draws_a_sample = self._traits.bins_from_a_sample and shape[0] > MOST_ROWS_BINNED_WHOLE
        return draws_a_sample or self._traits.is_random

    def for_kind(self, kind: Kind, is_named: bool) -> Adapter:
        self.estimator.check_ready(kind)
        return self

    def refusal(self, target: Target) -> str | None:
        return self.estimator.refusal(target) or super().refusal(target)

    def start_from(self, fitted: Adapter) -> None:
        self.estimator.start_from(fitted.estimator)

    def solver_facts(self) -> dict[str, Any]:
        device = getattr(self.estimator, "device_", None)
        return super().solver_facts() | ({"device": device} if device else {})

    def make_quicker(self) -> None:
        self.estimator.make_quicker()

    def as_input(self, X: Matrix) -> Matrix:
        """Return X without a copy, since our estimators take sparse input and never change it."""
        return X

    @property
    def network(self) -> Any:
        return getattr(self.estimator, "network_", None)

    @property
    def held_out_rows(self) -> Any:
        return getattr(self.estimator, "held_out_", None)

    def portable(self, width: int) -> Portable | None:
        if hasattr(self.estimator, "booster_"):
            return Portable(None, trees_of(self.estimator.booster_), self.intercept())
        return super().portable(width)


class OwnWithAlpha(OwnAdapter):
    """The adapter of an aucopt estimator whose penalty `alpha` is set from a study's `l2`."""

    penalty_setting = "alpha"

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        self.estimator.set_params(alpha=self.estimator.matching_alpha(l2, target, weights))


def own_adapter_class(kind: type[Estimator]) -> type[Adapter]:
    """Return the adapter class for one of aucopt's estimator classes, or for a user's subclass.

    A user's subclass may fit and score in any way, so the traits that it inherits are not trusted.
    """
    if kind.__module__.partition(".")[0] != "aucopt":
        return TargetPassing if kind.takes_a_target else Adapter
    return OwnWithAlpha if hasattr(kind, "matching_alpha") else OwnAdapter
