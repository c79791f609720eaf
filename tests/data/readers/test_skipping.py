"""Notes, banners and rows of units: the error's own advice gives the clean table."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import aucopt
from aucopt.core.errors import InputError
from aucopt.data.datasets.files import load_file


def advised(call):
    with pytest.raises(InputError, match="skiprows=") as caught:
        call()
    return json.loads(re.search(r"skiprows=(\[.*?\])", str(caught.value))[1])


def with_lines(text, inserted):
    lines = text.splitlines()
    for number, line in inserted.items():
        lines.insert(number - 1, line)
    return "\r\n".join(lines) + "\r\n"


@pytest.mark.parametrize(
    ("inserted", "lines"),
    [
        ({2: "EUR,%,name,yes/no"}, [2]),
        ({1: "A title", 3: "", 4: ",,,-"}, [4]),
        ({2: "", 3: ",,,", 30: "checked up to here", 70: "see note 2, below"}, [30, 70]),
        ({50: "income,rate,city,status", 90: "income,rate,city,status"}, [50, 90]),
        ({40: "estimated,,,paid"}, [40]),
    ],
)
def test_the_advice_gives_the_clean_table(inserted, lines, loans, load):
    clean = loans.to_csv(index=False)
    content = with_lines(clean, inserted)
    assert advised(lambda: load(content, header=True)) == lines
    assert load(content, skiprows=lines).fingerprint == load(clean).fingerprint


@pytest.mark.parametrize("positive", [None, 1])
def test_a_padded_note_in_the_target_is_no_negative_row(positive, load):
    content = "status,x\n1,2\n0,3\nrevised in May,\n1,4\n0,1\n"
    assert advised(lambda: load(content, positive=positive)) == [4]


def test_a_rare_class_is_no_note(loans, load):
    loans.loc[0, "status"] = "withdrawn"
    assert len(load(loans.to_csv(index=False)).positive) == 120
    assert len(load(loans[["city", "status"]].to_csv(index=False)).positive) == 120


def test_advice_keeps_what_is_skipped_already(loans, load):
    content = with_lines(loans.to_csv(index=False), {1: "a", 2: "b", 30: "a note"})
    assert advised(lambda: load(content, skiprows=2)) == [1, 2, 30]


def test_a_banner_above_rows_with_no_header(load):
    rows = "".join(
        f"{20 + k}, {'ab'[k % 2]}, {'default' if k % 3 else 'paid'}\n" for k in range(40)
    )
    options = {"header": False, "target": 2}
    assert advised(lambda: load(f"|a note\n{rows}", **options)) == [1]
    long_banner = load("|a note\n" * 150 + rows, skiprows=150, **options)
    assert long_banner.fingerprint == load(rows, **options).fingerprint


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_test_file_loses_only_the_lines_that_it_shares(suffix, loans, tmp_path):
    units = pd.DataFrame([["EUR", "%", "name", "yes/no"]], columns=loans.columns)
    parts = {"a": [units, loans[:8], units, loans[8:80]], "b": [units, loans[80:]]}
    for name, rows in parts.items():
        save = pd.concat(rows).to_csv if suffix == "csv" else pd.concat(rows).to_excel
        save(tmp_path / f"{name}.{suffix}", index=False)
    options = {"test_path": tmp_path / f"b.{suffix}", "positive": "default"}
    assert advised(lambda: load_file(tmp_path / f"a.{suffix}", "status", **options)) == [2, 11]
    table = load_file(tmp_path / f"a.{suffix}", "status", skiprows=[2, 11], **options)
    assert list(table.features["rate"]) == list(loans["rate"])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("n_notes", [0, 1, 2])
def test_a_test_file_with_fewer_notes_loses_no_row(n_notes, suffix, loans, tmp_path):
    for name, rows, count in (("a", loans[:80], 2), ("b", loans[80:], n_notes)):
        notes = [[f"Note {k} on {name}"] for k in range(count)]
        sheet = pd.DataFrame([*notes, list(rows), *rows.to_numpy().tolist(), *notes])
        save = sheet.to_csv if suffix == "csv" else sheet.to_excel
        save(tmp_path / f"{name}.{suffix}", index=False, header=False)
    options = {"test_path": tmp_path / f"b.{suffix}", "positive": "default"}
    table = load_file(tmp_path / f"a.{suffix}", "status", skiprows=2, skipfooter=2, **options)
    assert list(table.features["rate"]) == list(loans["rate"])


def test_a_repeated_header_is_named_as_the_fault(loans, load):
    joined = loans[:50].to_csv(index=False) + loans[50:].to_csv(index=False)
    assert advised(lambda: load(joined)) == [52]
    pages = [loans[k : k + 4][["city", "status"]].to_csv() for k in range(0, 120, 4)]
    with pytest.raises(InputError, match="repeats its header on line 6 and 28 later lines"):
        load("".join(pages))


def test_a_frame_takes_what_its_errors_advise(loans):
    written = loans.assign(rate=loans["rate"].map(lambda rate: str(rate).replace(".", ",")))
    written["income"] = written["income"].astype(object).fillna("n.a.")
    units = pd.DataFrame([["EUR", "%", "name", "yes/no"]], columns=loans.columns)
    frame = pd.concat([units, written, units])
    reading = {"decimal": ",", "na_values": "n.a."}
    options = {"target": "status", "positive": "default", **reading}
    assert advised(lambda: aucopt.table_from_frame(frame, **options)) == [1, 122]
    study = aucopt.compare(frame, "logistic", skiprows=1, skipfooter=1, seeds=[0], **options)
    clean = aucopt.compare(loans, "logistic", target="status", positive="default", seeds=[0])
    assert list(study.scores()["score"]) == list(clean.scores()["score"])
    assert list(study.scores()["row"] - 1) == list(clean.scores()["row"])
    assert list(clean.model().predict(written, **reading)) == list(clean.model().predict(loans))


def test_predict_skips_too(loans, cli):
    aucopt.compare(loans, "logistic", target="status", positive="default", seeds=[0]).model().save(
        "m.json"
    )
    Path("new.csv").write_text(with_lines(loans.to_csv(index=False), {2: "EUR,%,,"}))
    assert "--skiprows=[2]" in cli("m.json", "new.csv", command="predict").error
    assert cli("m.json", "new.csv", "--skiprows=[2]", command="predict").out.count("\n") == 121


@pytest.mark.parametrize(
    ("skiprows", "message"),
    [([0], "numbered from 1"), ("a", "whole number"), ([900], "ends at 121")],
)
def test_bad_line_numbers(skiprows, message, loans, load):
    with pytest.raises(InputError, match=message):
        load(loans.to_csv(index=False), skiprows=skiprows)
