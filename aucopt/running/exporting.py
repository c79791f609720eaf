"""The stage that turns a fit into a `Model`, which scores new rows and can be stored."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

from aucopt.config.settings import Settings
from aucopt.core.cautions import Caution
from aucopt.core.digests import checksum
from aucopt.core.files import csv_bytes
from aucopt.data.features.encoding import Encoding
from aucopt.data.splits.split import Split
from aucopt.models.model import Model
from aucopt.models.training_spread import Spread, Training, column_spreads, highest, segment_spreads
from aucopt.records.identity import paths_in
from aucopt.records.origins import measured_origin
from aucopt.records.reviews import review
from aucopt.records.run import Run
from aucopt.running.cache import Cache
from aucopt.running.calibration import UNCALIBRATED, Calibrated, calibrate
from aucopt.running.fitting import Encoded, Trainer
from aucopt.running.held_out import BASE_RATE
from aucopt.running.result import Result
from aucopt.running.scorer import Scorer
from aucopt.scorers.portable import Portable


def add_model(
    result: Result, trainer: Trainer, scorer: Scorer, split: Split, encoded: Encoded
) -> None:
    """Build the `Model` of a fit and set it on the run's result, calibrated if the target allows.

    If the model cannot be stored, the run's record notes why.
    """
    record, table, encoding = result.record, trainer.table, encoded.encoding
    if scorer.adapter.network is not None:
        encoding = encoding.as_numbers()
    network = _network_fields(scorer) if encoding.is_portable else {}
    if not encoding.is_portable:
        record.no_model_reason = "model.json cannot hold a transformer or a method on raw columns."
    elif not scorer.plain and not network:
        record.no_model_reason = scorer.adapter.why_not_portable
    elif scorer.coef is not None and table.target.n_scores == 1:
        result.files["coefficients.csv"] = csv_bytes(_coefficients(scorer, encoding))
    model = replace(_uncalibrated_model(result, trainer, scorer, split, encoding), **network)
    test = result.parts.get("test")
    if table.target.kind.has_probabilities:
        calibrated = _calibration_if_needed(result, trainer, scorer, split, encoded)
        model = replace(model, **calibrated._asdict())
        if result.is_reviewed and test:
            fitted_on = calibrated.calibration["fitted_on"]
            record.review = review(test, model.probability(test.scores), fitted_on)
    if test and not record.no_model_reason:
        # Few runs' models are ever monitored, so a bootstrap waits until one is.
        judge = trainer.settings.judge
        model.origin.update(measured_origin(judge, [[test]], record, may_bootstrap=False))
    result.model = model


def _uncalibrated_model(
    result: Result, trainer: Trainer, scorer: Scorer, split: Split, encoding: Encoding
) -> Model:
    table, plain = trainer.table, scorer.plain or Portable(None, None, 0.0)
    return Model(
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
        training=_training_spreads(result, trainer, split),
        roles=table.roles,
        files=tuple(map(Path, paths_in(result.record.config))),
        estimator=scorer.estimator,
        scorer=scorer,
    )


def _network_fields(scorer: Scorer) -> dict[str, Any]:
    """Return the arguments of `Model` that store a neural network, or {} if there is none."""
    network = scorer.adapter.network
    weights = None if network is None else network.weights()
    if weights is None:
        return {}
    shape = replace(network.shape, checksum=checksum(weights))
    intercept = [0.0] * shape.outputs if shape.outputs > 1 else scorer.adapter.intercept()
    return {"network": shape, "weights": weights, "softmax": shape.softmax, "intercept": intercept}


def _training_spreads(result: Result, trainer: Trainer, split: Split) -> Training:
    """Return how the training scores and columns are distributed, for monitoring later rows."""
    table, scores = trainer.table, highest(result.parts["train"].scores)
    weights = split.restored_weights(table)
    columns = trainer.cache.keep(
        "spreads", lambda: column_spreads(table.features, split.train, weights)
    )
    by_segment = {}
    if "segment" in table.segments:
        by_segment = segment_spreads(scores, weights, table.segments["segment"][1][split.train])
    return Training(Spread.of(scores, weights), columns, by_segment)


def _coefficients(scorer: Scorer, encoding: Encoding) -> pd.DataFrame:
    frame = pd.DataFrame({"feature": encoding.feature_names(), "coefficient": scorer.coef})
    if encoding.kernel:
        return frame
    return frame.assign(per_unit=frame["coefficient"] / encoding.scale)


def _calibration_if_needed(
    result: Result, trainer: Trainer, scorer: Scorer, split: Split, encoded: Encoded
) -> Calibrated:
    """Return a model's probability calibration and its decision threshold.

    If the model is neither stored nor reviewed, nothing is fitted, and placeholders are returned.
    """
    if result.record.no_model_reason and not result.is_reviewed:
        return Calibrated(UNCALIBRATED, 0.0)
    calibrated = calibrate(trainer, result.point, scorer, split, encoded)
    if calibrated.calibration["fitted_on"] == BASE_RATE:
        text = "Too few rows could be held out, so every probability is the share of positives."
        result.record.add_cautions([Caution(text)])
    fpr, reached = trainer.settings.split.keys.get("fpr"), calibrated.threshold_rate
    if fpr and reached and reached["rate"] < fpr / 2:
        text = (
            f"So many scores tie that the threshold flags {reached['rate']:.2%} of the negatives, "
            f"and a lower one would flag over {fpr:.2%}. Use a model with finer scores."
        )
        result.record.add_cautions([Caution(text, "unsound")])
    return calibrated


def calibrated_model(run: Run, settings: Settings) -> Model:
    """Return a run's model, first fitting its probability calibration if the run skipped that."""
    model = run.model()
    if model.calibration != UNCALIBRATED:
        return model
    cache = Cache()
    table = cache.unchanged_table(settings, run.record.data_fingerprint)
    split, encoding = cache.split(settings, table), model.encoding
    table = split.with_flipped_labels(table)
    encoded = Encoded(encoding, encoding.transform(table.features_of(split.train)), None)
    trainer, scorer = Trainer(settings, table, cache), cast(Scorer, model.scorer)
    run.live = replace(model, **calibrate(trainer, run.point, scorer, split, encoded)._asdict())
    return run.live
