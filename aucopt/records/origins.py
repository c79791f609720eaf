"""Building a model's `origin`: the run that made it, and its test figures for later monitoring."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from aucopt.core.privacy import shown_command, shown_setting
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import keys_of_object
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.records.identity import paths_in
from aucopt.records.record import Record
from aucopt.statistics.by_class import figures_by_class
from aucopt.statistics.changes import levels_by_segment
from aucopt.statistics.intervals import tested
from aucopt.statistics.trials import Trial


def run_origin(record: Record) -> dict[str, Any]:
    """Return what a model remembers of the run that fitted it, without the user's folders."""
    config, paths = record.config, paths_in(record.config)
    settings = {key: config[key] for key in ("objective", "features", "dataset", "split", "seed")}
    return {
        "run": record.id,
        "command": shown_command(record.command, paths),
        "dataset": record.dataset,
        "data_fingerprint": record.data_fingerprint,
        "training_rows": record.split.n_train,
        "settings": shown_setting("settings", settings),
        "tuned": record.tuning and shown_setting("tuned", record.tuning.chosen),
        "versions": record.versions,
        "train_auc": record.train_auc,
        "test_auc": record.test_auc,
        "test_interval": msgspec.to_builtins(record.test_interval),
    }


def measured_origin(
    metric: Metric,
    runs: Sequence[Sequence[Scores]],
    record: Record,
    test_to_train: float = 0.0,
    may_bootstrap: bool = True,
) -> dict[str, Any]:
    """Return the entries of a model's `origin` that hold its test metric, overall and by segment.

    `runs` has a list of scored runs for each test set. A user's own metric cannot be stored, so the
    AUC stands in for it. Under the AUC, the overall entry is None. Without `may_bootstrap`, a
    metric whose interval needs one gets no interval and no segments.
    """
    origin: dict[str, Any] = {"metric": None}
    if "object" in keys_of_object(metric):
        metric = AUC
    method = metric.variance_method(runs[0][0].target, weighted=False, grouped=False)
    is_deferred = "bootstrap" in method and not may_bootstrap
    if metric != AUC:
        fewest = math.inf if is_deferred else FEWEST_UNITS
        found = tested(metric, [*map(Trial, runs)], test_to_train, fewest).estimate
        ends = None if math.isnan(found.low) else {"low": found.low, "high": found.high}
        origin["metric"] = {
            "keys": keys_of_object(metric),
            "test": found.estimate,
            "interval": ends,
        }
    if record.data.outputs:
        origin["by_class"] = figures_by_class(metric, [run for same in runs for run in same])
    if not is_deferred and (described := record.data.segments.get("segment")):
        origin["segments"] = levels_by_segment(metric, runs, described.levels, test_to_train)
    return origin
