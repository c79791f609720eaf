"""One method on one table: its features, and its estimator at any point of its grid."""

from dataclasses import dataclass, replace
from typing import Any

from aucopt.config.settings import CODE, OBJECT, Group, Settings, stored
from aucopt.core.arrays import Indices, Matrix
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, call_checked
from aucopt.data.features.encoding import Encoding
from aucopt.data.features.learning import Features
from aucopt.data.splits import Split, inner_folds
from aucopt.data.table import Table
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.choice import adapter_for
from aucopt.estimators.pipelines import selects_by_name
from aucopt.running.building import build, given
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
        self.name = settings.objective["name"]
        self.warnings: list[str] = []
        # Whether another seed could give another result on the same rows.
        self.uses_seed = False
        group = settings.objective.get("_features_", settings.features)
        if table.is_sparse and group is not settings.features:
            group = settings.features
            self.warnings.append(
                f"A sparse table keeps its {group['name']} features under {self.name}."
            )
        self.features = self._features(group)
        if selects_by_name(self.adapter({}).estimator):
            if self.features != replace(Features(), **_kept(group), scale=self.features.scale):
                raise InputError(
                    f"{self.name} picks its own columns, so it takes features=standard only."
                )
            self.features = replace(self.features, by_name=True)
        seed = settings.seed if self.uses_seed else None
        self._features_key = digest([stored(group), group.get(CODE), self.features.by_name, seed])

    def _features(self, group: Group) -> Features:
        if "_target_" not in group:
            options = {k: v for k, v in given(group)[1].items() if k != "name"}
            return call_checked("features", Features, **options)
        own = {k: v for k, v in group.items() if k not in _BEFORE_A_TRANSFORMER}
        transformer = build("features", group if OBJECT in group else own)
        if not hasattr(transformer, "transform"):
            raise InputError(
                f"features must be a transformer, but {group['_target_']} has no transform."
            )
        Adapter(transformer).seed(self.settings.seed)
        self.uses_seed = True
        kept = {} if OBJECT in group else _kept(group)
        return Features(**kept, transformer=transformer, by_name=selects_by_name(transformer))

    def adapter(self, point: Group) -> Adapter:
        """Of a new estimator, which can do all that the table asks."""
        objective = self.settings.objective
        adapter = adapter_for(build("objective", objective, point))
        if not adapter.gives_scores:
            raise InputError(
                f"{objective['_target_']} gives no scores to rank. An objective is a classifier "
                "with decision_function or predict_proba."
            )
        if self.table.weights is not None and not adapter.takes_weights:
            raise InputError(
                f"{self.name} takes no sample weights; remove dataset.weight or this method."
            )
        if self.table.directions and not adapter.takes_directions:
            raise InputError(
                f"{self.name} cannot keep its score monotone, as dataset.increasing and "
                "dataset.decreasing ask. Those that can: logistic, boosting, lightgbm, partial_auc "
                "and the pairwise objectives."
            )
        return adapter

    def encoded(self, split: Split, key: Any) -> Encoded:
        """`key` names the rows within the cache's current split."""

        def encode() -> Encoded:
            encoding, train = self.features.fit_transform(self.table, split.train)
            test = (
                encoding.transform(self.table.features_of(split.test)) if len(split.test) else None
            )
            return Encoded(encoding, train, test)

        return self._cache.keep((self._features_key, key), encode, lambda made: made.cells)

    def inner_folds(self, train: Indices) -> list[Split]:
        self.uses_seed |= self.table.times is None
        return inner_folds(self.table, train, self.settings.tuning["folds"], self.settings.seed)

    def encoded_fold(self, fold: Split, index: int) -> Encoded:
        return self.encoded(fold, (self.settings.seed, self.settings.tuning["folds"], index))

    def fit(self, point: Group, rows: Indices, encoded: Encoded) -> Fit:
        adapter = self.adapter(point)
        unset = {**self.settings.objective, **point}.get("random_state") is None
        adapter.seed(self.settings.seed, replace_own=unset)
        self.uses_seed |= adapter.is_random(encoded.train.shape)
        if self.table.directions and encoded.encoding.signs().any():
            adapter.constrain(encoded.encoding.signs())
        y, weights = self.table.target.take(rows).for_fitting(), self.table.fit_weights_of(rows)
        return fit_estimator(adapter, encoded.train, y, weights)


def _kept(group: Group) -> Group:
    return {key: group[key] for key in _BEFORE_A_TRANSFORMER if key in group}
