"""A column means the same whatever its type."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import aucopt
from aucopt.data.splits.splitters import ByTime

Y = np.arange(12) % 2
NUMBERS = pd.Series([3, None, 7, 0, 12, 5, 1, 9, 2, 8, 4, 40.0])
DAYS = pd.to_timedelta(NUMBERS, unit="D")


def table(column, **options):
    return aucopt.table_from_frame(
        pd.DataFrame({"x": column, "z": Y[::-1] * 0.5, "y": Y}), "y", **options
    )


def through_csv(column):
    return pd.read_csv(io.StringIO(column.to_frame("x").to_csv()))["x"]


@pytest.mark.parametrize(
    "column",
    [
        *(NUMBERS.astype(kind) for kind in ("float32", "float16", "Int64", "UInt8", "Float32")),
        *(NUMBERS.astype(kind) for kind in ("int16[pyarrow]", "float[pyarrow]", "string", object)),
        NUMBERS.astype(pd.SparseDtype(float)),
        DAYS,
        DAYS.astype("timedelta64[s]"),
        DAYS.astype(pd.ArrowDtype(pa.duration("ms"))),
        pd.Series(list(DAYS.dt.to_pytimedelta()), dtype=object),
        through_csv(DAYS),
    ],
    ids=lambda column: str(column.dtype),
)
def test_numbers_and_durations(column):
    assert table(column).fingerprint == table(NUMBERS).fingerprint


def test_a_duration_keeps_its_hours():
    hours = pd.to_timedelta(pd.Series(range(-6, 6)) * 6, unit="h")
    for column in (hours, through_csv(hours)):
        assert list(table(column).features["x"]) == [k / 4 for k in range(-6, 6)]


@pytest.mark.parametrize("kind", ["boolean", "bool[pyarrow]", "category", "string"])
def test_flags_with_a_gap(kind):
    flags = pd.Series([True, None, False] * 4, dtype=object)
    assert table(flags.astype(kind)).fingerprint == table(flags).fingerprint


@pytest.mark.parametrize("code", [999999999, -99.9])
@pytest.mark.parametrize("kind", ["float32", "Float32", "float[pyarrow]"])
def test_codes_and_markers_in_single_precision(kind, code):
    wide = NUMBERS.fillna(code)
    for options in (
        {"special": {"x": [code]}},
        {"special": [code], "scores": "x"},
        {"na_values": [code]},
    ):
        assert table(wide.astype(kind), **options).fingerprint == table(wide, **options).fingerprint


def test_a_model_knows_its_codes_in_single_precision():
    frame = pd.DataFrame({"x": np.tile(NUMBERS.fillna(999999999), 20), "y": np.arange(240) % 7 < 3})
    model = aucopt.compare(frame, "logistic", target="y", special=[999999999], seeds=[0]).model()
    assert list(model.decision_function(frame.astype("float32"))) == list(
        model.decision_function(frame)
    )


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Pacific/Auckland", None])
@pytest.mark.parametrize("hour", [0, 23])
@pytest.mark.parametrize(
    "saved",
    [
        lambda column: column,
        lambda column: column.astype(object),
        lambda column: column.astype("category"),
        lambda column: column.convert_dtypes(dtype_backend="pyarrow"),
        through_csv,
    ],
)
def test_a_date_lies_in_the_month_that_its_own_clock_shows(zone, hour, saved):
    days = pd.date_range("2023-01-01", periods=12, freq="ME" if hour else "MS")
    local = pd.Series(days + pd.Timedelta(hours=hour)).dt.tz_localize(zone)
    found = table(saved(local), time="x", period="month")
    assert list(found.segments["period"][1]) == [f"2023-{month:02}" for month in range(1, 13)]
    assert list(ByTime(at="2023-04-01")(found, 0).test) == list(range(3, 12))
    assert list(ByTime(at=local[5].isoformat())(found, 0).test) == list(range(5, 12))
    assert list(found.times) == [moment.timestamp() for moment in local]


def test_periods_are_times():
    found = table(pd.period_range("2020Q1", periods=12, freq="Q"), time="x", period="year")
    assert list(found.segments["period"][1]) == ["2020"] * 4 + ["2021"] * 4 + ["2022"] * 4
