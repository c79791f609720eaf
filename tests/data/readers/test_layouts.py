"""The layouts of classic public files, each against the clean file."""

import bz2
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from aucopt.core.errors import InputError
from aucopt.data.datasets.files import load_file


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def text(frame, **options):
    return frame.to_csv(index=False, **options)


def arff(frame, keel=False):
    head = "@relation loans\n@attribute income real\n@ATTRIBUTE 'rate' numeric\n"
    head += "@attribute city {Köln,'New York, NY',Oslo}\n@attribute status{default, paid}\n"
    head += "@inputs income, rate\n@outputs status\n" * keel
    return f"{head}@data\n% A comment\n" + text(frame, header=False, na_rep="?", quotechar="'")


def aligned(frame):
    cells = frame.assign(city='"' + frame["city"] + '"').fillna("?").astype(str)
    return "\n".join("".join(f"{c:>18}" for c in row) for row in [cells.columns, *cells.values])


def write_table(frame, sep):
    return frame.set_axis(range(1, 121)).to_csv(sep=sep, index_label=False, quoting=2, na_rep="NA")


LAYOUTS = {
    "bz2": (lambda f: bz2.compress(text(f).encode()), {"name": "l.csv.bz2"}),
    "xz": (lambda f: lzma.compress(text(f).encode()), {"name": "l.csv.xz"}),
    "zip": (lambda f: zipped(**{"l.csv": text(f), "__MACOSX/._l.csv": ""}), {"name": "l.zip"}),
    "zipped ARFF": (lambda f: zipped(**{"l.arff": arff(f)}), {"name": "l.zip"}),
    "ARFF": (arff, {"name": "l.arff"}),
    "KEEL": (lambda f: arff(f, keel=True), {"name": "l.dat"}),
    "runs of spaces": (aligned, {}),
    "spaces, named": (aligned, {"sep": " "}),
    "spaces and tabs": (lambda f: aligned(f).replace("   ", "\t"), {"sep": r"\s+"}),
    "single spaces": (lambda f: text(f, sep=" "), {"sep": " "}),
    "write.table": (lambda f: write_table(f, " "), {}),
    "write.table with tabs": (lambda f: write_table(f, "\t"), {}),
    "write.table with commas": (lambda f: write_table(f, ","), {}),
    "space after the comma": (lambda f: text(f, sep="|", quoting=2).replace("|", ", "), {}),
    "footer": (lambda f: f"Extract\n{text(f)}\nTotal: 120 loans\n\n", {"skipfooter": 1}),
    "rows end in a comma": (lambda f: text(f).replace("\n", ",\n").replace(",\n", "\n", 1), {}),
    "dollars": (lambda f: text(f.assign(income=f.income.map("${:,}".format, "ignore"))), {}),
    "euros": (
        lambda f: text(
            f.assign(income=f.income.map(lambda v: f"{v} €".replace(".", ","), "ignore")),
            sep=";",
            decimal=",",
        ),
        {"decimal": ","},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_clean_table(layout, loans, load):
    save, options = LAYOUTS[layout]
    assert load(save(loans), **options).fingerprint == load(text(loans)).fingerprint


def test_a_folder_of_parquet_parts(loans, load, tmp_path):
    (tmp_path / "parts").mkdir()
    loans[:50].to_parquet(tmp_path / "parts/part-0.parquet", index=False)
    loans[50:].to_parquet(tmp_path / "parts/part-1.parquet", index=False)
    (tmp_path / "parts/_SUCCESS").touch()
    table = load_file(tmp_path / "parts", "status", positive="default")
    assert table.fingerprint == load(text(loans)).fingerprint


def test_sparse_arff_rows(load):
    head = "@relation r\n@attribute x numeric\n@attribute k {7,8}\n@attribute status {paid,default}"
    table = load(f"{head}\n@data\n{{0 2.5,2 'default'}}\n{{1 8}}\n", name="a.arff")
    assert table.features.to_numpy().tolist() == [[2.5, "7"], [0, "8"]]
    assert list(table.positive) == [True, False]


@pytest.mark.parametrize("sep", [",", ", ", "  "])
def test_no_header(sep, loans, load):
    content = text(loans.drop(columns="city").dropna(), header=False).replace(",", sep)
    with pytest.raises(InputError, match=r"dataset\.header=false"):
        load(content, target=loans["status"][0])
    with pytest.raises(InputError, match=r"dataset\.header=false"):
        load(content, target=2)
    table = load(content, target=2, header=False)
    assert table.features["1"].tolist() == loans.dropna()["rate"].tolist()


def test_headers_of_numbers_are_not_mistaken_for_data(load):
    assert len(load("0,1\n2.5,1\n1.5,0\n", target=1, positive=None).positive) == 2
    assert len(load("2019,2020,status\n1,2,default\n3,4,paid\n").positive) == 2


def test_a_footer_is_named_with_its_option(loans, load):
    with pytest.raises(InputError, match=r"Line 123 .* dataset\.skipfooter=2"):
        load(f"{text(loans)}\nTotal: 120\nConfidential\n")
    with pytest.raises(InputError, match=r"dataset\.skipfooter"):
        load(f"{text(loans)}Total,7,,120\n")


@pytest.mark.parametrize("later", ['7" tyre', 'disk 5"', '"Other', "plain"])
def test_a_stray_quote_swallows_no_rows(later, load):
    items = ["a", '"Big deal', "b", "c", later, "a"]
    rows = [f"{k}\t{item}\t{['paid', 'default'][k % 2]}\n" for k, item in enumerate(items)]
    content = "x\titem\tstatus\n" + "".join(rows)
    with pytest.raises(InputError, match=r"Line 3 .*dataset\.quoting=false"):
        load(content)
    assert list(load(content, quoting=False).features["item"]) == items


def test_a_cell_may_span_lines(load):
    table = load('x,note,status\n1,"two\nlines, really",default\n2,one,paid\n')
    assert list(table.features["note"]) == ["two lines, really", "one"]


def test_a_table_on_a_later_sheet_lists_the_sheets(loans, tmp_path):
    for cover in (pd.DataFrame(), pd.DataFrame({"notes": ["none"]})):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
            cover.to_excel(book, sheet_name="cover")
            loans.to_excel(book, sheet_name="data")
        with pytest.raises(InputError, match=r"dataset\.sheet to one of 'cover', 'data'"):
            load_file(tmp_path / "book.xlsx", "status")


@pytest.mark.parametrize("bases", [(0, 1), (1, 0)])
def test_libsvm_files_of_different_index_bases(bases, tmp_path):
    for name, base in zip(("a.svm", "b.svm"), bases, strict=True):
        (tmp_path / name).write_text(f"1 {base}:2 {base + 1}:1\n0 {base}:1 {base + 1}:3\n")
    with pytest.raises(InputError, match=f"b.svm numbers its columns from {bases[1]}"):
        load_file(tmp_path / "a.svm", test_path=tmp_path / "b.svm")


def test_a_libsvm_test_file_that_lacks_the_first_column(tmp_path):
    (tmp_path / "a.svm").write_text("1 0:2 1:1\n0 0:1 1:3\n")
    (tmp_path / "b.svm").write_text("1 1:5\n0 1:6\n")
    table = load_file(tmp_path / "a.svm", test_path=tmp_path / "b.svm")
    assert np.array_equal(table.features[2:].toarray(), [[0, 5], [0, 6]])
