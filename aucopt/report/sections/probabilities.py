"""Whether the probabilities are right."""

from collections.abc import Iterator, Mapping

from aucopt.analysis.calibration import CalibrationCheck, calibration_of
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.frames import row_means
from aucopt.core.grouping import grouped
from aucopt.figures.curves import Series, curves
from aucopt.report.document import Block, Chart, Table
from aucopt.report.numbers import NONE, fixed, joined
from aucopt.report.palette import Palette
from aucopt.report.sections.charts import leading

READING = (
    "Probabilities are too high or too low if the expected rate of positives lies outside the "
    "interval of the observed one. A slope of 1 is right: below it they are too extreme, and above "
    "it too flat."
)
HEADER = ["Verdict", "Expected", "Observed", "Its 95% interval", "Slope", "Slope's interval"]


def percent(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def horizon_note(horizon: float) -> str:
    return (
        f"A probability is the risk of the event by {horizon:g}, and an observed rate is "
        "Kaplan-Meier's. If another event competes and counts as censored, both are too high."
    )


def _between(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def calibration_cells(check: CalibrationCheck) -> list[str]:
    observed, slope = check.observed, check.slope
    slopes = [NONE, NONE]
    if slope:
        slopes = [fixed(slope.estimate, 2), f"{fixed(slope.low, 2)} to {fixed(slope.high, 2)}"]
    rates = [percent(check.expected), percent(observed.estimate)]
    return [check.verdict, *rates, _between(observed.low, observed.high), *slopes]


def calibration_finding(checks: Mapping[str, CalibrationCheck]) -> str:
    faulty = [label for label, check in checks.items() if check.faults]
    if not faulty:
        return "No fault is detected in any method's probabilities, overall or in their slope."
    alike = grouped(faulty, lambda label: checks[label].verdict)
    clauses = [f"{checks[labels[0]].verdict} for {joined(labels)}" for labels in alike]
    others = " No fault is detected in the others." if len(faulty) < len(checks) else ""
    return f"On the test rows, the probabilities are {'; '.join(clauses)}.{others}"


def bands_table(check: CalibrationCheck, whose: str) -> Table:
    rows = [
        [
            str(band["band"]),
            fixed(band["rows"], 0),
            percent(band["predicted"])
            + ("" if band["low"] <= band["predicted"] <= band["high"] else " *"),
            percent(band["bad_rate"]),
            _between(band["low"], band["high"]),
            percent(band["captured"]),
        ]
        for band in check.bands.to_dict("records")
    ]
    caption = (
        f"Score bands of {whose}, highest first. A star marks an expected rate outside the "
        "interval of the observed one. Captured is the cumulative share of the positives."
    )
    return Table(
        ["Band", "Rows", "Expected", "Observed", "Its 95% interval", "Captured"], rows, caption
    )


def reliability_chart(
    checks: Mapping[str, CalibrationCheck], palette: Palette, remark: str
) -> Chart:
    lines = [
        Series(
            label, palette[label], *check.bands[["predicted", "bad_rate", "low", "high"]].T.values
        )
        for label, check in checks.items()
    ]
    caption = "By score band, with 95% intervals. Right probabilities lie on the diagonal."
    axes = ("expected rate of positives", "observed rate")
    return Chart("reliability", caption + remark, curves, (lines, *axes), {"guide": "diagonal"})


def probability_blocks(comparison: Comparison, palette: Palette) -> Iterator[Block]:
    by_row = {row: check for row in comparison.rows if (check := calibration_of(row))}
    if not by_row:
        return
    yield calibration_finding({row.label: check for row, check in by_row.items()})
    if horizon := comparison.panel.kind.horizon:
        yield horizon_note(horizon)
    yield Table(
        ["Method", *HEADER, "Brier score"],
        [
            [row.label, *calibration_cells(check), fixed(row_means(row, comparison)["brier"])]
            for row, check in by_row.items()
        ],
        f"{READING} The Brier score is the mean squared error; lower is better.",
        2,
    )
    ways = grouped(by_row, _fitted_on)
    said = [f"{_fitted_on(rows[0])} ({joined([r.label for r in rows], 12)})" for rows in ways]
    lacking = [row.label for row in comparison.rows if row not in by_row]
    without = f" There are no probabilities for {joined(lacking)}." if lacking else ""
    yield f"Calibrated on {'; on '.join(said)}.{without}"
    rows, remark = leading(comparison, 3, list(by_row))
    yield reliability_chart({row.label: by_row[row] for row in rows}, palette, remark)
    yield from (bands_table(by_row[row], f"{row.label} on the test rows") for row in rows)


def _fitted_on(row: Row) -> str:
    return joined(sorted({r.record.review.calibration for r in row.runs if r.record.review}))
