"""Scores made elsewhere, as runs that fit nothing."""

import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from aucopt.core.arrays import Indices
from aucopt.core.digests import digest
from aucopt.data.datasets.scores import ScoredTable
from aucopt.data.splits import require_pairs
from aucopt.data.table import Table
from aucopt.metrics.builtin import AUC
from aucopt.metrics.scored import Scores
from aucopt.records.identity import library_versions
from aucopt.records.record import Data, Record, SplitFacts
from aucopt.records.requests import Judging
from aucopt.records.run import Run
from aucopt.records.scores import scores_bytes, scores_table
from aucopt.running import measuring


def runs_from(
    scored: ScoredTable, n_train: int | None, command: str, judging: Judging
) -> Iterator[Run]:
    """Without training rows, a split trained on the table's other rows, or on `n_train`."""
    lines, table = scored.lines, scored.table
    distinct = np.flatnonzero(~lines["row"].duplicated())
    facts = table.summary(distinct) | {"origin": "scores made elsewhere", "notes": []}
    facts["units"] = table.units_among(distinct)
    data = msgspec.convert(facts, Data)
    fingerprint = _fingerprint(table, distinct[np.argsort(table.rows[distinct])])
    versions = {
        name: _hash(own["score"].to_numpy(float)) for name, own in lines.groupby("objective")
    }
    for (seed, fold), split in lines.groupby(["seed", "fold"]):
        sides = [np.unique(split["row"][split["part"] == part]) for part in ("train", "test")]
        others = len(sides[0]) or (len(distinct) - len(sides[1]) if n_train is None else n_train)
        for method, own in split.groupby("objective", sort=False):
            config = _config(str(method), scored.name, int(seed), int(fold), judging)
            parts = _parts(table, own, f"{method} on {scored.name}, seed {seed}")
            n_scored = len(parts["train"].rows) if "train" in parts else 0
            record = Record(
                id=digest([config, fingerprint, versions[method]]),
                status="ok",
                objective=str(method),
                dataset=scored.name,
                seed=int(seed),
                fold=config["split"]["fold"],
                fit_seconds=0.0,
                no_model_reason=f"{method} was fitted elsewhere.",
                data=data,
                split=SplitFacts(_hash(sides[0]), _hash(sides[1]), others, len(sides[1]), n_scored),
                config=config,
                command=command,
                data_fingerprint=fingerprint,
                code_hash=versions[method],
                versions=library_versions(),
            )
            measuring.measure(record, parts, AUC, judging.max_fpr)
            record.add_cautions(measuring.reversed_score(str(method), parts["test"]))
            files = {"scores.csv": scores_bytes(parts, "csv")}
            record.note_files(files)
            yield Run(record, record.created, None, files)


def _fingerprint(table: Table, rows: Indices) -> str:
    """Of all that is known of the rows, so that no scores meet others under other weights."""
    facts = scores_table({"all": measuring.scored(table, rows, np.zeros(len(rows)))}).to_pandas()
    return _hash(pd.util.hash_pandas_object(facts, index=False).to_numpy())


def _hash(values: np.ndarray) -> str:
    return hashlib.sha256(values.tobytes()).hexdigest()[:16]


def _parts(table: Table, lines: pd.DataFrame, name: str) -> dict[str, Scores]:
    parts = {}
    for part in ("train", "test"):
        rows = lines.index[lines["part"] == part].to_numpy()
        if len(rows):
            require_pairs(table, rows, f"The {part} rows of {name}")
            parts[part] = measuring.scored(table, rows, table.scores["score"][rows])
    return parts


def _config(method: str, dataset: str, seed: int, fold: int, judging: Judging) -> dict[str, Any]:
    return {
        "objective": {"name": method, "existing_score": True, "made_elsewhere": True},
        "dataset": {"name": dataset},
        "split": {"name": "given", "fold": fold if fold >= 0 else None},
        "features": {"name": "standard"},
        "metric": {"name": "auc", "max_fpr": judging.max_fpr},
        "seed": seed,
        "study": "scores",
        "baseline": judging.baseline,
        "tune": False,
        "tuning": {},
    }
