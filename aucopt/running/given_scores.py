"""Scores made elsewhere, as runs that fit nothing: a column of the table, or a long frame."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

import msgspec
import numpy as np

from aucopt.config.component import Component
from aucopt.config.settings import Settings
from aucopt.core.arrays import Indices
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.data.datasets.scores import PARTS, ScoredTable, Sides
from aucopt.data.splits import Split, require_pairs
from aucopt.data.table import Table
from aucopt.records.identity import library_versions
from aucopt.records.record import Data, Record, SplitFacts
from aucopt.records.run import Run
from aucopt.running import calibration, measuring
from aucopt.running.measuring import Result


def _take(result: Result, table: Table, sides: Sides) -> None:
    record, parts = result.record, result.parts
    parts |= {name: measuring.scored(table, *side) for name, side in sides.items()}
    record.fit_seconds, record.converged = 0.0, True
    record.no_model_reason = f"{record.objective} is an existing score."
    record.split.n_train_scored = len(parts["train"].rows) if "train" in parts else 0
    record.add_cautions(measuring.reversed_score(record.objective, [*parts.values()][-1]))


def take_column(result: Result, table: Table, split: Split) -> None:
    record, parts = result.record, result.parts
    column, values = record.objective, table.scores[record.objective]
    known = (rows[~np.isnan(values[rows])] for rows in (split.train, split.test))
    sides = {
        name: (rows, values[rows])
        for name, rows in zip(PARTS, known, strict=True)
        if table.pairs_among(rows).exist
    }
    if not sides:
        raise InputError(f"The score {column!r} is missing for a whole class, or in every pair.")
    _take(result, table, sides)
    record.is_random = False
    if result.wants_stability and len(parts) == 2:
        every = (values[rows] for rows in (split.train, split.test, split.untested))
        record.stability = measuring.stability(table, split, *every)
    if result.is_reviewed and "test" in parts and table.target.kind.has_probabilities:
        train, test = parts.get("train"), parts["test"]
        record.review = calibration.review_existing(table, split, column, train, test)


def runs_from(scored: ScoredTable, n_train: int | None, settings: Settings) -> Iterator[Run]:
    """Without training rows, a split trained on the table's other rows, or on `n_train`."""
    table, distinct = scored.table, np.unique(scored.table.rows, return_index=True)[1]
    facts = table.summary(distinct) | {"origin": "scores made elsewhere", "notes": []}
    data = msgspec.convert(facts | {"units": table.units_among(distinct)}, Data)
    # Of all that is known of the rows, so that no scores meet others under other weights.
    known = measuring.scored(table, distinct, np.empty(0))
    arrays = [*known.target.columns().values(), *vars(known).values()]
    fingerprint = _hash(*(array for array in arrays if isinstance(array, np.ndarray)))
    versions = {
        method: _hash(
            *(side[1] for split in scored.splits.values() for side in split[method].values())
        )
        for method in scored.methods
    }
    for (seed, fold), methods in scored.splits.items():
        train, test = (_rows_in(methods.values(), part, len(table.rows)) for part in PARTS)
        require_pairs(table, test, f"The test rows of {scored.name}, seed {seed}")
        others = len(train) or (len(distinct) - len(test) if n_train is None else n_train)
        ids = [_hash(np.sort(table.rows[rows])) for rows in (train, test)]
        for method, sides in methods.items():
            if "train" in sides:
                require_pairs(table, sides["train"][0], f"The train rows of {method}, seed {seed}")
            own = settings.for_existing_score(method)
            own = replace(
                own,
                objective=own.objective.with_keys(made_elsewhere=True),
                dataset=Component("dataset", {"name": scored.name}),
                split=Component("split", {"name": "given", "fold": fold if fold >= 0 else None}),
                seed=seed,
            )
            record = Record(
                id=digest([own.identity(), fingerprint, versions[method]]),
                status="ok",
                objective=method,
                dataset=scored.name,
                seed=seed,
                fold=own.fold,
                data=data,
                split=SplitFacts(ids[0], ids[1], others, len(test)),
                config=own.config(),
                command="aucopt.compare_scores(frame)",
                data_fingerprint=fingerprint,
                code_hash=versions[method],
                versions=library_versions(),
            )
            result = Result(record)
            _take(result, table, sides)
            result.measure(own)
            record.note_files(result.files)
            yield Run(record, record.created, None, result.files)


def _rows_in(methods: Iterable[Sides], part: str, n_rows: int) -> Indices:
    is_scored = np.zeros(n_rows, bool)
    for sides in methods:
        if part in sides:
            is_scored[sides[part][0]] = True
    return np.flatnonzero(is_scored)


def _hash(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]
