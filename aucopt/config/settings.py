"""The checked settings of one run, the same from the command line and from Python."""

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from aucopt.core.errors import (
    InputError,
    check_choice,
    check_flag,
    check_integer,
    check_keys,
    check_number,
)
from aucopt.core.files import folder_name
from aucopt.core.moved import current_path
from aucopt.metrics.choice import metric_label, metric_of
from aucopt.records.requests import Judging

Group = dict[str, Any]
GROUPS = ("objective", "dataset", "split", "features", "metric")
# A group given as a Python object keeps it under these keys, which are never stored.
OBJECT, CODE = "_object_", "_code_"
FILE_LOADER = "aucopt.data.datasets.files.load_file"

# Settings that format version 1 lacked are left out while they have their default, so that old
# and new runs of one thing match, and a user's own dataset function is not handed them.
_COLUMN_OPTIONS = ("scores", "increasing", "decreasing", "special", "segment", "period")
_IMPLIED: dict[str, Group] = {
    "dataset": dict.fromkeys(_COLUMN_OPTIONS),
    "features": {"min_count": 6},
    FILE_LOADER: {
        "header": None,
        "skiprows": 0,
        "skipfooter": 0,
        "quoting": None,
        "keep_default_na": True,
    },
    "aucopt.data.splits.ByTime": {"at": None},
}


@dataclass(frozen=True)
class Settings:
    objective: Group
    dataset: Group
    split: Group
    features: Group
    seed: int
    study: str
    results_dir: str
    baseline: str
    overwrite: bool
    histogram: bool
    tune: bool
    tuning: Group
    metric: Group = field(default_factory=lambda: {"name": "auc", "max_fpr": 0.1})
    margin: float = 0.005
    review: bool | None = None
    trace_auc: bool = False
    scores_format: str = "csv"
    scores_rows: str = "all"
    # Set from Python, where the folder is given whole.
    folder: Path | None = None

    @classmethod
    def checked(cls, values: dict[str, Any], folder: Path | None = None) -> "Settings":
        check_keys("", values, KEYS)
        values = {key: dict(v) if isinstance(v, dict) else v for key, v in values.items()}
        for key in ("study", "results_dir", "baseline"):
            if values[key] in (None, "") or isinstance(values[key], list | dict):
                raise InputError(f"{key} must be a name, not {values[key]!r}.")
            values[key] = str(values[key])
        for penalty in ("l2", "l1", "C"):  # So that l2=1 and l2=1.0 are the same run.
            if type(values["objective"].get(penalty)) is int:
                values["objective"][penalty] = float(values["objective"][penalty])
        dataset = values["dataset"]
        if isinstance(dataset.get("_target_"), str):
            dataset["_target_"] = current_path(dataset["_target_"])
        if dataset.get("_target_") == FILE_LOADER and dataset.get("positive") is not None:
            dataset["positive"] = str(dataset["positive"])  # As text, 250.1 is not 250.10.
        for name in GROUPS[:4]:
            implied = _IMPLIED.get(name, {}) | _IMPLIED.get(values[name].get("_target_"), {})
            values[name] = {
                key: value
                for key, value in values[name].items()
                if key not in implied or (implied[key] if value == [] else value) != implied[key]
            }
        settings = cls(**values, folder=folder)
        settings._check()
        return settings

    def _check(self) -> None:
        check_keys("tuning.", self.tuning, ["candidates", "folds"])
        metric_of(self.metric)
        check_integer("seed", self.seed, 0)
        if self.seed >= 2**32:
            raise InputError("seed must be below 2**32.")
        check_integer("tuning.candidates", self.tuning["candidates"], 1)
        check_integer("tuning.folds", self.tuning["folds"], 2)
        if "n_splits" in self.split:
            check_integer("split.n_splits", self.split["n_splits"], 2)
        for key in ("overwrite", "histogram", "tune", "trace_auc"):
            check_flag(key, getattr(self, key))
        check_flag("review", self.review or False)
        check_number("margin", self.margin, below=1)
        check_choice("scores_format", self.scores_format, ("csv", "parquet"))
        check_choice("scores_rows", self.scores_rows, ("all", "test"))

    @property
    def study_folder(self) -> Path:
        return self.folder or Path(self.results_dir).expanduser() / folder_name(self.study)

    @property
    def judging(self) -> Judging:
        name, max_fpr = self.metric["name"], float(self.metric["max_fpr"])
        return Judging(self.baseline, name, max_fpr, float(self.margin))

    @property
    def fits_nothing(self) -> bool:
        return self.objective.get("_target_", "") is None

    @property
    def fold(self) -> int | None:
        return fold if isinstance(fold := self.split.get("fold"), int) else None

    def each_fold(self) -> list["Settings"]:
        if self.fits_nothing and self.split["name"] in ("holdout", "none"):
            return [
                replace(
                    self,
                    split={"_target_": "aucopt.data.splits.AllTest", "name": "all rows"},
                    seed=0,
                )
            ]
        if self.split.get("fold") != "all":
            return [self]
        folds = range(self.split["n_splits"])
        return [replace(self, split={**self.split, "fold": fold}) for fold in folds]

    def for_existing_score(self, column: str) -> "Settings":
        objective = {"name": column, "existing_score": True}
        features = {"name": "standard", "max_categories": 200}
        return replace(self, objective=objective, features=features, tune=False, trace_auc=False)

    def config(self) -> dict[str, Any]:
        """As a record stores them."""
        return {key: stored(getattr(self, key)) for key in KEYS}

    def that_decide_the_fit(self) -> Group:
        """Everything but where files are: the data's fingerprint stands in for its paths."""
        config, unused = self.config(), () if self.tune else ("grid",)
        return {
            "objective": {k: v for k, v in config["objective"].items() if k not in unused},
            "dataset": {
                k: v for k, v in config["dataset"].items() if k not in ("path", "test_path")
            },
            **{
                key: config[key]
                for key in ("split", "features", "seed", "review", "trace_auc", "scores_rows")
            },
            "tuning": [self.tuning, metric_label(self.metric)] if self.tune else None,
        }


KEYS = [item.name for item in fields(Settings) if item.name != "folder"]


def file_name(path: str) -> str:
    """What a dataset is called after its file."""
    return Path(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", path)).stem or "file"


def stored(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: stored(item) for key, item in value.items() if key not in (OBJECT, CODE)}


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (type(n_jobs) is not int or n_jobs == 0):
        raise InputError(
            f"n_jobs must be a number of processes, or -1 for all cores, not {n_jobs!r}."
        )
