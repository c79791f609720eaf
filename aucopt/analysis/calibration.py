"""Checking whether a method's probabilities agree with the rates observed in its test rows."""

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
    """How a method's predicted probabilities compare with the observed rate of positives.

    `expected` is the mean probability, and `slope` the calibration slope, which should be 1.
    `bands` has a line for each decile of the score, highest first; its `rows` are for one split.
    """

    observed: Estimate
    expected: float
    slope: Estimate | None
    bands: pd.DataFrame

    @property
    def faults(self) -> list[str]:
        """List the ways in which the probabilities are detectably wrong, such as "too high"."""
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
        """Say in words what is wrong with the probabilities, or that no fault was detected."""
        return " and ".join(self.faults) or "no fault detected"


def calibration_of(row: Row) -> CalibrationCheck | None:
    """Check a method's probabilities over its test sets. Return None if its runs stored none."""
    one_per_test_set = [ours[0].record for ours, _ in row.matches]
    reviews = [record.review for record in one_per_test_set if record.review]
    if not reviews:
        return None
    record = row.runs[0].record
    return checked_reviews(reviews, record.split.n_test / record.data.rows)


def checked_reviews(reviews: list[Review], test_share: float = 1.0) -> CalibrationCheck:
    """Pool the stored calibration figures of one or more test sets, and give them intervals.

    `test_share` is the share of the table's rows in each test set.
    """
    # Test sets of one table share rows, so they are worth fewer independent sets than their number.
    effective_sets = 1 / (test_share + (1 - test_share) / len(reviews))
    # Older records did not count each band's independent units, so its rows stand in for them.
    frames = [pd.DataFrame({"units": review.bands["rows"]} | review.bands) for review in reviews]
    mean_bands = pd.concat(frames).groupby(level=0).mean()
    mean_bands = mean_bands[mean_bands["weight"] > 0]
    total = mean_bands.sum()

    units = float(np.mean([review.units or total["rows"] for review in reviews]))
    risks_at_horizon = [review.observed for review in reviews if review.observed is not None]
    if risks_at_horizon:
        rate = float(np.mean(risks_at_horizon))
    else:
        rate = min(total["positives"] / total["weight"], 1)
    return CalibrationCheck(
        observed=wilson(rate, effective_sets * units),
        expected=total["expected"] / total["weight"],
        slope=_pool_slopes(reviews, effective_sets),
        bands=_tabulate_bands(mean_bands, effective_sets),
    )


def _pool_slopes(reviews: list[Review], effective_sets: float) -> Estimate | None:
    """Average the test sets' calibration slopes, with a 95% interval."""
    slopes = [review.slope for review in reviews if review.slope]
    if not slopes:
        return None
    slope, variance = np.mean(slopes, axis=0).tolist()
    margin = Z * math.sqrt(variance / min(effective_sets, len(slopes)))
    return Estimate(slope, slope - margin, slope + margin)


def _tabulate_bands(sums: pd.DataFrame, effective_sets: float) -> pd.DataFrame:
    """Turn each score band's sums into its predicted and observed rates, with an interval."""
    rates = (sums["positives"] / sums["weight"]).clip(0, 1)
    observed = [
        wilson(rate, effective_sets * units)
        for rate, units in zip(rates, sums["units"], strict=True)
    ]
    columns = {
        "band": sums.index + 1,
        "rows": sums["rows"],
        "bad_rate": rates,
        "predicted": sums["expected"] / sums["weight"],
        "captured": sums["positives"].cumsum() / sums["positives"].sum(),
        "low": [rate.low for rate in observed],
        "high": [rate.high for rate in observed],
    }
    return pd.DataFrame(columns).reset_index(drop=True)
