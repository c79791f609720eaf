import io
import itertools
from contextlib import suppress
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


def another_fit(run):
    """The same run from another process, whose trace has other times."""
    files = run.files | {"trace.csv": run.files["trace.csv"] + b"\n"}
    record = structs.replace(run.record, created="later")
    record.note_files(files)
    return replace(run, record=record, files=files)


def before_each_rename(act, monkeypatch):
    def watched(real):
        def rename(source, target):
            act()
            return real(source, target)

        return rename

    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, watched(getattr(Path, name)))


def test_a_kill_while_a_run_is_replaced_never_mixes_two_fits(run, tmp_path, monkeypatch):
    store, changed = Store(tmp_path), []
    store.save(run)

    def look():
        runs, unreadable = store.load()
        changed.append(unreadable + [name for seen in runs for name in seen.changed_files])

    before_each_rename(look, monkeypatch)
    store.save(another_fit(run))
    assert len(changed) > len(run.files)
    assert not any(changed)
    assert store.finished(run.record).record.created == "later"


@pytest.mark.parametrize("step", range(12))
def test_two_processes_that_replace_a_run_leave_one_whole_fit(step, run, tmp_path, monkeypatch):
    store, steps = Store(tmp_path), itertools.count()
    store.save(run)
    before_each_rename(lambda: next(steps) == step and store.save(run), monkeypatch)
    store.save(another_fit(run))
    assert store.finished(run.record)
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]


@pytest.mark.parametrize("step", range(12))
def test_ctrl_c_while_a_run_is_replaced_loses_nothing(step, run, tmp_path, monkeypatch):
    store, steps = Store(tmp_path), itertools.count()
    store.save(run)

    def interrupt():
        if next(steps) == step:
            raise KeyboardInterrupt

    before_each_rename(interrupt, monkeypatch)
    with suppress(KeyboardInterrupt):
        store.save(another_fit(run))
    assert store.finished(run.record)


def test_replacing_a_run_keeps_a_file_that_the_user_put_there(run, tmp_path):
    store = Store(tmp_path)
    notes = store.save(run).folder / "notes.txt"
    notes.write_text("mine")
    store.save(another_fit(run))
    assert notes.read_text() == "mine"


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
