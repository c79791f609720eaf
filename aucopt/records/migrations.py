"""Migrations from each earlier format of ``run.json`` and ``study.json`` to the next."""

import json
import re
import shlex
from typing import Any

from aucopt.core.grids import at_edge
from aucopt.core.privacy import file_of
from aucopt.core.versioned import Migrations
from aucopt.names import stable_name
from aucopt.records.identity import definition, slot

# Classes that stored settings name, and that have another name now.
_RENAMED = {"aucopt.estimators.boosting.ConcordanceBoosting": "aucopt.PairwiseBoosting"}
# Before version 5, only its words told where an error quotes a cell of the table.
_QUOTED_CELL = re.compile(r"""holds (['"]).*?\1(?= in (data )?row)""")
# What version 3 takes from an estimator's adapter: the family of its model, and whether its loss
# is the log loss.
_KNOWN_CLASSES = {
    "LogisticRegression": ("linear", True),
    "LinearSVC": ("linear", False),
    "LGBMClassifier": ("trees", True),
    "PairwiseBoosting": ("trees", False),
    "HistGradientBoostingClassifier": ("histogram trees", True),
}


# Before version 4, only its words told what kind of caution a warning was.
_KINDS_BY_WORDS = {
    "may give the answer away": "leak",
    "may be given in the wrong direction": "reversed",
    "has an AUC below 0.5": "reversed",
    "also occur in training": "overlap",
    "have rows in both train and test": "overlap",
    "is unfit for conclusions": "unsound",
    "did not converge": "unconverged",
    "independent test": "few_units",
}


def _typed(value: Any) -> str:
    """Return a value as it would be typed in a Hydra override."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    return value if value == "inf" else json.dumps(value, ensure_ascii=False)


def _command(config: dict[str, Any]) -> str:
    """Reconstruct the command line of a run in format version 1, which did not store it."""
    words = []
    for group in ("objective", "dataset", "split", "features"):
        keys = config[group]
        words.append(f"{group}={'file' if 'path' in keys else keys['name']}")
        words += [f"++{group}.{k}={_typed(v)}" for k, v in keys.items() if k != "_target_"]
    if config["tune"]:
        words += ["tune=true", *(f"tuning.{k}={v}" for k, v in config["tuning"].items())]
    words += [f"study={_typed(config['study'])}", f"seed={config['seed']}"]
    return f"python -m aucopt.run {shlex.join(words)}"


def _from_version_1(stored: dict[str, Any]) -> None:
    config = stored["config"]
    if config["dataset"].get("positive") is not None:  # A typed 1 was stored as a number.
        config["dataset"]["positive"] = str(config["dataset"]["positive"])
    stored["command"] = _command(config)
    config["metric"] = {"name": "auc", "max_fpr": 0.1}
    if config["objective"].get("_target_") == "aucopt.AUCSearch":
        config["objective"].setdefault("l2", 0.0)
    if tuning := stored["tuning"]:
        points = [candidate["settings"] for candidate in tuning["candidates"]]
        tried = [{key: [value] for key, value in point.items()} for point in points]
        tuning |= {"at_edge": at_edge(tuning["chosen"], tried), "grid_size": len(tried)}


def _from_version_2(stored: dict[str, Any]) -> None:
    config = stored["config"]
    path = str(config["objective"].get("_target_"))
    unknown = ("linear" if path.startswith("aucopt.") else None, False)
    stored["family"], stored["usual_loss"] = _KNOWN_CLASSES.get(path.rpartition(".")[2], unknown)
    stored["code_version"] = None
    if stored["status"] == "failed":  # Nothing reads these of a failed run.
        sizes = dict.fromkeys(("rows", "positives", "numeric_columns", "categorical_columns"), 0)
        roles = {"labels": ["", ""], "weighted": False, "grouped": False, "notes": []}
        stored["data"] = stored["data"] or sizes | roles
        stored["split"] = {"train_id": "", "test_id": "", "n_train": 0, "n_test": 0}


def _from_version_3(stored: dict[str, Any]) -> None:
    kinds = [
        next((kind for words, kind in _KINDS_BY_WORDS.items() if words in text), "other")
        for text in stored["warnings"]
    ]
    stored |= {"warning_kinds": kinds, "checksums": {}, "recipes": {}, "is_random": None}
    if (path := stored["config"]["dataset"].get("test_path")) and stored["data"]:
        stored["data"]["test_set"] = file_of(str(path))


def _with_stable_names(value: Any) -> Any:
    """Return a copy of stored settings or recipes in which our code has its stable names."""
    if isinstance(value, dict):
        return {key: _with_stable_names(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_stable_names(item) for item in value]
    if isinstance(value, str):
        return _RENAMED.get(value) or stable_name(value)
    return value


def _without_cells(error: str) -> str:
    if foreign := re.match(r"(\w+(Error|Exception)): ", error):
        return f"{foreign[1]}, whose message is in the run's record."
    error = re.sub(r"(?<=There is no file ').*[/\\]", "", error)
    return _QUOTED_CELL.sub("holds a value", error)


def _from_version_4(stored: dict[str, Any]) -> None:
    """Migrate a ``run.json`` from format 4, in place: stable class names, errors without cells.

    An older ``study.json`` and the plan of a stopped sweep know the run by hashes of its settings
    as they were then, so the record keeps those.
    """
    config, error = stored["config"], stored.get("error")
    stored.setdefault("former_keys", [slot(config), definition(config, stored["code_version"])])
    for group in ("objective", "dataset", "split", "features"):
        config[group] = _with_stable_names(config[group])
    stored["recipes"] = _with_stable_names(stored["recipes"])
    stored["requested"] = stored["created"]
    if any("tested under no method" in note for note in stored["data"]["notes"]):
        stored["data"]["has_missing_scores"] = True
    stored["error_without_cells"] = error and _without_cells(error)


MIGRATIONS: Migrations = {
    1: _from_version_1,
    2: _from_version_2,
    3: _from_version_3,
    4: _from_version_4,
}


def _study_from_version_1(stored: dict[str, Any]) -> None:
    named = {"name": stored["metric"], "max_fpr": stored.pop("max_fpr")}
    stored["metric"] = stored.pop("metric_keys", {}) | named
    stored.setdefault("baseline_definition", None)
    stored["also"] = None


def _study_from_version_2(stored: dict[str, Any]) -> None:
    stored |= {"objectives": [], "command": None}


STUDY_MIGRATIONS: Migrations = {1: _study_from_version_1, 2: _study_from_version_2}
