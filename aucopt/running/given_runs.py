"""Make a study's runs from the scores that `compare_scores` was given. Nothing is fitted."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from aucopt.config.component import Component
from aucopt.config.settings import Settings
from aucopt.core.arrays import Indices
from aucopt.core.cautions import Caution
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, listing
from aucopt.core.grouping import grouped
from aucopt.data.datasets.scored_table import GivenSplit, ScoredTable
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.records.identity import library_versions
from aucopt.records.record import Data, Record, SplitFacts
from aucopt.records.run import Run
from aucopt.running import measuring
from aucopt.running.cautions import direction_cautions, split_cautions
from aucopt.running.existing_scores import take_scores
from aucopt.running.result import Result
from aucopt.running.softmax_check import softmax_cautions


def runs_from(scored: ScoredTable, n_train: int | None, settings: Settings) -> Iterator[Run]:
    """Yield a run for each method and split of one dataset's scores.

    A split that lists no training rows trained on `n_train` rows, or else on all the other rows
    of the table, whose size may have to be estimated.
    """
    table = scored.table
    distinct = np.unique(table.rows, return_index=True)[1]
    facts = table.summary(distinct) | {"origin": "scores made elsewhere", "notes": []}
    data = msgspec.convert(facts | {"units": table.units_among(distinct)}, Data)
    fingerprint = _fingerprint(table, distinct)
    versions = {method: _hash_of_scores(scored, method) for method in scored.methods}
    splits, cautions = _splits_with_pairs(scored)
    by_test_set = grouped(splits, lambda split: split.rows_in("test").tobytes())
    cautions += table.doubts + softmax_cautions(scored) + _unshared_cautions(scored, by_test_set)
    n_rows = len(distinct)
    if n_train is None and not any(len(split.rows_in("train")) for split in splits):
        n_rows = _rows_of_whole_table([table.rows[same[0].rows_in("test")] for same in by_test_set])
        if n_rows > len(distinct):
            text = (
                f"By the overlap of the test sets, the table has about {n_rows:,} rows. "
                "The test over splits needs the number of training rows, so give it as n_train."
            )
            cautions.append(Caution(text))
    for same_test in by_test_set:
        test = same_test[0].rows_in("test")
        hits = table.target.take(test).n_positive
        # Runs on one test set are paired whatever their seeds, so they share one id for training.
        trained = np.unique(np.concatenate([split.rows_in("train") for split in same_test]))
        train_id, test_id = _hash(np.sort(table.rows[trained])), _hash(np.sort(table.rows[test]))
        for split in same_test:
            train = split.rows_in("train")
            n_trained = len(train) or len(trained) or n_train or n_rows - len(test)
            of_split = split_cautions(table, Split(train, test))
            for method, sides in split.methods.items():
                own = _settings_of(settings, scored, method, split)
                record = Record(
                    id=digest([own.identity(), fingerprint, versions[method]]),
                    status="ok",
                    objective=method,
                    dataset=scored.name,
                    seed=split.seed,
                    fold=own.fold,
                    data=data,
                    split=SplitFacts(train_id, test_id, n_trained, len(test), positives_test=hits),
                    config=own.config(),
                    command="aucopt.compare_scores(scores)",
                    data_fingerprint=fingerprint,
                    code_hash=versions[method],
                    versions=library_versions(),
                )
                result = Result(record)
                take_scores(result, table, sides)
                reversal = direction_cautions(method, result.parts["test"], is_column=False)
                record.add_cautions(cautions + of_split + reversal)
                measuring.measure(result, own)
                record.note_files(result.files)
                yield Run(record, record.created, None, result.files)


def _rows_of_whole_table(test_sets: list[Indices]) -> int:
    """Estimate how many rows a table has, from the rows of its test sets.

    Folds test every row equally often. Random holdouts miss some rows, and two of them are expected
    to share the product of their sizes, divided by the number of rows.
    """
    _, times_tested = np.unique(np.concatenate(test_sets), return_counts=True)
    if not np.ptp(times_tested):
        return len(times_tested)
    sizes = np.array([len(rows) for rows in test_sets], float)
    n_shared = times_tested @ (times_tested - 1.0)
    return max(round((sizes.sum() ** 2 - sizes @ sizes) / n_shared), len(times_tested))


def _lack_of_pairs(table: Table, rows: Indices) -> str | None:
    """Say what some rows lack to make a pair, as in "no positive row", or return None."""
    if table.pairs_among(rows).exist:
        return None
    lacking = table.target.take(rows).missing_side(table.weights_of(rows))
    return f"no {lacking}" + ("" if table.weights is None else " with any weight")


def _splits_with_pairs(scored: ScoredTable) -> tuple[list[GivenSplit], list[Caution]]:
    """Return the splits whose test rows make a pair, and a caution that names each other split.

    Refuse the scores if that leaves a method no split, or if training rows make no pair.
    """
    kept, faults = [], []
    for split in scored.splits:
        if lack := _lack_of_pairs(scored.table, split.rows_in("test")):
            faults.append((split, f"The test rows of {scored.name}, {split.name}, hold {lack}"))
            continue
        kept.append(split)
        for method, sides in split.methods.items():
            if "train" in sides and (lack := _lack_of_pairs(scored.table, sides["train"][0])):
                raise InputError(
                    f"The training rows of {method} in {scored.name}, {split.name}, hold {lack}. "
                    "Give all of them, or only the test rows."
                )
    measured = {method for split in kept for method in split.methods}
    for split, fault in faults:
        if not measured.issuperset(split.methods):
            raise InputError(f"{fault}, so there is no pair to rank.")
    return kept, [Caution(f"{fault}, so that split is left out.", "rows") for _, fault in faults]


def _unshared_cautions(scored: ScoredTable, by_test_set: list[list[GivenSplit]]) -> list[Caution]:
    """Return a caution for each method that has no scores for some of the test sets."""
    cautions = []
    for method in scored.methods:
        lacking = [
            splits[0].name
            for splits in by_test_set
            if not any(method in split.methods for split in splits)
        ]
        if lacking:
            text = (
                f"{method} has no scores for the test rows of {listing(lacking, 5)}. Two methods "
                "are compared only on the test sets that both have."
            )
            cautions.append(Caution(text, "rows"))
    return cautions


def _settings_of(
    settings: Settings, scored: ScoredTable, method: str, split: GivenSplit
) -> Settings:
    own = settings.for_existing_score(method)
    source = {} if scored.source is None else {"table": scored.source}
    return replace(
        own,
        objective=own.objective.with_keys(made_elsewhere=True),
        dataset=Component("dataset", {"name": scored.name, **source}),
        split=Component("split", {"name": "given", "fold": split.fold}),
        seed=split.seed,
    )


def _fingerprint(table: Table, rows: Indices) -> str:
    """Hash some rows with their targets, weights and groups, so only like scores are compared."""
    known = measuring.scored(table, rows, np.empty(0))
    if table.given_groups is not None:
        known = replace(known, groups=table.given_groups.codes[rows].astype(np.int64))
    arrays = [*known.target.columns().values(), *vars(known).values()]
    kind = table.target.kind
    if kind.horizon is not None or kind.target == "ovo":  # The same labels give other figures.
        arrays.append(np.array(f"{kind.target} {kind.horizon}"))
    return _hash(*(array for array in arrays if isinstance(array, np.ndarray)))


def _hash_of_scores(scored: ScoredTable, method: str) -> str:
    sides = [side for split in scored.splits for side in split.methods.get(method, {}).values()]
    return _hash(*(scores for _, scores in sides))


def _hash(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]
