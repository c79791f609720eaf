"""The stage that fits: one method's features and estimator, on any rows of one table."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.config.component import Component
from aucopt.config.settings import Settings
from aucopt.core.arrays import Floats, Indices, Matrix
from aucopt.core.cautions import Caution
from aucopt.core.clock import working_seconds
from aucopt.core.digests import digest
from aucopt.core.errors import (
    CautionWarning,
    InputError,
    Refusal,
    call_checked,
    check_number,
    listing,
)
from aucopt.core.grids import candidates, grid_keys
from aucopt.core.importing import locate
from aucopt.data.features.encoding import Encoding
from aucopt.data.features.learning import Features
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.choice import adapter_class, adapter_for
from aucopt.estimators.adapters.many import for_many
from aucopt.estimators.adapters.own import declares
from aucopt.estimators.pipelines import selects_by_name
from aucopt.metrics.inputs import with_mean_one
from aucopt.pairs.many import ManyTarget
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import CensoredTarget, Target
from aucopt.running.cache import Cache
from aucopt.running.scorer import Scorer, scorer_for
from aucopt.solvers.result import keeping_paths

# The settings of aucopt's own features that still apply before a transformer of the user's.
_BEFORE_A_TRANSFORMER = ("max_categories", "min_count")


@dataclass(frozen=True)
class Encoded:
    """The features of a split's rows, and the encoding that was learnt from its training rows."""

    encoding: Encoding
    train: Matrix
    test: Matrix | None

    @property
    def cells(self) -> int:
        """Count the values in the training and test features, to limit the cache's size."""
        return self.train.size + (0 if self.test is None else self.test.size)


@dataclass(frozen=True)
class Fit:
    """A fitted estimator, and how its fit went. `converged` is None if it does not say."""

    scorer: Scorer
    seconds: float
    converged: bool | None
    warnings: list[Caution]


