import io
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from aucopt.core.digests import digest
from aucopt.core.files import folder_name, inert_cell
from aucopt.records.store import Store, open_run


@pytest.fixture
def run(root):
    stored = open_run(next(root.glob("tests/fixtures/format_2/runs/*-pairwise_hinge-*")))
    return replace(stored, folder=None, files={n: stored.read(n) for n in stored.record.files})


def survives_crashes(save, run, existing, tmp_path, monkeypatch):
    """Whether readers see whole records at every moment of a save, halfway through writes too."""
    views, real_open = [], Path.open

    def look():
        runs, unreadable = store.load()
        whole = all(r.read(name) == content for r in runs for name, content in run.files.items())
        views.append(whole and not unreadable and len(runs) >= existing)

    class Watched(io.FileIO):
        def write(self, content):
            super().write(content[:10])
            look()
            return 10 + super().write(content[10:])

    store = Store(tmp_path)
    if existing:
        store.save(run)

    def watched_open(path, mode="r", *more, **options):
        return Watched(path, mode) if "w" in mode else real_open(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", watched_open)
    save(store, run)
    look()
    return len(views) > len(run.files) and all(views)


def save_in_place(store, run):
    store.folder(run.record).mkdir(parents=True, exist_ok=True)
    for name, content in {**run.files, "run.json": run.record.to_bytes()}.items():
        (store.folder(run.record) / name).write_bytes(content)


@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize(("save", "is_atomic"), [(Store.save, True), (save_in_place, False)])
def test_a_crash_at_any_step_leaves_whole_records(
    save, is_atomic, existing, run, tmp_path, monkeypatch
):
    assert survives_crashes(save, run, existing, tmp_path, monkeypatch) == is_atomic


def test_a_failure_never_replaces_a_finished_run(run, tmp_path):
    store = Store(tmp_path)
    store.save(run)
    store.save(
        replace(run, record=structs.replace(run.record, status="failed", error="no"), files={})
    )
    assert store.finished(run.record).record == run.record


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
