"""One method on one split: tuned, fitted, scored and calibrated."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from aucopt.config.settings import Settings
from aucopt.core.cautions import Caution
from aucopt.core.digests import checksum
from aucopt.core.errors import InputError
from aucopt.core.files import csv_bytes
from aucopt.data.features.columns import CategoricalColumn
from aucopt.data.features.encoding import Encoding
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.metrics.builtin import AUC
from aucopt.models.model import Calibration, Model
from aucopt.models.training_spread import Spread, Training, highest, segment_spreads
from aucopt.records.identity import paths_in
from aucopt.records.reviews import review
from aucopt.records.run import Run
from aucopt.running import calibration, measuring
from aucopt.running.cache import Cache
from aucopt.running.calibration import UNCALIBRATED
from aucopt.running.fitting import Scorer
from aucopt.running.measuring import Result
from aucopt.running.trainer import Encoded, Trainer
from aucopt.running.tuning import tune
from aucopt.scorers.portable import Portable
from aucopt.solvers.result import keeping_paths


def fit_method(result: Result, trainer: Trainer, split: Split) -> None:
    record, table = result.record, trainer.table
    if trainer.points:
        result.point, record.tuning = tune(trainer, split.train)
    encoded = trainer.encoded(split, "outer")
    with keeping_paths() if trainer.settings.trace_auc else nullcontext():
        fit = trainer.fit(result.point, split.train, encoded)
    scorer, encoding, adapter = fit.scorer, encoded.encoding, fit.scorer.adapter
    _score(result, table, split, scorer, encoded)
    record.fit_seconds, record.converged = fit.seconds, fit.converged
    record.family, record.usual_loss = adapter.family, adapter.uses_usual_loss
    if table.target.kind.horizon:  # There it is log loss, and Cox's is another.
        record.usual_loss &= not adapter.refusal(table.classes_among(split.train)[0])
    record.solver, record.is_random = adapter.solver_facts(), trainer.uses_seed
    record.add_cautions(map(Caution, _pooling_cautions(encoding, trainer) + fit.warnings))
    if fit.converged is False:
        text = f"{trainer.name} did not converge. {adapter.remedy}"
        record.add_cautions([Caution(text, "unconverged")])
    _keep_trace(result, scorer.estimator, encoded, trainer.settings.trace_auc)
    network = _network_fields(scorer) if encoding.is_portable else {}
    if not encoding.is_portable:
        record.no_model_reason = "model.json cannot hold a transformer or a method on raw columns."
    elif not scorer.plain and not network:
        record.no_model_reason = adapter.why_not_portable
    elif scorer.coef is not None and table.target.n_scores == 1:
        result.files["coefficients.csv"] = csv_bytes(_coefficients(scorer, encoding))
    plain = scorer.plain or Portable(None, None, 0.0)
    result.model = model = Model(
        objective=trainer.name,
        labels=table.shown_labels,
        threshold=None,
        calibration=None,
        kind=table.target.type,
        within=table.pair_columns.get("within"),
        order=table.order,
        intercept=plain.intercept,
        softmax=plain.softmax,
        coef=[] if scorer.coef is None else scorer.coef.ravel().tolist(),
        cell_options=table.cell_options,  # type: ignore[arg-type]
        encoding=encoding,
        classes=table.classes,
        trees=plain.trees,
        training=_training(result, trainer, split),
        roles=table.roles,
        files=tuple(map(Path, paths_in(record.config))),
        estimator=scorer.estimator,
        scorer=scorer,
    )
    result.model = model = replace(model, **network)
    if table.target.kind.has_probabilities:
        fitted, threshold = _calibration(result, trainer, scorer, split, encoded)
        result.model = model = replace(model, threshold=threshold, calibration=fitted)
        if result.is_reviewed and (test := result.parts.get("test")):
            record.review = review(test, model.probability(test.scores), fitted["fitted_on"])
    result.used_seed = trainer.uses_seed


def _network_fields(scorer: Scorer) -> dict[str, Any]:
    network = scorer.adapter.network
    if network is None or (weights := network.weights()) is None:
        return {}
    shape = replace(network.shape, checksum=checksum(weights))
    intercept = [0.0] * shape.outputs if shape.outputs > 1 else scorer.adapter.intercept()
    return {"network": shape, "weights": weights, "softmax": shape.softmax, "intercept": intercept}


def _training(result: Result, trainer: Trainer, split: Split) -> Training:
    table, scores = trainer.table, highest(result.parts["train"].scores)
    weights, by_segment = split.restored_weights(table), {}
    if "segment" in table.segments:
        by_segment = segment_spreads(scores, weights, table.segments["segment"][1][split.train])
    return Training(Spread.of(scores, weights), trainer.spreads(split.train, weights), by_segment)


def _score(result: Result, table: Table, split: Split, scorer: Scorer, encoded: Encoded) -> None:
    for part, rows, X in (
        ("train", split.train, encoded.train),
        ("test", split.test, encoded.test),
    ):
        if len(rows):
            scores = _checked(scorer(X), table.target.n_scores, result.record.objective)
            result.parts[part] = measuring.scored(table, rows, scores)
    if result.wants_stability and len(result.parts) == 2:
        untested = np.empty(0)
        if len(split.untested):
            untested = scorer(encoded.encoding.transform(table.features_of(split.untested)))
        train, test = (part.scores for part in result.parts.values())
        result.record.stability = measuring.stability(table, split, train, test, untested)


def _calibration(
    result: Result, trainer: Trainer, scorer: Scorer, split: Split, encoded: Encoded
) -> tuple[Calibration, float]:
    if result.record.no_model_reason and not result.is_reviewed:
        return UNCALIBRATED, 0.0
    fitted, threshold = calibration.calibrate(trainer, result.point, scorer, split, encoded)
    if fitted["fitted_on"] == calibration.BASE_RATE:
        text = "Too few rows could be held out, so every probability is the share of positives."
        result.record.add_cautions([Caution(text)])
    return fitted, threshold


def _keep_trace(result: Result, estimator: Any, encoded: Encoded, with_auc: bool) -> None:
    steps = getattr(estimator, "trace_", None)
    if not steps:
        return
    trace = pd.DataFrame(steps)
    if with_auc and hasattr(estimator, "staged_scores"):
        for name, part in result.parts.items():
            stages = estimator.staged_scores(getattr(encoded, name))
            trace[f"{name}_auc"] = pd.Series([AUC(part.target, s, part.weights) for s in stages])
    result.files["trace.csv"] = csv_bytes(trace)


def calibrated_model(run: Run, settings: Settings) -> Model:
    """A model that is neither stored nor reviewed is calibrated only when it is asked for."""
    model = run.model()
    if model.calibration != UNCALIBRATED:
        return model
    cache = Cache()
    table = cache.unchanged_table(settings, run.record.data_fingerprint)
    split, encoding = cache.split(settings, table)[0], model.encoding
    table = split.with_flipped_labels(table)
    encoded = Encoded(encoding, encoding.transform(table.features_of(split.train)), None)
    trainer, scorer = Trainer(settings, table, cache), cast(Scorer, model.scorer)
    fitted, threshold = calibration.calibrate(trainer, run.point, scorer, split, encoded)
    run.live = replace(model, calibration=fitted, threshold=threshold)
    return run.live


def _checked(scores: Any, width: int, name: str) -> Any:
    if scores[0].size != width:
        raise InputError(f"{name} gave {scores[0].size} scores for each row, not {width}.")
    if not np.isfinite(scores).all():
        raise InputError(f"{name} gave scores that are NaN or infinite.")
    return scores


def _coefficients(scorer: Scorer, encoding: Encoding) -> pd.DataFrame:
    frame = pd.DataFrame({"feature": encoding.feature_names(), "coefficient": scorer.coef})
    return (
        frame if encoding.kernel else frame.assign(per_unit=frame["coefficient"] / encoding.scale)
    )


def _pooling_cautions(encoding: Encoding, trainer: Trainer) -> list[str]:
    return [
        f"Column {column.name!r} has {len(column.pooled):,} rare categories that share one "
        "indicator; raise features.max_categories to tell them apart."
        for column in encoding.columns
        if isinstance(column, CategoricalColumn)
        and len(column.signs()) == trainer.features.max_categories
        and column.pooled
    ]
