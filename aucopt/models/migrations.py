"""From each earlier format of ``model.json`` to the next."""

from typing import Any

from aucopt.core.versioned import Migrations
from aucopt.data.features.columns import former_hash
from aucopt.data.roles import ROLES


def _from_version_2(stored: dict[str, Any]) -> None:
    stored.update({"training": None, "kind": "binary", "within": None, "order": None})


def _from_version_3(stored: dict[str, Any]) -> None:
    stored |= {"softmax": False, "network": None}
    stored["encoding"]["shape"] = None
    for column in stored["encoding"]["columns"]:
        if "pooled" in column:
            column["pooled"] = [former_hash(level) for level in column["pooled"]]
    if training := stored["training"]:
        training["segments"] = {}
    # Only a model of a file noted the roles of its columns.
    dataset = stored.get("origin", {}).get("settings", {}).get("dataset", {})
    stored["roles"] = {
        name: dataset[name]
        for name, role in ROLES.items()
        if role.monitored
        and role.takes != "columns"
        and name != "positive"
        and dataset.get(name) is not None
    }


def _from_version_4(stored: dict[str, Any]) -> None:
    origin = stored.get("origin", {})
    negative, positive = stored["labels"]
    if stored["kind"] == "binary" and negative != f"not {positive}":  # That names several labels.
        stored["roles"]["negative"] = [negative]
    stored["threshold_rate"] = None
    if fpr := origin.get("settings", {}).get("split", {}).get("fpr"):
        stored["threshold_rate"] = {"rate": fpr, "negatives": origin["training_rows"]}
    for column in stored["encoding"]["columns"]:
        if column.get("seen"):
            column["seen"]["is_flag"] = False
        if "pooled" in column:
            hashes = column.pop("pooled")
            column |= {"n_pooled": len(hashes), "pooled_hashes": hashes, "shares": None}


MIGRATIONS: Migrations = {2: _from_version_2, 3: _from_version_3, 4: _from_version_4}
