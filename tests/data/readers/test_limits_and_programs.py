"""Limits are checked before memory is spent, and statistical files mean what they do at home."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from noise import signal, study_of
from scipy import sparse
from sklearn.model_selection import LeaveOneOut

from aucopt.core.errors import InputError
from aucopt.data.datasets.files import load_file

FRAME = signal(60).assign(age=np.arange(60) % 40 + 51.0, grade=np.arange(60) % 3 + 1.0)
LABELS = {"age": {90: "90 or older"}, "grade": {1: "low", 2: "fair", 3: "high"}}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["t.dta", "t.sav", "t.sav.gz"])
def test_value_labels(name, tmp_path):
    FRAME.astype({"age": int, "grade": int}).to_stata(
        "t.dta", write_index=False, value_labels=LABELS
    )
    pyreadstat.write_sav(FRAME, "t.sav", variable_value_labels=LABELS)
    (tmp_path / "t.sav.gz").write_bytes(gzip.compress((tmp_path / "t.sav").read_bytes()))
    table = load_file(name, "grade", ordered=True)
    assert table.order == ["low", "fair", "high"]
    assert list(table.features.age) == list(FRAME.age)
    assert load_file(name, "y", na_values="90 or older").features.age.isna().sum() == 1


def test_the_zero_of_a_transport_file():
    pyreadstat.write_xport(FRAME, "t.xpt", file_format_version=5)
    assert list(load_file("t.xpt", "y").positive) == list(FRAME.y)


def test_an_option_is_used_or_refused():
    words = [word.encode("cp1251").decode("latin-1") for word in ("нет", "да")]
    FRAME.assign(y=np.take(words, FRAME.y)).to_stata("t.dta", write_index=False, version=114)
    assert list(load_file("t.dta", "y", encoding="cp1251", positive="да").positive) == list(FRAME.y)
    FRAME.to_parquet("t.parquet")
    with pytest.raises(InputError, match=r"dataset\.sep does not apply"):
        load_file("t.parquet", "y", sep=";")


def test_a_stray_cell_far_out_in_a_workbook():
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    book.active["XFD1048576"] = " "
    book.save("t.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        load_file("t.xlsx", "y")


def test_a_sparse_arff_too_large_to_fill(tmp_path):
    names = "".join(f"@attribute a{k} numeric\n" for k in range(20_000))
    (tmp_path / "t.arff").write_text(f"@relation r\n{names}@data\n" + "{1 1}\n" * 6000)
    with pytest.raises(InputError, match="limit is 100,000,000 cells"):
        load_file("t.arff", "a0")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip"])
def test_the_unpacked_size(name, tmp_path, monkeypatch):
    content = FRAME.to_csv(index=False).encode()
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("t.csv", content)
    monkeypatch.setattr("aucopt.data.readers.source._UNPACKED_AT_ONCE", 100)
    assert len(load_file(name, "y").rows) == 60
    monkeypatch.setattr("aucopt.data.readers.source.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        load_file(name, "y")


@pytest.mark.parametrize(
    ("X", "words"),
    [
        (np.broadcast_to(0.0, (10**6, 2000)), "1,000,000,000 cells"),
        (np.broadcast_to(0.0, (4, 60_000)), "limit is 50,000"),
        (sparse.csr_matrix((4, 10**8)), "limit is 10,000,000"),
    ],
)
def test_arrays_past_a_limit(X, words):
    with pytest.raises(InputError, match=words):
        study_of((X, np.arange(X.shape[0]) % 2), target=None)


@pytest.mark.parametrize(
    ("n", "words"), [(3000, "3,000 folds; the limit"), (50, "No fold of .* holds a pair")]
)
def test_folds_of_one_row(n, words):
    for split in (LeaveOneOut(), {"name": "column", "column": "k"}):
        with pytest.raises(InputError, match=words):
            study_of(signal(n).assign(k=pd.RangeIndex(n)), split=split)