class Trainer:
    """Fits one method to any rows of one table, with its own settings or a tuning candidate's."""

    def __init__(self, settings: Settings, table: Table, cache: Cache) -> None:
        self.settings, self.table, self.cache = settings, table, cache
        self.name = settings.objective.name
        chosen = self._chosen_features()
        # Whether another seed could give another result on the same rows. Each fit may set it.
        self.uses_seed = chosen.target is not None
        self.features = _built_features(chosen, settings.seed)
        if self._takes_raw_columns(chosen):
            self.features = replace(self.features, by_name=True)
        seed = settings.seed if self.uses_seed else None
        self._features_key = digest([chosen.key, self.features.by_name, seed])

    def fit_split(self, point: Keys, split: Split) -> tuple[Fit, Encoded]:
        """Encode a split's features, and return the fit to its training rows and the features."""
        encoded = self._encoded(split, "outer")
        with keeping_paths() if self.settings.trace_auc else nullcontext():
            return self.fit(point, split.train, encoded), encoded

    def fit(
        self,
        point: Keys,
        rows: Indices,
        encoded: Encoded,
        warm_start: Fit | None = None,
        is_for_calibration: bool = False,
    ) -> Fit:
        """Fit a new estimator to some of the table's rows, and return the fit.

        `encoded.train` has those rows' features, and `point` any settings that tuning chose.
        `warm_start` is a fit to the same rows under a stronger penalty.
        """
        adapter = self.adapter(point)
        has_own_seed = (self.settings.objective.stored | point).get("random_state") is not None
        adapter.seed(self.settings.seed, replace_own=not has_own_seed)
        self.uses_seed |= adapter.is_random(encoded.train.shape)
        target, weights = self.table.target.take(rows), self.table.fit_weights_of(rows)
        target, weights = self._target_for(adapter, target, weights)
        if (l2 := self._l2_to_match(point)) is not None:
            adapter.match_penalty(l2, target, weights)
        if self.table.directions and encoded.encoding.signs().any():
            adapter.constrain(encoded.encoding.signs())
        if warm_start is not None:
            adapter.start_from(warm_start.scorer.adapter)
        if is_for_calibration:
            adapter.make_quicker()
        relations = self._relations_among(rows)
        return fit_estimator(adapter, encoded.train, target, weights, relations)

    def adapter(self, point: Keys) -> Adapter:
        """Build the method's estimator, unfitted, inside the adapter that gives it our interface.

        `point` overrides some settings. It raises if the estimator gives no scores, or cannot fit
        the table's target.
        """
        objective, target = self.settings.objective, self.table.target
        if self._penalty_setting:  # Then `l2` is no argument of the estimator.
            objective = replace(objective, keys=_without_l2(objective.keys))
            point = _without_l2(point)
        adapter = adapter_for(objective.build(point), objective.keys.get("_adapter_"))
        if not adapter.gives_scores:
            raise InputError(
                f"{objective.target} gives no scores to rank. An objective is a classifier with "
                "decision_function or predict_proba, or a regressor or ranker with predict."
            )
        adapter = adapter.for_kind(target.kind, is_named=objective.instance is None)
        if isinstance(target, ManyTarget):
            adapter = for_many(adapter, target, bool(objective.keys.get("_each_")))
        if reason := adapter.refusal(self._target_for(adapter, target, None)[0]):
            usual = listing(name for name in defaults.compared(target.kind) if name != self.name)
            raise Refusal(
                f"{self.name} ",
                reason,
                f", and does not fit this study of {target.kind}. Those that do include {usual}.",
            )
        return adapter

    @property
    def points(self) -> list[Keys]:
        """Return the combinations of settings that tuning tries, or [] if there is no tuning."""
        grid = self.settings.objective.keys.get("grid")
        if not self.settings.tune or not grid:
            return []
        return candidates(grid, self.settings.tuning.candidates)

    def inner_folds(
        self, train: Indices, seed: int, serves: Callable[[Indices], bool] = lambda rows: True
    ) -> list[Split]:
        """Split the training rows into folds for tuning or calibration, or refuse them.

        `serves` is a further test that the rows on each side of a fold must pass.
        """
        target, weights = self.table.target.take(train), self.table.weights_of(train)
        folds = self._relations_among(train).folds(
            target, weights, self.settings.tuning.folds, seed, lambda rows: serves(train[rows])
        )
        if not folds:
            need = "both classes" if target.has_roc_curve else "a pair that the metric counts"
            more = "rows of the rarer class" if target.has_roc_curve else "rows"
            raise InputError(
                f"Cannot tune: no inner fold has {need} on both sides. Add {more}, lower "
                "tuning.folds or set tune=false."
            )
        return [Split(train[fold.train], train[fold.test]) for fold in folds]

    def small_folds(self, train: Indices, n_folds: int) -> list[Split]:
        """Split the training rows into folds that each train on nearly all of them."""
        target, weights = self.table.target.take(train), self.table.weights_of(train)
        folds = self._relations_among(train).small_folds(target, weights, n_folds)
        return [Split(train[fold.train], train[fold.test]) for fold in folds]

    def _relations_among(self, rows: Indices) -> Relations:
        """Return what ties some training rows together, under the rules of the run's own split."""
        returning = bool(self.settings.split.keys.get("returning"))
        return replace(self.table.relations.take(rows), returning=returning)

    def encoded_fold(self, fold: Split) -> Encoded:
        """Encode an inner fold, with features that are learnt from its own training rows."""
        return self._encoded(fold, (fold.train.tobytes(), fold.test.tobytes()))

    def _encoded(self, split: Split, rows_key: Any) -> Encoded:
        """Return a split's encoded features, cached for all methods that encode them alike.

        `rows_key` tells the split from the run's other splits, such as its inner folds.
        """

        def encode() -> Encoded:
            encoding, train = self.features.fit_transform(self.table, split.train)
            if not len(split.test):
                return Encoded(encoding, train, None)
            return Encoded(encoding, train, encoding.transform(self.table.features_of(split.test)))

        return self.cache.keep((self._features_key, rows_key), encode, lambda made: made.cells)

    def _chosen_features(self) -> Component:
        """Return the objective's own features if it brings any, and otherwise the run's."""
        objective = self.settings.objective
        if "_features_" not in objective.keys:
            return self.settings.features
        return Component("features", objective.keys["_features_"], token=objective.token)

    def _takes_raw_columns(self, chosen: Component) -> bool:
        """Tell whether the estimator must get the table's own columns or images, unencoded."""
        if self.features.by_name:
            return True
        adapter = self.adapter({})
        if selects_by_name(adapter.estimator):
            standard = Features(**_kept_settings(chosen), scale=self.features.scale)
            if self.features != standard:
                raise InputError(
                    f"{self.name} picks its own columns, so it takes features=standard only."
                )
            return True
        is_default = chosen.name == "standard" and "_features_" not in self.settings.objective.keys
        if not is_default or adapter.needs_a_matrix:
            return False
        if self.table.has_columns and declares(adapter.estimator, "wants_raw_columns"):
            return adapter.estimator.wants_raw_columns(self.table.features)
        return bool(self.table.item_shape)

    @cached_property
    def _penalty_setting(self) -> str | None:
        """Return the name of the estimator's penalty, such as `C`, that `l2` sets, or else None."""
        objective = self.settings.objective
        if "l2" not in {*objective.keys, *grid_keys(objective.keys.get("grid"))}:
            return None
        if objective.instance is not None:
            return adapter_class(type(objective.instance)).penalty_setting
        return adapter_class(locate(objective.target)).penalty_setting if objective.target else None

    def _l2_to_match(self, point: Keys) -> float | None:
        """Return the `l2` from which the estimator's own penalty is to be set, or else None."""
        keys = self.settings.objective.keys | point
        if not self._penalty_setting or "l2" not in keys:
            return None
        if "l2" not in point and keys.get(self._penalty_setting) is not None:
            return None
        check_number("objective.l2", keys["l2"], zero=True)
        return float(keys["l2"])

    def _target_for(
        self, adapter: Adapter, target: Target, weights: Floats | None
    ) -> tuple[Target, Floats | None]:
        """Return the target and weights that an estimator is fitted to.

        At a horizon, a survival model gets the full times, and other models two weighted classes.
        """
        has_horizon = isinstance(target, CensoredTarget) and target.horizon is not None
        if not has_horizon or adapter.takes_a_horizon:
            return target, weights
        assert isinstance(target, CensoredTarget)
        classes, class_weights = target.as_classes(weights)
        if adapter.is_survival_model or adapter.refusal(classes):
            return replace(target, horizon=None), weights
        if not adapter.takes_weights:
            raise Refusal(f"{self.name} takes no sample weights, which a horizon needs; remove it.")
        assert class_weights is not None
        return classes, with_mean_one(class_weights)


