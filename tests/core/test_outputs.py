"""A report is replaced whole or not at all, and no edit of the user's is lost."""

import os
import shutil
from pathlib import Path

import pytest

from aucopt.core.errors import InputError
from aucopt.core.outputs import ReportFolder

PAGE = b"# A study\n## How to read this\n"
SAME = {"figures/same.png": b"same"}
OLD = SAME | {"report.md": PAGE, "summary.csv": b"1\n", "table.tex": b"1\n", "classes.csv": b"1\n"}
NEW = SAME | {"new.csv": b"2", "report.md": PAGE + b"2", "summary.csv": b"2", "table.tex": b"2"}


@pytest.fixture
def folder(tmp_path):
    ReportFolder(tmp_path / "study").write(OLD)
    return tmp_path / "study"


@pytest.fixture
def copy(folder, tmp_path):
    """The study as `cp -r study/* copy` leaves it."""
    return shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))


def state(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {p: (p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns) for p in files}


def beside_the_report(folder):
    found = {p.relative_to(folder).as_posix(): held[0] for p, held in state(folder).items()}
    assert NEW.items() <= found.items()
    return {k: v for k, v in found.items() if k not in (*NEW, ".report.json", "checksums.json")}


def refuse(monkeypatch, owner, call, name, error):
    real = getattr(owner, call)

    def refusing(*paths, **options):
        if any(isinstance(path, Path) and path.name == name for path in paths):
            raise error
        return real(*paths, **options)

    monkeypatch.setattr(owner, call, refusing)


@pytest.mark.parametrize(
    ("owner", "call", "name"),
    [
        (os, "replace", "summary.csv"),
        (os, "replace", ".report.json"),
        (Path, "unlink", "classes.csv"),
        (Path, "read_bytes", "summary.csv"),
    ],
)
def test_a_locked_file_leaves_the_report_as_it_was(owner, call, name, folder, monkeypatch):
    (folder / "table.tex").write_text("edited")
    (folder / "report.md").chmod(0o600)
    before = state(folder)
    with monkeypatch.context() as patch:
        refuse(patch, owner, call, name, PermissionError(13, "The file is in use"))
        with pytest.raises(PermissionError, match=f"{name} cannot .*in use.* Close any program"):
            ReportFolder(folder).write(NEW)
    assert state(folder) == before
    ReportFolder(folder).write(NEW)
    assert beside_the_report(folder) == {"table.edited.tex": b"edited"}


def test_an_interrupt_leaves_the_report_as_it_was(folder, monkeypatch):
    before = state(folder)
    refuse(monkeypatch, os, "replace", "table.tex", KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        ReportFolder(folder).write(NEW)
    assert state(folder) == before


def test_a_folder_in_place_of_a_file_leaves_the_report_as_it_was(folder):
    (folder / "table.tex").unlink()
    (folder / "table.tex").mkdir()
    before = state(folder)
    with pytest.raises(OSError, match=r"table\.tex cannot be changed"):
        ReportFolder(folder).write(NEW)
    assert state(folder) == before


@pytest.mark.parametrize("name", ["table.tex", "report.md", "figures/same.png", "classes.csv"])
def test_a_copy_keeps_its_edit_and_nothing_else(name, copy):
    (copy / name).write_text("edited")
    (copy / "summary.csv").write_bytes(b"1\r\n")  # As Git checks it out on Windows.
    (note,) = ReportFolder(copy).write(NEW)
    assert note.startswith(f"{name} had been changed")
    assert beside_the_report(copy) == {name.replace(".", ".edited."): b"edited"}


def test_a_copy_spares_a_file_of_the_users(copy):
    (copy / "new.csv").write_text("mine")
    with pytest.raises(InputError, match=r"'new\.csv', which aucopt did not write"):
        ReportFolder(copy).write(NEW)


def test_a_report_without_checksums_keeps_what_differs_in_one_folder(copy):
    (copy / "checksums.json").unlink(missing_ok=True)
    (note,) = ReportFolder(copy).write(NEW)
    assert "earlier-report/ keeps" in note
    kept = {f"earlier-report/{k}": OLD[k] for k in ("report.md", "summary.csv", "table.tex")}
    assert beside_the_report(copy) == kept | {"classes.csv": OLD["classes.csv"]}
    assert ReportFolder(copy).write(NEW) == []


def test_a_report_copied_over_an_older_one_is_not_an_edit(folder, copy):
    ReportFolder(copy).write(OLD | {"table.tex": b"later"})
    shutil.copytree(copy, folder, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    assert ReportFolder(folder).write(NEW) == []
    assert beside_the_report(folder) == {}
