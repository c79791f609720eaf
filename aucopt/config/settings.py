"""The checked settings of one run."""

from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aucopt.config.building import Keys
from aucopt.config.component import Component
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, check_choice, check_flag, check_integer, check_number
from aucopt.core.files import folder_name
from aucopt.data.limits import check_folds
from aucopt.metrics.choice import keys_of_object, listed_metrics, metric_of, shared_options
from aucopt.metrics.metric import Metric
from aucopt.records.requests import Judging

if TYPE_CHECKING:
    from aucopt.data.table import Table

GROUPS = ("objective", "dataset", "split", "features", "metric")
# These say where a run goes and how it is judged. Every other setting is part of its identity.
_NOT_IDENTITY = ("study", "results_dir", "baseline", "margin", "also", "overwrite", "histogram")


@dataclass(frozen=True)
class Budget:
    """Any limit on the settings that tuning tries, and its folds, which also serve calibration."""

    candidates: int | None
    folds: int


@dataclass(frozen=True)
class Settings:
    """All the settings of one job or run. ``conf/config.yaml`` says what each means."""

    objective: Component
    dataset: Component
    split: Component
    features: Component
    seed: int
    study: str
    results_dir: str
    baseline: str
    overwrite: bool
    histogram: bool
    tune: bool
    tuning: Budget
    metric: Component
    margin: float
    also: Any
    review: bool | None
    trace_auc: bool
    scores_format: str
    scores_rows: str
    # The study's folder, if it was given whole, as it is from Python.
    folder: Path | None = None
    # The settings of a sweep that this job does not have, and that some other job must have.
    optional: Keys = field(default_factory=dict)
    # The swept settings of the job, by which a command names it if it fails.
    job_name: str = ""

    def __post_init__(self) -> None:
        check_integer("seed", self.seed, 0)
        if self.seed >= 2**32:
            raise InputError("seed must be below 2**32.")
        if self.tuning.candidates is not None:
            check_integer("tuning.candidates", self.tuning.candidates, 1)
        check_integer("tuning.folds", self.tuning.folds, 2)
        if "n_splits" in self.split.keys and self.split.instance is None:
            check_integer("split.n_splits", self.split.keys["n_splits"], 2)
            check_folds("split.n_splits", self.split.keys["n_splits"], 1)
        check_folds("tuning.folds", self.tuning.folds, 1)
        for key in ("overwrite", "histogram", "tune", "trace_auc"):
            check_flag(key, getattr(self, key))
        check_flag("review", self.review or False)
        check_number("margin", self.margin, below=1)
        check_choice("scores_format", self.scores_format, ("csv", "parquet"))
        check_choice("scores_rows", self.scores_rows, ("all", "test"))

    @property
    def study_folder(self) -> Path:
        return self.folder or Path(self.results_dir).expanduser() / folder_name(self.study)

    @cached_property
    def judge(self) -> Metric:
        """Return the metric that drives tuning and the tests."""
        return self.metric.instance or metric_of(self.metric.keys)

    @cached_property
    def further_metrics(self) -> list[Metric]:
        """Return the further metrics, named in `also`, that are reported but tune nothing."""
        return listed_metrics(self.also, self.metric.keys)

    @property
    def judging(self) -> Judging:
        """Return how the study is to be judged: its baseline, metrics and margin."""
        keys = self.metric.stored
        if self.metric.instance:
            keys = shared_options(self.metric.keys) | keys_of_object(self.judge)
        also = None if self.also is None else [*map(keys_of_object, self.further_metrics)]
        return Judging(self.baseline, keys, float(self.margin), also=also)

    @property
    def wants_default_methods(self) -> bool:
        """Tell whether the objective is the placeholder for a table's default methods."""
        return "_by_method_" in self.objective.keys

    @property
    def fits_nothing(self) -> bool:
        """Tell whether the job is ``objective=none``, which only compares existing scores."""
        return self.objective.keys.get("_target_", "") is None and not self.wants_default_methods

    @property
    def is_existing_score(self) -> bool:
        """Tell whether the run takes scores that exist already, and fits nothing."""
        return bool(self.objective.keys.get("existing_score"))

    @property
    def has_given_folds(self) -> bool:
        """Tell whether the split names a fold column or splitter whose folds are not yet made."""
        return self.split.instance is None and bool({"splitter", "column"} & self.split.keys.keys())

    @property
    def fold(self) -> int | None:
        """Return the number of the run's fold, or None unless the split names a single fold."""
        fold = self.split.keys.get("fold")
        return fold if isinstance(fold, int) else None

    @property
    def version(self) -> str | None:
        """Return the `version` by which a user lets runs of their own code be reused, or None."""
        version = self.objective.keys.get("version")
        return None if version is None else str(version)

    @property
    def code(self) -> list[Component]:
        """Return the groups of settings whose code can change a fit, and so decides its reuse.

        Those are the objective, split and features, and the metric if it drives tuning.
        """
        parts = [self.objective, self.split, self.features]
        return [*parts, self.metric] if self.tune else parts

    @property
    def may_be_reused(self) -> bool:
        """Tell whether a stored run can be trusted: it has no user code, or a user's `version`."""
        return self.version is not None or all(part.libraries is not None for part in self.code)

    def inspect_code(self) -> None:
        """Cache the library versions and the hash of the user's code, before workers get them.

        A worker gets that code without its module, so it would find others, and its runs would seem
        to come from another version.
        """
        for part in self.code:
            part.versions, part.source  # noqa: B018 (both are cached)

    def is_reviewed_on(self, table: "Table") -> bool:
        """Tell whether to report calibration, score stability and column contributions here.

        The setting `review` decides. If that is not set, the table does.
        """
        return table.asks_for_review if self.review is None else self.review

    def each_fold(self) -> list["Settings"]:
        """Return these settings once for each fold if ``fold=all``, and otherwise just once.

        If nothing is to be fitted, a holdout or no split gives way to testing on all rows.
        """
        if self.fits_nothing and self.split.name in ("holdout", "none"):
            keys = {"_target_": "aucopt.AllTest", "name": "all rows"}
            return [replace(self, split=Component("split", keys), seed=0)]
        if self.split.keys.get("fold") != "all":
            return [self]
        folds = range(self.split.keys["n_splits"])
        return [replace(self, split=self.split.with_keys(fold=fold)) for fold in folds]

    def for_existing_score(self, column: str) -> "Settings":
        """Return the settings of a run that takes its scores from a column, and fits nothing."""
        objective = Component("objective", {"name": column, "existing_score": True})
        features = Component("features", {"name": "standard", "max_categories": 200})
        return replace(self, objective=objective, features=features, tune=False, trace_auc=False)

    def config(self) -> Keys:
        """Return the settings as the plain values that a record stores."""
        values = {key: getattr(self, key) for key in KEYS}
        groups = {group: values[group].stored for group in GROUPS}
        return values | groups | {"tuning": asdict(self.tuning), "also": self.judging.also}

    def run_key(self) -> str:
        """Return a hash that is equal for runs with equal settings."""
        return digest(self.config())

    def split_key(self) -> str:
        """Return a hash that is equal for runs on the same split of the same table."""
        return digest([self.dataset.key, self.split.key, self.seed])

    def identity(self) -> Keys:
        """Return the settings that may change what a run stores. The table's paths do not."""
        config = _without(self.config(), *_NOT_IDENTITY)
        config["dataset"] = _without(config["dataset"], "path", "test_path")
        if not self.tune:
            config["objective"] = _without(config["objective"], "grid")
            config["tuning"] = _without(config["tuning"], "candidates")
            if self.scores_rows == "all":  # Then any metric can be had from the stored scores.
                del config["metric"]
        return config


# The settings that a user can give by name.
KEYS = [f.name for f in fields(Settings) if f.name not in ("folder", "optional", "job_name")]


def _without(keys: Keys, *names: str) -> Keys:
    return {key: value for key, value in keys.items() if key not in names}
