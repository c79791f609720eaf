"""One method on one table: its features, and its estimator at any point of its grid."""

from dataclasses import dataclass, replace
from typing import Any

from aucopt.core.arrays import Matrix
from aucopt.core.errors import InputError, call_checked
from aucopt.data.encoding import Encoding
from aucopt.data.features import Features
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.estimators.foreign import ignores_its_seed, seeded, selects_by_name
from aucopt.records.identity import digest
from aucopt.studies.running.building import build, given
from aucopt.studies.running.fitting import Fit, fit_estimator
from aucopt.studies.running.workbench import Workbench
from aucopt.studies.settings import CODE, OBJECT, Group, Settings, stored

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
    def __init__(self, settings: Settings, table: Table, bench: Workbench) -> None:
        self.settings, self.table, self._bench = settings, table, bench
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
        if selects_by_name(self._estimator({})):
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
        self.uses_seed |= seeded(transformer, self.settings.seed, replace_own=False)
        kept = {} if OBJECT in group else _kept(group)
        return Features(**kept, transformer=transformer, by_name=selects_by_name(transformer))

    def _estimator(self, point: Group) -> Any:
        objective = self.settings.objective
        estimator = build("objective", objective, point)
        if not (hasattr(estimator, "decision_function") or hasattr(estimator, "predict_proba")):
            raise InputError(
                f"{objective['_target_']} gives no scores to rank. An objective is a classifier "
                "with decision_function or predict_proba."
            )
        return estimator

    def encoded(self, split: Split, key: Any) -> Encoded:
        """`key` names the rows within the workbench's current split."""

        def encode() -> Encoded:
            encoding, train = self.features.fit_transform(self.table, split.train)
            test = (
                encoding.transform(self.table.features_of(split.test)) if len(split.test) else None
            )
            return Encoded(encoding, train, test)

        return self._bench.keep((self._features_key, key), encode, lambda made: made.cells)

    def fit(self, point: Group, split: Split, encoded: Encoded) -> Fit:
        estimator = self._estimator(point)
        unset = {**self.settings.objective, **point}.get("random_state") is None
        if seeded(estimator, self.settings.seed, replace_own=unset):
            self.uses_seed |= not ignores_its_seed(estimator, encoded.train.shape)
        if self.table.directions and (signs := encoded.encoding.signs()).any():
            from aucopt.estimators.constraints import constrained

            estimator = constrained(estimator, signs, self.name)
        rows = split.train
        weights = self.table.weights_of(rows)
        return fit_estimator(
            estimator, self.name, encoded.train, self.table.positive[rows], weights
        )


def _kept(group: Group) -> Group:
    return {key: group[key] for key in _BEFORE_A_TRANSFORMER if key in group}
