"""The checks that stand between a fetched table and the study."""

import hashlib
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from experiments.common import wheels
from experiments.study import catalogue
from experiments.study.catalogue import Entry, entries, load, table_of

ENTRY = Entry("visits", "two_classes", "made/up", {"target": "ill", "positive": 1}, 600, 200)


@pytest.fixture
def visits():
    rng = np.random.default_rng(0)
    ill = rng.permutation(np.arange(600) % 3 == 0).astype(int)
    columns = {"age": rng.normal(ill), "weight": rng.normal(size=600), "ill": ill}
    return pd.DataFrame(columns | {"ward": rng.integers(40, size=600)})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": 601}, "600 rows, not the published 601"),
        ({"leading": 400}, "200 positives or events, not 400"),
        ({"leaks": ["bill*"]}, "no column 'bill"),
    ],
)
def test_a_table_that_is_not_as_listed_is_refused(change, message, visits):
    with pytest.raises(SystemExit, match=message):
        table_of(replace(ENTRY, **change), visits, None)


def test_a_leak_stops_the_study_until_it_is_dropped(visits, monkeypatch):
    leaky = visits.assign(bill_paid=100 * visits["ill"] + visits["weight"])
    monkeypatch.setattr(catalogue, "_read_cached", lambda _: leaky)
    with pytest.raises(SystemExit, match=r"may leak its labels.*bill_paid"):
        load(ENTRY)
    assert list(load(replace(ENTRY, leaks=["bill*"])).features) == ["age", "weight", "ward"]


def test_the_cap_takes_the_same_whole_groups_every_time(visits):
    entry = replace(ENTRY, roles=ENTRY.roles | {"within": "ward"})
    ages, again = (table_of(entry, visits, 300).features["age"] for _ in range(2))
    taken = visits["age"].isin(ages).groupby(visits["ward"]).mean()
    assert set(taken) == {0, 1}
    assert 300 - visits["ward"].value_counts().max() < len(ages) <= 300
    assert list(ages) == list(again)


def test_the_catalogue_is_as_the_plan_says(root):
    plan = (root / "docs/study-plan.md").read_text()
    new = [entry for entry in entries("two_classes") if not entry.seen]
    assert f"The {len(new)} **new** ones" in plan
    assert min(entry.rows for entry in new) >= 2000
    assert min(min(entry.leading, entry.rows - entry.leading) for entry in new) >= 150
    assert len({entry.source for entry in new}) == len(new)
    grouped = len(entries("grouped_classes") + entries("grouped_grades"))
    ordered, censored = len(entries("ordered")), len(entries("censored"))
    assert f"{grouped} grouped, {ordered} ordered and {censored} censored" in plan


def test_only_the_pinned_wheel_is_opened(tmp_path, monkeypatch):
    path = tmp_path / "tables-1.whl"
    with ZipFile(path, "w") as archive:
        archive.writestr("a.csv", "x\n1\n")
    monkeypatch.setattr(wheels, "CACHE", tmp_path)
    monkeypatch.setitem(wheels.PINS, "tables", ("1", hashlib.sha256(path.read_bytes()).hexdigest()))
    uncached = wheels.wheel.__wrapped__
    with uncached("tables") as archive:
        assert archive.read("a.csv") == b"x\n1\n"
    path.write_bytes(path.read_bytes() + b"\0")
    with pytest.raises(SystemExit, match="not the wheel that was checked"):
        uncached("tables")
