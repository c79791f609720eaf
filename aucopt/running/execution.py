"""One method on one split, turned into a record and the files that go with it."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from msgspec import structs

from aucopt.config.settings import Settings
from aucopt.core.cautions import Caution
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.core.privacy import handed_on
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.records.identity import paths_in
from aucopt.records.origins import measured_origin
from aucopt.records.record import Record, SplitFacts, now
from aucopt.records.run import Run
from aucopt.running import measuring
from aucopt.running.cache import Cache
from aucopt.running.fitted_methods import fit_method
from aucopt.running.given_scores import take_column
from aucopt.running.measuring import Result
from aucopt.running.request import Request
from aucopt.running.trainer import Trainer

# Fits are kept for other seeds while their scores take no more than this many numbers.
_MOST_KEPT_SCORES = 20_000_000


def execute(
    settings: Settings, table: Table, planned: Record, cache: Cache, request: Request
) -> Run:
    """A method that ignores its seed is fitted once, however many seeds give the same rows."""
    split, facts = cache.split(settings, table)
    key = digest([settings.identity() | {"seed": None}, planned.code_hash])
    kept: dict[str, Result] = cache.keep("results", dict)
    result = kept.get(key)
    if result is None:
        started = structs.replace(planned, status="ok", split=SplitFacts(**facts))
        result = _result(settings, table, split, started, cache)
        if not result.used_seed and len(table.rows) * len(kept) < _MOST_KEPT_SCORES:
            kept[key] = result
    record = structs.replace(
        result.record, id=planned.id, seed=planned.seed, config=planned.config, created=now()
    )
    files, model = dict(result.files), result.model
    if model is not None:
        model = replace(model, origin=origin_of(record) | model.origin)
        if record.no_model_reason is None:
            files |= model.stored_files()
        else:
            model.origin["no_model_reason"] = record.no_model_reason
    record.note_files(files)
    if settings.histogram:
        result.histogram = result.histogram or request.draw(record, result.parts)
        files["histogram.png"], cautions = result.histogram
        record.add_cautions(map(Caution, cautions))
    return Run(record, record.created, None, files, model, result.point)


def _result(settings: Settings, table: Table, split: Split, record: Record, cache: Cache) -> Result:
    table = split.with_flipped_labels(table)
    units = cache.keep("units", lambda: table.units_among(np.arange(len(table.rows))))
    cautions = cache.keep("cautions", lambda: measuring.split_cautions(table, split))
    record.data = structs.replace(record.data, units=units)
    record.add_cautions(table.cautions + cautions)
    is_reviewed = table.asks_for_review if settings.review is None else settings.review
    wants_stability = is_reviewed or table.times is not None
    result = Result(record, is_reviewed, wants_stability and not table.target.has_many_scores)
    if settings.is_existing_score:
        take_column(result, table, split)
    elif table.features.shape[1]:
        fit_method(result, Trainer(settings, table, cache), split)
    else:
        raise InputError(
            "The table has no feature to fit. objective=none compares its scores alone."
        )
    result.measure(settings)
    if result.model and "test" in result.parts and not record.no_model_reason:
        result.model.origin.update(
            measured_origin(settings.judge, [[result.parts["test"]]], record)
        )
    return result


def origin_of(record: Record) -> dict[str, Any]:
    config = record.config
    return {
        "run": record.id,
        "command": handed_on(record.command, paths_in(config)),
        "dataset": record.dataset,
        "data_fingerprint": record.data_fingerprint,
        "training_rows": record.split.n_train,
        "settings": handed_on(
            {key: config[key] for key in ("objective", "features", "dataset", "split", "seed")},
            paths_in(config),
        ),
        "tuned": record.tuning and record.tuning.chosen,
        "versions": record.versions,
        "train_auc": record.train_auc,
        "test_auc": record.test_auc,
        "test_interval": msgspec.to_builtins(record.test_interval),
    }
