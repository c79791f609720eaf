"""Values arrive as they were written."""

from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from aucopt import table_from_frame
from aucopt.core.errors import InputError
from aucopt.data.datasets.files import load_file
from aucopt.data.features.learning import Features
from aucopt.data.parsing.cells import Cells
from aucopt.data.splits.splitters import Holdout, KFold

STATUS = ["default", "paid"]


def column(*cells, name="x"):
    rows = [f'"{cell}",{k},{STATUS[k % 2]}\n' for k, cell in enumerate(cells)]
    return f"{name},other,status\n" + "".join(rows)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("number", [3.125, Decimal("3.125"), np.float32(3.125)])
def test_a_number_is_never_read_again_as_text(number, dtype):
    cells = pd.Series([number, "1.234,5", None, 7], dtype=object).astype(dtype)
    found = Cells(",", ".").numbers(cells)
    assert np.array_equal(found, [3.125, 1234.5, np.nan, 7], equal_nan=True)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_typed_test_file_beside_german_text(suffix, load, tmp_path):
    test = pd.DataFrame({"x": [Decimal("3.125"), None], "status": STATUS})
    path = tmp_path / f"test.{suffix}"
    test.astype({"x": float}).to_excel(path) if suffix == "xlsx" else test.to_parquet(path)
    table = load("x;status\n3.125;default\n2,5;paid\n", decimal=",", thousands=".", test_path=path)
    assert table.features["x"][:3].tolist() == [3125, 2.5, 3.125]


def test_long_integers_beside_a_null(tmp_path):
    ids = [2**60, 2**60 + 1, None, 2**60 + 2]
    pyarrow.parquet.write_table(pa.table({"x": ids, "y": [0, 1] * 2}), tmp_path / "a.parquet")
    table = load_file(tmp_path / "a.parquet", "y", categorical="x")
    assert list(table.features["x"].cat.categories) == [str(i) for i in ids if i]


@pytest.mark.parametrize("cells", [[1.5, 2.5, 3.5], ["a", "b", "a"]])
def test_an_excel_error_is_reported(cells, tmp_path):
    frame = pd.DataFrame({"x": [*cells, "#DIV/0!", "#N/A"], "y": [0, 1, 0, 1, 0]})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match="'#DIV/0!' in data row 4"):
        load_file(tmp_path / "a.xlsx", "y")
    assert load_file(tmp_path / "a.xlsx", "y", na_values="#DIV/0!").features["x"].isna().sum() == 2


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.7%", " 6.05 %", "-3%", "0"], [0.127, 0.0605, -0.03, 0]),
        (["$1,200.00", "-$5", "$-1,000,000", "7"], [1200, -5, -1e6, 7]),
        (["£1,200", "£950"], [1200, 950]),
    ],
)
def test_units(cells, values, load):
    assert load(column(*cells)).features["x"].tolist() == values


@pytest.mark.parametrize(
    "cells", [["12%", "0.1"], ["$5", "€5"], ["€1,200", "€950"], ["$1,5", "$2"]]
)
def test_doubtful_units_are_refused(cells, load):
    with pytest.raises(InputError, match="not a number"):
        load(column(*cells))


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["3 Jan 2021", "13 May 2021"], 130),
        (["Mar-1999", "May-1999"], 61),
        (["Dec-99", "Jan-00"], 31),
        (["02/01/2024", "13/01/2024"], 11),
        (["01/02/2024 10:30", "01/13/2024 10:30"], 11),
        (["2.1.2024", "13.1.2024"], 11),
        (["05-Jan-21", "06-Jan-21"], 1),
        (["January 3, 2021", "March 3, 2021"], 59),
        (["2020-01", "2020-03"], 60),
        (["01/2020", "03/2020"], 60),
    ],
)
def test_dates_that_read_one_way(cells, days, load):
    assert np.diff(load(column(*cells), time="x").times) == days * 86400
    assert load(column(*cells)).notes == ["Left out 'x': dates, which are not features."]


def test_a_date_cell_among_text_dates():
    cells = pd.Series([datetime(2024, 1, 2), "03/01/2024"], dtype=object)
    assert np.diff(Cells().times(cells, "%d/%m/%Y")[0]) == 86400


def test_na_as_a_real_value(load):
    content = column("NA", "EU", "", "NA")
    with pytest.raises(InputError, match=r"dataset\.keep_default_na=false"):
        load(content, group="x")
    assert load(content, keep_default_na=False).features["x"].cat.codes.tolist() == [1, 0, -1, 1]


def test_labels_that_look_like_one_number(load):
    content = column("250.10", "250.1", "250.10", "401", name="code")
    assert load(content, target="code", positive="250.10").positive.sum() == 2
    with pytest.raises(InputError, match="Give it as text"):
        load(content, target="code", positive=250.1)
    frame = pd.DataFrame({"x": [1, 2], "y": [250.1, 3.0]})
    assert table_from_frame(frame, "y", positive="250.10").positive.tolist() == [True, False]


def test_labels_that_differ_by_a_closing_mark(load):
    table = load(column("late", "late.", "paid", "paid.", name="y"), target="y", positive="late")
    assert table.positive.tolist() == [True, True, False, False]
    assert "'late.'" in table.notes[0]
    with pytest.raises(InputError, match=r"'late\?'"):
        load(column("late", "late?", "paid", name="y"), target="y", positive="late")
    assert load(column("A", "A+", "A-", name="y"), target="y", positive="A").positive.sum() == 1


def test_a_handful_of_rows_gets_no_weight_of_its_own():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=99), "k": ["a", "b", "c"] * 33, "y": range(99)})
    frame.loc[:4, "x"], frame.loc[10:12, "k"], frame.loc[20, "k"] = np.nan, "rare", None
    table = table_from_frame(frame.assign(y=frame.y % 2), "y")
    encoding = Features().fit(table, np.arange(99))
    assert encoding.feature_names() == ["x", "k=a", "k=b", "k=c"]
    X = encoding.transform(table.features)
    assert not X[[10, 20], 1:].any()
    assert np.linalg.matrix_rank(X[:, 1:]) == 2  # No mix of the others singles those rows out.
    assert Features(min_count=4).fit(table, np.arange(99)).feature_names()[1::4] == [
        "x missing",
        "k=(rare)",
    ]


@pytest.mark.parametrize(
    ("levels", "width", "copies"), [(1000, 4, 3), (2, 30, 2), (3, 4, 1), (4, 6, 1)]
)
def test_repeated_rows_are_told_from_few_values(levels, width, copies):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, levels, (900, width))).assign(y=np.arange(900) % 2)
    table = table_from_frame(pd.concat([frame.assign(twin=frame[0])] * copies), "y")
    split = Holdout()(table, 0)
    assert bool(table.warnings) == (table.linked is not None) == (copies > 1)
    assert not np.isin(split.test % 900, split.train % 900).any()
    assert len(split.test) == 270 * copies


def test_grouped_folds_follow_the_seed_and_stay_balanced():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), np.arange(1, 61))
    frame = pd.DataFrame({"x": 1.0, "g": groups, "y": rng.random(len(groups)) < 0.2})
    table = table_from_frame(frame, "y", group="g")
    folds = [KFold(5, fold)(table, seed).test for seed in range(4) for fold in range(5)]
    assert len({fold.tobytes() for fold in folds}) == 20
    assert all(
        abs(table.positive[fold].sum() / table.positive.sum() - 0.2) < 0.04 for fold in folds
    )
