"""aucopt's own estimators."""

from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.importing import locate
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.lightgbm import trees_of
from aucopt.estimators.adapters.scikit_learn import BINNED_WHOLE
from aucopt.estimators.base import Ranker
from aucopt.estimators.network import USUAL_LOSSES
from aucopt.losses.margin import NAMED
from aucopt.pairs.target import CensoredTarget, Kind, Target
from aucopt.scorers.portable import Portable

_NEEDS_EVENTS = "needs censored times (dataset.event)"


class OwnFace(Adapter):
    """What holds for a user's subclass too: a `Ranker` is handed any target but two classes."""

    is_survival_model = False

    def refusal(self, target: Target) -> str | None:
        if not isinstance(self.estimator, Ranker) or target.has_roc_curve:
            return super().refusal(target)
        if not self.estimator._fits_any_pairs:
            return "pairs every positive row with every negative one"
        return None if self.fit_takes("target") else "has a fit that takes no target="

    def fit_keywords(self, target: Target, weights: Floats | None) -> dict[str, Any]:
        if not isinstance(self.estimator, Ranker) or target.has_roc_curve:
            return super().fit_keywords(target, weights)
        return {"target": target} | ({} if weights is None else {"sample_weight": weights})


class _Own(OwnFace):
    learns_an_offset = False
    needs_a_matrix = True

    def _has_a_formula(self) -> bool:
        """A user's function may change from one fit to the next."""
        return self._loss_name not in (*NAMED, "zero_one", "cox")

    @property
    def _loss_name(self) -> str | None:
        loss = self.settings.get("loss", "logistic")
        return loss if isinstance(loss, str) else None

    def as_input(self, X: Matrix) -> Matrix:
        return X


class OwnLinear(_Own):
    family = "linear"

    def is_random(self, shape: tuple[int, int]) -> bool:
        return "random_state" in self.settings or self._has_a_formula()


class OwnConcordance(_Own):
    family = "linear"

    def is_random(self, shape: tuple[int, int]) -> bool:
        anneals = self._loss_name == "zero_one" and self.estimator.search == "line"
        return anneals or self._has_a_formula()

    @property
    def takes_directions(self) -> bool:
        return self._loss_name != "zero_one"


class OwnRidge(OwnLinear):
    learns_an_offset = True

    @property
    def uses_usual_loss(self) -> bool:  # type: ignore[override]
        return not self.estimator.on_ranks

    def refusal(self, target: Target) -> str | None:
        return None if target.type == "ordered" else "needs an ordered target (dataset.ordered)"


class OwnCox(OwnLinear):
    uses_usual_loss = True
    penalty_setting = "alpha"

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        assert isinstance(target, CensoredTarget)
        events = target.n_positive if weights is None else weights @ target.event
        self.estimator.set_params(alpha=float(2 * l2 * events))

    def refusal(self, target: Target) -> str | None:
        return None if target.type == "censored" else _NEEDS_EVENTS

    @property
    def remedy(self) -> str:
        return "With no penalty it may have no optimum. Give it one, such as alpha=1."


class OwnBoosting(_Own):
    family = "trees"

    @property
    def uses_usual_loss(self) -> bool:  # type: ignore[override]
        return self._loss_name == "cox"

    def for_kind(self, kind: Kind, is_named: bool) -> Adapter:
        if not kind.has_roc_curve:
            locate("lightgbm")  # So that its absence is known before any work.
        return self

    def refusal(self, target: Target) -> str | None:
        if self._loss_name == "cox" and target.type != "censored":
            return _NEEDS_EVENTS
        return super().refusal(target)

    def is_random(self, shape: tuple[int, int]) -> bool:
        return shape[0] > BINNED_WHOLE or self._has_a_formula()

    def portable(self, width: int) -> Portable | None:
        return Portable(None, trees_of(self.estimator.booster_), self.intercept())


class OwnNetwork(_Own):
    family = "network"
    takes_a_horizon = True  # It needs both the times and the classes, to stop by the metric.

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        self.needs_a_matrix = estimator.module is None

    @property
    def uses_usual_loss(self) -> bool:  # type: ignore[override]
        return [loss in USUAL_LOSSES for loss, _ in self.estimator._mix()] == [True]

    def for_kind(self, kind: Kind, is_named: bool) -> Adapter:
        self.estimator._check_settings()  # So that PyTorch's absence is known before any work.
        return self

    def refusal(self, target: Target) -> str | None:
        return self.estimator._why_not(target)

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        super().fit(X, target, weights)
        fitted = np.arange(X.shape[0]) if weights is None else np.flatnonzero(weights)
        self.network, self.held_out_rows = self.estimator.network_, fitted[self.estimator._held_out]

    @property
    def remedy(self) -> str:
        return "Raise its max_epochs or its learning_rate."

    @property
    def why_not_portable(self) -> str:
        return "The module's state_dict holds more than dense tensors."
