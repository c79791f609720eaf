"""Runs that fit nothing, and take their scores from a table's column or the user's DataFrame."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import msgspec
import numpy as np
from scipy.special import expit

from aucopt.config.component import Component
from aucopt.config.settings import Settings
from aucopt.core.arrays import Floats, Indices
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.data.datasets.scores import PARTS, ScoredTable, Sides
from aucopt.data.splits.split import Split, require_pairs
from aucopt.data.table import Table
from aucopt.metrics.scored import Scores
from aucopt.records.identity import library_versions
from aucopt.records.record import Data, Record, Review, SplitFacts
from aucopt.records.reviews import review
from aucopt.records.run import Run
from aucopt.running import measuring
from aucopt.running.calibration import TRAINING_ROWS, platt, undo_thinning
from aucopt.running.cautions import direction_cautions
from aucopt.running.result import Result


def take_column(result: Result, table: Table, split: Split) -> None:
    """Fill a run's result with the scores in an existing column of the table, in place of a fit's.

    Rows with no score are left out. It raises if the other rows make no pair.
    """
    record, parts = result.record, result.parts
    column, values = record.objective, table.scores[record.objective]
    sides = {}
    for name, rows in zip(PARTS, (split.train, split.test), strict=True):
        known = rows[~np.isnan(values[rows])]
        if table.pairs_among(known).exist:
            sides[name] = known, values[known]
    if not sides:
        raise InputError(f"The score {column!r} is missing for a whole class, or in every pair.")
    _take_scores(result, table, sides)
    record.is_random = False
    if result.wants_stability and len(parts) == 2:
        train, test, untested = values[split.train], values[split.test], values[split.untested]
        record.stability = measuring.stability(table, split, train, test, untested)
    if result.is_reviewed and "test" in parts and table.target.kind.has_probabilities:
        record.review = _review(table, split, column, parts.get("train"), parts["test"])


def _take_scores(result: Result, table: Table, sides: Sides) -> None:
    record, parts = result.record, result.parts
    for name, (rows, scores) in sides.items():
        parts[name] = measuring.scored(table, rows, scores)
    record.fit_seconds, record.converged = 0.0, True
    record.no_model_reason = f"{record.objective} is an existing score."
    record.split.n_train_scored = len(parts["train"].rows) if "train" in parts else 0
    record.add_cautions(direction_cautions(record.objective, [*parts.values()][-1]))


def _review(
    table: Table, split: Split, column: str, train: Scores | None, test: Scores
) -> Review | None:
    """Return how well an existing score, read as a probability, matches the test outcomes.

    A score that is no probability is calibrated on the training rows, or gives None if there are
    none.
    """
    if to_probability := own_probabilities(table.scores[column]):
        return review(test, to_probability(test.scores), "nothing: it is a probability already")
    if train is None:
        return None
    train = train.as_classes()
    fitted = platt(train.target.positive, train.scores, train.weights, TRAINING_ROWS)
    fitted = undo_thinning(fitted, split, table)
    probabilities = expit(fitted["slope"] * test.scores + fitted["offset"])
    return review(test, probabilities, fitted["fitted_on"])


def own_probabilities(existing: Floats) -> Callable[[Floats], Floats] | None:
    """Return a function from a score column to probabilities, or None if it does not hold any.

    A score for which lower is riskier was negated when it was loaded.
    """
    known = existing[~np.isnan(existing)]
    if np.isin(known, (-1, 0, 1)).all():
        return None
    if known.min() >= 0 and known.max() <= 1:
        return np.asarray
    if known.min() >= -1 and known.max() <= 0:
        return lambda scores: 1 + scores
    return None


def runs_from(scored: ScoredTable, n_train: int | None, settings: Settings) -> Iterator[Run]:
    """Yield a run for each method and split of the scores that `compare_scores` was given.

    A split that lists no training rows trained on `n_train` rows, or else on all the other rows.
    """
    table = scored.table
    distinct = np.unique(table.rows, return_index=True)[1]
    facts = table.summary(distinct) | {"origin": "scores made elsewhere", "notes": []}
    data = msgspec.convert(facts | {"units": table.units_among(distinct)}, Data)
    fingerprint = _fingerprint(table, distinct)
    versions = {method: _hash_of_scores(scored, method) for method in scored.methods}
    for (seed, fold), methods in scored.splits.items():
        train, test = (_rows_in(methods.values(), part, len(table.rows)) for part in PARTS)
        require_pairs(table, test, f"The test rows of {scored.name}, seed {seed}")
        n_trained = len(train) or n_train or len(distinct) - len(test)
        train_id, test_id = _hash(np.sort(table.rows[train])), _hash(np.sort(table.rows[test]))
        for method, sides in methods.items():
            if "train" in sides:
                require_pairs(table, sides["train"][0], f"The train rows of {method}, seed {seed}")
            own = _settings_of(settings, scored.name, method, seed, fold)
            record = Record(
                id=digest([own.identity(), fingerprint, versions[method]]),
                status="ok",
                objective=method,
                dataset=scored.name,
                seed=seed,
                fold=own.fold,
                data=data,
                split=SplitFacts(train_id, test_id, n_trained, len(test)),
                config=own.config(),
                command="aucopt.compare_scores(frame)",
                data_fingerprint=fingerprint,
                code_hash=versions[method],
                versions=library_versions(),
            )
            result = Result(record)
            _take_scores(result, table, sides)
            measuring.measure(result, own)
            record.note_files(result.files)
            yield Run(record, record.created, None, result.files)


def _settings_of(settings: Settings, dataset: str, method: str, seed: int, fold: int) -> Settings:
    own = settings.for_existing_score(method)
    return replace(
        own,
        objective=own.objective.with_keys(made_elsewhere=True),
        dataset=Component("dataset", {"name": dataset}),
        split=Component("split", {"name": "given", "fold": fold if fold >= 0 else None}),
        seed=seed,
    )


def _fingerprint(table: Table, rows: Indices) -> str:
    """Hash some rows with their targets, weights and groups, so only like scores are compared."""
    known = measuring.scored(table, rows, np.empty(0))
    arrays = [*known.target.columns().values(), *vars(known).values()]
    return _hash(*(array for array in arrays if isinstance(array, np.ndarray)))


def _hash_of_scores(scored: ScoredTable, method: str) -> str:
    sides = [side for methods in scored.splits.values() for side in methods[method].values()]
    return _hash(*(scores for _, scores in sides))


def _rows_in(methods: Iterable[Sides], part: str, n_rows: int) -> Indices:
    """Return the indices of the "train" or "test" rows to which any method gave a score."""
    is_scored = np.zeros(n_rows, bool)
    for sides in methods:
        if part in sides:
            is_scored[sides[part][0]] = True
    return np.flatnonzero(is_scored)


def _hash(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]
