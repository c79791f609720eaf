"""From each earlier format of ``run.json`` to the next."""

from typing import Any

from aucopt.core.moved import current_path
from aucopt.core.privacy import file_of
from aucopt.core.versioned import Migrations
from aucopt.records.grid_edges import at_edge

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


def _from_version_1(stored: dict[str, Any]) -> None:
    config = stored["config"]
    config["metric"] = {"name": "auc", "max_fpr": 0.1}
    if config["objective"].get("_target_") == "aucopt.AUCSearch":
        config["objective"].setdefault("l2", 0.0)
    if tuning := stored["tuning"]:
        tried = [candidate["settings"] for candidate in tuning["candidates"]]
        tuning |= {"at_edge": at_edge(tuning["chosen"], tried), "grid_size": len(tried)}


def _from_version_2(stored: dict[str, Any]) -> None:
    config = stored["config"]
    if "_target_" in config["dataset"]:
        config["dataset"]["_target_"] = current_path(config["dataset"]["_target_"])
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


MIGRATIONS: Migrations = {1: _from_version_1, 2: _from_version_2, 3: _from_version_3}
