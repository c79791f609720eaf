"""Checking whether a method's probabilities agree with the rates observed in its test rows."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from aucopt.analysis.comparison import Row
from aucopt.core.arrays import Flags, Floats
from aucopt.records.record import Review
from aucopt.statistics.calibration import Z, wilson
from aucopt.statistics.estimate import ALPHA, Estimate, holm


@dataclass(frozen=True)
class CalibrationCheck:
    """How a method's predicted probabilities compare with the observed rate of positives.

    `expected` is the mean probability, and `slope` the calibration slope, which should be 1.
    `bands` has a line for each decile of the score, highest first; its `rows` are for one split.
    `bands_off` marks the bands whose expected rate is detectably wrong.
    """

    observed: Estimate
    expected: float
    slope: Estimate | None
    bands: pd.DataFrame
    bands_off: Flags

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
        if self.bands_off.any():
            faults.append(f"off in {self.bands_off.sum()} of {len(self.bands)} bands")
        return faults

    @property
    def verdict(self) -> str:
        """Say in words what is wrong with the probabilities, or that no fault was detected."""
        *others, last = self.faults or ["no fault detected"]
        return f"{', '.join(others)} and {last}" if others else last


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
    bands = _tabulate_bands(mean_bands, effective_sets)
    return CalibrationCheck(
        observed=wilson(rate, effective_sets * units),
        expected=total["expected"] / total["weight"],
        slope=_pool_slopes(reviews, effective_sets),
        bands=bands,
        bands_off=_are_off(bands, effective_sets * mean_bands["units"].to_numpy()),
    )


def _are_off(bands: pd.DataFrame, units: Floats) -> Flags:
    """Mark the bands whose observed rate is too far from the expected one to be chance.

    Each band gets the exact binomial test, and Holm's adjustment allows for their number.
    """
    expected = bands["predicted"].to_numpy().clip(0, 1)
    positives = bands["bad_rate"].to_numpy() * units
    negatives = units - positives
    at_least = np.where(positives > 0, scipy.special.betainc(positives, negatives + 1, expected), 1)
    at_most = np.where(
        negatives > 0, scipy.special.betainc(negatives, positives + 1, 1 - expected), 1
    )
    return holm(2 * np.minimum(at_least, at_most)) < ALPHA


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
