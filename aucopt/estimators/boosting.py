"""An estimator of gradient-boosted trees that minimises a loss over all pairs."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, check_integer, check_number
from aucopt.core.importing import locate
from aucopt.estimators.base import Ranker, generator, sign_vector
from aucopt.estimators.refusals import NEEDS_CENSORED_TIMES
from aucopt.estimators.traits import Traits, is_users_loss
from aucopt.losses.boosting import BoostingObjective
from aucopt.losses.by_row import rows_of
from aucopt.losses.cox import CoxLoss
from aucopt.metrics.inputs import with_mean_one
from aucopt.pairs.target import CensoredTarget, Kind, Target
from aucopt.solvers.result import Trace

# A function of the scores that returns the loss, its gradient and its curvature.
Objective = Callable[[Floats], tuple[float, Floats, Floats]]


class PairwiseBoosting(Ranker):
    """LightGBM's trees, fitted to a loss over all pairs. Needs the `lightgbm` extra.

    Parameters
    ----------
    loss : str, callable or MarginLoss, default "logistic"
        As for `pairwise_loss`. In a study of censored times, ``"cox"`` is Cox's likelihood.
    n_estimators : int, default 150
    learning_rate : float, default 0.05
    num_leaves : int, default 16
    min_child_samples : int, default 20
    reg_lambda : float, default 1
        These five mean what they do in `lightgbm.LGBMClassifier`.
    monotone_constraints : array-like of shape (n_features,), optional
        1, −1 or 0: the score may only rise with a column, only fall, or do either.
    n_jobs : int, default 0
        LightGBM's threads; 0 leaves their number to OpenMP.
    random_state : int, RandomState or None, default 0
        Seeds the rows from which a very large table's bins are found.

    Attributes
    ----------
    booster_ : lightgbm.Booster
    intercept_ : ndarray of shape (1,)
        Added to the trees' sum, so that `predict` cuts where TPR − FPR is greatest in training.
    classes_ : ndarray of shape (2,)
    n_iter_ : int
    trace_ : list of dict
        The loss and the seconds elapsed at each round.

    Examples
    --------
    >>> X = np.arange(100).reshape(-1, 1)
    >>> PairwiseBoosting().fit(X, abs(X[:, 0] - 50) < 20).predict([[5], [50], [95]]).tolist()
    [False, True, False]
    """

    fits_any_pairs = True
    needs_libraries = ("lightgbm",)
    default_grid: ClassVar[dict[str, list[Any]] | None] = {"num_leaves": [2, 4, 8, 16, 32]}

    def __init__(
        self,
        loss: Any = "logistic",
        *,
        n_estimators: int = 150,
        learning_rate: float = 0.05,
        num_leaves: int = 16,
        min_child_samples: int = 20,
        reg_lambda: float = 1.0,
        monotone_constraints: Any = None,
        n_jobs: int = 0,
        random_state: Any = 0,
    ) -> None:
        self.loss = loss
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.min_child_samples = min_child_samples
        self.reg_lambda = reg_lambda
        self.monotone_constraints = monotone_constraints
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def _is_cox(self) -> bool:
        return isinstance(self.loss, str) and self.loss == "cox"

    def traits(self) -> Traits:
        return Traits(
            family="trees",
            uses_usual_loss=self._is_cox,
            scores_log_hazards=self._is_cox,
            is_random=is_users_loss(self.loss),
            bins_from_a_sample=True,
        )

    def refusal(self, target: Target) -> str | None:
        return NEEDS_CENSORED_TIMES if self._is_cox and target.type != "censored" else None

    def check_ready(self, kind: Kind) -> None:
        if not kind.has_roc_curve:
            locate("lightgbm")

    def _check_settings(self) -> None:
        for name, least in (("n_estimators", 1), ("num_leaves", 2), ("min_child_samples", 0)):
            check_integer(name, getattr(self, name), least)
        check_number("learning_rate", self.learning_rate)
        check_number("reg_lambda", self.reg_lambda, zero=True)

    def _objective(self, target: Target, weights: Floats | None) -> Objective:
        """Return a function from the rows' scores to the boosting loss, gradient and curvature."""
        if self._is_cox:
            if not isinstance(target, CensoredTarget):
                raise InputError('loss="cox" needs censored times.')
            return CoxLoss(target, weights)
        objective = BoostingObjective(self.loss)
        rows = rows_of(target, weights)

        def evaluate(scores: Floats) -> tuple[float, Floats, Floats]:
            gradient, curvature = objective.of_rows(rows, scores)
            return objective.value, gradient, curvature

        return evaluate

    def _lightgbm_settings(self, width: int) -> dict[str, Any]:
        settings = {
            "learning_rate": self.learning_rate,
            "num_leaves": self.num_leaves,
            "min_child_samples": self.min_child_samples,
            "reg_lambda": self.reg_lambda,
            "n_jobs": self.n_jobs,
            "seed": int(generator(self.random_state).integers(2**31)),
            "verbose": -1,
            "deterministic": True,
            "force_col_wise": True,
            "feature_pre_filter": False,
        }
        signs = sign_vector(self.monotone_constraints, width, "monotone_constraints")
        if signs.any():
            return {**settings, "monotone_constraints": signs.astype(int).tolist()}
        return settings

    def _fit_target(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        weights = None if weights is None else with_mean_one(weights)
        objective = self._objective(target, weights)
        losses = []

        def derivatives(scores: Floats, _: Any) -> tuple[Floats, Floats]:
            value, gradient, curvature = objective(scores)
            losses.append(value)
            return gradient, curvature

        lightgbm = locate("lightgbm")
        settings = self._lightgbm_settings(X.shape[1])
        data = lightgbm.Dataset(X, np.zeros(X.shape[0]), params=settings).construct()
        self.booster_ = lightgbm.Booster({**settings, "objective": "none"}, data)
        can_split = any(data.feature_num_bin(j) > 1 for j in range(X.shape[1]))
        trace = Trace()
        for _ in range(self.n_estimators if can_split else 0):
            if self.booster_.update(fobj=derivatives):  # No split is left that gains anything.
                break
            trace.add(np.empty(0), value=losses[-1])
        self.booster_.free_dataset()
        self.n_iter_ = len(trace.steps)
        self.converged_ = True
        self.trace_ = self._steps_since_start(trace)
        self._set_intercept(X, target, weights)

    def _scores(self, X: Matrix) -> Floats:
        return self.booster_.predict(X, raw_score=True)

    def staged_scores(self, X: Matrix) -> Iterator[Floats]:
        scores = np.zeros(X.shape[0])
        for tree in range(self.n_iter_):
            scores = scores + self.booster_.predict(X, tree, 1, raw_score=True)
            yield scores
