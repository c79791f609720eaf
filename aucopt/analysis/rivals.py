"""A stored model against existing scores, on later rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.models.later_rows import LaterRows
from aucopt.statistics.estimate import Estimate, holm, qualified, verdict
from aucopt.statistics.intervals import Trial, tested


@dataclass(frozen=True)
class Rival:
    """`gain` is the model's, on the `rows` that have both a label and this score."""

    column: str
    rows: int
    level: Estimate
    gain: Estimate
    runs_backwards: bool
    adjusted_p: float = np.nan

    @property
    def verdict(self) -> str:
        flaw = "runs backwards" if self.runs_backwards else ""
        return qualified(verdict(self.gain, self.adjusted_p), flaw)


def rivals(metric: Metric, later: LaterRows) -> list[Rival]:
    found, known = [], later.labelled
    for column, scores in later.existing.items():
        assert known is not None
        ours = known.take(~np.isnan(scores[known.rows]))
        if not ours.suits(metric):
            raise InputError(f"The rows that have a label and the score {column!r} make no pair.")
        theirs = replace(ours, scores=scores[ours.rows])
        level, gain, ranking = (
            tested(by, [trial]).estimate
            for by, trial in (
                (metric, Trial([theirs])), (metric, Trial([ours], [theirs])), (AUC, Trial([theirs]))
            )
        )  # fmt: skip
        found.append(Rival(column, len(ours.rows), level, gain, ranking.high < 0.5))
    adjusted = holm(np.array([rival.gain.p_value for rival in found]))
    return [replace(rival, adjusted_p=float(p)) for rival, p in zip(found, adjusted, strict=True)]


def rivals_frame(found: list[Rival]) -> pd.DataFrame:
    rows = [
        [
            r.column, r.rows, r.level.estimate, r.gain.estimate, r.gain.low, r.gain.high,
            r.adjusted_p, r.verdict,
        ]
        for r in found
    ]  # fmt: skip
    names = "score rows score_metric difference low high p_holm verdict"
    return pd.DataFrame(rows, columns=names.split())
