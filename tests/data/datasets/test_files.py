import gzip
import unicodedata

import numpy as np
import pandas as pd
import polars
import pyreadstat
import pytest

import aucopt
from aucopt.core.errors import InputError
from aucopt.data.datasets.files import load_file

SAVED = {
    "semicolons": (lambda f: f.to_csv(index=False, sep=";"), {}),
    "tabs": (lambda f: f.to_csv(index=False, sep="\t"), {}),
    "mark and CRLF": (lambda f: "\ufeff" + f.to_csv(index=False, lineterminator="\r\n"), {}),
    "blank rows": (lambda f: "\n" + f.to_csv(index=False).replace("\n", "\n\n,,,\n  \n", 5), {}),
    "title": (lambda f: "Loans, by status\nstatus\n\n" + f.to_csv(index=False, sep=";"), {}),
    "header spelling": (lambda f: f.rename(columns={"status": " STATUS "}).to_csv(index=False), {}),
    "question marks": (lambda f: f.to_csv(index=False, na_rep="?"), {}),
    "NA": (lambda f: f.to_csv(index=False, na_rep="NA"), {}),
    "other Unicode": (
        lambda f: unicodedata.normalize("NFD", f.to_csv(index=False)).replace(" ", "\xa0"),
        {},
    ),
    "all quoted": (lambda f: f.to_csv(index=False, quoting=1), {}),
    "index column": (lambda f: f.to_csv(), {}),
    "trailing separator": (lambda f: f.to_csv(index=False).replace("\n", ",\n"), {}),
    "no last newline": (lambda f: f.to_csv(index=False).rstrip(), {}),
    "gzip": (lambda f: gzip.compress(f.to_csv(index=False).encode()), {"name": "l.csv.gz"}),
    "parquet": (lambda f: f.to_parquet(), {"name": "l.parquet"}),
    "own marker": (lambda f: f.to_csv(index=False, na_rep="-"), {"na_values": ["-"]}),
    "numeric marker": (lambda f: f.fillna(-99).to_csv(index=False), {"na_values": [-99]}),
    "decimal commas": (lambda f: f.to_csv(index=False, sep=";", decimal=","), {"decimal": ","}),
    "thousands": (lambda f: f.to_csv(index=False, float_format="{:,}".format), {"thousands": ","}),
    "cp1252": (lambda f: f.to_csv(index=False).encode("cp1252"), {"encoding": "cp1252"}),
    "utf-16": (lambda f: f.to_csv(index=False).encode("utf-16"), {"encoding": "utf-16"}),
}


@pytest.mark.parametrize("way", SAVED)
def test_as_people_save_it(way, loans, load):
    save, options = SAVED[way]
    clean = load(loans.to_csv(index=False))
    assert np.array_equal(clean.features["income"], loans["income"], equal_nan=True)
    assert load(save(loans), **options).fingerprint == clean.fingerprint


@pytest.mark.parametrize("way", ["own marker", "decimal commas", "cp1252", "utf-16"])
def test_without_its_option_the_error_names_it(way, loans, load):
    save, options = SAVED[way]
    with pytest.raises(InputError, match=f"dataset.{next(iter(options))}"):
        load(save(loans))


def test_excel_with_a_title_on_a_second_sheet(loans, load, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="cover")
        loans.to_excel(book, sheet_name="2024", index=False, startrow=2, na_rep="NA")
        book.sheets["2024"]["A1"] = "Loan book"
    table = load_file(tmp_path / "book.xlsx", "status", positive="default", sheet=2024)
    assert table.fingerprint == load(loans.to_csv(index=False)).fingerprint
    with pytest.raises(InputError, match=r"dataset\.sheet"):
        load_file(tmp_path / "book.xlsx", "status")


