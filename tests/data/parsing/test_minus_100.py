"""A target of −100 is unknown among classes and grades, and may be real among amounts."""

import numpy as np
import pandas as pd
import pytest

import aucopt
from aucopt.data.datasets.arrays import table_from_arrays
from aucopt.data.datasets.files import load_file

X = np.random.default_rng(0).normal(size=(60, 2))
CODES, UNKNOWN = np.arange(60) % 3, np.arange(60) % 7 == 0


def frame_of(values):
    return pd.DataFrame({"a": X[:, 0], "y": np.where(UNKNOWN, -100, values)})


def said(table):
    return " ".join(caution.text for caution in table.doubts)


@pytest.mark.parametrize(
    ("values", "options"),
    [(CODES % 2, {"positive": 1}), (CODES, {"multi_class": "ovr"}), (CODES - 1, {"ordered": True})],
)
def test_every_form_of_a_table_leaves_it_out(values, options, tmp_path):
    frame = frame_of(values)
    frame.astype(float).to_csv(tmp_path / "rows.csv", index=False)
    for table in (
        table_from_arrays(X, frame.y.to_numpy(), **options),
        aucopt.table_from_frame(frame, "y", **options),
        aucopt.table_from_frame(frame.astype({"y": "category"}), "y", **options),
        load_file(tmp_path / "rows.csv", "y", **options),
    ):
        assert table.rows.tolist() == np.flatnonzero(~UNKNOWN).tolist()
        assert "keep_default_na=false" in said(table)
    assert frame.y.min() == -100
    assert len(aucopt.table_from_frame(frame, "y", keep_default_na=False, **options).rows) == 60


def test_an_unknown_event_is_not_censoring():
    frame = frame_of(CODES % 2).assign(months=np.exp(X[:, 1]))
    table = aucopt.table_from_frame(frame, "months", event="y", positive=1)
    assert table.rows.tolist() == np.flatnonzero(~UNKNOWN).tolist()


@pytest.mark.parametrize(
    ("values", "options", "is_doubtful"),
    [
        (100, {"positive": 100}, False),
        (CODES, {"positive": -100}, False),
        (CODES, {"ordered": [-100, 0, 1, 2]}, False),
        (60 * X[:, 1], {"ordered": True}, False),
        (X[:, 1], {"ordered": True}, True),
        (100 * CODES, {"ordered": True}, True),
    ],
)
def test_a_value_that_may_be_real_stays(values, options, is_doubtful):
    table = aucopt.table_from_frame(frame_of(values), "y", **options)
    assert len(table.rows) == 60
    assert ("na_values" in said(table)) == is_doubtful
    if is_doubtful:
        table = aucopt.table_from_frame(frame_of(values), "y", na_values=[-100], **options)
        assert len(table.rows) == 51
