"""Comparing a stored model with existing score columns, on rows that came after its training."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.models.later_rows import LaterRows
from aucopt.statistics.estimate import Estimate, holm, qualified, verdict
from aucopt.statistics.intervals import tested
from aucopt.statistics.trials import Trial

_COLUMNS = ["score", "rows", "score_metric", "difference", "low", "high", "p_holm", "verdict"]


@dataclass(frozen=True)
class Rival:
    """An existing score column, and how a monitored model compares with that score.

    `level` is the score's own metric, and `gain` is the model's metric minus the score's. Both are
    of the `rows` that have a label and this score.
    """

    column: str
    rows: int
    level: Estimate
    gain: Estimate
    runs_backwards: bool
    adjusted_p: float = np.nan

    @property
    def verdict(self) -> str:
        """Return the verdict on the model's gain over the existing score, in words."""
        flaw = "runs backwards" if self.runs_backwards else ""
        return qualified(verdict(self.gain, self.adjusted_p), flaw)


def rivals(metric: Metric, later: LaterRows) -> list[Rival]:
    """Test a model against each existing score in the monitored rows, with Holm's adjustment."""
    found = []
    labelled = later.labelled
    for column, scores in later.existing.items():
        assert labelled is not None
        ours = labelled.take(~np.isnan(scores[labelled.rows]))
        if not ours.suits(metric):
            raise InputError(
                f"The rows that have a label and the score {column!r} make no pair to rank, so "
                "that score cannot be measured."
            )
        theirs = replace(ours, scores=scores[ours.rows])
        level = tested(metric, [Trial([theirs])]).estimate
        gain = tested(metric, [Trial([ours], [theirs])]).estimate
        auc = tested(AUC, [Trial([theirs])]).estimate
        found.append(Rival(column, len(ours.rows), level, gain, runs_backwards=auc.high < 0.5))
    adjusted = holm(np.array([rival.gain.p_value for rival in found]))
    return [replace(rival, adjusted_p=float(p)) for rival, p in zip(found, adjusted, strict=True)]


def rivals_frame(found: list[Rival]) -> pd.DataFrame:
    """Tabulate a model's gain over each existing score, as in ``against.csv``."""
    rows = []
    for rival in found:
        gain = [rival.gain.estimate, rival.gain.low, rival.gain.high]
        rows.append(
            [rival.column, rival.rows, rival.level.estimate, *gain, rival.adjusted_p, rival.verdict]
        )
    return pd.DataFrame(rows, columns=_COLUMNS)