ROWS = "1,default\n2,paid\n3,paid\n"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("x,status\n", {}, "no rows"),
        (f"x,outcome\n{ROWS}", {}, "no column 'status'. Its columns are 'x', 'outcome'"),
        (f"x,status\n{ROWS}", {"drop": ["z"]}, "no column 'z'"),
        ("x,X ,status\n1,2,paid\n", {}, "duplicate column names"),
        (f"title\nx,status\n\n{ROWS}4\n", {}, "Line 7 .* has 1 fields"),
        (f"x,status\n0,9,paid\n{ROWS}", {}, "Line 2 .* has 3 fields"),
        (f'x,status\n{ROWS}4,"paid\n{ROWS}', {}, "quote that is never closed"),
        (f"x,status\n{ROWS}oops,paid\n", {}, "'oops' in data row 4 .* not a number"),
        ("x,status\n" + "-,paid\n" * 20 + f"{ROWS}4,paid\n", {}, "'-' in data row 1"),
        ("x,status\n$5,default\n7 %,paid\n", {}, "not a number"),
        ("x;status\n1.234;default\n950;paid\n", {}, "decimals or thousands"),
        (f"x,status\n{ROWS}-inf,paid\n", {}, "infinite"),
        ("x,w,status\n1,1,default\n2,-1,paid\n", {"weight": "w"}, "weight of zero or more"),
        ("x,t,status\n1,01/02/2024,default\n2,03/02/2024,paid\n", {"time": "t"}, "time_format"),
        (f"x,status\n{ROWS}", {"positive": None}, "positive. The values are 'paid', 'default'"),
        (f"x,status\n{ROWS}", {"positive": "late"}, "never holds 'late'"),
        ("x,status\n1,default\n2,Default\n", {}, "only one class"),
        (f"x,status\n{ROWS}", {"drop": "x"}, "no usable feature"),
        (f"x,status\n{ROWS}", {"target": None}, "dataset.target"),
        (f"x,status\n{ROWS}", {"target": None, "name": "a.txt"}, "needs dataset.target"),
        ("text", {"name": "a.parquet"}, "Cannot read a.parquet as parquet"),
        ("1 1:nan\n0 1:2\n", {"name": "a.svm"}, "Row 1 .* NaN"),
    ],
)
def test_faults_get_one_clear_line(content, options, message, load):
    with pytest.raises(InputError, match=message) as caught:
        load(content, **options)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("pair", [("0", "1"), ("-1", "+1"), ("FALSE", "True"), ("0.0", "1.0")])
def test_labels_that_explain_themselves(pair, load):
    table = load(f"x,status\n1,{pair[1]}\n2,{pair[0]}\n", positive=None)
    assert list(table.positive) == [True, False]


def test_label_spellings_the_rest_and_missing_labels(load):
    table = load("x,status\n1, Default\n2,paid\n3,\n4,DEFAULT \n5,late\n6,?\n")
    assert list(table.positive) == [True, False, True, False]
    assert list(table.rows) == [0, 1, 3, 4]
    assert "against the rest: 2 rare values" in table.notes[0]
    assert table.notes[1] == "Left out 2 rows with no label."


def test_what_is_left_out_and_what_is_doubted(loans, load):
    n = len(loans)
    loans = loans.assign(
        id=range(n),
        comment=[f"note {i}" for i in range(n)],
        opened=pd.date_range("2020", periods=n),
        empty=None,
        recovered=loans["status"].str[0],
        branch=np.arange(n) % 3,
    )
    table = load(loans.to_csv(index=False), categorical="Branch")
    assert list(table.features) == ["income", "rate", "city", "recovered", "branch"]
    assert table.summary()["categorical_columns"] == 3
    assert [note.split(":")[0] for note in table.notes] == [
        f"Left out '{name}'" for name in ("opened", "empty", "comment", "id")
    ]
    assert "'id': it looks like a row ID" in table.warnings[1]
    assert "'recovered' alone separates" in table.warnings[0]
    assert list(load(loans.to_csv(index=False), keep=["rate"]).features) == ["rate"]


def test_day_first_times(load):
    content = "x,t,status\n1,02/01/2024,default\n2,01/02/2024,paid\n"
    assert np.diff(load(content, time="t", time_format="%d/%m/%Y").times) == 30 * 86400


@pytest.mark.parametrize("respelt", [{"default": "bad"}, {"default": 1, "paid": 0}])
def test_a_test_file_with_other_labels_is_refused(respelt, loans, load, tmp_path):
    pd.concat([loans[80:100], loans[100:].replace(respelt)]).to_csv(tmp_path / "test.csv")
    with pytest.raises(InputError, match="training rows had only 'paid', 'default'"):
        load(loans[:80].to_csv(index=False), test_path=tmp_path / "test.csv")


