"""aucopt's own estimators."""

from aucopt.core.arrays import Floats, Matrix
from aucopt.estimators.adapters.base import Adapter, Portable
from aucopt.estimators.adapters.lightgbm import trees_of
from aucopt.estimators.adapters.scikit_learn import BINNED_WHOLE
from aucopt.estimators.convex import FixedLoss
from aucopt.estimators.pairwise import PairwiseRanker
from aucopt.losses.margin import NAMED


class _Own(Adapter):
    learns_an_offset = False

    def _has_a_formula(self) -> bool:
        """A user's function may change from one fit to the next."""
        loss = self.settings.get("loss", "logistic")
        return not (isinstance(loss, str) and loss in NAMED)

    def as_input(self, X: Matrix) -> Matrix:
        return X


class OwnLinear(_Own):
    family = "linear"

    def is_random(self, shape: tuple[int, int]) -> bool:
        return "random_state" in self.settings or self._has_a_formula()

    @property
    def takes_directions(self) -> bool:
        return isinstance(self.estimator, FixedLoss) or super().takes_directions

    def constrain(self, signs: Floats) -> None:
        if isinstance(self.estimator, FixedLoss):
            self.estimator = PairwiseRanker(self.estimator.loss, **self.settings)
        super().constrain(signs)


class OwnBoosting(_Own):
    family = "trees"

    def is_random(self, shape: tuple[int, int]) -> bool:
        return shape[0] > BINNED_WHOLE or self._has_a_formula()

    def portable(self, width: int) -> Portable | None:
        return Portable(None, trees_of(self.estimator.booster_), self._intercept())
