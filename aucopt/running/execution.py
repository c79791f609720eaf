"""One method on one split, turned into a record and the files that go with it."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, cast

import msgspec
import numpy as np
import pandas as pd
from msgspec import structs

from aucopt.config.settings import Settings
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.core.files import csv_bytes
from aucopt.data.features.columns import CategoricalColumn
from aucopt.data.features.encoding import Encoding
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import metric_of
from aucopt.metrics.curves import roc_curve
from aucopt.models.model import Calibration, Model
from aucopt.records.record import Record, SplitFacts, now
from aucopt.records.run import Run
from aucopt.records.scores import Scores, scores_bytes
from aucopt.running import calibration, measuring
from aucopt.running.cache import Cache
from aucopt.running.fitting import Scorer
from aucopt.running.trainer import Encoded, Trainer
from aucopt.running.tuning import tune
from aucopt.solvers.result import keeping_paths

_SOLVER_FACTS = {
    "iterations": "n_iter_",
    "calls": "n_calls_",
    "stop_reason": "stop_reason_",
    "objective_value": "objective_value_",
    "duality_gap": "duality_gap_",
    "proven_optimal": "proven_optimal_",
    "minimizer": "minimizer_",
}

UNCALIBRATED: Calibration = {"slope": 0.0, "offset": 0.0, "fitted_on": "nothing yet"}


def execute(settings: Settings, table: Table, planned: Record, cache: Cache) -> Run:
    """A method that ignores its seed is fitted once, however many seeds give the same rows."""
    split, facts = cache.split(settings, table)
    key = digest([{**settings.that_decide_the_fit(), "seed": None}, planned.code_hash])
    twins: dict[str, _Execution] = cache.keep("fits", dict)
    if (execution := twins.get(key)) is None:
        execution = _Execution(settings, table, split, cache)
        execution.perform()
        if not execution.used_seed and len(table.rows) * len(twins) < 20_000_000:
            twins[key] = execution
    units = cache.keep("units", lambda: table.units_among(np.arange(len(table.rows))))
    record = structs.replace(
        planned,
        status="ok",
        created=now(),
        data=structs.replace(planned.data, units=units),
        split=SplitFacts(**facts, n_train_scored=execution.n_train_scored),
        **execution.found,
    )
    files, model = dict(execution.files), execution.model
    if model is not None:
        model = replace(model, origin=origin_of(record))
        if record.no_model_reason is None:
            files["model.json"] = model.to_bytes()
        else:
            model.origin["no_model_reason"] = record.no_model_reason
    record.files = {name: len(content) for name, content in files.items()}
    if settings.histogram:
        from aucopt.figures.runs import histogram

        execution.image = execution.image or histogram(record, execution.parts)
        files["histogram.png"] = execution.image.content
        record.warnings = record.warnings + execution.image.warnings
    return Run(record, record.created, None, files, model, execution.point)


def calibrated_model(run: Run, settings: Settings) -> Model:
    """A model that is neither stored nor reviewed is calibrated only when it is asked for."""
    model = run.model()
    if model.calibration != UNCALIBRATED:
        return model
    cache = Cache()
    table = cache.unchanged_table(settings, run.record.data_fingerprint)
    train = cache.split(settings, table)[0].train
    encoded = Encoded(model.encoding, model.encoding.transform(table.features_of(train)), None)
    trainer = Trainer(settings, table, cache)
    fitted = calibration.calibrate(trainer, run.point, cast(Scorer, model.scorer), train, encoded)
    run.live = replace(model, calibration=fitted)
    return run.live


def origin_of(record: Record) -> dict[str, Any]:
    config = record.config
    return {
        "run": record.id,
        "dataset": record.dataset,
        "data_fingerprint": record.data_fingerprint,
        "training_rows": record.split.n_train,
        "settings": {
            key: config[key] for key in ("objective", "features", "dataset", "split", "seed")
        },
        "tuned": record.tuning and record.tuning.chosen,
        "versions": record.versions,
        "train_auc": record.train_auc,
        "test_auc": record.test_auc,
        "test_interval": msgspec.to_builtins(record.test_interval),
    }


class _Execution:
    """`found` collects the record's fields."""

    def __init__(self, settings: Settings, table: Table, split: Split, cache: Cache) -> None:
        self._settings, self._table, self._split, self._cache = settings, table, split, cache
        self._reviewed = table.asks_for_review if settings.review is None else settings.review
        self._wants_stability = self._reviewed or table.times is not None
        cautions = cache.keep("cautions", lambda: measuring.split_cautions(table, split))
        self.found: dict[str, Any] = {"warnings": table.warnings + cautions}
        self.files: dict[str, bytes] = {}
        self.parts: dict[str, Scores] = {}
        self.model: Model | None = None
        self.image: Any = None
        self.point: dict[str, Any] = {}
        self.n_train_scored: int | None = None
        self.used_seed = False

    def perform(self) -> None:
        settings = self._settings
        if settings.objective.get("existing_score"):
            self._take_existing(settings.objective["name"])
        else:
            self._fit()
        self.found |= measuring.measures(
            self.parts, metric_of(settings.metric), settings.metric["max_fpr"]
        )
        kept = dict([*self.parts.items()][-1:]) if settings.scores_rows == "test" else self.parts
        self.files[f"scores.{settings.scores_format}"] = scores_bytes(kept, settings.scores_format)

    def _take_existing(self, column: str) -> None:
        table, values = self._table, self._table.scores[column]
        for name, rows in (("train", self._split.train), ("test", self._split.test)):
            rows = rows[~np.isnan(values[rows])]
            if (part := measuring.scored(table, rows, values[rows])).has_pairs:
                self.parts[name] = part
        if not self.parts:
            raise InputError(f"The score {column!r} is missing for a whole class.")
        train, last = self.parts.get("train"), [*self.parts.values()][-1]
        self.found |= {
            "fit_seconds": 0.0,
            "converged": True,
            "no_model_reason": f"{column} is an existing score.",
        }
        self.n_train_scored = len(train.rows) if train else 0
        if last.measured_by(AUC) < 0.5:
            self.found["warnings"].append(
                f"The score {column!r} has an AUC below 0.5. A score is in dataset.decreasing if, "
                "and only if, lower means riskier; its direction is never guessed."
            )
        split = self._split
        if self._wants_stability and len(self.parts) == 2:
            sides = (values[rows] for rows in (split.train, split.test, split.untested))
            self.found["stability"] = measuring.stability(table, split, *sides)
        if self._reviewed and "test" in self.parts:
            self.found["review"] = calibration.review_existing(table, column, train, last)

    def _fit(self) -> None:
        settings, table, split = self._settings, self._table, self._split
        if not table.features.shape[1]:
            raise InputError(
                "The table has no feature to fit. objective=none compares its scores alone."
            )
        trainer = Trainer(settings, table, self._cache)
        if settings.tune and settings.objective.get("grid"):
            self.point, self.found["tuning"] = tune(trainer, split.train)
        encoded = trainer.encoded(split, "outer")
        with keeping_paths() if settings.trace_auc else nullcontext():
            fit = trainer.fit(self.point, split.train, encoded)
        scorer, encoding = fit.scorer, encoded.encoding
        self._score(scorer, encoded)
        self.found |= {
            "fit_seconds": fit.seconds,
            "converged": fit.converged,
            "family": scorer.adapter.family,
            "log_loss": scorer.adapter.uses_log_loss,
            "solver": _solver_facts(scorer.estimator),
        }
        cautions = self.found["warnings"]
        cautions += trainer.warnings + _pooling_cautions(encoding, trainer) + fit.warnings
        if fit.converged is False:
            cautions.append(f"{trainer.name} did not converge. {scorer.adapter.remedy}")
        self._keep_trace(scorer.estimator, encoded)
        if not encoding.is_portable:
            self.found["no_model_reason"] = "model.json cannot hold a transformer of your own."
        elif not scorer.is_portable:
            self.found["no_model_reason"] = scorer.adapter.why_not_portable
        elif scorer.coef is not None:
            self.files["coefficients.csv"] = csv_bytes(_coefficients(scorer, encoding))
        self.model = self._model(scorer, encoding, self._calibration(trainer, scorer, encoded))
        if self._reviewed and "test" in self.parts:
            test, fitted_on = self.parts["test"], self.model.calibration["fitted_on"]
            self.found["review"] = calibration.review(
                test, self.model.probability(test.scores), fitted_on
            )
        self.used_seed = trainer.uses_seed

    def _score(self, scorer: Scorer, encoded: Encoded) -> None:
        table, split, name = self._table, self._split, self._settings.objective["name"]
        for part, rows, X in (
            ("train", split.train, encoded.train),
            ("test", split.test, encoded.test),
        ):
            if len(rows):
                self.parts[part] = measuring.scored(table, rows, _finite(scorer(X), name))
        if self._wants_stability and len(self.parts) == 2:
            untested = np.empty(0)
            if len(split.untested):
                untested = scorer(encoded.encoding.transform(table.features_of(split.untested)))
            train, test = (part.scores for part in self.parts.values())
            self.found["stability"] = measuring.stability(table, split, train, test, untested)

    def _calibration(self, trainer: Trainer, scorer: Scorer, encoded: Encoded) -> Calibration:
        train = self._split.train
        if "no_model_reason" in self.found and not self._reviewed:
            return UNCALIBRATED
        fitted = calibration.calibrate(trainer, self.point, scorer, train, encoded)
        if fitted["fitted_on"] != calibration.HELD_OUT and calibration.can_overfit(
            trainer, scorer, train
        ):
            self.found["warnings"].append(
                "Too few rows could be held out, so the probabilities are calibrated on the "
                "training rows and may be too sure."
            )
        return fitted

    def _keep_trace(self, estimator: Any, encoded: Encoded) -> None:
        if not (steps := getattr(estimator, "trace_", None)):
            return
        trace = pd.DataFrame(steps)
        if self._settings.trace_auc and hasattr(estimator, "_staged_scores"):
            for (name, part), X in zip(
                self.parts.items(), (encoded.train, encoded.test), strict=False
            ):
                stages = estimator._staged_scores(X)
                trace[f"{name}_auc"] = pd.Series(
                    [AUC(part.target, s, part.weights) for s in stages]
                )
        self.files["trace.csv"] = csv_bytes(trace)

    def _model(self, scorer: Scorer, encoding: Encoding, fitted: Calibration) -> Model:
        table, train = self._table, self.parts["train"]
        return Model(
            objective=self._settings.objective["name"],
            labels=list(table.labels),
            threshold=roc_curve(
                train.target.positive, train.scores, train.weights
            ).best_threshold(),
            calibration=fitted,
            intercept=scorer.intercept,
            coef=[] if scorer.coef is None else scorer.coef.tolist(),
            cell_options=table.cell_options,  # type: ignore[arg-type]
            encoding=encoding,
            classes=table.classes,
            trees=scorer.trees,
            estimator=scorer.estimator,
            scorer=scorer,
        )


def _finite(scores: Any, name: str) -> Any:
    if not np.isfinite(scores).all():
        raise InputError(f"{name} gave scores that are NaN or infinite.")
    return scores


def _coefficients(scorer: Scorer, encoding: Encoding) -> pd.DataFrame:
    frame = pd.DataFrame({"feature": encoding.feature_names(), "coefficient": scorer.coef})
    return (
        frame if encoding.kernel else frame.assign(per_unit=frame["coefficient"] / encoding.scale)
    )


def _solver_facts(estimator: Any) -> dict[str, Any]:
    facts = {key: getattr(estimator, name, None) for key, name in _SOLVER_FACTS.items()}
    if facts["iterations"] is not None:
        facts["iterations"] = int(np.max(facts["iterations"]))
    return {key: value for key, value in facts.items() if value is not None}


def _pooling_cautions(encoding: Encoding, trainer: Trainer) -> list[str]:
    return [
        f"Column {column.name!r} has {len(column.pooled):,} rare categories that share one "
        "indicator; raise features.max_categories to tell them apart."
        for column in encoding.columns
        if isinstance(column, CategoricalColumn)
        and len(column.signs()) == trainer.features.max_categories
        and column.pooled
    ]