def fit_estimator(
    adapter: Adapter,
    X: Matrix,
    target: Target,
    weights: Floats | None,
    relations: Relations | None = None,
) -> Fit:
    """Fit an adapter's estimator, and note its time, its convergence and its warnings."""
    rows = adapter.as_input(X)
    # Adapters address each argument themselves, whatever the caller's own setting.
    unrouted = config_context(enable_metadata_routing=False)
    with unrouted, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # `objective.C` is our own setting, so its users cannot act on this advice.
        warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)
        # scikit-learn 1.8 says this of its own way to ask for no penalty, C=inf.
        warnings.filterwarnings("ignore", "Setting penalty=None will ignore")
        if relations and not relations.are_independent:
            adapter.split_by(relations, target, weights)
        start = working_seconds()
        adapter.fit(rows, target, weights)
        seconds = max(working_seconds() - start, 0.0)
    cautions = []
    for warning in caught:
        text = " ".join(str(warning.message).split())
        if issubclass(warning.category, CautionWarning):
            cautions.append(Caution(text))
        elif not issubclass(warning.category, ConvergenceWarning):
            cautions.append(Caution(text, "library"))
    return Fit(
        scorer_for(adapter, X), seconds, adapter.converged(caught), [*dict.fromkeys(cautions)]
    )


def _built_features(chosen: Component, seed: int) -> Features:
    if chosen.target is None:
        return call_checked("features", Features, **chosen.options)
    own = {key: value for key, value in chosen.keys.items() if key not in _BEFORE_A_TRANSFORMER}
    transformer = replace(chosen, keys=own).build()
    if not hasattr(transformer, "transform"):
        raise InputError(f"features must be a transformer, but {chosen.target} has no transform.")
    Adapter(transformer).seed(seed)
    by_name = selects_by_name(transformer)
    return Features(**_kept_settings(chosen), transformer=transformer, by_name=by_name)


def _kept_settings(chosen: Component) -> Keys:
    return {key: chosen.keys[key] for key in _BEFORE_A_TRANSFORMER if key in chosen.keys}


def _without_l2(keys: Keys) -> Keys:
    return {key: value for key, value in keys.items() if key != "l2"}
