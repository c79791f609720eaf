"""Files as people save them lose nothing, or are refused with advice that works."""

import re
import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from noise import lives, signal

from aucopt import load_file, table_from_frame
from aucopt.core.errors import InputError

FRAME = signal(240)


def test_parquet_parts_keep_their_numeric_order_and_all_their_columns(tmp_path):
    for k in range(12):
        part = FRAME[20 * k : 20 * k + 20].assign(n=k if k < 6 else k + 0.5)
        part.drop(columns=["b"] * (k == 0)).to_parquet(tmp_path / f"part.{k}.parquet", index=False)
    features = load_file(tmp_path, "y").features
    assert np.array_equal(features.a, FRAME.a)
    assert np.array_equal(features.b, FRAME.b.mask(FRAME.index < 20), equal_nan=True)
    assert features.n.iloc[[0, -1]].tolist() == [0, 11.5]


def test_parquet_folders_that_are_named_for_a_column(tmp_path):
    FRAME.assign(month=1 + FRAME.index // 20).to_parquet(tmp_path, partition_cols=["month"])
    features = load_file(tmp_path, "y").features
    assert np.array_equal(features.a, FRAME.a)
    assert features.month.nunique() == 12


def test_parquet_parts_that_differ_in_how_they_hold_text(tmp_path):
    frame = FRAME.assign(town=np.resize(["x", "y"], 240))
    pd.DataFrame().to_parquet(tmp_path / "0.parquet")
    frame[:100].astype({"town": "category"}).to_parquet(tmp_path / "1.parquet", index=False)
    frame[100:].to_parquet(tmp_path / "2.parquet", index=False)
    assert list(load_file(tmp_path, "y").features.town) == list(frame.town)


def test_a_transport_file_keeps_its_last_row(tmp_path):
    frame = (
        FRAME[:200].drop(columns="c").assign(note=["checked by the branch on Monday"] + [""] * 199)
    )
    pyreadstat.write_xport(frame, tmp_path / "t.xpt", file_format_version=5)
    assert list(load_file(tmp_path / "t.xpt", "y").positive) == list(frame.y)


def test_libsvm_rows_with_several_labels(tmp_path):
    (tmp_path / "t.svm").write_text("1 1:0.5\n0,2 1:0.1 2:3\n")
    with pytest.raises(InputError, match="several labels, such as 0,2"):
        load_file(tmp_path / "t.svm")


def loaded(tmp_path, values, **options):
    FRAME.assign(x=np.resize(values, 240)).to_csv(tmp_path / "t.csv", index=False)
    return load_file(tmp_path / "t.csv", "y", **options).features.x


@pytest.mark.parametrize(
    "values", [["0", "1", "2", "3+"], ["<1", "1", "2", "3", "4 or more"], [*range(110), "207a"]]
)
def test_codes_among_numbers_make_a_category(values, tmp_path):
    column = loaded(tmp_path, values, independent=True)
    assert set(column.cat.categories) == set(map(str, values))


@pytest.mark.parametrize(
    "values", [[0, 1, 2, "n.a."], [*range(30), "70kg"], [*range(30), "45y"], [1, 2, "4O"]]
)
def test_other_text_among_numbers_is_still_refused(values, tmp_path):
    with pytest.raises(InputError, match="not a number"):
        loaded(tmp_path, values)


def test_thousands_beside_a_decimal_point(tmp_path):
    assert loaded(tmp_path, ["1,638.06", "12.5", "2,000"])[:3].tolist() == [1638.06, 12.5, 2000]


@pytest.mark.parametrize("cell", ["1.638,5", "1638,5", "1 638,5", "1 638.5", "1'638.5"])
def test_the_advice_on_a_notation_reads_it(cell, cli, records):
    FRAME.assign(x=np.resize([cell, "7"], 240))[["x", "y"]].to_csv("t.csv", index=False)
    words = ["dataset=file", "dataset.path=t.csv", "dataset.target=y", "objective=logistic"]
    advice = re.search(r"as with (.*?); a column", " ".join(cli(*words).error.split()))[1]
    options = [word for word in shlex.split(advice) if word != "and"]
    assert cli(*words, *options, "histogram=false").code == 0


def with_classes(names):
    return FRAME.assign(y=np.resize(names, 240))


@pytest.mark.parametrize("options", [{"multi_class": "ovr"}, {"positive": "AA"}])
def test_short_classes_that_differ_in_case_are_refused(options):
    with pytest.raises(InputError, match="differ only in letter case"):
        table_from_frame(with_classes(["AA", "Aa", "BB", "CC"]), "y", **options)


@pytest.mark.parametrize(
    ("names", "count", "words"),
    [(["oak tree", "Oak tree", "elm", "ash"], 3, "one class"), (["7", "007", "8"], 3, "different")],
)
def test_classes_are_not_merged_or_split_silently(names, count, words):
    table = table_from_frame(with_classes(names), "y", multi_class="ovr")
    assert len(table.order) == count
    assert words in table.warnings[0]


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["NA", "EU", "APAC"], {"multi_class": "ovr"}),
        (["NA", "EU"], {"positive": "EU"}),
        (["NA", "EU", "APAC"], {"positive": "NA"}),
    ],
)
def test_a_frames_class_na_is_a_class(names, options):
    assert len(table_from_frame(with_classes(names), "y", **options).rows) == 240


@pytest.mark.parametrize("mark", ["|", ";", ", "])
@pytest.mark.parametrize("options", [{"multi_class": "ovr"}, {"positive": "edema"}])
def test_cells_that_list_labels_are_refused(mark, options):
    with pytest.raises(InputError, match="list several labels"):
        table_from_frame(
            with_classes(["edema", "mass", f"edema{mark}mass", "none"]), "y", **options
        )


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (FRAME, {}),
        (with_classes([0, 1, 2]), {"multi_class": "ovr"}),
        (with_classes([0, 1, 2]), {"ordered": True}),
        (FRAME.assign(z=1 - FRAME.y), {"target": ["y", "z"]}),
        (lives(240), {"event": "ended"}),
    ],
)
def test_a_row_of_totals_is_named_for_every_kind_of_target(frame, options):
    with_totals, options = pd.concat([frame, frame.sum().to_frame().T]), {"target": "y"} | options
    with pytest.raises(InputError, match=r"row 241 are the totals.*skipfooter"):
        table_from_frame(with_totals, **options)
    assert len(table_from_frame(with_totals, **options, skipfooter=1).rows) == 240
