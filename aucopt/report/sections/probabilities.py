"""The section on whether the methods' predicted probabilities match the observed rates."""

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
    "interval of the observed one. The calibration slope should be 1. A lower slope means that "
    "the probabilities are too extreme, and a higher one that they vary too little. They are off "
    "in a band of scores if the observed rate in that band differs detectably from the expected "
    "rate."
)
# The headings of the cells that `calibration_cells` returns.
HEADER = ["Verdict", "Expected", "Observed", "Its 95% interval", "Slope", "Slope's interval"]


def probability_blocks(comparison: Comparison, palette: Palette) -> Iterator[Block]:
    """Yield the text, tables and chart on the methods' calibration, if the runs stored any."""
    checks = {}
    for row in comparison.rows:
        if check := calibration_of(row):
            checks[row] = check
    if not checks:
        return
    yield calibration_finding({row.label: check for row, check in checks.items()})
    if horizon := comparison.panel.kind.horizon:
        yield horizon_note(horizon)
    yield _calibration_table(checks, comparison)
    yield _note_on_calibration_rows(list(checks), comparison)
    shown, remark = leading(comparison, 3, list(checks))
    yield reliability_chart({row.label: checks[row] for row in shown}, palette, remark)
    for row in shown:
        yield bands_table(checks[row], f"{row.label} on the test rows")


def percent(share: float) -> str:
    """Format a share as a percentage with one decimal, or with two if it is below 1%."""
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def _percent_interval(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def horizon_note(horizon: float) -> str:
    """Explain what a probability means when censored times are judged at a fixed horizon."""
    return (
        f"A probability is the risk of the event by {horizon:g}. An observed rate is Kaplan and "
        "Meier's estimate of that risk, or Aalen and Johansen's if another event competes."
    )


def calibration_cells(check: CalibrationCheck) -> list[str]:
    """Format a calibration check as table cells: its verdict, its two rates and its slope."""
    observed, slope = check.observed, check.slope
    cells = [check.verdict, percent(check.expected), percent(observed.estimate)]
    cells.append(_percent_interval(observed.low, observed.high))
    if slope is None:
        return [*cells, NONE, NONE]
    return [*cells, fixed(slope.estimate, 2), f"{fixed(slope.low, 2)} to {fixed(slope.high, 2)}"]


def calibration_finding(checks: Mapping[str, CalibrationCheck], noun: str = "probabilities") -> str:
    """Return sentences on which methods' probabilities are miscalibrated, and in what way."""
    faulty = [label for label, check in checks.items() if check.faults]
    if not faulty:
        return f"No fault is detected in any method's {noun}: overall, in their slope or in a band."
    alike = grouped(faulty, lambda label: tuple(checks[label].faults))
    clauses = [f"{checks[labels[0]].verdict} for {joined(labels)}" for labels in alike]
    others = " No fault is detected in the others." if len(faulty) < len(checks) else ""
    return f"On the test rows, the {noun} are {'; '.join(clauses)}.{others}"


def _calibration_table(checks: Mapping[Row, CalibrationCheck], comparison: Comparison) -> Table:
    rows = [
        [row.label, *calibration_cells(check), fixed(row_means(row, comparison)["brier"])]
        for row, check in checks.items()
    ]
    caption = f"{READING} The Brier score is the mean squared error; lower is better."
    return Table(["Method", *HEADER, "Brier score"], rows, caption, text_columns=2)


def _note_on_calibration_rows(calibrated: list[Row], comparison: Comparison) -> str:
    """Say on which rows each method was calibrated, and which methods have no probabilities."""
    clauses = []
    for rows in grouped(calibrated, _calibrated_on):
        clauses.append(f"{_calibrated_on(rows[0])} ({joined([row.label for row in rows], 12)})")
    text = f"Calibrated on {'; on '.join(clauses)}."
    if lacking := [row.label for row in comparison.rows if row not in calibrated]:
        text += f" There are no probabilities for {joined(lacking)}."
    return text


def _calibrated_on(row: Row) -> str:
    """Name the rows to which a method's runs fitted their probability calibration."""
    reviews = [run.record.review for run in row.runs if run.record.review]
    return joined(sorted({review.calibration for review in reviews}))


def bands_table(check: CalibrationCheck, whose: str) -> Table:
    """Tabulate the expected and the observed rate of positives in each decile of a score."""
    rows = []
    for band, is_off in zip(check.bands.to_dict("records"), check.bands_off, strict=True):
        expected = percent(band["predicted"])
        if is_off:
            expected += " *"
        rows.append(
            [
                str(band["band"]),
                fixed(band["rows"], 0),
                expected,
                percent(band["bad_rate"]),
                _percent_interval(band["low"], band["high"]),
                percent(band["captured"]),
            ]
        )
    header = ["Band", "Rows", "Expected", "Observed", "Its 95% interval", "Captured"]
    caption = (
        f"Score bands of {whose}, highest first. A star marks an expected rate that is detectably "
        "wrong, after Holm's adjustment for the number of bands. The column Captured gives the "
        "share of all positives that lie in this band or a higher one."
    )
    return Table(header, rows, caption)


def reliability_chart(
    checks: Mapping[str, CalibrationCheck], palette: Palette, remark: str
) -> Chart:
    """Make the reliability diagram: observed against expected rates, by decile of the score."""
    lines = []
    for label, check in checks.items():
        expected, observed, low, high = check.bands[
            ["predicted", "bad_rate", "low", "high"]
        ].T.values
        lines.append(Series(label, palette[label], expected, observed, low, high))
    caption = (
        "The observed rate against the expected rate in each score band, with 95% intervals. If "
        "the probabilities are right, the points lie on the diagonal."
    )
    axes = ("expected rate of positives", "observed rate")
    return Chart("reliability", caption + remark, curves, (lines, *axes), {"guide": "diagonal"})
