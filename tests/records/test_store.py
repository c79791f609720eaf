from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aucopt.records.files import folder_name, inert_cell
from aucopt.records.identity import digest
from aucopt.records.record import Record
from aucopt.records.store import Store


@pytest.fixture
def record(root):
    return Record.read(root / "tests/fixtures/format_1/runs/loans")


@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize("moves_allowed", range(4))
def test_a_crash_at_any_step_leaves_whole_records(
    existing, moves_allowed, record, tmp_path, monkeypatch
):
    store, files = Store(tmp_path), {"scores.csv": b"all", "model.json": b"all"}
    if existing:
        store.save(record, files)
    real, moves = Path.replace, iter(range(moves_allowed + 2 * existing))

    def crashing(path, target):
        if next(moves, None) is None:
            raise KeyboardInterrupt
        return real(path, target)

    monkeypatch.setattr(Path, "replace", crashing)
    try:
        store.save(record, files)
        saved = True
    except KeyboardInterrupt:
        saved = existing
    runs, unreadable = store.load()
    assert (len(runs), unreadable) == (saved, [])
    assert all((run.folder / name).read_bytes() == b"all" for run in runs for name in files)


def test_a_failure_never_replaces_a_finished_run(record, tmp_path):
    store = Store(tmp_path)
    store.save(record, {"scores.csv": b""})
    store.save(replace(record, status="failed"), {})
    assert store.finished(record) == record


@given(st.text(min_size=1) | st.sampled_from(["..", ".", "../x", "a/b", "长" * 200]))
def test_any_text_is_one_folder(text):
    name = folder_name(text)
    assert (Path("base") / name).parent == Path("base")
    assert name != ".."
    assert len(name.encode()) <= 200


def test_formulas_are_inert_and_numbers_are_not_touched():
    cells = ["=1+1", "@x", "-2+3", " +a", "-1", "+1.5e3", "a=b"]
    assert list(map(inert_cell, cells)) == ["'=1+1", "'@x", "'-2+3", "' +a", "-1", "+1.5e3", "a=b"]


def test_identity_ignores_order_but_not_types():
    assert digest({"a": 1, "b": 0.5}) == digest({"b": 5e-1, "a": 1}) != digest({"a": 1.0, "b": 0.5})