def test_a_third_label_in_training_does_not_let_a_new_one_pass(loans, load, tmp_path):
    loans.loc[:9, "status"] = "pending"
    loans[80:].replace({"default": "default (confirmed)"}).to_csv(tmp_path / "test.csv")
    with pytest.raises(InputError, match=r"holds 'default \(confirmed\)', but the training"):
        load(loans[:80].to_csv(index=False), test_path=tmp_path / "test.csv")


@pytest.mark.parametrize(
    ("factor", "expected"),
    [(1, []), (1000, ["100% of the values of 'rate' lie"]), (np.nan, ["'rate' is mostly empty"])],
)
def test_a_test_set_on_another_scale_gets_a_warning(factor, expected, loans, recwarn):
    test = loans[80:].assign(rate=loans["rate"] * factor)
    aucopt.compare(
        loans[:80], "logistic", target="status", positive="default", test=test, seeds=[0]
    )
    said = [str(warning.message) for warning in recwarn if "'rate'" in str(warning.message)]
    assert len(said) == len(expected)
    assert all(part in text for part, text in zip(expected, said, strict=True))


def test_a_marker_of_open_outcomes_that_is_also_a_category_gets_a_warning(loans, load):
    loans.loc[:9, "status"] = "Open"

    def said(frame):
        doubts = load(frame.to_csv(index=False), na_values=["open"]).doubts
        return [doubt.text for doubt in doubts if "missing value of" in doubt.text]

    assert not said(loans)
    (text,) = said(loans.replace({"Oslo": "open"}))
    assert "'open' a missing value of 'city'" in text


@pytest.mark.parametrize(
    ("special", "is_absent"),
    [({"rate": [-9, -8]}, False), ([-9], False), ({"rate": [-99]}, True), ([-99], True)],
)
def test_special_codes_that_never_occur_get_a_warning(special, is_absent, loans, load):
    loans.loc[:9, "rate"] = -9
    doubts = load(loans.to_csv(index=False), special=special).doubts
    assert any("None of the special codes" in doubt.text for doubt in doubts) == is_absent


def test_every_row_may_have_a_cell_of_several_lines(loans, load):
    noted = loans.assign(note="called\npossible status\nclosed").to_csv(index=False)
    assert load(noted, drop="note").fingerprint == load(loans.to_csv(index=False)).fingerprint


def test_a_test_file_may_close_its_labels_with_a_full_stop(loans, load, tmp_path):
    loans[80:].assign(status=loans["status"] + ".").to_csv(tmp_path / "test.csv")
    table = load(loans[:80].to_csv(index=False), test_path=tmp_path / "test.csv")
    assert table.target.is_positive.tolist() == (loans["status"] == "default").tolist()


def test_a_test_file_with_its_own_layout(loans, load, tmp_path):
    loans[80:].iloc[:, ::-1].rename(columns=str.upper).to_parquet(tmp_path / "test.parquet")
    table = load(loans[:80].to_csv(index=False), test_path=tmp_path / "test.parquet")
    pd.testing.assert_frame_equal(table.features, load(loans.to_csv(index=False)).features)
    assert table.is_test.sum() == 40


@pytest.mark.parametrize("suffix", ["dta", "sav", "xpt"])
def test_stata_spss_and_sas(suffix, loans, load, tmp_path):
    path = tmp_path / f"loans.{suffix}"
    if suffix == "dta":
        loans.astype({"status": "category"}).to_stata(path, write_index=False, version=118)
    elif suffix == "sav":
        pyreadstat.write_sav(loans, path)
    else:
        pyreadstat.write_xport(loans, path, file_format_version=5)
    table, clean = load_file(path, "status", positive="default"), load(loans.to_csv(index=False))
    pd.testing.assert_frame_equal(table.features.rename(columns=str.lower), clean.features)
    assert list(table.positive) == list(clean.positive)


def test_polars_frames(loans):
    frame = polars.from_pandas(loans).with_columns(polars.col("city").cast(polars.Categorical))
    ours, theirs = (
        aucopt.compare(rows, "logistic", target="status", positive="default", seeds=[0]).model()
        for rows in (frame, loans)
    )
    assert list(ours.decision_function(frame.lazy())) == list(theirs.decision_function(loans))
