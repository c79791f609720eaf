"""One method on one table: its features, and its estimator at any point of its grid."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.config.component import Component
from aucopt.config.settings import Settings
from aucopt.core.arrays import Floats, Indices, Matrix
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, Refusal, call_checked, check_number, listing
from aucopt.core.grids import candidates
from aucopt.core.importing import locate
from aucopt.data.features.encoding import Encoding
from aucopt.data.features.learning import Features
from aucopt.data.splits import Split, inner_folds
from aucopt.data.table import Table
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.choice import adapter_class, adapter_for
from aucopt.estimators.adapters.many import for_many
from aucopt.estimators.pipelines import selects_by_name
from aucopt.metrics.inputs import with_mean_one
from aucopt.models.training_spread import Spread, column_spreads
from aucopt.pairs.many import ManyTarget
from aucopt.pairs.target import CensoredTarget, Target
from aucopt.running.cache import Cache
from aucopt.running.fitting import Fit, fit_estimator

# What still applies beside a transformer of the user's.
_BEFORE_A_TRANSFORMER = ("max_categories", "min_count")


@dataclass(frozen=True)
class Encoded:
    encoding: Encoding
    train: Matrix
    test: Matrix | None

    @property
    def cells(self) -> int:
        return self.train.size + (0 if self.test is None else self.test.size)


class Trainer:
    def __init__(self, settings: Settings, table: Table, cache: Cache) -> None:
        self.settings, self.table, self._cache = settings, table, cache
        self.name = settings.objective.name
        # Whether another seed could give another result on the same rows.
        self.uses_seed = False
        chosen = self._chosen_features()
        self.features = self._features(chosen)
        if not self.features.by_name and selects_by_name(self.adapter({}).estimator):
            if self.features != Features(**_kept(chosen), scale=self.features.scale):
                raise InputError(
                    f"{self.name} picks its own columns, so it takes features=standard only."
                )
            self.features = replace(self.features, by_name=True)
        is_default = chosen.name == "standard" and "_features_" not in settings.objective.keys
        if table.item_shape and is_default and not self.adapter({}).needs_a_matrix:
            self.features = replace(self.features, by_name=True)
        seed = settings.seed if self.uses_seed else None
        self._features_key = digest([chosen.key, self.features.by_name, seed])

    def _chosen_features(self) -> Component:
        """An objective may bring features of its own, which replace the run's."""
        objective, general = self.settings.objective, self.settings.features
        if "_features_" not in objective.keys:
            return general
        return Component("features", objective.keys["_features_"], token=objective.token)

    def _features(self, chosen: Component) -> Features:
        if chosen.target is None:
            return call_checked("features", Features, **chosen.options)
        own = {k: v for k, v in chosen.keys.items() if k not in _BEFORE_A_TRANSFORMER}
        transformer = replace(chosen, keys=own).build()
        if not hasattr(transformer, "transform"):
            raise InputError(
                f"features must be a transformer, but {chosen.target} has no transform."
            )
        Adapter(transformer).seed(self.settings.seed)
        self.uses_seed = True
        by_name = selects_by_name(transformer)
        return Features(**_kept(chosen), transformer=transformer, by_name=by_name)

    @cached_property
    def penalty_setting(self) -> str | None:
        """Set if the objective's `l2` is for its adapter, and not for its estimator."""
        keys = self.settings.objective.keys
        if "l2" not in keys or not keys.get("_target_"):
            return None
        return adapter_class(locate(keys["_target_"])).penalty_setting

    def adapter(self, point: Keys) -> Adapter:
        """Of a new estimator, at that point of its grid."""
        objective = self.settings.objective
        if self.penalty_setting:
            objective = replace(
                objective, keys={k: v for k, v in objective.keys.items() if k != "l2"}
            )
            point = {key: value for key, value in point.items() if key != "l2"}
        adapter = adapter_for(objective.build(point), objective.keys.get("_adapter_"))
        if not adapter.gives_scores:
            raise InputError(
                f"{objective.target} gives no scores to rank. An objective is a classifier with "
                "decision_function or predict_proba, or a regressor or ranker with predict."
            )
        target = self.table.target
        adapter = adapter.for_kind(target.kind, is_named=objective.instance is None)
        if isinstance(target, ManyTarget):
            adapter = for_many(adapter, target, bool(objective.keys.get("_each_")))
        if reason := adapter.refusal(self._as_fitted(adapter, target, None)[0]):
            usual = listing(name for name in defaults.compared(target.kind) if name != self.name)
            raise Refusal(
                f"{self.name} {reason}, and does not fit this study of {target.kind}. Those that "
                f"do include {usual}."
            )
        return adapter

    def _as_fitted(
        self, adapter: Adapter, target: Target, weights: Floats | None
    ) -> tuple[Target, Floats | None]:
        """At a horizon, a survival model gets the full times, and others two weighted classes."""
        if not isinstance(target, CensoredTarget) or target.horizon is None:
            return target, weights
        if adapter.takes_a_horizon:
            return target, weights
        classes, mass = target.as_classes(weights)
        if adapter.is_survival_model or adapter.refusal(classes):
            return replace(target, horizon=None), weights
        if not adapter.takes_weights:
            raise Refusal(f"{self.name} takes no sample weights, which a horizon needs; remove it.")
        assert mass is not None
        return classes, with_mean_one(mass)

    @property
    def points(self) -> list[Keys]:
        """Those of its grid that tuning tries; none if it is not tuned."""
        grid = self.settings.objective.keys.get("grid")
        return (
            candidates(grid, self.settings.tuning.candidates) if self.settings.tune and grid else []
        )

    def check(self) -> None:
        """Refuse the method if it cannot do all that the table asks."""
        if self.table.item_shape and self.features.bends_columns:
            raise Refusal(f"{self.name} needs splines, quantiles or bins, which are for columns.")
        if self.table.is_sparse and self.features.bends_columns:
            raise Refusal(
                f"{self.name} needs splines, quantiles or bins, which would make this sparse "
                "table dense. Use features=standard, or give the table as an array or a CSV file."
            )
        if self.table.directions and self.features.mixes_columns:
            raise Refusal(
                f"{self.name} has a kernel, a transformer or raw columns, so "
                "dataset.increasing and decreasing cannot hold. Use features=standard, none, "
                "quantile, splines or binned."
            )
        for adapter in map(self.adapter, self.points or [{}]):
            if self.table.weights is not None and not adapter.takes_weights:
                raise Refusal(
                    f"{self.name} takes no sample weights; remove dataset.weight or this method."
                )
            if self.table.directions and not adapter.takes_directions:
                raise Refusal(
                    f"{self.name} cannot keep its score monotone, as dataset.increasing and "
                    "dataset.decreasing ask. Those that can: logistic, boosting, lightgbm, "
                    "ridge, cox, partial_auc, average_precision and the pairwise objectives."
                )

    def encoded(self, split: Split, key: Any) -> Encoded:
        """`key` names the rows within the cache's current split."""

        def encode() -> Encoded:
            encoding, train = self.features.fit_transform(self.table, split.train)
            test = (
                encoding.transform(self.table.features_of(split.test)) if len(split.test) else None
            )
            return Encoded(encoding, train, test)

        return self._cache.keep((self._features_key, key), encode, lambda made: made.cells)

    def spreads(self, train: Indices, weights: Floats | None) -> list[Spread]:
        """Of the columns among the split's training rows."""
        features = self.table.features
        return self._cache.keep("spreads", lambda: column_spreads(features, train, weights))

    def inner_folds(self, train: Indices, seed: int) -> list[Split]:
        return inner_folds(self.table, train, self.settings.tuning.folds, seed)

    def encoded_fold(self, fold: Split) -> Encoded:
        return self.encoded(fold, (fold.train.tobytes(), fold.test.tobytes()))

    def fit(self, point: Keys, rows: Indices, encoded: Encoded) -> Fit:
        adapter = self.adapter(point)
        unset = (self.settings.objective.stored | point).get("random_state") is None
        adapter.seed(self.settings.seed, replace_own=unset)
        self.uses_seed |= adapter.is_random(encoded.train.shape)
        target, weights = self.table.target.take(rows), self.table.fit_weights_of(rows)
        target, weights = self._as_fitted(adapter, target, weights)
        keys = self.settings.objective.keys | point
        if self.penalty_setting and keys.get(self.penalty_setting) is None:
            check_number("objective.l2", keys["l2"], zero=True)
            adapter.match_penalty(keys["l2"], target, weights)
        if self.table.directions and encoded.encoding.signs().any():
            adapter.constrain(encoded.encoding.signs())
        return fit_estimator(adapter, encoded.train, target, weights)


def _kept(chosen: Component) -> Keys:
    return {key: chosen.keys[key] for key in _BEFORE_A_TRANSFORMER if key in chosen.keys}
