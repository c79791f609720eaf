"""The verdict on a method's probabilities, from the reviews of its test sets."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aucopt.analysis.comparison import Row
from aucopt.records.record import Review
from aucopt.statistics.calibration import Z, wilson
from aucopt.statistics.estimate import Estimate


@dataclass(frozen=True)
class CalibrationCheck:
    """`bands` are the score deciles from the top; their `rows` are for one split."""

    observed: Estimate
    expected: float
    slope: Estimate | None
    bands: pd.DataFrame

    @property
    def faults(self) -> list[str]:
        faults = []
        if self.expected > self.observed.high:
            faults.append("too high")
        if self.expected < self.observed.low:
            faults.append("too low")
        if self.slope and self.slope.high < 1:
            faults.append("too extreme")
        if self.slope and self.slope.low > 1:
            faults.append("too flat")
        return faults

    @property
    def verdict(self) -> str:
        return " and ".join(self.faults) or "no fault detected"


def calibration_of(row: Row) -> CalibrationCheck | None:
    firsts = [ours[0].record for ours, _ in row.matches]
    reviews = [record.review for record in firsts if record.review]
    record = row.runs[0].record
    return checked_reviews(reviews, record.split.n_test / record.data.rows) if reviews else None


def checked_reviews(reviews: list[Review], test_share: float = 1.0) -> CalibrationCheck:
    """Test sets of one table share rows, so together they are worth fewer than their number."""
    worth = 1 / (test_share + (1 - test_share) / len(reviews))
    frames = [pd.DataFrame({"units": review.bands["rows"]} | review.bands) for review in reviews]
    mean = pd.concat(frames).groupby(level=0).mean()
    mean = mean[mean["weight"] > 0]
    rates = (mean["positives"] / mean["weight"]).clip(0, 1)
    observed = [
        wilson(rate, worth * units) for rate, units in zip(rates, mean["units"], strict=True)
    ]
    bands = {
        "band": mean.index + 1,
        "rows": mean["rows"],
        "bad_rate": rates,
        "predicted": mean["expected"] / mean["weight"],
        "captured": mean["positives"].cumsum() / mean["positives"].sum(),
        "low": [rate.low for rate in observed],
        "high": [rate.high for rate in observed],
    }
    total = mean.sum()
    units = float(np.mean([review.units or total["rows"] for review in reviews]))
    slope = None
    if slopes := [review.slope for review in reviews if review.slope]:
        middle, variance = np.mean(slopes, axis=0).tolist()
        margin = Z * math.sqrt(variance / min(worth, len(slopes)))
        slope = Estimate(middle, middle - margin, middle + margin)
    risks = [review.observed for review in reviews if review.observed is not None]
    rate = float(np.mean(risks)) if risks else min(total["positives"] / total["weight"], 1)
    return CalibrationCheck(
        wilson(rate, worth * units),
        total["expected"] / total["weight"],
        slope,
        pd.DataFrame(bands).reset_index(drop=True),
    )
